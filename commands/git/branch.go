package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// TreesOnBranch lists the working trees that have branch checked out.
func (s *Script) TreesOnBranch(branch string) (dirs []string) {
	c := s.Tree.Client
	c.WorktreesLock.Lock()
	out := s.In(c.Home()).Git("worktree", "list", "--porcelain", "-z")
	c.WorktreesLock.Unlock()
	for i, entry := range strings.Split(out, "\x00\x00") {
		facts := strings.Split(entry, "\x00")
		if !slices.Contains(facts, "branch refs/heads/"+branch) {
			continue
		}
		dir := filepath.FromSlash(strings.TrimPrefix(facts[0], "worktree "))
		if i == 0 {
			dir = c.Repo.Home // Git only guesses it, from where its own directory is
		}
		dirs = append(dirs, dir)
	}
	return dirs
}

// CheckNotDetachedFrom refuses a branch that a rebase or a bisect will come back to.
func (c *Client) CheckNotDetachedFrom(branch string) error {
	ref := "refs/heads/" + branch
	for _, gitDir := range append(c.LinkedGitDirs(), c.Repo.Common) {
		dir := cmp.Or(FolderOfEntry(gitDir), c.Repo.Home)
		for _, note := range []struct{ file, line, operation string }{
			{"rebase-merge/head-name", ref, "rebase"}, {"rebase-merge/update-refs", ref, "rebase"},
			{"rebase-apply/head-name", ref, "rebase"}, {"BISECT_START", branch, "bisect"},
		} {
			if slices.Contains(strings.Split(disk.Text(filepath.Join(gitDir, note.file)), "\n"), note.line) {
				return busy(branch, note.operation, dir)
			}
		}
	}
	return nil
}

// CheckIdle refuses a tree, with branch checked out, that has an operation under way.
func (t Tree) CheckIdle(ctx context.Context, branch string) error {
	gitDir, ok := repo.GitDir(t.Dir)
	if _, linked := t.LinkedGitDir(t.Dir); !linked && (!ok || !platform.SameFile(gitDir, t.Repo.Common)) {
		// It may only have been moved, or be on a disk that is not mounted.
		return schemas.Errorf(schemas.CodeWorktreeConflict, "the branch %s is checked out in %s, and no working tree is there", branch, t.Dir).
			Because(schemas.Cause{Kind: schemas.CauseWorktreeMissing})
	}
	for _, note := range []struct{ file, operation string }{
		{"MERGE_HEAD", "merge"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase or \"git am\""},
		{"sequencer", "cherry-pick or revert"}, {"BISECT_START", "bisect"},
	} {
		if !disk.Missing(filepath.Join(gitDir, note.file)) {
			return busy(branch, note.operation, t.Dir)
		}
	}
	// These two are refs, which need not be files.
	for ref, operation := range map[string]string{"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"} {
		if t.HasCommit(ctx, ref) {
			return busy(branch, operation, t.Dir)
		}
	}
	return nil
}

func busy(branch, operation, dir string) error {
	return schemas.Errorf(schemas.CodeWorktreeConflict, "the branch %s is in the middle of a %s in %s", branch, operation, dir).
		Because(schemas.Cause{Kind: schemas.CauseGitUnfinished})
}
