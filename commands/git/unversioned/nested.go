package unversioned

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// CheckNested refuses a tree in which another repository holds work that would
// go with it: no ref of the outer repository can save that.
func CheckNested(s *git.Script, status git.Status, checkout string) {
	if nested := git.Paths(status.Entries, git.Entry.NestedRepository); nested != nil {
		s.Fail(Unsaved(filepath.Join(s.Tree.Dir, nested[0]), "is a Git repository of its own").WithHint("move or delete it, then clean up again"))
	}
	for _, link := range submodule.Links(s) {
		sub := s.Tree.Inner(link.Path)
		if submodule.Populated(sub.Dir) {
			checkSubmodule(s.In(sub), filepath.Join(checkout, link.Path), link.Commit)
		} else if disk.IsFolder(sub.Dir) && disk.Names(sub.Dir) != nil {
			// Git does not look into such a folder, unless it has become a link.
			s.Fail(Unsaved(sub.Dir, "is a submodule that is not checked out, yet holds files").WithHint("move or delete them, then clean up again"))
		}
	}
}

// checkSubmodule compares a submodule with source, the user's copy. recorded is
// what the outer repository points at, which need not be checked out.
func checkSubmodule(s *git.Script, source string, recorded ...string) {
	t, status := s.Tree, s.Status()
	// The deepest comes first, as its changes show in all those above it.
	CheckNested(s, status, source)
	switch {
	case status.Entries != nil:
		s.Fail(Unsaved(t.Dir, "is a submodule with uncommitted changes").WithHint("commit or discard them there, then clean up again"))
	case submodule.Populated(source):
		tips := s.Lines(nil, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/stash")
		recorded = slices.DeleteFunc(recorded, func(c string) bool { return !t.HasCommit(s.Ctx, c) })
		s.Fail(checkKnownTo(s.Ctx, t, source, slices.Concat(tips, []string{string(status.Head)}, recorded)))
	// With no copy in the user's checkout, its remotes are the only other home.
	case s.Git("rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags") != "":
		s.Fail(Unsaved(t.Dir, "is a submodule with commits that no remote has").WithHint("push them, or move that folder away, then clean up again"))
	}
}

// checkKnownTo refuses a submodule with commits that source, the user's copy, lacks.
func checkKnownTo(ctx context.Context, t git.Tree, source string, commits []string) error {
	slices.Sort(commits)
	lacking := slices.DeleteFunc(slices.Compact(commits), func(c string) bool { return c == "" || t.Checkout(source).HasCommit(ctx, c) })
	if len(lacking) == 0 {
		return nil
	}
	command := "git -C " + schemas.ShellLine(source) + " fetch --no-recurse-submodules " + schemas.ShellLine(t.Dir)
	for _, commit := range lacking {
		command += " " + commit + ":refs/heads/agent-" + schemas.Commit(commit).Short()
	}
	return Unsaved(t.Dir, "is a submodule with commit "+schemas.Commit(lacking[0]).Short()+", which your own copy lacks").WithHint("keep it with: %s", command)
}

// CheckLostSubmodules is CheckNested for a worktree whose folder is gone. The
// repositories of its submodules lie in its entry, which is about to be deleted.
func CheckLostSubmodules(ctx context.Context, c *git.Client, path string) error {
	entries := slices.DeleteFunc(c.LinkedGitDirs(), func(gitDir string) bool { return git.FolderOfEntry(gitDir) != path })
	if len(entries) == 0 {
		return nil
	}
	return filepath.WalkDir(filepath.Join(entries[0], "modules"), func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || !git.IsRepository(dir) {
			return disk.UnlessGone(err)
		}
		// Git refuses to work there for as long as its configuration names the folder that is gone.
		_, _ = c.Home().Git(ctx, "config", "--file", filepath.Join(dir, "config"), "--unset", "core.worktree")
		sub := c.Checkout(dir)
		source, _ := sub.WithEnv("GIT_DIR="+dir).Git(ctx, "config", "remote.origin.url")
		commits, _ := sub.WithEnv("GIT_DIR="+dir).Git(ctx, "rev-list", "--all", "--not", "--remotes", "--tags")
		if !filepath.IsAbs(source) || !submodule.Populated(source) {
			return nil
		}
		return checkKnownTo(ctx, sub, source, strings.Fields(commits))
	})
}

// holdsWork reports whether deleting a submodule would lose commits, edits, or ignored files that somebody wrote. In doubt it would.
func holdsWork(ctx context.Context, t git.Tree, source string) bool {
	s := t.Script(ctx)
	checkSubmodule(s, source)
	work := FindAll(s, s.Ignored(), source)
	return s.Err() != nil || work.Files != nil || work.Private != nil
}

// checkClone refuses a repository in an ignored folder of worktree, unless all that it holds came from elsewhere.
func checkClone(ctx context.Context, t git.Tree, worktree string) error {
	refuse := func(what string) error {
		return Unsaved(t.Dir, "is a Git repository with "+what).WithHint("move or delete it, then clean up again")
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
		out, err := t.WithEnv("GIT_DIR="+gitDir).Git(ctx, args...)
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
	unpushed := pathset.New(ask("rev-list", "--all", "--not", "--remotes"))
	// A clone also has commits that only a tag, or only a fetch, has brought. Its reflogs tell those that were made in it.
	if len(unpushed) > 0 && (len(ask("remote")) == 0 || unpushed["unknown"] ||
		unpushed.Within(ask("rev-list", "--walk-reflogs", "--all", "--extended-regexp", "--grep-reflog=^(commit|merge|pull|rebase|cherry-pick|revert|am|push)")) != nil) {
		return refuse("commits that no remote has")
	}
	return nil
}

// Unsaved refuses to remove a worktree because of the work in dir.
func Unsaved(dir, why string) *schemas.Error {
	err := schemas.Errorf(schemas.CodeDirtyWorktree, "%s %s, so the worktree is kept", dir, why)
	err.Paths = []string{dir}
	return err
}

// DropRemovedSubmodules deletes the folders that Git leaves when a merge or a
// pick removes a submodule, unless they hold work.
func DropRemovedSubmodules(ctx context.Context, t git.Tree) error {
	modules := filepath.Join(t.GitDir, "modules")
	if t.GitDir == "" || disk.Missing(modules) {
		return nil
	}
	s := t.Script(ctx)
	for _, path := range git.Paths(s.Status().Entries, git.Entry.NestedRepository) {
		sub := t.Inner(path)
		if gitDir, _ := repo.GitDir(sub.Dir); !strings.HasPrefix(gitDir, modules+string(filepath.Separator)) {
			continue
		}
		source, _ := sub.Git(ctx, "config", "remote.origin.url")
		if filepath.IsAbs(source) && !holdsWork(ctx, sub, source) {
			s.Then(func() error { return platform.RemoveTree(sub.Dir) })
		}
	}
	return s.Err()
}
