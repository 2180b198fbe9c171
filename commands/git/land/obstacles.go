package land

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/schemas"
)

// pathsNamedMax bounds the paths in a message. The error's Paths has the rest.
const pathsNamedMax = 10

// revealedIndex continues the script on a copy of the move's index, at file, in which no changed file is hidden.
func (m move) revealedIndex(s *git.Script, file string) *git.Script {
	spare := s.OnIndexCopy(file)
	spare.Reveal(m.hidden)
	return spare
}

// revealedStatus is Status with the edits of the move's hidden files.
func (m move) revealedStatus(s *git.Script) git.Status {
	if len(m.hidden.Assumed)+len(m.hidden.Skipped) == 0 {
		return s.Status()
	}
	dir, err := os.MkdirTemp("", "coordinate-agents-index")
	s.Fail(err)
	defer os.RemoveAll(dir)
	return m.revealedIndex(s, filepath.Join(dir, "index")).Status()
}

// obstacles lists the uncommitted paths that the move would touch. Git itself
// would overwrite an ignored file, and bring back a deleted one.
func (m move) obstacles(status git.Status) []string {
	changed := changedPaths(m.changes)
	folders := changed.Folders()
	movingLinks, removed := pathset.Set{}, pathset.Set{}
	for _, c := range m.changes {
		movingLinks[c.Path] = c.OldMode == git.ModeGitlink && c.NewMode == git.ModeGitlink
		// A rename that changes only the case finds the old file under the new name.
		if c.NewMode == git.ModeAbsent {
			removed[c.Path], removed[strings.ToLower(c.Path)] = true, true
		}
	}
	found := git.Paths(status.Entries, func(e git.Entry) bool {
		if movingLinks[e.Path] && e.Staged == '.' && e.Unstaged == 'M' {
			return false // the submodule's own move is checked
		}
		return e.Unmerged || changed.Covers(e.Path) || folders[strings.TrimSuffix(e.Path, "/")]
	})
	leaving := func(path string) bool {
		return changed[path] && removed[path] || m.isRemovedInOtherCase(path, removed)
	}
	for _, c := range m.changes {
		if c.OldMode == git.ModeAbsent || (c.OldMode == git.ModeGitlink && c.NewMode != git.ModeGitlink && c.NewMode != git.ModeAbsent) {
			found = append(found, m.Occupants(c.Path, leaving)...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// isRemovedInOtherCase reports whether path is, on a file system that ignores
// case, a file that the move removes under another spelling.
func (m move) isRemovedInOtherCase(path string, removed pathset.Set) bool {
	return removed[strings.ToLower(path)] && slices.ContainsFunc(m.changes, func(c git.Change) bool {
		return c.NewMode == git.ModeAbsent && strings.EqualFold(c.Path, path) && platform.SameFile(filepath.Join(m.Dir, c.Path), filepath.Join(m.Dir, path))
	})
}

// hasArrived reports whether all the changed paths are already staged and on
// disk as the move would leave them.
func (m move) hasArrived(s *git.Script, status git.Status) bool {
	changed := changedPaths(m.changes)
	differs := func(e git.Entry) bool { return e.Unmerged || (changed[e.Path] && e.Unstaged != '.' && !e.PointerMoved) }
	return !slices.ContainsFunc(status.Entries, differs) && changed.Within(s.StagedPaths(string(m.to))) == nil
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
	return err.Because(schemas.Cause{Kind: schemas.CauseFilesInTheWay})
}
