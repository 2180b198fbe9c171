package document

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"coordinate-agents/schemas"
)

// Format says how one kind of document may be written.
type Format struct {
	// YAML allows YAML as well as JSON.
	YAML bool
	// Optional lists fields that may be absent although they are always written
	// out. A field tagged omitzero or omitempty is optional anyway.
	Optional []Path
	// Synonyms maps words that people use, in lower case and without punctuation,
	// to the fields they mean. It only improves suggestions.
	Synonyms map[string]string
}

// Decode reads doc into a T, a struct with json tags. It decodes all that it
// can and reports the rest, so that the caller can add the faults of meaning
// before asking the report for its error.
func Decode[T any](doc schemas.Document, format Format) (T, *Report) {
	var value T
	d := decoder{
		Report: &Report{name: doc.Name, lines: map[Path]int{}, unread: map[Path]bool{}},
		format: format,
	}
	into := reflect.ValueOf(&value).Elem()
	keys := append([]string{schemaKey}, shapeOf(into.Type()).names...)
	root, fault := parser{yaml: format.YAML, keys: keys}.parse(doc.Bytes)
	if fault != nil {
		d.tooLarge = fault.tooLarge
		d.refuse(Root, fault.line, "%s", fault.message)
	} else {
		d.value(root, Root, into)
	}
	return value, d.Report
}

// EntriesMax bounds an object whose keys are the writer's own, such as the
// agents in a user's configuration.
const EntriesMax = 10_000

// schemaKey points editors at a JSON Schema, and means nothing here.
const schemaKey = "$schema"

type decoder struct {
	*Report
	format Format
}

// refuse records that the value at a place cannot be read.
func (d decoder) refuse(at Path, line int, format string, args ...any) {
	d.add(at, line, format, args...)
	d.unread[at] = true
}

func (d decoder) value(n *node, at Path, into reflect.Value) {
	if d.full() {
		d.unread[Root] = true
		return
	}
	d.lines[at] = n.line
	if n.doubt != "" {
		d.refuse(at, n.line, "%s", n.doubt)
		return
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.value(n, at, into.Elem())
	case reflect.String:
		d.text(n, at, into)
	case reflect.Bool:
		d.boolean(n, at, into)
	case reflect.Int, reflect.Int64:
		d.integer(n, at, into)
	case reflect.Slice:
		d.list(n, at, into)
	case reflect.Map:
		d.dictionary(n, at, into)
	case reflect.Struct:
		d.object(n, at, into)
	default:
		d.refuse(at, n.line, "this field cannot be set in a file")
	}
}

func (d decoder) mismatch(n *node, at Path, wanted, advice string) {
	d.refuse(at, n.line, "expected %s, but found %s%s", wanted, n.describe(), advice)
}

func (d decoder) text(n *node, at Path, into reflect.Value) {
	switch n.kind {
	case kindString, kindPlain:
		into.SetString(n.text)
	case kindNull:
		d.mismatch(n, at, "text", "")
	default:
		d.mismatch(n, at, "text", "; write it as one string in quotes")
	}
}

func (d decoder) boolean(n *node, at Path, into reflect.Value) {
	word := strings.ToLower(n.text)
	switch {
	case word != "true" && word != "false":
		d.mismatch(n, at, "true or false", "")
	case n.kind == kindString:
		d.mismatch(n, at, "true or false", "; write "+word+" without quotes")
	default:
		into.SetBool(word == "true")
	}
}

func (d decoder) integer(n *node, at Path, into reflect.Value) {
	const wanted = "a whole number"
	digits := strings.TrimPrefix(strings.TrimSpace(n.text), "+")
	number, err := strconv.ParseFloat(digits, 64)
	switch {
	case !isNumber(digits) && err == nil && strings.HasPrefix(digits, "0"):
		d.mismatch(n, at, wanted, "; write it in decimal, without a leading zero")
	case !isNumber(digits) || number != math.Trunc(number):
		d.mismatch(n, at, wanted, "")
	case math.Abs(number) > math.MaxInt32:
		d.mismatch(n, at, wanted, "; that is far out of range")
	case n.kind == kindString:
		d.mismatch(n, at, wanted, "; write "+strconv.Itoa(int(number))+" without quotes")
	default:
		into.SetInt(int64(number))
	}
}

func isNumber(text string) bool {
	value := jsontext.Value(text)
	return value.Kind() == '0' && value.IsValid()
}

func (d decoder) list(n *node, at Path, into reflect.Value) {
	if n.kind != kindList {
		advice := "; put it between [ and ]"
		if n.text != "" && into.Type().Elem().Kind() == reflect.String {
			advice = "; did you mean " + asList(n.text) + "?"
		}
		d.mismatch(n, at, "a list", advice)
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(n.children), len(n.children)))
	for i, item := range n.children {
		d.value(item, at.Index(i), into.Index(i))
	}
}

// asList spells the list that a string such as "a, b" probably stands for.
func asList(text string) string {
	if len(text) > quotedCharsMax {
		return "[" + Quote(text) + "]"
	}
	items := strings.Fields(text)
	for i, item := range items {
		items[i] = Quote(strings.Trim(item, `,[]"'`))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// members gives an object's members, and reports those whose key is repeated.
func (d decoder) members(n *node, at Path) (unique []*node, ok bool) {
	if n.kind != kindObject {
		d.mismatch(n, at, "an object with named fields", "")
		return nil, false
	}
	firstLines := map[string]int{}
	for _, member := range n.children {
		if first, repeated := firstLines[member.key]; repeated {
			d.add(at.Field(member.key), member.line, "the key %s is repeated (first on line %d); keep the one you mean", Quote(member.key), first)
			continue
		}
		firstLines[member.key] = member.line
		unique = append(unique, member)
	}
	return unique, true
}

func (d decoder) dictionary(n *node, at Path, into reflect.Value) {
	if len(n.children) > EntriesMax {
		d.refuse(at, n.line, "%d entries are over the limit of %d", len(n.children), EntriesMax)
		return
	}
	members, _ := d.members(n, at)
	into.Set(reflect.MakeMap(into.Type()))
	for _, member := range members {
		if !member.absent() {
			entry := reflect.New(into.Type().Elem()).Elem()
			d.value(member, at.Field(member.key), entry)
			into.SetMapIndex(reflect.ValueOf(member.key).Convert(into.Type().Key()), entry)
		}
	}
}

func (n *node) absent() bool { return n.kind == kindNull && n.doubt == "" }

func (d decoder) object(n *node, at Path, into reflect.Value) {
	members, ok := d.members(n, at)
	if !ok {
		return
	}
	s := shapeOf(into.Type())
	given := map[string]*node{}
	for _, member := range members {
		given[member.key] = member
	}
	for _, member := range members {
		if !slices.Contains(s.names, member.key) && (at != Root || member.key != schemaKey) {
			d.unknownField(member, at, s, given)
		}
	}
	for i, name := range s.names {
		place := at.Field(name)
		switch member := given[name]; {
		case member != nil && !member.absent():
			d.value(member, place, into.FieldByIndex(s.indexes[i]))
		case s.optional[i] || slices.Contains(d.format.Optional, place) || d.unread[place]:
		case member != nil:
			d.refuse(place, member.line, "the required field %q has no value", name)
		default:
			d.refuse(place, n.line, "the required field %q is missing", name)
		}
	}
}

// unknownField reports a member with its likely meaning. The field that was
// meant is not also called missing, and where only case or punctuation differs,
// the value is read so that its own faults show too.
func (d decoder) unknownField(member *node, at Path, s shape, given map[string]*node) {
	if d.full() {
		return
	}
	place, word := at.Field(member.key), bare(member.key)
	meant := d.format.Synonyms[word]
	if !slices.Contains(s.names, meant) {
		meant = Suggest(member.key, s.names)
	}
	if meant == "" {
		d.add(place, member.line, "unknown field %s; the fields here are %s", Quote(member.key), strings.Join(s.names, ", "))
		return
	}
	d.add(place, member.line, "unknown field %s; did you mean %q?", Quote(member.key), meant)
	switch {
	case given[meant] != nil:
	case word == bare(meant):
		given[meant] = member
	default:
		d.unread[at.Field(meant)] = true
	}
}

// shape lists a struct's fields, those of embedded structs included.
type shape struct {
	names    []string
	indexes  [][]int
	optional []bool
}

func shapeOf(t reflect.Type) (s shape) {
	for _, field := range reflect.VisibleFields(t) {
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			s.names = append(s.names, name)
			s.indexes = append(s.indexes, field.Index)
			s.optional = append(s.optional, strings.Contains(options, "omit"))
		}
	}
	return s
}
