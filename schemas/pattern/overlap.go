package pattern

import (
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The bound on a Prover's time and memory. A full map of ordinary patterns takes a fifth to two thirds of stepsMax.
const (
	stepsMax      = 50_000_000
	stepsPerPart  = 30 // to sort one part of a pattern into its branch
	stepsPerToken = 16 // to compile one character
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
		if found := p.search(p.tree(id), p.tree(other), pair{none, none}); found.a != none {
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

// search returns the first pair of patterns below a and b that may overlap, or best if that comes earlier.
func (p *Prover) search(a, b *node, best pair) pair {
	first := pair{a.first(), b.first()}
	if !first.before(best) {
		return best
	}
	a.split(&p.work)
	b.split(&p.work)
	if p.work.spend(len(a.branches) + len(b.branches)) {
		return first
	}
	for _, ending := range []pair{{a.ending, first.b}, {first.a, b.ending}} {
		if ending.a != none && ending.b != none && ending.before(best) {
			best = ending
		}
	}
	for aEnds, bEnds := range nestedPairs(a.branches, b.branches) {
		if p.work.spend(len(aEnds) + len(bEnds)) {
			return first
		}
		for aBranches, bBranches := range nestedPairs(aEnds, bEnds) {
			best = p.searchBranches(aBranches, bBranches, best)
		}
	}
	return best
}

func (p *Prover) searchBranches(as, bs []*branch, best pair) pair {
	for _, a := range as {
		for _, b := range bs {
			if (pair{a.first(), b.first()}).before(best) && p.work.partsMeet(a, b) {
				best = p.search(&a.node, &b.node, best)
			}
		}
	}
	return best
}
