package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// The subjects of saved commits. Only plain edits can be put back as they were.
const (
	savedEdits = "Uncommitted work"
	savedOther = "Work in the middle of a merge, or off its branch"
)

// RemoveWorktree saves under the ref saveTo whatever the worktree holds beyond
// its branch, removes it, and reports whether there was anything to save.
// Ignored files are not saved. It refuses a worktree with work that a ref cannot
// hold, and it can be repeated after a crash.
func (c *Client) RemoveWorktree(ctx context.Context, path, branch, checkout, saveTo string) (saved bool, err error) {
	if path, err = c.Relink(path); err != nil {
		return false, err
	}
	if Missing(path) {
		earlier, err := c.Ref(ctx, saveTo)
		if err != nil {
			return false, err
		}
		return earlier != "", c.erase(path)
	}
	t, status, err := c.removable(ctx, path, checkout)
	if err != nil {
		return false, err
	}
	if saved = status.Entries != nil || status.Branch != branch; saved {
		if err := t.save(ctx, status, branch, saveTo); err != nil {
			return false, err
		}
	}
	return saved, c.erase(path)
}

// CheckRemovable says why RemoveWorktree would refuse, and changes nothing.
func (c *Client) CheckRemovable(ctx context.Context, path, checkout string) error {
	_, _, err := c.removable(ctx, path, checkout)
	return err
}

func (c *Client) removable(ctx context.Context, path, checkout string) (t Tree, status Status, err error) {
	if t, err = c.Worktree(path); err != nil {
		return t, status, err
	}
	if !Missing(filepath.Join(t.gitDir, "locked")) {
		return t, status, schemas.Errorf(schemas.CodeWorktreeConflict, "the worktree %s is locked", path).
			WithHint("run \"git worktree unlock\" on it, then clean up again")
	}
	if status, err = t.Status(ctx); err != nil {
		return t, status, err
	}
	return t, status, t.checkNested(ctx, status, c.orHome(checkout))
}

// save commits the tree's files on top of its HEAD, and changes neither.
func (t Tree) save(ctx context.Context, status Status, branch, ref string) error {
	index, err := copyIndex(t.gitDir)
	if err != nil {
		return err
	}
	var parents []schemas.Commit
	if status.Head != "" {
		parents = append(parents, status.Head)
	}
	snapshot := func(message string) (schemas.Commit, error) {
		tree, err := t.run(ctx, invocation{args: []string{"write-tree"}, env: []string{"GIT_INDEX_FILE=" + index}})
		if err != nil {
			return "", err
		}
		return t.commitTree(ctx, strings.TrimSpace(tree), message, false, parents...)
	}
	// A file that was staged and then edited again has two versions to keep.
	if status.Unmerged() == nil && slices.ContainsFunc(status.Entries, func(e Entry) bool { return e.Staged != '.' && e.Unstaged != '.' }) {
		staged, err := snapshot("Staged work")
		if err != nil {
			return err
		}
		parents = append(parents, staged)
	}
	// A rule about line endings is no reason not to keep a file.
	add := invocation{args: []string{"add", "--all", "--sparse"}, env: []string{"GIT_INDEX_FILE=" + index}, config: []string{"core.safecrlf=false"}}
	if _, err := t.run(ctx, add); err != nil {
		return err
	}
	message := savedEdits
	if unfinished, err := t.Unfinished(ctx); err != nil || unfinished || status.Branch != branch {
		message = savedOther
	}
	commit, err := snapshot(message)
	if err != nil {
		return err
	}
	return t.SetRef(ctx, ref, commit)
}

// copyIndex returns a scratch copy of a tree's index, which knows its unchanged
// and sparse files. It keeps the index's time, by which Git tells that a file
// edited in the same instant has to be read again.
func copyIndex(gitDir string) (string, error) {
	from, to := filepath.Join(gitDir, "index"), filepath.Join(gitDir, "index.coordinate-agents")
	_ = os.Remove(to + ".lock")
	_ = os.Remove(to)
	if Missing(from) {
		return to, nil
	}
	info, statErr := os.Stat(from)
	data, readErr := os.ReadFile(from)
	if err := errors.Join(statErr, readErr); err != nil {
		return "", err
	}
	return to, errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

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
	_, err = t.git(ctx, "reset", "--quiet")
	return err
}
