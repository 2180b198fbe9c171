//go:build web && unix

package webtest

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func gated(id schemas.SubtaskID, dependsOn ...schemas.SubtaskID) schemas.SubtaskSpec {
	return apptest.Sub(id, fmt.Sprintf("echo working on %s $((6*7)); gate %[1]s; echo %[1]s > %[1]s.txt; report; exit", id), dependsOn...)
}

func TestWebWatchesAGraphRun(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	first, second := r.Gate("first"), r.Gate("second")
	r.Do("graph", "create", "--input", r.File(apptest.Graph(graphID, gated("first"), apptest.Writes("aside"), gated("second", "first"))))
	p := Open(r, "inspector", graphRoute)
	p.Shows(node("first", schemas.SubtaskReady) + "[data-frontier=true]")
	p.Shows(node("second", schemas.SubtaskWaiting)+" small", "first")
	apptest.Same(t, "the edges", p.Count("path.edge"), 1)

	run := r.Start("run", graphID)
	p.Shows(node("first", schemas.SubtaskRunning))
	p.Shows(node("aside", schemas.SubtaskSucceeded))
	p.Shows(node("second", schemas.SubtaskWaiting))
	first.Open()
	p.Shows(node("first", schemas.SubtaskSucceeded))
	p.Shows(node("second", schemas.SubtaskRunning))
	p.Click("a[data-tab=terminals]")
	p.Prints("", "working on second 42")
	second.Open()
	p.InState(schemas.GraphReviewing)
	apptest.Same(t, "the run's exit code", run.Wait().Code, 0)

	p.Click("a[data-tab=timeline]")
	p.Shows(".row[data-subtask=first][data-critical=true] .span")
	p.Shows(".row[data-subtask=second][data-critical=true] .span")
	p.Shows(".row[data-subtask=aside]:not([data-critical=true]) .span")
	p.Go("#/")
	p.Shows(".attention li[data-kind=ready-for-review]", graphID)
}

func TestWebScrubsBackInTime(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	integrated(r, apptest.Writes("a"), apptest.Writes("b", "a"))
	create(r, "task-later", "Made later", "Nothing.")
	done := r.Await(apptest.Is[schemas.ImplementationDone]).Sequence
	p := Open(r, "web", graphRoute)
	p.Shows(node("b", schemas.SubtaskSucceeded))
	slide := func(to uint64) {
		t.Helper()
		p.Until(`to => {
			const slider = document.querySelector("input[name=at]")
			return Number(slider.max) >= to && (slider.value = to, slider.dispatchEvent(new Event("input", {bubbles: true})))
		}`, to)
	}

	slide(done - 1)
	p.Shows(".shell[data-past=true] " + node("a", schemas.SubtaskRunning))
	p.Shows(node("b", schemas.SubtaskWaiting))
	apptest.Same(t, "the actions in the past", p.Count("button[data-action]"), 0)

	// The moment holds through new events, a reload and links.
	create(r, "task-latest", "Made last", "Nothing.")
	p.Until(`() => location.hash.includes("at=")`)
	p.Reload()
	p.Shows(node("a", schemas.SubtaskRunning))
	p.Click(`nav a[href^="#/tasks"]`)
	p.Shows(".shell[data-past=true] .empty")
	apptest.Same(t, "the tasks then", p.Count("tr[data-id]"), 0)
	p.Click("[data-step=now]")
	p.Shows("tr[data-id=task-latest]")

	p.Go(fmt.Sprint("#/journal?at=", done))
	latest := func(sequence uint64) {
		t.Helper()
		p.Until(`want => Math.max(...[...document.querySelectorAll(".feed details")].map(e => e.dataset.sequence)) === want`, sequence)
	}
	latest(done)
	p.Click("[data-step=on]")
	latest(done + 1)
	Eval[bool](p, `() => !document.querySelector("input[name=at]").focus()`)
	p.Type(kb.ArrowLeft + kb.ArrowLeft)
	latest(done - 1)
}

func TestWebFollowsALinkJustAfterTheSliderMoved(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "One", "Nothing.")
	create(r, "task-two", "Two", "Nothing.")
	p := Open(r, "web", "#/tasks")
	p.Shows("[data-step=back]:enabled")
	// The slider's timer runs out between the link's being followed and the page's hearing of it.
	address := Eval[string](p, `() => {
		const setTimer = window.setTimeout
		let due
		window.setTimeout = action => (due = action, 0)
		document.querySelector("[data-step=back]").click()
		window.setTimeout = setTimer
		location.hash = "#/journal"
		due()
		return location.hash
	}`)
	apptest.Same(t, "the address", address, "#/journal")
	p.Shows(".feed details")
}

func TestWebReconnectsAfterADaemonRestart(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	session := openShell(r)
	p := Open(r, "web", "#/tasks")
	p.Shows(".empty")
	for i, end := range []func(){r.KillDaemon, func() { r.Do("daemon", "stop") }} {
		end()
		id := fmt.Sprint("task-after-", i)
		create(r, id, "After a restart", "Nothing.")
		p.Shows("tr[data-id=" + id + "]")
	}
	p.Go("#/sessions/" + string(session))
	p.Prints("", apptest.ShellReady)
	r.KillDaemon()
	r.Do("session", "write", string(session), "$ echo still$((1+1))")
	p.Prints("", "still2")
	apptest.Same(t, "the launches", len(r.Launches()), 1)
}

func TestWebSaysWhenTheServerIsGone(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	p := Open(r, "inspector", "#/tasks")
	p.Shows(".empty")
	p.ExpectRefusals("/api/")
	r.Kill(p.Site.Cmd.Process.Pid)
	p.Shows(".outage[data-connection=no-server]")
	r.Serve("inspector", "--no-open", "--port", Eval[string](p, `() => location.port`))
	p.Shows(".outage[data-connection=no-token]")
}
