// Package guard finds how work has changed a project's tests and what drives them, and makes
// the commit that has the work's code and dependencies with the tests as they were.
package guard

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"coordinate-agents/commands/git"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
	"coordinate-agents/schemas/pattern"
)

// fileBytesMax bounds what is read of one file.
const fileBytesMax = 16 << 20

// Edit is a file in which work has changed tests, or what drives them.
type Edit struct {
	git.Change
	// Inline is true where those cannot be put back apart from the code around them. The edit itself is then the evidence.
	Inline bool
	// Doubtful is true for a file that may hold the project's own code. Putting that back could hide what the work broke.
	Doubtful bool
	// manifest, if set, is the work's file with the base's settings for tests. Any other file goes back whole.
	manifest []byte
}

// Work is a commit with the one that it builds on.
type Work struct {
	// Tree is any working tree of the repository. Its files and its index stay as they are.
	Tree         git.Tree
	Base, Commit schemas.Commit
}

// Edits lists the work's edits, by path.
func (w Work) Edits(ctx context.Context, config schemas.ProjectConfig) ([]Edit, error) {
	files := &reader{w.Tree.Script(ctx), w.Base}
	changes := files.RawChanges(w.Base, w.Commit)
	isScript := files.scriptsOf(config.Checks)
	var edits []Edit
	var mixed []git.Change
	for _, change := range changes {
		existed, exists := change.OldMode != git.ModeAbsent, change.NewMode != git.ModeAbsent
		switch restore := manifests[path.Base(change.Path)]; {
		case isTestFile(change.Path, config.Tests.Paths), !existed && files.splitsModule(change.Path), restore != nil && !exists:
			edits = append(edits, Edit{Change: change})
		case existed && (matchesAny(doubtfulLayouts, change.Path) || isScript(change.Path)):
			edits = append(edits, Edit{Change: change, Doubtful: true})
		// A new package.json drives only its own package, but a runner of Python's finds any new file of settings.
		case restore != nil && (existed || path.Ext(change.Path) == ".toml"):
			if manifest := restore(files.blob(change.OldID), files.blob(change.NewID)); manifest != nil {
				edits = append(edits, Edit{Change: change, manifest: manifest})
			}
		default:
			mixed = append(mixed, change)
		}
	}
	edits = append(edits, files.inlineEdits(mixed)...)
	slices.SortFunc(edits, func(a, b Edit) int { return strings.Compare(a.Path, b.Path) })
	return edits, files.Err()
}

// isTestFile knows the usual layouts, and the project's own patterns.
func isTestFile(file string, own []string) bool {
	var patterns []string
	for _, written := range own {
		if normal, err := pattern.Normalize(written); err == nil {
			patterns = append(patterns, normal)
		}
	}
	return matchesAny(layouts, file) || pattern.Uncovered(patterns, []string{file}) == nil
}

// Trials lists the sets of edits without which the work has to pass: all of them, and first, if that differs, the certain ones.
func Trials(edits []Edit) [][]Edit {
	certain := lists.Filter(edits, func(edit Edit) bool { return !edit.Doubtful })
	switch {
	case edits == nil:
		return nil
	case certain == nil || len(certain) == len(edits):
		return [][]Edit{edits}
	default:
		return [][]Edit{certain, edits}
	}
}

// Restore makes a commit, on no branch, that is the work without edits. None of them may be inline.
func (w Work) Restore(ctx context.Context, edits []Edit) (schemas.Commit, error) {
	s := w.Tree.WithIndex(w.Tree.IndexPath() + ".guard").Script(ctx)
	defer os.Remove(s.Tree.Index)
	s.Git("read-tree", string(w.Commit))
	var entries []git.IndexEntry
	for _, edit := range edits {
		entry := git.IndexEntry{Path: edit.Path, Mode: edit.OldMode, ID: edit.OldID}
		if edit.manifest != nil {
			entry.Mode = edit.NewMode
			entry.ID = strings.TrimSpace(s.Run(git.Command{Args: []string{"hash-object", "-w", "--no-filters", "--stdin"}, Stdin: string(edit.manifest)}))
		}
		entries = append(entries, entry)
	}
	s.Run(git.SetEntries(entries))
	commit := s.CommitTree(s.Git("write-tree"), "The work, with the base's tests", false, w.Commit)
	return commit, s.Err()
}

// ChangeOf describes edits as one change, which no other shares an ID with.
func ChangeOf(edits []Edit, reasons []string) *schemas.TestChange {
	change, digest := &schemas.TestChange{Reasons: reasons}, sha256.New()
	for _, edit := range edits {
		fmt.Fprintf(digest, "%q %s %s\n", edit.Path, edit.OldID, edit.NewID)
		if len(change.Paths) < schemas.PathsMax {
			change.Paths = append(change.Paths, git.Name(edit.Path))
		}
	}
	change.ID = fmt.Sprintf("t%.5x", digest.Sum(nil))
	return change
}

// reader reads the files of the work and of its base.
type reader struct {
	*git.Script
	base schemas.Commit
}

// blob is empty for the ID of a file that is absent.
func (r *reader) blob(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return r.Run(git.Command{Args: []string{"cat-file", "blob", id}, OutputMax: fileBytesMax})
}

// onBase gives a file of the base, or the names in one of its folders. It is empty for what the base lacks.
func (r *reader) onBase(file string) string {
	text, _ := r.Tree.Run(r.Ctx, git.Command{Args: []string{"cat-file", "-p", string(r.base) + ":" + file}, OutputMax: fileBytesMax})
	return text
}

// splitsModule reports whether a new file takes a folder of the base out of its Go module, and so out of "go test ./...".
func (r *reader) splitsModule(file string) bool {
	return path.Base(file) == "go.mod" && r.onBase(path.Dir(file)) != ""
}
