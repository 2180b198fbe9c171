package commands

import (
	"cmp"
	"os"
	"path/filepath"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// removeWorktree closes the sessions in a worktree in which nothing runs, saves what is uncommitted and removes it.
func (c *Call) removeWorktree(id schemas.WorkID, terms decide.Removal) (savedRef string, err error) {
	since := c.rt.store.Sequence() + 1
	_, refusals, err := c.requestRemovals([]schemas.WorkID{id}, terms)
	if err := cmp.Or(err, refusals[id]); err != nil {
		return "", err
	}
	_, savedRef, err = c.rt.awaitRemoval(id, since)
	return savedRef, err
}

// requestRemovals asks for the removal of worktrees, and says why not for those that cannot be removed.
func (c *Call) requestRemovals(ids []schemas.WorkID, terms decide.Removal) (decide.Events, map[schemas.WorkID]error, error) {
	refusals := map[schemas.WorkID]error{}
	for _, id := range ids {
		refusals[id] = c.checkRemovable(id)
	}
	events, err := c.commit(func(s *projections.State) (events decide.Events, _ error) {
		for _, id := range ids {
			if refusals[id] == nil {
				events = append(events, decide.RequestRemoval(s, id, savedRefOf(id, s.Sequence+1), terms)...)
			}
		}
		return events, nil
	})
	return events, refusals, err
}

// checkRemovable looks again at what was refused before, so that a second refusal records nothing.
func (c *Call) checkRemovable(id schemas.WorkID) error {
	w := c.rt.worktree(id)
	if w.State != projections.WorktreePresent || disk.Missing(w.Path) {
		return nil
	}
	if _, err := worktrees.Relink(c.git(), w.Path); err != nil {
		return err
	}
	if _, err := c.git().Worktree(w.Path); err != nil || w.Kept == nil {
		return err
	}
	return saving.CheckRemovable(c.rt.life, c.git(), w.Path, c.rt.checkout(id.TaskID))
}

// awaitRemoval waits for a worktree's removal, and says how one ended that was asked for at or after a sequence.
func (rt *Runtime) awaitRemoval(id schemas.WorkID, since uint64) (removed bool, savedRef string, err error) {
	err = rt.awaitEffects(func(e decide.Effect) bool {
		return e.Work == id && e.Sequence >= since && e.Kind.Is(decide.RemoveWorktree, decide.CloseSession)
	})
	switch w := rt.worktree(id); {
	case err != nil || w.RemovalSequence < since:
		return false, "", err
	case w.Kept != nil:
		return false, "", w.Kept
	case w.Restore:
		return true, w.SavedRef, nil
	default:
		return true, "", nil
	}
}

// finishRemoval carries out a WorktreeRemovalRequested, once the sessions in the worktree have ended.
func (c *Call) finishRemoval(id schemas.WorkID) error {
	w := c.rt.worktree(id)
	saved, err := c.saveAndRemove(id, w)
	if err != nil {
		c.recordEvents(decide.On(id, schemas.WorktreeKept{Error: c.redactError(err)}))
		return err
	}
	// Any other graph may be making a worktree in its folder.
	if store.View(c.rt.store, func(s *projections.State) bool { g := s.Graph(id.TaskID); return g != nil && g.Approved() }) {
		_ = os.Remove(filepath.Dir(w.Path)) // if that was its last
	}
	var removed schemas.WorktreeRemoved
	if saved {
		removed.SavedRef = w.SaveTo
	}
	c.recordEvents(decide.On(id, removed))
	return nil
}

// saveAndRemove removes a worktree, and leaves what was uncommitted in it under w.SaveTo.
// If its folder is gone, that is the last autosave.
func (c *Call) saveAndRemove(id schemas.WorkID, w projections.Worktree) (saved bool, err error) {
	ctx, autosave := c.rt.life, autosaveRefOf(id)
	defer c.rt.locks.lock(autosave)()
	if err := worktrees.Readopt(ctx, c.git(), w.Path, w.Branch); err != nil {
		return false, err
	}
	if err := saving.KeepAutosave(ctx, c.git(), w.Path, w.Branch, autosave, w.SaveTo); err != nil {
		return false, err
	}
	if saved, err = saving.RemoveWorktree(ctx, c.git(), w.Path, w.Branch, c.rt.checkout(id.TaskID), w.SaveTo); err != nil {
		return false, err
	}
	return saved, saving.DropAutosave(ctx, c.git(), autosave)
}

// recoverWorktree readies for a dispatch a worktree that is not as it was left. If its folder
// is gone or has moved, it is removed, which saves its edits for the next one to put back.
func (c *Call) recoverWorktree(id schemas.WorkID) error {
	// A removal that fails leaves the worktree as it was.
	_ = c.rt.awaitEffects(func(e decide.Effect) bool { return e.Work == id && e.Kind == decide.RemoveWorktree })
	w := c.rt.worktree(id)
	if w.State != projections.WorktreePresent {
		return nil
	}
	if !disk.Missing(w.Path) {
		_, err := worktrees.Relink(c.git(), w.Path)
		return err
	}
	_, err := c.detached().removeWorktree(id, decide.Removal{})
	return err
}
