package commands

import (
	"context"
	"errors"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

func checkTimeLimit(limit schemas.TimeLimit) error {
	if fault := limit.Fault(); fault != "" {
		return invalid("%s", fault)
	}
	return nil
}

// enforceTimeLimit fails the work's open assignment when its time is up, if it has a limit.
func (rt *Runtime) enforceTimeLimit(id schemas.WorkID) {
	j, _ := rt.job(id)
	assignment := j.assignment.Sequence
	if assignment == 0 || j.Record.Dispatch.TimeLimit.Std() == 0 {
		return
	}
	deadline := j.Record.Dispatch.DispatchedAt.Std().Add(j.Record.Dispatch.TimeLimit.Std())
	rt.atDeadline(deadline, func(s *projections.State) bool { return s.Work(id).Holds(assignment) }, func(c *Call) { c.timeOut(id, assignment) })
}

// atDeadline has the daemon act at a deadline, unless that has ceased to apply before.
func (rt *Runtime) atDeadline(deadline time.Time, applies func(*projections.State) bool, act func(*Call)) {
	rt.watchers.Go(func() {
		ctx, cancel := context.WithDeadline(rt.serving, deadline)
		defer cancel()
		if err := rt.await(ctx, func(s *projections.State) bool { return !applies(s) }); errors.Is(err, context.DeadlineExceeded) {
			rt.effects.Go(func() { act(rt.own("daemon.timeout")) })
		}
	})
}

func (c *Call) timeOut(id schemas.WorkID, assignment uint64) {
	// The lock lets a report that came in time be verified first.
	defer c.rt.lockWork(id)()
	events := c.record(func(s *projections.State) decide.Events { return decide.TimeOut(s, id, assignment) })
	c.noteLeftOnBus(events)
	if events == nil {
		return
	}
	if err := c.finishHalt(id, closeTimeoutDefault); err != nil && c.rt.life.Err() == nil {
		c.rt.options.Log.Printf("end %s at its time limit: %v", id, err)
	}
}
