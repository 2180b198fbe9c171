package git

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/sources"
	"coordinate-agents/schemas"
)

// ignoredWork sorts what Git does not see in a worktree. Whatever it does not
// name is build output, or is still as it was provided or set up.
type ignoredWork struct {
	// files can be saved in a commit.
	files []string
	// private files may hold secrets, or lie in another repository, and are saved outside Git.
	private []string
	// installed are the folders of dependencies and caches.
	installed []string
	// repositories lie in ignored folders, other than installed ones.
	repositories []string
	// unreadable is why there may be more.
	unreadable error
}

// findIgnoredWork looks at a tree's ignored and provided paths.
func (t Tree) findIgnoredWork(ignored []string, checkout string) (work ignoredWork) {
	provided, _ := t.provided() // Status has read it
	setUp := t.unchangedSinceSetUp()
	madeAt := modifiedAt(filepath.Join(t.gitDir, repo.OwnerMark))
	tree := os.DirFS(t.Dir)
	visit := func(file string, entry fs.DirEntry, err error) error {
		name := t.nameOf(file)
		switch {
		case err != nil:
			work.unreadable = errors.Join(work.unreadable, unlessGone(err))
		case entry.IsDir() && sources.Installed(tree, name):
			work.installed = append(work.installed, name)
			return fs.SkipDir
		case entry.IsDir() && setUp(name):
			return fs.SkipDir
		case entry.IsDir() && isRepository(file):
			work.repositories = append(work.repositories, name)
			return fs.SkipDir
		case entry.Type()&^fs.ModeSymlink != 0, setUp(name):
		// A provided copy has its original's time, which is older than the worktree.
		case provided.covers(name) && (modifiedAt(file).Before(madeAt) || t.isCopy(name, checkout)):
		case entry.Type().IsRegular() && sources.Built(tree, name):
		case provided.covers(name), sources.Private(name), slices.ContainsFunc(strings.Split(name, "/"), t.reserved):
			work.private = append(work.private, name)
		default:
			work.files = append(work.files, name)
		}
		return nil
	}
	installed := func(folder string) bool { return sources.Installed(tree, folder) }
	tops := newPathSet(ignored)
	maps.Copy(tops, provided)
	for _, top := range tops.outermost() {
		// A virtual environment, for one, ignores each of its entries.
		if t.hasFolder(parentOf(top)) && !slices.ContainsFunc(slices.Collect(foldersOf(top)), installed) {
			_ = filepath.WalkDir(filepath.Join(t.Dir, top), visit)
		} else if t.hasFolder(top) {
			work.installed = append(work.installed, top)
		}
	}
	return work
}

func (t Tree) nameOf(file string) string {
	name, _ := filepath.Rel(t.Dir, file)
	return filepath.ToSlash(name)
}

// isCopy reports whether the checkout has the same file. Links count, since copying makes them anew.
func (t Tree) isCopy(name, checkout string) bool {
	file := filepath.Join(t.Dir, name)
	_, notLink := os.Readlink(file)
	return notLink == nil || fingerprint(file) == fingerprint(filepath.Join(checkout, name))
}

// allIgnoredWork is findIgnoredWork with the ignored files of submodules and of the repositories
// in ignored folders. It refuses such a repository that holds work, and what cannot be read.
func (t Tree) allIgnoredWork(ctx context.Context, ignored []string, checkout string) (ignoredWork, error) {
	work := t.findIgnoredWork(ignored, checkout)
	if work.unreadable != nil {
		return work, unsaved(t.Dir, "has ignored files that cannot be read ("+work.unreadable.Error()+")").WithHint("make them readable or delete them, then clean up again")
	}
	inDependencies := slices.DeleteFunc(t.repositoriesIn(work.installed), t.unchangedSinceSetUp())
	for _, name := range slices.Concat(work.repositories, inDependencies) {
		if err := t.Checkout(filepath.Join(t.Dir, name)).checkClone(ctx, t.Dir); err != nil {
			return work, err
		}
	}
	links, err := t.gitlinks(ctx)
	inner := slices.Clone(work.repositories)
	for _, link := range links {
		inner = append(inner, link.path)
	}
	for _, name := range inner {
		sub := t.Checkout(filepath.Join(t.Dir, name))
		if !populated(sub.Dir) {
			continue
		}
		ignored, err := sub.Ignored(ctx)
		if err != nil {
			return work, err
		}
		found, err := sub.allIgnoredWork(ctx, ignored, filepath.Join(checkout, name))
		if err != nil {
			return work, err
		}
		for _, file := range slices.Concat(found.files, found.private) {
			work.private = append(work.private, path.Join(name, file))
		}
	}
	return work, err
}

// SaveIgnoredInTheWay saves the tree under saveTo if merging commit would overwrite an ignored file, as Git does without asking.
func (t Tree) SaveIgnoredInTheWay(ctx context.Context, commit schemas.Commit, checkout, saveTo string) error {
	if blocked, err := t.hasFilesInTheWay(ctx, commit); err != nil || !blocked {
		return err
	}
	status, err := t.Status(ctx)
	if err != nil {
		return err
	}
	work, err := t.allIgnoredWork(ctx, status.ignored, t.orHome(checkout))
	if err != nil {
		return err
	}
	return t.saveRound(ctx, status, work, saveTo, nil)
}

// hasFilesInTheWay reports whether anything ignored lies where commit has a file that HEAD lacks.
func (t Tree) hasFilesInTheWay(ctx context.Context, commit schemas.Commit) (bool, error) {
	changes, err := t.changes(ctx, "HEAD", commit)
	var occupants []string
	for _, c := range changes {
		if c.oldMode == modeAbsent {
			occupants = append(occupants, t.occupants(c.path, func(string) bool { return false })...)
		}
	}
	if err != nil || occupants == nil {
		return false, err
	}
	ignored, err := t.Ignored(ctx)
	return newPathSet(ignored).within(occupants) != nil, err
}

// repositoriesIn lists the repositories at any depth in folders.
func (t Tree) repositoriesIn(folders []string) (found []string) {
	for _, folder := range folders {
		_ = filepath.WalkDir(filepath.Join(t.Dir, folder), func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() != ".git" {
				return nil //nolint:nilerr // a dependency that cannot be read may go
			}
			if isRepository(filepath.Dir(file)) {
				found = append(found, t.nameOf(filepath.Dir(file)))
			}
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
	return found
}

// isRepository reports whether dir is the top of a working tree, or is a bare repository.
func isRepository(dir string) bool {
	if gitDir, found := repo.GitDir(dir); found {
		dir = gitDir
	}
	return isGitDir(dir)
}

// isGitDir reports whether dir has what Git looks for in a Git directory.
func isGitDir(dir string) bool {
	hasOwnStore := isFolder(filepath.Join(dir, "objects")) && isFolder(filepath.Join(dir, "refs"))
	return !Missing(filepath.Join(dir, "HEAD")) && (hasOwnStore || !Missing(filepath.Join(dir, "commondir")))
}
