package commands

import (
	"cmp"
	"context"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/land"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// releaseLock is held through a landing, so that two never race for a branch.
const releaseLock = "release"

func (rt *Runtime) release(id schemas.TaskID) api.Release {
	return store.View(rt.store, func(s *projections.State) api.Release { return *cmp.Or(view.Release(s, id), &api.Release{}) })
}

// releaseApprove records a person's authorization. It moves nothing.
func releaseApprove(c *Call, in api.ReleaseApproveInput) (out api.ReleaseResult, err error) {
	approval, err := store.Query(c.rt.store, func(s *projections.State) (decide.Approval, error) { return decide.FindApproval(s, in.TaskID) })
	if err := cmp.Or(c.refusePersonsOnly("authorize a release"), err); err != nil {
		return out, err
	}
	if err := c.checkUnmoved(approval); err != nil {
		return out, err
	}
	out.SharedChanges = c.sharedChanges(approval.ID, api.Moment{})
	credentials, err := c.credentialsIn(approval.Base, approval.Commit)
	if err != nil {
		return out, err
	}
	if in.Confirm != schemas.ReleaseWord {
		out.Release = api.Release{TaskID: approval.ID, State: schemas.ReleaseStateUnconfirmed, Commit: approval.Commit, Credentials: credentials}
		return out, withResult{schemas.Errorf(schemas.CodeReleaseNotAuthorized, "the release of commit %s of %s was not confirmed", approval.Commit.Short(), approval.ID).At(schemas.StageConfirmation).
			WithHint("if you have read the work and want it released: coordinate-agents release approve %s --confirm %s", approval.ID, schemas.ReleaseWord)}
	}
	_, err = c.commitOnce(func(s *projections.State) (decide.Events, error) { return decide.AuthorizeRelease(s, in.TaskID) })
	out.Release = c.rt.release(in.TaskID)
	out.Release.Credentials = credentials
	return out, err
}

// checkUnmoved refuses an approval that is no longer of all the work.
func (c *Call) checkUnmoved(approval decide.Approval) error {
	whole := schemas.WorkID{TaskID: approval.ID}
	if found, _ := c.git().Ref(c.rt.life, string(approval.Commit)); found == "" {
		return badEvidence("this repository does not have the commit that was approved for %s", approval.ID).Because(schemas.Cause{Kind: schemas.CauseApprovedCommitMissing}).About(whole)
	}
	tips, err := c.git().Branches(c.rt.life, branchOf(whole))
	for _, source := range approval.Branches {
		tip := tips[source.Branch]
		if err == nil && source.Branch != "" && !strings.HasPrefix(source.Branch, repo.BranchPrefix) {
			tip, err = c.git().LocalBranch(c.rt.life, source.Branch)
		}
		if tip != "" && tip != source.Commit {
			return schemas.Errorf(schemas.CodeStaleIntegration, "the approval of %s is stale: the branch %s is at %s, and no longer at %s", approval.ID, source.Branch, tip.Short(), source.Commit.Short()).
				Because(schemas.Cause{Kind: schemas.CauseApprovedBranchMoved, Commit: source.Commit}).About(whole)
		}
	}
	return err
}

// releaseLand brings authorized work into a local branch. If that has moved, the
// merge is made and checked elsewhere, and the branch only then goes forward to it.
func releaseLand(c *Call, in api.ReleaseLandInput) (out api.ReleaseResult, err error) {
	id := in.TaskID
	approval, err := store.Query(c.rt.store, func(s *projections.State) (decide.Approval, error) { return decide.FindAuthorized(s, id) })
	if err := cmp.Or(c.refusePersonsOnly("land a release"), err); err != nil {
		return out, err
	}
	defer c.rt.locks.lock(releaseLock)()
	out.SharedChanges = c.sharedChanges(id, api.Moment{})
	landing, err := c.planLanding(approval, in)
	if err != nil {
		return out, err
	}
	c.rememberCaller(id)
	_, err = c.commitOnProject(func(s *projections.State, p project) (decide.Events, error) {
		return decide.StartLanding(s, id, landing, c.redactProject(p.ProjectConfig).Checks)
	})
	if err == nil && landing.From != landing.To {
		err = c.watchLanding(id)
	}
	out.Release = c.rt.release(id)
	if err == nil && landing.From != landing.To && out.Release.LastError != nil {
		return out, withResult{out.Release.LastError}
	}
	return out, err
}

// watchLanding waits for a landing to end. Whoever ends the command, or cancels its dialog, expects the branch to stay.
func (c *Call) watchLanding(id schemas.TaskID) error {
	wanted, callOff := context.WithCancel(c.ctx)
	defer callOff()
	defer context.AfterFunc(c.client, callOff)()
	if c.watch(wanted, id, func(s *projections.State) bool { return !s.Job(id).Landing() }) == nil {
		return nil
	}
	defer c.rt.engine.Hold(decide.LandingQueue)()
	if c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	c.record(func(s *projections.State) decide.Events {
		return decide.EndLanding(s, id, calledOff(id, *s.Job(id).Release.Landing))
	})
	return nil
}

func calledOff(id schemas.TaskID, landing schemas.Landing) *schemas.Error {
	return schemas.Errorf(schemas.CodeRuntimeError, "the landing was called off, and %s was not moved", landing.Branch).At(schemas.StageInterrupted)
}

// land carries out a ReleaseLandingStarted whose checks have passed. A failure is recorded in the release.
func (c *Call) land(id schemas.TaskID) {
	failure := c.redactError(c.advanceBranch(id))
	c.record(func(s *projections.State) decide.Events { return decide.EndLanding(s, id, failure) })
}

func (c *Call) advanceBranch(id schemas.TaskID) error {
	release := c.rt.release(id)
	landing := *release.Landing
	if !c.attended() {
		return calledOff(id, landing)
	}
	approval, err := store.Query(c.rt.store, func(s *projections.State) (decide.Approval, error) { return decide.FindAuthorized(s, id) })
	if err != nil {
		return err
	}
	if err := c.checkUnmoved(approval); err != nil {
		return err
	}
	if err := decide.CheckLandingTested(&release, c.redactProject(c.rt.trustedSettings()).Checks); err != nil {
		return err
	}
	return land.Advance(c.rt.life, c.git(), landing.Branch, landing.From, landing.To)
}

// settleLanding records whether the branch of an interrupted landing has moved. It moves none.
func (c *Call) settleLanding(id schemas.TaskID) {
	release := c.rt.release(id)
	failure := schemas.Errorf(schemas.CodeRuntimeError, "the landing was interrupted when the daemon stopped, and %s was not moved", release.Landing.Branch).
		At(schemas.StageInterrupted)
	if moved, _ := c.git().IsAncestor(c.rt.life, release.Landing.To, schemas.Commit("refs/heads/"+release.Landing.Branch)); moved && decide.MayLand(&release) {
		failure = nil
	}
	c.record(func(s *projections.State) decide.Events { return decide.EndLanding(s, id, failure) })
}
