package commands

import (
	"cmp"
	"fmt"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/git/unversioned"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

func (rt *Runtime) worktree(id schemas.WorkID) projections.Worktree {
	return store.View(rt.store, func(s *projections.State) projections.Worktree {
		return *cmp.Or(s.Worktree(id), &projections.Worktree{})
	})
}

func (rt *Runtime) checkout(id schemas.TaskID) string {
	return store.View(rt.store, func(s *projections.State) string { return s.Job(id).Checkout })
}

// makeWorktree carries out a WorktreeRequested, and returns its outcome for the
// caller to record. A new branch begins at base, and is then moved to rev.
func (c *Call) makeWorktree(id schemas.WorkID, checkout string, base schemas.Commit, rev string) (git.Tree, schemas.Event, error) {
	ctx, w := c.rt.life, c.rt.worktree(id)
	err := c.makeFolderFor(id, w.Path)
	var tree git.Tree
	if err == nil {
		tree, err = worktrees.Add(ctx, c.git(), w.Path, w.Branch, base, w.OwnsBranch)
	}
	// A branch that Git refused to make, since it exists, is not ours to delete.
	foreign := err != nil && strings.Contains(err.Error(), "'"+w.Branch+"'")
	if err == nil {
		err = worktrees.CheckOut(ctx, tree, rev, checkout)
	}
	var created schemas.WorktreeCreated
	if err == nil {
		created.HookNotRun, err = c.postCheckout(tree, checkout)
	}
	if err == nil && w.Restore && id.SubtaskID != schemas.IntegrationID {
		err = saving.Restore(ctx, tree, w.SavedRef)
	}
	// No agent works in one whose subtask is on a worker.
	if j, _ := c.rt.job(id); err == nil && id.SubtaskID != schemas.IntegrationID && !j.onWorker() {
		err = c.furnish(id, tree, checkout)
	}
	if err != nil {
		w.OwnsBranch = w.OwnsBranch || foreign
		return tree, c.discardWorktree(id, w, base), err
	}
	return tree, decide.On(id, created), nil
}

// furnish copies in what .worktreeinclude lists, and runs the set-up command,
// which ends if the work is stopped meanwhile.
func (c *Call) furnish(id schemas.WorkID, tree git.Tree, checkout string) error {
	setup := setupOf(c.rt.trustedSettings())
	if err := include.Copy(c.rt.life, tree, checkout); err != nil || setup.Command == nil {
		return err
	}
	noteFiles := unversioned.NoteSetUp(c.rt.life, tree)
	defer noteFiles()
	noteEdits := tree.NoteSetUpEdits(c.rt.life)
	defer noteEdits()
	ctx, cancel := c.rt.while(c.rt.life, id.TaskID, func(s *projections.State) bool { return s.Work(id) != nil && s.Work(id).Attempt != nil })
	defer cancel()
	started := c.record(func(*projections.State) decide.Events {
		return decide.Events{decide.On(id, schemas.WorktreeSetupStarted{Command: c.redactArgs(setup.Command)})}
	})
	if started == nil {
		return store.ErrStopping()
	}
	var result schemas.CheckResult
	var found *obstacle
	err := c.inConfinement(tree, setup, func(x *confined) { result, found = x.runAndExplain(ctx, started[0].Sequence, checkout) })
	if err != nil {
		return err
	}
	c.recordEvents(decide.On(id, schemas.WorktreeSetupEnded{CheckResult: result, Stopped: !result.Passed && ctx.Err() != nil}))
	if result.Passed {
		return nil
	}
	failure := schemas.Errorf(schemas.CodeSetupFailed, "the set-up command (%s) %s, so no agent was started", schemas.ShellLine(result.Command...), result.Ending()).
		Because(schemas.Cause{Kind: schemas.CauseSetupFailed})
	if found != nil {
		failure = failure.Because(found.cause)
	}
	failure.Details, failure.ExitCode = result.Output, result.ExitCode
	return failure
}

// discardWorktree leaves nothing of a worktree that was not finished.
func (c *Call) discardWorktree(id schemas.WorkID, w projections.Worktree, base schemas.Commit) schemas.Event {
	if err := worktrees.Discard(c.rt.life, c.git(), w.Path, w.Branch, base, !w.OwnsBranch); err != nil && c.rt.life.Err() == nil {
		c.rt.options.Log.Printf("discard the worktree of %s: %v", id, err)
	}
	return decide.On(id, schemas.WorktreeAbandoned{})
}

// savedRefOf names a ref that keeps work which would otherwise be lost.
func savedRefOf(id schemas.WorkID, sequence uint64) string {
	return fmt.Sprint(savedRefsOf(id), sequence)
}

func savedRefsOf(id schemas.WorkID) string {
	return saving.Refs + strings.TrimPrefix(branchOf(id), repo.BranchPrefix) + "/"
}

// settleWorktree leaves nothing of a worktree that an earlier daemon was making.
func (c *Call) settleWorktree(id schemas.WorkID) {
	base := store.View(c.rt.store, func(s *projections.State) schemas.Commit {
		return cmp.Or(s.Graph(id.TaskID), &projections.Graph{}).BaseCommit
	})
	if j, found := c.rt.job(id); found && j.graphBase != "" {
		base = j.graphBase
	} else if found && base == "" {
		base, _ = c.git().Checkout(j.checkout).Head(c.rt.life)
	}
	c.recordEvents(c.discardWorktree(id, c.rt.worktree(id), base))
}
