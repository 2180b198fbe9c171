package projections

import (
	"cmp"
	"strings"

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
	// Attempt is set while the phase is Running, up to the report. Then the checks run, if there are any.
	Attempt  *Attempt `json:",omitzero"`
	Worktree Worktree `json:",omitzero"`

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
	// Interruption says why the last round ended without a report, and FormerSpec is the spec that the work so far
	// was done to, if another has replaced it. LeftPaths were uncommitted as this round began. A report clears all three.
	Interruption string   `json:",omitzero"`
	FormerSpec   string   `json:",omitzero"`
	LeftPaths    []string `json:",omitempty"`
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
	// ReviewedRound is the last round that a review has sent back. Those for failed checks count anew after it.
	ReviewedRound int `json:",omitzero"`
	// CutOff is the sequence at which an attempt on the bus was ended for its agent, until what that left is recorded.
	CutOff uint64 `json:",omitzero"`
}

func newWork(id schemas.WorkID, implementer schemas.AgentID, spec string, at schemas.Time) Work {
	return Work{ID: id, Phase: Pending, Record: schemas.Work{Implementer: implementer, Spec: spec, Round: 1, CreatedAt: at, UpdatedAt: at}}
}

// Work finds a task, a subtask or a duty, or returns nil.
func (s *State) Work(id schemas.WorkID) *Work {
	if task := s.Task(id.TaskID); task != nil && id.SubtaskID == "" {
		return &task.Work
	}
	if g := s.Graph(id.TaskID); g != nil {
		if subtask := g.Subtask(id.SubtaskID); subtask != nil {
			return &subtask.Work
		}
		if duty := g.Duties[id.SubtaskID]; duty != nil {
			return &duty.Work
		}
	}
	return nil
}

// InCheckout reports whether work is done in the user's own working tree.
func (s *State) InCheckout(id schemas.WorkID) bool {
	task := s.Task(id.TaskID)
	return task != nil && !task.Isolated
}

func (s *State) foldWork(e schemas.Event) bool {
	w := s.Work(e.Work())
	if w == nil {
		return false
	}
	before := w.Attempt
	if !s.changeWork(w, e) {
		return false
	}
	if !w.ID.IsDuty() {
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
		s.endAttempt(w, Failed, e)
		w.Record.LastError, w.Recovered, w.FailedAt = workFailure(w.ID, d.Error), false, e.Timestamp
		if d.ScopeAudit != nil {
			w.ScopeAudit = d.ScopeAudit
		}
	case schemas.WorkStopped:
		s.endAttempt(w, Stopped, e)
		w.StopReason = d.Reason
	case schemas.WorkLeft:
		w.Left, w.CutOff = d, 0
	case schemas.WorkRecovered:
		w.Recovered = true
	case schemas.WorkResumed:
		if w.Phase == Running {
			return false
		}
		s.resume(w, d)
	default:
		return w.Attempt != nil && s.foldAttempt(w, e)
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

func (w *Work) reopen(d schemas.WorkResumed) {
	w.Phase, w.Recovered, w.Fresh, w.Merge = Pending, false, d.Fresh, cmp.Or(d.Merge, w.Merge)
	w.Record.Round, w.Record.LastError, w.StopReason = d.Round, nil, ""
	w.Record.StartedAt, w.Record.FinishedAt, w.CutOff = "", "", 0
	w.Feedback, w.Record.TimeLimit = cmp.Or(d.Feedback, w.Feedback), cmp.Or(d.TimeLimit, w.Record.TimeLimit)
}

// noteInterruption keeps why an agent's round ended without a report, for the agent of the next.
func (w *Work) noteInterruption() {
	switch {
	case w.StartCommit == "" || !w.Attempted():
	case w.Phase == Failed:
		w.Interruption = w.Record.LastError.Message
	case w.Phase == Stopped:
		w.Interruption = strings.TrimSuffix("it was stopped: "+w.StopReason, ": ")
	}
}

// setSpec gives work a spec, and keeps the one that an agent has already worked to.
func (w *Work) setSpec(spec string) {
	if w.BaseCommit != "" {
		w.FormerSpec = cmp.Or(w.FormerSpec, w.Record.Spec)
	}
	if w.FormerSpec == spec {
		w.FormerSpec = ""
	}
	w.Record.Spec = spec
}

func (s *State) resume(w *Work, d schemas.WorkResumed) {
	if d.Reviewed {
		d.Feedback = paragraphs(FeedbackFor(s.Graph(w.ID.TaskID).Review, w.ID.SubtaskID), d.Feedback)
	}
	if g := s.Graph(w.ID.TaskID); g != nil && g.AsReviewed(w) {
		w.ReviewedRound = w.Record.Round
	}
	w.noteInterruption()
	w.reopen(d)
	if task := s.Task(w.ID.TaskID); task != nil {
		task.Resumed, task.Rework = true, false
		return
	}
	g := s.Graph(w.ID.TaskID)
	g.passOverResolver(w.ID.SubtaskID)
	if d.Merge == "" || g.Integration == nil || d.Merge != g.Integration.AggregateCommit {
		return
	}
	g.MergedBack, w.Inherited = true, nil
	for _, failed := range g.Integration.Checks.Failures() {
		w.Inherited = append(w.Inherited, failed.Name)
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
