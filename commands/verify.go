package commands

import (
	"slices"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/mistakes"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// verifier checks one report.
type verifier struct {
	*Call
	job    job
	tree   git.Tree
	report schemas.Report
	letter *post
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

// look reads the tree, and refuses one that is not where the round began.
func (v *verifier) look() (err error) {
	var descends bool
	if v.status, descends, err = v.tree.StatusSince(v.rt.life, v.job.StartCommit); err != nil {
		return err
	}
	if v.status.Branch != v.job.Branch {
		return badEvidence("the work must be on %s, but %s is checked out", branchWords(v.job.Branch), branchWords(v.status.Branch)).
			WithHint("bring your commits onto %s, switch to it, and report again", branchWords(v.job.Branch))
	}
	if !descends {
		return badEvidence("commit %s does not descend from %s, where this round began", v.status.Head.Short(), v.job.StartCommit.Short()).
			WithHint("put your changes in new commits on top of %s (git reset --soft %[1]s, then commit), and report again", v.job.StartCommit.Short())
	}
	return nil
}

// conclude records the verdict: acceptance, or the end of a commit that was asked for.
func (v *verifier) conclude(err error) (decide.Events, error) {
	var confirmed decide.Confirmed
	if err == nil {
		confirmed, err = v.confirm()
	}
	id, assignment := v.job.ID, v.job.attempt.Sequence
	complete := func(s *projections.State) decide.Events {
		return v.letter.after(decide.Complete(s, id, assignment, confirmed), v.job.Record.Round)
	}
	var events decide.Events
	switch {
	case err != nil && v.committing:
		refusal := schemas.CommitRefused{Error: v.redactError(err)}
		v.record(func(s *projections.State) decide.Events {
			if w := s.Work(id); w.Holds(assignment) {
				return decide.Events{decide.OnWork(w, refusal)}
			}
			return nil
		})
	case err != nil:
	case v.committing:
		events = v.record(complete)
	default:
		events, err = v.commit(func(s *projections.State) (decide.Events, error) { return complete(s), nil })
	}
	if err != nil {
		return nil, err
	}
	if v.job.inCheckout {
		v.rt.leaveCheckout(v.job)
	}
	return events, nil
}

func (v *verifier) confirm() (decide.Confirmed, error) {
	ctx, j, head := v.rt.life, v.job, v.status.Head
	confirmed := decide.Confirmed{Commit: head, Summary: v.report.Summary, Checks: v.rt.settings().Checks}
	if err := v.checkCommittedSecrets(); err != nil {
		return confirmed, err
	}
	if !v.committing {
		if err := v.checkNamedCommit(); err != nil {
			return confirmed, err
		}
	}
	if err := v.checkResolution(); err != nil {
		return confirmed, err
	}
	if err := v.checkProvided(); err != nil {
		return confirmed, err
	}
	if err := v.checkLinks(confirmed.Checks); err != nil {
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
	if left != nil && !j.inCheckout && !v.report.AllowDirty {
		return confirmed, dirty(left, "there are uncommitted changes in %s", wording.List(left)).
			WithHint("commit them or report with --commit-all; if they are no part of the work, report with --allow-dirty")
	}
	if head == j.StartCommit && !v.report.NoChanges {
		return confirmed, badEvidence("there is no new commit since %s, where this round began", head.Short()).
			WithHint("commit your work, or report with --commit-all (in the checkout, --path FILE for each file); if nothing had to change, report with --no-changes")
	}
	confirmed.Verified = schemas.Verified{
		CommittedForAgent: v.committing, HooksSkipped: v.committing && !v.rt.settings().Git.HooksOnCommits() || v.hooksNotRun != nil, HooksNotRun: v.hooksNotRun,
		NoChanges: head == j.StartCommit, UncommittedPaths: firstPaths(slices.Concat(v.ignored, left)),
		UserPathsTouched: j.userPathsTouched(v.status), MarkedPaths: firstPaths(marked), StashedPaths: firstPaths(stashed), Credentials: v.secrets.credentials,
	}
	if confirmed.UserPathsTouched != nil {
		confirmed.UserEditsRef = usersEditsRef(j)
	}
	if j.brief.WriteIntent == nil {
		return confirmed, nil
	}
	written, err := v.tree.ChangedPaths(ctx, j.BaseCommit, head)
	confirmed.Written = slices.Concat(written, left)
	return confirmed, err
}

// checkProvided refuses commits that hold the user's own ignored files, which are often secrets.
func (v *verifier) checkProvided() error {
	if v.job.inCheckout {
		return nil
	}
	paths, err := mistakes.CommittedProvided(v.rt.life, v.tree, v.job.StartCommit, v.status.Head)
	if err != nil || paths == nil {
		return err
	}
	return badEvidence("your commits add %s, which the user provided and Git is to ignore", wording.List(paths)).
		WithHint("take that out of every commit (git reset %s, then commit the rest), and report again", v.job.StartCommit.Short())
}

// checkNamedCommit refuses a report that names any commit but the tip.
func (v *verifier) checkNamedCommit() error {
	named := v.report.Commit
	if named == "" || named == string(v.status.Head) {
		return nil
	}
	var commit schemas.Commit
	if len(named) <= 256 && !strings.ContainsRune(named, 0) {
		commit, _ = v.tree.Resolve(v.rt.life, named) // Git fails in several ways on what is no commit
	}
	if commit == "" {
		return badEvidence("there is no commit %s in this repository", document.Quote(named)).WithHint("commit your work, and report again without --commit")
	}
	if commit != v.status.Head {
		return badEvidence("commit %s is not the tip of %s, which is %s", commit.Short(), branchWords(v.job.Branch), v.status.Head.Short()).
			WithHint("report again without --commit")
	}
	return nil
}

// agentTouched reports whether an uncommitted path differs from how the user left it.
func (v *verifier) agentTouched(e git.Entry) bool {
	return !v.job.UserChanges.Overflow && v.job.UserChanges.Stamps[schemas.GitPathOf(e.Path)] != stampOf(v.tree.Dir, e.Path)
}

// agentsOwn returns the uncommitted changes that are the agent's alone.
func (v *verifier) agentsOwn() ([]git.Entry, error) {
	user := v.job.UserChanges
	if user.Overflow {
		return nil, dirty(nil, "the checkout held over %d uncommitted files, so yours cannot be told from the user's", schemas.PathsMax).
			WithHint("commit your own changes, and report without --commit-all")
	}
	var own []git.Entry
	var mixed []string
	for _, e := range v.offered() {
		_, stamped := user.Stamps[schemas.GitPathOf(e.Path)]
		if !v.job.usersOwn(e) {
			own = append(own, e)
		} else if stamped && v.agentTouched(e) {
			mixed = append(mixed, e.Path)
		}
	}
	if mixed != nil && !v.report.AllowDirty {
		return nil, dirty(mixed, "the user had uncommitted changes in %s, and yours cannot be committed without them", wording.List(mixed)).
			WithHint("report with --allow-dirty to leave those files uncommitted, and say so in the summary")
	}
	if inner := git.Paths(own, func(e git.Entry) bool { return e.InnerChanges }); inner != nil && !v.report.AllowDirty {
		return nil, dirty(inner, "the submodule %s has uncommitted changes, which no commit of this repository takes in", wording.List(inner)).
			WithHint("commit them inside it, and report again")
	}
	own = slices.DeleteFunc(own, git.Entry.OnlyInnerChanges)
	if i := slices.IndexFunc(own, func(e git.Entry) bool { return e.Unmerged || e.NestedRepository() }); i >= 0 {
		return nil, dirty([]string{own[i].Path}, "%s is in conflict or is a Git repository of its own, and cannot be committed for you", own[i].Path).
			WithHint("resolve the conflict, or delete the repository's .git to have its files committed; then report again")
	}
	return own, nil
}

func badEvidence(format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeEvidenceInvalid, format, args...)
}

func dirty(paths []string, format string, args ...any) *schemas.Error {
	err := schemas.Errorf(schemas.CodeDirtyWorktree, format, args...)
	err.Paths = firstPaths(paths)
	return err
}

// badFiles is badEvidence for a message that lists paths.
func badFiles(paths []string, format string) *schemas.Error {
	err := badEvidence(format, wording.List(paths))
	err.Paths = firstPaths(paths)
	return err
}

func firstPaths(paths []string) []string { return paths[:min(len(paths), 100)] }

func branchWords(branch string) string {
	if branch == "" {
		return "a detached HEAD"
	}
	return "the branch " + branch
}
