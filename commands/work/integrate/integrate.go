// Package integrate brings the verified work of a graph's subtasks together on one branch.
package integrate

import (
	"cmp"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// integration is one attempt to bring a graph's work together, with a copy of
// what it needs from the state.
type integration struct {
	*call.Call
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
	// tip is that of the integration's branch as the attempt found it, and empty if there was none.
	tip  schemas.Commit
	tree git.Tree
}

// Begin records the intent to apply every subtask's work on the integration's branch. It
// changes nothing if that is done already, and only calls for the checks again if those are what failed.
func Begin(c *call.Call, graph schemas.TaskID, continued bool) error {
	id := schemas.WorkID{TaskID: graph, SubtaskID: schemas.IntegrationID}
	defer c.HoldWork(id)()
	in, err := readIntegration(c, id, decide.CheckIntegrate)
	if err != nil {
		return err
	}
	current := in.last.SourceFingerprint == in.fingerprint
	switch {
	case in.built:
		if in.tip == in.last.AggregateCommit {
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

	_, err = config.CommitOnProject(c, func(s *projections.State, _ config.Project) (decide.Events, error) {
		return decide.StartIntegration(s.Graph(graph), in.fingerprint, resumed, found)
	})
	return err
}

// CarryOut carries out an IntegrationStarted.
func CarryOut(c *call.Call, id schemas.WorkID) {
	in, err := readIntegration(c, id, func(*projections.Graph) error { return nil })
	if err != nil {
		c.RecordEvents(decide.On(schemas.WorkID{TaskID: id.TaskID}, schemas.IntegrationFailed{Error: c.RedactError(err)}))
		return
	}
	in.finish(in.attempt(config.Project{ProjectConfig: c.Settings()}))
}

func (in *integration) checkAgain() error {
	if in.last.State == schemas.IntegrationStateSucceeded {
		return nil
	}
	_, err := config.CommitOnProject(in.Call, func(s *projections.State, p config.Project) (decide.Events, error) {
		return decide.Recheck(s, schemas.WorkID{TaskID: in.id.TaskID}, p.Checks)
	})
	return err
}

// readIntegration copies a graph that check accepts, and refuses it if a
// subtask's branch is no longer at its verified commit.
func readIntegration(c *call.Call, id schemas.WorkID, check func(*projections.Graph) error) (*integration, error) {
	in, err := store.Query(c.Store, func(s *projections.State) (*integration, error) {
		g := s.Graph(id.TaskID)
		in := &integration{Call: c, id: id, mode: g.BaseMode, base: g.BaseCommit, checkout: g.Checkout, head: g.Checkpoint, merged: g.Merged, built: g.Built() != nil}
		in.sources, in.fingerprint = g.Sources()
		if g.Integration != nil {
			in.last, in.applied = *g.Integration, g.Integration.Applied
		}
		return in, check(g)
	})
	if err != nil {
		return nil, err
	}
	tips, err := c.Git().Branches(c.Life, call.BranchOf(schemas.WorkID{TaskID: id.TaskID}))
	if err != nil {
		return nil, err
	}
	in.tip = tips[call.BranchOf(id)]
	for _, source := range in.sources {
		tip, subtask := tips[source.Branch], schemas.WorkID{TaskID: id.TaskID, SubtaskID: source.SubtaskID}
		cause := schemas.Cause{Kind: schemas.CauseSourceMoved, TaskID: id.TaskID, SubtaskID: source.SubtaskID, Branch: source.Branch, Commit: source.Commit}
		if tip == "" {
			cause.Kind = schemas.CauseSourceMissing
			stale := schemas.Errorf(schemas.CodeStaleIntegration, "the branch %s, which held the subtask's commit %s, does not exist", source.Branch, source.Commit.Short())
			return nil, stale.About(subtask).Because(cause)
		}
		if tip != source.Commit {
			stale := schemas.Errorf(schemas.CodeStaleIntegration, "the branch %s is no longer at %s, the commit that was verified", source.Branch, source.Commit.Short())
			return nil, stale.At(schemas.StageBranchMoved).About(subtask).Because(cause)
		}
	}
	return in, nil
}

// attempt does the work of an IntegrationStarted.
func (in *integration) attempt(p config.Project) (*schemas.Conflict, error) {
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
func (in *integration) freshWorktree(p config.Project) error {
	if err := in.removeLastWorktree(); err != nil {
		return err
	}
	path, _, err := workdir.PlaceWorktree(in.Call, p, in.id, projections.Worktree{})
	if err != nil {
		return err
	}
	request := schemas.WorktreeRequested{Path: path, Branch: call.BranchOf(in.id)}
	kept := in.tip == "" || in.buildsOn(in.head, in.tip) // in doubt it is saved
	requested := in.Record(func(s *projections.State) decide.Events {
		if !kept {
			request.SaveTipTo = call.SavedRefOf(in.id, s.Sequence+1)
		}
		return decide.Events{decide.On(in.id, request)}
	})
	if requested == nil {
		return store.ErrStopping()
	}
	if request.SaveTipTo != "" {
		if err := in.Git().SetRef(in.Life, request.SaveTipTo, in.tip); err != nil {
			in.RecordEvents(decide.On(in.id, schemas.WorktreeAbandoned{}))
			return err
		}
	}
	var outcome schemas.Event
	in.tree, outcome, err = workdir.MakeWorktree(in.Call, in.id, in.checkout, in.base, string(in.head))
	in.RecordEvents(outcome)
	return err
}

// pick applies each subtask's commits, in the order of their IDs.
func (in *integration) pick() (*schemas.Conflict, error) {
	tips := lists.Map(in.sources, func(source schemas.SourceRef) schemas.Commit { return source.Commit })
	s := in.tree.Script(in.Life)
	var commits []schemas.Commit
	owner := map[schemas.Commit]int{}
	for i, chain := range merge.Picks(s, in.base, tips) {
		for _, commit := range chain {
			commits, owner[commit] = append(commits, commit), i
		}
	}
	before := len(in.applied.AppliedCommits)
	picked, paths := merge.Pick(s, commits[min(before, len(commits)):])
	if s.Err() != nil {
		return nil, s.Err()
	}
	in.applied = schemas.Applied{AppliedCommits: commits[:before+picked]}
	whole := len(in.sources)
	if paths != nil {
		whole = owner[commits[before+picked]]
	}
	in.applied.AppliedSubtasks = lists.Map(in.sources[:whole], func(source schemas.SourceRef) schemas.SubtaskID { return source.SubtaskID })
	if paths == nil {
		return nil, nil
	}
	return &schemas.Conflict{SubtaskID: in.sources[whole].SubtaskID, Paths: paths, Commit: commits[before+picked]}, nil
}

// merge merges the subtasks' branches, dependencies first.
func (in *integration) merge() (conflict *schemas.Conflict, err error) {
	sources := lists.Map(in.sources, func(source schemas.SourceRef) merge.Source {
		return merge.Source{Name: string(source.SubtaskID), Commit: source.Commit}
	})
	head, conflicting, err := merge.All(in.Life, in.Git(), in.head, sources)
	s := in.tree.Script(in.Life)
	s.Fail(err)
	// The first of these only moves the branch forward.
	for _, source := range append([]merge.Source{{Name: "the subtasks", Commit: head}}, conflicting...) {
		if paths := merge.Into(s, source); paths != nil {
			conflict = &schemas.Conflict{SubtaskID: schemas.SubtaskID(source.Name), Paths: paths, Commit: source.Commit}
			break
		}
	}
	if s.Err() != nil {
		return nil, s.Err()
	}
	in.applied = schemas.Applied{}
	for _, source := range in.sources {
		if conflict == nil || in.buildsOn(schemas.Commit("refs/heads/"+call.BranchOf(in.id)), source.Commit) {
			in.applied.AppliedSubtasks = append(in.applied.AppliedSubtasks, source.SubtaskID)
			in.applied.AppliedCommits = append(in.applied.AppliedCommits, source.Commit)
		}
	}
	return conflict, nil
}

// finish records the outcome of an attempt.
func (in *integration) finish(conflict *schemas.Conflict, err error) {
	s, graph := in.tree.Script(in.Life), schemas.WorkID{TaskID: in.id.TaskID}
	s.Fail(err)
	in.head = s.Head()
	if s.Err() == nil && conflict == nil {
		submodule.CheckOut(s, in.checkout)
	}
	switch {
	case s.Err() != nil:
		in.RecordEvents(decide.On(graph, schemas.IntegrationFailed{Applied: in.applied, Error: in.RedactError(s.Err())}))
	case conflict != nil:
		conflict.Onto, conflict.Paths = in.head, conflict.Paths[:min(len(conflict.Paths), schemas.PathsMax)]
		in.RecordEvents(decide.On(graph, schemas.IntegrationFailed{Applied: in.applied, Conflict: conflict, Error: in.RedactError(in.conflictError(conflict))}))
	default:
		names := in.Settings().CheckNames()
		in.Record(func(s *projections.State) decide.Events {
			return decide.Integrated(s.Graph(graph.TaskID), in.applied, in.head, names)
		})
	}
}

func (in *integration) conflictError(conflict *schemas.Conflict) *schemas.Error {
	err := schemas.Errorf(schemas.CodeIntegrationConflict, "the work of %s conflicts in %s", conflict.SubtaskID, wording.List(conflict.Paths)).
		Because(schemas.Cause{Kind: schemas.CauseIntegrationConflict, TaskID: in.id.TaskID, Path: in.WorktreeOf(in.id).Path})
	err.Paths = conflict.Paths
	return err.About(schemas.WorkID{TaskID: in.id.TaskID, SubtaskID: conflict.SubtaskID})
}

// removeLastWorktree carries out its own request, since the integration has the queue in which that would wait.
func (in *integration) removeLastWorktree() error {
	_, refusals, err := workdir.RequestRemovals(in.Call, []schemas.WorkID{in.id}, decide.Removal{ForIntegration: true})
	if err := cmp.Or(err, refusals[in.id]); err != nil || in.WorktreeOf(in.id).State != projections.WorktreeRemoving {
		return err
	}
	return workdir.FinishRemoval(in.Call, in.id)
}
