//go:build unix

package worktrees_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/gittest"
	"coordinate-agents/commands/git/worktrees"
)

func TestASlowHolderOfTheLockOnAllRefsIsWaitedFor(t *testing.T) {
	f := gittest.New(t, "")
	tree := f.Work("main")
	lock := filepath.Join(f.Dir, ".git/reftable/tables.list.lock")
	if disk.Missing(filepath.Dir(lock)) {
		lock = filepath.Join(f.Dir, ".git/packed-refs.lock")
	}
	f.OK(os.WriteFile(lock, nil, 0o600))
	// Longer than Git waits unless it is told to.
	defer time.AfterFunc(1500*time.Millisecond, func() { _ = os.Remove(lock) }).Stop()
	f.OK(worktrees.Discard(t.Context(), f.Client, tree.Dir, "work", f.Rev("main"), true))
	f.Equal(f.Sh("git branch --list work"), "")
}

func TestOnlyAWorktreeOnTheNamedBranchIsAdopted(t *testing.T) {
	f := gittest.New(t, "")
	f.Sh("git worktree add -q -b theirs ../theirs")
	path := filepath.Join(f.Top, "theirs")
	f.Equal(worktrees.Adopt(f.Client, path, "other") != nil, true)
	f.Equal(worktrees.Adopt(f.Client, f.Dir, "main") != nil, true)
	f.OK(worktrees.Adopt(f.Client, path, "theirs"))
	_, err := f.Worktree(path)
	f.OK(err)
}
