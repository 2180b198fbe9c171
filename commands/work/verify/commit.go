package verify

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// changesToCommit are the agent's, which its sandbox may keep it from committing itself.
type changesToCommit struct {
	entries []git.Entry
	// resolving is true if they conclude a merge or a pick.
	resolving bool
}

// gatherChanges finds what is to be committed, if the report asks for a commit.
func (v *verifier) gatherChanges() error {
	if !v.report.CommitAll {
		return nil
	}
	resolving, err := v.stageResolution()
	if err != nil {
		return err
	}
	entries, err := v.agentsOwn()
	if err != nil {
		return err
	}
	if len(entries) > 0 || resolving {
		v.toCommit = &changesToCommit{entries, resolving}
	}
	return v.checkNamedCommit()
}

// requestCommit records the intent to commit, and hands the verifier on to that effect.
func (v *verifier) requestCommit() (decide.Events, error) {
	next := *v
	next.Call, next.committing = v.Detached(), true
	return v.Commit(func(s *projections.State) (decide.Events, error) {
		w, err := decide.StillOpen(s, v.work.ID, v.work.Attempt.Sequence)
		if err != nil {
			return nil, err
		}
		return decide.Events{decide.OnWork(w, schemas.CommitRequested{Report: v.report})}, nil
	}, call.Attach[schemas.CommitRequested](&next))
}

// CommitReport carries out a CommitRequested, and returns why the report is refused.
func CommitReport(attached any) error {
	v := attached.(*verifier)
	_, err := v.conclude(v.commitForAgent())
	noteRefusal(v.Call, v.work, err)
	return err
}

// SettleCommit finishes a report for which an earlier daemon was making a commit.
// The commit is made only if changes are still uncommitted, so never twice.
func SettleCommit(c *call.Call, id schemas.WorkID) error {
	w, _ := c.WorkCopy(id)
	if w.Attempt.Committing == nil {
		return nil
	}
	if judge.HasCommitHooks(c, w.Checkout) {
		judge.RemoveScratch(c, judge.DraftPath(c, id))
	}
	v := &verifier{Call: c, work: w, report: *w.Attempt.Committing, committing: true}
	var err error
	v.tree, err = w.Tree(c.Git())
	if err == nil {
		err = inOrder(v.look, v.gatherChanges, v.commitForAgent)
	}
	_, err = v.conclude(err)
	return err
}

func (v *verifier) commitForAgent() (err error) {
	if v.toCommit == nil {
		return nil
	}
	entries, resolving := v.toCommit.entries, v.toCommit.resolving
	message := v.report.Message
	if resolving && message == "" {
		message, err = v.tree.PreparedMessage(v.Life)
	} else if message == "" {
		message = fmt.Sprintf("%s\n\n%s\n\nTask: %s, round %d\nAgent: %s",
			strings.Join(strings.Fields(v.work.Brief.Title), " "), v.report.Summary, v.work.ID, v.report.Round, v.work.Record.Implementer)
	}
	if err != nil {
		return err
	}
	// The hooks get the environment of the person who dispatched the work, as Git does.
	caller := v.CallerOf(v.work.ID.TaskID)
	if v.Settings().Git.HooksOnCommits() && judge.HasCommitHooks(caller, v.work.Checkout) {
		return v.commitThroughHooks(caller, entries, message)
	}
	return v.makeCommit(entries, message)
}

// makeCommit commits entries in the user's checkout, and everything in a worktree of ours.
func (v *verifier) makeCommit(entries []git.Entry, message string) (err error) {
	if v.work.InCheckout {
		err = v.tree.Commit(v.Life, entries, message)
	} else {
		err = v.tree.CommitAll(v.Life, message)
	}
	if err != nil {
		return err
	}
	return v.readStatus()
}

// commitThroughHooks lets the user's hooks refuse the commit, and change its files and its message.
func (v *verifier) commitThroughHooks(caller *call.Call, entries []git.Entry, message string) error {
	ctx, cancel := v.While(v.Life, v.work.ID.TaskID, func(s *projections.State) bool { return s.Work(v.work.ID).Holds(v.work.Attempt.Sequence) })
	defer cancel()
	path := judge.DraftPath(caller, v.work.ID)
	judge.RemoveScratch(caller, path)
	defer judge.RemoveScratch(caller, path)
	draft, err := lend.AddDraft(v.Life, v.tree, path, v.work.Checkout, v.status, entries)
	if err == nil {
		err = include.Copy(v.Life, draft.Tree, v.work.Checkout)
	}
	if err != nil {
		return err
	}
	hooks := &judge.CommitHooks{Call: caller, Checkout: v.work.Checkout, Draft: draft, AllowBroken: v.report.AllowBrokenHook}
	defer func() { v.hooksNotRun = hooks.NotRun }()
	if message, err = hooks.Before(ctx, message); err != nil {
		return err
	}
	if entries, err = v.takeHooksChanges(draft, entries); err != nil {
		return err
	}
	if err := v.makeCommit(entries, message); err != nil {
		return err
	}
	hooks.After(ctx, v.status.Head)
	return nil
}

// takeHooksChanges copies what the hooks have staged into the agent's tree, and returns what is
// then to be committed. It leaves alone the uncommitted files that are not among entries.
func (v *verifier) takeHooksChanges(draft *lend.Draft, entries []git.Entry) ([]git.Entry, error) {
	own, uncommitted := git.Paths(entries, nil), git.Paths(v.status.Entries, nil)
	changed, err := draft.CopyBack(v.Life, func(path string) bool {
		if slices.Contains(uncommitted, path) {
			return slices.Contains(own, path)
		}
		v.report.Paths = append(v.report.Paths, path) // A file that only a hook changed goes with the named ones.
		return true
	})
	if err != nil || !changed {
		return entries, err
	}
	if err := v.readStatus(); err != nil {
		return nil, err
	}
	return v.agentsOwn()
}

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
