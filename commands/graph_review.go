package commands

import (
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// graphReview decides on the integrated commit, once that is known to be
// exactly what was integrated.
func graphReview(c *Call, in schemas.GraphReviewInput) (out schemas.GraphReviewResult, err error) {
	review := schemas.TaskGraphReviewed{Feedback: in.Feedback, SubtaskIDs: in.SubtaskIDs}
	if review.Decision, err = c.verdict(in.Verdict); err != nil {
		return out, err
	}
	id, err := c.findGraph(in.TaskID)
	if err != nil {
		return out, err
	}
	integration := schemas.WorkID{TaskID: id, SubtaskID: schemas.IntegrationID}
	defer c.rt.lockWork(integration)()
	if c.earlier == nil {
		if review.AggregateCommit, err = c.recheckIntegration(integration); err != nil {
			return out, err
		}
	}
	events, err := c.act(func(s *projections.State) (decide.Events, error) { return decide.ReviewGraph(s, s.Graphs[id], review) })
	if err != nil {
		return out, err
	}
	if c.closeLater(events); review.Decision == schemas.ReviewApproved {
		c.rt.forgetCaller(id)
	}
	out.Graph = c.rt.graph(id).Graph
	out.Review = out.Graph.ReviewHistory[len(out.Graph.ReviewHistory)-1]
	return out, nil
}

// recheckIntegration returns the aggregate commit if its sources, its branch and
// its worktree are all as the integration left them.
func (c *Call) recheckIntegration(id schemas.WorkID) (schemas.Commit, error) {
	in, err := c.readIntegration(id, decide.CheckReview)
	if err != nil {
		return "", err
	}
	aggregate, w := in.last.AggregateCommit, c.rt.worktree(id)
	if in.tips[w.Branch] != aggregate {
		return "", decide.Stale(id.TaskID, "its branch is no longer at %s", aggregate.Short()).
			WithHint("to review the added commits too: coordinate-agents graph integrate %s --continue; without --continue they are set aside under a ref", id.TaskID)
	}
	if w.State != projections.WorktreePresent || git.Missing(w.Path) {
		return aggregate, nil
	}
	tree, err := c.git().Worktree(w.Path)
	if err != nil {
		return "", decide.Stale(id.TaskID, "%v", err).WithHint("%s", schemas.AsError(err).Hint)
	}
	status, err := tree.Status(c.rt.life)
	switch paths := git.Paths(status.Entries, nil); {
	case err != nil:
		return "", err
	case status.Head != aggregate:
		return "", decide.Stale(id.TaskID, "its worktree is no longer at %s", aggregate.Short()).WithHint("run \"git switch %s\" in %s", w.Branch, w.Path)
	case paths != nil:
		return "", dirty(paths, "the integration's worktree differs from commit %s in %s", aggregate.Short(), projections.List(paths)).
			WithHint("a review is of that exact commit: undo those changes in %s, or set them aside with \"coordinate-agents graph cleanup %s\"", w.Path, id)
	default:
		return aggregate, nil
	}
}
