package pattern

import (
	"slices"
	"strings"
)

// node holds the patterns of one list that begin with the same tokens. It is split
// into children only when a comparison gets that far, and then only once.
type node struct {
	// token is the last that the patterns share. The root has a slash, as a part begins there.
	token token
	// tails are what remains of the patterns, in the list's order.
	tails []tail
	// set numbers the latest set of nodes that has this one.
	set int

	// The fields below are set by split.
	isSplit  bool
	children []*node
	// ending is the first pattern that covers all below the node, or none.
	ending int
}

// none sorts after the position of every pattern.
const none = 1 << 30

// tail is the part of a pattern that lies below a node.
type tail struct {
	position int // of the pattern in its list
	text     string
	// expanded is true once braces are plain characters, and spelled while all of the present part is.
	expanded, spelled bool
}

func newTree(patterns []string) *node {
	root := &node{token: slash}
	for position, pattern := range patterns {
		root.tails = append(root.tails, tail{position: position, text: pattern + "/"})
	}
	return root
}

func (n *node) first() int { return n.tails[0].position }

// split groups the node's patterns by their next token.
func (n *node) split(work *budget) {
	if n.isSplit {
		return
	}
	n.isSplit, n.ending = true, none
	for _, t := range n.tails {
		if n.token == slash {
			n.beginPart(t, work)
		} else {
			n.add(t, work)
		}
	}
}

// beginPart adds each way to read the part that t begins with.
func (n *node) beginPart(t tail, work *budget) {
	name, below, _ := strings.Cut(t.text, "/")
	switch {
	case work.spend(len(name)) || t.text == "" || name == "**":
		// Past a **, a pattern can follow any other into a folder that the other covers.
		n.ending = min(n.ending, t.position)
	case name == "" || name == ".":
		n.beginPart(tail{position: t.position, text: below, expanded: t.expanded}, work)
	case !t.expanded && strings.Contains(name, "{"):
		for _, reading := range readings(t.text) {
			work.spend(len(reading))
			n.beginPart(tail{position: t.position, text: reading, expanded: true}, work)
		}
	default:
		t.spelled = false
		n.add(t, work)
		if strings.Contains(name, "[") {
			t.spelled = true
			n.add(t, work)
		}
	}
}

// add hands t on to the child of its first token.
func (n *node) add(t tail, work *budget) {
	work.spend(stepsPerTail + len(n.children))
	next := firstToken(t.text)
	if next.wild && t.spelled {
		next = token{text: next.text[:1]}
	}
	i := slices.IndexFunc(n.children, func(child *node) bool { return child.token == next })
	if i < 0 {
		work.spend(stepsPerNode)
		i, n.children = len(n.children), append(n.children, &node{token: next})
	}
	t.text = t.text[len(next.text):]
	n.children[i].tails = append(n.children[i].tails, t)
}
