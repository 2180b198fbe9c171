package commands

import (
	"cmp"
	"fmt"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

// releaseLock is held through a landing, so that two never race for a branch.
const releaseLock = "release"

func (rt *Runtime) release(id schemas.TaskID) schemas.Release {
	return view(rt, func(s *projections.State) schemas.Release { return *cmp.Or(s.Release(id), &schemas.Release{}) })
}

// releaseApprove records a person's authorization. It moves nothing.
func releaseApprove(c *Call, in schemas.ReleaseApproveInput) (out schemas.ReleaseResult, err error) {
	approval, err := query(c.rt, func(s *projections.State) (decide.Approval, error) { return decide.FindApproval(s, in.TaskID) })
	if err := cmp.Or(c.refusePersonsOnly("authorize a release"), err); err != nil {
		return out, err
	}
	if err := c.checkUnmoved(approval); err != nil {
		return out, err
	}
	if in.Confirm != schemas.ReleaseWord {
		return out, schemas.Errorf(schemas.CodeReleaseNotAuthorized, "the release of commit %s of %s was not confirmed", approval.Commit.Short(), approval.ID).At(schemas.StageConfirmation).
			WithHint("if you have read the work and want it released: coordinate-agents release approve %s --confirm %s", approval.ID, schemas.ReleaseWord)
	}
	_, err = c.act(func(s *projections.State) (decide.Events, error) { return decide.AuthorizeRelease(s, in.TaskID) })
	return schemas.ReleaseResult{Release: c.rt.release(in.TaskID)}, err
}

// checkUnmoved refuses an approval that is no longer of all the work.
func (c *Call) checkUnmoved(approval decide.Approval) error {
	whole := schemas.WorkID{TaskID: approval.ID}
	if found, _ := c.git().Ref(c.rt.life, string(approval.Commit)); found == "" {
		return badEvidence("this repository does not have the commit that was approved for %s", approval.ID).WithHint("fetch it from where the work was done").About(whole)
	}
	tips, err := c.git().Branches(c.rt.life, branchOf(whole))
	for _, source := range approval.Branches {
		tip := tips[source.Branch]
		if err == nil && source.Branch != "" && !strings.HasPrefix(source.Branch, repo.BranchPrefix) {
			tip, err = c.git().LocalBranch(c.rt.life, source.Branch)
		}
		if tip != "" && tip != source.Commit {
			return schemas.Errorf(schemas.CodeStaleIntegration, "the approval of %s is stale: the branch %s is at %s, and no longer at %s", approval.ID, source.Branch, tip.Short(), source.Commit.Short()).
				WithHint("what was added has had no review; make a new task for it, or keep it on another branch and put this one back at %s", source.Commit).About(whole)
		}
	}
	return err
}

// releaseLand brings authorized work into a local branch. If that has moved, the
// merge is made and checked elsewhere, and the branch only then goes forward to it.
func releaseLand(c *Call, in schemas.ReleaseLandInput) (out schemas.ReleaseResult, err error) {
	id := in.TaskID
	approval, err := query(c.rt, func(s *projections.State) (decide.Approval, error) { return decide.FindAuthorized(s, id) })
	if err := cmp.Or(c.refusePersonsOnly("land a release"), err); err != nil {
		return out, err
	}
	defer c.rt.locks.lock(releaseLock)()
	landing, err := c.planLanding(approval, in)
	if err != nil {
		return out, err
	}
	_, err = c.commitOnProject(func(s *projections.State, p project) (decide.Events, error) {
		return decide.StartLanding(s, id, landing, c.redactProject(p.ProjectConfig).Checks)
	})
	if err == nil && landing.From != landing.To {
		err = c.land(approval, landing)
	}
	if out.Release = c.rt.release(id); err == nil && landing.From != landing.To && out.Release.LastError != nil {
		return out, withResult{out.Release.LastError}
	}
	return out, err
}

// planLanding works out the branch's new commit, and refuses a move that could not be made.
func (c *Call) planLanding(approval decide.Approval, in schemas.ReleaseLandInput) (landing schemas.Landing, err error) {
	ctx, client := c.rt.life, c.git()
	if landing.Branch, landing.From, err = c.targetBranch(in.Into); err != nil {
		return landing, err
	}
	if holds, err := client.IsAncestor(ctx, approval.Commit, landing.From); holds {
		landing.To = landing.From
		return landing, err
	}
	if err := c.checkUnmoved(approval); err != nil {
		return landing, err
	}
	if holdsBase, _ := client.IsAncestor(ctx, cmp.Or(approval.Base, landing.From), landing.From); !holdsBase && !in.WithBase {
		return landing, schemas.Errorf(schemas.CodeStaleIntegration, "the branch %s does not hold commit %s, where the work began, so landing would bring in commits that no review covered", landing.Branch, approval.Base.Short()).
			WithHint("see them with \"git log %s..%s\"; then name another branch with --into, or add --with-base", landing.From.Short(), approval.Base.Short())
	}
	forward, err := client.IsAncestor(ctx, landing.From, approval.Commit)
	var conflicts []string
	if landing.To, landing.Merged = approval.Commit, !forward; err == nil && landing.Merged {
		landing.To, conflicts, err = client.MergeCommit(ctx, landing.From, approval.Commit, fmt.Sprintf("Merge %s: %s", approval.ID, strings.Join(strings.Fields(approval.Title), " ")))
	}
	if conflicts != nil {
		refusal := schemas.Errorf(schemas.CodeIntegrationConflict, "the branch %s has moved, and the work of %s conflicts with it in %s; nothing was changed", landing.Branch, approval.ID, projections.List(conflicts)).
			WithHint("merge it yourself on that branch: git merge %s", approval.Commit)
		refusal.Paths = conflicts
		return landing, refusal
	}
	if err != nil {
		return landing, err
	}
	return landing, client.CheckAdvance(ctx, landing.Branch, landing.From, landing.To)
}

// targetBranch finds the named branch, or the one that the caller has checked out.
func (c *Call) targetBranch(name string) (branch string, tip schemas.Commit, err error) {
	if branch = name; branch == "" {
		status, err := c.git().Checkout(c.root).Status(c.rt.life)
		if branch = status.Branch; err == nil && branch == "" {
			err = invalid("no branch is checked out in %s", c.root).WithHint("name one with --into")
		}
		if err != nil {
			return "", "", err
		}
	}
	if strings.HasPrefix(branch, repo.BranchPrefix) {
		return "", "", invalid("%s is one of the agents' branches", document.Quote(branch)).WithHint("name one of your own with --into")
	}
	if tip, err = c.git().LocalBranch(c.rt.life, branch); err == nil && tip == "" {
		err = invalid("there is no local branch %s", document.Quote(branch)).WithHint("make it with \"git branch\", or name another with --into")
	}
	return branch, tip, err
}

// land carries out a ReleaseLandingStarted. A failure is recorded in the release;
// the error is for a daemon that stops meanwhile.
func (c *Call) land(approval decide.Approval, landing schemas.Landing) error {
	id := approval.ID
	c.rememberCaller(id)
	defer c.forgetCallerLater(id)
	c.rt.startChecks(id)
	if err := c.watch(c.ctx, id, func(s *projections.State) bool { return !s.Release(id).Checks.Open() }); err != nil {
		return err
	}
	if release := c.rt.release(id); !decide.MayLand(&release) {
		return nil
	}
	err := c.checkUnmoved(approval)
	if err == nil {
		err = c.git().Advance(c.rt.life, landing.Branch, landing.From, landing.To)
	}
	c.record(func(s *projections.State) decide.Events { return decide.EndLanding(s, id, c.redactError(err)) })
	return c.rt.life.Err()
}

// settleLanding records whether the branch of an interrupted landing has moved. It moves none.
func (c *Call) settleLanding(id schemas.TaskID) {
	release := c.rt.release(id)
	failure := schemas.Errorf(schemas.CodeRuntimeError, "the landing was interrupted when the daemon stopped, and %s was not moved", release.Landing.Branch).
		At(schemas.StageInterrupted).WithHint("run \"coordinate-agents release land %s\" again, which also completes a move that had begun", id)
	if moved, _ := c.git().IsAncestor(c.rt.life, release.Landing.To, schemas.Commit("refs/heads/"+release.Landing.Branch)); moved && decide.MayLand(&release) {
		failure = nil
	}
	c.record(func(s *projections.State) decide.Events { return decide.EndLanding(s, id, failure) })
}
