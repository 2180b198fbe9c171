//go:build unix

// Package release_test authorizes approved work, and lands it on the user's branches.
package release_test

import (
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// id is that of the work to release, whether it is a goal or a task.
const id = apptest.GoalID

var (
	authorize = []string{"release", "approve", id, "--confirm", schemas.ReleaseWord}
	land      = []string{"release", "land", id}
)

// work adds a.txt and edits README.md.
const work = "echo a > a.txt; echo edited > README.md; report; exit"

// approvedGoal and approvedTask have the work done and approved, and return its commit and branch.
func approvedGoal(r *apptest.Repo) (commit, branch string) {
	r.T.Helper()
	r.Plans(apptest.Sub("a", work))
	integration := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph.Integration
	return string(integration.AggregateCommit), integration.Branch
}

func approvedTask(r *apptest.Repo) (commit, branch string) {
	r.T.Helper()
	reportedTask(r)
	r.Do("task", "review", id, "--decision", "REVIEW_APPROVED")
	task := apptest.Get[api.TaskResult](r, "task", "status", id).Task
	return string(task.ImplementationCommit), string(task.Branch)
}

func reportedTask(r *apptest.Repo) {
	r.T.Helper()
	r.Do("task", "create", "Work", "--id", id, "--implementer", "fake", "--worktree", "--spec", "RUN: "+work)
	r.Do("task", "dispatch", id, "--session-wait-ms", "60000")
}

// authorizedTask is approvedTask with the release authorized.
func authorizedTask(r *apptest.Repo) (commit, branch string) {
	r.T.Helper()
	commit, branch = approvedTask(r)
	r.Do(authorize...)
	return commit, branch
}

// forBoth runs a test on a goal and on a task in a worktree.
func forBoth(t *testing.T, test func(t *testing.T, r *apptest.Repo, approved func(*apptest.Repo) (commit, branch string))) {
	t.Parallel()
	for name, approved := range map[string]func(*apptest.Repo) (string, string){"goal": approvedGoal, "task": approvedTask} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, apptest.New(t), approved)
		})
	}
}

func tip(r *apptest.Repo) string { return r.Git("rev-parse", "main") }

func landed(r *apptest.Repo, flags ...string) api.Release {
	r.T.Helper()
	return apptest.Get[api.ReleaseResult](r, slices.Concat(land, flags)...).Release
}

// addCommit puts an empty commit on a branch, wherever that is checked out.
func addCommit(r *apptest.Repo, branch string) {
	r.T.Helper()
	r.Git("update-ref", "refs/heads/"+branch, r.Git("commit-tree", "-p", branch, "-m", "More", branch+"^{tree}"))
}
