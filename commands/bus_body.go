package commands

import (
	"fmt"
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// messageResult completes a message with its body, from the event that made it.
func (c *Call) messageResult(id schemas.MessageID) (api.MessageResult, error) {
	return c.messageAt(api.Moment{}, id)
}

func (c *Call) messageAt(moment api.Moment, id schemas.MessageID) (out api.MessageResult, err error) {
	m, err := queryAt(c, moment, func(s *projections.State) (projections.Message, error) {
		found, err := decide.FindMessage(s, id)
		if err != nil {
			return projections.Message{}, err
		}
		m, work := *found, s.Work(schemas.WorkID{TaskID: found.Record.TaskID, SubtaskID: found.Record.SubtaskID})
		if w := s.Ordered(found); w != nil {
			m.Record.Brief = new(view.Brief(s, w))
			m.Record.Body = Prompt(*m.Record.Brief)
			if w.Attempt.Venue == projections.OnBus {
				m.Record.Body = assignmentText(*m.Record.Brief, reportingOnBus(m.Record))
			}
		} else if work != nil && m.Record.Type == schemas.MessageImplement {
			m.Record.Body = workLines(m.Record) + "\nThis assignment is over: do not work on it.\n\n## Specification\n\n" + work.Record.Spec + "\n"
		} else if work != nil && m.Notice && m.Record.Type == schemas.MessageFailed {
			m.Record.Body = workLines(m.Record) + "\nThis round failed. For the cause, run: coordinate-agents recover inspect " + string(m.Record.TaskID) + "\n"
		}
		return m, nil
	})
	out.Message = m.Record
	if err != nil || m.Record.Body != "" {
		return out, err
	}
	events, err := c.rt.journal.Message(c.rt.life, m.Stored)
	if at := slices.IndexFunc(events, func(e schemas.Event) bool { return e.Sequence == m.Sequence }); at >= 0 {
		out.Message.Body = bodyOf(m.Record, events[at].Data)
	}
	return out, err
}

func bodyOf(m api.Message, source schemas.Payload) string {
	review := func(feedback string) string {
		if feedback != "" {
			feedback = "\n## Feedback\n\n" + feedback + "\n"
		}
		return fmt.Sprintf("%sDecision: %s\nCommit: %s\n%s\nThis is no leave to release, and no assignment: a new round comes as an IMPLEMENT.\n",
			workLines(m), m.Type, m.RelatedCommit, feedback)
	}
	switch d := source.(type) {
	case schemas.MessageSent:
		return d.Body
	case schemas.MessageImported:
		return d.Message.Body
	case schemas.ImplementationDone:
		return fmt.Sprintf("%sCommit: %s\n\n%s\n", workLines(m), d.Commit, d.Summary)
	case schemas.TaskReviewed:
		return review(d.Feedback)
	case schemas.TaskGraphReviewed:
		return review(projections.FeedbackFor(&schemas.GraphReview{Feedback: d.Feedback, Comments: d.Comments, FeedbackFor: d.FeedbackFor}, m.SubtaskID))
	default:
		return workLines(m)
	}
}

// workLines name a message's work as a report does.
func workLines(m api.Message) string {
	lines := fmt.Sprintf("Task ID: %s\n", m.TaskID)
	if m.SubtaskID != "" {
		lines += fmt.Sprintf("Subtask ID: %s\n", m.SubtaskID)
	}
	return lines + fmt.Sprintf("Round: %d\n", m.Round)
}

func reportingOnBus(order api.Message) string {
	_, flags, words := committing(*order.Brief)
	return fmt.Sprintf(`The work counts only once your report is accepted. Send it with:

coordinate-agents bus send --from %s --to %s --type IMPLEMENTATION_DONE --subject Done %s --body-file - <<'END'
%s
What you changed, and how you checked it.
END

%sIf nothing needed changing, add --no-changes. If the report is refused, mend what the answer names and send it again. If you cannot do the work, send the type IMPLEMENTATION_FAILED, with the reason.`,
		order.To, order.From, flags, workLines(order), words)
}
