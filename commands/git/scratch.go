package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// scratchMark is the file, in a worktree's Git directory, that says it has no branch.
const scratchMark = "coordinate-agents-scratch"

// AddScratch makes a throw-away worktree at path, detached at commit and filled
// with all of it. After a failure, RemoveScratch clears what is left.
func (c *Client) AddScratch(ctx context.Context, path string, commit schemas.Commit, checkout string) (Tree, error) {
	if err := c.forget(platform.RealPath(path)); err != nil {
		return Tree{}, err
	}
	t, err := c.register(ctx, path, []string{"worktree", "add", "--quiet", "--no-checkout", "--detach", path, string(commit)})
	if err != nil {
		return Tree{}, err
	}
	if err := os.WriteFile(filepath.Join(t.gitDir, scratchMark), nil, 0o600); err != nil {
		return Tree{}, err
	}
	// A worktree takes after a sparse checkout, which would hide part of the commit.
	if err := os.Remove(filepath.Join(t.gitDir, "info", "sparse-checkout")); unlessGone(err) != nil {
		return Tree{}, err
	}
	return t, t.CheckOut(ctx, string(commit), checkout)
}

// RemoveScratch removes a scratch worktree and its entry, in whatever state they
// are, and saves nothing. Folders above it that it leaves empty go too, as far as
// one named __checks__. It can be repeated.
func (c *Client) RemoveScratch(path string) error {
	path, err := c.Relink(path)
	if err != nil {
		return err
	}
	path = filepath.Join(platform.RealPath(filepath.Dir(path)), filepath.Base(path))
	if c.isUsers(path) {
		return schemas.Errorf(schemas.CodeWorktreeConflict, "%s is not a scratch worktree, so it is left alone", path).
			WithHint("move that folder away, then run the command again")
	}
	if isFolder(path) {
		_ = os.Chmod(path, 0o700)
	}
	c.unlockStumps(path)
	if err := c.erase(path); err != nil {
		return err
	}
	c.removeEmptyParents(path)
	return nil
}

// isUsers reports whether path holds the repository, or is a worktree with files
// that is not ours. Ours get their mark while they are still empty.
func (c *Client) isUsers(path string) bool {
	gitDir, linked := c.linkedGitDir(path)
	files, _ := os.ReadDir(path)
	return platform.Inside(path, c.repo.Home) || platform.Inside(path, c.repo.Common) || (linked && len(files) > 1 && !markedOurs(gitDir))
}

// unlockStumps lets forget take an entry that Git had locked for path, and was
// killed before it could link.
func (c *Client) unlockStumps(path string) {
	c.worktrees.Lock()
	defer c.worktrees.Unlock()
	for _, gitDir := range c.linkedGitDirs() {
		if folderOfEntry(gitDir) == "" && namedAfter(filepath.Base(gitDir), path) {
			_ = os.Remove(filepath.Join(gitDir, "locked"))
		}
	}
}

func (c *Client) removeEmptyParents(path string) {
	// Git must not lose a folder that it has just made for another worktree.
	c.worktrees.Lock()
	defer c.worktrees.Unlock()
	for dir := filepath.Dir(path); strings.Contains(filepath.ToSlash(dir)+"/", "/"+repo.ScratchFolder+"/"); dir = filepath.Dir(dir) {
		if err := os.Remove(dir); (err != nil && !errors.Is(err, os.ErrNotExist)) || filepath.Base(dir) == repo.ScratchFolder {
			return
		}
	}
}
