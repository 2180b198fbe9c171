package render

import (
	"testing"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestATimelineCountsAnOpenSpanUpToNow(t *testing.T) {
	at := func(seconds time.Duration) schemas.Time { return schemas.TimeOf(noon.Add(seconds * time.Second)) }
	stdout, _ := printed(0, "task.graph-timeline", &api.TimelineResult{
		Now: at(75), CriticalPath: []schemas.SubtaskID{"index", "query"}, CriticalPathMs: 74000,
		Spans: []api.Span{
			{SubtaskID: "index", Kind: "agent", Round: 1, StartedAt: at(0), EndedAt: at(4), Outcome: "succeeded"},
			{SubtaskID: "query", Kind: "agent", Round: 2, StartedAt: at(5)},
		},
	})
	want := `WORK   KIND   ROUND  START   TOOK  OUTCOME
index  agent      1  +0.0s   4.0s  succeeded
query  agent      2  +5.0s  1m10s  running

Critical path: index → query (1m14s)
`
	if stdout != want {
		t.Errorf("got:\n%swant:\n%s", stdout, want)
	}
}
