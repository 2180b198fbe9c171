package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// Relink returns where the worktree that was made at path is: at path, unless it has moved along
// with the repository, perhaps to one of also. If either has moved, the two are linked again.
// "git worktree repair" would do that to the user's worktrees too.
// It refuses a worktree that belongs to the repository of which this one is a copy.
func (c *Client) Relink(path string, also ...string) (string, error) {
	if c.IsAnothers(path) {
		_, err := c.Worktree(path)
		return path, err
	}
	places := []string{path}
	if Missing(path) {
		places = append(c.repo.MovedPaths(path), also...)
	}
	for _, place := range places {
		if gitDir, found := c.entryBeforeMove(path, place); found {
			if err := c.link(place, gitDir); err != nil {
				return place, err
			}
		}
		if t, err := c.Worktree(place); err == nil {
			return place, t.relinkSubmodules(context.Background())
		}
	}
	return path, nil
}

// Readopt gives a new entry to a worktree that moved along with the repository, if
// "git worktree prune" has since dropped its own. Its files are taken as edits on branch.
func (c *Client) Readopt(ctx context.Context, path, branch string, also ...string) error {
	places := append(c.repo.MovedPaths(path), also...)
	pruned := slices.IndexFunc(places, func(place string) bool {
		named, ok := repo.GitDir(place)
		return ok && Missing(named)
	})
	if found, err := c.Relink(path, also...); err != nil || !Missing(found) || pruned < 0 {
		return err
	}
	// Git makes an entry only along with a folder, which then gives way to the real one.
	place := places[pruned]
	standIn := place + ".relinking"
	if err := c.erase(standIn); err != nil {
		return err
	}
	t, err := c.register(ctx, standIn, []string{"worktree", "add", "--quiet", "--no-checkout", standIn, branch})
	if err != nil {
		return err
	}
	if _, err := t.git(ctx, "reset", "--quiet"); err != nil {
		return err
	}
	if err := c.link(place, t.gitDir); err != nil {
		return err
	}
	return os.RemoveAll(standIn)
}

// Disown is for a copy of a repository, whose entry for the worktree at path names the
// original's. It gives the entry to twin, if that is a copy of the worktree, and otherwise
// to vacant, where nothing is. It returns which, and changes nothing at path.
func (c *Client) Disown(path, twin, vacant string) (string, error) {
	for _, place := range []string{path, twin} {
		if _, err := c.Worktree(place); err == nil {
			return place, nil
		}
	}
	if gitDir, found := c.entryBeforeMove(path, twin); found && !platform.SameFile(twin, path) {
		if err := c.link(twin, gitDir); err != nil {
			return vacant, err
		}
		return c.Relink(twin)
	}
	for _, gitDir := range c.linkedGitDirs() {
		if folderOfEntry(gitDir) == path {
			return vacant, c.nameFolder(gitDir, vacant)
		}
	}
	return vacant, nil
}

// IsAnothers reports whether path is a worktree that this program made for another
// repository, which is still there and uses it.
func (c *Client) IsAnothers(path string) bool {
	gitDir, ok := repo.GitDir(path)
	if !ok {
		return false
	}
	if lender, lent := repo.ReadLink(filepath.Join(gitDir, repo.LentMark), "", gitDir); lent {
		gitDir = lender
	}
	return !c.isEntry(gitDir) && markedOurs(gitDir) && platform.SameFile(folderOfEntry(gitDir), path)
}

// entryBeforeMove finds this repository's entry for the worktree that was made at path, and is now at place.
func (c *Client) entryBeforeMove(path, place string) (gitDir string, found bool) {
	named, ok := repo.ReadLink(filepath.Join(place, ".git"), "gitdir: ", place)
	gitDir = filepath.Join(c.repo.Common, "worktrees", filepath.Base(named))
	if !ok || !isFolder(place) || !markedOurs(gitDir) {
		return "", false
	}
	// A link to an entry that is there, and names this worktree, was not broken by a move.
	if platform.SameFile(folderOfEntry(named), place) {
		return "", false
	}
	folder := folderOfEntry(gitDir)
	return gitDir, folder == path || folder == place
}

// folderOfEntry returns the worktree that an entry in a Git directory names.
func folderOfEntry(gitDir string) string {
	dotGit, ok := repo.ReadLink(filepath.Join(gitDir, "gitdir"), "", gitDir)
	if !ok {
		return ""
	}
	return filepath.Dir(dotGit)
}

func (c *Client) link(path, gitDir string) error {
	c.worktrees.Lock()
	defer c.worktrees.Unlock()
	if err := c.nameFolder(gitDir, path); err != nil {
		return err
	}
	return pointTo(path, gitDir)
}

// nameFolder has an entry name the worktree at path.
func (c *Client) nameFolder(gitDir, path string) error {
	file := filepath.Join(gitDir, "gitdir")
	if err := repo.WriteFile(file, []byte(filepath.Join(path, ".git")+"\n"), false); err != nil {
		return err
	}
	return c.setMode(file, 0o666)
}

// relinkSubmodules mends the relative paths by which a worktree's submodules and their
// Git directories name each other. Those directories lie in the worktree's entry.
func (t Tree) relinkSubmodules(ctx context.Context) error {
	inEntry := "/worktrees/" + filepath.Base(t.gitDir) + "/modules/"
	return t.eachSubmodule(ctx, func(sub Tree) error {
		named, _ := repo.GitDir(sub.Dir)
		_, name, found := strings.Cut(filepath.ToSlash(named), inEntry)
		gitDir := filepath.Join(t.gitDir, "modules", name)
		if !found || Missing(gitDir) || platform.SameFile(named, gitDir) {
			return nil
		}
		if _, err := t.home().git(ctx, "config", "--file", filepath.Join(gitDir, "config"), "core.worktree", sub.Dir); err != nil {
			return err
		}
		return pointTo(sub.Dir, gitDir)
	})
}

func pointTo(tree, gitDir string) error {
	return os.WriteFile(filepath.Join(tree, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o600)
}

// orHome returns checkout, or the main working tree if that has gone or is another repository's.
func (c *Client) orHome(checkout string) string {
	if !c.repo.HasTree(checkout) {
		return c.repo.Home
	}
	return checkout
}

// CheckOwn refuses the working tree in which something was created, if that is not this repository's any more.
func (r *Repository) CheckOwn(created any, checkout string) error {
	if r.repo.HasTree(checkout) {
		return nil
	}
	return schemas.Errorf(schemas.CodeNotARepository, "%s was created in %s, which has been moved or removed, or belongs to another repository", created, checkout).
		WithHint("put that folder back, or create %s again here", created)
}

// CheckInPlace refuses to go on once the repository has been moved. Whatever is at its path then is another's.
func (r *Repository) CheckInPlace() error {
	if now, _ := os.Stat(lockOf(r.repo)); r.lock == nil || os.SameFile(now, r.lock) {
		return nil
	}
	return schemas.Errorf(schemas.CodeNotARepository, "the repository at %s has just been moved, removed or replaced", r.repo.Home).
		WithHint("run the command again in a moment, where the repository now is")
}

func lockOf(r repo.Repo) string { return filepath.Join(r.StateDir(), "lock") }
