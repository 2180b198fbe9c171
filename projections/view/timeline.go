package view

import (
	"cmp"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Timeline gives a graph's spans, and the chain of subtasks that has taken longest by now.
func Timeline(g *projections.Graph, now schemas.Time) api.TimelineResult {
	out := api.TimelineResult{TaskID: g.ID(), Spans: slices.Clone(g.Spans), Now: now}
	took, before := map[schemas.SubtaskID]int64{}, map[schemas.SubtaskID]schemas.SubtaskID{}
	for _, span := range g.Spans {
		took[span.SubtaskID] += max(1, cmp.Or(span.EndedAt, now).Std().Sub(span.StartedAt.Std()).Milliseconds())
	}
	var last schemas.SubtaskID
	for _, subtask := range g.DependenciesFirst() {
		id := subtask.ID.SubtaskID
		if len(subtask.DependsOn) > 0 {
			before[id] = slices.MaxFunc(subtask.DependsOn, func(a, b schemas.SubtaskID) int { return cmp.Compare(took[a], took[b]) })
			took[id] += took[before[id]]
		}
		if took[id] > out.CriticalPathMs {
			last, out.CriticalPathMs = id, took[id]
		}
	}
	for ; last != ""; last = before[last] {
		out.CriticalPath = append(out.CriticalPath, last)
	}
	slices.Reverse(out.CriticalPath)
	return out
}
