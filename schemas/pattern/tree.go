package pattern

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// node holds the patterns of one list that begin with the same parts. It is split
// into branches only when a comparison gets that far, and then only once.
type node struct {
	// tails are what remains of the patterns, in the list's order.
	tails []tail

	// The fields below are set by split.
	isSplit bool
	// ending is the first pattern that covers all below the node, or none.
	ending int
	// branches are indexed by the plain start of their name, and then by its plain end.
	branches index[index[[]*branch]]
}

// none sorts after the position of every pattern.
const none = 1 << 30

// tail is the part of a pattern that lies below a node.
type tail struct {
	position int // of the pattern in its list
	text     string
	// expanded is true once braces are plain characters.
	expanded bool
}

// branch leads to the patterns whose next part is name.
type branch struct {
	name string
	part part // compiled on first use
	node
}

func newTree(patterns []string) *node {
	root := &node{}
	for position, pattern := range patterns {
		root.tails = append(root.tails, tail{position: position, text: pattern})
	}
	return root
}

func (n *node) first() int { return n.tails[0].position }

// split groups the node's patterns by their next part.
func (n *node) split(work *budget) {
	if n.isSplit {
		return
	}
	n.isSplit, n.ending = true, none
	byName := map[string]*branch{}
	for _, t := range n.tails {
		n.place(t, byName, work)
	}
	var entries []entry[*branch]
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		entries = append(entries, entry[*branch]{plainStart(name), byName[name]})
	}
	for _, sameStart := range newIndex(entries) {
		entries = nil
		for _, b := range sameStart.value {
			entries = append(entries, entry[*branch]{plainEnd(b.name), b})
		}
		n.branches = append(n.branches, entry[index[[]*branch]]{sameStart.key, newIndex(entries)})
	}
}

func (n *node) place(t tail, byName map[string]*branch, work *budget) {
	name, below, _ := strings.Cut(t.text, "/")
	switch {
	case work.spend(stepsPerPart+len(name)) || t.text == "" || name == "**":
		// Past a **, a pattern can follow any other into a folder that the other covers.
		n.ending = min(n.ending, t.position)
	case name == "" || name == ".":
		n.place(tail{t.position, below, t.expanded}, byName, work)
	case !t.expanded && strings.Contains(name, "{"):
		for _, reading := range readings(t.text) {
			work.spend(len(reading))
			n.place(tail{t.position, reading, true}, byName, work)
		}
	default:
		if byName[name] == nil {
			byName[name] = &branch{name: name}
		}
		byName[name].tails = append(byName[name].tails, tail{t.position, below, t.expanded})
	}
}

// plainStart is the text that each name which matches a part begins with, once a
// slash is added to that name. Case is folded.
func plainStart(part string) string {
	if i := strings.IndexAny(part, "*?["); i >= 0 {
		return strings.Map(fold, part[:i])
	}
	return strings.Map(fold, part) + "/"
}

// plainEnd is the text that each name which matches a part ends with, backwards. Case is folded.
func plainEnd(part string) string {
	end := []byte(strings.Map(fold, part[strings.LastIndexAny(part, "*?]")+1:]))
	slices.Reverse(end)
	return string(end)
}

// fold gives the lowest character that differs from char only by case.
func fold(char rune) rune {
	if char <= unicode.MaxASCII {
		return unicode.ToUpper(char)
	}
	lowest := char
	for other := unicode.SimpleFold(char); other != char; other = unicode.SimpleFold(other) {
		lowest = min(lowest, other)
	}
	return lowest
}

// index is sorted by key, and has each key once.
type index[T any] []entry[T]

type entry[T any] struct {
	key   string
	value T
}

// newIndex gathers the values of each key.
func newIndex[T any](entries []entry[T]) (gathered index[[]T]) {
	slices.SortStableFunc(entries, func(a, b entry[T]) int { return cmp.Compare(a.key, b.key) })
	for i, e := range entries {
		if i == 0 || e.key != entries[i-1].key {
			gathered = append(gathered, entry[[]T]{key: e.key})
		}
		last := &gathered[len(gathered)-1]
		last.value = append(last.value, e.value)
	}
	return gathered
}

// nestedPairs yields each value of a with each of b where one's key starts with
// the other's. It passes over all other pairs in one merge of the two lists.
func nestedPairs[T any](a, b index[T]) iter.Seq2[T, T] {
	return func(yield func(T, T) bool) {
		for len(a) > 0 && len(b) > 0 {
			if a[0].key <= b[0].key {
				for i := 0; i < len(b) && strings.HasPrefix(b[i].key, a[0].key); i++ {
					if !yield(a[0].value, b[i].value) {
						return
					}
				}
				a = a[1:]
			} else {
				for i := 0; i < len(a) && strings.HasPrefix(a[i].key, b[0].key); i++ {
					if !yield(a[i].value, b[0].value) {
						return
					}
				}
				b = b[1:]
			}
		}
	}
}
