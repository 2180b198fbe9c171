package projections

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
)

// Standing is a graph's state, the reason for it, and the step that moves it on.
type Standing struct {
	State  schemas.GraphState
	Reason schemas.Reason
	// Code is what a run would rest with. It is empty while subtasks could start and nothing is amiss.
	Code schemas.StopCode
	// SubtaskIDs are those that Reason is about.
	SubtaskIDs []schemas.SubtaskID
	Next       schemas.UserAction
	// Paused is true where a paused run keeps the graph from going on, besides Reason.
	Paused bool
	// Schedule is what the standing was derived from.
	Schedule Schedule
}

func at(state schemas.GraphState, reason schemas.Reason, code schemas.StopCode, next schemas.UserAction, ids ...schemas.SubtaskID) Standing {
	return Standing{State: state, Reason: reason, Code: code, SubtaskIDs: ids, Next: next}
}

func (g *Graph) action(kind schemas.ActionKind) schemas.UserAction { return kind.On(g.WorkID("")) }

// Standing derives where g stands.
func (g *Graph) Standing() Standing {
	schedule := g.Schedule()
	standing := g.standing(schedule)
	standing.Schedule = schedule
	return standing
}

func (g *Graph) standing(s Schedule) Standing {
	resume, run := g.action(schemas.ActionGraphResume), g.action(schemas.ActionRun)
	switch {
	case g.Approved():
		return at(schemas.GraphApproved, schemas.ReasonApproved, schemas.StopApproved, schemas.UserAction{})
	case g.Stopped:
		return at(schemas.GraphStopped, schemas.ReasonStopped, cmp.Or(g.StopCode, schemas.StopGraphStopped), resume, s.Stopped...)
	case g.Unaccepted:
		return g.planStanding()
	case g.Integrating() && g.Integration.Checks.Open():
		return g.working(schemas.GraphRunning, schemas.ReasonChecking)
	case g.Integrating():
		return g.working(schemas.GraphRunning, schemas.ReasonIntegrating)
	case len(s.Running) > 0:
		return g.working(schemas.GraphRunning, schemas.ReasonSubtasksRunning, s.Running...)
	case g.RunningDuty() != nil && g.RunningDuty().Conflict != nil:
		return g.working(schemas.GraphRunning, schemas.ReasonResolving)
	case len(s.Ready) > 0 && g.RunActive():
		return at(schemas.GraphRunning, schemas.ReasonStarting, "", run, s.Ready...)
	case g.awaitsBase():
		return g.working(schemas.GraphRunning, schemas.ReasonCheckingBase)
	case len(s.Failed) > 0:
		return g.failedStanding(s.Failed)
	case len(s.Stopped) > 0 && len(s.Ready) > 0:
		return at(schemas.GraphRunning, schemas.ReasonSubtasksStopped, schemas.StopSubtaskStopped, run, s.Stopped...)
	case len(s.Stopped) > 0:
		return at(schemas.GraphStopped, schemas.ReasonSubtasksStopped, schemas.StopSubtaskStopped, resume, s.Stopped...)
	case len(s.Ready) == 0:
		return g.integrationStanding()
	case g.Paused():
		return at(schemas.GraphRunning, schemas.ReasonPaused, "", run, s.Ready...)
	case slices.ContainsFunc(g.Subtasks, func(s *Subtask) bool { return s.Record.Dispatch != nil }):
		return at(schemas.GraphRunning, schemas.ReasonIdle, "", run, s.Ready...)
	default:
		return at(schemas.GraphCreated, schemas.ReasonNotStarted, "", run, s.Ready...)
	}
}

// working is the standing of a graph in which something is under way.
func (g *Graph) working(state schemas.GraphState, reason schemas.Reason, ids ...schemas.SubtaskID) Standing {
	standing := at(state, reason, schemas.StopSubtasksRunning, g.unlessPaused(schemas.ActionGraphWait), ids...)
	standing.Paused = g.Paused()
	return standing
}

// unlessPaused is a step of the given kind, but a paused run is better rejoined than moved on by hand.
func (g *Graph) unlessPaused(kind schemas.ActionKind) schemas.UserAction {
	if g.Paused() {
		return g.action(schemas.ActionRun)
	}
	return g.action(kind)
}

func (g *Graph) failedStanding(failed []schemas.SubtaskID) Standing {
	standing := at(schemas.GraphError, schemas.ReasonSubtasksFailed, schemas.StopSubtaskFailed, g.action(schemas.ActionGraphResume), failed...)
	isOwn := func(id schemas.SubtaskID) bool { return !g.BlamesBase(id, g.Subtask(id).FailedChecks()) }
	switch first := g.Subtask(failed[0]); {
	case !slices.ContainsFunc(failed, isOwn):
		return g.baseFailsStanding(failed...)
	case g.Paused() && first.FailedChecks() != nil:
		standing.Paused = true
		standing.Next = g.action(schemas.ActionRun)
	case first.Conflicted():
		standing.Reason = schemas.ReasonDependenciesConflict
		standing.Next = g.nextAtConflict(first, standing.Next)
	}
	return standing
}

func (g *Graph) planStanding() Standing {
	resume := g.action(schemas.ActionGraphResume)
	switch planner := g.Duty(schemas.KindPlan); {
	case !g.Unplanned && g.awaitsBase():
		return g.working(schemas.GraphPlanning, schemas.ReasonCheckingBase)
	case !g.Unplanned:
		accept := schemas.UserAction{Kind: schemas.ActionGraphAccept, TaskID: g.ID(), PlanID: g.PlanID}
		return at(schemas.GraphPlanReady, schemas.ReasonPlanReady, schemas.StopPlanReady, accept)
	case planner == nil:
		return at(schemas.GraphPlanning, schemas.ReasonNoPlan, schemas.StopPlanningFailed, resume)
	case planner.Phase == Running:
		return g.working(schemas.GraphPlanning, schemas.ReasonPlanning)
	case planner.Phase == Pending:
		return at(schemas.GraphPlanning, schemas.ReasonPlannerNotStarted, "", g.action(schemas.ActionRun))
	default:
		return at(schemas.GraphError, schemas.ReasonPlanningFailed, schemas.StopPlanningFailed, resume)
	}
}

// integrationStanding is the standing of a graph whose subtasks have all succeeded.
func (g *Graph) integrationStanding() Standing {
	resume, integrate := g.unlessPaused(schemas.ActionGraphResume), g.unlessPaused(schemas.ActionGraphIntegrate)
	switch integration := g.CurrentIntegration(); {
	case integration == nil:
		return at(schemas.GraphRunning, schemas.ReasonNotIntegrated, schemas.StopCompleted, integrate)
	case integration.Conflict != nil:
		id := integration.Conflict.SubtaskID
		next := g.nextAtConflict(g.Subtask(id), g.ContinueIntegration())
		return at(schemas.GraphError, schemas.ReasonIntegrationConflict, schemas.StopIntegrationConflict, next, id)
	case g.Review != nil:
		return at(schemas.GraphReviewing, schemas.ReasonChangesRequested, schemas.StopChangesRequested, resume, g.Review.SubtaskIDs...)
	case g.FailedChecks() != nil && integration.LastError.Stage == schemas.StageCheckStart:
		return at(schemas.GraphError, schemas.ReasonChecksNotRun, schemas.StopCheckFailed, g.action(schemas.ActionCheck))
	case g.BlamesBase(schemas.IntegrationID, g.FailedChecks()):
		return g.baseFailsStanding()
	case g.FailedChecks() != nil:
		return at(schemas.GraphError, schemas.ReasonChecksFailed, schemas.StopCheckFailed, resume, integration.Checks.Suspects...)
	case integration.State == schemas.IntegrationStateFailed:
		return at(schemas.GraphError, schemas.ReasonIntegrationFailed, schemas.StopIntegrationFailed, integrate)
	default:
		return g.reviewStanding()
	}
}

// reviewStanding is the standing of a graph whose integration has succeeded, and is not decided on.
func (g *Graph) reviewStanding() Standing {
	reviewer, byAgent := g.Duty(schemas.KindReview), g.Terms().Review == schemas.ReviewByAgent
	switch {
	case reviewer != nil && reviewer.Phase == Running:
		return g.working(schemas.GraphReviewing, schemas.ReasonReviewing)
	case reviewer.Halted() && byAgent:
		next := g.action(schemas.ActionGraphResume)
		if reviewer.Phase == Failed && reviewer.Record.LastError.Stage == schemas.StageIntegrationMoved {
			next = g.ContinueIntegration()
		}
		return at(schemas.GraphReviewing, schemas.ReasonNoVerdict, schemas.StopReviewFailed, next)
	case byAgent:
		return at(schemas.GraphReviewing, schemas.ReasonReadyForReview, schemas.StopReadyForReview, g.action(schemas.ActionRun))
	default:
		review := schemas.UserAction{Kind: schemas.ActionGraphReview, TaskID: g.ID(), Commit: g.Integration.AggregateCommit}
		return at(schemas.GraphReviewing, schemas.ReasonReadyForReview, schemas.StopReadyForReview, review)
	}
}

// ContinueIntegration is the step that takes in what a person has done in the integration's worktree.
func (g *Graph) ContinueIntegration() schemas.UserAction {
	return schemas.UserAction{Kind: schemas.ActionGraphIntegrate, TaskID: g.ID(), Continue: true}
}

// nextAtConflict offers the subtask's own agent where the work is left to agents, and otherwise the step after resolving by hand.
func (g *Graph) nextAtConflict(subtask *Subtask, byHand schemas.UserAction) schemas.UserAction {
	if subtask == nil || !g.Unattended() {
		return byHand
	}
	return schemas.UserAction{Kind: schemas.ActionGraphResolve, TaskID: g.ID(), SubtaskID: subtask.ID.SubtaskID, Agent: subtask.Record.Implementer}
}

// Paused reports whether a run waits for a client to rejoin it.
func (g *Graph) Paused() bool { return g.RunStoppedWith(schemas.StopPaused) }

// RunStoppedWith reports whether the latest run has ended with the given code.
func (g *Graph) RunStoppedWith(code schemas.StopCode) bool {
	return g.Run != nil && g.Run.Stop != nil && g.Run.Stop.Code == code
}

// roundsDefault bounds a run's rounds unless a person says otherwise.
const roundsDefault = 3

// MaxRounds bounds the rounds that the latest run gives a subtask to pass its checks, and apart from those the reviews that it asks for.
func (g *Graph) MaxRounds() int { return cmp.Or(g.Terms().MaxRounds, roundsDefault) }
