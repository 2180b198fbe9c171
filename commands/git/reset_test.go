//go:build unix

package git

import (
	"testing"

	"coordinate-agents/schemas"
)

func TestResetTracked(t *testing.T) {
	f := newFixture(t, withSubmodule)
	tree := f.scratch()
	f.in(tree.Dir, `git checkout -qb theirs; echo 2 >a; git commit -qam edit; git update-index --skip-worktree b; echo 2 >b; rm d/c; echo u >u
		cd lib; git checkout -q two; echo edit >l`)
	theirs := f.rev("theirs")
	f.ok(tree.ResetTracked(t.Context(), f.rev("main")))
	f.equal(f.in(tree.Dir, "cat a b d/c lib/l; git status --short; git rev-parse HEAD"), "a\nb\nc\n1\n?? u\n"+string(f.rev("main")))
	f.equal(f.rev("theirs"), theirs)
	f.fails(f.Checkout(f.dir).ResetTracked(t.Context(), theirs), schemas.CodeWorktreeConflict)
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
			f, tree := withSecrets(t)
			to := f.child("echo next >b")
			f.in(tree.Dir, c.script)
			for range 2 {
				f.ok(tree.StartOver(t.Context(), "work", to, f.dir, "refs/saved"))
				status, err := tree.Status(t.Context())
				f.ok(err)
				f.equal(status, Status{Head: to, Branch: "work"})
				f.ok(tree.checkIdle(t.Context(), "work"))
				f.equal(f.in(tree.Dir, "cat a b .env nm/m; test ! -e n"), "a\nnext\nsecret\nm")
				f.equal(f.in(tree.Dir, c.look), c.want)
			}
		})
	}
}

func TestStartOverKeepsAnEarlierSave(t *testing.T) {
	f := newFixture(t, "")
	tree := f.work("main")
	for _, text := range []string{"one", "two"} {
		f.in(tree.Dir, "echo "+text+" >a")
		f.ok(tree.StartOver(t.Context(), "work", f.rev("main"), f.dir, "refs/saved"))
	}
	f.equal(f.sh("git show refs/saved:a refs/saved^2:a"), "two\none")
	f.fails(tree.StartOver(t.Context(), "main", f.rev("main"), f.dir, "refs/saved"), schemas.CodeWorktreeConflict)
}

func TestStartOverLosesNoWorkInASubmodule(t *testing.T) {
	f := newFixture(t, withSubmodule)
	tree := f.work("main")
	f.in(tree.Dir, "echo edit >lib/l")
	f.fails(tree.StartOver(t.Context(), "work", f.rev("main"), f.dir, "refs/saved"), schemas.CodeDirtyWorktree)
	f.in(tree.Dir, "git -C lib commit -qam edit")
	f.ok(tree.StartOver(t.Context(), "work", f.rev("main"), f.dir, "refs/saved"))
	f.equal(f.in(tree.Dir, "cat lib/l; git status --short"), "1")
	f.fails(f.CheckRemovable(t.Context(), tree.Dir, f.dir), schemas.CodeDirtyWorktree)
}
