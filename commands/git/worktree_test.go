//go:build unix

package git

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestASlowHolderOfTheLockOnAllRefsIsWaitedFor(t *testing.T) {
	f := newFixture(t, "")
	tree := f.work("main")
	lock := filepath.Join(f.dir, ".git/reftable/tables.list.lock")
	if Missing(filepath.Dir(lock)) {
		lock = filepath.Join(f.dir, ".git/packed-refs.lock")
	}
	f.ok(os.WriteFile(lock, nil, 0o600))
	// Longer than Git waits unless it is told to.
	defer time.AfterFunc(1500*time.Millisecond, func() { _ = os.Remove(lock) }).Stop()
	f.ok(f.Discard(t.Context(), tree.Dir, "work", f.rev("main"), true))
	f.equal(f.sh("git branch --list work"), "")
}

func TestOnlyAWorktreeOnTheNamedBranchIsAdopted(t *testing.T) {
	f := newFixture(t, "")
	f.sh("git worktree add -q -b theirs ../theirs")
	path := filepath.Join(f.top, "theirs")
	f.equal(f.Adopt(path, "other") != nil, true)
	f.equal(f.Adopt(f.dir, "main") != nil, true)
	f.ok(f.Adopt(path, "theirs"))
	_, err := f.Worktree(path)
	f.ok(err)
}
