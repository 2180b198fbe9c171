package dispatch

import (
	"cmp"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/integrate"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// TakeStep takes a run's next step, as the client that last joined it. A step that cannot be
// recorded, or that changes nothing, would come up again at once, so it pauses the run.
func TakeStep(c *call.Call, id schemas.TaskID) {
	var before uint64
	step := store.View(c.Store, func(s *projections.State) decide.Step {
		before = s.Sequence
		if !s.Graph(id).RunActive() {
			return decide.Step{}
		}
		return decide.NextStep(s, s.Graph(id))
	})
	if step.Waits() {
		return
	}
	failure := c.RedactError(c.Store.Persist(func() error { return tryStep(c, id, step) }))
	c.Record(func(s *projections.State) decide.Events {
		if failure == nil && s.Sequence > before {
			return nil
		}
		return decide.PauseAtStep(s.Graph(id), failure)
	})
}

// tryStep records work that cannot be started or integrated as a failure, so that no step is tried twice.
func tryStep(c *call.Call, id schemas.TaskID, step decide.Step) error {
	switch {
	case step.Events != nil:
		return commitOnRun(c, id, func(s *projections.State, g *projections.Graph) decide.Events { return decide.NextStep(s, g).Events })
	case step.Remind != nil:
		return remind(c, *step.Remind)
	case step.Dispatch != nil:
		return dispatchStep(c, id, step.Dispatch)
	case step.Integrate:
		err := integrate.Begin(c, id, false)
		if err == nil || store.JournalFault(err) {
			return err
		}
		if failure := c.RedactError(err); !call.LostRace(failure) {
			return commitOnRun(c, id, func(s *projections.State, g *projections.Graph) decide.Events {
				return decide.FailToIntegrate(s, g, failure)
			})
		}
		return nil
	default:
		return commitOnRun(c, id, decide.EndRun)
	}
}

func commitOnRun(c *call.Call, id schemas.TaskID, choose func(*projections.State, *projections.Graph) decide.Events) error {
	_, err := c.Commit(func(s *projections.State) (decide.Events, error) { return choose(s, s.Graph(id)), nil })
	return err
}

func dispatchStep(c *call.Call, id schemas.TaskID, subtasks []schemas.SubtaskID) error {
	ids := call.WorkIDs(id, subtasks)
	started, commonErr := All(c, ids, decide.Order{})
	if store.JournalFault(commonErr) {
		return commonErr
	}
	for _, work := range ids {
		failure := c.RedactError(cmp.Or(commonErr, started.Refusals[work]))
		if failure == nil || call.LostRace(failure) {
			continue
		}
		err := commitOnRun(c, id, func(s *projections.State, g *projections.Graph) decide.Events {
			return decide.FailToStart(s, g, work.SubtaskID, failure)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func remind(c *call.Call, id schemas.WorkID) error {
	w, _ := c.WorkCopy(id)
	input := sessions.Input{ID: decide.ReminderID(w.Attempt.Sequence), Text: prompt.Reminder(w.Brief), Submit: true, Unasked: true}
	_, err := c.Commit(func(s *projections.State) (decide.Events, error) {
		return decide.Remind(s, id, w.Attempt.Sequence, len(input.Text)), nil
	}, call.Attach[schemas.SessionInputQueued](input))
	return err
}
