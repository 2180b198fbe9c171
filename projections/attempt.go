package projections

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
)

// Attempt is one agent's try at one round of work.
type Attempt struct {
	// Sequence is that of the dispatch, and tells this attempt from any other. Message is the dispatch's message.
	Sequence, Message uint64
	Venue             Venue
	// Session is empty on the bus.
	Session schemas.SessionID

	// Prepared is true once the directory is ready and the session was asked for.
	Prepared bool
	Reminded bool `json:",omitzero"`
	// Committing is the report for which a commit is being made, and CommitSequence the latest request for one.
	Committing     *schemas.Report `json:",omitzero"`
	CommitSequence uint64          `json:",omitzero"`
	// Refusal says why that request gave no accepted report.
	Refusal *schemas.Error `json:",omitzero"`
}

// Venue is where an attempt runs.
type Venue string

// The venues.
const (
	InTerminal Venue = "terminal" // a session on this machine
	OnWorker   Venue = "worker"   // a session on another machine
	OnBus      Venue = "bus"      // no session: the agent takes the work from its inbox
)

// venueOf tells the venue from what events store of it.
func venueOf(session schemas.SessionID, worker schemas.WorkerID) Venue {
	switch {
	case worker != "":
		return OnWorker
	case session != "":
		return InTerminal
	default:
		return OnBus
	}
}

// Venue is that of the work's latest attempt, and empty if it has had none.
func (w *Work) Venue() Venue {
	if w.Record.Dispatch == nil {
		return ""
	}
	return venueOf(w.Record.Dispatch.SessionID, w.Record.Dispatch.Worker)
}

// VenueOf is Venue for work that may have been dropped.
func (s *State) VenueOf(id schemas.WorkID) Venue { return cmp.Or(s.Work(id), &Work{}).Venue() }

// Holds reports whether w is still on the assignment that began at sequence.
func (w *Work) Holds(sequence uint64) bool {
	return w != nil && w.Attempt != nil && w.Attempt.Sequence == sequence
}

// Attempted reports whether the current round has been dispatched.
func (w *Work) Attempted() bool {
	return w.Record.Dispatch != nil && w.Record.Dispatch.Round == w.Record.Round
}

func (s *State) foldAttempt(w *Work, e schemas.Event) bool {
	switch d := e.Data.(type) {
	case schemas.WorkPrepared:
		w.Attempt.Prepared, w.Record.SessionID, w.Fresh = true, w.Attempt.Session, false
		w.WorkedHere = w.WorkedHere || w.Attempt.Venue != OnWorker
		w.StartCommit, w.BaseCommit, w.Branch, w.UserChanges = d.StartCommit, d.BaseCommit, d.Branch, d.UserChanges
		w.LeftPaths = d.LeftPaths
	case schemas.WorkWithdrawn:
		s.endAttempt(w, Pending, e)
		w.Record.Dispatch, w.Record.StartedAt, w.Record.FinishedAt = nil, "", ""
	case schemas.WorkRerouted:
		dispatch := *w.Record.Dispatch
		dispatch.SessionID, dispatch.ReusedSession = e.SessionID, false
		w.Record.Dispatch, w.Attempt.Session, w.Attempt.Prepared = &dispatch, e.SessionID, false
	case schemas.CommitRequested:
		w.Attempt.Committing, w.Attempt.CommitSequence, w.Attempt.Refusal = &d.Report, e.Sequence, nil
	case schemas.CommitRefused:
		w.Attempt.Committing, w.Attempt.Refusal = nil, d.Error
	case schemas.WorkReminded:
		w.Attempt.Reminded = true
	case schemas.DutyDone:
		if session := s.Session(w.Attempt.Session); session != nil {
			session.TurnEnd = e.Sequence
		}
		s.endAttempt(w, Succeeded, e)
	case schemas.ImplementationDone:
		if session := s.Session(w.Attempt.Session); session != nil && session.Record.Worker != "" {
			session.Reported = true
		}
		s.endAttempt(w, Succeeded, e)
		if len(d.Checks) > 0 {
			w.Phase, w.Record.FinishedAt = Running, ""
		}
		g := s.Graph(e.TaskID)
		if e.SubtaskID.Kind() == schemas.KindResolve {
			g.Resolved = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.Resolved, g.Duties[e.SubtaskID].Conflict.Paths))))
		}
		w.Record.ImplementationCommit, w.ScopeAudit = d.Commit, d.ScopeAudit
		w.Record.Evidence = with(w.Record.Evidence, EvidenceOf(e, d))
		w.StartCommit, w.UserChanges, w.Feedback, w.Left, w.Merge = "", schemas.Changes{}, "", schemas.WorkLeft{}, ""
		w.Interruption, w.FormerSpec, w.LeftPaths = "", "", nil
	default:
		return false
	}
	return true
}

func (s *State) assign(w *Work, e schemas.Event, d schemas.WorkDispatched) {
	w.Phase, w.Directory = Running, d.Directory
	w.Attempt = &Attempt{Sequence: e.Sequence, Message: e.Message, Venue: venueOf(e.SessionID, d.Worker), Session: e.SessionID}
	if d.Spec != "" {
		w.setSpec(d.Spec)
	}
	w.Record.StartedAt, w.Record.FinishedAt = e.Timestamp, ""
	w.Record.Dispatch = &schemas.Dispatch{
		Round: d.Round, Implementer: d.Agent.ID, Adapter: d.Agent.Adapter, Command: d.Agent.Command,
		CommandSource: d.Agent.CommandSource, DispatchedAt: e.Timestamp, SessionID: e.SessionID, ReusedSession: d.Reused, TimeLimit: d.TimeLimit, Worker: d.Worker,
	}
	if w.Attempt.Venue == OnWorker {
		s.Remote, w.Travelled = append(s.Remote, w.ID), true
	}
	if session := s.Session(e.SessionID); session != nil {
		session.Record.TaskID, session.Record.SubtaskID, session.Record.Role = e.TaskID, e.SubtaskID, e.Role
	}
	if w.Attempt.Venue == OnBus {
		s.BusAssignments = append(s.BusAssignments, w.ID)
	}
	if s.InCheckout(w.ID) {
		s.CheckoutHolders[d.Directory] = e.TaskID
	}
}

// endAttempt ends w's assignment or its checks, if it has either, and moves it to phase.
func (s *State) endAttempt(w *Work, phase Phase, e schemas.Event) {
	if w.Attempt != nil {
		if session := s.Session(w.Attempt.Session); session != nil {
			session.FreeSince = e.Sequence
		}
		if w.Attempt.Venue == OnBus && (phase == Failed || phase == Stopped) {
			w.CutOff = e.Sequence
		}
		s.BusAssignments = slices.DeleteFunc(s.BusAssignments, func(id schemas.WorkID) bool { return id == w.ID })
		s.Remote = slices.DeleteFunc(s.Remote, func(id schemas.WorkID) bool { return id == w.ID })
		delete(s.CheckoutHolders, w.Directory)
		w.Record.FinishedAt = e.Timestamp
	}
	if w.Checking() {
		w.setChecks(cancelled(w.LatestChecks(), e))
		w.Record.FinishedAt = e.Timestamp
	}
	w.Phase, w.Attempt = phase, nil
}
