package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/dispatch"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// wave is subtasks that are started together.
type wave struct {
	selected []schemas.SubtaskID
	refusals map[schemas.WorkID]error
}

// start dispatches a plan's eligible subtasks.
func (w *wave) start(c *call.Call, id schemas.TaskID, plan api.Plan) (decide.Events, error) {
	for _, decision := range plan.Eligible {
		w.selected = append(w.selected, decision.SubtaskID)
	}
	// What no worker has room for is left to the next wave. If that is all, each says so.
	fitting := store.View(c.Store, func(s *projections.State) []schemas.SubtaskID { return decide.Placeable(s, s.Graph(id), w.selected) })
	if fitting != nil {
		w.selected = fitting
	}
	started, err := dispatch.All(c, call.WorkIDs(id, w.selected), decide.Order{})
	w.refusals = started.Refusals
	return started.Events, err
}

// watch follows what the events of the start have dispatched for as long as ctx lasts, and says how each subtask stands then.
func (w *wave) watch(ctx context.Context, c *call.Call, id schemas.TaskID, events decide.Events) (wave api.Wave, err error) {
	started, err := dispatch.ResendWithdrawn(c, dispatch.StartedBy(events, w.refusals), decide.Order{})
	if err == nil {
		err = dispatch.Follow(ctx, c, id, started)
	}
	if err != nil {
		return wave, err
	}
	for work := range started.Assignments {
		w.selected = append(w.selected, work.SubtaskID)
	}
	wave.Selected = slices.Compact(slices.Sorted(slices.Values(w.selected)))
	graph := graphRecord(c, id).Graph
	for _, work := range call.WorkIDs(id, wave.Selected) {
		subtask := subtaskOf(graph, work.SubtaskID)
		outcome := api.WaveOutcome{
			SubtaskID: subtask.ID, State: subtask.State, Evidence: subtask.Evidence, ImplementationCommit: subtask.ImplementationCommit,
			SessionID: subtask.SessionID, WorktreePath: subtask.WorktreePath, Error: cmp.Or(c.RedactError(started.Refusals[work]), subtask.LastError),
		}
		wave.Summary.Selected++
		switch {
		case outcome.Error == nil && subtask.State == schemas.SubtaskSucceeded:
			outcome.OK = true
			wave.Summary.Succeeded++
		case outcome.Error == nil && subtask.State == schemas.SubtaskRunning:
			outcome.OK = true
			wave.Summary.Running++
		default:
			wave.Summary.Failed++
		}
		wave.Outcomes = append(wave.Outcomes, outcome)
	}
	return wave, nil
}

// GraphRun runs one wave. A subtask's failure is in its outcome, not an error.
func GraphRun(c *call.Call, in api.GraphRunInput) (out api.GraphRunResult, err error) {
	ctx, cancel := c.WatchFor(in.Watch, c.GraphWatch())
	defer cancel()
	id, err := queryGraph(c, in.TaskID, api.Moment{}, func(_ *projections.State, g *projections.Graph) (schemas.TaskID, error) {
		return g.ID(), decide.CheckAccepted(g)
	})
	if err != nil {
		return out, err
	}
	if out.InitialPlan, err = planOf(c, id); err != nil {
		return out, err
	}
	var w wave
	events, err := c.Once(func() (decide.Events, error) { return w.start(c, id, out.InitialPlan) })
	if err != nil {
		return out, err
	}
	if out.Wave, err = w.watch(ctx, c, id, events); err != nil {
		return out, err
	}
	out.GraphResult = graphRecord(c, id)
	return out, nil
}

// GraphAdvance runs waves until something needs a person. It never retries,
// recovers, integrates or reviews.
func GraphAdvance(c *call.Call, in api.GraphAdvanceInput) (out api.GraphAdvanceResult, err error) {
	if in.MaxWaves < 1 || in.MaxWaves > schemas.WavesMax {
		return out, call.Invalid("--max-waves must be from 1 to %d, not %d", schemas.WavesMax, in.MaxWaves)
	}
	ctx, cancel := c.WatchFor(in.Watch, c.GraphWatch())
	defer cancel()
	id, err := findGraph(c, in.TaskID)
	if err != nil {
		return out, err
	}
	out.MaxWaves = in.MaxWaves
	for {
		if out.FinalPlan, err = planOf(c, id); err != nil {
			return out, err
		}
		step, err := c.Step(len(out.Waves) + 1)
		if err != nil {
			return out, err
		}
		var w wave
		var stop *schemas.Stop
		events, err := step.Once(func() (decide.Events, error) {
			stop = advanceStop(c, id, in.MaxWaves, out.Waves)
			if stop != nil {
				return nil, nil
			}
			return w.start(step, id, out.FinalPlan)
		})
		if err != nil {
			return out, err
		}
		if stop != nil {
			out.Stop, out.WavesExecuted, out.GraphResult = *stop, len(out.Waves), graphRecord(c, id)
			return out, nil
		}
		watched, err := w.watch(ctx, c, id, events)
		if err != nil {
			return out, err
		}
		out.Waves = append(out.Waves, api.NumberedWave{WaveNumber: len(out.Waves) + 1, Plan: out.FinalPlan, Wave: watched})
	}
}

// advanceStop says why no wave follows those that have run, or nil if one does.
func advanceStop(c *call.Call, id schemas.TaskID, wavesMax int, waves []api.NumberedWave) *schemas.Stop {
	stop := store.View(c.Store, func(s *projections.State) *schemas.Stop {
		if standing := decide.AdvanceStop(s.Graph(id)); standing != nil {
			return new(wording.Stop(s.Graph(id), *standing))
		}
		return nil
	})
	again := wording.Command(schemas.UserAction{Kind: schemas.ActionGraphAdvance, TaskID: id, MaxWaves: wavesMax})
	switch n := len(waves); {
	case n > 0 && waves[n-1].Summary.Failed > 0 && (stop == nil || stop.Code != schemas.StopGraphStopped):
		failed := schemas.Stop{Code: schemas.StopWaveFailed, WaveNumber: n, Next: again}
		for _, outcome := range waves[n-1].Outcomes {
			if !outcome.OK {
				failed.SubtaskIDs = append(failed.SubtaskIDs, outcome.SubtaskID)
			}
		}
		failed.Reason = fmt.Sprintf("%s did not succeed in wave %d", wording.List(failed.SubtaskIDs), n)
		if stop != nil {
			failed.Next = stop.Next
		}
		return &failed
	case (stop == nil || stop.Code == schemas.StopWriteIntent) && n == wavesMax:
		return &schemas.Stop{Code: schemas.StopMaxWaves, WaveNumber: n, Reason: fmt.Sprintf("the limit of %d waves is reached, and work remains", n), Next: again}
	case stop != nil && stop.Code == schemas.StopWriteIntent:
		stop.WaveNumber = n + 1
	case stop != nil:
		stop.WaveNumber = n
	}
	return stop
}
