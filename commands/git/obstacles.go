package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/schemas"
)

// pathsNamedMax bounds the paths in a message. The error's Paths has the rest.
const pathsNamedMax = 10

// revealedIndex is the move's tree with a copy of its index, at file, in which no changed file is hidden.
func (m move) revealedIndex(ctx context.Context, file string) (Tree, error) {
	spare, err := m.withIndexCopy(file)
	if err != nil {
		return spare, err
	}
	return spare, spare.reveal(ctx, m.hidden)
}

// revealedStatus is Status with the edits of the move's hidden files.
func (m move) revealedStatus(ctx context.Context) (status Status, err error) {
	if len(m.hidden.assumed)+len(m.hidden.skipped) == 0 {
		return m.Status(ctx)
	}
	dir, err := os.MkdirTemp("", "coordinate-agents-index")
	if err != nil {
		return status, err
	}
	defer os.RemoveAll(dir)
	spare, err := m.revealedIndex(ctx, filepath.Join(dir, "index"))
	if err != nil {
		return status, err
	}
	return spare.Status(ctx)
}

// obstacles lists the uncommitted paths that the move would touch. Git itself
// would overwrite an ignored file, and bring back a deleted one.
func (m move) obstacles(status Status) []string {
	changed := changedPaths(m.changes)
	folders := changed.folders()
	movingLinks, removed := pathSet{}, pathSet{}
	for _, c := range m.changes {
		movingLinks[c.path] = c.oldMode == modeGitlink && c.newMode == modeGitlink
		// A rename that changes only the case finds the old file under the new name.
		if c.newMode == modeAbsent {
			removed[c.path], removed[strings.ToLower(c.path)] = true, true
		}
	}
	found := Paths(status.Entries, func(e Entry) bool {
		if movingLinks[e.Path] && e.Staged == '.' && e.Unstaged == 'M' {
			return false // the submodule's own move is checked
		}
		return e.Unmerged || changed.covers(e.Path) || folders[strings.TrimSuffix(e.Path, "/")]
	})
	leaving := func(path string) bool {
		return changed[path] && removed[path] || m.isRemovedInOtherCase(path, removed)
	}
	for _, c := range m.changes {
		if c.oldMode == modeAbsent || (c.oldMode == modeGitlink && c.newMode != modeGitlink && c.newMode != modeAbsent) {
			found = append(found, m.occupants(c.path, leaving)...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// isRemovedInOtherCase reports whether path is, on a file system that ignores
// case, a file that the move removes under another spelling.
func (m move) isRemovedInOtherCase(path string, removed pathSet) bool {
	return removed[strings.ToLower(path)] && slices.ContainsFunc(m.changes, func(c change) bool {
		return c.newMode == modeAbsent && strings.EqualFold(c.path, path) && platform.SameFile(filepath.Join(m.Dir, c.path), filepath.Join(m.Dir, path))
	})
}

// occupants lists the files that are where a new path, or a folder above it, has
// to go, other than those that are leaving.
func (t Tree) occupants(path string, leaving func(string) bool) []string {
	for folder := range foldersOf(path) {
		if dir := filepath.Join(t.Dir, folder); !isFolder(dir) {
			if Missing(dir) || leaving(folder) {
				return nil
			}
			return []string{folder}
		}
	}
	var found []string
	_ = filepath.WalkDir(filepath.Join(t.Dir, path), func(file string, entry fs.DirEntry, err error) error {
		if name, _ := filepath.Rel(t.Dir, file); entry != nil && (err != nil || !entry.IsDir()) && !leaving(filepath.ToSlash(name)) {
			found = append(found, filepath.ToSlash(name))
		}
		return nil
	})
	return found
}

// hasArrived reports whether all the changed paths are already staged and on
// disk as the move would leave them.
func (m move) hasArrived(ctx context.Context, status Status) (bool, error) {
	changed := changedPaths(m.changes)
	if slices.ContainsFunc(status.Entries, func(e Entry) bool {
		return e.Unmerged || (changed[e.Path] && e.Unstaged != '.' && !e.pointerMoved)
	}) {
		return false, nil
	}
	staged, err := m.stagedPaths(ctx, string(m.to))
	return changed.within(staged) == nil, err
}

func inTheWay(top, place string, paths []string) error {
	count := len(paths)
	paths = paths[:min(count, schemas.PathsMax)]
	for i, path := range paths {
		paths[i] = filepath.Join(place, path)
	}
	named := strings.Join(paths[:min(count, pathsNamedMax)], ", ")
	if count > pathsNamedMax {
		named += fmt.Sprintf(" and %d more", count-pathsNamedMax)
	}
	err := schemas.Errorf(schemas.CodeDirtyWorktree, "moving the branch would overwrite uncommitted work in %s: %s", top, named)
	err.Paths = paths
	return err.WithHint("commit, stash or move away those files, then run the command again")
}
