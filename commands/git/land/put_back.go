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
	s := t.Script(ctx)
	changes, head := s.RawChanges(p.from, p.to), s.Resolve("HEAD")
	detachedByUs := isSubmodule && !stays && head == p.to && p.from != p.to && !disk.Missing(h.path(refsMark))
	if detachedByUs {
		head = p.from
	}
	// What HEAD has changed since, by the landing or by a commit or checkout of the user's, is not put back.
	settled := changedPaths(s.RawChanges(p.from, cmp.Or(head, p.to)))
	if s.Err() != nil {
		return s.Err()
	}
	if stays {
		settled = changedPaths(changes)
	}
	// One file that cannot be put back does not hold up the others.
	var err error
	for _, c := range changes {
		if sub := t.Inner(c.Path); c.OldMode == git.ModeGitlink && c.NewMode == git.ModeGitlink && submodule.Populated(sub.Dir) {
			err = errors.Join(err, settleMove(ctx, sub, true, settled[c.Path]))
		}
	}
	folders := settled.Folders()
	for _, step := range slices.Backward(p.steps) {
		if !settled.Covers(step.path) && !folders[step.path] {
			err = errors.Join(err, h.takeBack(step))
		}
	}
	s.Fail(err)
	unsettled := slices.DeleteFunc(slices.Clone(changes), func(c git.Change) bool { return settled[c.Path] })
	s.Then(func() error { return h.putIndexBack(ctx, p, unsettled, len(settled) == 0) })
	if detachedByUs && p.branch != "" {
		s.Run(t.AsUser("symbolic-ref", "HEAD", "refs/heads/"+p.branch))
	} else if detachedByUs {
		s.Run(t.AsUser("update-ref", "--no-deref", "HEAD", string(p.from)))
	}
	if s.Err() != nil {
		return s.Err()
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
	s := t.Script(ctx)
	users := pathset.New(s.StagedPaths(string(p.to)))
	var entries []git.IndexEntry
	for _, c := range changes {
		if !users[c.Path] {
			entries = append(entries, git.IndexEntry{Path: c.Path, Mode: c.OldMode, ID: c.OldID})
		}
	}
	spare := s.OnIndexCopy(h.path("index.mended"))
	spare.Run(git.SetEntries(entries))
	if s.Err() != nil {
		return s.Err()
	}
	// Both are conveniences, and no reason to leave the index unmended.
	_, _ = spare.Tree.Git(ctx, "update-index", "-q", "--ignore-submodules", "--refresh")
	changed := changedPaths(changes)
	spare.Mark(s.In(t.WithIndex(h.path(oldIndex))).MarkedFiles(func(path string) bool { return changed[path] }))
	return platform.Rename(spare.Tree.Index, t.IndexPath())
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
