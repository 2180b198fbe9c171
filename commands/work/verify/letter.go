package verify

import (
	"coordinate-agents/commands/decide"
	"coordinate-agents/schemas"
)

// Letter is a message on its way, which a report takes along to be recorded with its outcome.
type Letter struct {
	ID schemas.MessageID
	schemas.Letter
}

// after adds the letter to the events that end an assignment. It is nil for a report that came another way.
func (p *Letter) after(events decide.Events, round int) decide.Events {
	if p == nil || events == nil {
		return events
	}
	if _, failed := events[0].Data.(schemas.WorkFailed); failed && p.Type == schemas.MessageDone {
		return events
	}
	letter := p.Letter
	if done, ok := events[0].Data.(schemas.ImplementationDone); ok {
		letter.RelatedCommit = string(done.Commit)
	}
	sent := decide.OnMessage(p.ID, p.From, schemas.MessageSent{Letter: letter, Round: round})
	sent.TaskID, sent.SubtaskID = events[0].TaskID, events[0].SubtaskID
	return append(events, sent)
}

// IsReport reports whether the letter's type is one that ends an assignment.
func (p *Letter) IsReport() bool {
	return p.Type == schemas.MessageDone || p.Type == schemas.MessageFailed
}
