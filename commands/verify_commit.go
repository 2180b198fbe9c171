package commands

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/include"
	"coordinate-agents/commands/git/lend"
	"coordinate-agents/projections"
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
	next.Call, next.committing = v.detached(), true
	return v.commit(func(s *projections.State) (decide.Events, error) {
		w, err := decide.StillOpen(s, v.job.ID, v.job.attempt.Sequence)
		if err != nil {
			return nil, err
		}
		return decide.Events{decide.OnWork(w, schemas.CommitRequested{Report: v.report})}, nil
	}, attach[schemas.CommitRequested](&next))
}

// commitReport carries out a CommitRequested, and returns why the report is refused.
func commitReport(attached any) error {
	v := attached.(*verifier)
	_, err := v.conclude(v.commitForAgent())
	v.noteRefusal(v.job, err)
	return err
}

// settleCommit finishes a report for which an earlier daemon was making a commit.
// The commit is made only if changes are still uncommitted, so never twice.
func (c *Call) settleCommit(id schemas.WorkID) error {
	j, _ := c.rt.job(id)
	if j.attempt.Committing == nil {
		return nil
	}
	if c.hasCommitHooks(j.checkout) {
		c.removeScratch(c.draftPath(id))
	}
	v := &verifier{Call: c, job: j, report: *j.attempt.Committing, committing: true}
	var err error
	v.tree, err = j.tree(c.git())
	for _, step := range []func() error{v.look, v.gatherChanges, v.commitForAgent} {
		if err == nil {
			err = step()
		}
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
		message, err = v.tree.PreparedMessage(v.rt.life)
	} else if message == "" {
		message = fmt.Sprintf("%s\n\n%s\n\nTask: %s, round %d\nAgent: %s",
			strings.Join(strings.Fields(v.job.brief.Title), " "), v.report.Summary, v.job.ID, v.report.Round, v.job.Record.Implementer)
	}
	if err != nil {
		return err
	}
	// The hooks get the environment of the person who dispatched the work, as Git does.
	caller := v.rt.callerOf(v.job.ID.TaskID)
	if v.rt.settings().Git.HooksOnCommits() && caller.hasCommitHooks(v.job.checkout) {
		return v.commitThroughHooks(caller, entries, message)
	}
	return v.makeCommit(entries, message)
}

// makeCommit commits entries in the user's checkout, and everything in a worktree of ours.
func (v *verifier) makeCommit(entries []git.Entry, message string) (err error) {
	if v.job.inCheckout {
		err = v.tree.Commit(v.rt.life, entries, message)
	} else {
		err = v.tree.CommitAll(v.rt.life, message)
	}
	if err != nil {
		return err
	}
	v.status, err = v.tree.Status(v.rt.life)
	return err
}

// commitThroughHooks lets the user's hooks refuse the commit, and change its files and its message.
func (v *verifier) commitThroughHooks(caller *Call, entries []git.Entry, message string) error {
	ctx, cancel := v.rt.while(v.rt.life, v.job.ID.TaskID, func(s *projections.State) bool { return s.Work(v.job.ID).Holds(v.job.attempt.Sequence) })
	defer cancel()
	path := caller.draftPath(v.job.ID)
	caller.removeScratch(path)
	defer caller.removeScratch(path)
	draft, err := lend.AddDraft(v.rt.life, v.tree, path, v.job.checkout, v.status, entries)
	if err == nil {
		err = include.Copy(v.rt.life, draft.Tree, v.job.checkout)
	}
	if err != nil {
		return err
	}
	hooks := &commitHooks{Call: caller, checkout: v.job.checkout, draft: draft, allowBroken: v.report.AllowBrokenHook}
	defer func() { v.hooksNotRun = hooks.notRun }()
	if message, err = hooks.before(ctx, message); err != nil {
		return err
	}
	if entries, err = v.takeHooksChanges(draft, entries); err != nil {
		return err
	}
	if err := v.makeCommit(entries, message); err != nil {
		return err
	}
	hooks.after(ctx, v.status.Head)
	return nil
}

// takeHooksChanges copies what the hooks have staged into the agent's tree, and returns what is
// then to be committed. It leaves alone the uncommitted files that are not among entries.
func (v *verifier) takeHooksChanges(draft *lend.Draft, entries []git.Entry) ([]git.Entry, error) {
	own, uncommitted := git.Paths(entries, nil), git.Paths(v.status.Entries, nil)
	changed, err := draft.CopyBack(v.rt.life, func(path string) bool {
		if slices.Contains(uncommitted, path) {
			return slices.Contains(own, path)
		}
		v.report.Paths = append(v.report.Paths, path) // A file that only a hook changed goes with the named ones.
		return true
	})
	if err != nil || !changed {
		return entries, err
	}
	if v.status, err = v.tree.Status(v.rt.life); err != nil {
		return nil, err
	}
	return v.agentsOwn()
}
