package projections

import (
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// NextForTask is the step that moves a task on, or none once it is approved.
func (s *State) NextForTask(t *Task) schemas.UserAction {
	switch {
	case t.Approved:
		return schemas.UserAction{}
	case t.Phase == Succeeded:
		return schemas.UserAction{Kind: schemas.ActionTaskReview, TaskID: t.ID.TaskID, Commit: t.Record.ImplementationCommit}
	case t.Phase == Running:
		return s.nextForRunning(&t.Work, schemas.ActionTaskWait)
	case t.Phase == Pending:
		return schemas.UserAction{Kind: schemas.ActionTaskDispatch, TaskID: t.ID.TaskID, NeedsSpec: t.Record.Spec == ""}
	default:
		return schemas.ActionTaskResume.On(t.ID)
	}
}

// NextForSubtask is the step that moves a subtask on, or none once it has succeeded. standing is its graph's.
func (s *State) NextForSubtask(subtask *Subtask, standing Standing) schemas.UserAction {
	g, id := s.Graph(subtask.ID.TaskID), subtask.ID.SubtaskID
	switch {
	case subtask.Phase == Succeeded:
		return schemas.UserAction{}
	case subtask.Phase == Running:
		return s.nextForRunning(&subtask.Work, schemas.ActionGraphWait)
	case subtask.Phase != Pending:
		return schemas.ActionGraphResume.On(subtask.ID)
	case g.Unaccepted:
		return standing.Next
	case standing.Schedule.States[id] == schemas.SubtaskBlocked || g.Stopped:
		return g.action(schemas.ActionGraphResume)
	case slices.Contains(standing.Schedule.Eligible, id):
		return schemas.ActionGraphDispatch.On(subtask.ID)
	default:
		return g.action(schemas.ActionRun)
	}
}

func (s *State) nextForRunning(w *Work, wait schemas.ActionKind) schemas.UserAction {
	if s.Awaits(w) != "" {
		return schemas.UserAction{Kind: schemas.ActionAttach, SessionID: w.Attempt.Session}
	}
	return schemas.UserAction{Kind: wait, TaskID: w.ID.TaskID}
}

// NextForRelease is the step that takes an approved task or graph further, if there is one.
func (s *State) NextForRelease(id schemas.TaskID) schemas.UserAction {
	whole, release := schemas.WorkID{TaskID: id}, s.Release(id)
	switch {
	case release == nil:
		return schemas.ActionReleaseApprove.On(whole)
	case release.State == schemas.ReleaseStateLanded || s.InCheckout(whole):
		return schemas.UserAction{}
	case release.Landing != nil:
		return LandAgain(id, *release.Landing)
	default:
		return schemas.ActionReleaseLand.On(whole)
	}
}

// LandAgain is the step that repeats a landing, whatever branch is checked out by then.
func LandAgain(id schemas.TaskID, landing schemas.Landing) schemas.UserAction {
	return schemas.UserAction{Kind: schemas.ActionReleaseLand, TaskID: id, Into: landing.Branch, Squash: landing.Squashed, WithBase: landing.WithBase}
}

// workFailure adds to a stored error the steps that take the work up again.
func workFailure(id schemas.WorkID, failure *schemas.Error) *schemas.Error {
	resume, check := schemas.ActionGraphResume.On(id), schemas.ActionCheck.On(id)
	switch {
	case id.SubtaskID == "":
		resume.Kind = schemas.ActionTaskResume
	case id.Kind() == schemas.KindResolve:
		resume = schemas.UserAction{Kind: schemas.ActionGraphResolve, TaskID: id.TaskID}
	case id.IsDuty():
		resume.SubtaskID = ""
	}
	switch {
	case failure == nil:
		return nil
	case failure.Stage == schemas.StageCheckStart:
		return withActions(failure, check)
	case failure.Code == schemas.CodeCheckFailed:
		return withActions(failure, resume, check)
	default:
		return withActions(failure, resume)
	}
}

func (g *Graph) integrationFailure(failure *schemas.Error) *schemas.Error {
	if failure.Stage == schemas.StageCheckStart {
		return withActions(failure, g.action(schemas.ActionCheck))
	}
	if failure.Cause.Kind == "" {
		return withActions(failure, g.action(schemas.ActionGraphIntegrate))
	}
	return failure // The remedy of its cause says how to go on.
}

func landingFailure(release api.Release, failure *schemas.Error) *schemas.Error {
	if release.Landing != nil && (failure.Stage == schemas.StageCheckStart || failure.Cause.Kind == "") {
		return withActions(failure, LandAgain(release.TaskID, *release.Landing))
	}
	return failure // The remedy of its cause says how to go on.
}

// withActions leaves alone the error of an old event, whose hint names the steps already.
func withActions(failure *schemas.Error, actions ...schemas.UserAction) *schemas.Error {
	if failure.Hint != "" {
		return failure
	}
	copied := *failure
	copied.Actions = actions
	return &copied
}
