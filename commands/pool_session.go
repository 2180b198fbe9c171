package commands

import (
	"errors"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/remote"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// SessionView is the step by which a door shows a session that is on a worker.
const SessionView = "session.view"

// workerOf gives "" for a session on this machine.
func (rt *Runtime) workerOf(id schemas.SessionID) schemas.WorkerID {
	return store.View(rt.store, func(s *projections.State) schemas.WorkerID {
		if session := s.Session(id); session != nil {
			return session.Record.Worker
		}
		return ""
	})
}

func (rt *Runtime) offerOf(id schemas.WorkerID) schemas.WorkerJoined {
	return store.View(rt.store, func(s *projections.State) schemas.WorkerJoined { return s.Workers[id].WorkerJoined })
}

// askAbout asks a session's worker, once.
func (c *Call) askAbout(id schemas.SessionID, ask remote.Ask, limit time.Duration) (answer remote.Answer, err error) {
	worker := c.rt.workerOf(id)
	ask.Attempt, err = id, remote.ErrSilent
	if c.rt.pool().link != nil {
		answer, err = c.rt.pool().link.Ask(c.ctx, c.rt.offerOf(worker), ask, limit)
	}
	if errors.Is(err, remote.ErrSilent) {
		err = schemas.Errorf(schemas.CodeWorkerUnreachable, "%s is on worker %s, which does not answer", id, worker).
			WithHint("its terminal and its log are on that machine; \"coordinate-agents worker list\" shows whether it is gone")
	}
	return answer, err
}

// observeRemote is observe that takes the journal's lock only if there is news, and waits for no journal.
func (c *Call) observeRemote(id schemas.SessionID, status sessions.Status) {
	news := func(s *projections.State) (decide.Events, error) {
		return decide.Observe(s, id, c.rt.observationOf(status)), nil
	}
	if events, _ := store.Query(c.rt.store, news); events != nil {
		_, _ = c.commit(news) // The next beat says it again.
	}
}

func (c *Call) readRemote(out api.SessionReadResult, in api.SessionReadInput, until time.Time) (api.SessionReadResult, error) {
	answer, err := c.askAbout(in.SessionID, remote.Ask{Read: &in, Until: until}, askTimeout)
	out.Output, out.Screen, out.LogGone = answer.Read.Output, answer.Read.Screen, answer.Read.LogGone
	return out, err
}

func sessionView(c *Call, in api.SessionViewStep) (out api.SessionViewStepResult, err error) {
	if err := c.refuseInSession("type into another agent's terminal"); err != nil && !in.ReadOnly {
		return out, err
	}
	if err := c.checkReach(in.SessionID); err != nil {
		return out, err
	}
	if store.View(c.rt.store, func(s *projections.State) bool {
		return s.Session(in.SessionID) == nil || !s.Session(in.SessionID).Record.State.Live()
	}) {
		return api.SessionViewStepResult{Ended: true}, nil
	}
	answer, err := c.askAbout(in.SessionID, remote.Ask{View: &in}, framePatience+askTimeout)
	return answer.View, err
}

// Send passes an input to the worker, whose beats then tell of its delivery.
func (workerVenue) Send(c *Call, id schemas.SessionID, input sessions.Input) error {
	_, err := c.askAbout(id, remote.Ask{Send: &input}, askTimeout)
	return err
}

// Stop ends a session here whether or not its worker answers. One that does not stops the agent when it is next heard.
func (workerVenue) Stop(c *Call, id schemas.SessionID, _ bool, timeout time.Duration) (sessions.Status, error) {
	_, _ = c.askAbout(id, remote.Ask{Close: true}, timeout+askTimeout)
	return sessions.Status{State: schemas.SessionExited, Closed: true}, nil
}
