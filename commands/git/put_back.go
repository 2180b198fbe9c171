package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	settled := move{changes: committed}.paths()
	if stays {
		settled = move{changes: changes}.paths()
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
	if err := h.putIndexBack(ctx, p, slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return settled[c.path] }), len(settled) == 0); err != nil {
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
	restaged, err := t.git(ctx, "diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", string(p.to), "--")
	if err != nil {
		return err
	}
	users := newPathSet(fields(restaged))
	var entries strings.Builder
	for _, c := range changes {
		if !users[c.path] {
			fmt.Fprintf(&entries, "%s %s\t%s\x00", c.oldMode, c.oldID, c.path)
		}
	}
	spare, before := t, t
	spare.index, before.index = h.path("index.mended"), h.path(oldIndex)
	_ = os.Remove(spare.index + ".lock") // a killed Git leaves it
	if err := copyIndexTo(filepath.Dir(h.dir), spare.index); err != nil {
		return err
	}
	if _, err := spare.run(ctx, invocation{args: []string{"update-index", "-z", "--index-info"}, stdin: entries.String()}); err != nil {
		return err
	}
	// Both are conveniences, and no reason to leave the index unmended.
	_, _ = spare.git(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
	_ = spare.markAs(ctx, before, move{changes: changes}.paths())
	return platform.Rename(spare.index, t.indexPath())
}

// markAs gives paths the marks that they have in another index, such as those of a sparse checkout.
func (t Tree) markAs(ctx context.Context, other Tree, paths pathSet) error {
	out, err := other.git(ctx, "ls-files", "-v", "-z")
	var marked hiddenFiles
	for _, record := range fields(out) {
		tag, path := record[0], record[2:]
		if paths[path] && (tag == 'h' || tag == 's') {
			marked.assumed = append(marked.assumed, path)
		}
		if paths[path] && (tag == 'S' || tag == 's') {
			marked.skipped = append(marked.skipped, path)
		}
	}
	return errors.Join(err, t.updateIndex(ctx, marked.assumed, "--assume-unchanged"), t.updateIndex(ctx, marked.skipped, "--skip-worktree"))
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
