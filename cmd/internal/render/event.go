package render

import (
	"cmp"
	"fmt"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// describe words what an event records, on one line. It is empty for a payload
// that has no wording.
func describe(e schemas.Event) span {
	s := describePayload(e)
	// A session that has work is told from others by that work.
	_, named := e.Data.(schemas.SessionRequested)
	if s.text != "" && e.TaskID == "" && e.SessionID != "" && !named {
		s.text += " (" + string(e.SessionID) + ")"
	}
	return s
}

func worded(t tone, format string, args ...any) span { return span{fmt.Sprintf(format, args...), t} }

func because[S ~string](reason S) string { return after(": ", excerpt(reason)) }

func cause(err *schemas.Error) string {
	if err == nil {
		return ""
	}
	return fmt.Sprintf("%s [%s]", because(err.Message), err.Code)
}

func review(d schemas.Decision, commit schemas.Commit, scope, feedback string) span {
	if d == schemas.ReviewApproved {
		return worded(good, "approved commit %s%s", commit.Short(), because(feedback))
	}
	return worded(caution, "requested changes to commit %s%s%s", commit.Short(), scope, because(feedback))
}

func drift(audit *schemas.ScopeAudit) string {
	if audit == nil || !audit.Drift {
		return ""
	}
	return "wrote outside its intent: " + list(audit.OutsideIntentPaths)
}

func overlap(o schemas.Overlap) string {
	return strings.Replace(list(o.SubtaskIDs), ", ", " and ", 1) + " have both changed " + list(o.Paths)
}

func checkEnded(what string, r schemas.CheckResult) span {
	return worded(verdictTone(r), "%s %s (%s)", what, r.Ending(), took(r))
}

func describePayload(e schemas.Event) span {
	switch d := e.Data.(type) {
	// Work.
	case schemas.TaskCreated:
		return worded(normal, "created the task for %s%s%s", d.Implementer, when(d.Isolated, ", in a worktree"), because(d.Title))
	case schemas.TaskReviewed:
		return review(d.Decision, d.Commit, fmt.Sprintf(" of round %d", d.Round), d.Feedback)
	case schemas.WorkDispatched:
		return worded(normal, "dispatched round %d to %s%s%s%s", d.Round, d.Agent.ID, after(" on worker ", string(d.Worker)),
			when(d.Spec != "", ", with a new spec"), when(d.Reused, ", reusing "+string(e.SessionID)))
	case schemas.WorkPrepared:
		return worded(faint, "work starts from commit %s", d.StartCommit.Short())
	case schemas.WorkWithdrawn:
		return worded(caution, "took the dispatch back%s", because(d.Reason))
	case schemas.WorkRerouted:
		return worded(faint, "moved the work to a new session, as the last one ended before it was told")
	case schemas.CommitRequested:
		return worded(faint, "asked to commit its changes")
	case schemas.CommitRefused:
		return worded(caution, "the report was refused%s", cause(d.Error))
	case schemas.ImplementationDone:
		facts := join("; ", when(d.NoChanges, "no changes"), after("left uncommitted: ", list(d.UncommittedPaths)), drift(d.ScopeAudit))
		if len(d.Checks) > 0 {
			return worded(normal, "reported round %d at commit %s (%s)%s", d.Round, d.Commit.Short(),
				join("; ", "has to pass "+list(d.Checks), facts), because(d.Summary))
		}
		return worded(good, "completed round %d at commit %s%s%s", d.Round, d.Commit.Short(), when(facts != "", " ("+facts+")"), because(d.Summary))
	case schemas.WorkFailed:
		return worded(bad, "failed%s", cause(d.Error))
	case schemas.WorkStopped:
		return worded(caution, "stopped the work%s", because(d.Reason))
	case schemas.WorkLeft:
		files := len(d.Changes.Stamps)
		uncommitted := either(d.Changes.Overflow, "many uncommitted files", when(files > 0, count(files, "uncommitted file")))
		return worded(normal, "the agent left %s", cmp.Or(join(" and ", after("commit ", d.Commit.Short()), uncommitted), "no new commit"))
	case schemas.WorkRecovered:
		return worded(caution, "settled the unfinished work as failed")
	case schemas.WorkResumed:
		return worded(normal, "made the work ready for round %d%s", d.Round, because(d.Feedback))

	// Graphs.
	case schemas.TaskGraphCreated:
		if d.Goal {
			return worded(normal, "set a goal on commit %s%s", d.BaseCommit.Short(), because(d.Graph.ParentTask.Title))
		}
		return worded(normal, "created a graph of %s on commit %s%s", count(len(d.Graph.Subtasks), "subtask"),
			d.BaseCommit.Short(), because(d.Graph.ParentTask.Title))
	case schemas.TaskGraphAmended:
		changes := join("; ", after("added ", list(d.Added)), after("changed ", list(d.Changed)), after("dropped ", list(d.Dropped)))
		return worded(normal, "amended the graph%s", after(": ", changes))
	case schemas.TaskGraphStopped:
		return worded(caution, "stopped the graph%s", because(d.Reason))
	case schemas.TaskGraphResumed:
		return worded(normal, "resumed the graph")
	case schemas.TaskGraphReviewed:
		return review(d.Decision, d.AggregateCommit, after(" in ", list(d.SubtaskIDs)), projections.WithFindings(d.Feedback, d.Findings))
	case schemas.IntegrationStarted:
		return worded(normal, "%s integrating %s", either(d.Continued, "went on", "began"), count(len(d.SourceRefs), "subtask"))
	case schemas.IntegrationResolved:
		return worded(normal, "resolved a conflict at commit %s", d.Head.Short())
	case schemas.IntegrationSucceeded:
		return worded(good, "integrated %s as commit %s", count(len(d.AppliedSubtasks), "subtask"), d.AggregateCommit.Short())
	case schemas.IntegrationFailed:
		if c := d.Conflict; c != nil {
			return worded(bad, "commit %s of %s conflicts in %s", c.Commit.Short(), c.SubtaskID, list(c.Paths))
		}
		return worded(bad, "integration failed%s", cause(d.Error))
	case schemas.RunStarted:
		return worded(normal, "started a run%s%s", when(d.Review != "", ": "+terms(d.RunTerms)), after("; excused ", list(d.Excused)))
	case schemas.RunEnded:
		return worded(normal, "the run ended%s", because(d.Stop.Reason))

	// Duties and runs.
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

	// Checks.
	case schemas.WorktreeSetupStarted:
		return worded(faint, "running the set-up command%s", because(schemas.ShellLine(d.Command...)))
	case schemas.WorktreeSetupEnded:
		if d.Stopped {
			return worded(faint, "the set-up command was stopped")
		}
		return checkEnded("the set-up command", d.CheckResult)
	case schemas.IntegrationBuilt:
		return worded(normal, "built commit %s of %s, which has to pass %s", d.AggregateCommit.Short(),
			count(len(d.AppliedSubtasks), "subtask"), list(d.Checks))
	case schemas.ChecksRequested:
		return worded(normal, "asked for the checks%s%s", when(e.SubtaskID != schemas.BaseID, " again"), because(cmp.Or(list(d.Names), "none is left")))
	case schemas.ChecksStarted:
		return worded(faint, "checking commit %s", d.Commit.Short())
	case schemas.CheckFinished:
		return checkEnded("on commit "+d.Commit.Short()+", "+d.Name, d.CheckResult)
	case schemas.ChecksEnded:
		unfinished := map[schemas.CheckState]string{schemas.ChecksPending: "were interrupted", schemas.ChecksCancelled: "were cancelled"}
		how := cmp.Or(unfinished[d.State], strings.ToLower(string(d.State)))
		return worded(state(d.State).tone, "the checks %s%s", how, after("; their output names files of ", list(d.Suspects)))

	// Releases.
	case schemas.ReleaseApproved:
		return worded(good, "authorized the release of commit %s%s", d.Commit.Short(), after(", and its change of the tests, ", d.TestChange))
	case schemas.ReleaseLandingStarted:
		return worded(normal, "began landing %s%s", move(d.Landing), after(", which has to pass ", list(d.Checks)))
	case schemas.ReleaseLanded:
		return worded(good, "landed %s", move(d.Landing))
	case schemas.ReleaseLandingFailed:
		return worded(bad, "the landing failed%s", cause(d.Error))

	// Sessions.
	case schemas.SessionRequested:
		return worded(faint, "launching %s in %s", cmp.Or(string(e.AgentID), d.Command), e.SessionID)
	case schemas.SessionStarted:
		return worded(faint, "the agent started, as process %d", d.PID)
	case schemas.SessionStateChanged:
		if d.NeedsInput {
			return worded(caution, "the agent needs input%s", because(d.Question))
		}
		if d.TurnEnded {
			return worded(faint, "the agent ended its turn")
		}
		return worded(faint, "the agent is %s", d.State)
	case schemas.SessionInputQueued:
		return worded(faint, "queued %s to be typed", either(d.Prompt, "the assignment", count(d.Bytes, "byte")))
	case schemas.SessionInputSettled:
		if d.State == schemas.DeliveryFailed {
			return worded(caution, "the input was not delivered%s", because(d.Reason))
		}
		return worded(faint, "the input was delivered")
	case schemas.SessionCloseRequested:
		return worded(faint, "closing the session%s", because(d.Reason))
	case schemas.SessionEnded:
		t := either(d.State == schemas.SessionFailed, bad, faint)
		return worded(t, "the session ended%s%s", after(" with ", ending(d.ExitCode, d.Signal)), because(d.Error))

	// Terminal pairs.
	case schemas.WorkspaceOpened:
		return worded(normal, "opening the terminals of %s%s%s", e.WorkspaceID, when(d.Shared, ", even if the checkout is in use"), because(d.Title))
	case schemas.WorkspaceReady:
		return worded(good, "both agents of %s have their roles", e.WorkspaceID)
	case schemas.WorkspaceFailed:
		return worded(bad, "%s failed%s", e.WorkspaceID, cause(d.Error))
	case schemas.WorkspaceClosed:
		return worded(normal, "closed %s", e.WorkspaceID)

	// The bus.
	case schemas.MessageSent:
		return worded(normal, "%s sent %s a message of type %s%s", d.From, d.To, d.Type, because(d.Subject))
	case schemas.MessageClaimed:
		return worded(faint, "%s claimed message %s", e.AgentID, shortID(e.MessageID))
	case schemas.MessageCompleted:
		return worded(faint, "%s completed message %s", e.AgentID, shortID(e.MessageID))
	case schemas.MessageRecovered:
		return worded(caution, "returned message %s to the inbox of %s", shortID(e.MessageID), e.AgentID)
	case schemas.AgentStateSet:
		return worded(normal, "%s is %s%s", e.AgentID, d.State, because(d.Details))
	case schemas.BusCleared:
		return worded(caution, "cleared the bus")

	// Clusters.
	case schemas.LeaseTaken:
		return worded(caution, "took the journal over from the daemon of %s, which had not given it up", d.From)
	case schemas.WorkerJoined:
		return worded(normal, "worker %s offers %s, in %s", d.Worker, list(d.Agents), count(d.Slots, "slot"))
	case schemas.WorkerDraining:
		return worded(normal, "worker %s gets no more work", d.Worker)
	case schemas.WorkerLeft:
		return worded(caution, "worker %s %s", d.Worker, d.Reason)
	case schemas.AttemptReturned:
		if d.Refusal != "" {
			return worded(caution, "refused its worker's report%s%s", because(d.Refusal), after("; the commit is kept in ", d.SavedRef))
		}
		return worded(faint, "its worker has handed everything back%s", after("; its commit is kept in ", d.SavedRef))
	case schemas.HostingEnded:
		return worded(faint, "handed the task back to its coordinator")

	// Imports from the Node program.
	case schemas.TaskImported:
		return worded(normal, "imported the task, which was %s%s", d.Status, because(d.Task.Title))
	case schemas.TaskGraphImported:
		return worded(normal, "imported the graph, which was %s%s", d.Status, because(d.Graph.Graph.ParentTask.Title))
	case schemas.MessageImported:
		return worded(faint, "imported a message from %s to %s%s", d.Message.From, d.Message.To, because(d.Message.Subject))
	case schemas.AgentStateImported:
		return worded(faint, "imported that %s was %s", d.State.Agent, d.State.State)
	case schemas.ImportSkipped:
		return worded(caution, "did not import %s%s", d.Source, because(d.Reason))

	// Settings and worktrees.
	case schemas.ConfigChanged:
		verbs := map[string]string{"trust": "trusted", "import": "imported", "file": "took up an edit to"}
		verb := cmp.Or(verbs[d.Source], "changed")
		return worded(normal, "%s the project's configuration%s", verb, after("; its agents are ", list(d.Config.AgentIDs())))
	case schemas.ConfigDistrusted:
		return worded(caution, "the project's configuration changed while an agent had the checkout, and is not trusted")
	case schemas.UserSettingChanged:
		return worded(normal, "set the user's %s to %s", d.Key, string(d.Value))
	case schemas.UserConfigChanged:
		return worded(normal, "set the user's command for %s%s", d.Agent, because(commandOf(d.Command)))
	case schemas.RequestCompleted:
		return worded(faint, "kept the answer to request %s%s", d.ID, cause(d.Error))
	case schemas.RepositoryMoved:
		return worded(normal, "found that the repository was %s, and updated %s", either(d.Copied, "copied", "moved"), count(len(d.Paths), "path"))
	case schemas.WorktreeRequested:
		return worded(faint, "making a worktree")
	case schemas.WorktreeCreated:
		if d.HookNotRun != "" {
			return worded(caution, "made the worktree, but %s", d.HookNotRun)
		}
		return worded(faint, "made the worktree")
	case schemas.WorktreeAbandoned:
		return worded(caution, "gave up making the worktree")
	case schemas.WorktreeRemovalRequested:
		return worded(faint, "removing the worktree")
	case schemas.WorktreeRemoved:
		return worded(normal, "removed the worktree%s", after("; its uncommitted work is saved as ", d.SavedRef))
	case schemas.SavedWorkDropped:
		return worded(normal, "dropped the saved work in %s", d.Ref)
	case schemas.WorktreeKept:
		return worded(caution, "kept the worktree%s", cause(d.Error))
	}
	return span{}
}
