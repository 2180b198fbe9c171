// Package venue brings an attempt to its agent, and owns its session from start to end.
package venue

import (
	"cmp"
	"context"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/storage"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// Venue is where a session runs: in a terminal on this machine, or on a worker.
type Venue interface {
	// Request says how a prepared attempt is to reach its agent.
	Request(c *call.Call, w call.Work, l config.Launcher, ready workdir.Prepared) (Handover, error)
	// Start starts a session that has been requested, with what Request attached. ctx ends once that is not wanted.
	Start(ctx context.Context, c *call.Call, id schemas.SessionID, attached any) error
	// Send passes on an input. The session reports its delivery later.
	Send(c *call.Call, id schemas.SessionID, input sessions.Input) error
	// Stop returns once the agent and all that it started are gone.
	Stop(c *call.Call, id schemas.SessionID, graceful bool, timeout time.Duration) (sessions.Status, error)
}

// Handover is what is recorded to reach an agent, and what goes with that unrecorded.
type Handover struct {
	decide.Handover
	Attachments []call.Attachment
}

// StartSession carries out a SessionRequested.
func StartSession(ctx context.Context, c *call.Call, at Venue, id schemas.SessionID, attached any) error {
	failure := c.RedactError(at.Start(ctx, c, id, attached))
	if failure == nil {
		return nil
	}
	c.Record(func(s *projections.State) decide.Events { return decide.FailToStartSession(s, id, failure) })
	storage.LogEnded(c, c.Repo.SessionDir(id))
	return failure
}

// TypeInput carries out a SessionInputQueued. A session's first input has none attached, since it goes with the start.
func TypeInput(c *call.Call, at Venue, id schemas.SessionID, attached any) error {
	input, separate := attached.(sessions.Input)
	if !separate {
		return nil
	}
	err := at.Send(c, id, input)
	// A session that has ended settles its inputs, and says why, when that is recorded.
	if err != nil && !schemas.HasCode(err, schemas.CodeSessionNotHealthy) {
		failed := schemas.Delivery{ID: input.ID, State: schemas.DeliveryFailed, Reason: c.RedactError(err).Message}
		c.Record(func(s *projections.State) decide.Events { return decide.SettleInput(s, id, failed) })
	}
	return err
}

// CloseSession carries out a SessionCloseRequested.
func CloseSession(c *call.Call, at Venue, id schemas.SessionID) error {
	asked := c.SessionCopy(id).Close
	status, err := at.Stop(c, id, asked.Graceful, cmp.Or(time.Duration(asked.TimeoutMs)*time.Millisecond, call.CloseTimeoutDefault))
	if err == nil {
		sessionEnded(c, id, status)
	} else if c.Life.Err() == nil {
		c.Log.Printf("close %s: %v", id, err)
	}
	return err
}

// CloseTerms checks how long a person lets an agent take to end.
func CloseTerms(in api.CloseTimeout) (decide.CloseTerms, error) {
	if ms := in.TimeoutMs; ms != nil && (*ms < 100 || *ms > 30000) {
		return decide.CloseTerms{}, call.Invalid("--timeout-ms must be from 100 to 30000, not %d", *ms)
	}
	return decide.CloseTerms{TimeoutMs: *cmp.Or(in.TimeoutMs, new(0))}, nil
}
