package commands

import (
	"cmp"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// graphResolve gives a conflict to an agent, in a worktree of its own, and watches
// until the integration that goes on from its resolution has ended too.
func graphResolve(c *Call, in api.GraphResolveInput) (out api.GraphResult, err error) {
	ctx, cancel, err := c.watchFor(in.Watch, c.graphWatch())
	if err != nil {
		return out, err
	}
	defer cancel()
	id, _, err := c.onceOnGraph(in.TaskID, func(id schemas.TaskID) (decide.Events, error) { return c.openResolution(id, in) })
	if err != nil {
		return out, err
	}
	c.rememberCaller(id)
	_, err = c.dispatchOne(decide.Order{Work: schemas.WorkID{TaskID: id, SubtaskID: schemas.ResolverID}})
	if failure := schemas.AsError(err); failure != nil && !lostRace(failure) {
		return out, failure
	}
	if err := c.watch(ctx, id, func(s *projections.State) bool { return !s.Graph(id).Held() }); err != nil {
		return out, err
	}
	return store.Query(c.rt.store, func(s *projections.State) (api.GraphResult, error) {
		g := s.Graph(id)
		switch out, duty := view.GraphResult(s, g), g.Duties[schemas.ResolverID]; {
		case g.Held():
			return out, withResult{stillWorking(s, id, "the time to watch", "wait for it: coordinate-agents graph wait "+string(id))}
		case duty.Phase == projections.Failed:
			return out, withResult{duty.Record.LastError}
		case duty.Phase != projections.Succeeded, duty.Target == schemas.IntegrationID && out.Graph.State == schemas.GraphError:
			return out, withResult{stoppedShort(id, view.Stop(g))}
		default:
			return out, nil
		}
	})
}

func (c *Call) openResolution(id schemas.TaskID, in api.GraphResolveInput) (decide.Events, error) {
	var conflict schemas.Conflict
	target, err := store.Query(c.rt.store, func(s *projections.State) (schemas.SubtaskID, error) {
		target, err := decide.ConflictTarget(s.Graph(id), in.SubtaskID)
		if target == schemas.IntegrationID {
			conflict = *s.Graph(id).Integration.Conflict
		}
		return target, err
	})
	if err == nil {
		err = c.checkAgentsStart(nil, in.Agent)
	}
	if err != nil {
		return nil, err
	}
	defer c.rt.holdWork(schemas.WorkID{TaskID: id, SubtaskID: target})()
	if j, isSubtask := c.rt.job(schemas.WorkID{TaskID: id, SubtaskID: target}); isSubtask {
		if conflict, err = c.dependencyClash(j); err != nil {
			return nil, err
		}
	}
	return c.commit(func(s *projections.State) (decide.Events, error) {
		return decide.Resolve(s.Graph(id), target, in.Agent, conflict)
	})
}

// dependencyClash finds the first of a subtask's dependencies that does not merge into its branch.
func (c *Call) dependencyClash(j job) (schemas.Conflict, error) {
	tip, err := c.git().Ref(c.rt.life, "refs/heads/"+j.Worktree.Branch)
	var conflicting []merge.Source
	if err == nil {
		tip, conflicting, err = merge.All(c.rt.life, c.git(), cmp.Or(tip, j.graphBase), j.dependencies)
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

// meetConflict repeats, in the resolver's worktree, the step that failed elsewhere.
func (c *Call) meetConflict(j job, tree git.Tree) (err error) {
	conflict := j.duty.Conflict
	if j.picks {
		_, _, err = merge.Pick(c.rt.life, tree, []schemas.Commit{conflict.Commit})
	} else {
		_, err = merge.Into(c.rt.life, tree, merge.Source{Name: string(conflict.SubtaskID), Commit: conflict.Commit})
	}
	return err
}

// stageResolution stages a resolver's files, which its sandbox may keep it from
// doing, and reports whether the merge or pick waits to be committed.
func (v *verifier) stageResolution() (unfinished bool, err error) {
	if v.job.duty.Conflict == nil {
		return false, nil
	}
	err = v.tree.StageAll(v.rt.life)
	if err == nil {
		v.status, err = v.tree.Status(v.rt.life)
	}
	if err == nil {
		err = v.checkResolvedFiles()
	}
	if err != nil {
		return false, err
	}
	return v.tree.Unfinished(v.rt.life)
}

// checkResolvedFiles refuses staged conflict markers that neither side had, and
// staged changes outside the conflict, of which no subtask's evidence would tell.
func (v *verifier) checkResolvedFiles() error {
	conflict := *v.job.duty.Conflict
	if marked := mistakes.MarkedPaths(v.rt.life, v.tree, conflict.Onto, conflict.Commit); marked != nil {
		return badFiles(marked, "conflict markers are left in %s").WithHint("resolve them, and report again")
	}
	beyond, merged, err := merge.BeyondConflict(v.rt.life, v.tree, conflict, v.job.picks)
	if err != nil || len(beyond) == 0 {
		return err
	}
	return badFiles(beyond, "the resolution changes files that were in no conflict: %s").
		WithHint("delete those that you added, put each other one back with \"git cat-file --filters %s:FILE > FILE\", and report again with --commit-all; "+
			"if the conflict cannot be resolved without them, say so with fail", merged)
}

// checkResolution refuses a resolver's commit that leaves the conflict open, or the other side out.
func (v *verifier) checkResolution() error {
	conflict := v.job.duty.Conflict
	if conflict == nil {
		return nil
	}
	unfinished, err := v.tree.Unfinished(v.rt.life)
	if err == nil && unfinished {
		return dirty(conflict.Paths, "the resolution is not committed").WithHint("resolve %s, and report with --commit-all", wording.List(conflict.Paths))
	}
	holds, again := v.status.Head != conflict.Onto, "git cherry-pick --mainline=1"
	if err == nil && !v.job.picks {
		again = "git merge"
		holds, err = v.tree.IsAncestor(v.rt.life, conflict.Commit, v.status.Head)
	}
	if err == nil && !holds {
		return badEvidence("commit %s does not hold the work of %s", v.status.Head.Short(), conflict.SubtaskID).
			WithHint("run \"%s %s\", resolve the conflict, and report again", again, conflict.Commit)
	}
	// What was committed for the agent was checked while staged, and only the user's hooks have touched it since.
	if err != nil || v.committing {
		return err
	}
	if staged := git.Paths(v.status.Entries, func(e git.Entry) bool { return e.Staged != '.' }); staged != nil {
		return dirty(staged, "the resolution has changes that are staged and not committed, in %s", wording.List(staged)).
			WithHint("commit them, or report with --commit-all")
	}
	return v.checkResolvedFiles()
}
