package jobs

import (
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/integrate"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// GraphReview decides on the integrated commit, once that is known to be
// exactly what was integrated.
func GraphReview(c *call.Call, in api.GraphReviewInput) (out api.GraphReviewResult, err error) {
	review := schemas.TaskGraphReviewed{Feedback: in.Feedback, SubtaskIDs: in.SubtaskIDs}
	if review.Decision, err = remarked(c, in.Verdict, in.Remarks); err != nil {
		return out, err
	}
	id, _, err := onceOnGraph(c, in.TaskID, func(id schemas.TaskID) (decide.Events, error) {
		// A reviewer that uses this command means its verdict, and is held to its rounds all the same.
		if j, err := c.WorkOf(c.Actor.SessionID, 0); err != nil || j.ID != (schemas.WorkID{TaskID: id, SubtaskID: schemas.ReviewerID}) {
			return reviewAsPerson(c, id, review, in.Remarks)
		}
		if len(in.Comments) > 0 {
			return nil, call.Invalid("a run's reviewer gives no line comments").WithHint("say what to change, and where, with --feedback and --subtask")
		}
		return reviewAsAgent(c, 0, review)
	})
	if err != nil {
		return out, err
	}
	return store.View(c.Store, func(s *projections.State) api.GraphReviewResult { return view.ReviewResult(s, s.Graph(id)) }), nil
}

func reviewAsPerson(c *call.Call, id schemas.TaskID, review schemas.TaskGraphReviewed, remarks api.Remarks) (_ decide.Events, err error) {
	if err := c.RefuseOwnAgents(id, "review its own graph unasked"); err != nil {
		return nil, err
	}
	integration := schemas.WorkID{TaskID: id, SubtaskID: schemas.IntegrationID}
	defer c.HoldWork(integration)()
	if review.AggregateCommit, err = integrate.RecheckIntegration(c, integration); err != nil {
		return nil, err
	}
	graph := graphRecord(c, id).Graph
	reviewed := reading{id: id, base: graph.BaseCommit, commit: review.AggregateCommit, subtasks: graph.Subtasks, fallback: review.SubtaskIDs}
	if review.Comments, err = placeComments(c, reviewed, remarks); err != nil {
		return nil, err
	}
	return c.Commit(func(s *projections.State) (decide.Events, error) { return decide.ReviewGraph(s, s.Graph(id), review) })
}
