package workdir

import (
	"cmp"
	"os"
	"path/filepath"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// RemoveWorktree closes the sessions in a worktree in which nothing runs, saves what is uncommitted and removes it.
func RemoveWorktree(c *call.Call, id schemas.WorkID, terms decide.Removal) (savedRef string, err error) {
	since := c.Store.Sequence() + 1
	_, refusals, err := RequestRemovals(c, []schemas.WorkID{id}, terms)
	if err := cmp.Or(err, refusals[id]); err != nil {
		return "", err
	}
	_, savedRef, err = AwaitRemoval(c, id, since)
	return savedRef, err
}

// RequestRemovals asks for the removal of worktrees, and says why not for those that cannot be removed.
func RequestRemovals(c *call.Call, ids []schemas.WorkID, terms decide.Removal) (decide.Events, map[schemas.WorkID]error, error) {
	refusals := map[schemas.WorkID]error{}
	for _, id := range ids {
		if !terms.ForIntegration { // An integration has the queue that the removal needs.
			awaitEarlierRemoval(c, id)
		}
		refusals[id] = checkRemovable(c, id)
	}
	events, err := c.Commit(func(s *projections.State) (events decide.Events, _ error) {
		for _, id := range ids {
			if refusals[id] == nil {
				events = append(events, decide.RequestRemoval(s, id, call.SavedRefOf(id, s.Sequence+1), terms)...)
			}
		}
		return events, nil
	})
	return events, refusals, err
}

// awaitEarlierRemoval waits for a removal that is under way. One that fails leaves the worktree as it was.
func awaitEarlierRemoval(c *call.Call, id schemas.WorkID) {
	if w := c.WorktreeOf(id); w.State == projections.WorktreeRemoving {
		_, _, _ = AwaitRemoval(c, id, w.Sequence)
	}
}

// checkRemovable looks again at what was refused before, so that a second refusal records nothing.
func checkRemovable(c *call.Call, id schemas.WorkID) error {
	w := c.WorktreeOf(id)
	if w.State != projections.WorktreePresent || disk.Missing(w.Path) {
		return nil
	}
	if _, err := worktrees.Relink(c.Git(), w.Path); err != nil {
		return err
	}
	if _, err := c.Git().Worktree(w.Path); err != nil || w.Kept == nil {
		return err
	}
	return saving.CheckRemovable(c.Life, c.Git(), w.Path, c.CheckoutOf(id.TaskID))
}

// AwaitRemoval waits for a worktree's removal, and says how one ended that was asked for at or after a sequence.
func AwaitRemoval(c *call.Call, id schemas.WorkID, since uint64) (removed bool, savedRef string, err error) {
	err = c.AwaitEffects(func(e decide.Effect) bool {
		return e.Work == id && e.Sequence >= since && e.Kind.Is(decide.RemoveWorktree, decide.CloseSession)
	})
	switch w := c.WorktreeOf(id); {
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

// FinishRemoval carries out a WorktreeRemovalRequested, once the sessions in the worktree have ended.
func FinishRemoval(c *call.Call, id schemas.WorkID) error {
	w := c.WorktreeOf(id)
	saved, err := saveAndRemove(c, id, w)
	if err != nil {
		c.RecordEvents(decide.On(id, schemas.WorktreeKept{Error: c.RedactError(err)}))
		return err
	}
	// Any other graph may be making a worktree in its folder.
	if store.View(c.Store, func(s *projections.State) bool { g := s.Graph(id.TaskID); return g != nil && g.Approved() }) {
		_ = os.Remove(filepath.Dir(w.Path)) // if that was its last
	}
	var removed schemas.WorktreeRemoved
	if saved {
		removed.SavedRef = w.SaveTo
	}
	c.RecordEvents(decide.On(id, removed))
	return nil
}

// saveAndRemove removes a worktree, and leaves what was uncommitted in it under w.SaveTo.
// If its folder is gone, that is the last autosave.
func saveAndRemove(c *call.Call, id schemas.WorkID, w projections.Worktree) (saved bool, err error) {
	ctx, autosave := c.Life, AutosaveRefOf(id)
	defer c.Locks.Lock(autosave)()
	if err := worktrees.Readopt(ctx, c.Git(), w.Path, w.Branch); err != nil {
		return false, err
	}
	if err := saving.KeepAutosave(ctx, c.Git(), w.Path, w.Branch, autosave, w.SaveTo); err != nil {
		return false, err
	}
	if saved, err = saving.RemoveWorktree(ctx, c.Git(), w.Path, w.Branch, c.CheckoutOf(id.TaskID), w.SaveTo); err != nil {
		return false, err
	}
	return saved, saving.DropAutosave(ctx, c.Git(), autosave)
}

// RecoverWorktree readies for a dispatch a worktree that is not as it was left. If its folder
// is gone or has moved, it is removed, which saves its edits for the next one to put back.
func RecoverWorktree(c *call.Call, id schemas.WorkID) error {
	awaitEarlierRemoval(c, id)
	w := c.WorktreeOf(id)
	if w.State != projections.WorktreePresent {
		return nil
	}
	if !disk.Missing(w.Path) {
		_, err := worktrees.Relink(c.Git(), w.Path)
		return err
	}
	_, err := RemoveWorktree(c.Detached(), id, decide.Removal{})
	return err
}
