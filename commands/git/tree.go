package git

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/repo"
)

// IsReserved reports whether a file of that name is never copied.
func (c *Client) IsReserved(name string) bool {
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, filepath.Base(c.Repo.BusDir()))
}

// Tree is a working tree that Git can be run in.
type Tree struct {
	*Client
	Dir string
	// GitDir is set for a worktree of ours, once it is known to be ours.
	GitDir string
	// Index, if set, is a file that stands in for the tree's index.
	Index  string
	config []string
}

// Checkout returns one of the user's own working trees.
func (c *Client) Checkout(dir string) Tree { return Tree{Client: c, Dir: dir} }

// Home is the main working tree, or the Git directory of a bare repository.
func (c *Client) Home() Tree { return c.Checkout(c.Repo.Home) }

// Inner is the repository at a path in the tree, such as a submodule.
func (t Tree) Inner(path string) Tree { return t.Checkout(filepath.Join(t.Dir, path)) }

// RelativePath is a file's path from the top of the tree, as Git writes it.
func (t Tree) RelativePath(file string) string {
	name, _ := filepath.Rel(t.Dir, file)
	return filepath.ToSlash(name)
}

// CheckoutOrHome returns checkout, or the main working tree if that has gone or is another repository's.
func (c *Client) CheckoutOrHome(checkout string) string {
	if !c.Repo.HasTree(checkout) {
		return c.Repo.Home
	}
	return checkout
}

// Occupants lists the files that are where a new path, or a folder above it, has
// to go, other than those that are leaving.
func (t Tree) Occupants(path string, leaving func(string) bool) []string {
	for folder := range pathset.FoldersOf(path) {
		if dir := filepath.Join(t.Dir, folder); !disk.IsFolder(dir) {
			if disk.Missing(dir) || leaving(folder) {
				return nil
			}
			return []string{folder}
		}
	}
	var found []string
	_ = filepath.WalkDir(filepath.Join(t.Dir, path), func(file string, entry fs.DirEntry, err error) error {
		if name := t.RelativePath(file); entry != nil && (err != nil || !entry.IsDir()) && !leaving(name) {
			found = append(found, name)
		}
		return nil
	})
	return found
}

// WithEnv is the tree with more variables for each command.
func (t Tree) WithEnv(entries ...string) Tree {
	client := *t.Client
	client.Env = slices.Concat(t.Env, entries)
	t.Client = &client
	return t
}

// WithConfig is the tree with settings for each command, as KEY=VALUE.
func (t Tree) WithConfig(settings ...string) Tree {
	t.config = settings
	return t
}

// WithGitDir is the same working tree, with another repository. A ref whose object the user has pruned fails no listing there.
func (t Tree) WithGitDir(gitDir string) Tree {
	return t.WithEnv("GIT_DIR="+gitDir, "GIT_REF_PARANOIA=0")
}

// GitPath is the path of a file in the working tree's own Git directory.
func (t Tree) GitPath(name string) string {
	gitDir, _ := repo.GitDir(t.Dir)
	return filepath.Join(gitDir, name)
}

// HasFolder reports whether path is a folder of the tree, with no link on the way to it.
func (t Tree) HasFolder(path string) bool {
	return path == "" || t.HasFolder(pathset.ParentOf(path)) && disk.IsFolder(filepath.Join(t.Dir, path))
}
