package jobs

import (
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/integrate"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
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
		if w, err := c.WorkOf(c.Actor.SessionID, 0); err != nil || w.ID.TaskID != id || w.ID.Kind() != schemas.KindReview {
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

// checkImportedCommit refuses to approve a report that only the Node program has seen, and whose commit Git lacks.
func checkImportedCommit(c *call.Call, id schemas.TaskID) error {
	w, _ := c.WorkCopy(schemas.WorkID{TaskID: id})
	if n := len(w.Record.Evidence); w.Phase != projections.Succeeded || !w.Record.Evidence[n-1].Imported {
		return nil
	}
	if claimed := w.Record.ImplementationCommit; claimed != "" {
		if found, _ := c.Git().Checkout(w.Checkout).Resolve(c.Life, string(claimed)); found != "" {
			return nil
		}
	}
	return call.BadEvidence("the imported report on %s names no commit that this repository has", id).
		WithHint("fetch that commit, or request changes and dispatch the task again").About(w.ID)
}

// checkVerdict checks a reviewer's input.
func checkVerdict(c *call.Call, in api.Verdict) (schemas.Decision, error) {
	if c.InCheck() || store.View(c.Store, func(s *projections.State) bool {
		session := s.Session(c.Actor.SessionID)
		return session != nil && (session.Implements || session.Record.Role == schemas.Implementer)
	}) {
		return "", schemas.Errorf(schemas.CodeRoleForbidden, "an implementer's session cannot review, and nor can one that it opened").WithHint("report with \"coordinate-agents done\", and leave the review to the reviewer")
	}
	decision := schemas.Decision(strings.ToUpper(strings.ReplaceAll(strings.TrimSpace(in.Decision), "-", "_")))
	if !slices.Contains(decision.Values(), decision) {
		return "", call.Invalid("%s is no decision%s", document.Quote(in.Decision), document.DidYouMean(in.Decision, decision.Values())).WithHint("use --decision REVIEW_APPROVED or --decision CHANGES_REQUESTED")
	}
	if decision == schemas.ChangesRequested && strings.TrimSpace(in.Feedback) == "" {
		return "", call.Invalid("CHANGES_REQUESTED needs feedback").WithHint("say what to change with --feedback or --feedback-file")
	}
	return decision, schemas.CheckText("the feedback", in.Feedback, schemas.TextBytesMax)
}

// TaskReview decides on a task's reported commit.
func TaskReview(c *call.Call, in api.TaskReviewInput) (out api.TaskReviewResult, err error) {
	review := schemas.TaskReviewed{Feedback: in.Feedback}
	if review.Decision, err = remarked(c, in.Verdict, in.Remarks); err != nil {
		return out, err
	}
	if review.Evidence, err = reviewEvidence(c, in.Evidence); err != nil {
		return out, err
	}
	id, events, err := onceOnTask(c, in.TaskID, func(id schemas.TaskID) (decide.Events, error) {
		if err := readReported(c, id, &review, in.Remarks); err != nil {
			return nil, err
		}
		return c.Commit(func(s *projections.State) (decide.Events, error) { return decide.ReviewTask(s, s.Task(id), review) })
	})
	if err != nil {
		return out, err
	}
	e, recorded, _ := decide.Find[schemas.TaskReviewed](events)
	return api.TaskReviewResult{Task: taskRecord(c, id), Review: projections.ReviewOf(e, recorded)}, nil
}

// readReported completes a review with the commit that it is about, and with its comments on that commit's lines.
func readReported(c *call.Call, id schemas.TaskID, review *schemas.TaskReviewed, remarks api.Remarks) error {
	if review.Decision == schemas.ReviewApproved {
		if err := checkImportedCommit(c, id); err != nil {
			return err
		}
	}
	w, _ := c.WorkCopy(schemas.WorkID{TaskID: id})
	review.Commit = w.Record.ImplementationCommit
	if review.Commit == "" && len(remarks.Comments) > 0 {
		return schemas.Errorf(schemas.CodeTaskStateConflict, "%s has no reported commit to comment on", id).
			WithHint("see where it stands: coordinate-agents task status %s", id)
	}
	if review.Commit == "" {
		return nil
	}
	comments, err := placeComments(c, reading{id: id, base: w.BaseCommit, commit: review.Commit}, remarks)
	review.Feedback = projections.WithComments(review.Feedback, comments)
	return err
}

// reviewEvidence checks and redacts the object that a reviewer attaches.
func reviewEvidence(c *call.Call, evidence schemas.Raw) (schemas.Raw, error) {
	if len(evidence) == 0 {
		return nil, nil
	}
	if evidence.Kind() != '{' || evidence.Compact() != nil {
		return nil, call.Invalid("the evidence must be a JSON object")
	}
	if err := schemas.CheckText("the evidence", string(evidence), schemas.TextBytesMax); err != nil {
		return nil, err
	}
	masked := schemas.Raw(c.Redact(string(evidence)))
	if masked.IsValid() {
		return masked, nil
	}
	return schemas.Marshal(map[string]string{"redacted": string(masked)})
}
