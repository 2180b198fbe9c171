//go:build unix

package tasks_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestCommitAllLeavesTheUsersIgnoredFiles(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit(".gitignore", ".env\nprivate/\n")
	r.Write(".env", "the user's\n")
	r.Write("private/notes", "the user's\n")
	play(r, steps("echo dist/ > .gitignore", "report"))
	apptest.Same(t, "committed files of the user's", r.Git("ls-tree", "-r", "--name-only", "HEAD", ".env", "private"), "")
}

func TestDiffLeavesOutWhatOthersCommittedBetweenRounds(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "echo x > round$ROUND; report")
	create(r, "task-two", "echo x > other; report")
	finish(r, "task-one")
	finish(r, "task-two")
	r.Commit("users", "x\n")
	rework(r, "task-one")
	finish(r, "task-one")
	apptest.Same(t, "the task's files", ask(r, "task", "diff", "task-one").column("files", "path"), "round1 round2")
}

func TestTheEvidenceNamesTheUsersFilesThatAnAgentTouched(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write("removed", "the user's\n")
	r.Write("spared", "the user's\n")
	create(r, "task-one", steps("rm removed", commits, "coordinate-agents done"))
	finish(r, "task-one").has(`task.evidence.0.userPathsTouched=["removed"]`)
}
