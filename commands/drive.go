package commands

import (
	"cmp"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// drive carries out a RunStarted: it takes each next step the moment that it is
// possible, as the client that last joined, until the graph comes to rest. It is
// called again when the terms change; only one call drives.
func (rt *Runtime) drive(id schemas.TaskID) {
	rt.enforceDeadline(id)
	defer rt.locks.lock("drive " + string(id))()
	for {
		var step decide.Step
		active := false
		err := rt.await(rt.serving, func(s *projections.State) bool {
			active = s.Graphs[id].RunActive()
			if active {
				step = decide.NextStep(s, s.Graphs[id])
			}
			return !active || !step.Waits()
		})
		if err != nil || rt.serving.Err() != nil || !active {
			return
		}
		c, taken := rt.callerOf(id), make(chan struct{})
		rt.effects.Go(func() {
			defer close(taken)
			c.takeStep(id, step)
		})
		<-taken
	}
}

// takeStep records whatever cannot be done as a failure, so that no step is ever tried twice.
func (c *Call) takeStep(id schemas.TaskID, step decide.Step) {
	switch {
	case step.Events != nil:
		c.record(func(s *projections.State) decide.Events { return decide.NextStep(s, s.Graphs[id]).Events })
	case step.Remind != nil:
		c.remind(*step.Remind)
	case step.Dispatch != nil:
		var started dispatched
		ids := workIDs(id, step.Dispatch)
		err := c.persist(func() (err error) {
			started, err = c.dispatch(ids, "")
			return err
		})
		for _, work := range ids {
			if failure := c.redactError(cmp.Or(err, started.refusals[work])); failure != nil && !lostRace(failure) {
				c.record(func(s *projections.State) decide.Events {
					return decide.FailToStart(s, s.Graphs[id], work.SubtaskID, failure)
				})
			}
		}
	case step.Integrate:
		if failure := c.redactError(c.persist(func() error { return c.integrate(id, false) })); failure != nil && !lostRace(failure) {
			c.record(func(s *projections.State) decide.Events { return decide.FailToIntegrate(s, s.Graphs[id], failure) })
		}
		c.rt.startChecks(id)
	default:
		c.record(func(s *projections.State) decide.Events { return decide.EndRun(s, s.Graphs[id]) })
	}
}

// lostRace reports a refusal that means only that somebody else acted first.
func lostRace(failure *schemas.Error) bool {
	return failure.Code == schemas.CodeTaskAlreadyRunning || failure.Code == schemas.CodeTaskStateConflict || failure.Code == schemas.CodeWriteIntent
}

func (c *Call) remind(id schemas.WorkID) {
	j, _ := c.rt.job(id)
	text, session := reminder(j.brief), j.assignment.Session
	defer c.rt.locks.lock(string(session))()
	events := c.record(func(s *projections.State) decide.Events {
		return decide.Remind(s, id, j.assignment.Sequence, len(text))
	})
	if _, queued, due := findEvent[schemas.SessionInputQueued](events); due {
		_ = c.send(session, sessions.Input{ID: queued.ID, Text: text, Submit: true, Unasked: true}) // which records a failure
	}
}

// enforceDeadline stops a graph when its run's time is up, also while that run is paused.
func (rt *Runtime) enforceDeadline(id schemas.TaskID) {
	deadline := read(rt, func(s *projections.State) schemas.Time { return s.Graphs[id].Terms().Deadline })
	if deadline == "" {
		return
	}
	rt.atDeadline(deadline.Std(), func(s *projections.State) bool { return decide.HasDeadline(s.Graphs[id], deadline) }, func(c *Call) {
		events := c.record(func(s *projections.State) decide.Events { return decide.TimeUp(s, s.Graphs[id], deadline) })
		c.closeLater(events)
		c.noteLeftOnBus(events)
	})
}
