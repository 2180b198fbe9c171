package pattern

import (
	"strings"
	"unicode"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The bound on a Prover's time and memory. A full map of ordinary patterns takes a tenth to four fifths of stepsMax.
const (
	stepsMax     = 100_000_000
	stepsPerTail = 12 // to hand a pattern on to a child
	stepsPerNode = 60 // to make that child
)

// budget counts the steps that are left. Once they are spent, everything meets.
type budget int

func (work *budget) spend(steps int) (spent bool) {
	*work -= budget(steps)
	return *work < 0
}

// Prover looks for proof that the subtasks of one intent map write to different
// paths. It reads each subtask's patterns once, however many others it is
// compared with. It is not safe for concurrent use.
type Prover struct {
	patterns map[schemas.SubtaskID][]string
	trees    map[schemas.SubtaskID]*node
	work     budget
	// sets counts the sets of nodes that were begun.
	sets int
}

// NewProver takes a map with normalized patterns. With no map, nothing conflicts.
func NewProver(intents *schemas.IntentMap) *Prover {
	p := &Prover{patterns: map[schemas.SubtaskID][]string{}, trees: map[schemas.SubtaskID]*node{}, work: stepsMax}
	if intents != nil {
		for _, subtask := range intents.Subtasks {
			p.patterns[subtask.ID] = subtask.WriteIntent
		}
	}
	return p
}

// Conflict returns the first of others that may write where id does, even on a file
// system that ignores case, or nil. It names the first such pattern of id, and the
// other's first that meets it.
func (p *Prover) Conflict(id schemas.SubtaskID, others []schemas.SubtaskID) *api.IntentConflict {
	for _, other := range others {
		ours, theirs := p.patterns[id], p.patterns[other]
		if len(ours) == 0 || len(theirs) == 0 {
			continue
		}
		p.sets++
		start := p.include(nil, p.tree(other), false)
		if found := p.search(p.tree(id), start, pair{none, none}); found.a != none {
			return &api.IntentConflict{SubtaskID: id, Pattern: ours[found.a], OtherSubtaskID: other, OtherPattern: theirs[found.b]}
		}
	}
	return nil
}

func (p *Prover) tree(id schemas.SubtaskID) *node {
	if p.trees[id] == nil {
		p.trees[id] = newTree(p.patterns[id])
	}
	return p.trees[id]
}

// pair is the positions of two patterns, one from each list.
type pair struct{ a, b int }

func (p pair) before(other pair) bool { return p.a < other.a || p.a == other.a && p.b < other.b }

// search walks one tree, with the set of the other's nodes to which the same path may lead.
// It returns the first pair of patterns below them that may overlap, or best if that comes earlier.
func (p *Prover) search(a *node, bs []*node, best pair) pair {
	first, bEnding := pair{a.first(), none}, none
	for _, b := range bs {
		first.b, bEnding = min(first.b, b.first()), min(bEnding, b.ending)
	}
	if len(bs) == 0 || !first.before(best) {
		return best
	}
	a.split(&p.work)
	for _, ending := range []pair{{a.ending, first.b}, {first.a, bEnding}} {
		if ending.a != none && ending.b != none && ending.before(best) {
			best = ending
		}
	}
	for _, child := range a.children {
		next := p.follow(bs, child.token)
		if p.work < 0 {
			return first
		}
		best = p.search(child, next, best)
	}
	return best
}

// follow returns the set of nodes to which text that fits t may lead from those of another set.
func (p *Prover) follow(from []*node, t token) (to []*node) {
	p.sets++
	for _, n := range from {
		if t == star || n.token == star && t != slash {
			to = p.include(to, n, t == star)
		}
		for _, child := range n.children {
			if t != star && child.token != star && p.tokensMeet(child.token, t) {
				to = p.include(to, child, false)
			}
		}
	}
	return to
}

// include adds n to the latest set, with the stars after it, since they may stand for nothing.
// With wholePart, it adds all that follows up to a slash.
func (p *Prover) include(set []*node, n *node, wholePart bool) []*node {
	if n.set == p.sets {
		return set
	}
	n.set = p.sets
	n.split(&p.work)
	set = append(set, n)
	for _, child := range n.children {
		if p.work.spend(1) {
			break
		}
		if child.token == star || wholePart && child.token != slash {
			set = p.include(set, child, wholePart)
		}
	}
	return set
}

// tokensMeet is false only when no character fits both tokens, in any case.
func (p *Prover) tokensMeet(a, b token) bool {
	switch {
	case p.work.spend(1):
		return true
	case !a.wild && !b.wild, a == slash, b == slash:
		return strings.EqualFold(a.text, b.text)
	case !a.wild:
		return p.hasInAnyCase(b, []rune(a.text)[0])
	case !b.wild:
		return p.hasInAnyCase(a, []rune(b.text)[0])
	}
	if a.excludes() {
		a, b = b, a
	}
	return a.excludes() || p.classMeets(a, b)
}

// classMeets tries each character that a class lists on a wild token.
func (p *Prover) classMeets(class, wild token) bool {
	const rangeCharsMax = 256
	listed := []rune(class.text[1 : len(class.text)-1])
	for i, low := range listed {
		high := low
		if i+2 < len(listed) && listed[i+1] == '-' {
			high = max(low, listed[i+2])
		}
		for char := low; char <= high; char++ {
			if high-low >= rangeCharsMax || p.hasInAnyCase(wild, char) && class.has(string(char)) {
				return true
			}
		}
	}
	return false
}

func (p *Prover) hasInAnyCase(wild token, char rune) bool {
	if p.work.spend(4 * len(wild.text)) {
		return true
	}
	for other := unicode.SimpleFold(char); other != char; other = unicode.SimpleFold(other) {
		if wild.has(string(other)) {
			return true
		}
	}
	return wild.has(string(char))
}
