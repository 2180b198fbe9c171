//go:build unix

package bundle

import (
	"path/filepath"
	"testing"

	"coordinate-agents/commands/git/gittest"
	"coordinate-agents/schemas"
)

func TestABundleArrivesWhileAWorktreeIsHalfMade(t *testing.T) {
	f := gittest.New(t, "")
	f.In(f.Top, "git clone -q home other; cd other; git worktree add -q ../half; git rev-parse HEAD | tr 1-9a-f 0 > .git/worktrees/half/HEAD")
	base, commit, path := f.Rev("main"), f.Child("echo more >> a"), filepath.Join(f.Top, "bundle")
	f.OK(f.SetRef(f.Context(), "refs/heads/sent", commit))
	written, err := Create(f.Context(), f.Client, path, "refs/heads/sent", []schemas.Commit{base})
	f.OK(err)
	f.Equal(written, true)

	f.Open(filepath.Join(f.Top, "other"))
	f.Fails(CheckComplete(f.Context(), f.Client, commit), schemas.CodeGitFailed)
	f.Fails(Unpack(f.Context(), f.Client, filepath.Join(f.Dir, "a")), schemas.CodeGitFailed)
	f.OK(Unpack(f.Context(), f.Client, path))
	f.OK(CheckComplete(f.Context(), f.Client, commit))
}
