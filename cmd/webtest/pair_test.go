//go:build web && unix

package webtest

import (
	"fmt"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func screenOf(r *apptest.Repo, id schemas.SessionID) api.Screen {
	r.T.Helper()
	return *apptest.Get[api.SessionReadResult](r, "session", "read", string(id), "--screen").Screen
}

func TestWebTypesInBothTerminalsOfAPair(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddShell("shell")
	p := Open(r, "web", "#/")
	id := p.OpenPair("shell", "shell")
	sessions := apptest.Get[api.WorkspaceResult](r, "workspace", "status", string(id)).Workspace.Sessions
	for i, role := range []string{"planner", "implementer"} {
		pane := Pane(role)
		p.Enter(pane)
		p.Type("$ echo typed$((6*7))x\b $COORDINATE_AGENTS_SESSION\r")
		p.Prints(pane, "typed42 "+string(sessions[i].ID))
		p.Paste("$ echo 粘贴$((1+1))\n$ echo pasted$((1+2))\n")
		p.Prints(pane, "粘贴2", "pasted3")
		p.Type("$ sh -c 'echo asleep$((1+1)); exec sleep 600'\r")
		p.Prints(pane, "asleep2")
		p.Control("c")
		p.Prints(pane, apptest.ShellInterrupted)
	}

	before := screenOf(r, sessions[1].ID)
	p.Resize(1800, 1100)
	var after api.Screen
	if !apptest.Eventually(func() bool {
		after = screenOf(r, sessions[1].ID)
		return after.Columns > before.Columns && after.Rows > before.Rows
	}) {
		t.Fatalf("the terminal went from %+v to %+v", before, after)
	}
	p.Type("$ echo size $(stty size)\r")
	p.Prints(Pane("implementer"), fmt.Sprint("size ", after.Rows, " ", after.Columns))

	p.Type("$ echo half a li")
	p.Prints(Pane("implementer"), "half a li")
	p.Reload()
	p.Prints(Pane("planner"), "typed42", "pasted3")
	p.Enter(Pane("implementer"))
	p.Type("ne$((1+1))\r")
	p.Prints(Pane("implementer"), "typed42", "half a line2")
	apptest.Same(t, "the launches", len(r.Launches()), 2)
	apptest.Same(t, "the sessions", len(apptest.Recorded[schemas.SessionRequested](r)), 2)
	apptest.Same(t, "the role prompts", len(apptest.Recorded[schemas.SessionInputQueued](r)), 2)
}

func TestWebRestartsAndClosesPairs(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddShell("shell")
	p := Open(r, "web", "#/")
	p.OpenPair("shell", "shell")
	p.Enter(Pane("implementer"))
	p.Type("$ exit\r")
	p.InState(schemas.WorkspaceStatusDegraded)
	p.Shows(Pane("implementer") + " .screen[data-phase=ended]")
	p.Act("restart")
	p.InState(schemas.WorkspaceStatusRunning)
	p.Enter(Pane("implementer"))
	p.Type("$ echo fresh$((1+1))\r")
	p.Prints(Pane("implementer"), "fresh2")
	apptest.Same(t, "the launches", len(r.Launches()), 4)

	const form = "dialog form[data-form=pair] "
	p.ExpectRefusals("/api/action")
	p.Go("#/pairs")
	p.Act("pair", "planner", "shell", "implementer", "shell")
	p.Shows(".problem[data-code=WORKTREE_CONFLICT]")
	p.Click(form + "[name=shareCheckout]")
	p.Click(form + "button[type=submit]")
	p.InState(schemas.WorkspaceStatusRunning)
	p.Act("close")
	p.InState(schemas.WorkspaceStatusClosed)
	p.Go("#/pairs")
	p.Act("close-all")
	if !apptest.Eventually(func() bool {
		return apptest.Get[api.WorkspaceListResult](r, "workspace", "list", "--status", "closed").Total == 2
	}) {
		t.Error("a pair is still open")
	}
}

func TestWebShowsWhyAPairDidNotStart(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddShell("shell")
	r.Do("agent", "add", "broken", "--command", r.Write(r.Scratch+"/broken", "#!/bin/sh\n[ \"$1\" = --version ] && exit\necho out of credit; exit 3\n"))
	p := Open(r, "web", "#/pairs")
	p.ExpectRefusals("/api/action")
	p.Act("pair", "planner", "shell", "implementer", "broken")
	p.Shows(".problem", "broken", "out of credit")
}

func TestWebAnswersAnAgentAndSetsItsCommand(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-asks", "It asks", `RUN: printf 'Overwrite the file? [y/N] '; read -r answer; echo "$answer" > answer.txt; report; exit`)
	p := Open(r, "web", "#/tasks/task-asks")
	p.Click("button[data-action=dispatch]")
	p.Go("#/")
	p.Shows(".attention li", "Overwrite the file?")
	p.Fill("form[data-form=reply] input[name=input]", "y")
	p.Type("\r")
	r.Await(apptest.Is[schemas.ImplementationDone])
	p.Go("#/tasks/task-asks/changes")
	p.Shows(`.file[data-path="answer.txt"] .line.added`, "y")

	p.Go("#/agents")
	p.Click("[data-agent=codex] button[data-action=edit-agent]")
	p.Fill("dialog [name=command]", "fake-agent")
	p.Click("dialog button[type=submit]")
	p.Shows("[data-agent=codex]", "fake-agent")
	apptest.Contains(t, "the setting", r.Run("config", "get", "agent.codex.command").Stdout, "fake-agent")
}
