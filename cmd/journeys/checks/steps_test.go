//go:build unix

package checks_test

import (
	"fmt"
	"os"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestATaskIsApprovedOnlyOnceItsChecksPass(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"checkout": nil, "worktree": {"--worktree"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			r.AddCheck("test", apptest.NoBad)
			createTask(r, badAtFirst, flags...)
			apptest.Contains(t, "the details", r.Fails(schemas.CodeCheckFailed, dispatch...).Details, "a.txt:BAD")
			first := task(r)
			run := checksOf(r, first.Work)
			apptest.Same(t, "the claim", first.Evidence[0].Details, "round 1")
			apptest.Same(t, "the checked commit", run.Commit, first.Evidence[0].RelatedCommit)
			apptest.Same(t, "the result", fmt.Sprint(run.State, *run.Results[0].ExitCode, run.Results[0].Output), fmt.Sprint(schemas.ChecksFailed, 1, "a.txt:BAD\n"))
			r.Fails(schemas.CodeCheckFailed, approve...)
			r.WantLaunches("1")

			r.Do("task", "resume", taskID)
			r.Do(dispatch...)
			apptest.Contains(t, "the second brief", r.Brief("", 2), "a.txt:BAD")
			apptest.Same(t, "the session", task(r).SessionID, first.SessionID)
			r.Do(approve...)
		})
	}
}

func TestNothingIsApprovedWhileItsChecksRun(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("check")
	r.AddCheck("test", "gate check")
	createTask(r, "echo a > a.txt; report", "--worktree")
	r.Do("task", "dispatch", taskID, "--session-wait-ms", "0")
	gate.Reached()
	r.Fails(schemas.CodeTaskStateConflict, approve...)
	r.Fails(schemas.CodeWaitTimeout, "task", "wait", taskID, "--timeout", "1ms")
	gate.Open()
	apptest.Same(t, "the status", apptest.Get[api.TaskResult](r, "task", "wait", taskID).Task.Status, schemas.TaskStatusReviewing)
}

func TestAGraphIsCheckedStepByStep(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", apptest.NoBad+" && { ! [ -e a.txt ] || ! [ -e $SCRATCH/broken ]; }")
	createGraph(r, apptest.Sub("a", badAtFirst), apptest.Writes("b", "a"))
	r.Run("graph", "run", graphID, "--session-wait-ms", "60000")
	apptest.Same(t, "the cause", r.SubtaskOf(graphID, "a").LastError.Code, schemas.CodeCheckFailed)
	apptest.Same(t, "the dependent", r.SubtaskOf(graphID, "b").State, schemas.SubtaskBlocked)
	r.Run("graph", "advance", graphID, "--max-waves", "5")
	r.WantLaunches("a 1")

	r.Do("graph", "resume", graphID)
	r.Do("graph", "advance", graphID, "--max-waves", "5")
	r.WantLaunches("a 1", "a 2", "b 1")
	broken := r.Write(r.Scratch+"/broken", "")
	r.Fails(schemas.CodeCheckFailed, "graph", "integrate", graphID)
	r.Fails(schemas.CodeCheckFailed, "graph", "review", graphID, "--decision", "REVIEW_APPROVED")
	r.Fails(schemas.CodeCheckFailed, "check", "run", graphID)

	r.Must(os.Remove(broken))
	r.Do("check", "run", graphID)
	graph := apptest.Get[api.GraphReviewResult](r, "graph", "review", graphID, "--decision", "REVIEW_APPROVED").Graph
	apptest.Same(t, "the checked commit", graph.Integration.Checks.Commit, graph.Review.AggregateCommit)
	r.WantLaunches("a 1", "a 2", "b 1")
}

func TestFailedChecksCanBeRunAgainWithNoNewRound(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", "[ -e $SCRATCH/database ]")
	createGraph(r, apptest.Writes("a"), apptest.Writes("b", "a"))
	r.Fails(schemas.CodeTaskStateConflict, "check", "run", graphID)
	r.StopsShort(schemas.StopBaseCheckFailed, "run", graphID)
	r.Write(r.Scratch+"/database", "")
	r.Do("check", "run", graphID, "a")
	r.RunsTo(schemas.StopReadyForReview, "run", graphID)
	r.WantLaunches("a 1", "b 1")
}

func TestAReportOnTheBusIsChecked(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", apptest.NoBad)
	r.Do("agent", "add", "desk", "--bus-only")
	r.Do("task", "create", "Work", "--id", taskID, "--implementer", "desk", "--worktree", "--spec", "Write a.txt.")
	var order string
	reports := func(round int, content string) string {
		r.Do("task", "dispatch", taskID, "--session-wait-ms", "0")
		order = apptest.Get[api.MessageResult](r, "bus", "wait", "desk").Message.Body
		r.Write(string(task(r).WorktreePath)+"/a.txt", content)
		r.Do("bus", "send", "--from", "desk", "--to", "codex", "--type", schemas.MessageDone, "--subject", "Done", "--commit-all",
			"--body", fmt.Sprintf("Task ID: %s\nRound: %d\nTests pass.", taskID, round))
		r.Run("task", "wait", taskID)
		return string(checksOf(r, task(r).Work).State)
	}
	apptest.Same(t, "the first checks", reports(1, "BAD\n"), "FAILED")
	r.Fails(schemas.CodeCheckFailed, approve...)
	r.Do("task", "resume", taskID)
	apptest.Same(t, "the second checks", reports(2, "good\n"), "PASSED")
	apptest.Contains(t, "the second order", order, "a.txt:BAD")
	r.Do(approve...)
}
