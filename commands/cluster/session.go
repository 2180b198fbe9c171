package cluster

import (
	"errors"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/remote"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// ViewStep is the step by which a door shows a session that is on a worker.
const ViewStep = "session.view"

func offerOf(c *call.Call, id schemas.WorkerID) schemas.WorkerJoined {
	return store.View(c.Store, func(s *projections.State) schemas.WorkerJoined { return s.Workers[id].WorkerJoined })
}

// askAbout asks a session's worker, once.
func askAbout(c *call.Call, id schemas.SessionID, ask remote.Ask, limit time.Duration) (answer remote.Answer, err error) {
	worker := c.SessionCopy(id).Record.Worker
	ask.Attempt, err = id, remote.ErrSilent
	if poolOf(c).link != nil {
		answer, err = poolOf(c).link.Ask(c.Ctx, offerOf(c, worker), ask, limit)
	}
	if errors.Is(err, remote.ErrSilent) {
		err = schemas.Errorf(schemas.CodeWorkerUnreachable, "%s is on worker %s, which does not answer", id, worker).
			WithHint("its terminal and its log are on that machine; \"coordinate-agents worker list\" shows whether it is gone")
	}
	return answer, err
}

// commitNews is Commit that takes the journal's lock only if there is something to append, as most beats bring nothing.
func commitNews(c *call.Call, choose store.Decision) error {
	events, err := store.Query(c.Store, choose)
	if events != nil {
		_, err = c.Commit(choose)
	}
	return err
}

// ReadRemote completes out with the output of a session that is on a worker.
func ReadRemote(c *call.Call, out api.SessionReadResult, in api.SessionReadInput, until time.Time) (api.SessionReadResult, error) {
	answer, err := askAbout(c, in.SessionID, remote.Ask{Read: &in, Until: until}, askTimeout)
	out.Output, out.Screen, out.LogGone = answer.Read.Output, answer.Read.Screen, answer.Read.LogGone
	return out, err
}

// SessionView passes one step of a viewer to the session's worker.
func SessionView(c *call.Call, in api.SessionViewStep) (out api.SessionViewStepResult, err error) {
	if err := c.RefuseInSession("type into another agent's terminal"); err != nil && !in.ReadOnly {
		return out, err
	}
	if err := c.CheckReach(in.SessionID); err != nil {
		return out, err
	}
	if session := c.SessionCopy(in.SessionID); session.Record.ID == "" || !session.Record.State.Live() {
		return api.SessionViewStepResult{Ended: true}, nil
	}
	answer, err := askAbout(c, in.SessionID, remote.Ask{View: &in}, framePatience+askTimeout)
	return answer.View, err
}

// Send passes an input to the worker, whose beats then tell of its delivery.
func (Venue) Send(c *call.Call, id schemas.SessionID, input sessions.Input) error {
	_, err := askAbout(c, id, remote.Ask{Send: &input}, askTimeout)
	return err
}

// Stop ends a session here whether or not its worker answers. One that does not stops the agent when it is next heard.
func (Venue) Stop(c *call.Call, id schemas.SessionID, _ bool, timeout time.Duration) (sessions.Status, error) {
	_, _ = askAbout(c, id, remote.Ask{Close: true}, timeout+askTimeout)
	return sessions.Status{State: schemas.SessionExited, Closed: true}, nil
}
