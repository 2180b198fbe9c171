package commands

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

func (rt *Runtime) worktree(id schemas.WorkID) projections.Worktree {
	return view(rt, func(s *projections.State) projections.Worktree {
		return *cmp.Or(s.Worktree(id), &projections.Worktree{})
	})
}

// placeWorktree returns where a worktree is or is to be, and whether it has to
// be made. It refuses a place that something else has taken.
func (c *Call) placeWorktree(p project, id schemas.WorkID, known projections.Worktree) (path string, fresh bool, err error) {
	if known.State == projections.WorktreePresent && !git.Missing(known.Path) {
		_, err := c.git().Worktree(known.Path)
		return known.Path, false, err
	}
	root := filepath.Join(c.rt.repo.BusDir(), "worktrees")
	if dir := p.Worktrees.Dir; dir != "" {
		if rest, ok := strings.CutPrefix(dir, "~/"); ok {
			dir = filepath.Join(adapters.Getenv(c.env, "HOME"), rest)
		}
		if root = dir; !filepath.IsAbs(dir) {
			root = filepath.Join(c.rt.repo.Home, dir)
		}
	}
	parent := filepath.Join(realPath(root), string(id.TaskID))
	path = filepath.Join(parent, string(id.SubtaskID))
	if known.State == projections.WorktreePresent && known.Path != path && !git.Missing(path) {
		cleanup := "graph cleanup"
		if id.SubtaskID == "" {
			cleanup = "task cleanup"
		}
		return "", false, schemas.Errorf(schemas.CodeWorktreeConflict, "the repository has moved, and the worktree of %s with it, from %s", id, known.Path).
			WithHint("run \"coordinate-agents %s %s\", which saves its edits to be put back, then run the command again", cleanup, id)
	}
	if _, err := os.Readlink(parent); err == nil || !git.Missing(path) {
		return "", false, schemas.Errorf(schemas.CodeWorktreeConflict, "the worktree of %s cannot be made: something else is at %s", id, path).
			WithHint("move that away, then run the command again")
	}
	return path, true, nil
}

// realPath resolves the links in as much of path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return cmp.Or(resolved, path)
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

// makeWorktree carries out a WorktreeRequested, and returns its outcome for the
// caller to record. A new branch begins at base, and is then moved to rev.
func (c *Call) makeWorktree(id schemas.WorkID, checkout string, base schemas.Commit, rev string) (git.Tree, schemas.Event, error) {
	ctx, w := c.rt.life, c.rt.worktree(id)
	err := cmp.Or(c.rt.excludeWorktree(id, w.Path), os.MkdirAll(filepath.Dir(w.Path), 0o700))
	var tree git.Tree
	if err == nil {
		tree, err = c.git().AddWorktree(ctx, w.Path, w.Branch, base, w.OwnsBranch)
	}
	// A branch that Git refused to make, since it exists, is not ours to delete.
	foreign := err != nil && strings.Contains(err.Error(), "'"+w.Branch+"'")
	if err == nil {
		err = tree.CheckOut(ctx, rev, checkout)
	}
	if err == nil && w.Restore && id.SubtaskID != schemas.IntegrationID {
		err = tree.Restore(ctx, w.SavedRef)
	}
	if err != nil {
		w.OwnsBranch = w.OwnsBranch || foreign
		return tree, c.discardWorktree(id, w, base), err
	}
	return tree, decide.On(id, schemas.WorktreeCreated{}), nil
}

// discardWorktree leaves nothing of a worktree that was not finished.
func (c *Call) discardWorktree(id schemas.WorkID, w projections.Worktree, base schemas.Commit) schemas.Event {
	if err := c.git().Discard(c.rt.life, w.Path, w.Branch, base, !w.OwnsBranch); err != nil && c.rt.life.Err() == nil {
		c.rt.options.Log.Printf("discard the worktree of %s: %v", id, err)
	}
	return decide.On(id, schemas.WorktreeAbandoned{})
}

// abandonRequestedWorktree ends a WorktreeRequested on which nothing was done.
func (c *Call) abandonRequestedWorktree(id schemas.WorkID) {
	if c.rt.worktree(id).State == projections.WorktreeCreating {
		c.recordEvents(decide.On(id, schemas.WorktreeAbandoned{}))
	}
}

// prepareWorktree makes the job's worktree if need be, and brings its
// dependencies' work into it.
func (c *Call) prepareWorktree(j job) (ready prepared, err error) {
	ready.Branch = j.Worktree.Branch
	var tree git.Tree
	switch {
	case j.Worktree.State != projections.WorktreeCreating:
		tree, err = j.tree(c.git())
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
	start, conflicting := base, []git.Source(nil)
	if err == nil && len(j.dependencies) > 0 {
		start, conflicting, err = c.git().MergeAll(ctx, j.dependencies[0].Commit, j.dependencies[1:])
	}
	if err != nil {
		return prepared{events: decide.Events{decide.On(j.ID, schemas.WorktreeAbandoned{})}}, err
	}
	tree, outcome, err := c.makeWorktree(j.ID, j.checkout, base, string(start))
	ready = prepared{schemas.WorkPrepared{StartCommit: start, BaseCommit: start, Branch: j.Worktree.Branch}, decide.Events{outcome}}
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
			WithHint("run \"git switch %s\" there", j.Worktree.Branch)
	}
	if marked := c.committedMarkers(j, tree); marked != nil {
		return ready, dependencyConflict(tree, "its dependencies", marked)
	}
	ready.StartCommit, ready.BaseCommit = status.Head, cmp.Or(j.BaseCommit, status.Head)
	if j.BaseCommit != "" && j.dependencies != nil {
		if ready.BaseCommit, err = c.git().Baseline(ctx, j.BaseCommit, j.dependencies); err != nil {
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
	if merged, err = tree.Unfinished(ctx); err == nil && merged {
		var unresolved []string
		if unresolved, err = tree.Conclude(ctx); unresolved != nil {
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
		var conflicts []string
		if conflicts, err = tree.Merge(ctx, dependency); conflicts != nil {
			return false, dependencyConflict(tree, dependency.Name, conflicts)
		}
		merged = true
	}
	if err == nil && merged {
		err = tree.UpdateSubmodules(ctx, j.checkout)
	}
	return merged, err
}

// committedMarkers lists the files whose conflict markers come from none of the
// work that was merged, and so from a merge that was committed unresolved.
func (c *Call) committedMarkers(j job, tree git.Tree) (marked []string) {
	sides := []schemas.Commit{j.Left.Commit, j.Record.ImplementationCommit}
	for _, dependency := range j.dependencies {
		sides = append(sides, dependency.Commit)
	}
	for i, side := range slices.Backward(sides) {
		if side == "" || j.dependencies == nil {
			continue
		}
		against := tree.MarkedPaths(c.rt.life, "--cached", string(side))
		if i < len(sides)-1 {
			against = slices.DeleteFunc(against, func(path string) bool { return !slices.Contains(marked, path) })
		}
		if marked = against; len(marked) == 0 {
			return nil
		}
	}
	return marked
}

func dependencyConflict(tree git.Tree, with string, paths []string) error {
	err := schemas.Errorf(schemas.CodeIntegrationConflict, "merging the work of %s conflicts in %s", with, projections.List(paths)).
		WithHint("resolve and \"git add\" that in %s", tree.Dir)
	err.Paths = paths
	return err
}

// removeWorktree closes the sessions in a worktree, saves what is uncommitted
// and removes it. The caller holds the work's lock.
func (c *Call) removeWorktree(id schemas.WorkID, timeout time.Duration) (changed bool, savedRef string, err error) {
	if w := c.rt.worktree(id); w.State == projections.WorktreePresent && !git.Missing(w.Path) {
		if _, err := c.git().Worktree(w.Path); err != nil {
			return false, "", err
		}
	}
	events, err := c.commit(func(s *projections.State) (decide.Events, error) {
		return decide.RemoveWorktree(s, id, savedRefOf(id, s.Sequence+1)), nil
	})
	if events == nil {
		return false, "", err
	}
	savedRef, err = c.finishRemoval(id, timeout)
	return err == nil, savedRef, err
}

// savedRefOf names a ref that keeps work which would otherwise be lost.
func savedRefOf(id schemas.WorkID, sequence uint64) string {
	return fmt.Sprintf("refs/coordinate-agents/saved/%s/%d", strings.TrimPrefix(branchOf(id), repo.BranchPrefix), sequence)
}

// finishRemoval carries out a WorktreeRemovalRequested.
func (c *Call) finishRemoval(id schemas.WorkID, timeout time.Duration) (savedRef string, err error) {
	w := c.rt.worktree(id)
	checkout := view(c.rt, func(s *projections.State) string { return s.Checkout(id.TaskID) })
	saved := false
	if err = c.closeHosts(c.rt.closingIn(w.Path), timeout); err == nil {
		saved, err = c.git().RemoveWorktree(c.rt.life, w.Path, w.Branch, checkout, w.SaveTo)
	}
	if err != nil {
		c.recordEvents(decide.On(id, schemas.WorktreeKept{Error: c.redactError(err)}))
		return "", err
	}
	if saved {
		savedRef = w.SaveTo
	}
	c.recordEvents(decide.On(id, schemas.WorktreeRemoved{SavedRef: savedRef}))
	return savedRef, nil
}
