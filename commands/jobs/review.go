package jobs

import (
	"cmp"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/trace"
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

// quotedLineBytesMax is how much of a commented line is kept.
const quotedLineBytesMax = 400

// remarked checks a person's review, for which line comments are feedback enough.
func remarked(c *call.Call, verdict api.Verdict, remarks api.Remarks) (schemas.Decision, error) {
	if len(remarks.Comments) > schemas.CommentsMax {
		return "", schemas.Errorf(schemas.CodeInputTooLarge, "%d comments are over the limit of %d", len(remarks.Comments), schemas.CommentsMax).WithHint("say what they share in the feedback")
	}
	for _, comment := range remarks.Comments {
		verdict.Feedback += comment.Body
		if comment.Path == "" || comment.Line < 1 || strings.TrimSpace(comment.Body) == "" {
			return "", call.Invalid("a comment needs a path, a line from 1 on, and a body").WithHint(`give each as {"path": "a.go", "line": 7, "body": "…"}, with "old": true for a line that was removed`)
		}
	}
	decision, err := checkVerdict(c, verdict)
	if err == nil && decision == schemas.ReviewApproved && len(remarks.Comments) > 0 {
		return "", call.Invalid("line comments ask for changes, and after an approval no agent would read them").WithHint("use --decision CHANGES_REQUESTED, or leave them out")
	}
	return decision, err
}

// reading is the commit under review, with the one that its diff starts from.
type reading struct {
	id           schemas.TaskID
	base, commit schemas.Commit
	// subtasks may get comments, and fallback those that none has a claim to. A task has neither.
	subtasks []api.Subtask
	fallback []schemas.SubtaskID
}

// placeComments adds to each comment its line and its subtasks, once the commit
// that the reviewer read is known to be the one under review.
func placeComments(c *call.Call, r reading, remarks api.Remarks) (comments []schemas.RoutedComment, err error) {
	if read := cmp.Or(remarks.Commit, c.LastShown(call.DiffSubject(r.id))); read != "" && (len(read) < 7 || !strings.HasPrefix(string(r.commit), read)) {
		return nil, schemas.Errorf(schemas.CodeStaleIntegration, "the commit under review in %s is %s, and not %s", r.id, r.commit.Short(), document.Quote(read)).
			WithHint("read it with \"coordinate-agents task diff %s\", then decide again", r.id)
	}
	c.NoteShown(call.DiffSubject(r.id), "") // Whoever asks for changes knows that another commit will come.
	tracer := trace.New(c.Life, c.Git())
	for _, comment := range remarks.Comments {
		line, err := tracer.Shown(r.base, r.commit, comment)
		if err != nil {
			return nil, err
		}
		text, found := tracer.Text(line)
		if !found {
			return nil, call.Invalid("commit %s has no line %d of text in %s", line.Commit.Short(), comment.Line, document.Quote(comment.Path)).
				WithHint("comment on a line that \"coordinate-agents task diff %s\" shows", r.id)
		}
		text = c.Redact(strings.TrimSuffix(text, "\r"))
		routed := schemas.RoutedComment{
			Path: comment.Path, Line: comment.Line, Old: comment.Old, Body: comment.Body,
			Text: strings.ToValidUTF8(text[:min(len(text), quotedLineBytesMax)], ""),
		}
		if routed.SubtaskIDs, err = r.owners(tracer, line, comment.Old); err != nil {
			return nil, err
		}
		comments = append(comments, routed)
	}
	return comments, nil
}

// owners gives the subtasks that added a line, or removed an old one; if none
// did, those that changed its file; and if none did that, the fallback or all.
func (r reading) owners(tracer *trace.Tracer, line trace.Line, old bool) ([]schemas.SubtaskID, error) {
	var wrote, touched, all []schemas.SubtaskID
	for _, subtask := range r.subtasks {
		all = append(all, subtask.ID)
		for _, round := range subtask.Evidence {
			if round.NoChanges || round.StartCommit == "" {
				continue
			}
			// A round added what it has at its end and lacks at its start, and removed the reverse.
			has, lacks := round.RelatedCommit, round.StartCommit
			if old {
				has, lacks = lacks, has
			}
			there, _, err := tracer.Follow(line, has)
			if err != nil {
				return nil, err
			}
			beyond, changed, err := tracer.Follow(there, lacks)
			if err != nil {
				return nil, err
			}
			if changed {
				touched = append(touched, subtask.ID)
			}
			if there.Number > 0 && beyond.Number == 0 {
				wrote = append(wrote, subtask.ID)
			}
		}
	}
	for _, owners := range [][]schemas.SubtaskID{wrote, touched, r.fallback} {
		if len(owners) > 0 {
			return slices.Compact(slices.Clone(owners)), nil
		}
	}
	return all, nil
}
