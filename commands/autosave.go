package commands

import (
	"errors"
	"strings"

	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// autosaveRefOf names the one ref that holds what was uncommitted in a worktree when its
// agent's last turn ended. The worktree's folder may not last, as in a container.
func autosaveRefOf(id schemas.WorkID) string {
	return "refs/coordinate-agents/autosave/" + strings.TrimPrefix(branchOf(id), repo.BranchPrefix)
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
	session := rt.sessionCopy(id)
	work = session.WorkID()
	return work, work.TaskID != "" && session.Record.Worker == "" && rt.worktree(work).Path == session.Record.Cwd
}
