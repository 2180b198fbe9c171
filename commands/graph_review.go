package commands

import (
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// graphReview decides on the integrated commit, once that is known to be
// exactly what was integrated.
func graphReview(c *Call, in api.GraphReviewInput) (out api.GraphReviewResult, err error) {
	review := schemas.TaskGraphReviewed{Feedback: in.Feedback, SubtaskIDs: in.SubtaskIDs}
	if review.Decision, err = c.remarked(in.Verdict, in.Remarks); err != nil {
		return out, err
	}
	id, _, err := c.onceOnGraph(in.TaskID, func(id schemas.TaskID) (decide.Events, error) {
		// A reviewer that uses this command means its verdict, and is held to its rounds all the same.
		if j, err := c.rt.jobOf(c.actor.SessionID, 0); err != nil || j.ID != (schemas.WorkID{TaskID: id, SubtaskID: schemas.ReviewerID}) {
			return c.reviewAsPerson(id, review, in.Remarks)
		}
		if len(in.Comments) > 0 {
			return nil, invalid("a run's reviewer gives no line comments").WithHint("say what to change, and where, with --feedback and --subtask")
		}
		return c.reviewAsAgent(0, review)
	})
	if err != nil {
		return out, err
	}
	return store.View(c.rt.store, func(s *projections.State) api.GraphReviewResult { return view.ReviewResult(s, s.Graph(id)) }), nil
}

func (c *Call) reviewAsPerson(id schemas.TaskID, review schemas.TaskGraphReviewed, remarks api.Remarks) (_ decide.Events, err error) {
	if err := c.refuseOwnAgents(id, "review its own graph unasked"); err != nil {
		return nil, err
	}
	integration := schemas.WorkID{TaskID: id, SubtaskID: schemas.IntegrationID}
	defer c.rt.holdWork(integration)()
	if review.AggregateCommit, err = c.recheckIntegration(integration); err != nil {
		return nil, err
	}
	graph := c.rt.graph(id).Graph
	reviewed := reading{id: id, base: graph.BaseCommit, commit: review.AggregateCommit, subtasks: graph.Subtasks, fallback: review.SubtaskIDs}
	if review.Comments, err = c.placeComments(reviewed, remarks); err != nil {
		return nil, err
	}
	return c.commit(func(s *projections.State) (decide.Events, error) { return decide.ReviewGraph(s, s.Graph(id), review) })
}

// giveVerdict is graphReview for the run's own reviewer, on the commit that it was given.
func giveVerdict(c *Call, in api.VerdictInput) (out api.VerdictResult, err error) {
	review := schemas.TaskGraphReviewed{Feedback: in.Feedback, SubtaskIDs: in.SubtaskIDs}
	if review.Decision, err = c.verdict(in.Verdict); err != nil {
		return out, err
	}
	events, err := c.reviewAsAgent(in.Round, review)
	if err != nil {
		return out, err
	}
	e, recorded, _ := decide.Find[schemas.TaskGraphReviewed](events)
	return api.VerdictResult{TaskID: e.TaskID, Review: projections.GraphReviewOf(e, recorded)}, nil
}

func (c *Call) reviewAsAgent(round int, review schemas.TaskGraphReviewed) (decide.Events, error) {
	return c.answer(schemas.Reviewer, round, func(j job) (decide.Events, error) {
		user, integration := c.rt.callerOf(j.ID.TaskID), schemas.WorkID{TaskID: j.ID.TaskID, SubtaskID: schemas.IntegrationID}
		defer c.rt.holdWork(integration)()
		// The reviewer reads a copy of its own, so the integration's worktree has no bearing.
		if _, err := user.recheckBranches(integration); err != nil {
			if schemas.HasCode(err, schemas.CodeStaleIntegration) { // Only a person can mend that, so the run must not wait for another verdict.
				c.record(func(s *projections.State) decide.Events {
					return decide.Fail(s, j.ID, j.attempt.Sequence, c.redactError(err), j.Left)
				})
			}
			return nil, err
		}
		review.AlteredPaths, review.Feedback = user.altered(j), c.secretsOf(j).maskValues(review.Feedback)
		return c.commit(func(s *projections.State) (decide.Events, error) {
			return decide.Verdict(s, j.ID, j.attempt.Sequence, review)
		})
	})
}

// altered lists the tracked files that a reviewer has changed in its own copy.
func (c *Call) altered(j job) []string {
	tree, err := j.tree(c.git())
	if err != nil {
		return nil
	}
	status, _ := tree.Status(c.rt.life) // a copy that cannot be read has no bearing on the commit
	paths := git.Paths(status.Entries, func(e git.Entry) bool { return e.Unstaged != '?' })
	if status.Head != "" && status.Head != j.duty.Commit {
		committed, _ := c.git().ChangedPaths(c.rt.life, j.duty.Commit, status.Head)
		paths = slices.Compact(slices.Sorted(slices.Values(append(paths, committed...))))
	}
	return paths[:min(len(paths), schemas.ListDefault)]
}

// recheckBranches returns the aggregate commit if its sources and its branch are as the integration left them.
func (c *Call) recheckBranches(id schemas.WorkID) (schemas.Commit, error) {
	in, err := c.readIntegration(id, decide.CheckReview)
	if err != nil {
		return "", err
	}
	aggregate := in.last.AggregateCommit
	if in.tips[branchOf(id)] == aggregate {
		return aggregate, nil
	}
	stale := decide.Stale(id.TaskID, "its branch is no longer at %s", aggregate.Short())
	if in.addedByHand() == "" {
		return "", stale.Because(schemas.Cause{Kind: schemas.CauseIntegrationAmended, TaskID: id.TaskID, Path: c.rt.worktree(id).Path, Commit: aggregate})
	}
	return "", stale.At(schemas.StageIntegrationMoved).
		Because(schemas.Cause{Kind: schemas.CauseIntegrationExtended, TaskID: id.TaskID})
}

// recheckIntegration is recheckBranches for a person, who may have read the work in the integration's worktree.
func (c *Call) recheckIntegration(id schemas.WorkID) (schemas.Commit, error) {
	aggregate, err := c.recheckBranches(id)
	if err != nil {
		return "", err
	}
	w := c.rt.worktree(id)
	if w.State != projections.WorktreePresent || disk.Missing(w.Path) {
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
		return "", dirty(paths, "the integration's worktree differs from commit %s in %s", aggregate.Short(), wording.List(paths)).
			WithHint("a review is of that exact commit: undo those changes in %s, or set them aside with \"coordinate-agents graph cleanup %s %s\"", w.Path, id.TaskID, id.SubtaskID)
	default:
		return aggregate, nil
	}
}
