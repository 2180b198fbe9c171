package projections

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// The kinds of span.
const (
	spanAgent       = "agent"
	spanChecks      = "checks"
	spanIntegration = "integration"
)

func (g *Graph) foldTimeline(e schemas.Event) {
	id := cmp.Or(e.SubtaskID, schemas.IntegrationID)
	begin := func(kind string, round int) {
		g.Spans = append(g.Spans, api.Span{SubtaskID: id, Kind: kind, Round: round, StartedAt: e.Timestamp})
	}
	end := func(kind string, outcome Phase) {
		for i, span := range slices.Backward(g.Spans) {
			if span.SubtaskID == id && span.Kind == kind {
				if span.EndedAt == "" {
					g.Spans[i].EndedAt, g.Spans[i].Outcome = e.Timestamp, string(outcome)
				}
				return
			}
		}
	}
	switch d := e.Data.(type) {
	case schemas.WorkDispatched:
		begin(spanAgent, d.Round)
	case schemas.ImplementationDone, schemas.DutyDone:
		end(spanAgent, Succeeded)
	case schemas.WorkFailed:
		end(spanAgent, Failed)
	case schemas.WorkStopped, schemas.WorkWithdrawn:
		end(spanAgent, Stopped)
	case schemas.ChecksStarted:
		begin(spanChecks, 0)
	case schemas.ChecksEnded:
		end(spanChecks, cmp.Or(map[schemas.CheckState]Phase{schemas.ChecksPassed: Succeeded, schemas.ChecksFailed: Failed}[d.State], Stopped))
	case schemas.IntegrationStarted:
		begin(spanIntegration, 0)
	case schemas.IntegrationBuilt, schemas.IntegrationSucceeded:
		end(spanIntegration, Succeeded)
	case schemas.IntegrationFailed:
		end(spanIntegration, Failed)
	}
}

// Timeline gives a graph's spans, and the chain of subtasks that has taken longest by now.
func (g *Graph) Timeline(now schemas.Time) api.TimelineResult {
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
