package commands

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func workIDs(id schemas.TaskID, subtasks []schemas.SubtaskID) []schemas.WorkID {
	ids := make([]schemas.WorkID, len(subtasks))
	for i, subtask := range subtasks {
		ids[i] = schemas.WorkID{TaskID: id, SubtaskID: subtask}
	}
	return ids
}

// wave starts a plan's eligible subtasks together, and watches them for as long
// as ctx lasts.
func (c *Call) wave(ctx context.Context, id schemas.TaskID, plan api.Plan) (wave api.Wave, err error) {
	for _, decision := range plan.Eligible {
		wave.Selected = append(wave.Selected, decision.SubtaskID)
	}
	// What no worker has room for is left to the next wave. If that is all, each says so.
	if fitting := read(c.rt, func(s *projections.State) []schemas.SubtaskID {
		return decide.Placeable(s, s.Graphs[id], wave.Selected)
	}); fitting != nil {
		wave.Selected = fitting
	}
	started, err := c.dispatchOnce(workIDs(id, wave.Selected), "")
	if err == nil {
		err = c.follow(ctx, id, started)
	}
	if err != nil {
		return wave, err
	}
	if c.earlier != nil {
		wave.Selected = nil
		for work := range maps.Keys(started.assignments) {
			wave.Selected = append(wave.Selected, work.SubtaskID)
		}
		slices.Sort(wave.Selected)
	}
	graph := c.rt.graph(id).Graph
	for _, work := range workIDs(id, wave.Selected) {
		subtask := subtaskOf(graph, work.SubtaskID)
		outcome := api.WaveOutcome{
			SubtaskID: subtask.ID, State: subtask.State, Evidence: subtask.Evidence, ImplementationCommit: subtask.ImplementationCommit,
			SessionID: subtask.SessionID, WorktreePath: subtask.WorktreePath, Error: cmp.Or(c.redactError(started.refusals[work]), subtask.LastError),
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

// graphRun runs one wave. A subtask's failure is in its outcome, not an error.
func graphRun(c *Call, in api.GraphRunInput) (out api.GraphRunResult, err error) {
	ctx, cancel, err := c.watchFor(in.Watch, c.graphWatch())
	if err != nil {
		return out, err
	}
	defer cancel()
	id, err := c.findGraph(in.TaskID)
	if err == nil {
		err = read(c.rt, func(s *projections.State) error { return decide.CheckAccepted(s.Graphs[id]) })
	}
	if err == nil {
		out.InitialPlan, err = c.plan(id)
	}
	if err == nil {
		out.Wave, err = c.wave(ctx, id, out.InitialPlan)
	}
	if err != nil {
		return out, err
	}
	out.GraphResult = c.rt.graph(id)
	return out, nil
}

// graphAdvance runs waves until something needs a person. It never retries,
// recovers, integrates or reviews.
func graphAdvance(c *Call, in api.GraphAdvanceInput) (out api.GraphAdvanceResult, err error) {
	if in.MaxWaves < 1 || in.MaxWaves > schemas.WavesMax {
		return out, invalid("--max-waves must be from 1 to %d, not %d", schemas.WavesMax, in.MaxWaves)
	}
	ctx, cancel, err := c.watchFor(in.Watch, c.graphWatch())
	if err != nil {
		return out, err
	}
	defer cancel()
	id, err := c.findGraph(in.TaskID)
	if err != nil {
		return out, err
	}
	out.MaxWaves = in.MaxWaves
	for {
		if out.FinalPlan, err = c.plan(id); err != nil {
			return out, err
		}
		if stop := c.advanceStop(id, in.MaxWaves, out.Waves); stop != nil {
			out.Stop, out.WavesExecuted, out.GraphResult = *stop, len(out.Waves), c.rt.graph(id)
			return out, nil
		}
		wave, err := c.wave(ctx, id, out.FinalPlan)
		if err != nil {
			return out, err
		}
		out.Waves = append(out.Waves, api.NumberedWave{WaveNumber: len(out.Waves) + 1, Plan: out.FinalPlan, Wave: wave})
	}
}

// advanceStop says why no wave follows those that have run, or nil if one does.
func (c *Call) advanceStop(id schemas.TaskID, wavesMax int, waves []api.NumberedWave) *schemas.Stop {
	stop := read(c.rt, func(s *projections.State) *schemas.Stop {
		if standing := decide.AdvanceStop(s.Graphs[id]); standing != nil {
			return new(wording.Stop(s.Graphs[id], *standing))
		}
		return nil
	})
	again := wording.Command(schemas.UserAction{Kind: schemas.ActionGraphAdvance, TaskID: id, MaxWaves: wavesMax})
	switch n := len(waves); {
	case c.earlier != nil && n == 0:
		return nil // a repeat first rejoins the wave that it began with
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
	case stop == nil && c.earlier != nil:
		// How many waves the first call ran is not known, so the repeat starts none.
		return &schemas.Stop{Code: schemas.StopMaxWaves, WaveNumber: n, Reason: "the daemon restarted during this advance, so it starts no further wave", Next: again}
	case stop != nil && stop.Code == schemas.StopWriteIntent:
		stop.WaveNumber = n + 1
	case stop != nil:
		stop.WaveNumber = n
	}
	return stop
}
