// Package worktrees adds, resets, relinks and deletes the worktrees that this program makes.
package worktrees

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// Adopt makes ours a worktree of this repository that is on the given branch.
func Adopt(c *git.Client, path, branch string) error {
	gitDir, ok := c.LinkedGitDir(path)
	if !ok {
		return fs.ErrNotExist
	}
	if head, _ := c.Checkout(path).Git(context.Background(), "symbolic-ref", "--quiet", "HEAD"); head != "refs/heads/"+branch {
		return fs.ErrNotExist
	}
	return os.WriteFile(filepath.Join(gitDir, repo.OwnerMark), nil, 0o600)
}

// Add registers an empty worktree at path, on branch. It makes the
// branch at base unless reuse is set and it exists. CheckOut fills it: only this
// quick step has to wait for other worktrees.
func Add(ctx context.Context, c *git.Client, path, branch string, base schemas.Commit, reuse bool) (git.Tree, error) {
	s, args := c.Home().Script(ctx), []string{"--no-track", "-b", branch, path, string(base)}
	if reuse {
		// An entry whose folder was deleted would still hold the branch.
		s.Fail(removeEntry(c, path))
		if s.Resolve("refs/heads/"+branch) != "" {
			args = []string{path, branch}
		}
	}
	makeRerereCache(c)
	return register(s, path, args...).Tree, s.Err()
}

// BranchTaken reports whether a failure of Add is Git's refusal to make the branch, or to check it out. Its exit
// code is the same for every refusal: only its words tell a branch that was there from one that it has just made.
func BranchTaken(failure error, branch string) bool {
	return strings.Contains(failure.Error(), "'"+branch+"'")
}

// register runs "git worktree add" with args, for an empty worktree at path. It marks the result as ours, and continues the script there.
func register(s *git.Script, path string, args ...string) *git.Script {
	c := s.Tree.Client
	args = append([]string{"worktree", "add", "--quiet", "--no-checkout"}, args...)
	c.WorktreesLock.Lock()
	// BranchTaken goes by Git's words, and translations quote differently.
	s.Run(git.Command{Args: args, Env: []string{"LC_ALL=C"}})
	c.WorktreesLock.Unlock()
	if gitDir, ok := c.LinkedGitDir(path); ok {
		s.Then(func() error { return os.WriteFile(filepath.Join(gitDir, repo.OwnerMark), nil, 0o600) })
		s.Then(func() error { return linkGitCrypt(c, gitDir) })
	}
	return s.InWorktree(path)
}

// CheckOut fills a new worktree with rev, which its branch moves to, and with
// the submodules that the user's checkout has.
func CheckOut(ctx context.Context, t git.Tree, rev string, checkout string) error {
	s := t.Script(ctx)
	s.Git("reset", "--quiet", "--hard", "--no-recurse-submodules", rev, "--")
	git.Answer(s, t.MarkUneditedClean)
	submodule.CheckOut(s, checkout)
	return s.Err()
}

// Discard removes a worktree whose making was cut short, and that no agent has
// seen. With dropBranch it deletes the branch too, if that is the worktree's own
// or still at base; any other branch of that name is somebody else's.
func Discard(ctx context.Context, c *git.Client, path, branch string, base schemas.Commit, dropBranch bool) error {
	_, registered := c.LinkedGitDir(path)
	if dropBranch {
		s, ref := c.Home().Script(ctx), "refs/heads/"+branch
		if tip := s.Resolve(ref); tip != "" && (registered || tip == base) {
			s.Git("update-ref", "-d", ref)
		}
		if s.Err() != nil {
			return s.Err()
		}
	}
	if !registered {
		// Git was stopped before it had linked the folder, which holds no file yet.
		if slices.Equal(disk.Names(path), []string{".git"}) {
			_ = os.Remove(filepath.Join(path, ".git"))
		}
		_ = os.Remove(path)
		if !disk.Missing(path) {
			return nil
		}
	}
	return Delete(c, path)
}

// RemoveLocks removes the locks that a killed Git, or a power cut, leaves on a
// worktree of ours and on its refs. No Git may be running in it. The lock that
// all branches of a reftable share stays, since anybody's Git may hold it.
func RemoveLocks(c *git.Client, path string, refs ...string) {
	for _, ref := range refs {
		_ = os.Remove(filepath.Join(c.Repo.Common, ref+".lock"))
	}
	if t, err := c.Worktree(path); err == nil {
		for _, name := range []string{"index", "HEAD", "ORIG_HEAD", "CHERRY_PICK_HEAD", "MERGE_MSG", "AUTO_MERGE", "reftable/tables.list"} {
			_ = os.Remove(filepath.Join(t.GitDir, name+".lock"))
		}
	}
}

// Delete deletes a worktree's folder and entry. The folder is first renamed, so
// that a crash never leaves a half-deleted worktree that looks like edits.
func Delete(c *git.Client, path string) error {
	trash := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".removing")
	if !disk.Missing(path) {
		if err := errors.Join(platform.RemoveTree(trash), platform.Rename(path, trash)); err != nil {
			return err
		}
	}
	return errors.Join(removeEntry(c, path), platform.RemoveTree(trash))
}

// removeEntry deletes the entry of the worktree at path, whose folder is gone, and
// no other: "git worktree prune" would take the user's too.
func removeEntry(c *git.Client, path string) error {
	c.WorktreesLock.Lock()
	defer c.WorktreesLock.Unlock()
	for _, gitDir := range c.LinkedGitDirs() {
		folder := git.FolderOfEntry(gitDir)
		// A Git that is killed while it adds an entry can leave one that names no folder.
		incomplete := folder == "" && namedAfter(filepath.Base(gitDir), path) && disk.Missing(filepath.Join(gitDir, "locked"))
		if !incomplete && (folder != path || !disk.Missing(path)) {
			continue
		}
		// Out of the list in one step, since Git fails on an entry that is half there.
		trash := filepath.Join(c.Repo.StateDir(), "worktree.removing")
		if err := errors.Join(platform.RemoveTree(trash), platform.Rename(gitDir, trash), platform.RemoveTree(trash)); err != nil {
			return err
		}
	}
	return nil
}

// namedAfter reports whether Git would give that name to the entry of a worktree
// at path: the name of its folder, with a number added if that is taken.
func namedAfter(name, path string) bool {
	number, ok := strings.CutPrefix(name, filepath.Base(path))
	return ok && strings.Trim(number, "0123456789") == ""
}

// ResetTracked puts a worktree of ours back to commit, with its HEAD, its index
// and its submodules. Untracked and provided files stay.
func ResetTracked(ctx context.Context, t git.Tree, commit schemas.Commit) error {
	s := t.Script(ctx)
	s.Then(t.MustBeOurs)
	// A branch that was checked out in a scratch worktree is not ours to move.
	if !disk.Missing(filepath.Join(t.GitDir, scratchMark)) {
		s.Git("update-ref", "--no-deref", "HEAD", string(commit))
	}
	ResetHard(s, string(commit))
	submodule.Each(s, func(sub *git.Script) { ResetHard(sub, "HEAD") })
	submodule.Update(s, t.Repo.Home, "", false)
	return s.Err()
}

// ResetHard is "git reset --hard" that also undoes hidden edits, and keeps provided files.
func ResetHard(s *git.Script, rev string) {
	s.RevealAll()
	s.UnstageProvided(rev)
	s.Git("reset", "--quiet", "--hard", "--no-recurse-submodules", rev, "--")
}

// linkGitCrypt lets git-crypt find the repository's keys from a new worktree.
func linkGitCrypt(c *git.Client, gitDir string) error {
	keys, link := filepath.Join(c.Repo.Common, git.GitCryptFolder), filepath.Join(gitDir, git.GitCryptFolder)
	if disk.Missing(keys) {
		return nil
	}
	// The link is relative, so that the repository can be moved.
	err := os.Symlink(filepath.Join("..", "..", git.GitCryptFolder), link)
	if err != nil {
		return os.CopyFS(link, os.DirFS(keys)) // Windows lets few users make links
	}
	return nil
}

// makeRerereCache makes the folder of recorded resolutions, where the user has
// turned those on. Otherwise the first commit makes it, and of two that do so at
// once, one fails. The folder alone turns them on, so nobody else gets it.
func makeRerereCache(c *git.Client) {
	cache := filepath.Join(c.Repo.Common, "rr-cache")
	if disk.Missing(cache) && c.UsesRerere() && os.Mkdir(cache, 0o700) == nil { // another worktree may have been quicker
		_ = c.SetMode(cache, 0o777)
	}
}
