// Package workdir owns the folder that an agent works in, be it a worktree or the user's checkout:
// it prepares it, saves what is left in it, and removes it.
package workdir

import (
	"cmp"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/git/submodule"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/lists"
)

// PrepareWorktree makes the work's worktree if need be, and brings its
// dependencies' work into it.
func PrepareWorktree(c *call.Call, w call.Work) (ready Prepared, err error) {
	ready.Branch = w.Worktree.Branch
	var tree git.Tree
	switch {
	case w.ID.SubtaskID.IsDuty():
		return prepareDuty(c, w)
	case w.Worktree.State != projections.WorktreeCreating:
		// It was made for a worker's commits, and now an agent here is to have it.
		tree, err = w.Tree(c.Git())
		if err == nil && w.Venue() != projections.OnWorker && w.Travelled && !w.WorkedHere {
			err = setUp(c, w.ID, tree, w.Checkout)
		}
	case w.Worktree.OwnsBranch:
		var outcome schemas.Event
		tree, outcome, err = MakeWorktree(c, w.ID, w.Checkout, cmp.Or(w.Left.Commit, w.Record.ImplementationCommit, w.BaseCommit, w.GraphBase, "HEAD"), "HEAD")
		ready.Events = decide.Events{outcome}
	default:
		return prepareFirstWorktree(c, w)
	}
	if err != nil {
		return ready, err
	}
	return prepareAgain(c, w, tree, ready)
}

// prepareFirstWorktree starts a new branch: at the base commit, or at a merge
// of the dependencies, which needs no working tree unless they conflict.
func prepareFirstWorktree(c *call.Call, w call.Work) (ready Prepared, err error) {
	ctx, base := c.Life, w.GraphBase
	if base == "" {
		base, err = c.Git().Checkout(w.Checkout).Head(ctx)
	}
	start, conflicting := base, []merge.Source(nil)
	if err == nil && len(w.Dependencies) > 0 {
		start, conflicting, err = merge.All(ctx, c.Git(), w.Dependencies[0].Commit, w.Dependencies[1:])
	}
	if err != nil {
		return Prepared{Events: decide.Events{decide.On(w.ID, schemas.WorktreeAbandoned{})}}, err
	}
	tree, outcome, err := MakeWorktree(c, w.ID, w.Checkout, base, string(start))
	ready = Prepared{WorkPrepared: schemas.WorkPrepared{StartCommit: cmp.Or(w.CountsFrom, start), BaseCommit: start, Branch: w.Worktree.Branch}, Events: decide.Events{outcome}}
	if err != nil || conflicting == nil {
		return ready, err
	}
	// The merge is to be left for a person, so the worktree must be kept from here on.
	c.RecordEvents(outcome)
	ready.Events = nil
	return prepareAgain(c, w, tree, ready)
}

// prepareAgain readies a worktree whose branch may already hold work.
func prepareAgain(c *call.Call, w call.Work, tree git.Tree, ready Prepared) (Prepared, error) {
	s := tree.Script(c.Life)
	merged := mergeDependencies(s, w)
	status := s.Status()
	if s.Err() != nil {
		return ready, s.Err()
	}
	if status.Branch != w.Worktree.Branch {
		return ready, schemas.Errorf(schemas.CodeWorktreeConflict, "the worktree %s is no longer on its branch", tree.Dir).
			Because(schemas.Cause{Kind: schemas.CauseOffBranch, Branch: w.Worktree.Branch})
	}
	if marked := committedMarkers(c, w, tree); marked != nil {
		return ready, dependencyConflict(tree, "its dependencies", marked)
	}
	ready.StartCommit, ready.BaseCommit = status.Head, cmp.Or(w.BaseCommit, status.Head)
	ready.LeftPaths = git.Paths(status.Entries[:min(len(status.Entries), schemas.ListDefault)], nil)
	if w.BaseCommit != "" && w.Dependencies != nil {
		ready.BaseCommit = merge.Baseline(s.In(tree.Home()), w.BaseCommit, w.Dependencies)
	}
	// Commits of a round that ended without a report count for this one.
	if w.StartCommit != "" && !merged && ready.BaseCommit == w.BaseCommit && c.Git().Holds(c.Life, status.Head, w.StartCommit) {
		ready.StartCommit = w.StartCommit
	}
	return ready, s.Err()
}

// mergeDependencies merges whatever of the dependencies' work the branch lacks,
// after concluding a merge that a person has resolved. A conflict is left in place.
func mergeDependencies(s *git.Script, w call.Work) (merged bool) {
	if w.Dependencies == nil {
		return false
	}
	if s.Unfinished() && !yieldToResolution(s, w) {
		merged = true
		if unresolved := merge.Conclude(s); unresolved != nil {
			s.Fail(dependencyConflict(s.Tree, "its dependencies", unresolved))
		}
	}
	for _, dependency := range w.Dependencies {
		contained, err := s.Tree.IsAncestor(s.Ctx, dependency.Commit, schemas.Commit("refs/heads/"+w.Worktree.Branch))
		s.Fail(err)
		if contained {
			continue
		}
		merged = true
		saving.SaveIgnoredInTheWay(s, dependency.Commit, w.Checkout, call.SavedRefOf(w.ID, w.Attempt.Sequence))
		if conflicts := merge.Into(s, dependency); conflicts != nil {
			s.Fail(dependencyConflict(s.Tree, dependency.Name, conflicts))
		}
	}
	if merged {
		submodule.CheckOut(s, w.Checkout)
	}
	return merged
}

// yieldToResolution sets aside a merge in progress that an agent has resolved elsewhere, and reports whether it has.
func yieldToResolution(s *git.Script, w call.Work) bool {
	if w.Merge == "" {
		return false
	}
	head := s.Head()
	if head == w.Merge || !s.Tree.Holds(s.Ctx, w.Merge, head) {
		return false
	}
	saveTo := call.SavedRefOf(w.ID, w.Attempt.Sequence)
	s.Then(func() error { return saving.StartOver(s.Ctx, s.Tree, w.Worktree.Branch, head, w.Checkout, saveTo) })
	return true
}

// committedMarkers lists the files whose conflict markers come from none of the
// work that was merged, and so from a merge that was committed unresolved.
func committedMarkers(c *call.Call, w call.Work, tree git.Tree) []string {
	if w.Dependencies == nil {
		return nil
	}
	dependencies := lists.Map(w.Dependencies, func(dependency merge.Source) schemas.Commit { return dependency.Commit })
	sides := append([]schemas.Commit{w.Left.Commit, w.Record.ImplementationCommit}, dependencies...)
	return mistakes.MarkedPaths(c.Life, tree, slices.DeleteFunc(sides, func(side schemas.Commit) bool { return side == "" })...)
}

func dependencyConflict(tree git.Tree, with string, paths []string) error {
	err := schemas.Errorf(schemas.CodeIntegrationConflict, "merging the work of %s conflicts in %s", with, wording.List(paths)).
		Because(schemas.Cause{Kind: schemas.CauseDependenciesConflict, Path: tree.Dir})
	err.Paths = paths
	return err
}

// Prepared is a directory that is ready for an agent.
type Prepared struct {
	schemas.WorkPrepared
	// Events are outcomes to record whatever becomes of the assignment.
	Events decide.Events
	// Secrets are the entries that its session is to mask.
	Secrets []string
}

// prepareDuty puts a duty's own worktree at its commit. So a reviewer works on a
// copy, and nothing that it does there can reach what it reviews.
func prepareDuty(c *call.Call, w call.Work) (ready Prepared, err error) {
	commit := w.Duty.Commit
	ready.WorkPrepared = schemas.WorkPrepared{StartCommit: commit, BaseCommit: commit, Branch: w.Worktree.Branch}
	var tree git.Tree
	if w.Worktree.State == projections.WorktreeCreating {
		var outcome schemas.Event
		tree, outcome, err = MakeWorktree(c, w.ID, w.Checkout, commit, "HEAD")
		ready.Events = decide.Events{outcome}
	} else {
		tree, err = w.Tree(c.Git())
	}
	// A planner keeps its notes from one round to the next.
	if err == nil && w.Worktree.OwnsBranch && w.ID.Kind() != schemas.KindPlan {
		err = saving.StartOver(c.Life, tree, w.Worktree.Branch, commit, w.Checkout, call.SavedRefOf(w.ID, w.Attempt.Sequence))
	}
	conflict := w.Duty.Conflict
	if err != nil || conflict == nil {
		return ready, err
	}
	// A resolver meets, in its own worktree, the step that failed elsewhere.
	s := tree.Script(c.Life)
	if w.Picks {
		merge.Pick(s, []schemas.Commit{conflict.Commit})
	} else {
		merge.Into(s, merge.Source{Name: string(conflict.SubtaskID), Commit: conflict.Commit})
	}
	return ready, s.Err()
}
