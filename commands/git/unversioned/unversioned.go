// Package unversioned finds the work in a worktree that a commit would miss: ignored files
// that somebody wrote, and what submodules and nested repositories hold.
package unversioned

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/sources"
	"coordinate-agents/schemas/lists"
)

// Work sorts what Git does not see in a worktree. Whatever it does not
// name is build output, or is still as it was provided or set up.
type Work struct {
	// Files can be saved in a commit.
	Files []string
	// Private files may hold secrets, or lie in another repository, and are saved outside Git.
	Private []string
	// Installed are the folders of dependencies and caches.
	Installed []string
	// repositories lie in ignored folders, other than installed ones.
	repositories []string
	// unreadable is why there may be more.
	unreadable error
}

// Find looks at a tree's ignored and provided paths.
func Find(t git.Tree, ignored []string, checkout string) (work Work) {
	provided, _ := t.Provided() // Status has read it
	setUp := unchangedSinceSetUp(t)
	madeAt := disk.ModifiedAt(filepath.Join(t.GitDir, repo.OwnerMark))
	tree := os.DirFS(t.Dir)
	visit := func(file string, entry fs.DirEntry, err error) error {
		name := t.RelativePath(file)
		switch {
		case err != nil:
			work.unreadable = errors.Join(work.unreadable, disk.UnlessGone(err))
		case entry.IsDir() && sources.Installed(tree, name):
			work.Installed = append(work.Installed, name)
			return fs.SkipDir
		case entry.IsDir() && setUp(name):
			return fs.SkipDir
		case entry.IsDir() && git.IsRepository(file):
			work.repositories = append(work.repositories, name)
			return fs.SkipDir
		case entry.Type()&^fs.ModeSymlink != 0, setUp(name):
		// A provided copy has its original's time, which is older than the worktree.
		case provided.Covers(name) && (disk.ModifiedAt(file).Before(madeAt) || isCopy(t, name, checkout)):
		case entry.Type().IsRegular() && sources.Built(tree, name):
		case provided.Covers(name), sources.Private(name), slices.ContainsFunc(strings.Split(name, "/"), t.IsReserved):
			work.Private = append(work.Private, name)
		default:
			work.Files = append(work.Files, name)
		}
		return nil
	}
	installed := func(folder string) bool { return sources.Installed(tree, folder) }
	tops := pathset.New(ignored)
	maps.Copy(tops, provided)
	for _, top := range tops.Outermost() {
		// A virtual environment, for one, ignores each of its entries.
		if t.HasFolder(pathset.ParentOf(top)) && !slices.ContainsFunc(slices.Collect(pathset.FoldersOf(top)), installed) {
			_ = filepath.WalkDir(filepath.Join(t.Dir, top), visit)
		} else if t.HasFolder(top) {
			work.Installed = append(work.Installed, top)
		}
	}
	return work
}

// isCopy reports whether the checkout has the same file. Links count, since copying makes them anew.
func isCopy(t git.Tree, name, checkout string) bool {
	file := filepath.Join(t.Dir, name)
	return disk.IsLink(file) || disk.Fingerprint(file) == disk.Fingerprint(filepath.Join(checkout, name))
}

// FindAll is Find with the ignored files of submodules and of the repositories
// in ignored folders. It refuses such a repository that holds work, and what cannot be read.
func FindAll(s *git.Script, ignored []string, checkout string) Work {
	if s.Err() != nil {
		return Work{}
	}
	t := s.Tree
	work := Find(t, ignored, checkout)
	if work.unreadable != nil {
		s.Fail(Unsaved(t.Dir, "has ignored files that cannot be read ("+work.unreadable.Error()+")").WithHint("make them readable or delete them, then clean up again"))
	}
	inDependencies := slices.DeleteFunc(repositoriesIn(t, work.Installed), unchangedSinceSetUp(t))
	for _, name := range slices.Concat(work.repositories, inDependencies) {
		s.Then(func() error { return checkClone(s.Ctx, t.Inner(name), t.Dir) })
	}
	submodules := lists.Map(submodule.Links(s), func(link submodule.Link) string { return link.Path })
	for _, name := range slices.Concat(work.repositories, submodules) {
		if sub := s.In(t.Inner(name)); submodule.Populated(sub.Tree.Dir) {
			found := FindAll(sub, sub.Ignored(), filepath.Join(checkout, name))
			for _, file := range slices.Concat(found.Files, found.Private) {
				work.Private = append(work.Private, path.Join(name, file))
			}
		}
	}
	return work
}

// repositoriesIn lists the repositories at any depth in folders.
func repositoriesIn(t git.Tree, folders []string) (found []string) {
	for _, folder := range folders {
		_ = filepath.WalkDir(filepath.Join(t.Dir, folder), func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() != ".git" {
				return nil //nolint:nilerr // a dependency that cannot be read may go
			}
			if git.IsRepository(filepath.Dir(file)) {
				found = append(found, t.RelativePath(filepath.Dir(file)))
			}
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
	return found
}
