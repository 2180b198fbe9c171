//go:build web && unix

package webtest

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestWebDoubleClickAnswersOneQuestion(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-asks", "It asks", `RUN: for n in 1 2; do printf 'Delete it? [Y/n] '; read -r a; printf "<$a>" >> answers; done; report; exit`)
	p := Open(r, "web", "#/tasks/task-asks/terminal")
	p.Click("button[data-action=dispatch]")
	const box, button = ".console form[data-form=reply] input", ".console form[data-form=reply] button"
	p.Shows(button, "Answer")
	p.Fill(box, "n")
	p.Click(button)
	r.Await(func(e schemas.Event) bool {
		changed, ok := e.Data.(schemas.SessionStateChanged)
		return ok && changed.Asked == 2
	})
	p.Settles()
	p.Shows(button, "Answer")
	// However late it comes, the second click of a double one is no answer.
	at := Eval[[2]float64](p, `button => (box => [box.x + 5, box.y + 5])(document.querySelector(button).getBoundingClientRect())`, button)
	for _, kind := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased} {
		p.Do(chromedp.MouseEvent(kind, at[0], at[1], chromedp.ButtonLeft, chromedp.ClickCount(2)))
	}
	p.Settles()
	p.Fill(box, "no")
	p.Click(button)
	r.Await(apptest.Is[schemas.ImplementationDone])
	p.Go("#/tasks/task-asks/changes")
	p.Shows(`.file[data-path="answers"] .line.added`, "<n><no>")
}

func TestWebRefusesAPlanThatTookAnothersPlace(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Plans(apptest.Writes("a"))
	r.RunsTo(schemas.StopPlanReady, apptest.Goal()...)
	p := Open(r, "web", "#/graphs/"+apptest.GoalID)
	p.ExpectRefusals("/api/action")
	p.Shows("button[data-action=accept]")
	r.Do("graph", "amend", apptest.GoalID, "a", "--title", "Something else")
	p.Shows("main", "Something else")
	p.Click("button[data-action=accept]")
	p.Shows("dialog", "not the latest plan")
	apptest.Same(t, "acceptances", len(apptest.Recorded[schemas.PlanAccepted](r)), 0)
	p.Click("dialog button")
	p.Click("button[data-action=accept]")
	p.InState(schemas.GraphApproved)
}
