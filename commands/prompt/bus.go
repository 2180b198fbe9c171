package prompt

import (
	"fmt"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// BodyOf words a message from the event that made it.
func BodyOf(m api.Message, source schemas.Payload) string {
	review := func(feedback string) string {
		if feedback != "" {
			feedback = "\n## Feedback\n\n" + feedback + "\n"
		}
		return fmt.Sprintf("%sDecision: %s\nCommit: %s\n%s\nThis is no leave to release, and no assignment: a new round comes as an IMPLEMENT.\n",
			WorkLines(m), m.Type, m.RelatedCommit, feedback)
	}
	switch d := source.(type) {
	case schemas.MessageSent:
		return d.Body
	case schemas.MessageImported:
		return d.Message.Body
	case schemas.ImplementationDone:
		return fmt.Sprintf("%sCommit: %s\n\n%s\n", WorkLines(m), d.Commit, d.Summary)
	case schemas.TaskReviewed:
		return review(d.Feedback)
	case schemas.TaskGraphReviewed:
		return review(projections.FeedbackFor(&schemas.GraphReview{Feedback: d.Feedback, Comments: d.Comments, FeedbackFor: d.FeedbackFor, ByAgent: d.ByAgent}, m.SubtaskID))
	default:
		return WorkLines(m)
	}
}

// WorkLines name a message's work as a report does.
func WorkLines(m api.Message) string {
	lines := fmt.Sprintf("Task ID: %s\n", m.TaskID)
	if m.SubtaskID != "" {
		lines += fmt.Sprintf("Subtask ID: %s\n", m.SubtaskID)
	}
	return lines + fmt.Sprintf("Round: %d\n", m.Round)
}
