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
