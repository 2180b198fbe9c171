// Package include copies into a worktree the ignored files that .worktreeinclude lists.
package include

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

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// ListFile lists, in gitignore syntax, the ignored files that worktrees get.
const ListFile = ".worktreeinclude"

// Copy copies into a worktree of ours the files of the user's checkout that
// its .worktreeinclude lists and Git ignores there. Whatever the worktree already
// has stays, so it can be repeated. From then on Status, StageAll, CommitAll and
// saved refs leave those paths out.
func Copy(ctx context.Context, t git.Tree, checkout string) error {
	checkout = t.CheckoutOrHome(checkout)
	list := filepath.Join(checkout, ListFile)
	info, err := os.Stat(list)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && !info.Mode().IsRegular() {
		return schemas.Errorf(schemas.CodeInvalidArgument, "%s is not a file", list).Because(schemas.Cause{Kind: schemas.CauseIncludeListUnfit})
	}
	if err := t.MustBeOurs(); err != nil {
		return err
	}
	paths, err := listedAndIgnored(ctx, t, checkout)
	if err != nil || len(paths) == 0 {
		return err
	}
	files, err := t.List(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	tracked := pathset.New(files)
	folders := tracked.Folders()
	paths = untrackedParts(t, checkout, paths, tracked, folders)
	isTracked := func(path string) bool {
		return path == "." || tracked[filepath.ToSlash(path)] || folders[filepath.ToSlash(path)]
	}
	// The list goes first, so that a crash leaves no copy that could be committed.
	if err := t.AddProvided(paths); err != nil {
		return err
	}
	if err := copyIn(ctx, t, checkout, paths, isTracked); err != nil {
		return schemas.Errorf(schemas.CodeRuntimeError, "cannot copy what %s lists: %v", list, err).
			Because(schemas.Cause{Kind: schemas.CauseIncludesNotCopied})
	}
	return nil
}

// List lists what worktrees get of the user's checkout t.
func List(ctx context.Context, t git.Tree) []string {
	if info, err := os.Stat(filepath.Join(t.Dir, ListFile)); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	paths, _ := listedAndIgnored(ctx, t, t.Dir) // Provide reports the faults of the list
	return paths
}

// listedAndIgnored lists the files and whole folders that are both listed and ignored.
func listedAndIgnored(ctx context.Context, t git.Tree, checkout string) ([]string, error) {
	list := filepath.Join(checkout, ListFile)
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
	patterns := filepath.Join(cmp.Or(t.GitDir, t.Repo.StateDir()), ".include-"+rand.Text())
	if err := os.WriteFile(patterns, []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), 0o600); err != nil {
		return nil, err
	}
	defer os.Remove(patterns)
	users := t.Checkout(checkout)
	listed, err := users.List(ctx, "ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-from="+patterns)
	if err != nil || listed == nil {
		return nil, err
	}
	ignored, err := users.Ignored(ctx)
	both := pathset.New(slices.Concat(pathset.New(listed).Within(ignored), pathset.New(ignored).Within(listed)))
	return both.Outermost(), err
}

// untrackedParts narrows paths to what may be copied and is clear of the
// worktree's tracked files. A folder that holds some is taken entry by entry.
func untrackedParts(t git.Tree, checkout string, paths []string, tracked, trackedFolders pathset.Set) []string {
	var parts []string
	for _, path := range paths {
		switch source := filepath.Join(checkout, path); {
		case tracked.Covers(path), slices.ContainsFunc(strings.Split(path, "/"), t.IsReserved), isWorktree(t.Client, source):
		case trackedFolders[path]:
			for _, name := range disk.Names(source) {
				parts = append(parts, untrackedParts(t, checkout, []string{path + "/" + name}, tracked, trackedFolders)...)
			}
		default:
			parts = append(parts, path)
		}
	}
	return parts
}
