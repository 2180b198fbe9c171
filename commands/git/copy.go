package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
)

// reserved reports whether a file of that name is never copied.
func (c *Client) reserved(name string) bool {
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, filepath.Base(c.repo.BusDir()))
}

// isWorktree reports whether dir is the top of one of this repository's working trees.
func (c *Client) isWorktree(dir string) bool {
	gitDir, ok := repo.GitDir(dir)
	return ok && (platform.SameFile(gitDir, c.repo.Common) || c.isEntry(gitDir))
}

// copier copies from one folder into a worktree. It replaces nothing, and
// writes through no link.
type copier struct {
	*Client
	// from is the checkout, or what a link out of it points to, and to is its copy.
	from, to string
	worktree *os.Root
	// followed holds the checkout, the worktree, and the links that led here, by their real folders.
	followed []string
	// tracked reports whether a path is a file of the commit's, or a folder with some.
	tracked func(path string) bool
}

// copyIn copies paths from checkout to the same places in the tree.
func (t Tree) copyIn(ctx context.Context, checkout string, paths []string, tracked func(string) bool) error {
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
		if ok, err := t.makeFolders(from, path); err != nil {
			return err
		} else if ok {
			if err := c.copy(ctx, path); err != nil {
				return err
			}
		}
	}
	return nil
}

// makeFolders gives the tree the folders that source has above path, and reports whether all are folders.
func (t Tree) makeFolders(source, path string) (bool, error) {
	for folder := range foldersOf(path) {
		info, err := os.Stat(filepath.Join(source, folder))
		if err != nil {
			return false, unlessGone(err)
		}
		to := filepath.Join(t.Dir, folder)
		err = os.Mkdir(to, 0o700)
		if err == nil {
			err = t.setMode(to, info.Mode().Perm()|0o700)
		}
		if err != nil && !isFolder(to) {
			return false, unlessTaken(err)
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
		return unlessGone(err)
	case info.IsDir():
		return c.copyFolder(ctx, path, info)
	case info.Mode().IsRegular():
		return copyFile(from, to, info)
	case info.Mode()&fs.ModeSymlink != 0:
		return c.copyLink(ctx, path)
	default:
		return nil
	}
}

func (c copier) copyFolder(ctx context.Context, path string, info fs.FileInfo) error {
	from, to := filepath.Join(c.from, path), filepath.Join(c.to, path)
	if c.isWorktree(from) || from == c.repo.Common {
		return nil
	}
	entries, err := os.ReadDir(from)
	if err != nil {
		return unlessGone(err)
	}
	err = os.Mkdir(to, 0o700)
	made := err == nil
	if !made && !isFolder(to) {
		return unlessTaken(err)
	}
	for _, entry := range entries {
		if !c.reserved(entry.Name()) {
			if err := c.copy(ctx, filepath.Join(path, entry.Name())); err != nil {
				return err
			}
		}
	}
	if !made {
		return nil
	}
	return keepFacts(to, info)
}

// copyLink keeps a link that leads out of neither the original nor the copy. One that reaches
// a file of the commit's by another way, as "npm link" does, is led to the worktree's own.
// Of any other it copies the target, unless that holds the link or is our own state.
func (c copier) copyLink(ctx context.Context, path string) error {
	from, to := filepath.Join(c.from, path), filepath.Join(c.to, path)
	target, err := os.Readlink(from)
	if err != nil || !Missing(to) {
		return unlessGone(err)
	}
	end, err := filepath.EvalSymlinks(from)
	dangles := err != nil
	if !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(path), target)) && (dangles || platform.Inside(c.from, end)) {
		if err := os.Symlink(target, to); err != nil {
			return err
		}
		// The way may lead through a link of the commit's, which the checkout need not have.
		place, _ := filepath.Rel(c.worktree.Name(), to)
		if _, err := c.worktree.Stat(place); unlessGone(err) == nil {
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
	if dangles || platform.Inside(c.repo.Common, end) || platform.Inside(c.repo.BusDir(), end) ||
		slices.ContainsFunc(c.followed, func(folder string) bool { return platform.Inside(end, folder) }) {
		return nil
	}
	c.from, c.to = end, to
	return c.copy(ctx, ".")
}

// copyFile shares blocks where the file system can, and never the file itself.
func copyFile(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return unlessGone(err)
	}
	defer source.Close()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return unlessTaken(err)
	}
	_, err = io.Copy(file, source)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(to)
		return err
	}
	return keepFacts(to, info)
}

// keepFacts gives a copy its original's mode, and the time that build tools go by.
func keepFacts(path string, info fs.FileInfo) error {
	return errors.Join(os.Chtimes(path, info.ModTime(), info.ModTime()), os.Chmod(path, info.Mode().Perm()))
}

// isFolder is false for a link to a folder.
func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return err
}

func unlessTaken(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// writeWithMode replaces a file, and then gives it mode. With durable, the content is on the disk before it returns.
func writeWithMode(path string, data []byte, mode fs.FileMode, durable bool) error {
	if err := repo.WriteFile(path, data, durable); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}
