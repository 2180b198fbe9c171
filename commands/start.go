package commands

import (
	"cmp"
	"slices"

	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/land"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
)

// start lets the engine make its first pass, which settles from the facts every intent that the last daemon left open.
// It returns when that is done, so that the first answer is already true, or as soon as the journal turns out to take no writes.
func (server *Server) start() {
	rt := server.rt
	stall, settled := rt.store.NextStall(), make(chan struct{})
	rt.calls.Go(func() {
		defer close(settled)
		rt.own("daemon.settle").tidyUp()
		server.started.Store(true)
		rt.watchers.Go(func() { rt.engine.Loop(rt.life) })
		_ = rt.engine.Drain(rt.life, func(e decide.Effect) bool { return e.Kind.Settles() || e.Kind == decide.RemoveWorktree })
	})
	select {
	case <-settled:
	case <-stall.Happened:
	}
}

// tidyUp deals with what no event tells of: the processes, locks and files of a daemon that was killed, and a move of the repository.
func (c *Call) tidyUp() {
	rt := c.rt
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
	left := store.View(rt.store, func(s *projections.State) []decide.Due { return decide.Pending(s, decide.Daemon{Opened: s.Sequence}) })
	for _, due := range left {
		// An agent that lives on in the worktree may hold Git's locks itself.
		reused := due.Kind == decide.WithdrawLaunch && store.View(rt.store, func(s *projections.State) bool { return s.Session(due.Session) != nil })
		cutShort := due.Kind.Is(decide.WithdrawLaunch, decide.SettleCommit, decide.SettleIntegrate, decide.DiscardWorktree, decide.RemoveWorktree)
		if w := rt.worktree(due.Work); cutShort && !reused && w.Path != "" {
			worktrees.RemoveLocks(c.git(), w.Path, "refs/heads/"+w.Branch, cmp.Or(w.SaveTo, "refs/heads/"+w.Branch))
		}
	}
	if slices.ContainsFunc(left, func(due decide.Due) bool {
		return due.Kind.Is(decide.WithdrawLaunch, decide.SettleCommit, decide.SettleChecks)
	}) {
		rt.removeLeftoverTemporaries()
	}
	if slices.ContainsFunc(left, func(due decide.Due) bool { return due.Kind == decide.AdoptSession }) {
		_ = rt.linkExecutable() // If this fails, the sessions keep the link that they had.
	}
}
