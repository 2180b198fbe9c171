//go:build web && unix

package webtest

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestWebFeedbackGoesToWhomItSays(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	integrated(r, apptest.Writes("a"), apptest.Writes("b"))
	p := Open(r, "web", graphRoute+"/changes")
	review := func(round, feedback string) {
		p.Shows(`.file[data-path="a.txt"] .line.added`, "a "+round)
		p.Click(`.file[data-path="a.txt"] .line.added .gutter button`)
		p.Fill("textarea[name=comment]", "on the line")
		p.Fill("textarea[name=feedback]", feedback)
	}
	review("1", "for everyone")
	p.Click("button[value=CHANGES_REQUESTED]")
	review("2", "for b alone")
	p.Choose("select[name=subtask]", "b")
	p.Reload()
	p.Click("button[value=CHANGES_REQUESTED]")
	p.Shows(`.file[data-path="b.txt"] .line.added`, "b 3")

	apptest.Contains(t, "a's second brief", r.Brief("a", 2), "for everyone", "on the line")
	apptest.Contains(t, "b's second brief", r.Brief("b", 2), "for everyone")
	apptest.Contains(t, "b's third brief", r.Brief("b", 3), "for b alone")
	apptest.Same(t, "whether a was told that too", strings.Contains(r.Brief("a", 3), "for b alone"), false)
}

func TestWebKeepsCommentsWhenTheCommitChanges(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-moves", "It moves", `RUN: echo round $ROUND > a.txt; report; exit`)
	r.Do("task", "dispatch", "task-moves")
	r.Do("task", "wait", "task-moves")
	p := Open(r, "web", "#/tasks/task-moves/changes")
	p.Click(".line.added .gutter button")
	p.Fill("textarea[name=comment]", "unsent")
	r.Do("task", "review", "task-moves", "--decision", "CHANGES_REQUESTED", "--feedback", "again")
	r.Do("task", "dispatch", "task-moves")
	p.Shows(".line.added", "round 2")
	p.Shows("[data-superseded]")
	p.Lacks("button[value=REVIEW_APPROVED]")
	p.Click("[data-superseded]")
	p.Until(`() => document.querySelector("[name=feedback]")?.value === "a.txt:1: unsent"`)
}

func TestWebOffersNoReviewOfTheLastRoundsDiff(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("second")
	create(r, "task-lags", "It lags", `RUN: [ $ROUND = 1 ] || gate second; echo round $ROUND > a.txt; report; exit`)
	r.Do("task", "dispatch", "task-lags")
	r.Do("task", "wait", "task-lags")
	p := Open(r, "web", "#/tasks/task-lags/changes")
	p.Fill("textarea[name=feedback]", "again")
	p.Until(`() => {
		const fetchNow = window.fetch, released = new Promise(resolve => window.releaseDiffs = resolve)
		return window.fetch = async (url, options) => (String(url).includes("/diff") && await released, fetchNow(url, options)), true
	}`)
	p.Click("button[value=CHANGES_REQUESTED]")
	p.Lacks(".badge[data-state=REVIEWING]")
	gate.Open()
	p.Shows(".badge[data-state=REVIEWING]")
	p.Shows(".line.added", "round 1")
	apptest.Same(t, "the reviews on offer", p.Count(".review"), 0)

	p.Until(`() => (releaseDiffs(), true)`)
	p.Shows(".line.added", "round 2")
	p.Click("button[value=REVIEW_APPROVED]")
	p.Shows(".badge[data-state=APPROVED]")
}

func TestWebMessageNeverAnswersALaterQuestion(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("ask")
	create(r, "task-asks", "It asks", `RUN: gate ask; printf 'Delete it all? [y/N] '; read -r answer; echo "got <$answer>" > answer.txt; report; exit`)
	p := Open(r, "web", "#/tasks/task-asks/terminal")
	p.Click("button[data-action=dispatch]")
	const box = "form[data-form=reply] input[name=input]"
	p.Fill(box, "yes, add tests")
	gate.Open()
	p.Shows(".pane .badge[data-state=NEEDS_INPUT]")
	p.Type("\r")
	p.Shows(".reply small", "once the agent can take it")
	p.Type("\r") // With the box empty, Enter alone is the answer.
	r.Await(apptest.Is[schemas.ImplementationDone])
	p.Go("#/tasks/task-asks/changes")
	p.Shows(`.file[data-path="answer.txt"] .line.added`, "got <>")
}

func TestWebSettingsKeepASecretAndTakeAValueBack(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("config", "set", "agent.codex.args", `["--api-key","made-up-value-123456","--model","small"]`)
	p := Open(r, "web", "#/agents")
	edit := func(args string) {
		p.Click("[data-agent=codex] button[data-action=edit-agent]")
		p.Shows("dialog [name=args]")
		p.Until(`args => (document.querySelector("dialog [name=args]").value = args, true)`, args)
		p.Click("dialog button[type=submit]")
		p.Lacks("dialog")
	}
	edit(`["--model","large","--api-key","[REDACTED]"]`)
	apptest.Contains(t, "the arguments", r.Run("config", "get", "agent.codex.args").Stdout, `["--model","large","--api-key","made-up-value-123456"]`)
	apptest.Contains(t, "a mask that stands for nothing", r.Run("config", "set", "agent.codex.args", `["--token","[REDACTED]"]`).Stderr, "write the secret itself")
	p.Shows("[data-agent=codex]", "large")
	edit("")
	p.Lacks("[data-agent=codex] [data-source=user]")
}
