// Package release carries approved work to the user's branches, on a person's word: it authorizes, lands and restores.
package release

import (
	"cmp"
	"context"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/land"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// releaseLock is held through a landing, so that two never race for a branch.
const releaseLock = "release"

// Approve records a person's authorization. It moves nothing.
func Approve(c *call.Call, in api.ReleaseApproveInput) (out api.ReleaseResult, err error) {
	approval, err := store.Query(c.Store, func(s *projections.State) (decide.Approval, error) { return decide.FindApproval(s, in.TaskID) })
	if err := cmp.Or(c.RefusePersonsOnly("authorize a release"), err); err != nil {
		return out, err
	}
	if err := checkUnmoved(c, approval); err != nil {
		return out, err
	}
	out.SharedChanges = workdir.SharedChanges(c, approval.ID, api.Moment{})
	credentials, err := workdir.CredentialsIn(c, approval.Base, approval.Commit)
	if err != nil {
		return out, err
	}
	out.Release = store.View(c.Store, func(s *projections.State) api.Release { return view.Unconfirmed(s, approval.ID, approval.Commit) })
	if in.Confirm != schemas.ReleaseWord {
		err = schemas.Errorf(schemas.CodeReleaseNotAuthorized, "the release of commit %s of %s was not confirmed", approval.Commit.Short(), approval.ID).At(schemas.StageConfirmation).
			WithHint("if you have read the work and want it released: coordinate-agents release approve %s --confirm %s", approval.ID, schemas.ReleaseWord)
	} else {
		_, err = c.CommitOnce(func(s *projections.State) (decide.Events, error) {
			return decide.AuthorizeRelease(s, in.TaskID, in.ConfirmTests)
		})
	}
	if err == nil {
		out.Release = c.ReleaseOf(in.TaskID)
	} else {
		err = call.WithResult(err)
	}
	out.Release.Credentials = credentials
	return out, err
}

// checkUnmoved refuses an approval that is no longer of all the work.
func checkUnmoved(c *call.Call, approval decide.Approval) error {
	whole := schemas.WorkID{TaskID: approval.ID}
	if found, _ := c.Git().Ref(c.Life, string(approval.Commit)); found == "" {
		return call.BadEvidence("this repository does not have the commit that was approved for %s", approval.ID).Because(schemas.Cause{Kind: schemas.CauseApprovedCommitMissing}).About(whole)
	}
	tips, err := c.Git().Branches(c.Life, call.BranchOf(whole))
	for _, source := range approval.Branches {
		tip := tips[source.Branch]
		if err == nil && source.Branch != "" && !strings.HasPrefix(source.Branch, repo.BranchPrefix) {
			tip, err = c.Git().LocalBranch(c.Life, source.Branch)
		}
		if tip != "" && tip != source.Commit {
			return schemas.Errorf(schemas.CodeStaleIntegration, "the approval of %s is stale: the branch %s is at %s, and no longer at %s", approval.ID, source.Branch, tip.Short(), source.Commit.Short()).
				Because(schemas.Cause{Kind: schemas.CauseApprovedBranchMoved, Commit: source.Commit}).About(whole)
		}
	}
	return err
}

// Land brings authorized work into a local branch. If that has moved, the
// merge is made and checked elsewhere, and the branch only then goes forward to it.
func Land(c *call.Call, in api.ReleaseLandInput) (out api.ReleaseResult, err error) {
	id := in.TaskID
	approval, err := authorized(c, id)
	if err := cmp.Or(c.RefusePersonsOnly("land a release"), err); err != nil {
		return out, err
	}
	defer c.Locks.Lock(releaseLock)()
	out.SharedChanges = workdir.SharedChanges(c, id, api.Moment{})
	landing, err := planLanding(c, approval, in)
	if err != nil {
		return out, err
	}
	c.RememberCaller(id)
	_, err = config.CommitOnProject(c, func(s *projections.State, p config.Project) (decide.Events, error) {
		return decide.StartLanding(s, id, landing, config.RedactProject(c, p.ProjectConfig).Checks)
	})
	if err == nil && landing.From != landing.To {
		err = watchLanding(c, id)
	}
	out.Release = c.ReleaseOf(id)
	if err == nil && landing.From != landing.To && out.Release.LastError != nil {
		return out, call.WithResult(out.Release.LastError)
	}
	return out, err
}

func authorized(c *call.Call, id schemas.TaskID) (decide.Approval, error) {
	return store.Query(c.Store, func(s *projections.State) (decide.Approval, error) { return decide.FindAuthorized(s, id) })
}

// watchLanding waits for a landing to end. Whoever ends the command, or cancels its dialog, expects the branch to stay.
func watchLanding(c *call.Call, id schemas.TaskID) error {
	wanted, callOff := context.WithCancel(c.Ctx)
	defer callOff()
	defer context.AfterFunc(c.Client, callOff)()
	if c.Watch(wanted, id, func(s *projections.State) bool { return !s.Job(id).Landing() }) == nil {
		return nil
	}
	defer c.Engine.Hold(decide.LandingQueue)()
	if c.Ctx.Err() != nil {
		return c.Ctx.Err()
	}
	c.Record(func(s *projections.State) decide.Events {
		return decide.EndLanding(s, id, calledOff(*s.Job(id).Release.Landing))
	})
	return nil
}

func calledOff(landing schemas.Landing) *schemas.Error {
	return schemas.Errorf(schemas.CodeRuntimeError, "the landing was called off, and %s was not moved", landing.Branch).At(schemas.StageInterrupted)
}

// MoveBranch carries out a ReleaseLandingStarted whose checks have passed. A failure is recorded in the release.
func MoveBranch(c *call.Call, id schemas.TaskID) {
	failure := c.RedactError(advanceBranch(c, id))
	c.Record(func(s *projections.State) decide.Events { return decide.EndLanding(s, id, failure) })
}

func advanceBranch(c *call.Call, id schemas.TaskID) error {
	release := c.ReleaseOf(id)
	landing := *release.Landing
	if !c.Attended() {
		return calledOff(landing)
	}
	approval, err := authorized(c, id)
	if err != nil {
		return err
	}
	if err := checkUnmoved(c, approval); err != nil {
		return err
	}
	if err := decide.CheckLandingTested(&release, config.RedactProject(c, config.TrustedSettings(c)).Checks); err != nil {
		return err
	}
	return land.Advance(c.Life, c.Git(), landing.Branch, landing.From, landing.To)
}

// SettleLanding records whether the branch of an interrupted landing has moved. It moves none.
func SettleLanding(c *call.Call, id schemas.TaskID) {
	release := c.ReleaseOf(id)
	failure := schemas.Errorf(schemas.CodeRuntimeError, "the landing was interrupted when the daemon stopped, and %s was not moved", release.Landing.Branch).
		At(schemas.StageInterrupted)
	if c.Git().Holds(c.Life, schemas.Commit("refs/heads/"+release.Landing.Branch), release.Landing.To) && decide.MayLand(&release) {
		failure = nil
	}
	c.Record(func(s *projections.State) decide.Events { return decide.EndLanding(s, id, failure) })
}
