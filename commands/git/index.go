package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
)

// WithIndex is the tree with another file in place of its index.
func (t Tree) WithIndex(file string) Tree {
	t.Index = file
	return t
}

// WithIndexCopy is the tree with a fresh copy of its index, kept at file, which the caller removes.
// Unlike an empty index, a copy knows the unchanged and the sparse files.
func (t Tree) WithIndexCopy(file string) (Tree, error) {
	_ = os.Remove(file + ".lock") // a killed Git leaves it
	_ = os.Remove(file)
	return t.WithIndex(file), CopyIndexTo(filepath.Dir(t.IndexPath()), file)
}

// WithScratchIndex is WithIndexCopy for work that has the tree to itself.
func (t Tree) WithScratchIndex() (Tree, error) {
	return t.WithIndexCopy(t.IndexPath() + ".coordinate-agents")
}

// SetEntries writes entries into the index as they are. Mode 0 removes one.
func (t Tree) SetEntries(ctx context.Context, entries []IndexEntry) error {
	if len(entries) == 0 {
		return nil
	}
	var input strings.Builder
	for _, entry := range entries {
		fmt.Fprintf(&input, "%s %s\t%s\x00", entry.Mode, entry.ID, entry.Path)
	}
	_, err := t.Run(ctx, Command{Args: []string{"update-index", "-z", "--index-info"}, Stdin: input.String()})
	return err
}

// StagedPaths lists the paths in which the index differs from a commit or a tree.
func (t Tree) StagedPaths(ctx context.Context, rev string) ([]string, error) {
	out, err := t.Git(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", rev, "--")
	return Fields(out), err
}

// CopyIndexTo copies the index in gitDir. It keeps the file's time, by which Git tells that a file edited in
// the same instant has to be read again.
func CopyIndexTo(gitDir, to string) error {
	from := filepath.Join(gitDir, "index")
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

// UpdateIndex runs "git update-index" on exactly those paths.
func (t Tree) UpdateIndex(ctx context.Context, paths []string, options ...string) error {
	return t.RunOnPaths(ctx, paths, Command{Args: append([]string{"update-index"}, options...)})
}

// StageExactly stages the named files, even ignored ones.
func (t Tree) StageExactly(ctx context.Context, paths []string, config ...string) error {
	return t.RunOnPaths(ctx, paths, Command{Args: []string{"update-index", "--add", "--replace"}, Config: config})
}

// RunOnPaths runs a command that reads exact paths from its input, unless there is none.
func (t Tree) RunOnPaths(ctx context.Context, paths []string, in Command) error {
	if len(paths) == 0 {
		return nil
	}
	in.Args, in.Stdin = append(in.Args, "-z", "--stdin"), strings.Join(paths, "\x00")+"\x00"
	_, err := t.Run(ctx, in)
	return err
}

// HiddenFiles are tracked files whose edits Git has been told not to see.
type HiddenFiles struct{ Assumed, Skipped []string }

// MarkedFiles finds the files that are marked as assume-unchanged or skip-worktree, among the paths that keep accepts.
func (t Tree) MarkedFiles(ctx context.Context, keep func(path string) bool) (HiddenFiles, error) {
	out, err := t.Git(ctx, "ls-files", "-v", "-z")
	var files HiddenFiles
	for _, record := range Fields(out) {
		tag, path := record[0], record[2:]
		if (tag == 'h' || tag == 's') && keep(path) {
			files.Assumed = append(files.Assumed, path)
		}
		if (tag == 'S' || tag == 's') && keep(path) {
			files.Skipped = append(files.Skipped, path)
		}
	}
	return files, err
}

// HiddenFiles is MarkedFiles, less the skipped files that are absent, as in a sparse checkout: those hold no edit.
func (t Tree) HiddenFiles(ctx context.Context, keep func(path string) bool) (HiddenFiles, error) {
	files, err := t.MarkedFiles(ctx, keep)
	files.Skipped = slices.DeleteFunc(files.Skipped, func(path string) bool { return disk.Missing(filepath.Join(t.Dir, path)) })
	return files, err
}

// Mark has Git overlook the edits of files.
func (t Tree) Mark(ctx context.Context, files HiddenFiles) error {
	if err := t.UpdateIndex(ctx, files.Assumed, "--assume-unchanged"); err != nil {
		return err
	}
	return t.UpdateIndex(ctx, files.Skipped, "--skip-worktree")
}

// Reveal undoes Mark.
func (t Tree) Reveal(ctx context.Context, files HiddenFiles) error {
	if err := t.UpdateIndex(ctx, files.Assumed, "--no-assume-unchanged"); err != nil {
		return err
	}
	return t.UpdateIndex(ctx, files.Skipped, "--no-skip-worktree")
}

// Hide undoes Reveal, for the files that are still there.
func (t Tree) Hide(ctx context.Context, files HiddenFiles) error {
	present := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			info, err := os.Lstat(filepath.Join(t.Dir, path))
			return err != nil || info.IsDir()
		})
	}
	return t.Mark(ctx, HiddenFiles{Assumed: present(files.Assumed), Skipped: present(files.Skipped)})
}

// RevealAll has Git look again at every file that it was told to take as unchanged.
func (t Tree) RevealAll(ctx context.Context) error {
	files, err := t.HiddenFiles(ctx, func(string) bool { return true })
	if err != nil {
		return err
	}
	return t.Reveal(ctx, files)
}

// Unstage gives paths, in the index, what HEAD has.
func (t Tree) Unstage(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := t.Run(ctx, withPaths(Command{Args: []string{"reset", "--quiet"}}, paths))
	return err
}

// Untrack takes paths out of the index, and leaves their files.
func (t Tree) Untrack(ctx context.Context, paths []string) error {
	return t.UpdateIndex(ctx, paths, "--force-remove")
}

// IndexEntry is a file as the index has it.
type IndexEntry struct{ Path, Mode, ID string }

// IndexPath is the tree's own index, even while another file stands in for it.
func (t Tree) IndexPath() string {
	gitDir, _ := repo.GitDir(t.Dir)
	return filepath.Join(gitDir, "index")
}
