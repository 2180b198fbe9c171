package land

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/pathset"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// Settle ends an Advance that was cut short, if there is one. Unless the
// branch has moved, the working trees are put back as they were.
func Settle(ctx context.Context, c *git.Client) error {
	c.LandingLock.Lock()
	defer c.LandingLock.Unlock()
	return settleMoves(ctx, c)
}

func settleMoves(ctx context.Context, c *git.Client) (err error) {
	for _, gitDir := range append(c.LinkedGitDirs(), c.Repo.Common) {
		if disk.Missing(filepath.Join(gitDir, holdName)) {
			continue
		}
		dir := c.Repo.Home
		if gitDir != c.Repo.Common {
			dir = git.FolderOfEntry(gitDir)
		}
		// In a copy of the repository, an entry names a working tree of the original's.
		if named, _ := repo.GitDir(dir); platform.SameFile(named, gitDir) {
			err = errors.Join(err, settleMove(ctx, c.Checkout(dir), false, false))
		}
	}
	return err
}

// settleMove ends the move of a tree and of its submodules. With stays, the files are left as they are.
func settleMove(ctx context.Context, t git.Tree, isSubmodule, stays bool) error {
	h := holdOf(t)
	p, planned := h.read()
	if !planned {
		return h.remove()
	}
	h.unlockIndex()
	h.unlockRefs(p)
	changes, err := t.RawChanges(ctx, p.from, p.to)
	if err != nil {
		return err
	}
	head, err := t.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	detachedByUs := isSubmodule && !stays && head == p.to && p.from != p.to && !disk.Missing(h.path(refsMark))
	if detachedByUs {
		head = p.from
	}
	// What HEAD has changed since, by the landing or by a commit or checkout of the user's, is not put back.
	committed, err := t.RawChanges(ctx, p.from, cmp.Or(head, p.to))
	if err != nil {
		return err
	}
	settled := changedPaths(committed)
	if stays {
		settled = changedPaths(changes)
	}
	for _, c := range changes {
		if sub := t.Checkout(filepath.Join(t.Dir, c.Path)); c.OldMode == git.ModeGitlink && c.NewMode == git.ModeGitlink && submodule.Populated(sub.Dir) {
			err = errors.Join(err, settleMove(ctx, sub, true, settled[c.Path]))
		}
	}
	folders := settled.Folders()
	for _, s := range slices.Backward(p.steps) {
		if !settled.Covers(s.path) && !folders[s.path] {
			err = errors.Join(err, h.takeBack(s))
		}
	}
	if err != nil {
		return err
	}
	unsettled := slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return settled[c.Path] })
	if err := h.putIndexBack(ctx, p, unsettled, len(settled) == 0); err != nil {
		return err
	}
	if detachedByUs {
		if err := putHeadBack(ctx, t, p); err != nil {
			return err
		}
	}
	pruneFolders(t, slices.DeleteFunc(changes, func(c git.Change) bool { return !settled[c.Path] }))
	return h.remove()
}

// putIndexBack takes changes out of the index. With whole, they are all that the move made.
func (h hold) putIndexBack(ctx context.Context, p plan, changes []git.Change, whole bool) error {
	if p.index == "" || len(changes) == 0 || !disk.Missing(h.path(newIndex)) || disk.Missing(h.path(oldIndex)) {
		return nil
	}
	t := h.tree
	if err := h.lockIndex(); err != nil {
		return err
	}
	defer h.unlockIndex()
	if whole && disk.Fingerprint(t.IndexPath()) == p.index {
		return platform.Rename(h.path(oldIndex), t.IndexPath())
	}
	// A Git of the user's has written the index since, so only entries that are still ours go back.
	restaged, err := t.StagedPaths(ctx, string(p.to))
	if err != nil {
		return err
	}
	users := pathset.New(restaged)
	var entries []git.IndexEntry
	for _, c := range changes {
		if !users[c.Path] {
			entries = append(entries, git.IndexEntry{Path: c.Path, Mode: c.OldMode, ID: c.OldID})
		}
	}
	spare, err := t.WithIndexCopy(h.path("index.mended"))
	if err != nil {
		return err
	}
	if err := spare.Do(ctx, git.SetEntries(entries)); err != nil {
		return err
	}
	// Both are conveniences, and no reason to leave the index unmended.
	_, _ = spare.Git(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
	changed := changedPaths(changes)
	marks, _ := t.WithIndex(h.path(oldIndex)).MarkedFiles(ctx, func(path string) bool { return changed[path] })
	_ = spare.Mark(ctx, marks)
	return platform.Rename(spare.Index, t.IndexPath())
}

func putHeadBack(ctx context.Context, t git.Tree, p plan) error {
	if p.branch != "" {
		return t.DoAsUser(ctx, "symbolic-ref", "HEAD", "refs/heads/"+p.branch)
	}
	return t.DoAsUser(ctx, "update-ref", "--no-deref", "HEAD", string(p.from))
}

// pruneFolders removes the folders that deletions among changes have left empty, as Git does.
func pruneFolders(t git.Tree, changes []git.Change) {
	for _, c := range changes {
		if c.NewMode != git.ModeAbsent {
			continue
		}
		for _, folder := range slices.Backward(append(slices.Collect(pathset.FoldersOf(c.Path)), c.Path)) {
			if t.HasFolder(folder) {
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
	return err.Because(schemas.Cause{Kind: schemas.CauseFilesNotPutBack})
}
