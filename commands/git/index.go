package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// withIndex is the tree with another file in place of its index.
func (t Tree) withIndex(file string) Tree {
	t.index = file
	return t
}

// withIndexCopy is the tree with a fresh copy of its index, kept at file, which the caller removes.
// Unlike an empty index, a copy knows the unchanged and the sparse files.
func (t Tree) withIndexCopy(file string) (Tree, error) {
	_ = os.Remove(file + ".lock") // a killed Git leaves it
	_ = os.Remove(file)
	return t.withIndex(file), copyIndexTo(filepath.Dir(t.indexPath()), file)
}

// withScratchIndex is withIndexCopy for work that has the tree to itself.
func (t Tree) withScratchIndex() (Tree, error) {
	return t.withIndexCopy(t.indexPath() + ".coordinate-agents")
}

// setEntries writes entries into the index as they are. Mode 0 removes one.
func (t Tree) setEntries(ctx context.Context, entries []indexEntry) error {
	if len(entries) == 0 {
		return nil
	}
	var input strings.Builder
	for _, entry := range entries {
		fmt.Fprintf(&input, "%s %s\t%s\x00", entry.mode, entry.id, entry.path)
	}
	_, err := t.run(ctx, invocation{args: []string{"update-index", "-z", "--index-info"}, stdin: input.String()})
	return err
}

// stagedPaths lists the paths in which the index differs from a commit or a tree.
func (t Tree) stagedPaths(ctx context.Context, rev string) ([]string, error) {
	out, err := t.git(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", rev, "--")
	return fields(out), err
}

// copyIndexTo keeps the index's time, by which Git tells that a file edited in
// the same instant has to be read again.
func copyIndexTo(gitDir, to string) error {
	from := filepath.Join(gitDir, "index")
	if Missing(from) {
		return nil
	}
	info, statErr := os.Stat(from)
	data, readErr := os.ReadFile(from)
	if err := errors.Join(statErr, readErr); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func (t Tree) updateIndex(ctx context.Context, paths []string, options ...string) error {
	return t.feed(ctx, paths, invocation{args: append([]string{"update-index"}, options...)})
}

// stageExactly stages the named files, even ignored ones.
func (t Tree) stageExactly(ctx context.Context, paths []string, config ...string) error {
	return t.feed(ctx, paths, invocation{args: []string{"update-index", "--add", "--replace"}, config: config})
}

// feed runs a command that reads exact paths from its input, unless there is none.
func (t Tree) feed(ctx context.Context, paths []string, in invocation) error {
	if len(paths) == 0 {
		return nil
	}
	in.args, in.stdin = append(in.args, "-z", "--stdin"), strings.Join(paths, "\x00")+"\x00"
	_, err := t.run(ctx, in)
	return err
}

// hiddenFiles are tracked files whose edits Git has been told not to see.
type hiddenFiles struct{ assumed, skipped []string }

// marked finds the files that are marked as assume-unchanged or skip-worktree, among the paths that keep accepts.
func (t Tree) marked(ctx context.Context, keep func(path string) bool) (hiddenFiles, error) {
	out, err := t.git(ctx, "ls-files", "-v", "-z")
	var files hiddenFiles
	for _, record := range fields(out) {
		tag, path := record[0], record[2:]
		if (tag == 'h' || tag == 's') && keep(path) {
			files.assumed = append(files.assumed, path)
		}
		if (tag == 'S' || tag == 's') && keep(path) {
			files.skipped = append(files.skipped, path)
		}
	}
	return files, err
}

// hidden is marked, less the skipped files that are absent, as in a sparse checkout: those hold no edit.
func (t Tree) hidden(ctx context.Context, keep func(path string) bool) (hiddenFiles, error) {
	files, err := t.marked(ctx, keep)
	files.skipped = slices.DeleteFunc(files.skipped, func(path string) bool { return Missing(filepath.Join(t.Dir, path)) })
	return files, err
}

// mark has Git overlook the edits of files.
func (t Tree) mark(ctx context.Context, files hiddenFiles) error {
	if err := t.updateIndex(ctx, files.assumed, "--assume-unchanged"); err != nil {
		return err
	}
	return t.updateIndex(ctx, files.skipped, "--skip-worktree")
}

// reveal undoes mark.
func (t Tree) reveal(ctx context.Context, files hiddenFiles) error {
	if err := t.updateIndex(ctx, files.assumed, "--no-assume-unchanged"); err != nil {
		return err
	}
	return t.updateIndex(ctx, files.skipped, "--no-skip-worktree")
}

// hide undoes reveal, for the files that are still there.
func (t Tree) hide(ctx context.Context, files hiddenFiles) error {
	present := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			info, err := os.Lstat(filepath.Join(t.Dir, path))
			return err != nil || info.IsDir()
		})
	}
	return t.mark(ctx, hiddenFiles{assumed: present(files.assumed), skipped: present(files.skipped)})
}

// revealAll has Git look again at every file that it was told to take as unchanged.
func (t Tree) revealAll(ctx context.Context) error {
	files, err := t.hidden(ctx, func(string) bool { return true })
	if err != nil {
		return err
	}
	return t.reveal(ctx, files)
}
