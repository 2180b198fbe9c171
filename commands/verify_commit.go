package commands

import (
	"cmp"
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

// commitForAgent commits the agent's changes, which its sandbox may keep it from doing.
func (v *verifier) commitForAgent() error {
	resolving, err := v.stageResolution()
	if err != nil {
		return err
	}
	entries, err := v.agentsOwn()
	if err := cmp.Or(err, v.checkNamedCommit()); err != nil || len(entries) == 0 && !resolving {
		return err
	}
	_, err = v.commit(func(s *projections.State) (decide.Events, error) {
		w, err := decide.StillOpen(s, v.job.ID, v.job.assignment.Sequence)
		if err != nil || v.committing {
			return nil, err
		}
		return decide.Events{decide.OnWork(w, schemas.CommitRequested{Report: v.report})}, nil
	})
	if err != nil {
		return err
	}
	v.committing = true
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
	ctx, cancel := v.rt.while(v.rt.life, func(s *projections.State) bool { return s.Work(v.job.ID).Holds(v.job.assignment.Sequence) })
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
