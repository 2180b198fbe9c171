package commands

import (
	"cmp"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// takeStep takes a run's next step, as the client that last joined it. A step that cannot be
// recorded, or that changes nothing, would come up again at once, so it pauses the run.
func (c *Call) takeStep(id schemas.TaskID) {
	var before uint64
	step := store.View(c.rt.store, func(s *projections.State) decide.Step {
		before = s.Sequence
		if !s.Graph(id).RunActive() {
			return decide.Step{}
		}
		return decide.NextStep(s, s.Graph(id))
	})
	if step.Waits() {
		return
	}
	failure := c.redactError(c.rt.store.Persist(func() error { return c.tryStep(id, step) }))
	c.record(func(s *projections.State) decide.Events {
		if failure == nil && s.Sequence > before {
			return nil
		}
		return decide.PauseAtStep(s.Graph(id), failure)
	})
}

// tryStep records work that cannot be started or integrated as a failure, so that no step is tried twice.
func (c *Call) tryStep(id schemas.TaskID, step decide.Step) error {
	switch {
	case step.Events != nil:
		return c.commitOnRun(id, func(s *projections.State, g *projections.Graph) decide.Events { return decide.NextStep(s, g).Events })
	case step.Remind != nil:
		return c.remind(*step.Remind)
	case step.Dispatch != nil:
		return c.dispatchStep(id, step.Dispatch)
	case step.Integrate:
		err := c.beginIntegration(id, false)
		if err == nil || store.JournalFault(err) {
			return err
		}
		if failure := c.redactError(err); !lostRace(failure) {
			return c.commitOnRun(id, func(s *projections.State, g *projections.Graph) decide.Events {
				return decide.FailToIntegrate(s, g, failure)
			})
		}
		return nil
	default:
		return c.commitOnRun(id, decide.EndRun)
	}
}

func (c *Call) commitOnRun(id schemas.TaskID, choose func(*projections.State, *projections.Graph) decide.Events) error {
	_, err := c.commit(func(s *projections.State) (decide.Events, error) { return choose(s, s.Graph(id)), nil })
	return err
}

func (c *Call) dispatchStep(id schemas.TaskID, subtasks []schemas.SubtaskID) error {
	ids := workIDs(id, subtasks)
	started, commonErr := c.dispatch(ids, decide.Order{})
	if store.JournalFault(commonErr) {
		return commonErr
	}
	for _, work := range ids {
		failure := c.redactError(cmp.Or(commonErr, started.refusals[work]))
		if failure == nil || lostRace(failure) {
			continue
		}
		err := c.commitOnRun(id, func(s *projections.State, g *projections.Graph) decide.Events {
			return decide.FailToStart(s, g, work.SubtaskID, failure)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// lostRace reports a refusal that means only that somebody else acted first.
func lostRace(failure *schemas.Error) bool {
	return failure.Code == schemas.CodeTaskAlreadyRunning || failure.Code == schemas.CodeTaskStateConflict || failure.Code == schemas.CodeWriteIntent
}

func (c *Call) remind(id schemas.WorkID) error {
	j, _ := c.rt.job(id)
	input := sessions.Input{ID: decide.ReminderID(j.attempt.Sequence), Text: reminder(j.brief), Submit: true, Unasked: true}
	_, err := c.commit(func(s *projections.State) (decide.Events, error) {
		return decide.Remind(s, id, j.attempt.Sequence, len(input.Text)), nil
	}, attach[schemas.SessionInputQueued](input))
	return err
}
