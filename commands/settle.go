package commands

import (
	"cmp"
	"context"
	"slices"
	"time"

	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/land"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// settle closes, from facts, every intent that the last daemon left open. It
// adopts what lives and marks what died; it starts no agent and types nothing. It
// returns when that is done, so that the first answer is already true, or as
// soon as the journal turns out to take no writes.
func (rt *Runtime) settle() {
	stalled, settled := rt.nextStall(), make(chan struct{})
	rt.effects.Go(func() {
		defer close(settled)
		c := rt.own("daemon.settle")
		rt.git.EndLeftovers()
		checks.EndLeftovers(rt.commandNotesDir())
		c.leaveOriginal()
		if err := lend.EndLoans(c.git()); err != nil {
			rt.options.Log.Printf("take back a worktree: %v", err)
		}
		c.followMove()
		// This needs no journal, so it is done even on a full disk.
		if err := land.Settle(rt.life, c.git()); err != nil {
			rt.options.Log.Printf("put the checkout back: %v", err)
		}
		rt.ignoreBusDir()
		open := read(rt, (*projections.State).OpenIntents)
		if len(open.CheckDirs)+len(open.Commits)+len(open.Worktrees) > 0 {
			rt.removeLeftoverTemporaries()
		}
		for _, id := range slices.Concat(open.Commits, open.Worktrees, open.InWorktrees) {
			if w := rt.worktree(id); w.Path != "" {
				worktrees.RemoveLocks(c.git(), w.Path, "refs/heads/"+w.Branch, cmp.Or(w.SaveTo, "refs/heads/"+w.Branch))
			}
		}
		c.record(decide.AfterRestart)
		for _, dir := range open.CheckDirs {
			c.endChecks(dir, decide.Checked{Interrupted: true})
		}
		for _, id := range open.Landings {
			c.settleLanding(id)
		}
		inParallel(open.Commits, func(_ int, id schemas.WorkID) { c.settleCommit(id) })
		inParallel(open.Sessions, func(_ int, session projections.Session) { c.adopt(session) })
		inParallel(open.Worktrees, func(_ int, id schemas.WorkID) { c.settleWorktree(id) })
		for _, session := range open.Sessions {
			rt.enforceTimeLimit(session.WorkID())
		}
		for _, id := range open.OnBus {
			rt.enforceTimeLimit(id)
		}
		for _, id := range open.Unchecked {
			rt.startChecks(id)
		}
		for _, id := range open.Workspaces {
			rt.settleWorkspace(id)
		}
		for _, id := range open.Graphs {
			rt.enforceDeadline(id)
			rt.watchOverlaps(id)
		}
		if open.Sessions != nil {
			_ = rt.linkExecutable() // on failure they keep the link that they had
		}
	})
	select {
	case <-settled:
	case <-stalled.happened:
	}
}

// settleCommit finishes a report for which a commit was being made. The commit
// is made only if changes are still uncommitted, so never twice.
func (c *Call) settleCommit(id schemas.WorkID) {
	defer c.rt.lockWork(id)()
	j, _ := c.rt.job(id)
	if j.assignment.Committing == nil {
		return
	}
	if c.hasCommitHooks(j.checkout) {
		c.removeScratch(c.draftPath(id))
	}
	v := verifier{Call: c, job: j, report: *j.assignment.Committing, committing: true}
	var err error
	v.tree, err = j.tree(c.git())
	if err == nil {
		err = v.look()
	}
	if err == nil {
		err = v.commitForAgent()
	}
	_ = v.conclude(err)
}

// adopt takes over a session that the journal knows as live.
func (c *Call) adopt(session projections.Session) {
	rt, id := c.rt, session.Record.ID
	var orphans []string
	for _, input := range session.Queued {
		orphans = append(orphans, input.ID)
	}
	if session.Record.Worker != "" {
		// Its worker's beats say the rest, and stop one that is to close.
		rt.pool.Lock()
		defer rt.pool.Unlock()
		rt.pool.orphans[id] = orphans
		return
	}
	// A host that does not answer in time is taken to live: silence is not exit.
	look, cancel := context.WithTimeout(rt.life, 2*time.Second)
	status, err := rt.host(id).Status(look)
	cancel()
	if err == nil && !status.State.Live() {
		if final, err := rt.host(id).Watch(rt.life, nil); err == nil {
			c.sessionEnded(id, final)
		}
		return
	}
	if err == nil && status.PID != 0 {
		c.observe(id, status, orphans)
	}
	c.settleHeldReport(id)
	rt.watchHost(id, orphans)
	if session.Closing {
		c.closeInBackground(id)
	}
}

// settleWorktree undoes a making, and finishes a removal.
func (c *Call) settleWorktree(id schemas.WorkID) {
	defer c.rt.lockWork(id)()
	switch w := c.rt.worktree(id); w.State {
	case projections.WorktreeCreating:
		base := read(c.rt, func(s *projections.State) schemas.Commit {
			if g := s.Graphs[id.TaskID]; g != nil {
				return g.BaseCommit
			}
			return ""
		})
		if j, found := c.rt.job(id); found && j.graphBase != "" {
			base = j.graphBase
		} else if found && base == "" {
			base, _ = c.git().Checkout(j.checkout).Head(c.rt.life)
		}
		c.recordEvents(c.discardWorktree(id, w, base))
	case projections.WorktreeRemoving:
		_, _ = c.finishRemoval(id, closeTimeoutDefault) // which records a refusal
	}
}
