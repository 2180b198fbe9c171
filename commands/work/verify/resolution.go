package verify

import (
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/projections/wording"
)

// stageResolution stages a resolver's files, which its sandbox may keep it from
// doing, and reports whether the merge or pick waits to be committed.
func (v *verifier) stageResolution() (unfinished bool, err error) {
	if v.work.Duty.Conflict == nil {
		return false, nil
	}
	stage := func() error { return v.tree.StageAll(v.Life) }
	if err := inOrder(stage, v.readStatus, v.checkResolvedFiles); err != nil {
		return false, err
	}
	return v.tree.Unfinished(v.Life)
}

// checkResolvedFiles refuses staged conflict markers that neither side had, and
// staged changes outside the conflict, of which no subtask's evidence would tell.
func (v *verifier) checkResolvedFiles() error {
	conflict := *v.work.Duty.Conflict
	if marked := mistakes.MarkedPaths(v.Life, v.tree, conflict.Onto, conflict.Commit); marked != nil {
		return call.BadFiles(marked, "conflict markers are left in %s").WithHint("resolve them, and report again")
	}
	beyond, merged, err := merge.BeyondConflict(v.Life, v.tree, conflict, v.work.Picks)
	if err != nil || len(beyond) == 0 {
		return err
	}
	return call.BadFiles(beyond, "the resolution changes files that were in no conflict: %s").
		WithHint("delete those that you added, put each other one back with \"git cat-file --filters %s:FILE > FILE\", and report again with --commit-all; "+
			"if the conflict cannot be resolved without them, say so with fail", merged)
}

// checkResolution refuses a resolver's commit that leaves the conflict open, or the other side out.
func (v *verifier) checkResolution() error {
	conflict := v.work.Duty.Conflict
	if conflict == nil {
		return nil
	}
	unfinished, err := v.tree.Unfinished(v.Life)
	if err == nil && unfinished {
		return call.Dirty(conflict.Paths, "the resolution is not committed").WithHint("resolve %s, and report with --commit-all", wording.List(conflict.Paths))
	}
	holds, again := v.status.Head != conflict.Onto, "git cherry-pick --mainline=1"
	if err == nil && !v.work.Picks {
		again = "git merge"
		holds, err = v.tree.IsAncestor(v.Life, conflict.Commit, v.status.Head)
	}
	if err == nil && !holds {
		return call.BadEvidence("commit %s does not hold the work of %s", v.status.Head.Short(), conflict.SubtaskID).
			WithHint("run \"%s %s\", resolve the conflict, and report again", again, conflict.Commit)
	}
	// What was committed for the agent was checked while staged, and only the user's hooks have touched it since.
	if err != nil || v.committing {
		return err
	}
	if staged := git.Paths(v.status.Entries, func(e git.Entry) bool { return e.Staged != '.' }); staged != nil {
		return call.Dirty(staged, "the resolution has changes that are staged and not committed, in %s", wording.List(staged)).
			WithHint("commit them, or report with --commit-all")
	}
	return v.checkResolvedFiles()
}
