//go:build unix

package mcp_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestRunGuessesNoGraph(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	h.do("task_graph_create", args{"graph": apptest.Graph("task-draft", apptest.Writes("only"))})
	if answer := h.ask("tools/call", h.params("run", args{})); answer.Result != nil || len(h.Launches()) != 0 {
		t.Errorf("answered %s after %q", answer.Result, h.Launches())
	}
}
