package projections

import (
	"cmp"
	"maps"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Awaits says what the agent that has w in hand wants of a person, if anything.
func (s *State) Awaits(w *Work) schemas.AttentionKind {
	if s.OwedReminder(w) {
		return ""
	}
	return s.waitsFor(w)
}

// OwedReminder reports whether w's agent has ended its turn without a report, and a run is to tell it so.
// One that is not known to be at its prompt needs a person, as the reminder might answer a question.
func (s *State) OwedReminder(w *Work) bool {
	g := s.Graph(w.ID.TaskID)
	return g != nil && g.RunActive() && !g.Run.NoReminder && s.waitsFor(w) == schemas.AttentionNoReport &&
		!w.Attempt.Reminded && s.Session(w.Attempt.Session).AtPrompt
}

func (s *State) waitsFor(w *Work) schemas.AttentionKind {
	if !s.Launched(w) || w.Attempt.Venue == OnBus {
		return ""
	}
	switch session := s.Session(w.Attempt.Session); {
	case session.Closing:
		return ""
	case session.Record.NeedsInput:
		return schemas.AttentionNeedsInput
	case session.Record.TurnEnded && len(session.Queued) == 0 && w.Attempt.Committing == nil:
		return schemas.AttentionNoReport
	default:
		return ""
	}
}

// AtIssue lists the graphs and then the tasks that may wait for a person, latest update first.
func (s *State) AtIssue() (ids []schemas.TaskID) {
	for _, updated := range []map[schemas.TaskID]uint64{s.GraphsAtIssue, s.TasksAtIssue} {
		ids = append(ids, slices.SortedFunc(maps.Keys(updated), func(a, b schemas.TaskID) int { return cmp.Compare(updated[b], updated[a]) })...)
	}
	return ids
}

// atIssue is false only where the task is sure not to wait for a person.
func (t *Task) atIssue() bool {
	return t != nil && t.Hosting == nil && (t.Phase == Failed || t.Phase == Succeeded && !t.Approved)
}

// AtIssue is false only where the graph is sure not to wait for a person.
func (g *Graph) AtIssue() bool {
	return g.AwaitsRelease() || !g.Approved() && (!g.Stopped || g.StopCode != "")
}

// AwaitsRelease reports whether an approved graph is not landed, though an agent approved it or a landing was begun.
func (g *Graph) AwaitsRelease() bool {
	release := cmp.Or(g.Release, &api.Release{})
	return g.Approved() && (g.Review.Reviewer != "" || release.Landing != nil) && release.State != schemas.ReleaseStateLanded
}

// SessionAwaits says what the agent of a live session wants of a person, if anything.
func (s *State) SessionAwaits(id schemas.SessionID) schemas.AttentionKind {
	session, w := s.Session(id), s.AssignmentOf(id)
	switch {
	case w != nil && s.Awaits(w) == schemas.AttentionNoReport:
		return schemas.AttentionNoReport
	case session.Usable() && session.Record.NeedsInput:
		return schemas.AttentionNeedsInput
	default:
		return ""
	}
}
