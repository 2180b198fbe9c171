package workdir

import (
	"cmp"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/git/unversioned"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// MakeWorktree carries out a WorktreeRequested, and returns its outcome for the
// caller to record. A new branch begins at base, and is then moved to rev.
func MakeWorktree(c *call.Call, id schemas.WorkID, checkout string, base schemas.Commit, rev string) (tree git.Tree, outcome schemas.Event, err error) {
	ctx, w := c.Life, c.WorktreeOf(id)
	defer func() {
		if err != nil {
			outcome = discardWorktree(c, id, w, base)
		}
	}()
	if err := makeFolderFor(c, id, w.Path); err != nil {
		return tree, outcome, err
	}
	if tree, err = worktrees.Add(ctx, c.Git(), w.Path, w.Branch, base, w.OwnsBranch); err != nil {
		// A branch that Git refused to make, since it exists, is not ours to delete.
		w.OwnsBranch = w.OwnsBranch || worktrees.BranchTaken(err, w.Branch)
		return tree, outcome, err
	}
	if err := worktrees.CheckOut(ctx, tree, rev, checkout); err != nil {
		return tree, outcome, err
	}
	var created schemas.WorktreeCreated
	created.HookNotRun, err = judge.PostCheckout(c, tree, checkout)
	if err != nil || id.Kind() == schemas.KindIntegrate {
		return tree, decide.On(id, created), err
	}
	if w.Restore {
		err = saving.Restore(ctx, tree, w.SavedRef)
	}
	// No agent works in one whose subtask is on a worker.
	if work, _ := c.WorkCopy(id); err == nil && work.Venue() != projections.OnWorker {
		err = setUp(c, id, tree, checkout)
	}
	return tree, decide.On(id, created), err
}

// setUp copies in what .worktreeinclude lists, and runs the set-up command,
// which ends if the work is stopped meanwhile.
func setUp(c *call.Call, id schemas.WorkID, tree git.Tree, checkout string) error {
	setup := config.SetupOf(config.TrustedSettings(c))
	if err := include.Copy(c.Life, tree, checkout); err != nil || setup.Command == nil {
		return err
	}
	noteFiles := unversioned.NoteSetUp(c.Life, tree)
	defer noteFiles()
	ctx, cancel := c.While(c.Life, id.TaskID, func(s *projections.State) bool { return s.Work(id) != nil && s.Work(id).Attempt != nil })
	defer cancel()
	started := c.Record(func(*projections.State) decide.Events {
		return decide.Events{decide.On(id, schemas.WorktreeSetupStarted{Command: c.RedactArgs(setup.Command)})}
	})
	if started == nil {
		return store.ErrStopping()
	}
	var result schemas.CheckResult
	var found *judge.Obstacle
	err := judge.InConfinement(c, tree, setup, func(x *judge.Confined) {
		result, found = x.RunAndExplain(ctx, judge.LogName(started[0].Sequence, setup.Name), checkout)
	})
	if err != nil {
		return err
	}
	c.RecordEvents(decide.On(id, schemas.WorktreeSetupEnded{CheckResult: result, Stopped: !result.Passed && ctx.Err() != nil}))
	if result.Passed {
		return nil
	}
	failure := schemas.Errorf(schemas.CodeSetupFailed, "the set-up command (%s) %s, so no agent was started", schemas.ShellLine(result.Command...), result.Ending()).
		Because(schemas.Cause{Kind: schemas.CauseSetupFailed})
	if found != nil {
		failure = failure.Because(found.Cause)
	}
	failure.Details, failure.ExitCode = result.Output, result.ExitCode
	return failure
}

// discardWorktree leaves nothing of a worktree that was not finished.
func discardWorktree(c *call.Call, id schemas.WorkID, w projections.Worktree, base schemas.Commit) schemas.Event {
	if err := worktrees.Discard(c.Life, c.Git(), w.Path, w.Branch, base, !w.OwnsBranch); err != nil && c.Life.Err() == nil {
		c.Log.Printf("discard the worktree of %s: %v", id, err)
	}
	return decide.On(id, schemas.WorktreeAbandoned{})
}

// SettleWorktree leaves nothing of a worktree that an earlier daemon was making.
func SettleWorktree(c *call.Call, id schemas.WorkID) {
	base := store.View(c.Store, func(s *projections.State) schemas.Commit {
		return cmp.Or(s.Graph(id.TaskID), &projections.Graph{}).BaseCommit
	})
	if w, found := c.WorkCopy(id); found && w.GraphBase != "" {
		base = w.GraphBase
	} else if found && base == "" {
		base, _ = c.Git().Checkout(w.Checkout).Head(c.Life)
	}
	c.RecordEvents(discardWorktree(c, id, c.WorktreeOf(id), base))
}
