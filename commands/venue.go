package commands

import (
	"cmp"
	"context"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// venue is where a session runs: in a terminal on this machine, or on a worker.
type venue interface {
	// Request says how a prepared attempt is to reach its agent.
	Request(c *Call, j job, l launcher, ready prepared) (handover, error)
	// Start starts a session that has been requested, with what Request attached. ctx ends once that is not wanted.
	Start(ctx context.Context, c *Call, id schemas.SessionID, attached any) error
	// Send passes on an input. The session reports its delivery later.
	Send(c *Call, id schemas.SessionID, input sessions.Input) error
	// Stop returns once the agent and all that it started are gone.
	Stop(c *Call, id schemas.SessionID, graceful bool, timeout time.Duration) (sessions.Status, error)
}

// handover is what is recorded to reach an agent, and what goes with that unrecorded.
type handover struct {
	decide.Handover
	attachments []attachment
}

// startSession carries out a SessionRequested.
func (c *Call) startSession(ctx context.Context, at venue, id schemas.SessionID, attached any) error {
	failure := c.redactError(at.Start(ctx, c, id, attached))
	if failure == nil {
		return nil
	}
	c.record(func(s *projections.State) decide.Events { return decide.FailToStartSession(s, id, failure) })
	c.rt.logEnded(c.rt.repo.SessionDir(id))
	return failure
}

// typeInput carries out a SessionInputQueued. A session's first input has none attached, since it goes with the start.
func (c *Call) typeInput(at venue, id schemas.SessionID, attached any) error {
	input, separate := attached.(sessions.Input)
	if !separate {
		return nil
	}
	err := at.Send(c, id, input)
	// A session that has ended settles its inputs, and says why, when that is recorded.
	if err != nil && !schemas.HasCode(err, schemas.CodeSessionNotHealthy) {
		failed := schemas.Delivery{ID: input.ID, State: schemas.DeliveryFailed, Reason: c.redactError(err).Message}
		c.record(func(s *projections.State) decide.Events { return decide.SettleInput(s, id, failed) })
	}
	return err
}

// closeSession carries out a SessionCloseRequested.
func (c *Call) closeSession(at venue, id schemas.SessionID) error {
	asked := c.rt.sessionCopy(id).Close
	status, err := at.Stop(c, id, asked.Graceful, cmp.Or(time.Duration(asked.TimeoutMs)*time.Millisecond, closeTimeoutDefault))
	if err == nil {
		c.sessionEnded(id, status)
	} else if c.rt.life.Err() == nil {
		c.rt.options.Log.Printf("close %s: %v", id, err)
	}
	return err
}
