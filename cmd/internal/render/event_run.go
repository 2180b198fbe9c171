package render

import (
	"cmp"
	"strings"

	"coordinate-agents/schemas"
)

func describeDuty(e schemas.Event) span {
	switch d := e.Data.(type) {
	case schemas.DutyOpened:
		job := either(e.SubtaskID == schemas.PlannerID, "plan from", "review")
		if d.Conflict != nil {
			job = "resolve the conflict in " + list(d.Conflict.Paths) + " on"
		}
		return worded(normal, "asked %s to %s commit %s, in round %d", d.Agent, job, d.Commit.Short(), d.Round)
	case schemas.DutyDone:
		return worded(faint, "answered round %d", d.Round)
	case schemas.PlanProposed:
		return worded(good, "proposed a plan of %s%s", count(len(d.Graph.Subtasks), "subtask"), when(d.IntentMap != nil, ", with an intent map"))
	case schemas.PlanAccepted:
		return worded(good, "accepted the plan%s", when(d.Automatic, ", as --yes asked"))
	case schemas.PlanRejected:
		return worded(caution, "sent the plan back%s", because(d.Feedback))
	case schemas.WorkReminded:
		return worded(caution, "reminded the agent to report on round %d", d.Round)
	case schemas.TokensReported:
		return worded(faint, "the agent used %s (%d cached) and %s", count(d.Added.Input, "input token"),
			d.Added.CachedInput, count(d.Added.Output, "output token"))
	case schemas.OverlapNoticed:
		return span{overlap(d.Overlap), caution}
	default:
		return span{}
	}
}

func overlap(o schemas.Overlap) string {
	return strings.Replace(list(o.SubtaskIDs), ", ", " and ", 1) + " have both changed " + list(o.Paths)
}

func describeChecks(e schemas.Event) span {
	ended := func(what string, r schemas.CheckResult) span {
		s := worded(bad, "%s %s (%s)", what, r.Ending(), took(r))
		if r.Passed {
			s.tone = good
		}
		return s
	}
	switch d := e.Data.(type) {
	case schemas.WorktreeSetupStarted:
		return worded(faint, "running the set-up command%s", because(schemas.ShellLine(d.Command...)))
	case schemas.WorktreeSetupEnded:
		if d.Stopped {
			return worded(faint, "the set-up command was stopped")
		}
		return ended("the set-up command", d.CheckResult)
	case schemas.IntegrationBuilt:
		return worded(normal, "built commit %s of %s, which has to pass %s", d.AggregateCommit.Short(),
			count(len(d.AppliedSubtasks), "subtask"), list(d.Checks))
	case schemas.ChecksRequested:
		return worded(normal, "asked for the checks again%s", because(cmp.Or(list(d.Names), "none is left")))
	case schemas.ChecksStarted:
		return worded(faint, "checking commit %s", d.Commit.Short())
	case schemas.CheckFinished:
		return ended("on commit "+d.Commit.Short()+", "+d.Name, d.CheckResult)
	case schemas.ChecksEnded:
		unfinished := map[schemas.CheckState]string{schemas.ChecksPending: "were interrupted", schemas.ChecksCancelled: "were cancelled"}
		how := cmp.Or(unfinished[d.State], strings.ToLower(string(d.State)))
		return worded(state(d.State).tone, "the checks %s%s", how, after("; their output names files of ", list(d.Suspects)))
	default:
		return span{}
	}
}

func describeRelease(e schemas.Event) span {
	switch d := e.Data.(type) {
	case schemas.ReleaseApproved:
		return worded(good, "authorized the release of commit %s", d.Commit.Short())
	case schemas.ReleaseLandingStarted:
		return worded(normal, "began landing %s%s", move(d.Landing), after(", which has to pass ", list(d.Checks)))
	case schemas.ReleaseLanded:
		return worded(good, "landed %s", move(d.Landing))
	case schemas.ReleaseLandingFailed:
		return worded(bad, "the landing failed%s", cause(d.Error))
	default:
		return span{}
	}
}
