//go:build unix

package git

import (
	"path/filepath"
	"testing"

	"coordinate-agents/schemas"
)

func TestABundleArrivesWhileAWorktreeIsHalfMade(t *testing.T) {
	f := newFixture(t, "")
	f.in(f.top, "git clone -q home other; cd other; git worktree add -q ../half; git rev-parse HEAD | tr 1-9a-f 0 > .git/worktrees/half/HEAD")
	base, commit, path := f.rev("main"), f.child("echo more >> a"), filepath.Join(f.top, "bundle")
	f.ok(f.SetRef(f.Context(), "refs/heads/sent", commit))
	written, err := f.Bundle(f.Context(), path, "refs/heads/sent", []schemas.Commit{base})
	f.ok(err)
	f.equal(written, true)

	f.open(filepath.Join(f.top, "other"))
	f.fails(f.CheckWhole(f.Context(), commit), schemas.CodeGitFailed)
	f.fails(f.Unbundle(f.Context(), filepath.Join(f.dir, "a")), schemas.CodeGitFailed)
	f.ok(f.Unbundle(f.Context(), path))
	f.ok(f.CheckWhole(f.Context(), commit))
}
