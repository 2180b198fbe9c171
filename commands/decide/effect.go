package decide

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Effect is something that has to be done to Git, a process or a file. Two that are equal are the same one.
type Effect struct {
	Kind    EffectKind
	Work    schemas.WorkID
	Session schemas.SessionID
	Pair    schemas.WorkspaceID
	// Dir is the worktree of a check.
	Dir string
	// Sequence is that of the event which calls for it.
	Sequence uint64
}

// Due is an effect with the terms on which it may start.
type Due struct {
	Effect
	// Queue names what it acts on. The effects of one queue run one at a time, and of those that may start, the first listed does.
	Queue string
	// At is the earliest time, or empty.
	At schemas.Time
	// Blocked is true while another effect has to end first. Those behind it in its queue wait too.
	Blocked bool
}

// EffectKind says what is to be done.
type EffectKind string

// The effects that carry out an intent.
const (
	Launch          EffectKind = "launch"           // ready an attempt's directory, and hand the work over
	Commit          EffectKind = "commit"           // commit for an agent, and conclude its report
	NoteLeft        EffectKind = "note-left"        // look at what an agent on the bus has left behind
	AbandonWorktree EffectKind = "abandon-worktree" // drop the request for a worktree that was never begun
	RemoveWorktree  EffectKind = "remove-worktree"
	RunChecks       EffectKind = "run-checks"
	Integrate       EffectKind = "integrate"
	Land            EffectKind = "land"
	StartSession    EffectKind = "start-session"
	TypeInput       EffectKind = "type-input"
	CloseSession    EffectKind = "close-session"
	SettlePair      EffectKind = "settle-pair"
	TakeStep        EffectKind = "take-step" // a run's next step
)

// The effects that wait for a time, watch, or tidy up.
const (
	EndAttempt    EffectKind = "end-attempt" // at its time limit
	EndRunInTime  EffectKind = "end-run"     // at its deadline
	WatchSession  EffectKind = "watch-session"
	WatchOverlaps EffectKind = "watch-overlaps"
	WatchJournal  EffectKind = "watch-journal" // until it can take a session's held report
	Autosave      EffectKind = "autosave"
	CountTokens   EffectKind = "count-tokens"
	CloseSpare    EffectKind = "close-spare" // ask for the end of the sessions that nothing needs
	ForgetCaller  EffectKind = "forget-caller"
)

// The effects that settle, from the facts, an intent that an earlier daemon left open. None starts an agent or types.
const (
	WithdrawLaunch  EffectKind = "withdraw-launch"
	SettleCommit    EffectKind = "settle-commit"
	DiscardWorktree EffectKind = "discard-worktree"
	SettleChecks    EffectKind = "settle-checks"
	SettleIntegrate EffectKind = "settle-integrate"
	SettleLanding   EffectKind = "settle-landing"
	AdoptSession    EffectKind = "adopt-session"
	PauseRun        EffectKind = "pause-run"
)

// Settles reports whether the effect settles what an earlier daemon left.
func (k EffectKind) Settles() bool {
	return k.Is(WithdrawLaunch, SettleCommit, DiscardWorktree, SettleChecks, SettleIntegrate, SettleLanding, AdoptSession, PauseRun)
}

// Watches reports whether the effect lasts as long as its subject does. It leaves its queue as it starts.
func (k EffectKind) Watches() bool { return k.Is(WatchSession, WatchOverlaps, WatchJournal) }

// Is reports whether k is one of kinds.
func (k EffectKind) Is(kinds ...EffectKind) bool { return slices.Contains(kinds, k) }

func (e Effect) String() string {
	return fmt.Sprintf("%s %s", e.Kind, cmp.Or(string(e.Session)+string(e.Pair), e.Work.String()))
}

// WorkQueue is the queue of a task, a subtask or an integration. Tasks that share a checkout share a queue.
func WorkQueue(s *projections.State, id schemas.WorkID) string {
	if s.InCheckout(id) {
		return s.Job(id.TaskID).Checkout
	}
	return string(id.TaskID) + "/" + string(id.SubtaskID)
}

// LandingQueue is the queue of whatever moves the user's branches.
const LandingQueue = "landing"

// Conclude gives the events of an effect that needs no facts from outside, unless its time is past.
func Conclude(s *projections.State, e Effect, now schemas.Time) Events {
	g, w := s.Graph(e.Work.TaskID), s.Work(e.Work)
	switch {
	case e.Kind == WithdrawLaunch && w.Holds(e.Sequence):
		return Withdraw(w)
	case e.Kind == SettleIntegrate && g.Integrating() && g.IntegrationSequence == e.Sequence:
		return Events{interruptIntegration(g, "the daemon stopped")}
	case e.Kind == PauseRun && g.RunActive() && g.RunSequence == e.Sequence:
		return pause(g, "since the daemon restarted")
	case e.Kind == EndAttempt:
		return TimeOut(s, e.Work, e.Sequence)
	case e.Kind == EndRunInTime && g.Terms().Deadline != "" && g.Terms().Deadline <= now:
		return TimeUp(s, g, g.Terms().Deadline)
	case e.Kind == CloseSpare:
		return SpareSessions(s, now)
	default:
		return nil
	}
}

// FailUnrecorded fails an attempt or an integration whose effect is over, if the journal has refused its outcome.
func FailUnrecorded(s *projections.State, e Effect) Events {
	g, w := s.Graph(e.Work.TaskID), s.Work(e.Work)
	failure := schemas.Errorf(schemas.CodeRuntimeError, "what was done for it could not be recorded; daemon.log says why")
	switch {
	case e.Kind == Launch && w.Holds(e.Sequence) && !w.Attempt.Prepared:
		return Fail(s, w.ID, e.Sequence, failure, w.Left)
	case e.Kind == Integrate && g.Integrating() && g.IntegrationSequence == e.Sequence && !g.Integration.Checks.Open():
		return Events{onGraph(g, schemas.IntegrationFailed{Error: failure})}
	default:
		return nil
	}
}
