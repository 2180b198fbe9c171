//go:build unix

package disk_test

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestWhatMovesIntoGitIsNotFreedUntilItIsDropped(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit(".gitignore", "node_modules\n")
	done, open := r.In(string(implement(r, "task-done").WorktreePath)), r.In(string(implement(r, "task-open").WorktreePath))
	approve(r, "task-done")
	noise := make([]byte, 2<<20)
	_, _ = rand.Read(noise)
	done.Write("large", string(noise))
	done.Write("node_modules/own", string(noise[:1<<20]))
	r.Must(os.Link(r.Write(r.Scratch+"/store", string(noise)), done.Path("node_modules/shared")))
	blob := done.Git("hash-object", "large")
	open.Write("draft", "unfinished\n")
	unfinished := apptest.Get[api.TaskResult](r, "task", "cleanup", "task-open").Task.SavedRef

	for _, flags := range [][]string{{"--dry-run"}, nil} {
		got := gc(r, append(flags, "--older-than", "0")...)
		apptest.Same(t, "MB freed and saved", [2]int64{(got.FreedBytes + 1<<19) >> 20, got.Worktrees[0].SavedBytes >> 20}, [2]int64{1, 2})
	}
	apptest.Same(t, "young saved work is dropped", len(gc(r, "--drop-saved").Dropped.Refs), 0)
	apptest.Contains(t, "the dry run", r.Run("gc", "--older-than", "0", "--drop-saved", "--dry-run").Stdout, "This would free 2.0 MB", "saved work, in 1 ref", "0 --drop-saved")
	apptest.Same(t, "MB dropped", gc(r, "--older-than", "0", "--drop-saved").FreedBytes>>20, 2)
	apptest.Same(t, "the large file", r.Sh("git fsck --no-dangling; echo "+blob+" | git cat-file --batch-check"), blob+" missing\n")
	apptest.Same(t, "the ref that the task names", apptest.Get[api.TaskResult](r, "task", "status", "task-done").Task.SavedRef, "")
	apptest.Same(t, "unfinished work", r.Git("show", unfinished+":draft"), "unfinished")
}

func TestIgnoredWorkOutlivesItsWorktree(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit(".gitignore", "dist\ntmp\n")
	worktree := r.In(string(implement(r, "task-one").WorktreePath))
	worktree.Sh("mkdir dist; echo mine > dist/hand.js; git init -q tmp/trial; git -C tmp/trial commit -qm Trial --allow-empty")
	apptest.Contains(t, "the refusal", r.Fails(schemas.CodeDirtyWorktree, "task", "cleanup", "task-one").Message, "tmp/trial")
	worktree.Sh("mv tmp/trial $SCRATCH")
	saved := apptest.Get[api.TaskResult](r, "task", "cleanup", "task-one").Task.SavedRef
	apptest.Same(t, "the saved file", r.Git("show", saved+":dist/hand.js"), "mine")
}

func TestWorkWhoseFolderIsGoneIsNotSaidToBeKept(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("task", "create", "Work", "--id", "task-one", "--implementer", "fake", "--worktree", "--spec", "RUN: echo a > a.txt; rm -rf $PWD; exit 1")
	r.Run("task", "dispatch", "task-one")
	r.Await(apptest.Is[schemas.WorkFailed])
	if page := r.Run("task", "status", "task-one").Stdout; strings.Contains(page, "kept") {
		t.Errorf("the status says:\n%s", page)
	}
}
