//go:build unix

// Package green_test holds what a passed check means: that the commit, and nothing else, passed it.
package green_test

import (
	"fmt"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// work has the fake agent run script in a new task's worktree, report and exit. It returns the task once its checks have ended.
func work(r *apptest.Repo, id, script string) api.Task {
	r.T.Helper()
	begin(r, id, script+"; report; exit", "--worktree").Wait()
	return status(r, id)
}

func begin(r *apptest.Repo, id, script string, flags ...string) *apptest.Process {
	r.T.Helper()
	r.Do(append([]string{"task", "create", "Work", "--id", id, "--implementer", "fake", "--spec", "RUN: " + script}, flags...)...)
	return r.Start("task", "dispatch", id, "--session-wait-ms", "80000")
}

func status(r *apptest.Repo, id string) api.Task {
	r.T.Helper()
	return apptest.Get[api.TaskResult](r, "task", "status", id).Task
}

// checkedAgain runs a task's failed checks again.
func checkedAgain(r *apptest.Repo, id string) api.Task {
	r.T.Helper()
	r.Run("check", "run", id)
	return status(r, id)
}

// result is that of the last check of a task's last report.
func result(r *apptest.Repo, task api.Task) schemas.CheckResult {
	r.T.Helper()
	if n := len(task.Evidence); n == 0 || task.Evidence[n-1].Checks == nil || len(task.Evidence[n-1].Checks.Results) == 0 {
		r.T.Fatalf("%s was not checked: %+v", task.ID, task.LastError)
	}
	results := task.Evidence[len(task.Evidence)-1].Checks.Results
	return results[len(results)-1]
}

func passes(r *apptest.Repo, task api.Task) {
	r.T.Helper()
	if got := result(r, task); !got.Passed || task.Status != schemas.TaskStatusReviewing {
		r.T.Fatalf("%s is %s: %+v\n%s", task.ID, task.Status, task.LastError, got.Output)
	}
}

// fails requires that the work itself is blamed, with words in the output.
func fails(r *apptest.Repo, task api.Task, words ...string) {
	r.T.Helper()
	got := result(r, task)
	if got.Passed || got.Obstacle != "" || task.LastError.Stage == schemas.StageCheckStart {
		r.T.Fatalf("%s did not fail by its own fault: %+v", task.ID, got)
	}
	apptest.Contains(r.T, "the output", got.Output, words...)
}

// blocked requires a cause outside the work, with words in its message, and returns the hint.
func blocked(r *apptest.Repo, task api.Task, words ...string) (hint string) {
	r.T.Helper()
	if got := result(r, task); got.Passed || task.LastError == nil || task.LastError.Stage != schemas.StageCheckStart {
		r.T.Fatalf("%s was not blocked: %+v\n%+v", task.ID, task.LastError, got)
	}
	apptest.Contains(r.T, "the error", task.LastError.Message, words...)
	return task.LastError.Hint
}

// commit commits files, given as names and contents in turn.
func commit(r *apptest.Repo, files ...string) {
	r.T.Helper()
	for i := 0; i < len(files); i += 2 {
		r.Write(files[i], files[i+1])
	}
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--no-verify", fmt.Sprintf("--message=chore: add %d files", len(files)/2))
}
