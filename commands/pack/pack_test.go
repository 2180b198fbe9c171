package pack

import (
	"errors"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
)

type leaf struct {
	Text  string
	Count int
	Exit  *int
	Set   bool
}

type tree struct {
	Leaf     leaf
	Sequence uint64
	Bytes    []byte
	Leaves   []*leaf
	ByName   map[string][]leaf
}

func TestValuesComeBackExactly(t *testing.T) {
	same := func(want tree) bool {
		var got tree
		return Unmarshal(string(Marshal(&want)), &got) == nil && reflect.DeepEqual(got, want)
	}
	if err := quick.Check(same, &quick.Config{Rand: rand.New(rand.NewSource(1)), MaxCount: 50}); err != nil {
		t.Error(err)
	}
	for _, edge := range []tree{{}, {Leaf: leaf{Exit: new(0), Text: "\xff\x00"}}, {Leaves: []*leaf{nil, {}}, Bytes: []byte{}, ByName: map[string][]leaf{"": nil, "a": {}}}} {
		if !same(edge) {
			t.Errorf("%#v came back changed", edge)
		}
	}
}

func TestOtherBytesAreRefused(t *testing.T) {
	data := string(Marshal(&tree{Leaves: []*leaf{{Text: "some text", Count: -1}}, ByName: map[string][]leaf{"a": {{Set: true}}}}))
	for end := range len(data) {
		if err := Unmarshal(data[:end], new(tree)); !errors.Is(err, ErrUnfit) {
			t.Errorf("the first %d of %d bytes gave %v", end, len(data), err)
		}
	}
	if err := Unmarshal(data+"\x00", new(tree)); !errors.Is(err, ErrUnfit) {
		t.Errorf("a byte too many gave %v", err)
	}
	if err := Unmarshal(string(Marshal(&struct{ A, B int }{1, 2})), new(struct{ B, A int })); !errors.Is(err, ErrUnfit) {
		t.Errorf("fields in another order gave %v", err)
	}
}
