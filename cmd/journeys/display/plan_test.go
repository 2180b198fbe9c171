//go:build unix

package display_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func plannedRepo(t *testing.T, planner string) *apptest.Repo {
	pot := apptest.Writes("pot")
	pot.Title, pot.Spec = "Warm the pot", pot.Spec+"\n"+strings.Repeat("Take your time. ", 20)+"\nThe last word."
	r := goalRepo(t, planner, approves, pot, apptest.Writes("cup", "pot"))
	r.Must(os.Mkdir(r.Scratch+"/drafts", 0o700))
	return r.With("TMPDIR=" + r.Scratch + "/drafts")
}

func wantUnaccepted(r *apptest.Repo) {
	r.T.Helper()
	if g := graphOf(r); g.State != schemas.GraphPlanReady || len(r.Launches()) > 0 {
		r.T.Fatalf("the graph is %s, after the launches %q", g.State, r.Launches())
	}
}

func TestWithoutATerminalARunStopsAtTheTree(t *testing.T) {
	t.Parallel()
	r := plannedRepo(t, "propose")
	result := r.Run(runGoal()...)
	apptest.Same(t, "the exit code", result.Code, 0)
	wantTimes(t, result.Stderr, "the project has no checks", 1)
	plan := r.Run("graph", "plan").Stdout
	for _, page := range []string{result.Stdout, plan, r.Run("graph", "status").Stdout} {
		wantAll(t, page, "  └─ pot  Warm the pot\n", "     └─ cup\n", "by fake; after pot; writes cup.txt", "lead reviews, at most 3 rounds, time limit 8h",
			"graph accept task-tea --plan p", "coordinate-agents run task-tea\n", "graph reject task-tea --feedback")
		wantTimes(t, page, "The last word", 0)
	}
	wantAll(t, result.Stdout, "Preflight")
	wantAll(t, plan, "Preflight")
	wantAll(t, r.Run("graph", "inspect").Stdout, "The last word")
	_, raw := onTerminal(r, 100, 60, "run", "task-tea", "--json").end(0)
	wantTimes(t, raw, question, 0)
	wantUnaccepted(r)
}

func TestOnlyAnAnswerToTheQuestionAcceptsAPlan(t *testing.T) {
	t.Parallel()
	r := plannedRepo(t, "gate plan; propose")
	plan := r.Gate("plan")
	term := onTerminal(r, 100, 80, runGoal("--request-id", "once")...)
	plan.Reached()
	term.press("a\naccept\na")
	plan.Open()
	term.answer(question, 1, "\n")
	screen, _ := term.end(0)
	wantAll(t, screen, "└─ cup", "Preflight", "not accepted", "graph accept task-tea")
	for keys, code := range map[string]int{"\x04": 0, "a\x04\x04": 0, "l\n": 0, "a\x03": 130} {
		term = onTerminal(r, 100, 80, "run", "task-tea")
		term.answer(question, 1, keys)
		term.end(code)
	}
	wantUnaccepted(r)

	term = onTerminal(r, 100, 150, runGoal("--request-id", "once")...)
	term.answer(question, 1, "sure\n")
	term.answer(question, 2, "s\n")
	term.answer(question, 3, "a\n")
	screen, _ = term.end(0)
	wantAll(t, screen, "none of the answers", "│ The last word.", "task-tea  APPROVED")

	// The first result is a plan that is no longer open to question.
	screen, _ = onTerminal(r, 100, 80, runGoal("--request-id", "once")...).end(0)
	wantAll(t, screen, "task-tea  APPROVED")
}

func TestAPlanThatChangedMeanwhileIsShownAgain(t *testing.T) {
	t.Parallel()
	r := plannedRepo(t, "propose")
	term := onTerminal(r, 100, 150, runGoal()...)
	term.await(question)
	r.Do("graph", "amend", "task-tea", "cup", "--title", "Use the good china")
	term.press("a\n")
	term.answer(question, 2, "\n")
	screen, _ := term.end(0)
	wantAll(t, screen, "accepted nothing", "Use the good china")
	wantUnaccepted(r)
}

func TestAPlanIsSentBackAndThenRejected(t *testing.T) {
	t.Parallel()
	r := plannedRepo(t, `cat "$COORDINATE_AGENTS_BRIEF" > "$SCRATCH/brief-$ROUND"; propose`)
	term := onTerminal(r, 100, 150, runGoal("--request-id", "once")...)
	term.answer(question, 1, "f\n")
	term.answer("What should the planner change?", 1, "Green tea, please\n")
	term.answer(question, 2, "r\n")
	screen, _ := term.end(0)
	wantAll(t, screen, "its plan was rejected")
	wantTimes(t, screen, "Warning: the project has no checks", 1)
	wantTimes(t, screen, "Running task-tea", 1)
	wantAll(t, r.Read(r.Scratch+"/brief-2"), "Green tea, please")
	apptest.Same(t, "the state", graphOf(r).State, schemas.GraphStopped)
}

func TestARefusedEditIsEditedAgainAndNeverLost(t *testing.T) {
	t.Parallel()
	r := plannedRepo(t, "propose")
	// The editor takes a sed script from the terminal, and applies it to each file.
	editor := r.Write(r.Scratch+"/my editor", `#!/bin/sh
printf 'script for %s? ' "$1"; shift; read -r script
[ "$script" != quit ] || exit 1
for file; do text=$(sed "$script" "$file"); printf '%s\n' "$text" > "$file"; done
`)
	r = r.With("EDITOR=false", "VISUAL='"+editor+"' --wait")
	edit := func(term *terminal, n int, script string) {
		term.answer(question, n, "e\n")
		term.answer("script for --wait?", n, script+"\n")
	}
	spec := func() string { return graphOf(r).Subtasks[1].Spec }
	r.Do(runGoal()...)
	before := spec()

	term := onTerminal(r, 200, 200, "run", "task-tea")
	edit(term, 1, "quit")
	edit(term, 2, "s/^$//")
	edit(term, 3, "s/Warm the pot/Scald the pot/; s/implementer: fake/implementer: nobody/")
	edit(term, 4, "s/nobody/fake/; s/- cup.txt/- saucer.txt/")
	term.answer(question, 5, "\n")
	screen, _ := term.end(0)
	wantAll(t, screen, "ended with exit status 1", "were not changed", "nobody", "pot  Scald the pot", "writes saucer.txt")
	apptest.Same(t, "a spec that was not edited", spec(), before)
	if left, _ := filepath.Glob(r.Scratch + "/drafts/*plan*"); left != nil {
		t.Errorf("%q is left", left)
	}

	term = onTerminal(r, 500, 100, "run", "task-tea")
	edit(term, 1, "s/implementer: fake/implementer: later/")
	term.answer(question, 2, "\x03")
	screen, _ = term.end(130)
	r.AddFake("later")
	r.Do(strings.Fields(regexp.MustCompile(`coordinate-agents (graph amend task-tea --input .*)`).FindStringSubmatch(screen)[1])...)
	apptest.Same(t, "the implementer", graphOf(r).Subtasks[0].Implementer, "later")
	wantUnaccepted(r)
}
