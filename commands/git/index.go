package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/git/disk"
	"coordinate-agents/schemas/lists"
)

// WithIndex is the tree with another file in place of its index.
func (t Tree) WithIndex(file string) Tree {
	t.Index = file
	return t
}

// OnIndexCopy continues the script on a fresh copy of its tree's index, kept at file, which the caller removes.
// Unlike an empty index, a copy knows the unchanged and the sparse files.
func (s *Script) OnIndexCopy(file string) *Script {
	s.Then(func() error {
		_ = os.Remove(file + ".lock") // a killed Git leaves it
		_ = os.Remove(file)
		return CopyIndex(s.Tree.IndexPath(), file)
	})
	return s.In(s.Tree.WithIndex(file))
}

// OnScratchIndex is OnIndexCopy for work that has the tree to itself.
func (s *Script) OnScratchIndex() *Script {
	return s.OnIndexCopy(s.Tree.IndexPath() + ".coordinate-agents")
}

// SetEntries is a command that writes entries into the index as they are. Mode 0 removes one.
func SetEntries(entries []IndexEntry) Command {
	records := lists.Map(entries, func(e IndexEntry) string { return e.Mode + " " + e.ID + "\t" + e.Path })
	return forEach(records, "update-index", "-z", "--index-info")
}

// CopyOut is a command that writes paths, as the index has them, into another folder.
func CopyOut(paths []string, dir string) Command {
	return forEach(paths, "checkout-index", "--prefix="+filepath.ToSlash(dir)+"/", "-z", "--stdin")
}

// StagedPaths lists the paths in which the index differs from a commit or a tree.
func (s *Script) StagedPaths(rev string) []string {
	return s.List("diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", rev, "--")
}

// CopyIndex copies an index, if there is one. It keeps the file's time, by which Git tells that a file edited in
// the same instant has to be read again.
func CopyIndex(from, to string) error {
	if disk.Missing(from) {
		return nil
	}
	info, statErr := os.Stat(from)
	data, readErr := os.ReadFile(from)
	if err := errors.Join(statErr, readErr); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// UpdateIndex is "git update-index" on exactly those paths.
func UpdateIndex(paths []string, options ...string) Command {
	return forEach(paths, slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
}

// StageExactly is a command that stages the named files, even ignored ones.
func StageExactly(paths []string) Command { return UpdateIndex(paths, "--add", "--replace") }

// Unstage is a command that gives paths, in the index, what HEAD has.
func Unstage(paths []string) Command {
	return forEach(Literal(paths), "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// Literal makes pathspecs in which no character is special.
func Literal(paths []string) []string {
	return lists.Map(paths, func(path string) string { return ":(literal)" + path })
}

// forEach is a command that reads NUL-terminated records from its input, so that any number fits. With none, it does nothing.
func forEach(records []string, args ...string) Command {
	if len(records) == 0 {
		return Command{}
	}
	return Command{Args: args, Stdin: strings.Join(records, "\x00") + "\x00"}
}

// HiddenFiles are tracked files whose edits Git has been told not to see.
type HiddenFiles struct{ Assumed, Skipped []string }

// MarkedFiles finds the files that are marked as assume-unchanged or skip-worktree, among the paths that keep accepts.
func (s *Script) MarkedFiles(keep func(path string) bool) (files HiddenFiles) {
	for _, record := range s.List("ls-files", "-v", "-z") {
		tag, path := record[0], record[2:]
		if (tag == 'h' || tag == 's') && keep(path) {
			files.Assumed = append(files.Assumed, path)
		}
		if (tag == 'S' || tag == 's') && keep(path) {
			files.Skipped = append(files.Skipped, path)
		}
	}
	return files
}

// HiddenFiles is MarkedFiles, less the skipped files that are absent, as in a sparse checkout: those hold no edit.
func (s *Script) HiddenFiles(keep func(path string) bool) HiddenFiles {
	files := s.MarkedFiles(keep)
	files.Skipped = slices.DeleteFunc(files.Skipped, func(path string) bool { return disk.Missing(filepath.Join(s.Tree.Dir, path)) })
	return files
}

// Mark has Git overlook the edits of files.
func (s *Script) Mark(files HiddenFiles) {
	s.Run(UpdateIndex(files.Assumed, "--assume-unchanged"))
	s.Run(UpdateIndex(files.Skipped, "--skip-worktree"))
}

// Reveal undoes Mark.
func (s *Script) Reveal(files HiddenFiles) {
	s.Run(UpdateIndex(files.Assumed, "--no-assume-unchanged"))
	s.Run(UpdateIndex(files.Skipped, "--no-skip-worktree"))
}

// Hide undoes Reveal, for the files that are still there.
func (s *Script) Hide(files HiddenFiles) {
	present := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			info, err := os.Lstat(filepath.Join(s.Tree.Dir, path))
			return err != nil || info.IsDir()
		})
	}
	s.Mark(HiddenFiles{Assumed: present(files.Assumed), Skipped: present(files.Skipped)})
}

// RevealAll has Git look again at every file that it was told to take as unchanged.
func (s *Script) RevealAll() { s.Reveal(s.HiddenFiles(func(string) bool { return true })) }

// Untrack takes paths out of the index, and leaves their files.
func (t Tree) Untrack(ctx context.Context, paths []string) error {
	return t.Do(ctx, UpdateIndex(paths, "--force-remove"))
}

// IndexEntry is a file as the index has it.
type IndexEntry struct{ Path, Mode, ID string }

// IndexPath is the tree's own index, even while another file stands in for it.
func (t Tree) IndexPath() string { return t.GitPath("index") }
