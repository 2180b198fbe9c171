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
		return fmt.Sprintf("%sDecision: %s\nCommit: %s\n%s\nThis is no leave to release, and no assignment: a new round comes as an IMPLEMENT.\n",
			WorkLines(m), m.Type, m.RelatedCommit, section("Feedback", feedback))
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
		return review(projections.FeedbackFor(&schemas.GraphReview{Feedback: d.Feedback, Comments: d.Comments, FeedbackFor: d.FeedbackFor}, m.SubtaskID))
	default:
		return WorkLines(m)
	}
}

// WorkLines name a message's work as a report does.
func WorkLines(m api.Message) string { return workLines(m.TaskID, string(m.SubtaskID), m.Round) }

// ReportingOnBus tells an agent that works from the bus how to report on an order.
func ReportingOnBus(order api.Message) string {
	_, flags, words := committing(*order.Brief)
	return fmt.Sprintf(`The work counts only once your report is accepted. Send it with:

coordinate-agents bus send --from %s --to %s --type IMPLEMENTATION_DONE --subject Done %s --body-file - <<'END'
%s
What you changed, and how you checked it.
END

%sIf nothing needed changing, add --no-changes. If the report is refused, mend what the answer names and send it again. If you cannot do the work, send the type IMPLEMENTATION_FAILED, with the reason.`,
		order.To, order.From, flags, WorkLines(order), words)
}
