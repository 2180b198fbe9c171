package jobs

import (
	"cmp"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/dispatch"
	"coordinate-agents/commands/work/integrate"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// GraphIntegrate integrates, and watches the checks of the result.
func GraphIntegrate(c *call.Call, in api.GraphIntegrateInput) (out api.GraphIntegrateResult, err error) {
	ctx, cancel := c.WatchFor(in.Watch, c.GraphWatch())
	defer cancel()
	id, err := findGraph(c, in.TaskID)
	if err != nil {
		return out, err
	}
	whole := schemas.WorkID{TaskID: id, SubtaskID: schemas.IntegrationID}
	checking := func(s *projections.State) bool { return s.Checks(whole).Open() }
	c.RememberCaller(id)
	if !store.View(c.Store, checking) {
		if err := integrate.Begin(c, id, in.Continue); err != nil {
			return out, err
		}
	}
	if err := c.AwaitEffects(func(e decide.Effect) bool { return e.Work == whole && e.Kind == decide.Integrate }); err != nil {
		return out, err
	}
	if store.View(c.Store, checking) {
		if err := c.Watch(ctx, id, func(s *projections.State) bool { return !checking(s) }); err != nil {
			return out, err
		}
	}
	return store.Query(c.Store, func(s *projections.State) (api.GraphIntegrateResult, error) {
		out = view.IntegrateResult(s, s.Graph(id))
		switch {
		case checking(s):
			return out, call.WithResult(call.StillWorking(s, id, "the time to watch", "wait for its checks: coordinate-agents graph wait "+string(id)))
		case out.Integration.LastError != nil:
			return out, call.WithResult(out.Integration.LastError)
		default:
			return out, nil
		}
	})
}

// GraphResolve gives a conflict to an agent, in a worktree of its own, and watches
// until the integration that goes on from its resolution has ended too.
func GraphResolve(c *call.Call, in api.GraphResolveInput) (out api.GraphResult, err error) {
	ctx, cancel := c.WatchFor(in.Watch, c.GraphWatch())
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
		case duty.Phase != projections.Succeeded, duty.Target.Kind() == schemas.KindIntegrate && out.Graph.State == schemas.GraphError:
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
		if target.Kind() == schemas.KindIntegrate {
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
	if w, isSubtask := c.WorkCopy(schemas.WorkID{TaskID: id, SubtaskID: target}); isSubtask {
		if conflict, err = dependencyClash(c, w); err != nil {
			return nil, err
		}
	}
	return c.Commit(func(s *projections.State) (decide.Events, error) {
		return decide.Resolve(s.Graph(id), target, in.Agent, conflict)
	})
}

// dependencyClash finds the first of a subtask's dependencies that does not merge into its branch.
func dependencyClash(c *call.Call, w call.Work) (schemas.Conflict, error) {
	tip, err := c.Git().Ref(c.Life, "refs/heads/"+w.Worktree.Branch)
	if err != nil {
		return schemas.Conflict{}, err
	}
	tip, conflicting, err := merge.All(c.Life, c.Git(), cmp.Or(tip, w.GraphBase), w.Dependencies)
	if err != nil {
		return schemas.Conflict{}, err
	}
	if len(conflicting) == 0 || w.Record.LastError == nil {
		return schemas.Conflict{}, schemas.Errorf(schemas.CodeTaskStateConflict, "the dependencies of %s are merged already", w.ID).
			WithHint("remove any conflict marker that was committed in %s; then: coordinate-agents graph resume %s", w.Worktree.Path, w.ID)
	}
	return schemas.Conflict{SubtaskID: schemas.SubtaskID(conflicting[0].Name), Paths: w.Record.LastError.Paths, Commit: conflicting[0].Commit, Onto: tip}, nil
}

// CheckRun is for a check that failed by chance, or whose cause lay outside the work.
func CheckRun(c *call.Call, in api.CheckRunInput) (out api.TaskResult, err error) {
	ctx, cancel := c.WatchFor(in.Watch, c.GraphWatch())
	defer cancel()
	find := func() (schemas.TaskID, error) {
		found, err := jobStatus(c, in.TaskID)
		return found.Task.ID, err
	}
	id, events, err := c.OnceOnJob(find, func(id schemas.TaskID) (decide.Events, error) {
		c.RememberCaller(id)
		return config.CommitOnProject(c, func(s *projections.State, p config.Project) (decide.Events, error) {
			return decide.Recheck(s, schemas.WorkID{TaskID: id, SubtaskID: in.SubtaskID}, p.Checks)
		})
	})
	if err != nil {
		return out, err
	}
	c.RememberCaller(id)
	var failure error
	err = c.Watch(ctx, id, func(s *projections.State) bool {
		failure = nil
		for _, e := range events {
			if run := s.Checks(e.Work()); run.Open() {
				failure = call.StillWorking(s, id, "the time to watch", "wait for it: coordinate-agents task wait "+string(id))
				return false
			} else if run != nil && run.State == schemas.ChecksFailed {
				failure = cmp.Or(failure, checksError(s, e.Work()))
			}
		}
		return true
	})
	if err != nil {
		return out, err
	}
	out, err = jobStatus(c, id)
	if err == nil && failure != nil {
		return out, call.WithResult(failure)
	}
	return out, err
}

// checksError is the error that work, or an integration, keeps for its failed checks.
func checksError(s *projections.State, id schemas.WorkID) error {
	if w := s.Work(id); w != nil && w.Record.LastError != nil {
		return w.Record.LastError
	}
	if g := s.Graph(id.TaskID); id.Kind() == schemas.KindIntegrate && g.Integration.LastError != nil {
		return g.Integration.LastError
	}
	return schemas.Errorf(schemas.CodeCheckFailed, "%s", wording.FailureSummary(s.Checks(id))).WithHint("the work has been sent back to its agent").About(id)
}
