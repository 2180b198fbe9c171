package bus

import (
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// messageResult completes a message with its body, from the event that made it.
func messageResult(c *call.Call, id schemas.MessageID) (api.MessageResult, error) {
	return messageAt(c, api.Moment{}, id)
}

func messageAt(c *call.Call, moment api.Moment, id schemas.MessageID) (out api.MessageResult, err error) {
	m, err := call.QueryAt(c, moment, func(s *projections.State) (projections.Message, error) {
		found, err := decide.FindMessage(s, id)
		if err != nil {
			return projections.Message{}, err
		}
		m, work := *found, s.Work(schemas.WorkID{TaskID: found.Record.TaskID, SubtaskID: found.Record.SubtaskID})
		if w := s.Ordered(found); w != nil {
			m.Record.Brief = new(view.Brief(s, w))
			m.Record.Body = prompt.Text(*m.Record.Brief)
			if w.Attempt.Venue == projections.OnBus {
				m.Record.Body = prompt.AssignmentText(*m.Record.Brief, prompt.ReportingOnBus(m.Record))
			}
		} else if work != nil && m.Record.Type == schemas.MessageImplement {
			m.Record.Body = prompt.WorkLines(m.Record) + "\nThis assignment is over: do not work on it.\n\n## Specification\n\n" + work.Record.Spec + "\n"
		} else if work != nil && m.Notice && m.Record.Type == schemas.MessageFailed {
			m.Record.Body = prompt.WorkLines(m.Record) + "\nThis round failed. For the cause, run: coordinate-agents recover inspect " + string(m.Record.TaskID) + "\n"
		}
		return m, nil
	})
	out.Message = m.Record
	if err != nil || m.Record.Body != "" {
		return out, err
	}
	events, err := c.Journal.Message(c.Life, m.Stored)
	if at := slices.IndexFunc(events, func(e schemas.Event) bool { return e.Sequence == m.Sequence }); at >= 0 {
		out.Message.Body = prompt.BodyOf(m.Record, events[at].Data)
	}
	return out, err
}
