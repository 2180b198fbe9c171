package decide

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// RequestClose asks for a session's end, unless it has ended or is ending.
func RequestClose(session *projections.Session, why string) Events {
	if !session.Usable() {
		return nil
	}
	return Events{OnSession(session, schemas.SessionCloseRequested{Reason: why})}
}

// CloseSessionsIn asks for the end of the sessions in one of our worktrees.
func CloseSessionsIn(s *projections.State, worktree, why string) Events {
	var events Events
	for _, session := range s.SessionsIn(worktree) {
		events = append(events, RequestClose(session, why)...)
	}
	return events
}

// CloseTerms say how a person wants sessions ended.
type CloseTerms struct {
	Graceful  bool
	TimeoutMs int
}

// Apply gives the terms to the requests to close among events.
func (terms CloseTerms) Apply(events Events) Events {
	for i, e := range events {
		if request, closes := e.Data.(schemas.SessionCloseRequested); closes {
			request.Graceful, request.TimeoutMs = terms.Graceful, terms.TimeoutMs
			events[i].Data = request
		}
	}
	return events
}

// SpareSessions asks for the end of the sessions that nothing needs at now: a reviewer that has
// approved and heard the answer, and beyond the project's limit, those that have waited longest for rework.
func SpareSessions(s *projections.State, now schemas.Time) (events Events) {
	var waiting []*projections.Session
	for _, id := range s.LiveSessions {
		session := s.Session(id)
		if at := partingEnds(s, session); at != "" && (session.Record.TurnEnded || at <= now) {
			events = append(events, RequestClose(session, "the graph is approved")...)
		} else if session.Usable() && session.FreeSince > 0 && s.AssignmentOf(id) == nil {
			waiting = append(waiting, session)
		}
	}
	return append(events, trim(waiting, s.Settings().SessionsKept())...)
}

// trim closes the sessions that have been waiting longest for rework, so that at most keep remain.
func trim(waiting []*projections.Session, keep int) (events Events) {
	slices.SortFunc(waiting, func(a, b *projections.Session) int { return cmp.Compare(a.FreeSince, b.FreeSince) })
	for _, session := range waiting[:max(0, len(waiting)-keep)] {
		events = append(events, RequestClose(session, fmt.Sprintf("only %d finished sessions are kept", keep))...)
	}
	return events
}

// partingTime is how long a reviewer that has approved gets to end its turn.
const partingTime schemas.TimeLimit = "5s"

// partingEnds gives the time by which the session of a reviewer that has approved is closed, and is empty for any other.
func partingEnds(s *projections.State, session *projections.Session) schemas.Time {
	if g := s.Graph(session.Record.TaskID); g != nil && g.Approved() && session.WorkID().Kind() == schemas.KindReview {
		return partingTime.From(g.Review.DecidedAt)
	}
	return ""
}
