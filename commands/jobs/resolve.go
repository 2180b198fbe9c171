package jobs

import (
	"cmp"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/dispatch"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// GraphResolve gives a conflict to an agent, in a worktree of its own, and watches
// until the integration that goes on from its resolution has ended too.
func GraphResolve(c *call.Call, in api.GraphResolveInput) (out api.GraphResult, err error) {
	ctx, cancel, err := c.WatchFor(in.Watch, c.GraphWatch())
	if err != nil {
		return out, err
	}
	defer cancel()
	id, _, err := onceOnGraph(c, in.TaskID, func(id schemas.TaskID) (decide.Events, error) { return openResolution(c, id, in) })
	if err != nil {
		return out, err
	}
	c.RememberCaller(id)
	_, err = dispatch.One(c, decide.Order{Work: schemas.WorkID{TaskID: id, SubtaskID: schemas.ResolverID}})
	if failure := schemas.AsError(err); failure != nil && !call.LostRace(failure) {
		return out, failure
	}
	if err := c.Watch(ctx, id, func(s *projections.State) bool { return !s.Graph(id).Held() }); err != nil {
		return out, err
	}
	return store.Query(c.Store, func(s *projections.State) (api.GraphResult, error) {
		g := s.Graph(id)
		switch out, duty := view.GraphResult(s, g), g.Duties[schemas.ResolverID]; {
		case g.Held():
			return out, call.WithResult(call.StillWorking(s, id, "the time to watch", "wait for it: coordinate-agents graph wait "+string(id)))
		case duty.Phase == projections.Failed:
			return out, call.WithResult(duty.Record.LastError)
		case duty.Phase != projections.Succeeded, duty.Target == schemas.IntegrationID && out.Graph.State == schemas.GraphError:
			return out, call.WithResult(call.StoppedShort(id, view.Stop(g)))
		default:
			return out, nil
		}
	})
}

func openResolution(c *call.Call, id schemas.TaskID, in api.GraphResolveInput) (decide.Events, error) {
	var conflict schemas.Conflict
	target, err := store.Query(c.Store, func(s *projections.State) (schemas.SubtaskID, error) {
		target, err := decide.ConflictTarget(s.Graph(id), in.SubtaskID)
		if target == schemas.IntegrationID {
			conflict = *s.Graph(id).Integration.Conflict
		}
		return target, err
	})
	if err == nil {
		err = config.CheckAgentsStart(c, nil, in.Agent)
	}
	if err != nil {
		return nil, err
	}
	defer c.HoldWork(schemas.WorkID{TaskID: id, SubtaskID: target})()
	if j, isSubtask := c.WorkCopy(schemas.WorkID{TaskID: id, SubtaskID: target}); isSubtask {
		if conflict, err = dependencyClash(c, j); err != nil {
			return nil, err
		}
	}
	return c.Commit(func(s *projections.State) (decide.Events, error) {
		return decide.Resolve(s.Graph(id), target, in.Agent, conflict)
	})
}

// dependencyClash finds the first of a subtask's dependencies that does not merge into its branch.
func dependencyClash(c *call.Call, j call.Work) (schemas.Conflict, error) {
	tip, err := c.Git().Ref(c.Life, "refs/heads/"+j.Worktree.Branch)
	var conflicting []merge.Source
	if err == nil {
		tip, conflicting, err = merge.All(c.Life, c.Git(), cmp.Or(tip, j.GraphBase), j.Dependencies)
	}
	if err != nil {
		return schemas.Conflict{}, err
	}
	if len(conflicting) == 0 || j.Record.LastError == nil {
		return schemas.Conflict{}, schemas.Errorf(schemas.CodeTaskStateConflict, "the dependencies of %s are merged already", j.ID).
			WithHint("remove any conflict marker that was committed in %s; then: coordinate-agents graph resume %s", j.Worktree.Path, j.ID)
	}
	return schemas.Conflict{SubtaskID: schemas.SubtaskID(conflicting[0].Name), Paths: j.Record.LastError.Paths, Commit: conflicting[0].Commit, Onto: tip}, nil
}
