package wording

import (
	"cmp"
	"fmt"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// Stop is a standing in the form in which a run or an advance that rests there gives it.
func Stop(g *projections.Graph, standing projections.Standing) schemas.Stop {
	return schemas.Stop{Code: standing.Code, Reason: AdvisedReason(g, standing), SubtaskIDs: standing.SubtaskIDs, Next: Command(standing.Next)}
}

// AdvisedReason is Reason with its Advice.
func AdvisedReason(g *projections.Graph, standing projections.Standing) string {
	return Reason(g, standing) + Advice(g, standing)
}

// Advice continues Reason with what a person must do, where one command does not say it all.
func Advice(g *projections.Graph, standing projections.Standing) string {
	resolve := schemas.ActionGraphResolve.On(g.WorkID(""))
	switch standing.Reason {
	case schemas.ReasonDependenciesConflict:
		resolve.SubtaskID = standing.SubtaskIDs[0]
		return fmt.Sprintf(`: resolve that in its worktree and resume it, or give it to an agent with "%s"`, Command(resolve))
	case schemas.ReasonIntegrationConflict:
		advice := fmt.Sprintf(`; resolve and "git add" that in %s and run "%s", or give it to an agent with "%s"`,
			g.OtherWorktrees[schemas.IntegrationID].Path, Command(g.ContinueIntegration()), Command(resolve))
		if resolver := g.Duty(schemas.KindResolve); resolver.Halted() {
			advice += "; the last attempt failed: " + Halt(resolver)
		}
		return advice
	case schemas.ReasonBaseFails:
		return fmt.Sprintf(`; excuse that, change the check ("coordinate-agents check add" or "check remove") and run again, `+
			`or have a subtask fix it: coordinate-agents graph amend %s SUBTASK --fixes CHECK`, g.ID())
	case schemas.ReasonIntegrationFailed:
		return mendFirst(g.Integration.LastError)
	case schemas.ReasonNoVerdict:
		if !standing.Next.Continue {
			return mendFirst(g.Duty(schemas.KindReview).Record.LastError)
		}
	}
	return ""
}

// mendFirst gives the hint of a stale integration, as the next step cannot work until that is followed.
func mendFirst(failure *schemas.Error) string {
	if failure == nil || failure.Code != schemas.CodeStaleIntegration {
		return ""
	}
	return "; " + Failure(failure).Hint
}

// Reason says why a graph stands where it does.
func Reason(g *projections.Graph, standing projections.Standing) string {
	reason := cause(g, standing)
	if standing.Paused {
		reason += "; " + g.Run.Stop.Reason
	}
	if standing.Code != schemas.StopMaxRounds {
		return reason
	}
	switch standing.Reason {
	case schemas.ReasonChangesRequested:
		reason = fmt.Sprintf("%s still asks for changes to %s: %s", g.Review.Reviewer, List(standing.SubtaskIDs), Opening(projections.WithFindings(g.Review.Feedback, g.Review.Findings)))
	case schemas.ReasonSubtasksFailed:
		reason += " (" + lastRounds(g, standing.SubtaskIDs) + ")"
	}
	return fmt.Sprintf("no round is left (--max-rounds %d), and %s", g.MaxRounds(), reason)
}

func cause(g *projections.Graph, standing projections.Standing) string {
	s, integration := standing.Schedule, g.Integration
	blocking := After(", which blocks ", List(s.Blocked))
	switch standing.Reason {
	case schemas.ReasonNoPlan:
		return "there is no plan"
	case schemas.ReasonPlannerNotStarted:
		return "the planner has not started"
	case schemas.ReasonPlanning, schemas.ReasonResolving, schemas.ReasonReviewing:
		return doing(g.RunningDuty())
	case schemas.ReasonPlanningFailed:
		return "planning failed: " + Halt(g.Duty(schemas.KindPlan))
	case schemas.ReasonPlanReady:
		return "the plan waits to be accepted"
	case schemas.ReasonNotStarted:
		return "nothing has started"
	case schemas.ReasonStarting:
		return "starting " + List(s.Eligible)
	case schemas.ReasonSubtasksRunning:
		return "running " + List(s.Running)
	case schemas.ReasonIdle:
		return "nothing runs; " + List(s.Ready) + " can start"
	case schemas.ReasonPaused:
		return g.Run.Stop.Reason
	case schemas.ReasonWriteIntent:
		return ConflictReason(s.Conflicts[s.ConflictDeferred[0]])
	case schemas.ReasonSubtasksFailed:
		return List(s.Failed) + " failed" + blocking
	case schemas.ReasonDependenciesConflict:
		return fmt.Sprintf("%s failed%s; the work that %s builds on conflicts", List(s.Failed), blocking, s.Failed[0])
	case schemas.ReasonSubtasksStopped:
		if len(s.Ready) > 0 {
			return List(s.Stopped) + " stopped; " + List(s.Ready) + " can start"
		}
		return List(s.Stopped) + " stopped" + blocking
	case schemas.ReasonNotIntegrated:
		return "every subtask has succeeded; their work is not integrated yet"
	case schemas.ReasonIntegrating:
		return "integrating"
	case schemas.ReasonIntegrationConflict:
		return BranchOwner(g, integration.Conflict.SubtaskID) + " conflicts in " + List(integration.Conflict.Paths)
	case schemas.ReasonIntegrationFailed:
		return "integration failed: " + integration.LastError.Message
	case schemas.ReasonChecking:
		return "integrated; " + checking(integration.Checks)
	case schemas.ReasonChecksNotRun:
		return "the integration could not be checked: " + integration.LastError.Message
	case schemas.ReasonChecksFailed:
		return "the integration failed its checks: " + integration.LastError.Message
	case schemas.ReasonCheckingBase:
		return "trying the checks on the base, commit " + g.BaseCommit.Short()
	case schemas.ReasonBaseFails:
		return fmt.Sprintf("the work adds no failure, but its base, commit %s, already fails %s", g.BaseCommit.Short(), cmp.Or(List(g.Unexcused()), "an excused check"))
	case schemas.ReasonReadyForReview:
		return fmt.Sprintf("commit %s holds all the work and is ready for review", integration.AggregateCommit.Short())
	case schemas.ReasonNoVerdict:
		return "the reviewer gave no verdict: " + Halt(g.Duty(schemas.KindReview))
	case schemas.ReasonChangesRequested:
		return "the review asks for changes"
	case schemas.ReasonApproved:
		return fmt.Sprintf("commit %s is approved, and %s", g.Review.AggregateCommit.Short(), released(g.Release))
	}
	return "the graph was stopped" + After(": ", g.StopReason)
}

// lastRounds says how each of the failed subtasks ended its latest round.
func lastRounds(g *projections.Graph, ids []schemas.SubtaskID) string {
	return List(lists.Map(ids, func(id schemas.SubtaskID) string {
		record := g.Subtask(id).Record
		return fmt.Sprintf("in round %d of %s, %s", record.Round, id, record.LastError.Message)
	}))
}

// BranchOwner names a subtask, with those whose work its branch holds.
func BranchOwner(g *projections.Graph, id schemas.SubtaskID) string {
	if subtask := g.Subtask(id); subtask != nil && len(subtask.DependsOn) > 0 && g.BaseMode == schemas.BaseDependencies {
		return fmt.Sprintf("%s (with the work of %s)", id, List(subtask.DependsOn))
	}
	return string(id)
}

// released words what has become of an approved commit.
func released(release *api.Release) string {
	switch {
	case release == nil:
		return "not released"
	case len(release.Landed) > 0:
		return "landed on " + release.Landed[len(release.Landed)-1].Branch
	case release.State == schemas.ReleaseStateLanding:
		return "being landed on " + release.Landing.Branch
	default:
		return "authorized for release, but not landed"
	}
}

// Opening is the start of a text, on one line.
func Opening(text string) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > 300 {
		return string(line[:300]) + "…"
	}
	return string(line)
}
