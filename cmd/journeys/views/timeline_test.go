//go:build unix

package views_test

import (
	"fmt"
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestTimelineAndCriticalPath(t *testing.T) {
	r := begin(t)
	timeline := func(flags ...string) api.TimelineResult {
		return apptest.Get[api.TimelineResult](r, append([]string{"graph", "timeline", graph}, flags...)...)
	}
	spans := func(of api.TimelineResult, id schemas.SubtaskID) (told []string) {
		for _, span := range of.Spans {
			if span.SubtaskID == id {
				told = append(told, fmt.Sprint(span.Kind, span.Round, ":", span.Outcome))
			}
		}
		return told
	}
	r.AddCheck("test", apptest.NoBad)
	gate := r.Gate("slow")
	r.Do("graph", "create", "--input", r.File(apptest.Graph(graph, apptest.Writes("quick"), apptest.Writes("last", "quick", "slow"),
		apptest.Sub("slow", "if [ $ROUND = 1 ]; then gate slow; echo BAD; else echo good; fi > slow.txt; report; exit"))))
	same(r, "before any work", []any{timeline().Spans, timeline().CriticalPath}, "[[] []]")

	// Slow starts before quick and ends after it, so it takes longer on any machine.
	r.Do("graph", "dispatch", graph, "slow", "--session-wait-ms", "0")
	gate.Reached()
	r.Do("graph", "dispatch", graph, "quick")
	then, during := sequence(r), timeline()
	same(r, "while slow works", []any{spans(during, "slow"), during.CriticalPath}, "[[agent1:] [slow]]")
	gate.Open()
	r.RunsTo(schemas.StopReadyForReview, "run", graph)

	end := timeline()
	same(r, "slow", spans(end, "slow"), "[agent1:succeeded checks0:failed agent2:succeeded checks0:succeeded]")
	same(r, "the integration", spans(end, schemas.IntegrationID), "[integration0:succeeded checks0:succeeded]")
	same(r, "the critical path", end.CriticalPath, "[slow last]")
	var took int64
	for _, span := range end.Spans {
		if slices.Contains(end.CriticalPath, span.SubtaskID) {
			took += max(1, span.EndedAt.Std().Sub(span.StartedAt.Std()).Milliseconds())
		}
	}
	apptest.Same(t, "its length", end.CriticalPathMs, took)
	past := timeline("--at", then)
	same(r, "the past", []any{spans(past, "slow"), spans(past, "last"), past.Now <= during.Now}, "[[agent1:] [] true]")
	_ = r.Fails(schemas.CodeTaskNotFound, "graph", "timeline", "task-none")
}
