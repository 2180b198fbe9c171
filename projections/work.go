package projections

import (
	"cmp"
	"iter"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Phase is the part of its state that a task and a subtask share.
type Phase string

// The phases.
const (
	Pending   Phase = "pending"
	Running   Phase = "running"
	Succeeded Phase = "succeeded"
	Failed    Phase = "failed"
	Stopped   Phase = "stopped"
)

// Work is a task, a subtask or a duty, as far as having an agent do it goes.
type Work struct {
	ID     schemas.WorkID
	Record schemas.Work
	Phase  Phase
	// Assignment is set while the phase is Running, up to the report. Then the checks run, if there are any.
	Assignment *Assignment `json:",omitzero"`
	Worktree   Worktree    `json:",omitzero"`

	// Directory and Branch are where the latest round was worked on.
	Directory string `json:",omitzero"`
	Branch    string `json:",omitzero"`
	// BaseCommit is what the work's own changes sit on, over all rounds.
	BaseCommit schemas.Commit `json:",omitzero"`
	// StartCommit is where the round in hand began. A report clears it, so it
	// outlives a round that ended without one.
	StartCommit schemas.Commit      `json:",omitzero"`
	UserChanges schemas.Changes     `json:",omitzero"`
	Feedback    string              `json:",omitzero"`
	StopReason  string              `json:",omitzero"`
	Left        schemas.WorkLeft    `json:",omitzero"`
	Recovered   bool                `json:",omitzero"`
	ScopeAudit  *schemas.ScopeAudit `json:",omitzero"`
	FailedAt    schemas.Time        `json:",omitzero"`
	// Fresh is true while the next session is not to resume the last one's conversation.
	Fresh bool `json:",omitzero"`
	// WorkedHere is true once an agent of this machine has had it. It then stays, with what that left uncommitted.
	WorkedHere bool `json:",omitzero"`
	// Travelled is true once it has been placed on a worker.
	Travelled bool `json:",omitzero"`
	// Merge is to be merged into the branch before the next round.
	Merge schemas.Commit `json:",omitzero"`
	// Inherited are the checks that the integration in its branch had failed. Another
	// subtask may be the one to mend them, so only the next integration can tell.
	Inherited []string `json:",omitempty"`
}

// Assignment is one round of work in the hands of one agent.
type Assignment struct {
	// Sequence is that of the dispatch, and tells this assignment from any other.
	Sequence        uint64
	Session         schemas.SessionID
	ResolvedCommand string
	// Prepared is true once the directory is ready and the session was asked for.
	Prepared bool
	// Committing is the report for which a commit is being made.
	Committing *schemas.Report `json:",omitzero"`
	Reminded   bool            `json:",omitzero"`
}

// OnBus reports whether the agent works from the bus, with no session of ours.
func (a Assignment) OnBus() bool { return a.Sequence != 0 && a.Session == "" }

func newWork(id schemas.WorkID, implementer schemas.AgentID, spec string, at schemas.Time) Work {
	return Work{ID: id, Phase: Pending, Record: schemas.Work{Implementer: implementer, Spec: spec, Round: 1, CreatedAt: at, UpdatedAt: at}}
}

// Work finds a task, a subtask or a duty, or returns nil.
func (s *State) Work(id schemas.WorkID) *Work {
	if task := s.Tasks[id.TaskID]; task != nil && id.SubtaskID == "" {
		return &task.Work
	}
	if g := s.Graphs[id.TaskID]; g != nil {
		if subtask := g.Subtask(id.SubtaskID); subtask != nil {
			return &subtask.Work
		}
		if duty := g.Duties[id.SubtaskID]; duty != nil {
			return &duty.Work
		}
	}
	return nil
}

// Checkout is the working tree that a task or graph was created from.
func (s *State) Checkout(id schemas.TaskID) string {
	if g := s.Graphs[id]; g != nil {
		return g.Checkout
	}
	return s.Tasks[id].Checkout
}

// InCheckout reports whether work is done in the user's own working tree.
func (s *State) InCheckout(id schemas.WorkID) bool {
	task := s.Tasks[id.TaskID]
	return task != nil && !task.Isolated
}

// Holds reports whether w is still on the assignment that began at sequence.
func (w *Work) Holds(sequence uint64) bool {
	return w != nil && w.Assignment != nil && w.Assignment.Sequence == sequence
}

// Attempted reports whether the current round has been dispatched.
func (w *Work) Attempted() bool {
	return w.Record.Dispatch != nil && w.Record.Dispatch.Round == w.Record.Round
}

func (s *State) foldWork(e schemas.Event) bool {
	w := s.Work(e.Work())
	if w == nil {
		return false
	}
	before := w.Assignment
	if !s.changeWork(w, e) {
		return false
	}
	if !w.ID.SubtaskID.IsDuty() {
		s.announce(e, w, before)
	}
	return true
}

func (s *State) changeWork(w *Work, e schemas.Event) bool {
	switch d := e.Data.(type) {
	case schemas.WorkDispatched:
		if w.Phase != Pending {
			return false
		}
		s.assign(w, e, d)
	case schemas.WorkFailed:
		s.release(w, Failed, e)
		w.Record.LastError, w.Recovered, w.FailedAt = workFailure(w.ID, d.Error), false, e.Timestamp
		if d.ScopeAudit != nil {
			w.ScopeAudit = d.ScopeAudit
		}
	case schemas.WorkStopped:
		s.release(w, Stopped, e)
		w.StopReason = d.Reason
	case schemas.WorkLeft:
		w.Left = d
	case schemas.WorkRecovered:
		w.Recovered = true
	case schemas.WorkResumed:
		if w.Phase == Running {
			return false
		}
		s.resume(w, d)
	default:
		return w.Assignment != nil && s.foldAssignment(w, e)
	}
	return true
}

func (s *State) foldAssignment(w *Work, e schemas.Event) bool {
	switch d := e.Data.(type) {
	case schemas.WorkPrepared:
		w.Assignment.Prepared, w.Record.SessionID, w.Fresh = true, w.Assignment.Session, false
		w.WorkedHere = w.WorkedHere || w.Record.Dispatch.Worker == ""
		w.StartCommit, w.BaseCommit, w.Branch, w.UserChanges = d.StartCommit, d.BaseCommit, d.Branch, d.UserChanges
	case schemas.WorkWithdrawn:
		s.release(w, Pending, e)
		w.Record.Dispatch, w.Record.StartedAt, w.Record.FinishedAt = nil, "", ""
	case schemas.WorkRerouted:
		dispatch := *w.Record.Dispatch
		dispatch.SessionID, dispatch.ReusedSession = e.SessionID, false
		w.Record.Dispatch, w.Assignment.Session, w.Assignment.Prepared = &dispatch, e.SessionID, false
	case schemas.CommitRequested:
		w.Assignment.Committing = &d.Report
	case schemas.CommitRefused:
		w.Assignment.Committing = nil
	case schemas.WorkReminded:
		w.Assignment.Reminded = true
	case schemas.DutyDone:
		s.release(w, Succeeded, e)
	case schemas.ImplementationDone:
		if session := s.Sessions[w.Assignment.Session]; session != nil && session.Record.Worker != "" {
			session.Reported = true
		}
		s.release(w, Succeeded, e)
		if len(d.Checks) > 0 {
			w.Phase, w.Record.FinishedAt = Running, ""
		}
		g := s.Graphs[e.TaskID]
		if e.SubtaskID == schemas.ResolverID {
			g.Resolved = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.Resolved, g.Duties[e.SubtaskID].Conflict.Paths))))
		}
		w.Record.ImplementationCommit, w.ScopeAudit = d.Commit, d.ScopeAudit
		w.Record.Evidence = with(w.Record.Evidence, EvidenceOf(e, d))
		w.StartCommit, w.UserChanges, w.Feedback, w.Left, w.Merge = "", schemas.Changes{}, "", schemas.WorkLeft{}, ""
	default:
		return false
	}
	return true
}

// EvidenceOf is the evidence that an accepted report gives.
func EvidenceOf(e schemas.Event, d schemas.ImplementationDone) schemas.Evidence {
	return schemas.Evidence{
		Type: e.Type, ID: e.EventID, RelatedCommit: d.Commit, Details: d.Summary, CreatedAt: e.Timestamp,
		Round: d.Round, SubtaskID: e.SubtaskID, StartCommit: d.StartCommit, Verified: d.Verified, Checks: due(e, d.Commit, d.Checks),
	}
}

func (s *State) assign(w *Work, e schemas.Event, d schemas.WorkDispatched) {
	w.Phase, w.Directory = Running, d.Directory
	w.Assignment = &Assignment{Sequence: e.Sequence, Session: e.SessionID, ResolvedCommand: d.ResolvedCommand}
	if d.Spec != "" {
		w.Record.Spec = d.Spec
	}
	w.Record.StartedAt, w.Record.FinishedAt = e.Timestamp, ""
	w.Record.Dispatch = &schemas.Dispatch{
		Round: d.Round, Implementer: d.Agent.ID, Adapter: d.Agent.Adapter, Command: d.Agent.Command,
		CommandSource: d.Agent.CommandSource, DispatchedAt: e.Timestamp, SessionID: e.SessionID, ReusedSession: d.Reused, TimeLimit: d.TimeLimit, Worker: d.Worker,
	}
	if d.Worker != "" {
		s.Remote, w.Travelled = append(s.Remote, w.ID), true
	}
	if session := s.Sessions[e.SessionID]; session != nil {
		session.Record.TaskID, session.Record.SubtaskID, session.Record.Role = e.TaskID, e.SubtaskID, e.Role
	}
	if w.Assignment.OnBus() {
		s.BusAssignments = append(s.BusAssignments, w.ID)
	}
	if s.InCheckout(w.ID) {
		s.CheckoutHolders[d.Directory] = e.TaskID
	}
}

// release ends w's assignment or its checks, if it has either, and moves it to phase.
func (s *State) release(w *Work, phase Phase, e schemas.Event) {
	if w.Assignment != nil {
		if session := s.Sessions[w.Assignment.Session]; session != nil {
			session.FreeSince = e.Sequence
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
	w.Phase, w.Assignment = phase, nil
}

func (w *Work) reopen(d schemas.WorkResumed) {
	w.Phase, w.Recovered, w.Fresh, w.Merge = Pending, false, d.Fresh, cmp.Or(d.Merge, w.Merge)
	w.Record.Round, w.Record.LastError, w.StopReason = d.Round, nil, ""
	w.Record.StartedAt, w.Record.FinishedAt = "", ""
	w.Feedback, w.Record.TimeLimit = cmp.Or(d.Feedback, w.Feedback), cmp.Or(d.TimeLimit, w.Record.TimeLimit)
}

func (s *State) resume(w *Work, d schemas.WorkResumed) {
	w.reopen(d)
	if task := s.Tasks[w.ID.TaskID]; task != nil {
		task.Resumed, task.Rework = true, false
		return
	}
	g := s.Graphs[w.ID.TaskID]
	g.passOverResolver(w.ID.SubtaskID)
	if d.Merge == "" || g.Integration == nil || d.Merge != g.Integration.AggregateCommit {
		return
	}
	g.Entangled, w.Inherited = true, nil
	for _, failed := range cmp.Or(g.Integration.Checks, &schemas.CheckRun{}).Failures() {
		w.Inherited = append(w.Inherited, failed.Name)
	}
}

// AllWork yields every task, subtask and duty, in an order that the events fix.
func (s *State) AllWork() iter.Seq[*Work] {
	return func(yield func(*Work) bool) {
		for id := range s.TaskOrder.Latest("") {
			if !yield(&s.Tasks[id].Work) {
				return
			}
		}
		for id := range s.GraphOrder.Latest("") {
			for _, subtask := range s.Graphs[id].Subtasks {
				if !yield(&subtask.Work) {
					return
				}
			}
			for duty := range s.Graphs[id].AllDuties() {
				if !yield(&duty.Work) {
					return
				}
			}
		}
	}
}

// FailureClass tells apart the ways in which failed work ended. Once recover
// has settled it, it is plainly failed.
func (w *Work) FailureClass() api.Classification {
	interrupted := w.Record.LastError.Stage == schemas.StageInterrupted
	switch {
	case w.Recovered:
		return api.ClassFailed
	case w.Left.Commit != "" && (interrupted || w.Record.LastError.Code == schemas.CodeAgentNoReport):
		return api.ClassCompletedUnverified
	case interrupted:
		return api.ClassInterrupted
	default:
		return api.ClassFailed
	}
}
