//go:build unix

package git

import (
	"strings"
	"testing"

	"coordinate-agents/schemas"
)

const saveTo = SavedRefs + "task/1"

func (f *fixture) removes(tree Tree) (saved bool) {
	f.Helper()
	saved, err := f.RemoveWorktree(f.Context(), tree.Dir, "work", f.dir, saveTo)
	f.ok(err)
	return saved
}

func TestIgnoredFilesAreSavedUnlessAToolMadeThem(t *testing.T) {
	f := newFixture(t, "mkdir src; echo ts >src/index.ts")
	f.sh(`printf '*\n' >.git/info/exclude; printf '.env\nconf\n' >.worktreeinclude; mkdir conf; echo old | tee .env conf/same >conf/edited`)
	tree := f.provide("main")
	done := tree.NoteSetUp(t.Context())
	f.in(tree.Dir, "echo 1 | tee set-up.txt >set-up-edited.txt; git init -q fetched; echo patched >fetched/f")
	done()
	written := "NOTES.md\ndata/rows.bin\ndist/hand.js\ndist/hand.mjs\nset-up-edited.txt\ntmp/plan.txt\nvendor/mine.js"
	f.in(tree.Dir, `mkdir -p data dist tmp vendor node_modules/x env/lib __pycache__
		for n in `+strings.ReplaceAll(written, "\n", " ")+` dist/index.js dist/a.js.map node_modules/x/i.js env/pyvenv.cfg env/lib/a.py __pycache__/a.pyc a.o; do echo mine >$n; done
		printf '\0' | tee dist/blob >data/rows.bin; echo secret | tee .env .env.bak conf/new >conf/edited; touch conf/same`)
	f.equal(f.removes(tree), true)
	f.equal(f.sh("git diff --name-only main "+saveTo), written)
	private := map[string]string{".env": "secret", ".env.bak": "secret", "conf/edited": "secret", "conf/new": "secret"}
	f.equal(f.files(f.PrivateFolder(saveTo)), private)
	f.equal(strings.Contains(f.sh("git log -1 "+saveTo), f.PrivateFolder(saveTo)), true)

	tree, err := f.AddWorktree(t.Context(), tree.Dir, "work", "", true)
	f.ok(err)
	f.ok(tree.CheckOut(t.Context(), "HEAD", f.dir))
	f.ok(tree.Restore(t.Context(), saveTo))
	f.ok(tree.Provide(t.Context(), f.dir))
	f.equal(f.in(tree.Dir, "cat dist/hand.js .env conf/same"), "mine\nsecret\nold")
	_, err = f.RemoveWorktree(t.Context(), tree.Dir, "work", f.dir, SavedRefs+"task/2")
	f.ok(err)
	f.equal(f.files(f.PrivateFolder(SavedRefs+"task/2")), private)
}

func TestARepositoryInAnIgnoredFolderKeepsItsWorktree(t *testing.T) {
	const clone = "git clone -q $HOME/home tmp/r; cd tmp/r; "
	for script, kept := range map[string]bool{
		clone:                                false,
		clone + "git checkout -q --detach":   false,
		"git worktree add -q --detach tmp/r": false,
		"git init -q tmp/r":                  false,
		"git clone -q --depth 1 -b v1 file://$HOME/home tmp/r 2>/dev/null": false,
		clone + "echo 2 >a":               true,
		clone + "echo 2 >a; git stash -q": true,
		clone + "git checkout -qb x; git commit -qm x --allow-empty; git tag x1":            true,
		"git init -q tmp/r; echo 1 >tmp/r/f":                                                true,
		"git init -q --bare tmp/r; git push -q tmp/r HEAD:refs/heads/x":                     true,
		"git init -q node_modules/a/r; cd node_modules/a/r; git commit -qm x --allow-empty": true,
		"git worktree add -q --detach tmp/r; git -C tmp/r commit -qm x --allow-empty":       true,
	} {
		t.Run("", func(t *testing.T) {
			f := newFixture(t, `printf 'tmp\nnode_modules\n' >.gitignore`)
			f.sh("git tag v1")
			tree := f.work("main")
			f.in(tree.Dir, script)
			_, err := f.RemoveWorktree(t.Context(), tree.Dir, "work", f.dir, saveTo)
			f.equal([]any{script, schemas.HasCode(err, schemas.CodeDirtyWorktree), Missing(tree.Dir)}, []any{script, kept, !kept})
		})
	}
}

func TestWhatASubmoduleHoldsIsNotLost(t *testing.T) {
	f := newFixture(t, withSubmodule)
	tree := f.work("main")
	f.in(tree.Dir+"/lib", `echo notes >>"$(git rev-parse --git-path info/exclude)"; echo mine >notes`)
	f.removes(tree)
	f.equal(f.files(f.PrivateFolder(saveTo)), map[string]string{"lib/notes": "mine"})

	f.sh("git branch -qD work")
	tree = f.work("main")
	f.in(tree.Dir, "git -C lib commit -qm mine --allow-empty; rm -rf $PWD")
	_, err := f.RemoveWorktree(t.Context(), tree.Dir, "work", f.dir, saveTo)
	f.sh(strings.TrimPrefix(f.fails(err, schemas.CodeDirtyWorktree).Hint, "keep it with: "))
	f.removes(tree)
}

func TestAnIgnoredFileThatAResetOverwritesIsSaved(t *testing.T) {
	f := newFixture(t, "echo notes >.gitignore")
	theirs, tree := f.child("echo theirs >notes; git add -f notes"), f.work("main")
	f.in(tree.Dir, "echo mine >notes")
	f.ok(tree.StartOver(t.Context(), "work", theirs, f.dir, saveTo))
	f.equal(f.in(tree.Dir, "cat notes; git show "+saveTo+":notes"), "theirs\nmine")
}

func TestADropFreesOnlyWhatSavingStored(t *testing.T) {
	for name, pack := range map[string]string{"loose": "", "packed": "git gc -q --prune=never; git multi-pack-index write"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "")
			tree := f.work("main")
			f.in(tree.Dir, "for n in only staged stashed replaced; do echo $n >$n; done; head -c 100000 /dev/urandom >large")
			f.ok(tree.Autosave(t.Context(), "work", "refs/auto"))
			f.in(tree.Dir, "rm replaced; git update-ref -d refs/auto")
			f.removes(tree)
			f.sh("echo stashed >a; git stash -q; git stash drop -q; echo staged >n; git add n; echo loose | git hash-object -w --stdin\n" + pack)

			drop, err := f.PlanDrop(t.Context(), []string{saveTo})
			f.ok(err)
			defer drop.Close()
			planned, err := drop.FreeObjects(t.Context(), true)
			f.ok(err)
			f.ok(drop.DeleteRefs(t.Context()))
			freed, err := drop.FreeObjects(t.Context(), false)
			f.ok(err)
			f.equal([]any{freed, freed > 100000}, []any{planned, true})
			f.equal(f.sh(`git fsck --no-dangling; for n in only staged stashed replaced loose; do git cat-file -p $(echo $n | git hash-object --stdin) 2>/dev/null || :; done`), "staged\nstashed\nloose")
		})
	}
}
