//go:build unix

// Package worktrees_test checks where worktrees go, and that their edits outlast moves and the loss of their folder.
package worktrees_test

import (
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const (
	id       = "task-graph"
	autosave = "refs/coordinate-agents/autosave/" + id + "/a"
)

func begin(t *testing.T) *apptest.Repo {
	t.Helper()
	t.Parallel()
	return apptest.New(t)
}

func shell(r *apptest.Repo, script string) string {
	r.T.Helper()
	result := r.Launch(r.Command("sh", "-ec", script)).Wait()
	if result.Code != 0 {
		r.T.Fatalf("%s: %+v", script, result)
	}
	return result.Stdout
}

// start has the agent of the subtask "a" run script, and returns its worktree without waiting for it.
func start(r *apptest.Repo, script string) string {
	r.T.Helper()
	r.Do("graph", "create", "--input", r.File(apptest.Graph(id, apptest.Sub("a", script))))
	r.Do("graph", "dispatch", id, "a", "--session-wait-ms", "0")
	r.Await(apptest.Is[schemas.SessionStarted])
	return string(r.SubtaskOf(id, "a").WorktreePath)
}

// leaveDraft has a first round fail with the file "draft" uncommitted. The next round reports whatever it finds.
func leaveDraft(r *apptest.Repo) (worktree string) {
	r.T.Helper()
	worktree = start(r, "[ $ROUND = 1 ] && echo edit > draft && exit 1; echo > a.txt; report; exit")
	r.Await(apptest.Is[schemas.WorkFailed])
	return worktree
}

// finish runs the graph to its review, and returns the integrated commit.
func finish(r *apptest.Repo) string {
	r.T.Helper()
	r.Do("graph", "resume", id)
	r.RunsTo(schemas.StopReadyForReview, "run", id)
	return string(r.GraphOf(id).Integration.AggregateCommit)
}

// dispatchTask has a new task done in a worktree, and returns that.
func dispatchTask(r *apptest.Repo, task string) string {
	r.T.Helper()
	r.Do("task", "create", "Work", "--id", task, "--implementer", "fake", "--worktree", "--spec", "RUN: echo a > a.txt; report; exit")
	r.Do("task", "dispatch", task)
	done := apptest.Get[api.TaskResult](r, "task", "wait", task).Task
	apptest.Same(r.T, "the task", done.Status, schemas.TaskStatusReviewing)
	made := apptest.Recorded[schemas.WorktreeRequested](r)
	return made[len(made)-1].Path
}

// diagnosis is what the doctor says under a name.
func diagnosis(r *apptest.Repo, name string) api.HealthCheck {
	r.T.Helper()
	_, result := apptest.Decode[api.DoctorResult](r, r.Run("doctor", "--json"))
	i := slices.IndexFunc(result.Checks, func(check api.HealthCheck) bool { return check.Name == name })
	if i < 0 {
		r.T.Fatalf("the doctor says nothing of %s: %+v", name, result.Checks)
	}
	return result.Checks[i]
}
