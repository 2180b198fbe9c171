//go:build web && unix

package webtest

import (
	"fmt"

	"coordinate-agents/schemas"
)

// Pane is the selector of one terminal of a pair.
func Pane(role string) string { return fmt.Sprintf(".pane[data-role=%s]", role) }

// Prints waits until the terminal within an element shows all the parts.
func (p *Page) Prints(within string, parts ...string) {
	p.r.T.Helper()
	p.Shows(within+" .xterm-rows", parts...)
}

// Enter clicks into the terminal within an element, once that takes keys.
func (p *Page) Enter(within string) {
	p.r.T.Helper()
	p.Click(within + " .screen.typing[data-phase=live] .xterm-screen")
}

// Act opens the form of an action, fills it in, and submits it. fields are names and values in turn.
func (p *Page) Act(action string, fields ...string) {
	p.r.T.Helper()
	p.Click("button[data-action=" + action + "]")
	form := "dialog form[data-form=" + action + "]"
	p.Shows(form)
	for i := 0; i < len(fields); i += 2 {
		switch field := fmt.Sprintf("%s [name=%s]", form, fields[i]); Eval[string](p, `field => document.querySelector(field).type`, field) {
		case "select-one":
			p.Choose(field, fields[i+1])
		case "checkbox":
			p.Click(field)
		default:
			p.Fill(field, fields[i+1])
		}
	}
	p.Click(form + " button[type=submit]")
}

// OpenPair opens a pair from the list of pairs, and returns its ID once both agents have their roles.
func (p *Page) OpenPair(planner, implementer string) schemas.WorkspaceID {
	p.r.T.Helper()
	p.Go("#/pairs")
	p.Act("pair", "planner", planner, "implementer", implementer)
	p.Shows(Pane("planner"))
	p.InState(schemas.WorkspaceStatusRunning)
	return Eval[schemas.WorkspaceID](p, `() => location.hash.split("/")[2]`)
}

// InState waits until the page's subject is in a state.
func (p *Page) InState(state any) {
	p.r.T.Helper()
	p.Shows(fmt.Sprintf(".heading .badge[data-state=%s]", state))
}
