package worktrees

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/commands/repo"
)

// Relink returns where the worktree that was made at path is: at path, unless it has moved along
// with the repository, perhaps to one of also. If either has moved, the two are linked again.
// "git worktree repair" would do that to the user's worktrees too.
// It refuses a worktree that belongs to the repository of which this one is a copy.
func Relink(c *git.Client, path string, also ...string) (string, error) {
	if BelongsToAnother(c, path) {
		_, err := c.Worktree(path)
		return path, err
	}
	places := []string{path}
	if disk.Missing(path) {
		places = append(c.Repo.MovedPaths(path), also...)
	}
	for _, place := range places {
		if gitDir, found := entryBeforeMove(c, path, place); found {
			if err := link(c, place, gitDir); err != nil {
				return place, err
			}
		}
		if t, err := c.Worktree(place); err == nil {
			return place, relinkSubmodules(context.Background(), t)
		}
	}
	return path, nil
}

// Readopt gives a new entry to a worktree that moved along with the repository, if
// "git worktree prune" has since dropped its own. Its files are taken as edits on branch.
func Readopt(ctx context.Context, c *git.Client, path, branch string, also ...string) error {
	places := append(c.Repo.MovedPaths(path), also...)
	pruned := slices.IndexFunc(places, func(place string) bool {
		named, ok := repo.GitDir(place)
		return ok && disk.Missing(named)
	})
	if found, err := Relink(c, path, also...); err != nil || !disk.Missing(found) || pruned < 0 {
		return err
	}
	// Git makes an entry only along with a folder, which then gives way to the real one.
	place := places[pruned]
	standIn := place + ".relinking"
	s := c.Home().Script(ctx)
	s.Fail(Delete(c, standIn))
	s = register(s, standIn, standIn, branch)
	s.Git("reset", "--quiet")
	s.Then(func() error { return link(c, place, s.Tree.GitDir) })
	s.Then(func() error { return os.RemoveAll(standIn) })
	return s.Err()
}

// Disown is for a copy of a repository, whose entry for the worktree at path names the
// original's. It gives the entry to twin, if that is a copy of the worktree, and otherwise
// to vacant, where nothing is. It returns which, and changes nothing at path.
func Disown(c *git.Client, path, twin, vacant string) (string, error) {
	for _, place := range []string{path, twin} {
		if _, err := c.Worktree(place); err == nil {
			return place, nil
		}
	}
	if gitDir, found := entryBeforeMove(c, path, twin); found && !platform.SameFile(twin, path) {
		if err := link(c, twin, gitDir); err != nil {
			return vacant, err
		}
		return Relink(c, twin)
	}
	for _, gitDir := range c.LinkedGitDirs() {
		if git.FolderOfEntry(gitDir) == path {
			return vacant, nameFolder(c, gitDir, vacant)
		}
	}
	return vacant, nil
}

// BelongsToAnother reports whether path is a worktree that this program made for another
// repository, which is still there and uses it.
func BelongsToAnother(c *git.Client, path string) bool {
	gitDir, ok := repo.GitDir(path)
	gitDir = repo.LenderOf(gitDir)
	return ok && !c.IsEntry(gitDir) && git.MarkedOurs(gitDir) && platform.SameFile(git.FolderOfEntry(gitDir), path)
}

// entryBeforeMove finds this repository's entry for the worktree that was made at path, and is now at place.
func entryBeforeMove(c *git.Client, path, place string) (gitDir string, found bool) {
	named, ok := repo.ReadLink(filepath.Join(place, ".git"), "gitdir: ", place)
	gitDir = filepath.Join(c.Repo.Common, "worktrees", filepath.Base(named))
	if !ok || !disk.IsFolder(place) || !git.MarkedOurs(gitDir) {
		return "", false
	}
	// A link to an entry that is there, and names this worktree, was not broken by a move.
	if platform.SameFile(git.FolderOfEntry(named), place) {
		return "", false
	}
	folder := git.FolderOfEntry(gitDir)
	return gitDir, folder == path || folder == place
}

func link(c *git.Client, path, gitDir string) error {
	c.WorktreesLock.Lock()
	defer c.WorktreesLock.Unlock()
	if err := nameFolder(c, gitDir, path); err != nil {
		return err
	}
	return pointTo(path, gitDir)
}

// nameFolder has an entry name the worktree at path.
func nameFolder(c *git.Client, gitDir, path string) error {
	file := filepath.Join(gitDir, "gitdir")
	if err := platform.WriteFile(file, []byte(filepath.Join(path, ".git")+"\n"), false); err != nil {
		return err
	}
	return c.SetMode(file, 0o666)
}

// relinkSubmodules mends the relative paths by which a worktree's submodules and their
// Git directories name each other. Those directories lie in the worktree's entry.
func relinkSubmodules(ctx context.Context, t git.Tree) error {
	inEntry := "/worktrees/" + filepath.Base(t.GitDir) + "/modules/"
	s := t.Script(ctx)
	submodule.Each(s, func(sub *git.Script) {
		named, _ := repo.GitDir(sub.Tree.Dir)
		_, name, found := strings.Cut(filepath.ToSlash(named), inEntry)
		gitDir := filepath.Join(t.GitDir, "modules", name)
		if found && !disk.Missing(gitDir) && !platform.SameFile(named, gitDir) {
			s.In(t.Home()).Git("config", "--file", filepath.Join(gitDir, "config"), "core.worktree", sub.Tree.Dir)
			s.Then(func() error { return pointTo(sub.Tree.Dir, gitDir) })
		}
	})
	return s.Err()
}

func pointTo(tree, gitDir string) error {
	return os.WriteFile(filepath.Join(tree, ".git"), []byte("gitdir: "+gitDir+"\n"), 0o600)
}
