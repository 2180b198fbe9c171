//go:build unix

package report_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestASmallTaskHasAShortReportInEveryState(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Fails(schemas.CodeTaskNotFound, "report", "task-small")
	create(r, "task-small", "RUN: echo $ROUND > a.txt; report")
	wantAll(t, report(r), "# Small change\n\n- **Not approved:** round 1 has not started.", "**No check ran**")
	work(r, "task-small")
	wantAll(t, report(r), "**Not approved:** the work waits for a review.")
	r.Do("task", "review", "task-small", "--decision", "CHANGES_REQUESTED", "--feedback", "Say more.")
	work(r, "task-small")
	r.Do("task", "review", "task-small", "--decision", "REVIEW_APPROVED")
	text := report(r)
	wantAll(t, text, "- **Approved** by the user", "**No check ran**", "**Not released.**", "| 2 | `fake` | the review asked for changes |", "> Say more.")
	wantNone(t, text, "## Plan", "## Checks", "## Tokens", "## Release")
	if lines := strings.Count(text, "\n"); lines > 32 {
		t.Errorf("%d lines:\n%s", lines, text)
	}
	apptest.Same(t, "what is printed", r.Run("report").Stdout, text)
}

func TestACrashAndAFalseClaimAreTold(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	noBad(r)
	create(r, "task-crash", "RUN: [ $ROUND = 1 ] && exit 3; echo BAD > a.txt; coordinate-agents done --commit-all --summary 'Tests pass.'")
	work(r, "task-crash")
	wantAll(t, report(r), "**Not approved:**", "**failed:**")
	r.Do("task", "resume", "task-crash")
	work(r, "task-crash")
	text := report(r)
	wantAll(t, text, "**Not approved:** the check test exited with code 1", "**Checks failed** on")
	wantAll(t, section(text, "Work"), "| the agent crashed |", "**failed its checks**", "Tests pass.")
	wantAll(t, section(text, "Checks"), "exited with code 1", "<summary>Output of test on round 2</summary>", "in ./src, for …/notes", "a.txt:BAD")
	wantNone(t, section(text, "Checks"), "Tests pass.")
}

func TestAnImportedTaskSaysThatNothingWasWitnessed(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	commit := r.Commit("work", "old\n")
	r.Write(".agent-bus/tasks/task-old.json", `{"id":"task-old","title":"Old","status":"APPROVED","round":1,"planner":"codex","implementer":"fake","reviewer":"codex",
"implementationCommit":"`+commit+`","evidence":[{"type":"IMPLEMENTATION_DONE","relatedCommit":"`+commit+`","details":"It works."}],
"reviewHistory":[{"decision":"REVIEW_APPROVED","feedback":"Good.","round":1}]}`)
	r.Do("migrate")
	wantAll(t, report(r), "**Approved** by an unrecorded reviewer", "**Imported**", "**No check ran**", "(imported)", "It works.", "> Good.")
}

func TestSecretsInSpecsAndFeedbackAreMasked(t *testing.T) {
	t.Parallel()
	r := apptest.New(t).With("SHOP_TOKEN=plain-looking-value")
	token := "ghp_" + strings.Repeat("a1B2", 9)
	create(r, "task-secret", "Use "+token+" or plain-looking-value in "+r.Root+"/src/a.go for /api/users.\nRUN: echo 1 > a.txt; report")
	work(r, "task-secret")
	r.Do("task", "review", "task-secret", "--decision", "CHANGES_REQUESTED", "--feedback", "Not "+token)
	text := report(r)
	wantAll(t, text, "Use `[REDACTED]` or `[REDACTED]` in ./src/a.go for /api/users.", "> Not `[REDACTED]`")
	wantNone(t, text, token, "plain-looking-value")
}

func TestARemovedCheckIsNeverSaidToHavePassed(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	noBad(r)
	create(r, "task-bad", "RUN: echo BAD > a.txt; report")
	work(r, "task-bad")
	r.StopsShort(schemas.StopMaxRounds, "run", "--max-rounds", "1", "--input", r.File(apptest.Graph("task-graph", apptest.Sub("a", "echo BAD > a.txt; report"))))
	r.Do("check", "remove", "test")
	r.Do("check", "run", "task-bad")
	r.Do("check", "run", "task-graph")
	r.RunsTo(schemas.StopReadyForReview, "run", "task-graph")
	wantAll(t, report(r, "task-bad"), "waits for a review", "**Checks failed** on", "and were then removed.")
	for _, id := range []string{"task-bad", "task-graph"} {
		wantAll(t, section(report(r, id), "Work"), "**failed checks that were then removed**")
		wantNone(t, report(r, id)+r.Run("task", "status", id).Stdout, "passed")
		wantNone(t, r.Run("task", "status", id, "--json").Stdout, string(schemas.ChecksPassed))
	}
}
