package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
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
	recorded = slices.DeleteFunc(recorded, func(c string) bool { return !t.has(ctx, c) })
	commits := slices.Concat(strings.Fields(out), []string{string(status.Head)}, recorded)
	return t.checkKnownTo(ctx, source, commits)
}

// checkKnownTo refuses a submodule with commits that source, the user's copy, lacks.
func (t Tree) checkKnownTo(ctx context.Context, source string, commits []string) error {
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

// checkLostSubmodules is checkNested for a worktree whose folder is gone. The
// repositories of its submodules lie in its entry, which is about to be deleted.
func (c *Client) checkLostSubmodules(ctx context.Context, path string) error {
	entries := slices.DeleteFunc(c.linkedGitDirs(), func(gitDir string) bool { return folderOfEntry(gitDir) != path })
	if len(entries) == 0 {
		return nil
	}
	return filepath.WalkDir(filepath.Join(entries[0], "modules"), func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !isRepository(dir) {
			return unlessGone(err)
		}
		// Git refuses to work there for as long as its configuration names the folder that is gone.
		_, _ = c.home().git(ctx, "config", "--file", filepath.Join(dir, "config"), "--unset", "core.worktree")
		sub, env := c.Checkout(dir), []string{"GIT_DIR=" + dir}
		source, _ := sub.run(ctx, invocation{args: []string{"config", "remote.origin.url"}, env: env})
		commits, _ := sub.run(ctx, invocation{args: []string{"rev-list", "--all", "--not", "--remotes", "--tags"}, env: env})
		source = strings.TrimSpace(source)
		if !filepath.IsAbs(source) || !populated(source) {
			return nil
		}
		return sub.checkKnownTo(ctx, source, strings.Fields(commits))
	})
}

// holdsIgnoredWork reports whether deleting a submodule would lose ignored files that somebody wrote.
func (t Tree) holdsIgnoredWork(ctx context.Context, source string) bool {
	ignored, err := t.Ignored(ctx)
	if err != nil {
		return true
	}
	work, err := t.allIgnoredWork(ctx, ignored, source)
	return err != nil || work.files != nil || work.private != nil
}

// checkClone refuses a repository in an ignored folder of worktree, unless all that it holds came from elsewhere.
func (t Tree) checkClone(ctx context.Context, worktree string) error {
	refuse := func(what string) error {
		return unsaved(t.Dir, "is a Git repository with "+what).WithHint("move or delete it, then clean up again")
	}
	gitDir, checkedOut := repo.GitDir(t.Dir)
	if !checkedOut {
		gitDir = t.Dir
	} else if status, err := t.Status(ctx); err != nil {
		return refuse("files that Git cannot read")
	} else if status.Entries != nil {
		return refuse("uncommitted changes")
	}
	// In doubt each of these finds something.
	ask := func(args ...string) []string {
		out, err := t.run(ctx, invocation{args: args, env: []string{"GIT_DIR=" + gitDir}})
		if err != nil {
			return []string{"unknown"}
		}
		return strings.Fields(out)
	}
	if common, linked := repo.CommonDir(gitDir); linked && !platform.Inside(worktree, common) {
		if len(ask("rev-list", "--max-count=1", "HEAD", "--not", "--glob=refs/*")) > 0 {
			return refuse("commits that no branch has")
		}
		return nil
	}
	if len(ask("for-each-ref", "refs/stash")) > 0 {
		return refuse("a stash")
	}
	unpushed := newPathSet(ask("rev-list", "--all", "--not", "--remotes"))
	// A clone also has commits that only a tag, or only a fetch, has brought. Its reflogs tell those that were made in it.
	if len(unpushed) > 0 && (len(ask("remote")) == 0 || unpushed["unknown"] ||
		unpushed.within(ask("rev-list", "--walk-reflogs", "--all", "--extended-regexp", "--grep-reflog=^(commit|merge|pull|rebase|cherry-pick|revert|am|push)")) != nil) {
		return refuse("commits that no remote has")
	}
	return nil
}

func unsaved(dir, why string) *schemas.Error {
	err := schemas.Errorf(schemas.CodeDirtyWorktree, "%s %s, so the worktree is kept", dir, why)
	err.Paths = []string{dir}
	return err
}
