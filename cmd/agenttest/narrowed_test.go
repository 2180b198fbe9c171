//go:build agents && unix

package agenttest

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

// Codex lays a launch's settings over the user's entry of the same name, key by key.
func TestCodexReportsThoughItsUserNarrowedTheEntry(t *testing.T) {
	takeTurn(t)
	a := codex.join(t, apptest.New(t), greeting()).trusted()
	runInstall(a)
	path := a.inHome(codexConfigPath)
	a.Write(path, a.Read(path)+"enabled = false\nenabled_tools = ['coordinate_agents_status']\n")
	a.create("Write a greeting.")
	a.dispatch()
	a.results(firstRound, 0)
	if latest, _ := a.model.played(firstRound); !strings.Contains(latest.tools, codex.dialect.toolName("done")) {
		t.Fatal("the agent has no tool to report with")
	}
	a.awaitReview()
	a.wantReportsByTool(1)
}
