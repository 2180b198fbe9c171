package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// SettleAdvance ends an Advance that was cut short, if there is one. Unless the
// branch has moved, the working trees are put back as they were.
func (c *Client) SettleAdvance(ctx context.Context) error {
	c.advancing.Lock()
	defer c.advancing.Unlock()
	return c.settleMoves(ctx)
}

func (c *Client) settleMoves(ctx context.Context) (err error) {
	for _, gitDir := range append(c.linkedGitDirs(), c.repo.Common) {
		if Missing(filepath.Join(gitDir, holdName)) {
			continue
		}
		dir := c.repo.Home
		if gitDir != c.repo.Common {
			dir = folderOfEntry(gitDir)
		}
		// In a copy of the repository, an entry names a working tree of the original's.
		if named, _ := repo.GitDir(dir); platform.SameFile(named, gitDir) {
			err = errors.Join(err, c.Checkout(dir).settleMove(ctx, false, false))
		}
	}
	return err
}

// settleMove ends the move of a tree and of its submodules. With stays, the files are left as they are.
func (t Tree) settleMove(ctx context.Context, submodule, stays bool) error {
	h := t.hold()
	p, planned := h.read()
	if !planned {
		return h.remove()
	}
	h.unlockIndex()
	h.unlockRefs(p)
	changes, err := t.changes(ctx, p.from, p.to)
	if err != nil {
		return err
	}
	head, err := t.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	detachedByUs := submodule && !stays && head == p.to && p.from != p.to && !Missing(h.path(refsMark))
	if detachedByUs {
		head = p.from
	}
	// What HEAD has changed since, by the landing or by a commit or checkout of the user's, is not put back.
	committed, err := t.changes(ctx, p.from, cmp.Or(head, p.to))
	if err != nil {
		return err
	}
	settled := changedPaths(committed)
	if stays {
		settled = changedPaths(changes)
	}
	for _, c := range changes {
		if sub := t.Checkout(filepath.Join(t.Dir, c.path)); c.oldMode == modeGitlink && c.newMode == modeGitlink && populated(sub.Dir) {
			err = errors.Join(err, sub.settleMove(ctx, true, settled[c.path]))
		}
	}
	folders := settled.folders()
	for _, s := range slices.Backward(p.steps) {
		if !settled.covers(s.path) && !folders[s.path] {
			err = errors.Join(err, h.takeBack(s))
		}
	}
	if err != nil {
		return err
	}
	unsettled := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return settled[c.path] })
	if err := h.putIndexBack(ctx, p, unsettled, len(settled) == 0); err != nil {
		return err
	}
	if detachedByUs {
		if err := t.putHeadBack(ctx, p); err != nil {
			return err
		}
	}
	t.pruneFolders(slices.DeleteFunc(changes, func(c change) bool { return !settled[c.path] }))
	return h.remove()
}

// putIndexBack takes changes out of the index. With whole, they are all that the move made.
func (h hold) putIndexBack(ctx context.Context, p plan, changes []change, whole bool) error {
	if p.index == "" || len(changes) == 0 || !Missing(h.path(newIndex)) || Missing(h.path(oldIndex)) {
		return nil
	}
	t := h.tree
	if err := h.lockIndex(); err != nil {
		return err
	}
	defer h.unlockIndex()
	if whole && fingerprint(t.indexPath()) == p.index {
		return platform.Rename(h.path(oldIndex), t.indexPath())
	}
	// A Git of the user's has written the index since, so only entries that are still ours go back.
	restaged, err := t.stagedPaths(ctx, string(p.to))
	if err != nil {
		return err
	}
	users := newPathSet(restaged)
	var entries []indexEntry
	for _, c := range changes {
		if !users[c.path] {
			entries = append(entries, indexEntry{path: c.path, mode: c.oldMode, id: c.oldID})
		}
	}
	spare, err := t.withIndexCopy(h.path("index.mended"))
	if err != nil {
		return err
	}
	if err := spare.setEntries(ctx, entries); err != nil {
		return err
	}
	// Both are conveniences, and no reason to leave the index unmended.
	_, _ = spare.git(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
	changed := changedPaths(changes)
	marks, _ := t.withIndex(h.path(oldIndex)).marked(ctx, func(path string) bool { return changed[path] })
	_ = spare.mark(ctx, marks)
	return platform.Rename(spare.index, t.indexPath())
}

func (t Tree) putHeadBack(ctx context.Context, p plan) error {
	args := []string{"update-ref", "--no-deref", "HEAD", string(p.from)}
	if p.branch != "" {
		args = []string{"symbolic-ref", "HEAD", "refs/heads/" + p.branch}
	}
	_, err := t.run(ctx, invocation{args: args, env: t.identity()})
	return err
}

// pruneFolders removes the folders that deletions among changes have left empty, as Git does.
func (t Tree) pruneFolders(changes []change) {
	for _, c := range changes {
		if c.newMode != modeAbsent {
			continue
		}
		for _, folder := range slices.Backward(append(slices.Collect(foldersOf(c.path)), c.path)) {
			if t.hasFolder(folder) {
				_ = os.Remove(filepath.Join(t.Dir, folder))
			}
		}
	}
}

// notPutBack adds to the cause of a failed move that it could not be taken back yet, if so.
func notPutBack(cause, failed error) error {
	if failed == nil {
		return cause
	}
	err := schemas.AsError(cause)
	err.Message += "; the branch has not been moved, but not every file could be put back yet: " + failed.Error()
	return err.WithHint("mend that and land again, which first puts the files back; commit none of them meanwhile")
}
