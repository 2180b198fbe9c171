package commands

import (
	"cmp"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// briefPatchBytesMax keeps a reviewer's first prompt within one argument. It has the rest in its worktree.
const briefPatchBytesMax = 48 << 10

// prepareDuty puts a duty's own worktree at its commit. So a reviewer works on a
// copy, and nothing that it does there can reach what it reviews.
func (c *Call) prepareDuty(j job) (ready prepared, err error) {
	commit := j.duty.Commit
	ready.WorkPrepared = schemas.WorkPrepared{StartCommit: commit, BaseCommit: commit, Branch: j.Worktree.Branch}
	var tree git.Tree
	if j.Worktree.State == projections.WorktreeCreating {
		var outcome schemas.Event
		tree, outcome, err = c.makeWorktree(j.ID, j.checkout, commit, "HEAD")
		ready.events = decide.Events{outcome}
	} else {
		tree, err = j.tree(c.git())
	}
	// A planner keeps its notes from one round to the next.
	if err == nil && j.Worktree.OwnsBranch && j.ID.SubtaskID != schemas.PlannerID {
		err = saving.StartOver(c.rt.life, tree, j.Worktree.Branch, commit, j.checkout, savedRefOf(j.ID, j.attempt.Sequence))
	}
	if err == nil && j.duty.Conflict != nil {
		err = c.meetConflict(j, tree)
	}
	if err == nil && j.ID.SubtaskID == schemas.ReviewerID {
		_, err = c.recheckBranches(schemas.WorkID{TaskID: j.ID.TaskID, SubtaskID: schemas.IntegrationID})
	}
	return ready, err
}

// addDiff completes a reviewer's brief with what only Git can tell.
func (c *Call) addDiff(brief *api.Brief) error {
	if brief.Review == nil {
		return nil
	}
	diff, err := c.git().Diff(c.rt.life, brief.Review.BaseCommit, brief.Review.Commit, "", briefPatchBytesMax)
	diff.Patch = strings.ToValidUTF8(diff.Patch, "\uFFFD")
	brief.Review.Diff = &diff
	return err
}

// answer has give deal with a planner's or a reviewer's answer to its assignment, and returns the events.
func (c *Call) answer(role schemas.Role, round int, give func(job) (decide.Events, error)) (decide.Events, error) {
	return c.once(func() (decide.Events, error) {
		j, err := c.rt.jobOf(c.actor.SessionID, round)
		if err := cmp.Or(c.checkRole(role), err); err != nil {
			return nil, err
		}
		if round == 0 {
			if err := c.checkTold(j); err != nil {
				return nil, err
			}
		}
		return c.takeAnswer(j, func(j job) (decide.Events, error) {
			if !j.attempt.Prepared {
				return nil, notHandedOver(j)
			}
			return give(j)
		})
	})
}

func notHandedOver(j job) error {
	return badEvidence("round %d has not been handed to you yet", j.Record.Round).WithHint("wait until you are told of it")
}
