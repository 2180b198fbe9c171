// Package verify takes an agent's answer: it checks a report against Git, commits for the agent, and records the outcome.
package verify

import (
	"slices"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// verifier checks one report.
type verifier struct {
	*call.Call
	work   call.Work
	tree   git.Tree
	report schemas.Report
	letter *Letter
	status git.Status
	// ignored are the agent's source files that Git ignores, and that the report leaves out.
	ignored []string
	// toCommit is nil unless a commit has to be made for the agent.
	toCommit *changesToCommit
	// committing is true once a CommitRequested awaits its outcome.
	committing bool
	// hooksNotRun are those of the user's hooks that could not run for that commit.
	hooksNotRun []string
	secrets     *secretsCheck
}

// inOrder takes steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (v *verifier) readStatus() (err error) {
	v.status, err = v.tree.Status(v.Life)
	return err
}

// look reads the tree, and refuses one that is not where the round began.
func (v *verifier) look() (err error) {
	var descends bool
	if v.status, descends, err = v.tree.StatusSince(v.Life, v.work.StartCommit); err != nil {
		return err
	}
	if v.status.Branch != v.work.Branch {
		return call.BadEvidence("the work must be on %s, but %s is checked out", call.BranchWords(v.work.Branch), call.BranchWords(v.status.Branch)).
			WithHint("bring your commits onto %s, switch to it, and report again", call.BranchWords(v.work.Branch))
	}
	if !descends {
		return call.BadEvidence("commit %s does not descend from %s, where this round began", v.status.Head.Short(), v.work.StartCommit.Short()).
			WithHint("put your changes in new commits on top of %s (git reset --soft %[1]s, then commit), and report again", v.work.StartCommit.Short())
	}
	return nil
}

// conclude records the verdict: acceptance, or the end of a commit that was asked for.
func (v *verifier) conclude(err error) (decide.Events, error) {
	var confirmed decide.Confirmed
	if err == nil {
		confirmed, err = v.confirm()
	}
	id, assignment := v.work.ID, v.work.Attempt.Sequence
	complete := func(s *projections.State) decide.Events {
		return v.letter.after(decide.Complete(s, id, assignment, confirmed), v.work.Record.Round)
	}
	var events decide.Events
	switch {
	case err != nil && v.committing:
		refusal := schemas.CommitRefused{Error: v.RedactError(err)}
		v.Record(func(s *projections.State) decide.Events {
			if w := s.Work(id); w.Holds(assignment) {
				return decide.Events{decide.OnWork(w, refusal)}
			}
			return nil
		})
	case err != nil:
	case v.committing:
		events = v.Record(complete)
	default:
		events, err = v.Commit(func(s *projections.State) (decide.Events, error) { return complete(s), nil })
	}
	if err != nil {
		return nil, err
	}
	if v.work.InCheckout {
		workdir.LeaveCheckout(v.Call, v.work)
	}
	return events, nil
}

func (v *verifier) confirm() (decide.Confirmed, error) {
	ctx, w, head := v.Life, v.work, v.status.Head
	confirmed := decide.Confirmed{Commit: head, Summary: v.report.Summary, Checks: v.Settings().Checks}
	if err := v.checkCommittedSecrets(); err != nil {
		return confirmed, err
	}
	if !v.committing {
		if err := v.checkNamedCommit(); err != nil {
			return confirmed, err
		}
	}
	checkLinks := func() error { return v.checkLinks(confirmed.Checks) }
	if err := inOrder(v.checkResolution, v.checkProvided, checkLinks); err != nil {
		return confirmed, err
	}
	marked, err := v.checkAdditions()
	if err != nil {
		return confirmed, err
	}
	stashed, err := v.checkStash()
	if err != nil {
		return confirmed, err
	}
	left := git.Paths(v.status.Entries, v.agentTouched)
	if left != nil && !w.InCheckout && !v.report.AllowDirty {
		return confirmed, call.Dirty(left, "there are uncommitted changes in %s", wording.List(left)).
			WithHint("commit them or report with --commit-all; if they are no part of the work, report with --allow-dirty")
	}
	if head == w.StartCommit && !v.report.NoChanges {
		return confirmed, call.BadEvidence("there is no new commit since %s, where this round began", head.Short()).
			WithHint("commit your work, or report with --commit-all (in the checkout, --path FILE for each file); if nothing had to change, report with --no-changes")
	}
	confirmed.Verified = schemas.Verified{
		CommittedForAgent: v.committing, HooksSkipped: v.committing && !v.Settings().Git.HooksOnCommits() || v.hooksNotRun != nil, HooksNotRun: v.hooksNotRun,
		NoChanges: head == w.StartCommit, UncommittedPaths: call.FirstPaths(slices.Concat(v.ignored, left)),
		UserPathsTouched: workdir.UserPathsTouched(w, v.status), MarkedPaths: call.FirstPaths(marked), StashedPaths: call.FirstPaths(stashed), Credentials: v.secrets.credentials,
		ChangesTests: v.report.ChangesTests,
	}
	if confirmed.UserPathsTouched != nil {
		confirmed.UserEditsRef = workdir.UsersEditsRef(w)
	}
	if w.Brief.WriteIntent == nil {
		return confirmed, nil
	}
	written, err := v.tree.ChangedPaths(ctx, w.BaseCommit, head)
	confirmed.Written = slices.Concat(written, left)
	return confirmed, err
}

// checkProvided refuses commits that hold the user's own ignored files, which are often secrets.
func (v *verifier) checkProvided() error {
	if v.work.InCheckout {
		return nil
	}
	paths, err := mistakes.CommittedProvided(v.Life, v.tree, v.work.StartCommit, v.status.Head)
	if err != nil || paths == nil {
		return err
	}
	return call.BadEvidence("your commits add %s, which the user provided and Git is to ignore", wording.List(paths)).
		WithHint("take that out of every commit (git reset %s, then commit the rest), and report again", v.work.StartCommit.Short())
}

// checkNamedCommit refuses a report that names any commit but the tip.
func (v *verifier) checkNamedCommit() error {
	named := v.report.Commit
	if named == "" || named == string(v.status.Head) {
		return nil
	}
	var commit schemas.Commit
	if len(named) <= 256 && !strings.ContainsRune(named, 0) {
		commit, _ = v.tree.Resolve(v.Life, named) // Git fails in several ways on what is no commit
	}
	if commit == "" {
		return call.BadEvidence("there is no commit %s in this repository", document.Quote(named)).WithHint("commit your work, and report again without --commit")
	}
	if commit != v.status.Head {
		return call.BadEvidence("commit %s is not the tip of %s, which is %s", commit.Short(), call.BranchWords(v.work.Branch), v.status.Head.Short()).
			WithHint("report again without --commit")
	}
	return nil
}

// agentTouched reports whether an uncommitted path differs from how the user left it.
func (v *verifier) agentTouched(e git.Entry) bool {
	return !v.work.UserChanges.Overflow && v.work.UserChanges.Stamps[schemas.GitPathOf(e.Path)] != workdir.StampOf(v.tree.Dir, e.Path)
}

// agentsOwn returns the uncommitted changes that are the agent's alone.
func (v *verifier) agentsOwn() ([]git.Entry, error) {
	user := v.work.UserChanges
	if user.Overflow {
		return nil, call.Dirty(nil, "the checkout held over %d uncommitted files, so yours cannot be told from the user's", schemas.PathsMax).
			WithHint("commit your own changes, and report without --commit-all")
	}
	var own []git.Entry
	var mixed []string
	for _, e := range v.offered() {
		_, stamped := user.Stamps[schemas.GitPathOf(e.Path)]
		if !workdir.UsersOwn(v.work, e) {
			own = append(own, e)
		} else if stamped && v.agentTouched(e) {
			mixed = append(mixed, e.Path)
		}
	}
	if mixed != nil && !v.report.AllowDirty {
		return nil, call.Dirty(mixed, "the user had uncommitted changes in %s, and yours cannot be committed without them", wording.List(mixed)).
			WithHint("report with --allow-dirty to leave those files uncommitted, and say so in the summary")
	}
	if inner := git.Paths(own, func(e git.Entry) bool { return e.InnerChanges }); inner != nil && !v.report.AllowDirty {
		return nil, call.Dirty(inner, "the submodule %s has uncommitted changes, which no commit of this repository takes in", wording.List(inner)).
			WithHint("commit them inside it, and report again")
	}
	own = slices.DeleteFunc(own, git.Entry.OnlyInnerChanges)
	if i := slices.IndexFunc(own, func(e git.Entry) bool { return e.Unmerged || e.NestedRepository() }); i >= 0 {
		return nil, call.Dirty([]string{own[i].Path}, "%s is in conflict or is a Git repository of its own, and cannot be committed for you", own[i].Path).
			WithHint("resolve the conflict, or delete the repository's .git to have its files committed; then report again")
	}
	return own, nil
}
