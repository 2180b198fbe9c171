package integrate

import (
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// RecheckBranches returns the aggregate commit if its sources and its branch are as the integration left them.
func RecheckBranches(c *call.Call, id schemas.WorkID) (schemas.Commit, error) {
	in, err := readIntegration(c, id, decide.CheckReview)
	if err != nil {
		return "", err
	}
	aggregate := in.last.AggregateCommit
	if in.tip == aggregate {
		return aggregate, nil
	}
	stale := decide.Stale(id.TaskID, "its branch is no longer at %s", aggregate.Short())
	if in.addedByHand() == "" {
		return "", stale.Because(schemas.Cause{Kind: schemas.CauseIntegrationAmended, TaskID: id.TaskID, Path: c.WorktreeOf(id).Path, Commit: aggregate})
	}
	return "", stale.At(schemas.StageIntegrationMoved).
		Because(schemas.Cause{Kind: schemas.CauseIntegrationExtended, TaskID: id.TaskID})
}

// RecheckIntegration is RecheckBranches for a person, who may have read the work in the integration's worktree.
func RecheckIntegration(c *call.Call, id schemas.WorkID) (schemas.Commit, error) {
	aggregate, err := RecheckBranches(c, id)
	if err != nil {
		return "", err
	}
	w := c.WorktreeOf(id)
	if w.State != projections.WorktreePresent || disk.Missing(w.Path) {
		return aggregate, nil
	}
	tree, err := c.Git().Worktree(w.Path)
	if err != nil {
		return "", decide.Stale(id.TaskID, "%v", err).WithHint("%s", schemas.AsError(err).Hint)
	}
	status, err := tree.Status(c.Life)
	switch paths := git.Paths(status.Entries, nil); {
	case err != nil:
		return "", err
	case status.Head != aggregate:
		return "", decide.Stale(id.TaskID, "its worktree is no longer at %s", aggregate.Short()).WithHint("run \"git switch %s\" in %s", w.Branch, w.Path)
	case paths != nil:
		return "", call.Dirty(paths, "the integration's worktree differs from commit %s in %s", aggregate.Short(), wording.List(paths)).
			WithHint("a review is of that exact commit: undo those changes in %s, or set them aside with \"coordinate-agents graph cleanup %s %s\"", w.Path, id.TaskID, id.SubtaskID)
	default:
		return aggregate, nil
	}
}
