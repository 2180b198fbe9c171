package commands

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/leakscan"
	"coordinate-agents/commands/remote"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// leakHint is how an agent goes on, once no commit holds the secret.
const leakHint = "take the value out or delete the file, have the code read it from the environment, and report again"

// secretsCheck is what a verifier knows of secrets.
type secretsCheck struct {
	jobSecrets
	// searched is the commit up to which none has leaked, and credentials those that were added up to there.
	searched    schemas.Commit
	credentials []schemas.Credential
}

// checkCommittedSecrets refuses commits that hold one of the user's secrets, and takes them off the branch.
func (v *verifier) checkCommittedSecrets() error {
	if v.secrets == nil {
		v.secrets = &secretsCheck{jobSecrets: v.secretsOf(v.job)}
	}
	if v.secrets.searched == v.status.Head {
		return nil
	}
	found, err := v.searchWork(v.job, v.secrets.known, v.job.StartCommit, v.status.Head)
	if err != nil || len(found.Leaks) == 0 {
		v.secrets.searched, v.secrets.credentials = v.status.Head, found.Credentials
		return err
	}
	refusal, clean := leakError("your commits hold", v.secrets.known, found.Leaks), found.Clean().Short()
	if taken, err := v.takeBack(v.job, v.tree, found); err != nil || !taken {
		return refusal.WithHint("if the commits after %s are all yours, undo them with \"git reset --soft %[1]s\"; then %s. If one is the user's, call fail and say so", clean, leakHint)
	}
	return refusal.WithHint("%s is back at %s, and your changes are kept as uncommitted edits; %s", branchWords(v.job.Branch), clean, leakHint)
}

// checkUncommittedSecrets refuses to make a commit that would hold one of the user's secrets.
func (v *verifier) checkUncommittedSecrets() error {
	if !v.report.CommitAll {
		return nil
	}
	paths := git.Paths(v.offered(), func(e git.Entry) bool { return !v.job.usersOwn(e) })
	leaks, err := leakscan.SearchFiles(v.rt.life, v.tree, v.secrets.known, paths, v.job.StartCommit)
	if bases := v.basesOf(v.job, v.job.StartCommit, leaks); len(bases) > 1 {
		leaks, err = leakscan.SearchFiles(v.rt.life, v.tree, v.secrets.known, paths, bases...)
	}
	if err != nil || len(leaks) == 0 {
		return err
	}
	return leakError("nothing was committed, because your changes hold", v.secrets.known, leaks).WithHint("%s", leakHint)
}

// leakError names each secret and its place, and never a value.
func leakError(opening string, known secrets.Known, leaks []leakscan.Leak) *schemas.Error {
	finder := known.Finder()
	var places, paths []string
	for _, leak := range leaks {
		path := finder.Masked(string(schemas.GitPathOf(leak.Path)))
		if place := fmt.Sprintf("%s in %s", leak.Source, cmp.Or(path, "a commit message")); !slices.Contains(places, place) {
			places = append(places, place)
		}
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	err := badEvidence("%s the value of %s", opening, wording.List(places))
	err.Paths = firstPaths(paths)
	return err
}

// takeBack takes the commits that leak off the branch that tree has checked out. In the checkout
// the user may have committed too, so there it leaves any that could be about something else.
func (c *Call) takeBack(j job, tree git.Tree, found leakscan.Findings) (taken bool, err error) {
	usersEdit := func(path string) bool { return j.UserChanges.Stamps[schemas.GitPathOf(path)] != "" }
	if j.inCheckout && (j.UserChanges.Overflow || !found.OnlyAboutLeaks(usersEdit) || leakscan.Published(c.rt.life, tree, found)) {
		return false, nil
	}
	if err := leakscan.TakeBack(c.rt.life, tree, j.Branch, found); err != nil {
		return false, err
	}
	if !j.inCheckout {
		c.rt.autosaveWork(j.ID) // The last save builds on those commits.
	}
	return true, nil
}

// takeBackUnreported is checkCommittedSecrets for the commits that an agent has left without a report.
func (rt *Runtime) takeBackUnreported(j job) {
	c := rt.callerOf(j.ID.TaskID)
	if err := c.takeBackSince(j, j.StartCommit); err != nil && rt.life.Err() == nil {
		rt.options.Log.Printf("look for secrets in what was left of %s: %v", j.ID, c.redactError(err))
	}
}

// takeBackAfterReport does the same for what an agent has committed in its worktree after its round.
func (rt *Runtime) takeBackAfterReport(id schemas.WorkID) {
	if j, found := rt.job(id); found && !j.inCheckout && j.StartCommit != "" && j.Phase != projections.Running {
		if j.Phase == projections.Succeeded {
			j.StartCommit = cmp.Or(j.Record.ImplementationCommit, j.StartCommit)
		}
		rt.takeBackUnreported(j)
	}
}

func (c *Call) takeBackSince(j job, start schemas.Commit) error {
	ctx := c.rt.life
	tip, err := c.git().Ref(ctx, "refs/heads/"+j.Branch)
	if j.Branch == "" && j.inCheckout {
		tip, err = c.git().Checkout(j.checkout).Head(ctx)
	}
	if err != nil || tip == "" || tip == start {
		return err
	}
	known := c.secretsOf(j).known
	found, err := c.searchWork(j, known, start, tip)
	if err != nil || len(found.Leaks) == 0 {
		return err
	}
	var status git.Status
	tree, err := j.tree(c.git())
	if err == nil {
		status, err = tree.Status(ctx)
	}
	switch {
	case err == nil && status.Branch == j.Branch:
		_, err = c.takeBack(j, tree, found)
	case !j.inCheckout:
		err = leakscan.MaskBranch(ctx, c.git(), j.Branch, known, found)
	}
	return err
}

// withoutLeaks fails a worker's outcome whose commits hold a secret of this machine's,
// and leaves only those before them, so that no ref here comes to hold it.
func (c *Call) withoutLeaks(id schemas.WorkID, outcome remote.Outcome) (remote.Outcome, error) {
	j, found := c.rt.job(id)
	if !found || outcome.Commit == "" || j.StartCommit == "" {
		return outcome, nil
	}
	known := c.secretsOf(j).known
	findings, err := c.searchWork(j, known, j.StartCommit, outcome.Commit)
	if err == nil && len(findings.Leaks) > 0 {
		outcome = remote.Outcome{Commit: findings.Clean(), Error: leakError("its commits stay there, because they hold", known, findings.Leaks)}
	}
	return outcome, err
}
