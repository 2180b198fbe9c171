package workdir

import (
	"errors"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// AutosaveRefOf names the one ref that holds what was uncommitted in a worktree when its
// agent's last turn ended. The worktree's folder may not last, as in a container.
func AutosaveRefOf(id schemas.WorkID) string {
	return "refs/coordinate-agents/autosave/" + strings.TrimPrefix(call.BranchOf(id), repo.BranchPrefix)
}

// Autosave saves what is uncommitted in a session's worktree. It records no event, since
// it can be repeated or cut short at any point, and it does not take the work's lock.
func Autosave(c *call.Call, id schemas.SessionID) {
	session := c.SessionCopy(id)
	if work := session.WorkID(); work.TaskID != "" && session.Venue() == projections.InTerminal && c.WorktreeOf(work).Path == session.Record.Cwd {
		autosaveWork(c, work)
	}
}

func autosaveWork(c *call.Call, id schemas.WorkID) {
	ref := AutosaveRefOf(id)
	defer c.Locks.Lock(ref)()

	w := c.WorktreeOf(id)
	tree, err := c.CallerOf(id.TaskID).Git().Worktree(w.Path)
	// The last save stays if the folder is gone, and a removal saves for itself.
	if err != nil || w.State != projections.WorktreePresent {
		return
	}
	saveErr := saving.Autosave(c.Life, tree, w.Branch, ref)
	pinErr := PinShared(c.CallerOf(id.TaskID), id.TaskID)
	if err := errors.Join(saveErr, pinErr); err != nil && c.Life.Err() == nil {
		c.Log.Printf("autosave %s: %v", id, err)
	}
}
