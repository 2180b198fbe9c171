//go:build unix

package disk_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

func TestEditsThatGitWasToldToOverlookAreSaved(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("other.txt", "other\n")
	r.Do("task", "create", "Work", "--id", "task-one", "--implementer", "fake", "--worktree", "--spec",
		"RUN: echo a > a.txt; git update-index --assume-unchanged README.md; git update-index --skip-worktree other.txt; echo one > README.md; echo two > other.txt; report; exit")
	r.Do("task", "dispatch", "task-one")
	r.Do("task", "wait", "task-one")
	saved := apptest.Get[api.TaskResult](r, "task", "cleanup", "task-one").Task.SavedRef
	apptest.Same(t, "the saved edits", r.Git("show", saved+":README.md", saved+":other.txt"), "one\ntwo")
}
