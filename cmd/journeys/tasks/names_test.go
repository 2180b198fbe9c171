//go:build unix

package tasks_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

// saysExactly is says without the fake agent's naming of all that has changed.
func saysExactly(name, flags string) string {
	return "coordinate-agents --json done " + flags + ` > "$SCRATCH/` + name + `"`
}

func TestAReportInTheCheckoutCommitsOnlyWhatItNames(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("gone", "x\n")
	r.Commit("edited", "x\n")
	r.Write("begun", "the user's\n")
	work, reported := r.Gate("work"), r.Gate("reported")
	create(r, "task-one", steps("mkdir src; echo x > 'src/a, b'; echo more >> README.md; rm gone", "gate work",
		saysExactly("all", "--commit-all"), saysExactly("folder", "--path src"), saysExactly("top", "--path ."), saysExactly("typo", "--path src/b"),
		saysExactly("named", `--path './src/a, b' --path "$PWD/README.md" --path gone`), "gate reported"))
	begin(r, "task-one")
	work.Reached()
	for _, name := range []string{"src/note", "staged", "edited", "begun"} {
		r.Write(name, "the user's, meanwhile\n")
	}
	r.Git("add", "staged")
	work.Open()
	reported.Open()

	for _, name := range []string{"all", "folder", "top", "typo"} {
		heard(r, name).has("error.code=DIRTY_WORKTREE", `error.paths=["README.md","edited","gone","staged","src/a, b","src/note"]`)
	}
	heard(r, "named").has("ok=true")
	apptest.Same(t, "the commit", r.Git("show", "--format=", "--name-only", "--no-renames"), "README.md\ngone\nsrc/a, b")
	apptest.Same(t, "the user's changes", r.Git("status", "--porcelain"), "M edited\nA  staged\n?? begun\n?? src/note")
	contains(t, "the brief", noted(r, "brief--1"), "--path FILE", `"paths"`)
}

func TestAHookAddsToTheNamedFiles(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write(".git/hooks/pre-commit", "#!/bin/sh\necho made > generated; git add -A\n")
	play(r, steps("echo x > work.txt; echo x > note", saysExactly("done", "--path work.txt")))
	apptest.Same(t, "the commit", r.Git("show", "--format=", "--name-only"), "generated\nwork.txt")
}

func TestNamesInAWorktreeMustCoverAllChanges(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	play(r, steps("echo x > a; echo x > b", saysExactly("some", "--path a"), saysExactly("all", "--path a --path b")), "--worktree")
	heard(r, "some").has("error.code=DIRTY_WORKTREE", `error.paths=["b"]`)
	heard(r, "all").has("ok=true")
}
