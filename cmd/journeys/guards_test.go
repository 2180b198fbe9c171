//go:build unix

package journeys_test

import (
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/work/verify"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestReworkForAnAgentThatIsWindingDownGetsANewSession(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	windDown := r.Gate("end")
	r.Do("task", "create", "Greet", "--implementer", "fake", "--spec", "RUN: echo $ROUND >> greeting; report; [ $ROUND = 1 ] && sleep 0 < $SCRATCH/gate-end; exit 0")
	first := apptest.Get[api.TaskDispatchResult](r, "task", "dispatch", "--session-wait-ms", "60000")
	r.Do("task", "review", "--decision", "CHANGES_REQUESTED", "--feedback", "Add a line.")
	dispatch := r.Start("task", "dispatch", "--session-wait-ms", "60000", "--json")
	r.Await(func(e schemas.Event) bool { return e.Type == "SESSION_INPUT_QUEUED" })
	windDown.Open()

	_, second := apptest.Decode[api.TaskDispatchResult](r, dispatch.Wait())
	if second.Task.Status != schemas.TaskStatusReviewing || second.Task.Round != 2 || second.Session.Reused || second.Session.ID == first.Session.ID {
		t.Errorf("got %+v in %+v", second.Task, second.Launch)
	}
	if got := r.Read("greeting"); got != "1\n2\n" {
		t.Errorf("the rounds wrote %q", got)
	}
}

func TestAnEmptyIDIsNoDefault(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("graph", "create", "--input", r.File(apptest.Graph("task-graph", apptest.Writes("a"))))
	before := len(r.Events())
	r.Fails(schemas.CodeInvalidArgument, "graph", "stop", "")
	r.Fails(schemas.CodeInvalidArgument, "graph", "stop", "--id", "")
	r.Fails(schemas.CodeInvalidArgument, "graph", "stop", "task-graph", "--subtask", "")
	if after := len(r.Events()); after != before {
		t.Errorf("%d events were appended", after-before)
	}
}

func TestResumeWithNoIDMeansTheStoppedGraph(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("graph", "create", "--input", r.File(apptest.Graph("task-other", apptest.Writes("a"))))
	r.Do("graph", "create", "--input", r.File(apptest.Graph("task-graph", apptest.Writes("a"))))
	r.Do("graph", "stop")
	if got := apptest.Get[api.GraphRecoveryResult](r, "graph", "resume"); got.Graph.ID != "task-graph" || !got.Outcomes[0].Changed {
		t.Errorf("resumed %s: %+v", got.Graph.ID, got.Outcomes)
	}
}

func TestAFailedSubtasksEditsAreNeverShownAsNoChanges(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Fails("SUBTASK_FAILED", "run", "--input", r.File(apptest.Graph("task-graph", apptest.Sub("a", "echo edit > draft; exit 1"))))
	r.Fails("SUBTASK_FAILED", "task", "wait", "task-graph")
	if diff := apptest.Get[api.DiffResult](r, "graph", "diff", "task-graph", "a"); !slices.Equal(diff.UncommittedPaths, []string{"draft"}) {
		t.Errorf("with its worktree: %+v", diff)
	}
	saved := apptest.Get[api.GraphRecoveryResult](r, "graph", "cleanup").Outcomes[0].SavedRef
	if diff := apptest.Get[api.DiffResult](r, "graph", "diff", "task-graph", "a"); diff.SavedRef != saved || saved == "" {
		t.Errorf("after cleanup: %+v", diff)
	}
}

func TestAPersonsCommitOnTheIntegrationIsAdoptedOrNamed(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	run := apptest.Get[api.RunResult](r, "run", "--input", r.File(apptest.Graph("task-graph", apptest.Writes("a"))))
	integration := r.In(run.Graph.Integration.WorktreePath)

	first := integration.Commit("fix", "one\n")
	r.Fails(schemas.CodeStaleIntegration, "graph", "review", "--decision", "REVIEW_APPROVED")
	if got := apptest.Get[api.GraphIntegrateResult](r, "graph", "integrate", "--continue").Integration; string(got.AggregateCommit) != first {
		t.Errorf("continued to %+v", got)
	}

	second := integration.Commit("fix", "two\n")
	anew := apptest.Get[api.GraphIntegrateResult](r, "graph", "integrate").Integration
	if string(anew.AggregateCommit) == second || r.Git("rev-parse", anew.ReplacedRef) != second {
		t.Errorf("made anew as %+v", anew)
	}
}

func TestARefusedCleanupRepeatsWithoutATrace(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("run", "--input", r.File(apptest.Graph("task-graph", apptest.Writes("a"))))
	r.Git("worktree", "lock", r.Worktree("task-graph", "a"))
	cleanup := func() api.RecoveryOutcome {
		return apptest.Get[api.GraphRecoveryResult](r, "graph", "cleanup", "task-graph", "a").Outcomes[0]
	}
	cleanup()
	before := len(r.Events())
	if again := cleanup(); again.Action != api.ActionRefused || len(r.Events()) != before {
		t.Errorf("the repeat gave %+v, and %d events", again, len(r.Events())-before)
	}
	r.Git("worktree", "unlock", r.Worktree("task-graph", "a"))
	if last := cleanup(); last.Action != api.ActionCleaned {
		t.Errorf("once unlocked: %+v", last)
	}
}

func TestRecoverAcceptsAHeldReportOnlyIfGitConfirmsIt(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("a")
	r.Do("graph", "create", "--input", r.File(apptest.Graph("task-graph", apptest.Sub("a", "echo work > a; git add a; git commit -qm a; gate a"))))
	subtask := apptest.Get[api.GraphDispatchResult](r, "graph", "dispatch", "task-graph", "a", "--session-wait-ms", "0").Subtask
	gate.Reached()
	recoverWith := func(report schemas.Report) api.RecoveryOutcome {
		found, err := repo.Find(r.Root)
		r.Must(err)
		_ = verify.HoldReport(found, subtask.SessionID, report, schemas.Errorf(schemas.CodeDaemonUnavailable, "out of reach"))
		return apptest.Get[api.GraphRecoveryResult](r, "graph", "recover").Outcomes[0]
	}
	if got := recoverWith(schemas.Report{Commit: "deadbeefdeadbeef"}); got.Changed || got.State != "RUNNING" {
		t.Errorf("a false report gave %+v", got)
	}
	if got := recoverWith(schemas.Report{}); got.Action != api.ActionAcceptedReport || got.State != "SUCCEEDED" {
		t.Errorf("a true report gave %+v", got)
	}
}
