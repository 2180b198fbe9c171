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
)

// PrepareWorktree makes the work's worktree if need be, and brings its
// dependencies' work into it.
func PrepareWorktree(c *call.Call, j call.Work) (ready Prepared, err error) {
	ready.Branch = j.Worktree.Branch
	var tree git.Tree
	switch {
	case j.ID.SubtaskID.IsDuty():
		return prepareDuty(c, j)
	case j.Worktree.State != projections.WorktreeCreating:
		// It was made for a worker's commits, and now an agent here is to have it.
		tree, err = j.Tree(c.Git())
		if err == nil && !j.OnWorker() && j.Travelled && !j.WorkedHere {
			err = setUp(c, j.ID, tree, j.Checkout)
		}
	case j.Worktree.OwnsBranch:
		var outcome schemas.Event
		tree, outcome, err = MakeWorktree(c, j.ID, j.Checkout, cmp.Or(j.Left.Commit, j.Record.ImplementationCommit, j.BaseCommit, j.GraphBase, "HEAD"), "HEAD")
		ready.Events = decide.Events{outcome}
	default:
		return prepareFirstWorktree(c, j)
	}
	if err != nil {
		return ready, err
	}
	return prepareAgain(c, j, tree, ready)
}

// prepareFirstWorktree starts a new branch: at the base commit, or at a merge
// of the dependencies, which needs no working tree unless they conflict.
func prepareFirstWorktree(c *call.Call, j call.Work) (ready Prepared, err error) {
	ctx, base := c.Life, j.GraphBase
	if base == "" {
		base, err = c.Git().Checkout(j.Checkout).Head(ctx)
	}
	start, conflicting := base, []merge.Source(nil)
	if err == nil && len(j.Dependencies) > 0 {
		start, conflicting, err = merge.All(ctx, c.Git(), j.Dependencies[0].Commit, j.Dependencies[1:])
	}
	if err != nil {
		return Prepared{Events: decide.Events{decide.On(j.ID, schemas.WorktreeAbandoned{})}}, err
	}
	tree, outcome, err := MakeWorktree(c, j.ID, j.Checkout, base, string(start))
	ready = Prepared{WorkPrepared: schemas.WorkPrepared{StartCommit: cmp.Or(j.CountsFrom, start), BaseCommit: start, Branch: j.Worktree.Branch}, Events: decide.Events{outcome}}
	if err != nil || conflicting == nil {
		return ready, err
	}
	// The merge is to be left for a person, so the worktree must be kept from here on.
	c.RecordEvents(outcome)
	ready.Events = nil
	return prepareAgain(c, j, tree, ready)
}

// prepareAgain readies a worktree whose branch may already hold work.
func prepareAgain(c *call.Call, j call.Work, tree git.Tree, ready Prepared) (Prepared, error) {
	ctx := c.Life
	merged, err := mergeDependencies(c, j, tree)
	if err != nil {
		return ready, err
	}
	status, err := tree.Status(ctx)
	if err != nil {
		return ready, err
	}
	if status.Branch != j.Worktree.Branch {
		return ready, schemas.Errorf(schemas.CodeWorktreeConflict, "the worktree %s is no longer on its branch", tree.Dir).
			Because(schemas.Cause{Kind: schemas.CauseOffBranch, Branch: j.Worktree.Branch})
	}
	if marked := committedMarkers(c, j, tree); marked != nil {
		return ready, dependencyConflict(tree, "its dependencies", marked)
	}
	ready.StartCommit, ready.BaseCommit = status.Head, cmp.Or(j.BaseCommit, status.Head)
	if j.BaseCommit != "" && j.Dependencies != nil {
		if ready.BaseCommit, err = merge.Baseline(ctx, c.Git(), j.BaseCommit, j.Dependencies); err != nil {
			return ready, err
		}
	}
	// Commits of a round that ended without a report count for this one.
	if j.StartCommit != "" && !merged && ready.BaseCommit == j.BaseCommit {
		if builtOn, err := c.Git().IsAncestor(ctx, j.StartCommit, status.Head); err == nil && builtOn {
			ready.StartCommit = j.StartCommit
		}
	}
	return ready, nil
}

// mergeDependencies merges whatever of the dependencies' work the branch lacks,
// after concluding a merge that a person has resolved. A conflict is left in place.
func mergeDependencies(c *call.Call, j call.Work, tree git.Tree) (merged bool, err error) {
	if j.Dependencies == nil {
		return false, nil
	}
	ctx := c.Life
	merged, err = tree.Unfinished(ctx)
	if err == nil && merged && j.Merge != "" {
		merged, err = yieldToResolution(c, j, tree)
	}
	if err == nil && merged {
		var unresolved []string
		unresolved, err = merge.Conclude(ctx, tree)
		if unresolved != nil {
			return false, dependencyConflict(tree, "its dependencies", unresolved)
		}
	}
	for _, dependency := range j.Dependencies {
		var contained bool
		if err == nil {
			contained, err = c.Git().IsAncestor(ctx, dependency.Commit, schemas.Commit("refs/heads/"+j.Worktree.Branch))
		}
		if err != nil || contained {
			continue
		}
		if err = saving.SaveIgnoredInTheWay(ctx, tree, dependency.Commit, j.Checkout, call.SavedRefOf(j.ID, j.Attempt.Sequence)); err != nil {
			break
		}
		var conflicts []string
		conflicts, err = merge.Into(ctx, tree, dependency)
		if conflicts != nil {
			return false, dependencyConflict(tree, dependency.Name, conflicts)
		}
		merged = true
	}
	if err == nil && merged {
		err = submodule.CheckOut(ctx, tree, j.Checkout)
	}
	return merged, err
}

// yieldToResolution sets aside a merge in progress that an agent has resolved
// elsewhere, and reports whether one is still in progress.
func yieldToResolution(c *call.Call, j call.Work, tree git.Tree) (unfinished bool, err error) {
	head, err := tree.Head(c.Life)
	ahead := false
	if err == nil && head != j.Merge {
		ahead, err = c.Git().IsAncestor(c.Life, head, j.Merge)
	}
	if err != nil || !ahead {
		return true, err
	}
	return false, saving.StartOver(c.Life, tree, j.Worktree.Branch, head, j.Checkout, call.SavedRefOf(j.ID, j.Attempt.Sequence))
}

// committedMarkers lists the files whose conflict markers come from none of the
// work that was merged, and so from a merge that was committed unresolved.
func committedMarkers(c *call.Call, j call.Work, tree git.Tree) []string {
	if j.Dependencies == nil {
		return nil
	}
	sides := []schemas.Commit{j.Left.Commit, j.Record.ImplementationCommit}
	for _, dependency := range j.Dependencies {
		sides = append(sides, dependency.Commit)
	}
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
