package projections

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/schemas"
)

// Standing is a graph's state, the reason for it, and the command that moves it
// on. Its Code is empty while subtasks could start and nothing is amiss.
type Standing struct {
	State schemas.GraphState
	schemas.Stop
}

func at(state schemas.GraphState, code schemas.StopCode, ids []schemas.SubtaskID, reason string, next schemas.Optional) Standing {
	return Standing{state, schemas.Stop{Code: code, Reason: reason, SubtaskIDs: ids, Next: next}}
}

// Standing derives where g stands from its schedule.
func (g *Graph) Standing(s Schedule) Standing {
	id := g.ID()
	resume, run := command("graph resume %s", id), command("run %s", id)
	switch {
	case g.Approved():
		return at(schemas.GraphApproved, schemas.StopApproved, nil, fmt.Sprintf("commit %s is approved, and %s", g.Review.AggregateCommit.Short(), released(g.Release)), "")
	case g.Stopped:
		reason := "the graph was stopped"
		if g.StopReason != "" {
			reason += ": " + g.StopReason
		}
		return at(schemas.GraphStopped, cmp.Or(g.StopCode, schemas.StopGraphStopped), s.Stopped, reason, resume)
	case g.Unaccepted:
		return g.planStanding()
	case g.Integrating() && g.Integration.Checks.Open():
		return g.working(schemas.GraphRunning, nil, "integrated; "+checkingReason(g.Integration.Checks))
	case g.Integrating():
		return g.working(schemas.GraphRunning, nil, "integrating")
	case len(s.Running) > 0:
		return g.working(schemas.GraphRunning, s.Running, "running "+List(s.Running))
	case g.RunningDuty() != nil && g.RunningDuty().Conflict != nil:
		return g.working(schemas.GraphRunning, nil, g.RunningDuty().Doing())
	case len(s.Ready) > 0 && g.RunActive():
		return at(schemas.GraphRunning, "", s.Ready, "starting "+List(s.Eligible), run)
	case len(s.Failed) > 0 && g.Paused() && g.Subtask(s.Failed[0]).FailedChecks() != nil:
		return at(schemas.GraphError, schemas.StopSubtaskFailed, s.Failed, List(s.Failed)+" failed"+blocking(s)+"; "+g.Run.Stop.Reason, run)
	case len(s.Failed) > 0 && g.Subtask(s.Failed[0]).Conflicted():
		reason := fmt.Sprintf("%s failed%s; the work that %s builds on conflicts: resolve that in its worktree and resume it, or give it to an agent with \"%s\"",
			List(s.Failed), blocking(s), s.Failed[0], command("graph resolve %s %s --agent AGENT", id, s.Failed[0]))
		return at(schemas.GraphError, schemas.StopSubtaskFailed, s.Failed, reason, g.nextAtConflict(g.Subtask(s.Failed[0]), resume))
	case len(s.Failed) > 0:
		return at(schemas.GraphError, schemas.StopSubtaskFailed, s.Failed, List(s.Failed)+" failed"+blocking(s), resume)
	case len(s.Stopped) > 0 && len(s.Ready) > 0:
		return at(schemas.GraphRunning, schemas.StopSubtaskStopped, s.Stopped, List(s.Stopped)+" stopped; "+List(s.Ready)+" can start", run)
	case len(s.Stopped) > 0:
		return at(schemas.GraphStopped, schemas.StopSubtaskStopped, s.Stopped, List(s.Stopped)+" stopped"+blocking(s), resume)
	case len(s.Ready) > 0 && g.Paused():
		return at(schemas.GraphRunning, "", s.Ready, g.Run.Stop.Reason, run)
	case len(s.Ready) > 0 && slices.ContainsFunc(g.Subtasks, func(s *Subtask) bool { return s.Record.Dispatch != nil }):
		return at(schemas.GraphRunning, "", s.Ready, "nothing runs; "+List(s.Ready)+" can start", run)
	case len(s.Ready) > 0:
		return at(schemas.GraphCreated, "", s.Ready, "nothing has started", run)
	}
	return g.integrationStanding()
}

// working is the standing of a graph in which something is under way.
func (g *Graph) working(state schemas.GraphState, ids []schemas.SubtaskID, doing string) Standing {
	if g.Paused() {
		return at(state, schemas.StopSubtasksRunning, ids, doing+"; "+g.Run.Stop.Reason, command("run %s", g.ID()))
	}
	return at(state, schemas.StopSubtasksRunning, ids, doing, command("graph wait %s", g.ID()))
}

func (g *Graph) planStanding() Standing {
	switch id, planner := g.ID(), g.Duty(schemas.PlannerID); {
	case !g.Unplanned:
		return at(schemas.GraphPlanReady, schemas.StopPlanReady, nil, "the plan waits to be accepted", command("graph accept %s --plan %s", id, g.PlanID))
	case planner == nil:
		return at(schemas.GraphPlanning, schemas.StopPlanningFailed, nil, "there is no plan", command("graph resume %s", id))
	case planner.Phase == Running:
		return g.working(schemas.GraphPlanning, nil, planner.Doing())
	case planner.Phase == Pending:
		return at(schemas.GraphPlanning, "", nil, "the planner has not started", command("run %s", id))
	default:
		return at(schemas.GraphError, schemas.StopPlanningFailed, nil, "planning failed: "+planner.Halt(), command("graph resume %s", id))
	}
}

// integrationStanding is the standing of a graph whose subtasks have all succeeded.
func (g *Graph) integrationStanding() Standing {
	id, integration, reviewer := g.ID(), g.CurrentIntegration(), g.Duty(schemas.ReviewerID)
	resume, byAgent := command("graph resume %s", id), g.Terms().Review == schemas.ReviewByAgent
	// A paused run is better rejoined than moved on by hand.
	next := func(step schemas.Optional) schemas.Optional {
		if g.Paused() {
			return command("run %s", id)
		}
		return step
	}
	switch {
	case integration == nil:
		return at(schemas.GraphRunning, schemas.StopCompleted, nil, "every subtask has succeeded; their work is not integrated yet", next(command("graph integrate %s", id)))
	case integration.Conflict != nil:
		reason := fmt.Sprintf("%s conflicts in %s; resolve and \"git add\" that in %s and run \"%s\", or give it to an agent with \"%s\"",
			g.branchOwner(integration.Conflict.SubtaskID), List(integration.Conflict.Paths), g.OtherWorktrees[schemas.IntegrationID].Path,
			command("graph integrate %s --continue", id), command("graph resolve %s --agent AGENT", id))
		if resolver := g.Duty(schemas.ResolverID); resolver != nil && resolver.Halt() != "" {
			reason += "; the last attempt failed: " + resolver.Halt()
		}
		return at(schemas.GraphError, schemas.StopIntegrationConflict, []schemas.SubtaskID{integration.Conflict.SubtaskID}, reason,
			g.nextAtConflict(g.Subtask(integration.Conflict.SubtaskID), command("graph integrate %s --continue", id)))
	case g.Review != nil:
		return at(schemas.GraphReviewing, schemas.StopChangesRequested, g.Review.SubtaskIDs, "the review asks for changes", next(resume))
	case g.FailedChecks() != nil && integration.LastError.Stage == schemas.StageCheckStart:
		return at(schemas.GraphError, schemas.StopCheckFailed, nil, "the integration could not be checked: "+integration.LastError.Message, command("check run %s", id))
	case g.FailedChecks() != nil:
		return at(schemas.GraphError, schemas.StopCheckFailed, integration.Checks.Suspects, "the integration failed its checks: "+integration.LastError.Message, next(resume))
	case integration.State == schemas.IntegrationStateFailed:
		reason := "integration failed: " + integration.LastError.Message
		if integration.LastError.Code == schemas.CodeStaleIntegration {
			reason += "; " + integration.LastError.Hint // until that is done, integrating again cannot work
		}
		return at(schemas.GraphError, schemas.StopIntegrationFailed, nil, reason, next(command("graph integrate %s", id)))
	case reviewer != nil && reviewer.Phase == Running:
		return g.working(schemas.GraphReviewing, nil, reviewer.Doing())
	case reviewer != nil && reviewer.Halt() != "" && byAgent:
		reason := "the reviewer gave no verdict: " + reviewer.Halt()
		switch failure := reviewer.Record.LastError; {
		case reviewer.Phase != Failed || failure.Code != schemas.CodeStaleIntegration:
		case failure.Stage == schemas.StageIntegrationMoved:
			resume = command("graph integrate %s --continue", id)
		default:
			reason += "; " + failure.Hint // until that is done, no review can count
		}
		return at(schemas.GraphReviewing, schemas.StopReviewFailed, nil, reason, resume)
	}
	ready := at(schemas.GraphReviewing, schemas.StopReadyForReview, nil,
		fmt.Sprintf("commit %s holds all the work and is ready for review", integration.AggregateCommit.Short()),
		command("graph review %s --decision REVIEW_APPROVED --commit %s", id, integration.AggregateCommit.Short()))
	if byAgent {
		ready.Next = command("run %s", id)
	}
	return ready
}

// nextAtConflict offers the subtask's own agent where the work is left to agents, and otherwise the step after resolving by hand.
func (g *Graph) nextAtConflict(subtask *Subtask, byHand schemas.Optional) schemas.Optional {
	if subtask == nil || !g.Unattended() {
		return byHand
	}
	return command("graph resolve %s --agent %s", subtask.ID, subtask.Record.Implementer)
}

// branchOwner names a subtask, with those whose work its branch holds.
func (g *Graph) branchOwner(id schemas.SubtaskID) string {
	if subtask := g.Subtask(id); subtask != nil && len(subtask.DependsOn) > 0 && g.BaseMode == schemas.BaseDependencies {
		return fmt.Sprintf("%s (with the work of %s)", id, List(subtask.DependsOn))
	}
	return string(id)
}

// Paused reports whether a run waits for a client to rejoin it.
func (g *Graph) Paused() bool { return g.runStoppedWith(schemas.StopPaused) }

func (g *Graph) runStoppedWith(code schemas.StopCode) bool {
	return g.Run != nil && g.Run.Stop != nil && g.Run.Stop.Code == code
}

func blocking(s Schedule) string {
	if len(s.Blocked) == 0 {
		return ""
	}
	return ", which blocks " + List(s.Blocked)
}
