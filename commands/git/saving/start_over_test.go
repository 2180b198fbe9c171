//go:build unix

package saving

import (
	"testing"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/gittest"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/schemas"
)

func TestResetTracked(t *testing.T) {
	f := gittest.New(t, gittest.WithSubmodule)
	tree := f.Scratch()
	f.In(tree.Dir, `git checkout -qb theirs; echo 2 >a; git commit -qam edit; git update-index --skip-worktree b; echo 2 >b; rm d/c; echo u >u
		cd lib; git checkout -q two; echo edit >l`)
	theirs := f.Rev("theirs")
	f.OK(worktrees.ResetTracked(t.Context(), tree, f.Rev("main")))
	f.Equal(f.In(tree.Dir, "cat a b d/c lib/l; git status --short; git rev-parse HEAD"), "a\nb\nc\n1\n?? u\n"+string(f.Rev("main")))
	f.Equal(f.Rev("theirs"), theirs)
	f.Fails(worktrees.ResetTracked(t.Context(), f.Checkout(f.Dir), theirs), schemas.CodeWorktreeConflict)
}

func TestStartOver(t *testing.T) {
	const diverge = "git checkout -qb side; echo side >a; git commit -qam side; git checkout -q work; echo work >a; git commit -qam work\n"
	for name, c := range map[string]struct{ script, look, want string }{
		"nothing to lose": {"git checkout -q --detach", "git for-each-ref refs/saved", ""},
		"edits":           {"echo edit >a; mkdir n; echo new >n/n; git add .env", "git show refs/saved:a refs/saved:n/n; git ls-tree refs/saved .env", "edit\nnew"},
		"hidden edit":     {"git update-index --assume-unchanged a; echo edit >a", "git show refs/saved:a", "edit"},
		"off its branch":  {"git commit -qm one --allow-empty; git checkout -q --detach main; git commit -qm two --allow-empty", "git log --format=%s main..refs/saved^1 refs/saved^2 | sort", "one\ntwo"},
		"merge":           {diverge + "git merge side || :", "git show refs/saved:a | grep -c '^<<<'; git branch --merged refs/saved side", "1\n  side"},
		"pick":            {diverge + "git cherry-pick side main || :", "git show refs/saved^:a", "work"},
		"rebase":          {diverge + "git rebase side || :", "git show refs/saved^2:a", "work"},
		"own ignore rule": {"echo out >.gitignore; mkdir out; echo o >out/o", "git ls-tree refs/saved out; cat out/o", "o"},
	} {
		t.Run(name, func(t *testing.T) {
			f, tree := gittest.WithSecrets(t)
			to := f.Child("echo next >b")
			f.In(tree.Dir, c.script)
			for range 2 {
				f.OK(StartOver(t.Context(), tree, "work", to, f.Dir, "refs/saved"))
				status, err := tree.Status(t.Context())
				f.OK(err)
				f.Equal(status, git.Status{Head: to, Branch: "work"})
				f.OK(tree.CheckIdle(t.Context(), "work"))
				f.Equal(f.In(tree.Dir, "cat a b .env nm/m; test ! -e n"), "a\nnext\nsecret\nm")
				f.Equal(f.In(tree.Dir, c.look), c.want)
			}
		})
	}
}

func TestStartOverKeepsAnEarlierSave(t *testing.T) {
	f := gittest.New(t, "")
	tree := f.Work("main")
	for _, text := range []string{"one", "two"} {
		f.In(tree.Dir, "echo "+text+" >a")
		f.OK(StartOver(t.Context(), tree, "work", f.Rev("main"), f.Dir, "refs/saved"))
	}
	f.Equal(f.Sh("git show refs/saved:a refs/saved^2:a"), "two\none")
	f.Fails(StartOver(t.Context(), tree, "main", f.Rev("main"), f.Dir, "refs/saved"), schemas.CodeWorktreeConflict)
}

func TestStartOverLosesNoWorkInASubmodule(t *testing.T) {
	f := gittest.New(t, gittest.WithSubmodule)
	tree := f.Work("main")
	f.In(tree.Dir, "echo edit >lib/l")
	f.Fails(StartOver(t.Context(), tree, "work", f.Rev("main"), f.Dir, "refs/saved"), schemas.CodeDirtyWorktree)
	f.In(tree.Dir, "git -C lib commit -qam edit")
	f.OK(StartOver(t.Context(), tree, "work", f.Rev("main"), f.Dir, "refs/saved"))
	f.Equal(f.In(tree.Dir, "cat lib/l; git status --short"), "1")
	f.Fails(CheckRemovable(t.Context(), f.Client, tree.Dir, f.Dir), schemas.CodeDirtyWorktree)
}
