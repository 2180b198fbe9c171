package commands

import (
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// followMove links the worktrees to a repository that has been moved or renamed, so that Git works in them again.
func (c *Call) followMove() {
	former, moved := c.rt.repo.MovedFrom()
	if !moved {
		return
	}
	c.rt.closeSessionsOf(former)
	if _, err := c.claimWorktreesFolder(); err != nil {
		c.rt.options.Log.Print(err)
	}
	c.rt.removeEmptyWorktreesFolder()
	for _, id := range view(c.rt, (*projections.State).PresentWorktrees) {
		if _, err := c.git().Relink(c.rt.worktree(id).Path); err != nil {
			c.rt.options.Log.Printf("link the worktree of %s: %v", id, err)
		}
	}
}

// closeSessionsOf ends the agents that were started before the repository moved. They cannot
// report from there and count as lost, yet would go on editing the worktrees of their successors.
func (rt *Runtime) closeSessionsOf(former repo.Repo) {
	inParallel(view(rt, (*projections.State).OpenIntents).Sessions, func(_ int, session projections.Session) {
		if session.Record.Worker != "" {
			return
		}
		host := sessions.Host{Dir: former.SessionDir(session.Record.ID), Handle: session.Host}
		if _, err := host.Close(rt.life, false, closeTimeoutDefault); err != nil {
			rt.options.Log.Printf("close %s: %v", session.Record.ID, err)
		}
	})
}

// recoverWorktree readies for a dispatch a worktree that is not as it was left. If its folder
// is gone or has moved, it is removed, which saves its edits for the next one to put back.
// The caller holds the work's lock.
func (c *Call) recoverWorktree(id schemas.WorkID) error {
	w := c.rt.worktree(id)
	if w.State != projections.WorktreePresent {
		return nil
	}
	if !git.Missing(w.Path) {
		_, err := c.git().Relink(w.Path)
		return err
	}
	_, _, err := c.detached().removeWorktree(id, closeTimeoutDefault)
	return err
}
