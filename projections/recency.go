package projections

import (
	"iter"
	"maps"
	"slices"

	"coordinate-agents/schemas"
)

// Recency orders IDs by their last update, at a cost per update and per listed
// entry that does not grow with their number.
type Recency struct {
	// Log has an entry per update. Only the one at an ID's Position counts.
	Log      []schemas.TaskID
	Position map[schemas.TaskID]int
}

func (r *Recency) clone() Recency {
	return Recency{Log: slices.Clone(r.Log), Position: maps.Clone(r.Position)}
}

func (r *Recency) touch(id schemas.TaskID) {
	if len(r.Log) > 0 && r.Log[len(r.Log)-1] == id {
		return
	}
	r.Position[id] = len(r.Log)
	r.Log = append(r.Log, id)
	if len(r.Log) > 2*len(r.Position)+16 {
		r.compact()
	}
}

func (r *Recency) compact() {
	kept := r.Log[:0]
	for i, id := range r.Log {
		if r.Position[id] == i {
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
			if id := r.Log[i]; r.Position[id] == i && !yield(id) {
				return
			}
		}
	}
}
