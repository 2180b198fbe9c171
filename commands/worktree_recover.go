package commands

import (
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// recoverWorktree readies for a dispatch a worktree that is not as it was left. If its folder
// is gone or has moved, it is removed, which saves its edits for the next one to put back.
// The caller holds the work's lock.
func (c *Call) recoverWorktree(id schemas.WorkID) error {
	w := c.rt.worktree(id)
	if w.State != projections.WorktreePresent {
		return nil
	}
	if !disk.Missing(w.Path) {
		_, err := worktrees.Relink(c.git(), w.Path)
		return err
	}
	_, _, err := c.detached().removeWorktree(id, closeTimeoutDefault)
	return err
}
