// Package terminals holds the operations on sessions and on terminal pairs.
package terminals

import (
	"cmp"
	"context"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/cluster"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// SessionRecord returns a session's record.
func SessionRecord(c *call.Call, id schemas.SessionID) (api.Session, error) {
	found, err := SessionStatus(c, api.SessionViewInput{SessionRef: api.SessionRef{SessionID: id}})
	return found.Session, err
}

// AskActivity brings the times of live sessions' last output up to date. They come
// from the hosts: recording them would take an event for every line.
func AskActivity(c *call.Call, records []api.Session, at api.Moment) {
	if at.At != nil || c.IsReader() {
		return
	}
	ctx, cancel := context.WithTimeout(c.Ctx, 250*time.Millisecond)
	defer cancel()
	call.InParallel(records, func(i int, record api.Session) {
		if record.State.Live() && record.State != schemas.SessionStarting && venueOf(c, record.ID) == projections.InTerminal {
			if status, err := c.Host(record.ID).Status(ctx); err == nil && !status.LastActivity.IsZero() {
				records[i].LastActivityAt = schemas.TimeOf(status.LastActivity)
			}
		}
	})
}

// SessionStatus shows a session, with the time of its last output.
func SessionStatus(c *call.Call, in api.SessionViewInput) (api.SessionResult, error) {
	found, err := call.QueryAt(c, in.Moment, func(s *projections.State) ([]api.Session, error) {
		session, err := decide.FindSession(s, decide.SessionMeant(s, in.SessionID))
		if err != nil {
			return nil, err
		}
		return []api.Session{session.Record}, nil
	})
	if err != nil {
		return api.SessionResult{}, err
	}
	AskActivity(c, found, in.Moment)
	return api.SessionResult{Session: found[0]}, nil
}

// SessionList pages through the sessions.
func SessionList(c *call.Call, in api.ListInput) (api.SessionListResult, error) {
	out, err := call.QueryAt(c, in.Moment, func(s *projections.State) (out api.SessionListResult, err error) {
		var ids []string
		ids, out.Total, err = call.Listing[schemas.SessionState]{
			Rows: s.Sessions.Rows(), Size: s.Sessions.Len, States: schemas.SessionState("").Values(),
		}.Page(in.Page)
		for _, id := range ids {
			out.Sessions = append(out.Sessions, s.Session(schemas.SessionID(id)).Record)
		}
		return out, err
	})
	AskActivity(c, out.Sessions, in.Moment)
	return out, err
}

// SessionRead gives a part of a session's output, or its screen.
func SessionRead(c *call.Call, in api.SessionReadInput) (out api.SessionReadResult, err error) {
	if lines, bytes := venue.ReadBounds(in); lines < 1 || bytes < 1 || (in.Cursor != nil && *in.Cursor < 0) {
		return out, call.Invalid("--max-lines and --max-bytes must be at least 1, and --cursor at least 0")
	}
	if in.Screen && in.Cursor != nil {
		return out, call.Invalid("--screen gives the screen as it is now, so it takes no --cursor")
	}
	found, err := SessionStatus(c, api.SessionViewInput{SessionRef: in.SessionRef, Moment: in.Moment})
	out.Session, in.SessionID = found.Session, found.Session.ID
	if err == nil {
		err = c.CheckReach(in.SessionID)
	}
	if err != nil {
		return out, err
	}
	until, err := outputUntil(c, out.Session, in.Moment)
	if err != nil {
		return out, err
	}
	out.State, out.LastActivityAt = out.Session.State, out.Session.LastActivityAt
	if venueOf(c, in.SessionID) == projections.OnWorker {
		return cluster.ReadRemote(c, out, in, until)
	}
	err = venue.ReadHere(c, &out, in, until)
	return out, err
}

// outputUntil gives the time up to which a session's output belongs to a moment of the past, and zero for the present.
func outputUntil(c *call.Call, session api.Session, at api.Moment) (time.Time, error) {
	switch {
	case at.At == nil:
		return time.Time{}, nil
	case !session.State.Live():
		return time.Now(), nil
	default:
		return call.QueryAt(c, at, func(s *projections.State) (time.Time, error) { return s.Time.Std(), nil })
	}
}

// SessionAttach finds the session, and says whether the caller may attach. The
// door then connects to its host, so that a viewer outlasts the daemon.
func SessionAttach(c *call.Call, in api.SessionAttachInput) (api.SessionResult, error) {
	if err := c.RefuseInSession("type into another agent's terminal"); err != nil && !in.ReadOnly {
		return api.SessionResult{}, err
	}
	id, err := store.Query(c.Store, func(s *projections.State) (schemas.SessionID, error) {
		session, err := decide.SessionToAttach(s, in.Target, in.SubtaskID)
		if err != nil {
			return "", err
		}
		return session.Record.ID, decide.CheckReach(s, c.Actor.SessionID, session.Record.ID)
	})
	if err != nil {
		return api.SessionResult{}, err
	}
	// A start that fails shows in the session's record.
	_ = AwaitStart(c, id)
	return SessionStatus(c, api.SessionViewInput{SessionRef: api.SessionRef{SessionID: id}})
}

// SessionInspect shows a session with the end of its output.
func SessionInspect(c *call.Call, in api.SessionInspectInput) (api.SessionInspectResult, error) {
	in.MaxBytes = cmp.Or(in.MaxBytes, new(venue.InspectBytesDefault))
	shown, err := SessionRead(c, api.SessionReadInput{SessionInspectInput: in})
	return api.SessionInspectResult{Session: shown.Session, Output: shown.SessionOutput}, err
}

func sessionMeant(c *call.Call, id schemas.SessionID) schemas.SessionID {
	return store.View(c.Store, func(s *projections.State) schemas.SessionID { return decide.SessionMeant(s, id) })
}

// SessionClose ends a session, and returns once its agent is gone.
func SessionClose(c *call.Call, in api.SessionCloseInput) (out api.SessionResult, err error) {
	terms, err := venue.CloseTerms(in.CloseTimeout)
	if err != nil {
		return out, err
	}
	terms.Graceful = *cmp.Or(in.Graceful, new(true))
	id := sessionMeant(c, in.SessionID)
	events, err := c.CommitOnce(func(s *projections.State) (decide.Events, error) {
		session, err := decide.FindSession(s, id)
		if err := cmp.Or(err, decide.CheckReach(s, c.Actor.SessionID, id)); err != nil {
			return nil, err
		}
		return terms.Apply(decide.RequestClose(session, "closed on request")), nil
	})
	if err != nil {
		return out, err
	}
	id = cmp.Or(decide.SessionOf(events), id)
	if err := c.AwaitClosed(id); err != nil {
		return out, err
	}
	out.Session, err = SessionRecord(c, id)
	return out, err
}

// AwaitStart returns once a session is no longer being started.
func AwaitStart(c *call.Call, id schemas.SessionID) error {
	return c.AwaitEffects(func(e decide.Effect) bool { return e.Session == id && e.Kind == decide.StartSession })
}

func venueOf(c *call.Call, id schemas.SessionID) projections.Venue {
	session := c.SessionCopy(id)
	return session.Venue()
}
