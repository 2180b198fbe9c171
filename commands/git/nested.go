package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// checkNested refuses a tree in which another repository holds work that would
// go with it: no ref of the outer repository can save that.
func (t Tree) checkNested(ctx context.Context, status Status, checkout string) error {
	if nested := Paths(status.Entries, Entry.NestedRepository); nested != nil {
		return unsaved(filepath.Join(t.Dir, nested[0]), "is a Git repository of its own").WithHint("move or delete it, then clean up again")
	}
	links, err := t.gitlinks(ctx)
	if err != nil {
		return err
	}
	for _, link := range links {
		sub := t.Checkout(filepath.Join(t.Dir, link.path))
		if populated(sub.Dir) {
			if err := sub.checkSubmodule(ctx, filepath.Join(checkout, link.path), link.commit); err != nil {
				return err
			}
			continue
		}
		// Git does not look into such a folder, unless it has become a link.
		info, err := os.Lstat(sub.Dir)
		if files, _ := os.ReadDir(sub.Dir); err == nil && info.IsDir() && len(files) > 0 {
			return unsaved(sub.Dir, "is a submodule that is not checked out, yet holds files").WithHint("move or delete them, then clean up again")
		}
	}
	return nil
}

// checkSubmodule compares a submodule with source, the user's copy. recorded is
// what the outer repository points at, which need not be checked out.
func (t Tree) checkSubmodule(ctx context.Context, source string, recorded ...string) error {
	status, err := t.Status(ctx)
	if err != nil {
		return err
	}
	// The deepest comes first, as its changes show in all those above it.
	if err := t.checkNested(ctx, status, source); err != nil {
		return err
	}
	if status.Entries != nil {
		return unsaved(t.Dir, "is a submodule with uncommitted changes").WithHint("commit or discard them there, then clean up again")
	}
	if !populated(source) {
		// With no copy in the user's checkout, its remotes are the only other home.
		if out, err := t.git(ctx, "rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags"); err != nil || out == "" {
			return err
		}
		return unsaved(t.Dir, "is a submodule with commits that no remote has").WithHint("push them, or move that folder away, then clean up again")
	}
	out, err := t.git(ctx, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/stash")
	if err != nil {
		return err
	}
	commits := slices.Concat(strings.Fields(out), []string{string(status.Head)}, slices.DeleteFunc(recorded, func(c string) bool { return !t.has(ctx, c) }))
	slices.Sort(commits)
	lacking := slices.DeleteFunc(slices.Compact(commits), func(c string) bool { return c == "" || t.Checkout(source).has(ctx, c) })
	if len(lacking) == 0 {
		return nil
	}
	command := "git -C " + schemas.ShellLine(source) + " fetch --no-recurse-submodules " + schemas.ShellLine(t.Dir)
	for _, commit := range lacking {
		command += " " + commit + ":refs/heads/agent-" + schemas.Commit(commit).Short()
	}
	return unsaved(t.Dir, "is a submodule with commit "+schemas.Commit(lacking[0]).Short()+", which your own copy lacks").WithHint("keep it with: %s", command)
}

func unsaved(dir, why string) *schemas.Error {
	err := schemas.Errorf(schemas.CodeDirtyWorktree, "%s %s, so the worktree is kept", dir, why)
	err.Paths = []string{dir}
	return err
}
