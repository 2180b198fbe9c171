//go:build unix

package mcp_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestARepeatedRunWatchesAgain(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	gate := h.Gate("work")
	graph := apptest.Graph("task-slow", apptest.Sub("only", "gate work; echo hi > file; report; exit"))
	h.fails(schemas.CodeWaitTimeout, "run", args{"graph": graph, "requestId": "once", "sessionWaitMs": 1})
	gate.Reached()
	gate.Open()
	result := get[api.RunResult](h, "run", args{"graph": graph, "requestId": "once", "sessionWaitMs": patient})
	if result.Stop.Code != schemas.StopReadyForReview || len(h.Launches()) != 1 {
		t.Errorf("stopped with %s after %q", result.Stop.Code, h.Launches())
	}
}
