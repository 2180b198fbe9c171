package projections

import (
	"fmt"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// Dispatches, reports and reviews appear on the bus without any event of their
// own, so the two cannot disagree.

// Oversees reports whether an agent plans or reviews a task or graph.
func (s *State) Oversees(agent schemas.AgentID, id schemas.TaskID) bool {
	job := s.Job(id)
	return agent == job.Planner || agent == job.Reviewer
}

// notice is the message of the given type about one round of w.
func (s *State) notice(w *Work, kind string, round int) api.Message {
	job := s.Job(w.ID.TaskID)
	planner, reviewer := job.Planner, job.Reviewer
	letter, verb, step := schemas.Letter{From: reviewer, To: w.Record.Implementer, Type: kind}, kind, "review:"+kind
	switch kind {
	case schemas.MessageImplement:
		letter.From, verb, step = planner, "Implement", "implement"
	case schemas.MessageDone:
		letter.From, letter.To, step = w.Record.Implementer, planner, "done"
	case schemas.MessageFailed:
		letter.From, letter.To, step = w.Record.Implementer, planner, "failed"
	}
	scope := string(w.ID.TaskID)
	if w.ID.SubtaskID != "" {
		scope += ":subtask:" + string(w.ID.SubtaskID)
	}
	letter.Subject, letter.DedupeKey = fmt.Sprintf("%s %s round %d", verb, w.ID, round), fmt.Sprintf("task:%s:round:%d:%s", scope, round, step)
	if kind != schemas.MessageImplement {
		letter.RelatedCommit = string(w.Record.ImplementationCommit)
	}
	return api.Message{ID: MessageIDOf(letter.From, letter.To, letter.DedupeKey), Letter: letter, TaskID: w.ID.TaskID, SubtaskID: w.ID.SubtaskID, Round: round}
}

// Order is the IMPLEMENT of one round of w.
func (s *State) Order(w *Work, round int) api.Message {
	return s.notice(w, schemas.MessageImplement, round)
}

// Report is the notice of the report on w's present round.
func (s *State) Report(w *Work) api.Message {
	return s.notice(w, schemas.MessageDone, w.Record.Round)
}

// Ordered returns the work whose open assignment m hands over, or nil.
func (s *State) Ordered(m *Message) *Work {
	w := s.Work(schemas.WorkID{TaskID: m.Record.TaskID, SubtaskID: m.Record.SubtaskID})
	if w == nil || w.Attempt == nil || m.Record.Type != schemas.MessageImplement || m.Sequence < w.Attempt.Sequence {
		return nil
	}
	return w
}

// Outlasts reports whether m stays when the bus is cleared, since its agent has no other word of its work.
func (s *State) Outlasts(m *Message) bool { return !m.Notice && s.Ordered(m) != nil }

// announce follows an event about w, which had the given assignment before it.
func (s *State) announce(e schemas.Event, w *Work, before *Attempt) {
	if before != nil && before.Venue == OnBus && w.Attempt == nil {
		// Work that is over must not be begun, also not after its claim has expired.
		s.Bus.Updated = e.Sequence
		s.Bus.move(s.Order(w, w.Record.Round).ID, schemas.StageProcessed, nil)
	}
	record := schemas.AgentRecord{Agent: w.Record.Implementer, TaskID: w.ID.TaskID, SubtaskID: w.ID.SubtaskID}
	switch d := e.Data.(type) {
	case schemas.WorkPrepared:
		s.Bus.post(e, s.Order(w, w.Record.Round), w.Attempt.Venue != OnBus)
		record.State = schemas.BusImplementing
	case schemas.ImplementationDone:
		if w.Phase == Succeeded {
			s.announceReport(e, w)
		}
		return
	case schemas.WorkFailed:
		record.State, record.Details = schemas.BusError, string(d.Error.Code)+": "+d.Error.Message
	case schemas.WorkStopped, schemas.WorkResumed, schemas.WorkWithdrawn:
		// Only a state that came from this very work is over.
		last := s.Bus.Inbox(record.Agent).State
		record.State = schemas.BusIdle
		if last == nil || last.TaskID != record.TaskID || last.SubtaskID != record.SubtaskID {
			return
		}
	default:
		return
	}
	s.changeState(e, record)
}

// announceReport tells of a report once it counts, which is after its checks.
func (s *State) announceReport(e schemas.Event, w *Work) {
	s.Bus.post(e, s.Report(w), true)
	s.changeState(e, schemas.AgentRecord{
		Agent: w.Record.Implementer, State: schemas.BusReviewing, RelatedCommit: string(w.Record.ImplementationCommit), TaskID: w.ID.TaskID, SubtaskID: w.ID.SubtaskID,
	})
}

// changeState gives an agent a new state. A failure that only its old one told of becomes a message, so that no planner misses it.
func (s *State) changeState(e schemas.Event, record schemas.AgentRecord) {
	if last := s.Bus.Inbox(record.Agent).State; last != nil && last.State == schemas.BusError && (last.TaskID != record.TaskID || last.SubtaskID != record.SubtaskID) {
		if w := s.Work(schemas.WorkID{TaskID: last.TaskID, SubtaskID: last.SubtaskID}); w != nil && w.Phase == Failed {
			s.Bus.post(e, s.notice(w, schemas.MessageFailed, w.Record.Round), true)
		}
	}
	s.Bus.setState(e, record)
}

// announceReview tells of a decision on one round of w.
func (s *State) announceReview(e schemas.Event, w *Work, decision schemas.Decision, round int) {
	s.Bus.post(e, s.notice(w, string(decision), round), true)
	record := schemas.AgentRecord{Agent: w.Record.Implementer, State: schemas.BusRework, TaskID: w.ID.TaskID, SubtaskID: w.ID.SubtaskID}
	record.RelatedCommit = string(w.Record.ImplementationCommit)
	if decision == schemas.ReviewApproved {
		record.State = schemas.BusApproved
	}
	s.changeState(e, record)
}

func (s *State) announceGraphReview(e schemas.Event, g *Graph, d schemas.TaskGraphReviewed) {
	for _, subtask := range g.Subtasks {
		if d.Decision == schemas.ReviewApproved || len(d.SubtaskIDs) == 0 || slices.Contains(d.SubtaskIDs, subtask.ID.SubtaskID) {
			s.announceReview(e, &subtask.Work, d.Decision, subtask.Record.Round)
		}
	}
}

// OnBus lists the open assignments of agents that work from the bus, oldest first.
func (s *State) OnBus() []*Work { return lists.Map(s.BusAssignments, s.Work) }
