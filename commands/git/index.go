package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// copyIndex returns a scratch copy of a tree's index, which knows its unchanged
// and sparse files.
func copyIndex(gitDir string) (string, error) {
	to := filepath.Join(gitDir, "index.coordinate-agents")
	_ = os.Remove(to + ".lock")
	_ = os.Remove(to)
	return to, copyIndexTo(gitDir, to)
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

// hidden finds such files among the paths that keep accepts. One that is skipped
// and absent, as in a sparse checkout, holds no edit.
func (t Tree) hidden(ctx context.Context, keep func(path string) bool) (hiddenFiles, error) {
	out, err := t.git(ctx, "ls-files", "-v", "-z")
	var files hiddenFiles
	for _, record := range fields(out) {
		tag, path := record[0], record[2:]
		if tag == 'H' || !keep(path) {
			continue
		}
		if tag == 'h' || tag == 's' {
			files.assumed = append(files.assumed, path)
		}
		if (tag == 'S' || tag == 's') && !Missing(filepath.Join(t.Dir, path)) {
			files.skipped = append(files.skipped, path)
		}
	}
	return files, err
}

func (t Tree) reveal(ctx context.Context, files hiddenFiles) error {
	return errors.Join(t.updateIndex(ctx, files.assumed, "--no-assume-unchanged"), t.updateIndex(ctx, files.skipped, "--no-skip-worktree"))
}

// hide undoes reveal, for the files that are still there.
func (t Tree) hide(ctx context.Context, files hiddenFiles) error {
	present := func(paths []string) []string {
		return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			info, err := os.Lstat(filepath.Join(t.Dir, path))
			return err != nil || info.IsDir()
		})
	}
	return errors.Join(t.updateIndex(ctx, present(files.assumed), "--assume-unchanged"), t.updateIndex(ctx, present(files.skipped), "--skip-worktree"))
}

func (t Tree) revealAll(ctx context.Context) error {
	files, err := t.hidden(ctx, func(string) bool { return true })
	if err != nil {
		return err
	}
	return t.reveal(ctx, files)
}
