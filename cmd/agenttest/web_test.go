//go:build agents && web && unix

package agenttest

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/webtest"
	"coordinate-agents/schemas"
)

// A person in Chromium talks to Codex, which plans beside a shell.
func TestWebTypesToARealAgent(t *testing.T) {
	takeTurn(t)
	const role, typed, pasted, draft = "You are the planner", "Keys came first", " and a paste, 粘贴,\nof two lines.", "A draft to drop"
	r := apptest.New(t)
	a := codex.join(t, r, scene{cue: role}, scene{cue: typed, steps: []step{{shell: "echo ran$((6*7)) | cat > ran.txt"}}}).trusted()
	r.AddShell("shell")
	planner, implementer := webtest.Pane("planner"), webtest.Pane("implementer")
	p := webtest.Open(r, "web", "#/")
	p.OpenPair(codex.name, "shell")
	id := a.sessions()[0].ID
	a.results(role, 0)
	a.awaitSession(id, "at rest", atRest)

	p.Enter(planner)
	p.Type(draft)
	p.Prints(planner, draft)
	p.Control("c")
	p.Until(`(pane, draft) => !document.querySelector(pane).textContent.replaceAll("\u00a0", " ").includes(draft)`, planner, draft)
	p.Type(typed)
	p.Prints(planner, typed)
	p.Paste(pasted)
	p.Prints(planner, "of two lines.")

	// The reload also parts the Enter from the burst of keys, of which Codex would take it to be one.
	p.Resize(1700, 1000)
	p.Reload()
	p.Prints(planner, typed, "of two lines.")
	p.Enter(implementer)
	p.Type("$ echo beside$((1+1))\r")
	p.Prints(implementer, "beside2")
	p.Enter(planner)
	p.Type("\r")
	a.results(typed, 1)
	apptest.Same(t, "what the model was told", strings.TrimSpace(a.prompt(typed)), typed+pasted)
	apptest.Same(t, "what it did", r.Read("ran.txt"), "ran42\n")
	p.Until(`pane => document.querySelector(pane).textContent.match(/That\sis\sall/g)?.length === 2`, planner)
	apptest.Same(t, "the sessions", len(apptest.Recorded[schemas.SessionRequested](r)), 2)

	p.Act("close")
	p.InState(schemas.WorkspaceStatusClosed)
}
