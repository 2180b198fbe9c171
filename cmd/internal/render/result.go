package render

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/commands/prompt"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// result prints the result of the named command. It reports false for a type that it has no words for.
func (p *page) result(command string, result any) bool {
	switch r := result.(type) {
	// Tasks.
	case *api.TaskResult:
		p.taskOrGraph(*r, false)
		if command == "task.cleanup" && r.GraphStatusResult == nil {
			p.sayApart(normal, "The task has no worktree left. Its commits are kept.")
		}
		p.taskOrGraphNext(*r)
	case *api.TaskInspectResult:
		p.taskOrGraph(r.TaskResult, true)
		p.history(r.History, r.Task.ID)
		p.sharedChanges(r.Task.ID, r.SharedChanges)
		p.taskOrGraphNext(r.TaskResult)
	case *api.TaskCreateResult:
		p.task(r.Task, false)
		p.taskNext(r.Task)
	case *api.TaskDispatchResult:
		p.task(r.Task, false)
		inTerminal := r.Task.Dispatch != nil && r.Task.Dispatch.Adapter != schemas.BusAdapter
		if inTerminal && r.Session == nil && r.Task.Status == schemas.TaskStatusImplementing {
			p.sayApart(normal, "The worktree is being set up. The agent starts when that is done.")
		}
		if r.Session != nil && r.Session.NeedsInput {
			p.question(r.Session.Session)
		} else {
			p.taskNext(r.Task)
		}
	case *api.TaskReviewResult:
		p.task(r.Task, false)
		p.taskNext(r.Task)
	case *api.TaskListResult:
		p.taskList(*r)
	case *api.StatusResult:
		p.status(*r)
	case *api.RecoverInspectResult:
		p.recovery(*r)
	case *api.DiffResult:
		p.diff(*r)
	case *api.BriefResult:
		p.exact(prompt.Text(r.Brief))
	case *api.ReportResult:
		p.report(command, *r)
	case *api.ReleaseRestoreResult:
		p.restored(*r)
	case *api.AccountResult:
		p.aside.sharedChanges(r.TaskID, r.SharedChanges)
		p.block(cmp.Or(r.Markdown, "There is nothing to report."))
	case *api.ReleaseResult:
		p.release(command, *r)

	// Graphs.
	case *api.GraphResult:
		p.graphAndNext(r.Graph)
	case *api.GraphStatusResult:
		p.graphStatus(*r, false)
		p.graphNext(r.Graph)
	case *api.GraphInspectResult:
		p.graphStatus(r.GraphStatusResult, true)
		p.history(r.History, r.Graph.ID)
		p.sharedChanges(r.Graph.ID, r.SharedChanges)
		p.graphNext(r.Graph)
	case *api.GraphListResult:
		p.graphList(*r)
	case *api.GraphValidateResult:
		p.validation(r.Validation)
	case *api.GraphPlanResult:
		p.plan(r.ParentTaskID, r.Plan)
	case *api.GraphDispatchResult:
		p.graphAndNext(r.Graph)
	case *api.GraphRunResult:
		p.wave("Wave", r.Wave)
		p.graphAndNext(r.Graph)
	case *api.GraphAdvanceResult:
		for _, wave := range r.Waves {
			p.wave(fmt.Sprintf("Wave %d", wave.WaveNumber), wave.Wave)
		}
		// Any other stop has the graph's own reason, which follows.
		ownReason := slices.Contains([]schemas.StopCode{schemas.StopWaveFailed, schemas.StopMaxWaves, schemas.StopWriteIntent}, r.Stop.Code)
		p.say(normal, "Came to rest after %s%s [%s]", count(r.WavesExecuted, "wave"), when(ownReason, ": "+flat(r.Stop.Reason)), r.Stop.Code)
		p.graphAndNext(r.Graph)
	case *api.GraphRecoveryResult:
		p.outcomes(command, *r)
	case *api.GraphIntegrateResult:
		p.graphAndNext(r.Graph)
	case *api.GraphReviewResult:
		p.graphHeading(r.Graph)
		p.review(r.Graph.Review, glimpseLinesMax)
		p.graphNext(r.Graph)
	case *api.RunResult:
		p.run(*r)
	case *api.ProposeResult:
		p.say(good, "Plan received: %s for %s. Your assignment is complete.", count(r.SubtaskCount, "subtask"), r.TaskID)
	case *api.VerdictResult:
		p.say(good, "Verdict recorded on commit %s of %s: %s%s. Your assignment is complete.", r.Review.AggregateCommit.Short(), r.TaskID,
			decided(r.Review.Decision), after(" in ", list(r.Review.SubtaskIDs)))

	// The repository as a whole.
	case *api.AttentionResult:
		p.attentionItems(r.Attention)
		if len(r.Attention) == 0 {
			p.say(good, "Nothing needs you.")
		}
		for _, warning := range r.Warnings {
			p.warn("%s", warning)
		}
	case *api.RepositoryResult:
		p.repository(r.Repository)
	case *api.AgentSettingsResult:
		p.agentSettings(*r)
	case *api.TimelineResult:
		p.timeline(*r)

	// Sessions.
	case *api.SessionResult:
		p.session(r.Session)
		p.question(r.Session)
	case *api.SessionOpenResult:
		p.session(r.Session)
		if r.Reused {
			p.sayApart(normal, "This session was running already, and is reused.")
		}
		p.question(r.Session)
		if !r.Session.NeedsInput {
			p.choices(
				Step{"see it", sessionCommand("attach", r.Session.ID)},
				Step{"type into it", sessionCommand("write", r.Session.ID) + " TEXT"},
				Step{"read its output", sessionCommand("read", r.Session.ID)},
			)
		}
	case *api.SessionListResult:
		p.sessionList(*r)
	case *api.SessionInspectResult:
		p.session(r.Session)
		p.section("Latest output")
		p.quote(cmp.Or(sessions.PlainText(r.Output.Output.Output), when(r.Output.LogGone, logGone), "(none)"), 0)
		p.question(r.Session)
	case *api.SessionReadResult:
		p.block(sessions.PlainText(r.Output.Output))
		p.aside.outputRemarks(r.Session, r.SessionOutput)
	case *api.SessionWriteResult:
		p.delivery(*r)

	// Terminal pairs.
	case *api.WorkspaceResult:
		w := r.Workspace
		if command != "workspace.status" {
			w.Error = nil // It is the command's own error, which follows.
		}
		p.workspace(w)
	case *api.WorkspaceListResult:
		p.workspaceList(*r)
	case *api.WorkspaceCloseResult:
		if len(r.Workspaces) == 0 {
			p.say(normal, "No terminal pair is open.")
		}
		for _, w := range r.Workspaces {
			p.say(good, "%s is closed. Its edits stay in the checkout.", w.ID)
		}
	case *api.WorkspaceSendResult:
		if r.Delivery.State == schemas.DeliveryDelivered {
			p.say(good, "Typed to the implementer%s.", after("; ", flat(r.Delivery.Reason)))
		} else {
			p.say(normal, "Queued for the implementer; it is typed once that agent can take it%s.", after(": ", flat(r.Delivery.Reason)))
		}
		p.questions(r.Workspace.Sessions)
		p.next(schemas.Optional(workspaceCommand("read", r.Workspace.ID) + " --wait-ms 60000"))
	case *api.WorkspaceReadResult:
		if r.FullScreen && r.Cursor == nil {
			r = &api.WorkspaceReadResult{Output: api.Output{Output: r.Screen, NextCursor: r.NextCursor}, Session: r.Session}
		} else {
			defer p.aside.line(span{"Its screen: ", strong}, span{sessionCommand("read", r.Session.ID) + " --screen", accent})
		}
		p.block(r.Output.Output)
		p.aside.partnerRemarks(*r)

	// Launches.
	case *api.QuickstartResult:
		p.quickstart(*r)
	case *api.LaunchResult:
		// Standard output is the agent's alone.
		if r.Stopped {
			p.aside.say(normal, "%s is STOPPED, after %s.", r.Agent, count(r.Runs, "run"))
		}

	// The bus.
	case *api.BusInitResult:
		p.say(good, "The project's configuration is in %s.", r.Bus)
	case *api.BusSendResult:
		// The ID stands alone, for a script to take.
		p.line(plain(r.Message.ID))
		if r.Duplicate {
			p.aside.say(faint, "That message had been sent before.")
		} else if r.Report != nil {
			p.aside.report(when(r.Message.Type == schemas.MessageFailed, "fail"), *r.Report)
		}
	case *api.MessageResult:
		if command == "bus.complete" {
			p.line(plain(r.Message.ID))
		} else {
			p.message(r.Message)
		}
	case *api.BusListResult:
		p.messages(*r)
	case *api.BusRecoverResult:
		p.say(normal, "%s returned.", count(len(r.Recovered), "message"))
		for _, m := range r.Recovered {
			p.line(plain(indent), plain(m.MessageID), span{" to " + string(m.Agent), faint})
		}
	case *api.BusStateResult:
		p.heading(string(r.State.Agent), state(r.State.State), r.State.Details)
	case *api.BusStatusResult:
		p.inboxes(*r)
	case *api.BusCleanResult:
		p.say(normal, "Dropped %s, and the agents' states. Tasks, worktrees and the journal are as they were.", count(r.Messages, "message"))

	// Agents and settings.
	case *api.DiscoverResult:
		p.discovery(*r)
	case *api.SetupConfigureResult:
		p.configured(*r)
	case *api.AgentAddResult:
		p.heading(string(r.Agent.ID), span{when(!r.Added, "already ") + "registered", good}, "")
		p.fields(fact("Adapter", r.Agent.Adapter), fact("Command", when(r.Agent.Adapter != schemas.BusAdapter, commandOf(r.Agent.AgentCommand))))
		p.next(program + "agent doctor")
	case *api.AgentListResult:
		p.agents(*r)
	case *api.AgentDoctorResult:
		p.doctor(r.Agents)
	case *api.ChecksResult:
		p.checkList(*r)
	case *api.DoctorResult:
		p.healthChecks(r.Checks)
	case *api.ConfigListResult:
		p.userConfig(r.Path, r.Config)
		if r.Project != nil {
			p.projectConfig(r.ProjectPath, *r.Project)
		}
		p.clusterSettings(r.Cluster)
	case *api.ConfigValueResult:
		p.setting(command, *r)
	case *api.InitResult:
		p.initFindings(*r)
		p.initEnd(*r)
	case *api.ConfigTrustResult:
		p.say(good, "This configuration %s trusted.", either(r.Changed, "is now", "was already"))
		p.projectConfig(r.Path, r.Config)

	// Adapters.
	case *api.AdapterListResult:
		p.adapters(r.Adapters)
	case *api.AdapterRegisterResult:
		a := r.Adapter
		p.heading(a.ID, span{when(!r.Changed, "already ") + "registered", good}, "")
		p.fields(fact("File", a.Path), fact("Kind", a.Kind), prose("Capabilities", capabilities(a.Capabilities)), fact("Your settings", r.UserConfigPath))
		p.next(schemas.Optional(program + schemas.ShellLine("setup", "configure", "NAME", "--adapter", a.ID, "--command", "COMMAND")))
	case *api.AdapterRemoveResult:
		p.heading(r.Adapter.ID, span{"removed", good}, "")
		p.fields(fact("File", r.Adapter.Path), fact("Your settings", r.UserConfigPath))
		if len(r.UsedBy) > 0 {
			p.warnApart("%s cannot be started without it.", list(r.UsedBy))
			p.next(schemas.Optional(program + schemas.ShellLine("setup", "configure", string(r.UsedBy[0]), "--adapter", "ADAPTER", "--command", "COMMAND")))
		}
	case *api.AdapterConformanceResult:
		p.conformance(*r)

	// Clusters.
	case *api.WorkerListResult:
		if r.Fault == nil || len(r.Workers) > 0 {
			p.workers(r.Workers)
		}
		if r.Fault != nil {
			p.warn("%s; %s", r.Fault.Message, r.Fault.Hint)
		}
	case *api.WorkerResult:
		p.workers([]api.Worker{r.Worker})
	case *api.JournalMoveResult:
		place := either(r.To == "cluster", "on the cluster", "embedded")
		p.say(good, "The journal is %s, and was read back whole.", place)
		p.fields(fact("Events", fmt.Sprint(r.Sequence)), fact("Head hash", r.HeadHash))

	// The journal, and upkeep.
	case *api.JournalTailResult:
		p.events(r.Events)
		if len(r.Events) == 0 {
			p.say(normal, "No events to show%s.", when(r.Sequence > 0, fmt.Sprintf(", up to event %d", r.Sequence)))
		}
	case *api.JournalReplayResult:
		p.replay(*r)
	case *api.JournalResult:
		p.verifiedHistory(command, *r)
	case *api.JournalRepairResult:
		p.repair(*r)
	case *api.DaemonResult:
		p.daemon(r.Daemon, command == "daemon.stop")
	case *api.InstallResult:
		p.installation(command, *r)
	case *api.MigrateResult:
		p.migration(*r)
	case *api.GCResult:
		p.collection(*r)
	default:
		return false
	}
	return true
}
