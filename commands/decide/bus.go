package decide

import (
	"cmp"
	"maps"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// OnMessage makes an event about a message.
func OnMessage(id schemas.MessageID, agent schemas.AgentID, data schemas.Payload) schemas.Event {
	return schemas.Event{EventHeader: schemas.EventHeader{MessageID: id, AgentID: agent}, Data: data}
}

// Send posts a letter, unless one with that ID has been.
func Send(s *projections.State, id schemas.MessageID, letter schemas.Letter) Events {
	if s.Bus.Messages.Get(id) != nil {
		return nil
	}
	return Events{OnMessage(id, letter.From, schemas.MessageSent{Letter: letter})}
}

// Claim gives the oldest new message of an inbox to one consumer.
func Claim(s *projections.State, agent schemas.AgentID, lease schemas.Lease) Events {
	if waiting := s.Bus.Inbox(agent).New; len(waiting) > 0 {
		return Events{OnMessage(waiting[0], agent, schemas.MessageClaimed{Lease: lease})}
	}
	return nil
}

// Failing says why an agent should wait no longer for mail: it is in ERROR, or an
// implementer whose work it plans or reviews is, or has been since the given event.
// Mail that is there already comes before another agent's failure.
func Failing(s *projections.State, agent schemas.AgentID, workflow schemas.Workflow, busOnly bool, since uint64) error {
	own := s.Bus.Inbox(agent)
	// One that serves many assignments outlives the failure of one.
	if own.State != nil && own.State.State == schemas.BusError && (own.State.TaskID == "" || !busOnly) {
		return inError(own.State)
	}
	if len(own.New) > 0 {
		return nil
	}
	for _, other := range slices.Sorted(maps.Keys(s.Bus.Inboxes)) {
		inbox := s.Bus.Inbox(other)
		if other == agent || inbox.Failure == nil || inbox.State.State != schemas.BusError && inbox.FailedAt <= since {
			continue
		}
		byRole := other == workflow.Implementer && (agent == workflow.Planner || agent == workflow.Reviewer)
		if work := inbox.Failure.TaskID; byRole || work != "" && s.Oversees(agent, work) {
			return inError(inbox.Failure)
		}
	}
	return nil
}

func inError(record *schemas.AgentRecord) error {
	work := schemas.WorkID{TaskID: record.TaskID, SubtaskID: record.SubtaskID}
	err := schemas.Errorf(schemas.CodeAgentRuntimeError, "%s is in ERROR", record.Agent).About(work).
		WithHint("mend the cause, then: coordinate-agents bus state %s IDLE", record.Agent)
	err.Agent, err.Details = record.Agent, record.Details
	if record.TaskID != "" {
		err.Message += " over " + work.String()
		return err.WithHint("resume or stop that work; the facts: coordinate-agents recover inspect %s", work)
	}
	return err
}

// FindMessage finds a message.
func FindMessage(s *projections.State, id schemas.MessageID) (*projections.Message, error) {
	if m := s.Bus.Messages.Get(id); m != nil {
		return m, nil
	}
	return nil, schemas.Errorf(schemas.CodeMessageNotFound, "there is no message %s", document.Quote(string(id))).
		WithHint("give the ID that \"coordinate-agents bus wait\" printed; \"bus list\" shows them all")
}

// CompleteMessage finishes a claimed message. A token, if given, must be that of its present lease.
func CompleteMessage(m *projections.Message, token string) (Events, error) {
	record := m.Record
	switch {
	case record.Stage == schemas.StageProcessed:
		return nil, nil
	case record.Stage == schemas.StageNew:
		return nil, schemas.Errorf(schemas.CodeStaleClaim, "nobody holds that message: it was never claimed, or has been recovered").
			WithHint("claim it first: coordinate-agents bus wait %s", record.To)
	case token != "" && token != record.Lease.Token:
		return nil, schemas.Errorf(schemas.CodeStaleClaim, "that message has been claimed again, at %s", record.Lease.ClaimedAt).
			WithHint("leave it to its new consumer, and ask for a longer --lease-seconds next time")
	default:
		return Events{OnMessage(record.ID, record.To, schemas.MessageCompleted{})}, nil
	}
}

// RecoverMessages returns to their inboxes the messages whose lease is over at now,
// or that were claimed by staleAt. An empty agent means all.
func RecoverMessages(s *projections.State, agent schemas.AgentID, now, staleAt schemas.Time) Events {
	var events Events
	for _, owner := range slices.Sorted(maps.Keys(s.Bus.Inboxes)) {
		for _, id := range s.Bus.Inbox(owner).Processing {
			if lease := s.Bus.Messages.Get(id).Record.Lease; cmp.Or(agent, owner) == owner && (lease.ExpiresAt <= now || lease.ClaimedAt <= staleAt) {
				events = append(events, OnMessage(id, owner, schemas.MessageRecovered{}))
			}
		}
	}
	return events
}

// SetState records an agent's state. One that works from the bus has no process
// to watch, so its word that it is in ERROR fails the work that it has in hand.
func SetState(s *projections.State, agent schemas.AgentID, set schemas.AgentStateSet) Events {
	var events Events
	for _, w := range s.OnBus() {
		if w.Record.Implementer == agent && set.State == schemas.BusError {
			failure := schemas.Errorf(schemas.CodeAgentRuntimeError, "%s went into ERROR: %s", agent, cmp.Or(set.Details, "it gave no reason"))
			events = append(events, Fail(s, w.ID, w.Attempt.Sequence, failure, w.Left)...)
		}
	}
	last := s.Bus.Inbox(agent).State
	if events == nil && last != nil && last.TaskID == "" && set == (schemas.AgentStateSet{State: last.State, Details: last.Details, RelatedCommit: last.RelatedCommit}) {
		return nil
	}
	return append(events, OnMessage("", agent, set))
}

// ClearBus empties the bus, and says how many messages go.
func ClearBus(s *projections.State) (events Events, messages int) {
	for id := range s.Bus.Messages.IDs() {
		if !s.Outlasts(s.Bus.Messages.Get(id)) {
			messages++
		}
	}
	if messages > 0 || slices.ContainsFunc(slices.Collect(maps.Values(s.Bus.Inboxes)), func(i *projections.Inbox) bool { return i.State != nil }) {
		events = Events{Note(schemas.BusCleared{})}
	}
	return events, messages
}

// ReportedWork finds the open assignment that an agent's message is about. A subtask
// need not be named if it is that agent's only one. It gives nil and no error for
// a message that names no work, from an agent that has none.
func ReportedWork(s *projections.State, from schemas.AgentID, named schemas.WorkID, round int) (*projections.Work, error) {
	var held []*projections.Work
	var names []string
	works := s.OnBus()
	for _, id := range s.LiveSessions {
		works = append(works, s.AssignmentOf(id))
	}
	for _, w := range works {
		if w != nil && w.Record.Implementer == from && cmp.Or(named.TaskID, w.ID.TaskID) == w.ID.TaskID && cmp.Or(named.SubtaskID, w.ID.SubtaskID) == w.ID.SubtaskID {
			held, names = append(held, w), append(names, w.ID.String())
		}
	}
	switch w := s.Work(named); {
	case named.TaskID == "" && held == nil:
		return nil, nil
	case named.TaskID == "" || len(held) > 1 || held != nil && mayBeLate(s, held[0], named, round):
		return nil, schemas.Errorf(schemas.CodeEvidenceInvalid, "the report does not say which work and round it is for; %s has %s", from, wording.List(names)).
			WithHint("begin the body with the lines \"Task ID: ID\", for a subtask \"Subtask ID: ID\", and \"Round: N\"")
	case held != nil:
		return held[0], checkRound(held[0], round)
	case !s.Exists(named.TaskID):
		return nil, notFound(s, "task", named.TaskID)
	case w != nil && w.Record.Implementer != from:
		return nil, schemas.Errorf(schemas.CodeRoleForbidden, "%s is implemented by %s, so %s cannot report on it", w.ID, w.Record.Implementer, from).
			WithHint("send the report with --from %s", w.Record.Implementer).About(w.ID)
	default:
		err := schemas.Errorf(schemas.CodeTaskStateConflict, "%s has no open assignment on %s", from, named).WithHint("do no more work; if there is more, you will be told")
		if w != nil {
			err.Message += ": it is " + StateOf(s, w)
		}
		return nil, err.About(named)
	}
}

// mayBeLate reports whether a report that names only so much of w could be about an
// assignment that is over. Nothing can stop an agent on the bus from finishing one.
func mayBeLate(s *projections.State, w *projections.Work, named schemas.WorkID, round int) bool {
	if w.Attempt.Venue != projections.OnBus {
		return false
	}
	if g := s.Graph(w.ID.TaskID); g != nil && named.SubtaskID == "" {
		for _, other := range g.Subtasks {
			if other.ID != w.ID && other.Record.Implementer == w.Record.Implementer {
				return true
			}
		}
	}
	return round == 0 && w.Record.Round > 1
}
