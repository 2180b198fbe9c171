//go:build unix

package saving

import (
	"strings"
	"testing"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/gittest"
	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/unversioned"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/schemas"
)

const saveTo = Refs + "task/1"

func removes(f *gittest.Fixture, tree git.Tree) (saved bool) {
	f.Helper()
	saved, err := RemoveWorktree(f.Context(), f.Client, tree.Dir, "work", f.Dir, saveTo)
	f.OK(err)
	return saved
}

func TestIgnoredFilesAreSavedUnlessAToolMadeThem(t *testing.T) {
	f := gittest.New(t, "mkdir src; echo ts >src/index.ts")
	f.Sh(`printf '*\n' >.git/info/exclude; printf '.env\nconf\n' >.worktreeinclude; mkdir conf; echo old | tee .env conf/same >conf/edited`)
	tree := f.Provide("main")
	done := unversioned.NoteSetUp(t.Context(), tree)
	f.In(tree.Dir, "echo 1 | tee set-up.txt >set-up-edited.txt; git init -q fetched; echo patched >fetched/f")
	done()
	written := "NOTES.md\ndata/rows.bin\ndist/hand.js\ndist/hand.mjs\nset-up-edited.txt\ntmp/plan.txt\nvendor/mine.js"
	f.In(tree.Dir, `mkdir -p data dist tmp vendor node_modules/x env/lib __pycache__
		for n in `+strings.ReplaceAll(written, "\n", " ")+` dist/index.js dist/a.js.map node_modules/x/i.js env/pyvenv.cfg env/lib/a.py __pycache__/a.pyc a.o; do echo mine >$n; done
		printf '\0' | tee dist/blob >data/rows.bin; echo secret | tee .env .env.bak conf/new >conf/edited; touch conf/same`)
	f.Equal(removes(f, tree), true)
	f.Equal(f.Sh("git diff --name-only main "+saveTo), written)
	private := map[string]string{".env": "secret", ".env.bak": "secret", "conf/edited": "secret", "conf/new": "secret"}
	f.Equal(f.Files(PrivateFolder(f.Repository, saveTo)), private)
	f.Equal(strings.Contains(f.Sh("git log -1 "+saveTo), PrivateFolder(f.Repository, saveTo)), true)

	tree, err := worktrees.Add(t.Context(), f.Client, tree.Dir, "work", "", true)
	f.OK(err)
	f.OK(worktrees.CheckOut(t.Context(), tree, "HEAD", f.Dir))
	f.OK(Restore(t.Context(), tree, saveTo))
	f.OK(include.Copy(t.Context(), tree, f.Dir))
	f.Equal(f.In(tree.Dir, "cat dist/hand.js .env conf/same"), "mine\nsecret\nold")
	_, err = RemoveWorktree(t.Context(), f.Client, tree.Dir, "work", f.Dir, Refs+"task/2")
	f.OK(err)
	f.Equal(f.Files(PrivateFolder(f.Repository, Refs+"task/2")), private)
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
			f := gittest.New(t, `printf 'tmp\nnode_modules\n' >.gitignore`)
			f.Sh("git tag v1")
			tree := f.Work("main")
			f.In(tree.Dir, script)
			_, err := RemoveWorktree(t.Context(), f.Client, tree.Dir, "work", f.Dir, saveTo)
			f.Equal([]any{script, schemas.HasCode(err, schemas.CodeDirtyWorktree), disk.Missing(tree.Dir)}, []any{script, kept, !kept})
		})
	}
}

func TestWhatASubmoduleHoldsIsNotLost(t *testing.T) {
	f := gittest.New(t, gittest.WithSubmodule)
	tree := f.Work("main")
	f.In(tree.Dir+"/lib", `echo notes >>"$(git rev-parse --git-path info/exclude)"; echo mine >notes`)
	removes(f, tree)
	f.Equal(f.Files(PrivateFolder(f.Repository, saveTo)), map[string]string{"lib/notes": "mine"})

	f.Sh("git branch -qD work")
	tree = f.Work("main")
	f.In(tree.Dir, "git -C lib commit -qm mine --allow-empty; rm -rf $PWD")
	_, err := RemoveWorktree(t.Context(), f.Client, tree.Dir, "work", f.Dir, saveTo)
	f.Sh(strings.TrimPrefix(f.Fails(err, schemas.CodeDirtyWorktree).Hint, "keep it with: "))
	removes(f, tree)
}

func TestAnIgnoredFileThatAResetOverwritesIsSaved(t *testing.T) {
	f := gittest.New(t, "echo notes >.gitignore")
	theirs, tree := f.Child("echo theirs >notes; git add -f notes"), f.Work("main")
	f.In(tree.Dir, "echo mine >notes")
	f.OK(StartOver(t.Context(), tree, "work", theirs, f.Dir, saveTo))
	f.Equal(f.In(tree.Dir, "cat notes; git show "+saveTo+":notes"), "theirs\nmine")
}

func TestADropFreesOnlyWhatSavingStored(t *testing.T) {
	for name, pack := range map[string]string{"loose": "", "packed": "git gc -q --prune=never; git multi-pack-index write"} {
		t.Run(name, func(t *testing.T) {
			f := gittest.New(t, "")
			tree := f.Work("main")
			f.In(tree.Dir, "for n in only staged stashed replaced; do echo $n >$n; done; head -c 100000 /dev/urandom >large")
			f.OK(Autosave(t.Context(), tree, "work", "refs/auto"))
			f.In(tree.Dir, "rm replaced; git update-ref -d refs/auto")
			removes(f, tree)
			f.Sh("echo stashed >a; git stash -q; git stash drop -q; echo staged >n; git add n; echo loose | git hash-object -w --stdin\n" + pack)

			drop, err := PlanDrop(t.Context(), f.Client, []string{saveTo})
			f.OK(err)
			defer drop.Close()
			planned, err := drop.FreeObjects(t.Context(), true)
			f.OK(err)
			f.OK(drop.DeleteRefs(t.Context()))
			freed, err := drop.FreeObjects(t.Context(), false)
			f.OK(err)
			f.Equal([]any{freed, freed > 100000}, []any{planned, true})
			f.Equal(f.Sh(`git fsck --no-dangling; for n in only staged stashed replaced loose; do git cat-file -p $(echo $n | git hash-object --stdin) 2>/dev/null || :; done`), "staged\nstashed\nloose")
		})
	}
}
