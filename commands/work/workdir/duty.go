package workdir

import (
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// briefPatchBytesMax keeps a reviewer's first prompt within one argument. It has the rest in its worktree.
const briefPatchBytesMax = 48 << 10

// prepareDuty puts a duty's own worktree at its commit. So a reviewer works on a
// copy, and nothing that it does there can reach what it reviews.
func prepareDuty(c *call.Call, j call.Work) (ready Prepared, err error) {
	commit := j.Duty.Commit
	ready.WorkPrepared = schemas.WorkPrepared{StartCommit: commit, BaseCommit: commit, Branch: j.Worktree.Branch}
	var tree git.Tree
	if j.Worktree.State == projections.WorktreeCreating {
		var outcome schemas.Event
		tree, outcome, err = MakeWorktree(c, j.ID, j.Checkout, commit, "HEAD")
		ready.Events = decide.Events{outcome}
	} else {
		tree, err = j.Tree(c.Git())
	}
	// A planner keeps its notes from one round to the next.
	if err == nil && j.Worktree.OwnsBranch && j.ID.SubtaskID != schemas.PlannerID {
		err = saving.StartOver(c.Life, tree, j.Worktree.Branch, commit, j.Checkout, call.SavedRefOf(j.ID, j.Attempt.Sequence))
	}
	if err == nil && j.Duty.Conflict != nil {
		err = meetConflict(c, j, tree)
	}

	return ready, err
}

// AddDiff completes a reviewer's brief with what only Git can tell.
func AddDiff(c *call.Call, brief *api.Brief) error {
	if brief.Review == nil {
		return nil
	}
	diff, err := c.Git().Diff(c.Life, brief.Review.BaseCommit, brief.Review.Commit, "", briefPatchBytesMax)
	diff.Patch = strings.ToValidUTF8(diff.Patch, "\uFFFD")
	brief.Review.Diff = &diff
	return err
}

// meetConflict repeats, in the resolver's worktree, the step that failed elsewhere.
func meetConflict(c *call.Call, j call.Work, tree git.Tree) (err error) {
	conflict := j.Duty.Conflict
	if j.Picks {
		_, _, err = merge.Pick(c.Life, tree, []schemas.Commit{conflict.Commit})
	} else {
		_, err = merge.Into(c.Life, tree, merge.Source{Name: string(conflict.SubtaskID), Commit: conflict.Commit})
	}
	return err
}
