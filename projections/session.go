package projections

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Session is a terminal session.
type Session struct {
	Record       api.Session
	Host         schemas.HostHandle
	Launcher     string
	Conversation schemas.Conversation `json:",omitzero"`
	// Implements is true for an implementer's session, and for any that was started from one.
	Implements bool `json:",omitzero"`
	// Closing is true from a close request until the session has ended.
	Closing bool `json:",omitzero"`
	// MidRound is true if that request cut off its work.
	MidRound bool `json:",omitzero"`
	// Queued are the inputs whose delivery is not settled yet.
	Queued []schemas.SessionInputQueued `json:",omitempty"`
	// Settled is the latest few deliveries, for callers that wait on one.
	Settled []schemas.Delivery `json:",omitempty"`
	// WaitsSince is when it last began to ask a question, or ended a turn.
	WaitsSince schemas.Time `json:",omitzero"`
	LastWords  string       `json:",omitzero"`
	// AtPrompt and Asked are as the host last gave them.
	AtPrompt bool `json:",omitzero"`
	Asked    int  `json:",omitzero"`
	// Questions counts those that it has asked, and Answered is as in the latest SessionInputQueued to name one.
	Questions int    `json:",omitzero"`
	Answered  string `json:",omitzero"`
	// Reported is true once a report from a session on a worker has been accepted.
	Reported bool `json:",omitzero"`
	// Returned is true once all that its worker sent back has been dealt with.
	Returned bool `json:",omitzero"`
	// FreeSince is the sequence at which its last assignment ended, or 0.
	FreeSince uint64 `json:",omitzero"`
}

const settledMax = 64

// Usable reports whether the session can be given input or work.
func (s *Session) Usable() bool { return s != nil && s.Record.State.Live() && !s.Closing }

// WorkID names the work that the session was last given, if any.
func (s *Session) WorkID() schemas.WorkID {
	return schemas.WorkID{TaskID: s.Record.TaskID, SubtaskID: s.Record.SubtaskID}
}

// Delivery returns how far an input has got.
func (s *Session) Delivery(id string) schemas.Delivery {
	for _, input := range s.Queued {
		if input.ID == id {
			return schemas.Delivery{ID: id, State: schemas.DeliveryQueued}
		}
	}
	for _, delivery := range s.Settled {
		if delivery.ID == id {
			return delivery
		}
	}
	return schemas.Delivery{ID: id, State: schemas.DeliveryFailed, Reason: "the session ended"}
}

// AssignmentOf returns the work that a session has in hand, or nil.
func (s *State) AssignmentOf(id schemas.SessionID) *Work {
	session := s.Sessions[id]
	if session == nil {
		return nil
	}
	if w := s.Work(session.WorkID()); w != nil && w.Assignment != nil && w.Assignment.Session == id {
		return w
	}
	return nil
}

// Launched reports whether w's agent has been started for the round in hand, or
// has the round in its inbox.
func (s *State) Launched(w *Work) bool {
	if w.Assignment == nil || !w.Assignment.Prepared {
		return false
	}
	session := s.Sessions[w.Assignment.Session]
	return w.Assignment.OnBus() || session != nil && session.Record.State != schemas.SessionStarting
}

// SessionsIn lists the live sessions whose working directory is dir, oldest first.
func (s *State) SessionsIn(dir string) []*Session {
	var found []*Session
	for _, id := range s.LiveSessions {
		if session := s.Sessions[id]; session.Record.Cwd == dir {
			found = append(found, session)
		}
	}
	return found
}

func (s *State) requestSession(e schemas.Event, d schemas.SessionRequested) bool {
	if s.Sessions[e.SessionID] != nil || !e.SessionID.Valid() {
		return false
	}
	s.Sessions[e.SessionID] = &Session{Host: d.Host, Launcher: d.Launcher, Conversation: d.Conversation, Record: api.Session{
		ID: e.SessionID, Agent: e.AgentID, Adapter: d.Adapter, Role: e.Role, Command: d.Command,
		ResolvedCommand: d.ResolvedCommand, Args: d.Args, Cwd: d.Cwd, State: schemas.SessionStarting,
		CreatedAt: e.Timestamp, LastActivityAt: e.Timestamp, TaskID: e.TaskID, SubtaskID: e.SubtaskID, ResumedConversation: d.Conversation.Resumed,
		WorkspaceID: e.WorkspaceID, Worker: d.Worker,
	}}
	opener := s.Sessions[e.Actor.SessionID]
	s.Sessions[e.SessionID].Implements = e.Role == schemas.Implementer || opener != nil && opener.Implements
	s.SessionOrder = append(s.SessionOrder, e.SessionID)
	s.LiveSessions = append(s.LiveSessions, e.SessionID)
	return true
}

// nameQuestion names a new question after the event that tells of it.
func (s *Session) nameQuestion(e schemas.Event, d schemas.SessionStateChanged) {
	switch {
	case !d.NeedsInput:
		s.Record.QuestionID = ""
	case !s.Record.NeedsInput || d.Question != s.Record.Question || d.Asked != s.Asked:
		s.Record.QuestionID = fmt.Sprintf("q%d", e.Sequence)
		s.Questions++
	}
}

func (s *State) foldSession(e schemas.Event) bool {
	session := s.Sessions[e.SessionID]
	if session == nil || !session.Record.State.Live() {
		return false
	}
	record := &session.Record
	record.LastActivityAt = e.Timestamp
	switch d := e.Data.(type) {
	case schemas.SessionStarted:
		record.State, record.PID, record.HostPID = schemas.SessionRunning, &d.PID, &d.HostPID
	case schemas.SessionStateChanged:
		if d.Question != record.Question || d.TurnEnded != record.TurnEnded {
			session.WaitsSince, session.LastWords = e.Timestamp, d.LastWords
		}
		session.nameQuestion(e, d)
		session.AtPrompt, session.Asked = d.AtPrompt, d.Asked
		record.State, record.NeedsInput, record.Question, record.TurnEnded = d.State, d.NeedsInput, d.Question, d.TurnEnded
	case schemas.SessionInputQueued:
		session.Queued, session.Answered = with(session.Queued, d), cmp.Or(d.Answers, session.Answered)
	case schemas.SessionInputSettled:
		session.Queued = slices.DeleteFunc(slices.Clone(session.Queued), func(q schemas.SessionInputQueued) bool { return q.ID == d.ID })
		session.Settled = with(session.Settled[max(0, len(session.Settled)+1-settledMax):], d.Delivery)
	case schemas.SessionCloseRequested:
		session.Closing, session.MidRound = true, d.MidRound
	case schemas.SessionEnded:
		record.State, record.ExitCode, record.Signal, record.Error = d.State, d.ExitCode, d.Signal, schemas.Optional(d.Error)
		record.PID, record.HostPID, record.NeedsInput, record.Question, record.TurnEnded = nil, nil, false, "", false
		session.Closing, session.Queued, record.QuestionID = false, nil, ""
		s.LiveSessions = slices.DeleteFunc(s.LiveSessions, func(id schemas.SessionID) bool { return id == e.SessionID })
	}
	return true
}
