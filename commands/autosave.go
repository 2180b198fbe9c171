package commands

import (
	"errors"
	"strings"

	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// autosaveRefOf names the one ref that holds what was uncommitted in a worktree when its
// agent's last turn ended. The worktree's folder may not last, as in a container.
func autosaveRefOf(id schemas.WorkID) string {
	return "refs/coordinate-agents/autosave/" + strings.TrimPrefix(branchOf(id), repo.BranchPrefix)
}

// autosaveLater is autosave in the background. Of the turns that end meanwhile, one waits to be saved next.
func (rt *Runtime) autosaveLater(id schemas.SessionID) {
	work, found := rt.worktreeOf(id)
	if !found {
		return
	}
	if _, waiting := rt.autosavesDue.LoadOrStore(work, true); !waiting {
		rt.effects.Go(func() { rt.autosaveWork(work) })
	}
}

// autosave saves what is uncommitted in a session's worktree. It records no event, since
// it can be repeated or cut short at any point, and it does not take the work's lock.
func (rt *Runtime) autosave(id schemas.SessionID) {
	if work, found := rt.worktreeOf(id); found {
		rt.autosaveWork(work)
	}
}

func (rt *Runtime) autosaveWork(id schemas.WorkID) {
	ref := autosaveRefOf(id)
	defer rt.locks.lock(ref)()
	rt.autosavesDue.Delete(id)
	w := rt.worktree(id)
	tree, err := rt.callerOf(id.TaskID).git().Worktree(w.Path)
	// The last save stays if the folder is gone, and a removal saves for itself.
	if err != nil || w.State != projections.WorktreePresent {
		return
	}
	if err := errors.Join(saving.Autosave(rt.life, tree, w.Branch, ref), rt.callerOf(id.TaskID).pin(id.TaskID)); err != nil && rt.life.Err() == nil {
		rt.options.Log.Printf("autosave %s: %v", id, err)
	}
}

// worktreeOf finds the work in whose worktree, on this machine, a session runs.
func (rt *Runtime) worktreeOf(id schemas.SessionID) (work schemas.WorkID, found bool) {
	session := read(rt, func(s *projections.State) projections.Session { return *s.Sessions[id] })
	work = session.WorkID()
	return work, work.TaskID != "" && session.Record.Worker == "" && rt.worktree(work).Path == session.Record.Cwd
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
