//go:build agents && unix

package agenttest

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Both agents are Codex, in a folder that it has never seen. The first one's shell
// cannot reach the daemon, and its tools reach the second.
func TestCodexLeadsAPairFromItsSandbox(t *testing.T) {
	takeTurn(t)
	const leads, implements, wish, assignment = "You are the planner", "You are the implementer", "I would like a greeting.", "Write the greeting, please."
	a := codex.join(t, apptest.New(t), scene{cue: leads}, scene{cue: implements}, scene{cue: wish},
		scene{cue: assignment, steps: []step{{shell: "echo hello > greeting"}}})
	pair := apptest.Get[api.WorkspaceResult](a.Repo, "workspace", "create", "--implementer", "codex", "--session-wait-ms", "80000").Workspace
	id, lead := string(pair.ID), pair.Sessions[0].ID
	for _, session := range pair.Sessions {
		a.awaitDialog(session.ID, codex.trustDialog)
	}
	a.wantDelivered(0)
	apptest.Same(t, "the status at the dialogs", apptest.Get[api.WorkspaceResult](a.Repo, "workspace", "status", id).Workspace.Status, schemas.WorkspaceStatusStarting)
	for _, session := range pair.Sessions {
		a.answer(session.ID, codex.trustDialog)
	}
	a.Await(apptest.Is[schemas.WorkspaceReady])
	a.wantText("the first role", a.prompt(leads), "delegate", id)
	a.results(implements, 0)
	if second, _ := a.model.played(implements); strings.Contains(second.tools, "mcp__coordinate_agents") {
		t.Error("the implementer is shown tools of ours")
	}

	a.model.rewrite(scene{cue: wish, steps: []step{
		{shell: "coordinate-agents workspace send " + id + " lost"},
		{tool: "workspace_send", arguments: `{"text":` + quoted(assignment) + `}`},
		{tool: "workspace_read", arguments: `{"workspaceId":"` + id + `","waitMs":70000}`},
	}})
	a.Do("session", "write", string(lead), wish)
	results := a.results(wish, 3)
	a.wantText("the shell's attempt", results[0], "exited with code 1", "inside a sandbox", "workspace_send")
	a.wantText("the delivery", results[1], `"state":"delivered"`)
	var read api.WorkspaceReadResult
	a.Must(schemas.Unmarshal([]byte(results[2][max(0, strings.IndexByte(results[2], '{')):]), &read))
	_, answer, _ := strings.Cut(read.Screen, assignment)
	a.wantText("the screen after the assignment", answer, "That is all.")
	apptest.Same(t, "its turn has ended", read.Session.TurnEnded, true)
	_, answer, _ = strings.Cut(a.Run("workspace", "read", id).Stdout, assignment)
	apptest.Same(t, "times that a person reads the answer", strings.Count(answer, "That is all."), 1)
	apptest.Same(t, "what the implementer was told", strings.TrimSpace(a.prompt(assignment)), assignment)
	apptest.Same(t, "its file", a.Read("greeting"), "hello\n")

	a.Do("workspace", "close", id)
	a.wantNoProcess()
}
