package commands

import (
	"cmp"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/land"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
)

// start lets the engine make its first pass, which settles from the facts every intent that the last daemon left open.
// It returns when that is done, so that the first answer is already true, or as soon as the journal turns out to take no writes.
func (server *Server) start() {
	d := server.daemon
	stall, settled := d.Store.NextStall(), make(chan struct{})
	d.Calls.Go(func() {
		defer close(settled)
		tidyUp(d.AsDaemon("daemon.settle"))
		server.started.Store(true)
		d.Watchers.Go(func() { d.Engine.Loop(d.Life) })
		_ = d.Engine.Drain(d.Life, func(e decide.Effect) bool { return e.Kind.Settles() || e.Kind == decide.RemoveWorktree })
	})
	select {
	case <-settled:
	case <-stall.Happened:
	}
}

// tidyUp deals with what no event tells of: the processes, locks and files of a daemon that was killed, and a move of the repository.
func tidyUp(c *call.Call) {
	c.Repository.EndLeftovers()
	checks.EndLeftovers(judge.CommandNotesDir(c))
	workdir.LeaveOriginal(c)
	if err := lend.EndLoans(c.Git()); err != nil {
		c.Log.Printf("take back a worktree: %v", err)
	}
	workdir.FollowMove(c)
	// This needs no journal, so it is done even on a full disk.
	if err := land.Settle(c.Life, c.Git()); err != nil {
		c.Log.Printf("put the checkout back: %v", err)
	}
	config.IgnoreBusDir(c)
	judge.RemoveLeftoverTrial(c)
	left := store.View(c.Store, func(s *projections.State) []decide.Due { return decide.Pending(s, decide.Daemon{Opened: s.Sequence}) })
	for _, due := range left {
		// An agent that lives on in the worktree may hold Git's locks itself.
		reused := due.Kind == decide.WithdrawLaunch && store.View(c.Store, func(s *projections.State) bool { return s.Session(due.Session) != nil })
		cutShort := due.Kind.Is(decide.WithdrawLaunch, decide.SettleCommit, decide.SettleIntegrate, decide.DiscardWorktree, decide.RemoveWorktree)
		if w := c.WorktreeOf(due.Work); cutShort && !reused && w.Path != "" {
			worktrees.RemoveLocks(c.Git(), w.Path, "refs/heads/"+w.Branch, cmp.Or(w.SaveTo, "refs/heads/"+w.Branch))
		}
	}
	if slices.ContainsFunc(left, func(due decide.Due) bool {
		return due.Kind.Is(decide.WithdrawLaunch, decide.SettleCommit, decide.SettleChecks)
	}) {
		judge.RemoveLeftoverTemporaries(c)
	}
	if slices.ContainsFunc(left, func(due decide.Due) bool { return due.Kind == decide.AdoptSession }) {
		_ = venue.LinkExecutable(c) // If this fails, the sessions keep the link that they had.
	}
}
