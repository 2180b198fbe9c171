package worktrees

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// scratchMark is the file, in a worktree's Git directory, that says it has no branch.
const scratchMark = "coordinate-agents-scratch"

// AddScratch makes a throw-away worktree at path, detached at commit and filled
// with all of it. After a failure, RemoveScratch clears what is left.
func AddScratch(ctx context.Context, c *git.Client, path string, commit schemas.Commit, checkout string) (git.Tree, error) {
	s := c.Home().Script(ctx)
	s.Fail(removeEntry(c, platform.RealPath(path)))
	t := register(s, path, "--detach", path, string(commit)).Tree
	s.Then(func() error { return os.WriteFile(filepath.Join(t.GitDir, scratchMark), nil, 0o600) })
	// A worktree takes after a sparse checkout, which would hide part of the commit.
	s.Then(func() error { return disk.UnlessGone(os.Remove(filepath.Join(t.GitDir, "info", "sparse-checkout"))) })
	if s.Err() != nil {
		return git.Tree{}, s.Err()
	}
	return t, CheckOut(ctx, t, string(commit), checkout)
}

// RemoveScratch removes a scratch worktree and its entry, in whatever state they
// are, and saves nothing. Folders above it that it leaves empty go too, as far as
// one named __checks__. It can be repeated.
func RemoveScratch(c *git.Client, path string) error {
	path, err := Relink(c, path)
	if err != nil {
		return err
	}
	path = filepath.Join(platform.RealPath(filepath.Dir(path)), filepath.Base(path))
	if isUsers(c, path) {
		return schemas.Errorf(schemas.CodeWorktreeConflict, "%s is not a scratch worktree, so it is left alone", path).
			Because(schemas.Cause{Kind: schemas.CausePathTaken})
	}
	if disk.IsFolder(path) {
		_ = os.Chmod(path, 0o700)
	}
	unlockIncompleteEntries(c, path)
	if err := Delete(c, path); err != nil {
		return err
	}
	removeEmptyParents(c, path)
	return nil
}

// isUsers reports whether path holds the repository, or is a worktree with files
// that is not ours. Ours get their mark while they are still empty.
func isUsers(c *git.Client, path string) bool {
	gitDir, linked := c.LinkedGitDir(path)
	return platform.Inside(path, c.Repo.Home) || platform.Inside(path, c.Repo.Common) || (linked && len(disk.Names(path)) > 1 && !git.MarkedOurs(gitDir))
}

// unlockIncompleteEntries lets removeEntry take an entry that Git had locked for path, and was
// killed before it could link.
func unlockIncompleteEntries(c *git.Client, path string) {
	c.WorktreesLock.Lock()
	defer c.WorktreesLock.Unlock()
	for _, gitDir := range c.LinkedGitDirs() {
		if git.FolderOfEntry(gitDir) == "" && namedAfter(filepath.Base(gitDir), path) {
			_ = os.Remove(filepath.Join(gitDir, "locked"))
		}
	}
}

func removeEmptyParents(c *git.Client, path string) {
	// Git must not lose a folder that it has just made for another worktree.
	c.WorktreesLock.Lock()
	defer c.WorktreesLock.Unlock()
	for dir := filepath.Dir(path); strings.Contains(filepath.ToSlash(dir)+"/", "/"+repo.ScratchFolder+"/"); dir = filepath.Dir(dir) {
		if err := os.Remove(dir); (err != nil && !errors.Is(err, os.ErrNotExist)) || filepath.Base(dir) == repo.ScratchFolder {
			return
		}
	}
}
