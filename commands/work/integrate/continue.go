package integrate

import (
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// checkResolution refuses to go on from a conflict that is not resolved yet. If
// the worktree has been removed it leaves in.tree unset.
func (in *integration) checkResolution() error {
	w, conflict := in.WorktreeOf(in.id), *in.last.Conflict
	if w.State != projections.WorktreePresent || disk.Missing(w.Path) {
		return nil
	}
	s := in.Git().Home().Script(in.Life).InWorktree(w.Path)
	in.tree = s.Tree
	status, unfinished := s.Status(), s.Unfinished()
	if s.Err() != nil {
		return s.Err()
	}
	if !in.buildsOn(status.Head, conflict.Onto) || status.Branch != w.Branch {
		return schemas.Errorf(schemas.CodeWorktreeConflict, "%s is no longer on the branch %s at or after %s", w.Path, w.Branch, conflict.Onto.Short()).
			Because(schemas.Cause{Kind: schemas.CauseIntegrationOffBranch, TaskID: in.id.TaskID})
	}
	conflict.Paths = status.Unmerged()
	if conflict.Paths == nil {
		conflict.Paths = mistakes.MarkedPaths(in.Life, in.tree, conflict.Onto, conflict.Commit)
	}
	if conflict.Paths != nil {
		return in.conflictError(&conflict)
	}
	if loose := git.Paths(status.Entries, func(e git.Entry) bool { return e.Unstaged != '.' || !unfinished }); loose != nil {
		return call.Dirty(loose, "%s has changes that are no part of the resolution: %s", w.Path, wording.List(loose)).
			Because(schemas.Cause{Kind: schemas.CauseLooseChanges})
	}
	return nil
}

// takeResolution commits a resolution that is staged, and records one that is
// committed. If the merge or pick was aborted instead, it is simply met again.
func (in *integration) takeResolution(p config.Project) error {
	conflict := in.last.Conflict
	if err := in.checkResolution(); err != nil {
		return err
	}
	if in.tree.Dir == "" {
		if err := in.reopenWorktree(p); err != nil {
			return err
		}
	}
	s := in.tree.Script(in.Life)
	concluded := s.Unfinished()
	if concluded && merge.Conclude(s) != nil {
		s.Fail(in.conflictError(conflict))
	}
	in.head = s.Head()
	if in.head == conflict.Onto {
		return s.Err()
	}
	// A person's commit may be anything; only the pick itself counts as applied.
	resolved := concluded || merge.HoldsPick(s, call.BranchOf(in.id), conflict.Onto, conflict.Commit)
	if s.Err() != nil {
		return s.Err()
	}
	if resolved {
		in.applied.AppliedCommits = append(slices.Clone(in.applied.AppliedCommits), conflict.Commit)
	}
	in.RecordEvents(decide.On(schemas.WorkID{TaskID: in.id.TaskID}, schemas.IntegrationResolved{Applied: in.applied, Head: in.head}))
	return nil
}

// reopenWorktree replaces a worktree that was removed at a conflict, keeping a
// resolution that had been committed in it.
func (in *integration) reopenWorktree(p config.Project) error {
	if in.tip != "" && in.buildsOn(in.tip, in.head) {
		in.head = in.tip
	}
	if err := in.freshWorktree(p); err != nil {
		return err
	}
	return in.checkResolution()
}

// addedByHand returns the branch's tip if that lies beyond the last integration's commit.
func (in *integration) addedByHand() schemas.Commit {
	made := in.last.AggregateCommit
	if made == "" || in.tip == "" || in.tip == made || !in.buildsOn(in.tip, made) {
		return ""
	}
	return in.tip
}

// buildsOn reports whether a commit holds an earlier one. If Git cannot tell, it does not.
func (in *integration) buildsOn(commit, earlier schemas.Commit) bool {
	return in.Git().Holds(in.Life, commit, earlier)
}

// handMade says what the next attempt does with commits on the branch that the last one did not make.
func (in *integration) handMade(current, resumed bool) (found schemas.HandMade) {
	left, tip := in.last.AggregateCommit, in.tip
	if in.last.Conflict != nil {
		left = in.last.Conflict.Onto
	}
	if left == "" || tip == "" || tip == left || in.buildsOn(left, tip) {
		return found
	}
	// After rework nobody has asked to set them aside, so a merge goes on from them.
	if resumed && in.last.Conflict != nil || !current && in.merged != "" && in.addedByHand() != "" {
		return schemas.HandMade{ByHand: tip}
	}
	return schemas.HandMade{LostByHand: tip}
}

// adoptCommits makes what a person has committed on top of a finished
// integration part of it, to be reviewed with the rest.
func (in *integration) adoptCommits() error {
	graph, tip := in.id.TaskID, in.addedByHand()
	if tip == "" {
		return decide.Stale(graph, "its branch no longer holds %s", in.last.AggregateCommit.Short())
	}
	_, err := config.CommitOnProject(in.Call, func(s *projections.State, p config.Project) (decide.Events, error) {
		events, err := decide.StartIntegration(s.Graph(graph), in.fingerprint, true, schemas.HandMade{ByHand: tip})
		return append(events, decide.Integrated(s.Graph(graph), in.applied, tip, p.CheckNames())...), err
	})
	return err
}
