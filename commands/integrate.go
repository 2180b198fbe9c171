package commands

import (
	"cmp"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// integration is one attempt to bring a graph's work together, with a copy of
// what it needs from the state.
type integration struct {
	*Call
	id          schemas.WorkID
	mode        schemas.BaseMode
	base        schemas.Commit
	checkout    string
	sources     []schemas.SourceRef
	fingerprint string
	// last is the graph's latest integration, of this work or of earlier work.
	last schemas.Integration
	// built is true if that is of this work, and has ended with a commit.
	built bool
	// head holds applied. It is where the attempt goes on from.
	head    schemas.Commit
	applied schemas.Applied
	// merged is where a fresh attempt starts, if not at base.
	merged schemas.Commit
	// tips are the graph's branches as the attempt found them.
	tips map[string]schemas.Commit
	tree git.Tree
}

// graphIntegrate integrates, and watches the checks of the result.
func graphIntegrate(c *Call, in api.GraphIntegrateInput) (out api.GraphIntegrateResult, err error) {
	ctx, cancel, err := c.watchFor(in.Watch, c.graphWatch())
	if err != nil {
		return out, err
	}
	defer cancel()
	id, err := c.findGraph(in.TaskID)
	if err != nil {
		return out, err
	}
	whole := schemas.WorkID{TaskID: id, SubtaskID: schemas.IntegrationID}
	checking := func(s *projections.State) bool { return s.Checks(whole).Open() }
	c.rememberCaller(id)
	if !store.View(c.rt.store, checking) {
		if err := c.beginIntegration(id, in.Continue); err != nil {
			return out, err
		}
	}
	if err := c.rt.awaitEffects(func(e decide.Effect) bool { return e.Work == whole && e.Kind == decide.Integrate }); err != nil {
		return out, err
	}
	if store.View(c.rt.store, checking) {
		if err := c.watch(ctx, id, func(s *projections.State) bool { return !checking(s) }); err != nil {
			return out, err
		}
	}
	return store.Query(c.rt.store, func(s *projections.State) (api.GraphIntegrateResult, error) {
		out = view.IntegrateResult(s, s.Graph(id))
		switch {
		case checking(s):
			return out, withResult{stillWorking(s, id, "the time to watch", "wait for its checks: coordinate-agents graph wait "+string(id))}
		case out.Integration.LastError != nil:
			return out, withResult{out.Integration.LastError}
		default:
			return out, nil
		}
	})
}

// beginIntegration records the intent to apply every subtask's work on the integration's branch. It
// changes nothing if that is done already, and only calls for the checks again if those are what failed.
func (c *Call) beginIntegration(graph schemas.TaskID, continued bool) error {
	id := schemas.WorkID{TaskID: graph, SubtaskID: schemas.IntegrationID}
	defer c.rt.holdWork(id)()
	in, err := c.readIntegration(id, decide.CheckIntegrate)
	if err != nil {
		return err
	}
	current := in.last.SourceFingerprint == in.fingerprint
	switch {
	case in.built:
		if in.tips[branchOf(id)] == in.last.AggregateCommit {
			return in.checkAgain()
		}
		if continued {
			return in.adoptCommits()
		}
	case current && in.last.Conflict != nil && !continued:
		return in.conflictError(in.last.Conflict)
	case !current && continued:
		return schemas.Errorf(schemas.CodeTaskStateConflict, "%s has no stopped integration to continue", graph).WithNext("coordinate-agents graph integrate %s", graph)
	}
	resumed := current && in.head != ""
	if resumed && in.last.Conflict != nil {
		if err := in.checkResolution(); err != nil {
			return err
		}
	}
	found := in.handMade(current, resumed)

	_, err = c.commitOnProject(func(s *projections.State, _ project) (decide.Events, error) {
		return decide.StartIntegration(s.Graph(graph), in.fingerprint, resumed, found)
	})
	return err
}

// integrate carries out an IntegrationStarted.
func (c *Call) integrate(id schemas.WorkID) {
	in, err := c.readIntegration(id, func(*projections.Graph) error { return nil })
	if err != nil {
		c.recordEvents(decide.On(schemas.WorkID{TaskID: id.TaskID}, schemas.IntegrationFailed{Error: c.redactError(err)}))
		return
	}
	in.finish(in.attempt(project{ProjectConfig: c.rt.settings()}))
}

func (in *integration) checkAgain() error {
	if in.last.State == schemas.IntegrationStateSucceeded {
		return nil
	}
	_, err := in.commitOnProject(func(s *projections.State, p project) (decide.Events, error) {
		return decide.Recheck(s, schemas.WorkID{TaskID: in.id.TaskID}, p.Checks)
	})
	return err
}

// readIntegration copies a graph that check accepts, and refuses it if a
// subtask's branch is no longer at its verified commit.
func (c *Call) readIntegration(id schemas.WorkID, check func(*projections.Graph) error) (*integration, error) {
	in, err := store.Query(c.rt.store, func(s *projections.State) (*integration, error) {
		g := s.Graph(id.TaskID)
		in := &integration{Call: c, id: id, mode: g.BaseMode, base: g.BaseCommit, checkout: g.Checkout, head: g.Checkpoint, merged: g.Merged, built: g.Built() != nil}
		in.sources, in.fingerprint = g.Sources()
		if g.Integration != nil {
			in.last, in.applied = *g.Integration, g.Integration.Applied
		}
		return in, check(g)
	})
	if err == nil {
		in.tips, err = c.git().Branches(c.rt.life, branchOf(schemas.WorkID{TaskID: id.TaskID}))
	}
	if err != nil {
		return nil, err
	}
	for _, source := range in.sources {
		tip := in.tips[source.Branch]
		if tip == "" {
			return nil, schemas.Errorf(schemas.CodeStaleIntegration, "the branch %s, which held the subtask's commit %s, does not exist", source.Branch, source.Commit.Short()).
				About(schemas.WorkID{TaskID: id.TaskID, SubtaskID: source.SubtaskID}).
				Because(schemas.Cause{Kind: schemas.CauseSourceMissing, TaskID: id.TaskID, SubtaskID: source.SubtaskID, Branch: source.Branch, Commit: source.Commit})
		}
		if tip != source.Commit {
			stale := schemas.Errorf(schemas.CodeStaleIntegration, "the branch %s is no longer at %s, the commit that was verified", source.Branch, source.Commit.Short())
			return nil, stale.At(schemas.StageBranchMoved).About(schemas.WorkID{TaskID: id.TaskID, SubtaskID: source.SubtaskID}).
				Because(schemas.Cause{Kind: schemas.CauseSourceMoved, TaskID: id.TaskID, SubtaskID: source.SubtaskID, Branch: source.Branch, Commit: source.Commit})
		}
	}
	return in, nil
}

// attempt does the work of an IntegrationStarted.
func (in *integration) attempt(p project) (*schemas.Conflict, error) {
	resumed := in.head != ""
	if !resumed {
		in.head, in.applied = cmp.Or(in.merged, in.base), schemas.Applied{}
	}
	ready := in.freshWorktree
	if resumed && in.last.Conflict != nil {
		ready = in.takeResolution
	}
	if err := ready(p); err != nil {
		return nil, err
	}
	if in.mode == schemas.BaseDependencies {
		return in.merge()
	}
	return in.pick()
}

// freshWorktree puts a clean worktree at in.head. Whatever the last one held,
// committed or not, is first saved under a ref.
func (in *integration) freshWorktree(p project) error {
	if err := in.removeLastWorktree(); err != nil {
		return err
	}
	path, _, err := in.placeWorktree(p, in.id, projections.Worktree{})
	if err != nil {
		return err
	}
	tip, request := in.tips[branchOf(in.id)], schemas.WorktreeRequested{Path: path, Branch: branchOf(in.id)}
	kept := tip == ""
	if !kept {
		kept, _ = in.git().IsAncestor(in.rt.life, tip, in.head) // in doubt it is saved
	}
	requested := in.record(func(s *projections.State) decide.Events {
		if !kept {
			request.SaveTipTo = savedRefOf(in.id, s.Sequence+1)
		}
		return decide.Events{decide.On(in.id, request)}
	})
	if requested == nil {
		return store.ErrStopping()
	}
	if request.SaveTipTo != "" {
		if err := in.git().SetRef(in.rt.life, request.SaveTipTo, tip); err != nil {
			in.recordEvents(decide.On(in.id, schemas.WorktreeAbandoned{}))
			return err
		}
	}
	var outcome schemas.Event
	in.tree, outcome, err = in.makeWorktree(in.id, in.checkout, in.base, string(in.head))
	in.recordEvents(outcome)
	return err
}

// pick applies each subtask's commits, in the order of their IDs.
func (in *integration) pick() (*schemas.Conflict, error) {
	tips := make([]schemas.Commit, len(in.sources))
	for i, source := range in.sources {
		tips[i] = source.Commit
	}
	chains, err := merge.Picks(in.rt.life, in.git(), in.base, tips)
	if err != nil {
		return nil, err
	}
	var commits []schemas.Commit
	owner := map[schemas.Commit]int{}
	for i, chain := range chains {
		for _, commit := range chain {
			commits, owner[commit] = append(commits, commit), i
		}
	}
	before := len(in.applied.AppliedCommits)
	picked, paths, err := merge.Pick(in.rt.life, in.tree, commits[before:])
	if err != nil {
		return nil, err
	}
	in.applied = schemas.Applied{AppliedCommits: commits[:before+picked]}
	whole := len(in.sources)
	if paths != nil {
		whole = owner[commits[before+picked]]
	}
	for _, source := range in.sources[:whole] {
		in.applied.AppliedSubtasks = append(in.applied.AppliedSubtasks, source.SubtaskID)
	}
	if paths == nil {
		return nil, nil
	}
	return &schemas.Conflict{SubtaskID: in.sources[whole].SubtaskID, Paths: paths, Commit: commits[before+picked]}, nil
}

// merge merges the subtasks' branches, dependencies first.
func (in *integration) merge() (conflict *schemas.Conflict, err error) {
	ctx := in.rt.life
	sources := make([]merge.Source, len(in.sources))
	for i, source := range in.sources {
		sources[i] = merge.Source{Name: string(source.SubtaskID), Commit: source.Commit}
	}
	head, conflicting, err := merge.All(ctx, in.git(), in.head, sources)
	if err != nil {
		return nil, err
	}
	// The first of these only moves the branch forward.
	for _, source := range append([]merge.Source{{Name: "the subtasks", Commit: head}}, conflicting...) {
		paths, err := merge.Into(ctx, in.tree, source)
		if err != nil {
			return nil, err
		}
		if paths != nil {
			conflict = &schemas.Conflict{SubtaskID: schemas.SubtaskID(source.Name), Paths: paths, Commit: source.Commit}
			break
		}
	}
	in.applied = schemas.Applied{}
	for _, source := range in.sources {
		contained := conflict == nil
		if !contained {
			if contained, err = in.git().IsAncestor(ctx, source.Commit, schemas.Commit("refs/heads/"+branchOf(in.id))); err != nil {
				return nil, err
			}
		}
		if contained {
			in.applied.AppliedSubtasks = append(in.applied.AppliedSubtasks, source.SubtaskID)
			in.applied.AppliedCommits = append(in.applied.AppliedCommits, source.Commit)
		}
	}
	return conflict, nil
}

// finish records the outcome of an attempt.
func (in *integration) finish(conflict *schemas.Conflict, err error) {
	ctx, graph := in.rt.life, schemas.WorkID{TaskID: in.id.TaskID}
	if err == nil {
		in.head, err = in.tree.Head(ctx)
	}
	if err == nil && conflict == nil {
		err = submodule.CheckOut(ctx, in.tree, in.checkout)
	}
	switch {
	case err != nil:
		conflict = nil
	case conflict != nil:
		conflict.Onto, conflict.Paths = in.head, conflict.Paths[:min(len(conflict.Paths), schemas.PathsMax)]
		err = in.conflictError(conflict)
	default:
		names := in.rt.settings().CheckNames()
		in.record(func(s *projections.State) decide.Events {
			return decide.Integrated(s.Graph(graph.TaskID), in.applied, in.head, names)
		})
		return
	}
	in.recordEvents(decide.On(graph, schemas.IntegrationFailed{Applied: in.applied, Conflict: conflict, Error: in.redactError(err)}))
}

func (in *integration) conflictError(conflict *schemas.Conflict) *schemas.Error {
	err := schemas.Errorf(schemas.CodeIntegrationConflict, "the work of %s conflicts in %s", conflict.SubtaskID, wording.List(conflict.Paths)).
		Because(schemas.Cause{Kind: schemas.CauseIntegrationConflict, TaskID: in.id.TaskID, Path: in.rt.worktree(in.id).Path})
	err.Paths = conflict.Paths
	return err.About(schemas.WorkID{TaskID: in.id.TaskID, SubtaskID: conflict.SubtaskID})
}

// removeLastWorktree carries out its own request, since the integration has the queue in which that would wait.
func (in *integration) removeLastWorktree() error {
	_, refusals, err := in.requestRemovals([]schemas.WorkID{in.id}, decide.Removal{ForIntegration: true})
	if err := cmp.Or(err, refusals[in.id]); err != nil || in.rt.worktree(in.id).State != projections.WorktreeRemoving {
		return err
	}
	return in.finishRemoval(in.id)
}
