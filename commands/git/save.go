package git

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// The subjects of saved commits. Only plain edits can be put back as they were.
const (
	savedEdits = "Uncommitted work"
	savedOther = "Work in the middle of a merge, or off its branch"
	savedRound = "Work that was set aside to start over"
)

// savedTrailer marks the commits that saving makes, so that they are known once no ref leads to them.
const savedTrailer = "Saved-by: coordinate-agents"

// RemoveWorktree saves under the ref saveTo whatever the worktree holds beyond
// its branch, removes it, and reports whether there was anything to save.
// Of ignored files, build output and installed dependencies are not saved; with no saveTo,
// nothing is. It refuses a worktree with work that a ref cannot hold, and it can be repeated after a crash.
func (c *Client) RemoveWorktree(ctx context.Context, path, branch, checkout, saveTo string) (saved bool, err error) {
	if path, err = c.Relink(path); err != nil {
		return false, err
	}
	if Missing(path) {
		if err := c.checkLostSubmodules(ctx, path); err != nil {
			return false, err
		}
		earlier, err := c.Ref(ctx, saveTo)
		if err != nil {
			return false, err
		}
		return earlier != "", c.erase(path)
	}
	if t, err := c.Worktree(path); err == nil {
		if err := t.revealAll(ctx); err != nil {
			return false, err
		}
	}
	t, status, work, err := c.removable(ctx, path, checkout)
	if err != nil {
		return false, err
	}
	saved = saveTo != "" && (status.Entries != nil || work.files != nil || work.private != nil || status.Branch != branch)
	if saved {
		if err := t.save(ctx, status, work, t.subjectOfSave(ctx, status, branch), saveTo); err != nil {
			return false, err
		}
	}
	return saved, c.erase(path)
}

// subjectOfSave tells plain edits on branch from all else.
func (t Tree) subjectOfSave(ctx context.Context, status Status, branch string) string {
	if unfinished, err := t.Unfinished(ctx); err != nil || unfinished || status.Branch != branch {
		return savedOther
	}
	return savedEdits
}

// CheckRemovable says why RemoveWorktree would refuse, and changes nothing.
func (c *Client) CheckRemovable(ctx context.Context, path, checkout string) error {
	_, _, _, err := c.removable(ctx, path, checkout)
	return err
}

func (c *Client) removable(ctx context.Context, path, checkout string) (t Tree, status Status, work ignoredWork, err error) {
	if t, err = c.Worktree(path); err != nil {
		return t, status, work, err
	}
	if !Missing(filepath.Join(t.gitDir, "locked")) {
		return t, status, work, schemas.Errorf(schemas.CodeWorktreeConflict, "the worktree %s is locked", path).
			WithHint("run \"git worktree unlock\" on it, then clean up again")
	}
	status, err = t.Status(ctx)
	if err == nil {
		err = t.checkNested(ctx, status, c.orHome(checkout))
	}
	if err == nil {
		work, err = t.allIgnoredWork(ctx, status.ignored, c.orHome(checkout))
	}
	return t, status, work, err
}

// save commits the tree's files on top of its HEAD, and changes neither. The
// commits in keep become further parents.
func (t Tree) save(ctx context.Context, status Status, work ignoredWork, subject, ref string, keep ...schemas.Commit) (err error) {
	release, err := t.claimRoom(ctx, status, work)
	if err != nil {
		return err
	}
	defer release()
	t.saving.RLock()
	defer t.saving.RUnlock()
	if err := t.savePrivate(work.private, ref); err != nil {
		return err
	}
	if work.private != nil {
		subject += "\n\nFiles that may hold secrets, and ignored files of submodules, are in\n" + t.PrivateFolder(ref)
	}
	if t, err = t.withScratchIndex(); err != nil {
		return err
	}
	var parents []schemas.Commit
	if status.Head != "" {
		parents = append(parents, status.Head)
	}
	snapshot := func(message string) (schemas.Commit, error) {
		tree, err := t.writeTreeWithoutSecrets(ctx, status.Head)
		if err != nil {
			return "", err
		}
		return t.commitTree(ctx, tree, message+"\n\n"+savedTrailer, false, parents...)
	}
	// A file that was staged and then edited again has two versions to keep.
	if status.Unmerged() == nil && slices.ContainsFunc(status.Entries, func(e Entry) bool { return e.Staged != '.' && e.Unstaged != '.' }) {
		if err := t.unstageProvided(ctx, parentRevs...); err != nil {
			return err
		}
		staged, err := snapshot("Staged work")
		if err != nil {
			return err
		}
		parents = append(parents, staged)
	}
	if err := t.StageAll(ctx, anyLineEndings); err != nil {
		return err
	}
	if err := t.stageExactly(ctx, work.files, anyLineEndings); err != nil {
		return err
	}
	for _, commit := range keep {
		if !slices.Contains(parents, commit) {
			parents = append(parents, commit)
		}
	}
	commit, err := snapshot(subject)
	if err != nil {
		return err
	}
	return t.SetRef(ctx, ref, commit)
}

// anyLineEndings is for saving: a rule about line endings is no reason not to keep a file.
const anyLineEndings = "core.safecrlf=false"

// Restore puts saved edits back into a fresh worktree, uncommitted. If the
// branch has moved since, or they were more than edits, they stay under the ref.
func (t Tree) Restore(ctx context.Context, ref string) error {
	saved, err := t.Ref(ctx, ref)
	if err != nil || saved == "" {
		return err
	}
	head, err := t.Head(ctx)
	if err != nil {
		return err
	}
	out, err := t.git(ctx, "rev-list", "--max-count=1", "--no-commit-header", "--format=%P%n%s", string(saved))
	if err != nil || !strings.HasPrefix(out, string(head)) || !strings.HasSuffix(out, "\n"+savedEdits) {
		return err
	}
	if _, err := t.git(ctx, "read-tree", "-u", "--reset", string(saved)); err != nil {
		return err
	}
	if _, err = t.git(ctx, "reset", "--quiet"); err != nil {
		return err
	}
	return t.restorePrivate(ref)
}
