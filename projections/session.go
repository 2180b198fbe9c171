package projections

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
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
	// Queued are the inputs whose delivery is not settled yet.
	Queued []QueuedInput `json:",omitempty"`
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
	// Sequence is that of the request for the session, and CloseSequence that of Close, the latest request to end it.
	Sequence      uint64
	CloseSequence uint64                        `json:",omitzero"`
	Close         schemas.SessionCloseRequested `json:",omitzero"`
	// Quiet is the sequence at which the agent last came to rest, and TurnEnd that at which it last ended a turn or answered.
	Quiet   uint64 `json:",omitzero"`
	TurnEnd uint64 `json:",omitzero"`
	// Messages are the journal's messages about the session.
	Messages []uint64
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
	session := s.Session(id)
	if session == nil {
		return nil
	}
	if w := s.Work(session.WorkID()); w != nil && w.Attempt != nil && w.Attempt.Session == id {
		return w
	}
	return nil
}

// Launched reports whether w's agent has been started for the round in hand, or
// has the round in its inbox.
func (s *State) Launched(w *Work) bool {
	if w.Attempt == nil || !w.Attempt.Prepared {
		return false
	}
	session := s.Session(w.Attempt.Session)
	return w.Attempt.Venue == OnBus || session != nil && session.Record.State != schemas.SessionStarting
}

// SessionsIn lists the live sessions whose working directory is dir, oldest first.
func (s *State) SessionsIn(dir string) []*Session {
	return lists.Filter(s.Live(), func(session *Session) bool { return session.Record.Cwd == dir })
}

func (s *State) requestSession(e schemas.Event, d schemas.SessionRequested) bool {
	if s.Session(e.SessionID) != nil || !e.SessionID.Valid() {
		return false
	}
	session := &Session{Sequence: e.Sequence, Host: d.Host, Launcher: d.Launcher, Conversation: d.Conversation, Record: api.Session{
		ID: e.SessionID, Agent: e.AgentID, Adapter: d.Adapter, Role: e.Role, Command: d.Command,
		ResolvedCommand: d.ResolvedCommand, Args: d.Args, Cwd: d.Cwd, State: schemas.SessionStarting,
		CreatedAt: e.Timestamp, LastActivityAt: e.Timestamp, TaskID: e.TaskID, SubtaskID: e.SubtaskID, ResumedConversation: d.Conversation.Resumed,
		WorkspaceID: e.WorkspaceID, Worker: d.Worker,
	}}
	opener := s.Session(e.Actor.SessionID)
	session.Implements = e.Role == schemas.Implementer || opener != nil && opener.Implements
	if w := s.Work(e.Work()); w != nil && w.Attempt != nil {
		session.Messages = []uint64{w.Attempt.Message}
	}
	s.Sessions.put(e.SessionID, session)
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
	session := s.Session(e.SessionID)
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
		// Of an agent that does not say when its turn ends, only its quiet tells.
		if d.TurnEnded || d.State == schemas.SessionIdle {
			session.Quiet = e.Sequence
		}
		if d.TurnEnded {
			session.TurnEnd = e.Sequence
		}
		session.nameQuestion(e, d)
		session.AtPrompt, session.Asked = d.AtPrompt, d.Asked
		record.State, record.NeedsInput, record.Question, record.TurnEnded = d.State, d.NeedsInput, d.Question, d.TurnEnded
	case schemas.SessionInputQueued:
		session.Queued, session.Answered = with(session.Queued, QueuedInput{d, e.Sequence}), cmp.Or(d.Answers, session.Answered)
	case schemas.SessionInputSettled:
		session.Queued = slices.DeleteFunc(slices.Clone(session.Queued), func(q QueuedInput) bool { return q.ID == d.ID })
		session.Settled = with(session.Settled[max(0, len(session.Settled)+1-settledMax):], d.Delivery)
	case schemas.SessionCloseRequested:
		session.Closing, session.Close, session.CloseSequence = true, d, e.Sequence
	case schemas.SessionEnded:
		record.State, record.ExitCode, record.Signal, record.Error = d.State, d.ExitCode, d.Signal, schemas.Optional(d.Error)
		record.PID, record.HostPID, record.NeedsInput, record.Question, record.TurnEnded = nil, nil, false, "", false
		session.Closing, session.Queued, record.QuestionID = false, nil, ""
		s.LiveSessions = slices.DeleteFunc(s.LiveSessions, func(id schemas.SessionID) bool { return id == e.SessionID })
	}
	return true
}

// QueuedInput is an input whose delivery is not settled yet.
type QueuedInput struct {
	schemas.SessionInputQueued
	Sequence uint64
}

// Session finds a session, or returns nil.
func (s *State) Session(id schemas.SessionID) *Session { return s.Sessions.Get(id) }

// Live lists the sessions that have not ended, oldest first.
func (s *State) Live() []*Session { return lists.Map(s.LiveSessions, s.Session) }

// HasLiveSession reports whether any session that has not ended was last given work of a job.
func (s *State) HasLiveSession(id schemas.TaskID) bool {
	return slices.ContainsFunc(s.LiveSessions, func(live schemas.SessionID) bool { return s.Session(live).Record.TaskID == id })
}

// Venue is where the session runs.
func (s *Session) Venue() Venue { return venueOf(s.Record.ID, s.Record.Worker) }

func (s *Session) row() Row {
	r := s.Record
	words := []string{string(r.Agent), string(r.Role), string(r.TaskID), string(r.SubtaskID), string(r.WorkspaceID)}
	return Row{Rank: s.Sequence, Status: string(r.State), Words: strings.Join(words, " ")}
}
