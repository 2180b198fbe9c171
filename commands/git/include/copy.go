package include

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/repo"
)

// isWorktree reports whether dir is the top of one of this repository's working trees.
func isWorktree(c *git.Client, dir string) bool {
	gitDir, ok := repo.GitDir(dir)
	return ok && (platform.SameFile(gitDir, c.Repo.Common) || c.IsEntry(gitDir))
}

// copier copies from one folder into a worktree. It replaces nothing, and
// writes through no link.
type copier struct {
	*git.Client
	// from is the checkout, or what a link out of it points to, and to is its copy.
	from, to string
	worktree *os.Root
	// followed holds the checkout, the worktree, and the links that led here, by their real folders.
	followed []string
	// tracked reports whether a path is a file of the commit's, or a folder with some.
	tracked func(path string) bool
}

// copyIn copies paths from checkout to the same places in the tree.
func copyIn(ctx context.Context, t git.Tree, checkout string, paths []string, tracked func(string) bool) error {
	from, err := filepath.EvalSymlinks(checkout)
	if err != nil {
		return err
	}
	worktree, err := os.OpenRoot(t.Dir)
	if err != nil {
		return err
	}
	defer worktree.Close()
	c := copier{Client: t.Client, from: from, to: t.Dir, worktree: worktree, followed: []string{from, platform.RealPath(t.Dir)}, tracked: tracked}
	for _, path := range paths {
		reached, err := MakeFolders(t, from, path)
		if reached {
			err = c.copy(ctx, path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// MakeFolders gives the tree the folders that source has above path, and reports whether all are folders.
func MakeFolders(t git.Tree, source, path string) (bool, error) {
	for folder := range pathset.FoldersOf(path) {
		info, err := os.Stat(filepath.Join(source, folder))
		if err != nil {
			return false, disk.UnlessGone(err)
		}
		to := filepath.Join(t.Dir, folder)
		err = os.Mkdir(to, 0o700)
		if err == nil {
			err = t.SetMode(to, info.Mode().Perm()|0o700)
		}
		if err != nil && !disk.IsFolder(to) {
			return false, disk.UnlessTaken(err)
		}
	}
	return true, nil
}

func (c copier) copy(ctx context.Context, path string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	from, to := filepath.Join(c.from, path), filepath.Join(c.to, path)
	info, err := os.Lstat(from)
	switch {
	case err != nil:
		return disk.UnlessGone(err)
	case info.IsDir():
		return c.copyFolder(ctx, path, info)
	case info.Mode().IsRegular():
		return disk.CopyFile(from, to, info)
	case info.Mode()&fs.ModeSymlink != 0:
		return c.copyLink(ctx, path)
	default:
		return nil
	}
}

func (c copier) copyFolder(ctx context.Context, path string, info fs.FileInfo) error {
	from, to := filepath.Join(c.from, path), filepath.Join(c.to, path)
	if isWorktree(c.Client, from) || from == c.Repo.Common {
		return nil
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return disk.UnlessGone(err)
	}
	err = os.Mkdir(to, 0o700)
	made := err == nil
	if !made && !disk.IsFolder(to) {
		return disk.UnlessTaken(err)
	}
	for _, entry := range entries {
		if !c.IsReserved(entry.Name()) {
			if err := c.copy(ctx, filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	}
	if !made {
		return nil
	}
	return disk.KeepFacts(to, info)
}

// copyLink keeps a link that leads out of neither the original nor the copy. One that reaches
// a file of the commit's by another way, as "npm link" does, is led to the worktree's own.
// Of any other it copies the target, unless that holds the link or is our own state.
func (c copier) copyLink(ctx context.Context, path string) error {
	from, to := filepath.Join(c.from, path), filepath.Join(c.to, path)
	target, err := os.Readlink(from)
	if err != nil || !disk.Missing(to) {
		return disk.UnlessGone(err)
	}
	end, err := filepath.EvalSymlinks(from)
	dangles := err != nil
	if !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(path), target)) && (dangles || platform.Inside(c.from, end)) {
		if err := os.Symlink(target, to); err != nil {
			return err
		}
		// The way may lead through a link of the commit's, which the checkout need not have.
		place, _ := filepath.Rel(c.worktree.Name(), to)
		if _, err := c.worktree.Stat(place); disk.UnlessGone(err) == nil {
			return nil
		}
		if err := os.Remove(to); err != nil {
			return err
		}
	}
	if place, _ := filepath.Rel(c.followed[0], end); !dangles && filepath.IsLocal(place) && c.tracked(place) {
		target, _ := filepath.Rel(filepath.Dir(to), filepath.Join(c.worktree.Name(), place))
		return os.Symlink(target, to)
	}
	c.followed = append(slices.Clone(c.followed), platform.RealPath(filepath.Dir(from)))
	if dangles || platform.Inside(c.Repo.Common, end) || platform.Inside(c.Repo.BusDir(), end) ||
		slices.ContainsFunc(c.followed, func(folder string) bool { return platform.Inside(end, folder) }) {
		return nil
	}
	c.from, c.to = end, to
	return c.copy(ctx, ".")
}
