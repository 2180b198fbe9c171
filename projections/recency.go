package projections

import (
	"iter"

	"coordinate-agents/schemas"
)

// Recency orders IDs by their last update, at a cost per update and per listed
// entry that does not grow with their number.
type Recency struct {
	// Log has an entry per update. Only the one at an ID's Position counts.
	Log      []schemas.TaskID
	Position map[schemas.TaskID]int
}

func (r *Recency) touch(id schemas.TaskID) {
	if at, listed := r.Position[id]; listed && at == len(r.Log)-1 {
		return
	}
	r.Position[id] = len(r.Log)
	r.Log = append(r.Log, id)
	r.compact()
}

// touchIf is touch for an ID that belongs in the list, and takes any other out.
func (r *Recency) touchIf(id schemas.TaskID, belongs bool) {
	if belongs {
		r.touch(id)
	} else {
		delete(r.Position, id)
		r.compact()
	}
}

func (r *Recency) counts(i int) bool {
	at, listed := r.Position[r.Log[i]]
	return listed && at == i
}

func (r *Recency) compact() {
	if len(r.Log) <= 2*len(r.Position)+16 {
		return
	}
	kept := r.Log[:0]
	for i, id := range r.Log {
		if r.counts(i) {
			r.Position[id] = len(kept)
			kept = append(kept, id)
		}
	}
	r.Log = kept
}

// Latest yields IDs, latest update first. If after is one of them, it starts
// behind it.
func (r *Recency) Latest(after schemas.TaskID) iter.Seq[schemas.TaskID] {
	return func(yield func(schemas.TaskID) bool) {
		end, found := r.Position[after]
		if !found {
			end = len(r.Log)
		}
		for i := end - 1; i >= 0; i-- {
			if r.counts(i) && !yield(r.Log[i]) {
				return
			}
		}
	}
}
