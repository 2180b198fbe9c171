package commands

import (
	"cmp"
	"context"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

const closeTimeoutDefault = 2 * time.Second

func (rt *Runtime) host(id schemas.SessionID) sessions.Host {
	return store.View(rt.store, func(s *projections.State) sessions.Host {
		return sessions.Host{Dir: rt.repo.SessionDir(id), Handle: s.Session(id).Host}
	})
}

// closeTerms checks how long a person lets an agent take to end.
func closeTerms(in api.CloseTimeout) (decide.CloseTerms, error) {
	if ms := in.TimeoutMs; ms != nil && (*ms < 100 || *ms > 30000) {
		return decide.CloseTerms{}, invalid("--timeout-ms must be from 100 to 30000, not %d", *ms)
	}
	return decide.CloseTerms{TimeoutMs: *cmp.Or(in.TimeoutMs, new(0))}, nil
}

// watchSession records what a session's host pushes, until the session ends.
func (c *Call) watchSession(ctx context.Context, id schemas.SessionID) error {
	final, err := c.rt.host(id).Watch(ctx, func(status sessions.Status) { c.observe(id, status) })
	if err == nil {
		c.sessionEnded(id, final)
	}
	return err
}

// adopt takes over a session that an earlier daemon started.
func (c *Call) adopt(id schemas.SessionID) {
	// A host that does not answer in time is taken to live: silence is not exit.
	look, cancel := context.WithTimeout(c.rt.life, 2*time.Second)
	defer cancel()
	status, err := c.rt.host(id).Status(look)
	if err == nil && !status.State.Live() {
		_ = c.watchSession(c.rt.life, id) // It fails only if this daemon stops too.
		return
	}
	if err == nil && status.PID != 0 {
		c.observe(id, status)
	}
	c.acceptHeldReport(id)
}

func (rt *Runtime) observationOf(status sessions.Status) decide.Observation {
	return decide.Observation{
		SessionStarted: schemas.SessionStarted{PID: status.PID, HostPID: status.HostPID},
		SessionStateChanged: schemas.SessionStateChanged{
			State: status.State, NeedsInput: status.NeedsInput, Question: status.Question, TurnEnded: status.TurnEnded, LastWords: status.LastWords,
			Asked: status.Asked, AtPrompt: status.AtPrompt,
		},
		Deliveries: status.Deliveries, Opened: rt.store.Opened,
	}
}

func (c *Call) observe(id schemas.SessionID, status sessions.Status) {
	c.record(func(s *projections.State) decide.Events { return decide.Observe(s, id, c.rt.observationOf(status)) })
}

// sessionEnded records a session's end, and what that means for its work. It may be called more than once.
func (c *Call) sessionEnded(id schemas.SessionID, status sessions.Status) {
	rt := c.rt
	end := decide.Ending{
		SessionEnded: schemas.SessionEnded{State: status.State, ExitCode: status.ExitCode, Signal: status.Signal},
		Closed:       status.Closed, Lost: status.Lost, NeverStarted: status.NeverStarted,
		NeedsLogin: adapters.NeedsLogin(status.LastOutput), LastOutput: status.LastOutput, Deliveries: status.Deliveries,
		Successor: newSessionID(), Opened: rt.store.Opened,
	}
	if status.Lost {
		end.Error = "the session's host was lost"
	}
	defer rt.logEnded(rt.repo.SessionDir(id))
	rt.noteTokens(id)
	rt.autosave(id)
	c.acceptHeldReport(id)
	// A report that is being verified, or committed, comes first.
	if work := rt.sessionCopy(id); work.Close.MidRound || store.View(rt.store, func(s *projections.State) bool { return s.AssignmentOf(id) != nil }) {
		defer rt.holdWork(work.WorkID())()
	}
	session := rt.sessionCopy(id)
	if !session.Record.State.Live() {
		return
	}
	if j, found := rt.job(session.WorkID()); found && (session.Close.MidRound || j.attempt.Session == id) {
		end.Left = rt.leftBehind(j)
	} else {
		rt.takeBackAfterReport(session.WorkID())
	}
	end.Refusal = rt.lastRefusal(id)
	c.recordEnd(session, end)
	rt.forgetReports(id)
}

// recordEnd also notes if the configuration changed under the session's hands.
func (c *Call) recordEnd(session projections.Session, end decide.Ending) {
	defer c.rt.locks.lock(configLock)()
	tampered := c.rt.configTampered(session.Record.Cwd == c.rt.repo.Home)
	c.record(func(s *projections.State) decide.Events {
		events := decide.EndSession(s, session.Record.ID, end)
		if events != nil && tampered {
			return append(events, decide.Note(schemas.ConfigDistrusted{}))
		}
		return events
	})
}
