package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// Worktree returns the worktree at path once it is known to be one that this
// program made in this repository. Git run in a broken one would find the
// user's own checkout, so every use starts here.
func (c *Client) Worktree(path string) (Tree, error) {
	if gitDir, linked := c.linkedGitDir(path); linked && markedOurs(gitDir) {
		return Tree{Client: c, Dir: path, gitDir: gitDir}, nil
	}
	if named, _ := repo.GitDir(path); markedOurs(named) && !c.isEntry(named) {
		// Repairing it from here would take it away from the repository that is using it.
		return Tree{}, schemas.Errorf(schemas.CodeWorktreeConflict, "%s belongs to %s, of which this repository is a copy, so it is left alone", path, filepath.Dir(filepath.Dir(named))).
			WithHint("go on with this work in that repository")
	}
	return Tree{}, schemas.Errorf(schemas.CodeWorktreeConflict, "%s is not the worktree that was made there, so it is left alone", path).
		WithHint("run \"git worktree repair\" in %s, or move that folder away; its branch keeps every commit", c.repo.Home)
}

// mustBeOurs guards the operations that would harm one of the user's own trees.
func (t Tree) mustBeOurs() error {
	if t.gitDir != "" {
		return nil
	}
	return schemas.Errorf(schemas.CodeWorktreeConflict, "%s is not a worktree that was made for this work, so it is left alone", t.Dir).
		WithHint("give the work a worktree of its own")
}

// Adopt makes ours a worktree of this repository that is on the given branch.
func (c *Client) Adopt(path, branch string) error {
	gitDir, ok := c.linkedGitDir(path)
	if !ok {
		return fs.ErrNotExist
	}
	if head, _ := c.Checkout(path).git(context.Background(), "symbolic-ref", "--quiet", "HEAD"); head != "refs/heads/"+branch {
		return fs.ErrNotExist
	}
	return os.WriteFile(filepath.Join(gitDir, repo.OwnerMark), nil, 0o600)
}

// linkedGitDir checks that path and one of this repository's worktree entries
// name each other.
func (c *Client) linkedGitDir(path string) (string, bool) {
	if info, err := os.Lstat(path); err != nil || !info.IsDir() {
		return "", false
	}
	gitDir, ok := repo.GitDir(path)
	if !ok || !c.isEntry(gitDir) {
		return "", false
	}
	return gitDir, platform.SameFile(folderOfEntry(gitDir), path)
}

// isEntry reports whether gitDir lies in this repository's list of worktrees.
func (c *Client) isEntry(gitDir string) bool {
	return platform.SameFile(filepath.Dir(gitDir), filepath.Join(c.repo.Common, "worktrees"))
}

// markedOurs reports whether gitDir is the entry of a worktree that this program made.
func markedOurs(gitDir string) bool {
	_, err := os.Stat(filepath.Join(gitDir, repo.OwnerMark))
	return gitDir != "" && err == nil
}

// Missing reports whether nothing at all is at path.
func Missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// AddWorktree registers an empty worktree at path, on branch. It makes the
// branch at base unless reuse is set and it exists. CheckOut fills it: only this
// quick step has to wait for other worktrees.
func (c *Client) AddWorktree(ctx context.Context, path, branch string, base schemas.Commit, reuse bool) (Tree, error) {
	args := []string{"worktree", "add", "--quiet", "--no-checkout", "--no-track", "-b", branch, path, string(base)}
	if reuse {
		// An entry whose folder was deleted would still hold the branch.
		if err := c.forget(path); err != nil {
			return Tree{}, err
		}
		if tip, err := c.Ref(ctx, "refs/heads/"+branch); err != nil {
			return Tree{}, err
		} else if tip != "" {
			args = []string{"worktree", "add", "--quiet", "--no-checkout", path, branch}
		}
	}
	var preparing sync.WaitGroup
	defer preparing.Wait()
	preparing.Go(func() { c.makeRerereCache() })
	return c.register(ctx, path, args)
}

// register runs a "git worktree add" for path, and marks the result as ours.
func (c *Client) register(ctx context.Context, path string, args []string) (Tree, error) {
	c.worktrees.Lock()
	// Callers tell by Git's words that the branch was taken, and translations quote differently.
	_, err := c.home().run(ctx, invocation{args: args, env: []string{"LC_ALL=C"}})
	c.worktrees.Unlock()
	if err != nil {
		return Tree{}, err
	}
	if gitDir, ok := c.linkedGitDir(path); ok {
		if err := os.WriteFile(filepath.Join(gitDir, repo.OwnerMark), nil, 0o600); err != nil {
			return Tree{}, err
		}
		if err := c.linkGitCrypt(gitDir); err != nil {
			return Tree{}, err
		}
	}
	return c.Worktree(path)
}

// CheckOut fills a new worktree with rev, which its branch moves to, and with
// the submodules that the user's checkout has.
func (t Tree) CheckOut(ctx context.Context, rev string, checkout string) error {
	if _, err := t.git(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules", rev, "--"); err != nil {
		return err
	}
	if _, err := t.markAllClean(ctx); err != nil {
		return err
	}
	return t.UpdateSubmodules(ctx, checkout)
}

// Discard removes a worktree whose making was cut short, and that no agent has
// seen. With dropBranch it deletes the branch too, if that is the worktree's own
// or still at base; any other branch of that name is somebody else's.
func (c *Client) Discard(ctx context.Context, path, branch string, base schemas.Commit, dropBranch bool) error {
	_, registered := c.linkedGitDir(path)
	if dropBranch {
		ref := "refs/heads/" + branch
		tip, err := c.Ref(ctx, ref)
		if err == nil && tip != "" && (registered || tip == base) {
			err = c.DropRef(ctx, ref)
		}
		if err != nil {
			return err
		}
	}
	if !registered {
		// Git was stopped before it had linked the folder, which holds no file yet.
		if entries, _ := os.ReadDir(path); len(entries) == 1 && entries[0].Name() == ".git" {
			_ = os.Remove(filepath.Join(path, ".git"))
		}
		_ = os.Remove(path)
		if !Missing(path) {
			return nil
		}
	}
	return c.erase(path)
}

// Unlock removes the locks that a killed Git, or a power cut, leaves on a
// worktree of ours and on its refs. No Git may be running in it. The lock that
// all branches of a reftable share stays, since anybody's Git may hold it.
func (c *Client) Unlock(path string, refs ...string) {
	var locks []string
	for _, ref := range refs {
		locks = append(locks, filepath.Join(c.repo.Common, ref+".lock"))
	}
	if t, err := c.Worktree(path); err == nil {
		for _, name := range []string{"index", "HEAD", "ORIG_HEAD", "CHERRY_PICK_HEAD", "MERGE_MSG", "AUTO_MERGE", "reftable/tables.list"} {
			locks = append(locks, filepath.Join(t.gitDir, name+".lock"))
		}
	}
	for _, lock := range locks {
		_ = os.Remove(lock)
	}
}

// erase deletes a worktree's folder and entry. The folder is first renamed, so
// that a crash never leaves a half-deleted worktree that looks like edits.
func (c *Client) erase(path string) error {
	trash := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".removing")
	if !Missing(path) {
		if err := errors.Join(platform.RemoveTree(trash), platform.Rename(path, trash)); err != nil {
			return err
		}
	}
	return errors.Join(c.forget(path), platform.RemoveTree(trash))
}

// forget deletes the entry of the worktree at path, whose folder is gone, and
// no other: "git worktree prune" would take the user's too.
func (c *Client) forget(path string) error {
	c.worktrees.Lock()
	defer c.worktrees.Unlock()
	for _, gitDir := range c.linkedGitDirs() {
		folder := folderOfEntry(gitDir)
		// A Git that is killed while it adds an entry can leave one that names no folder.
		incomplete := folder == "" && namedAfter(filepath.Base(gitDir), path) && Missing(filepath.Join(gitDir, "locked"))
		if !incomplete && (folder != path || !Missing(path)) {
			continue
		}
		// Out of the list in one step, since Git fails on an entry that is half there.
		trash := filepath.Join(c.repo.StateDir(), "worktree.removing")
		if err := errors.Join(platform.RemoveTree(trash), platform.Rename(gitDir, trash), platform.RemoveTree(trash)); err != nil {
			return err
		}
	}
	return nil
}

// linkedGitDirs lists the entries of all worktrees but the main one.
func (c *Client) linkedGitDirs() []string {
	list := filepath.Join(c.repo.Common, "worktrees")
	entries, _ := os.ReadDir(list)
	dirs := make([]string, len(entries))
	for i, entry := range entries {
		dirs[i] = filepath.Join(list, entry.Name())
	}
	return dirs
}

// namedAfter reports whether Git would give that name to the entry of a worktree
// at path: the name of its folder, with a number added if that is taken.
func namedAfter(name, path string) bool {
	number, ok := strings.CutPrefix(name, filepath.Base(path))
	return ok && strings.Trim(number, "0123456789") == ""
}
