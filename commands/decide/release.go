package decide

import (
	"cmp"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Approval is exactly what was approved of a task or graph.
type Approval struct {
	ID schemas.TaskID
	// Summary is the reviewer's, if it wrote one.
	Title, Summary string
	Base, Commit   schemas.Commit
	// Branches are where the work was when it was approved.
	Branches []schemas.SourceRef
	// Passed are the checks that have passed on Commit.
	Passed []schemas.CheckResult
}

// FindApproval refuses work that is not approved.
func FindApproval(s *projections.State, id schemas.TaskID) (Approval, error) {
	refuse := func(why string, next schemas.Optional) (Approval, error) {
		return Approval{}, schemas.Errorf(schemas.CodeReleaseNotAuthorized, "%s is not approved, so it cannot be released: %s", id, why).
			WithNext("%s", next).About(schemas.WorkID{TaskID: id})
	}
	switch g, t := s.Graph(id), s.Task(id); {
	case g != nil && g.Approved() && g.Integration != nil:
		own := schemas.SourceRef{Branch: g.OtherWorktrees[schemas.IntegrationID].Branch, Commit: g.Review.AggregateCommit}
		return Approval{id, g.Parent.Title, g.Review.Summary, g.BaseCommit, own.Commit, append([]schemas.SourceRef{own}, g.Integration.SourceRefs...), passed(g.Integration.Checks)}, nil
	case g != nil:
		standing := g.Standing()
		return refuse(wording.AdvisedReason(g, standing), cmp.Or(wording.Command(standing.Next), "merge its branch by hand"))
	case t != nil && t.Approved:
		own := schemas.SourceRef{Branch: t.Branch, Commit: t.Record.ImplementationCommit}
		return Approval{id, t.Title, "", t.BaseCommit, own.Commit, []schemas.SourceRef{own}, passed(s.Checks(t.ID))}, nil
	case t != nil:
		return refuse("it is "+string(s.Status(t)), wording.Command(s.NextForTask(t)))
	default:
		return Approval{}, notFound(s, "task", id)
	}
}

func passed(run *schemas.CheckRun) []schemas.CheckResult {
	if run == nil || run.State != schemas.ChecksPassed {
		return nil
	}
	return run.Results
}

// lacks reports whether the approved commit has yet to pass a check as it is now. The check is redacted, as results are.
func (a Approval) lacks(check schemas.Check) bool {
	return !slices.ContainsFunc(a.Passed, func(result schemas.CheckResult) bool {
		return result.Name == check.Name && slices.Equal(result.Command, check.Command)
	})
}

// AuthorizeRelease records a person's word on the approved commit, which the caller has found unmoved.
// If that changes what the tests promised, testChange has to name that very change.
func AuthorizeRelease(s *projections.State, id schemas.TaskID, testChange string) (Events, error) {
	approval, err := FindApproval(s, id)
	if err != nil || s.Release(id) != nil {
		return nil, err
	}
	approved := schemas.ReleaseApproved{Commit: approval.Commit}
	if change := s.ResultChecks(id).TestChange(); change != nil {
		if testChange != change.ID {
			return nil, schemas.Errorf(schemas.CodeReleaseNotAuthorized, "%s changes what the tests promised, in %s, and that change was not confirmed", id, wording.List(change.Paths)).
				At(schemas.StageConfirmation).
				WithHint("read it with \"coordinate-agents task diff %s\"; if you want it: coordinate-agents release approve %[1]s --confirm %s --confirm-tests %s", id, schemas.ReleaseWord, change.ID)
		}
		approved.TestChange = change.ID
	}
	return Events{On(schemas.WorkID{TaskID: id}, approved)}, nil
}

// FindAuthorized is FindApproval for work whose release a person has authorized.
func FindAuthorized(s *projections.State, id schemas.TaskID) (Approval, error) {
	approval, err := FindApproval(s, id)
	if release := s.Release(id); err == nil && (release == nil || release.Commit != approval.Commit) {
		return Approval{}, schemas.Errorf(schemas.CodeReleaseNotAuthorized, "%s is approved, but no person has authorized its release", id).
			WithNext("coordinate-agents release approve %s", id).About(schemas.WorkID{TaskID: id})
	}
	return approval, err
}

// StartLanding records the intent to move a branch. Its new commit is checked
// first, unless it is the approved one and has passed every one of checks.
func StartLanding(s *projections.State, id schemas.TaskID, landing schemas.Landing, checks []schemas.Check) (Events, error) {
	approval, err := FindAuthorized(s, id)
	if err != nil {
		return nil, err
	}
	whole, release := schemas.WorkID{TaskID: id}, s.Release(id)
	if release.State == schemas.ReleaseStateLanding {
		return nil, conflict(whole, "the same command again, once that has ended", "%s is being landed on %s", id, release.Landing.Branch)
	}
	started := schemas.ReleaseLandingStarted{Landing: landing}
	if landing.From == landing.To {
		if slices.ContainsFunc(release.Landed, func(l schemas.Landing) bool { return l.Branch == landing.Branch }) {
			return nil, nil
		}
		return Events{On(whole, started), On(whole, schemas.ReleaseLanded{Landing: landing})}, nil
	}
	if landing.To != approval.Commit || slices.ContainsFunc(checks, approval.lacks) {
		started.Checks = schemas.ProjectConfig{Checks: checks}.CheckNames()
	}
	return Events{On(whole, started)}, nil
}

// MayLand reports whether a landing has begun, and has passed whatever checks it needs.
func MayLand(release *api.Release) bool {
	return release.State == schemas.ReleaseStateLanding && (release.Checks == nil || release.Checks.State == schemas.ChecksPassed)
}

// CheckLandingTested refuses a landing during whose checks one was added or changed.
func CheckLandingTested(release *api.Release, checks []schemas.Check) error {
	if i := slices.IndexFunc(checks, Approval{Passed: passed(release.Checks)}.lacks); i >= 0 && release.Checks != nil {
		return schemas.Errorf(schemas.CodeStaleIntegration, "the check %s was added or changed during the landing, and has not been run", checks[i].Name).
			Because(schemas.Cause{Kind: schemas.CauseChecksChanged})
	}
	return nil
}

// EndLanding records that the branch has moved, or with a failure, that it has not.
func EndLanding(s *projections.State, id schemas.TaskID, failure *schemas.Error) Events {
	switch whole, release := (schemas.WorkID{TaskID: id}), s.Release(id); {
	case release.State != schemas.ReleaseStateLanding:
		return nil
	case failure != nil:
		return Events{On(whole, schemas.ReleaseLandingFailed{Error: failure})}
	default:
		return Events{On(whole, schemas.ReleaseLanded{Landing: *release.Landing})}
	}
}
