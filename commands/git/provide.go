package git

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// includeFile lists, in gitignore syntax, the ignored files that worktrees get.
const includeFile = ".worktreeinclude"

// Provide copies into a worktree of ours the files of the user's checkout that
// its .worktreeinclude lists and Git ignores there. Whatever the worktree already
// has stays, so it can be repeated. From then on Status, StageAll, CommitAll and
// saved refs leave those paths out.
func (t Tree) Provide(ctx context.Context, checkout string) error {
	checkout = t.orHome(checkout)
	list := filepath.Join(checkout, includeFile)
	info, err := os.Stat(list)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && !info.Mode().IsRegular() {
		return schemas.Errorf(schemas.CodeInvalidArgument, "%s is not a file", list).WithHint("make it a text file with one pattern a line, or remove it")
	}
	if err := t.mustBeOurs(); err != nil {
		return err
	}
	paths, err := t.included(ctx, checkout)
	if err != nil || len(paths) == 0 {
		return err
	}
	out, err := t.git(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	tracked := newPathSet(fields(out))
	folders := tracked.folders()
	paths = t.untrackedParts(checkout, paths, tracked, folders)
	isTracked := func(path string) bool {
		return path == "." || tracked[filepath.ToSlash(path)] || folders[filepath.ToSlash(path)]
	}
	// The list goes first, so that a crash leaves no copy that could be committed.
	if err := t.addProvided(paths); err != nil {
		return err
	}
	if err := t.copyIn(ctx, checkout, paths, isTracked); err != nil {
		return schemas.Errorf(schemas.CodeRuntimeError, "cannot copy what %s lists: %v", list, err).
			WithHint("mend that, or narrow the list, then run the command again")
	}
	return nil
}

// Included lists what worktrees get of the user's checkout t.
func (t Tree) Included(ctx context.Context) []string {
	if info, err := os.Stat(filepath.Join(t.Dir, includeFile)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	paths, _ := t.included(ctx, t.Dir) // Provide reports the faults of the list
	return paths
}

// included lists the files and whole folders that are both listed and ignored.
func (t Tree) included(ctx context.Context, checkout string) ([]string, error) {
	list := filepath.Join(checkout, includeFile)
	data, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	text, err := document.Text(data)
	if err != nil {
		failure := schemas.AsError(err)
		failure.Message = list + ": " + failure.Message
		return nil, failure
	}
	// Git reads only UTF-8, so it gets a copy.
	patterns := filepath.Join(cmp.Or(t.gitDir, t.repo.StateDir()), ".include-"+rand.Text())
	if err := os.WriteFile(patterns, []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(patterns)
	users := t.Checkout(checkout)
	out, err := users.git(ctx, "ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-from="+patterns)
	if err != nil || out == "" {
		return nil, err
	}
	listed := fields(out)
	ignored, err := users.Ignored(ctx)
	both := newPathSet(slices.Concat(newPathSet(listed).within(ignored), newPathSet(ignored).within(listed)))
	return both.outermost(), err
}

// untrackedParts narrows paths to what may be copied and is clear of the
// worktree's tracked files. A folder that holds some is taken entry by entry.
func (t Tree) untrackedParts(checkout string, paths []string, tracked, trackedFolders pathSet) []string {
	var parts []string
	for _, path := range paths {
		switch source := filepath.Join(checkout, path); {
		case tracked.covers(path), slices.ContainsFunc(strings.Split(path, "/"), t.reserved), t.isWorktree(source):
		case trackedFolders[path]:
			entries, _ := os.ReadDir(source)
			inner := make([]string, len(entries))
			for i, entry := range entries {
				inner[i] = path + "/" + entry.Name()
			}
			parts = append(parts, t.untrackedParts(checkout, inner, tracked, trackedFolders)...)
		default:
			parts = append(parts, path)
		}
	}
	return parts
}
