package jobs

import (
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// checkImportedCommit refuses to approve a report that only the Node program has seen, and whose commit Git lacks.
func checkImportedCommit(c *call.Call, id schemas.TaskID) error {
	j, _ := c.WorkCopy(schemas.WorkID{TaskID: id})
	if n := len(j.Record.Evidence); j.Phase != projections.Succeeded || !j.Record.Evidence[n-1].Imported {
		return nil
	}
	if claimed := j.Record.ImplementationCommit; claimed != "" {
		if found, _ := c.Git().Checkout(j.Checkout).Resolve(c.Life, string(claimed)); found != "" {
			return nil
		}
	}
	return call.BadEvidence("the imported report on %s names no commit that this repository has", id).
		WithHint("fetch that commit, or request changes and dispatch the task again").About(j.ID)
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
	j, _ := c.WorkCopy(schemas.WorkID{TaskID: id})
	review.Commit = j.Record.ImplementationCommit
	if review.Commit == "" && len(remarks.Comments) > 0 {
		return schemas.Errorf(schemas.CodeTaskStateConflict, "%s has no reported commit to comment on", id).
			WithHint("see where it stands: coordinate-agents task status %s", id)
	}
	if review.Commit == "" {
		return nil
	}
	comments, err := placeComments(c, reading{id: id, base: j.BaseCommit, commit: review.Commit}, remarks)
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
