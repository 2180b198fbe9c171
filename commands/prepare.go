package commands

import (
	"cmp"
	"slices"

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

// prepareWorktree makes the job's worktree if need be, and brings its
// dependencies' work into it.
func (c *Call) prepareWorktree(j job) (ready prepared, err error) {
	ready.Branch = j.Worktree.Branch
	var tree git.Tree
	switch {
	case j.ID.SubtaskID.IsDuty():
		return c.prepareDuty(j)
	case j.Worktree.State != projections.WorktreeCreating:
		// It was made for a worker's commits, and now an agent here is to have it.
		tree, err = j.tree(c.git())
		if err == nil && !j.onWorker() && j.Travelled && !j.WorkedHere {
			err = c.furnish(j.ID, tree, j.checkout)
		}
	case j.Worktree.OwnsBranch:
		var outcome schemas.Event
		tree, outcome, err = c.makeWorktree(j.ID, j.checkout, cmp.Or(j.Left.Commit, j.Record.ImplementationCommit, j.BaseCommit, j.graphBase, "HEAD"), "HEAD")
		ready.events = decide.Events{outcome}
	default:
		return c.prepareFirstWorktree(j)
	}
	if err != nil {
		return ready, err
	}
	return c.prepareAgain(j, tree, ready)
}

// prepareFirstWorktree starts a new branch: at the base commit, or at a merge
// of the dependencies, which needs no working tree unless they conflict.
func (c *Call) prepareFirstWorktree(j job) (ready prepared, err error) {
	ctx, base := c.rt.life, j.graphBase
	if base == "" {
		base, err = c.git().Checkout(j.checkout).Head(ctx)
	}
	start, conflicting := base, []merge.Source(nil)
	if err == nil && len(j.dependencies) > 0 {
		start, conflicting, err = merge.All(ctx, c.git(), j.dependencies[0].Commit, j.dependencies[1:])
	}
	if err != nil {
		return prepared{events: decide.Events{decide.On(j.ID, schemas.WorktreeAbandoned{})}}, err
	}
	tree, outcome, err := c.makeWorktree(j.ID, j.checkout, base, string(start))
	ready = prepared{WorkPrepared: schemas.WorkPrepared{StartCommit: cmp.Or(j.countsFrom, start), BaseCommit: start, Branch: j.Worktree.Branch}, events: decide.Events{outcome}}
	if err != nil || conflicting == nil {
		return ready, err
	}
	// The merge is to be left for a person, so the worktree must be kept from here on.
	c.recordEvents(outcome)
	ready.events = nil
	return c.prepareAgain(j, tree, ready)
}

// prepareAgain readies a worktree whose branch may already hold work.
func (c *Call) prepareAgain(j job, tree git.Tree, ready prepared) (prepared, error) {
	ctx := c.rt.life
	merged, err := c.mergeDependencies(j, tree)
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
	if marked := c.committedMarkers(j, tree); marked != nil {
		return ready, dependencyConflict(tree, "its dependencies", marked)
	}
	ready.StartCommit, ready.BaseCommit = status.Head, cmp.Or(j.BaseCommit, status.Head)
	if j.BaseCommit != "" && j.dependencies != nil {
		if ready.BaseCommit, err = merge.Baseline(ctx, c.git(), j.BaseCommit, j.dependencies); err != nil {
			return ready, err
		}
	}
	// Commits of a round that ended without a report count for this one.
	if j.StartCommit != "" && !merged && ready.BaseCommit == j.BaseCommit {
		if builtOn, err := c.git().IsAncestor(ctx, j.StartCommit, status.Head); err == nil && builtOn {
			ready.StartCommit = j.StartCommit
		}
	}
	return ready, nil
}

// mergeDependencies merges whatever of the dependencies' work the branch lacks,
// after concluding a merge that a person has resolved. A conflict is left in place.
func (c *Call) mergeDependencies(j job, tree git.Tree) (merged bool, err error) {
	if j.dependencies == nil {
		return false, nil
	}
	ctx := c.rt.life
	merged, err = tree.Unfinished(ctx)
	if err == nil && merged && j.Merge != "" {
		merged, err = c.yieldToResolution(j, tree)
	}
	if err == nil && merged {
		var unresolved []string
		unresolved, err = merge.Conclude(ctx, tree)
		if unresolved != nil {
			return false, dependencyConflict(tree, "its dependencies", unresolved)
		}
	}
	for _, dependency := range j.dependencies {
		var contained bool
		if err == nil {
			contained, err = c.git().IsAncestor(ctx, dependency.Commit, schemas.Commit("refs/heads/"+j.Worktree.Branch))
		}
		if err != nil || contained {
			continue
		}
		if err = saving.SaveIgnoredInTheWay(ctx, tree, dependency.Commit, j.checkout, savedRefOf(j.ID, j.attempt.Sequence)); err != nil {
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
		err = submodule.CheckOut(ctx, tree, j.checkout)
	}
	return merged, err
}

// yieldToResolution sets aside a merge in progress that an agent has resolved
// elsewhere, and reports whether one is still in progress.
func (c *Call) yieldToResolution(j job, tree git.Tree) (unfinished bool, err error) {
	head, err := tree.Head(c.rt.life)
	ahead := false
	if err == nil && head != j.Merge {
		ahead, err = c.git().IsAncestor(c.rt.life, head, j.Merge)
	}
	if err != nil || !ahead {
		return true, err
	}
	return false, saving.StartOver(c.rt.life, tree, j.Worktree.Branch, head, j.checkout, savedRefOf(j.ID, j.attempt.Sequence))
}

// committedMarkers lists the files whose conflict markers come from none of the
// work that was merged, and so from a merge that was committed unresolved.
func (c *Call) committedMarkers(j job, tree git.Tree) []string {
	if j.dependencies == nil {
		return nil
	}
	sides := []schemas.Commit{j.Left.Commit, j.Record.ImplementationCommit}
	for _, dependency := range j.dependencies {
		sides = append(sides, dependency.Commit)
	}
	return mistakes.MarkedPaths(c.rt.life, tree, slices.DeleteFunc(sides, func(side schemas.Commit) bool { return side == "" })...)
}

func dependencyConflict(tree git.Tree, with string, paths []string) error {
	err := schemas.Errorf(schemas.CodeIntegrationConflict, "merging the work of %s conflicts in %s", with, wording.List(paths)).
		Because(schemas.Cause{Kind: schemas.CauseDependenciesConflict, Path: tree.Dir})
	err.Paths = paths
	return err
}

// prepared is a directory that is ready for an agent.
type prepared struct {
	schemas.WorkPrepared
	// events are outcomes to record whatever becomes of the assignment.
	events decide.Events
	// secrets are the entries that its session is to mask.
	secrets []string
}
