// Package commands is what the program can do: the table of operations, the table of
// effects, and the Server that carries both out on one repository.
//
// An operation checks its input, lets package decide choose events, commits them and returns
// a view. It starts no effect: those follow from the state, through decide.Pending.
package commands

import (
	"slices"

	"coordinate-agents/commands/admin"
	"coordinate-agents/commands/bus"
	"coordinate-agents/commands/cluster"
	"coordinate-agents/commands/jobs"
	"coordinate-agents/commands/launch"
	"coordinate-agents/commands/migrate"
	"coordinate-agents/commands/release"
	"coordinate-agents/commands/terminals"
)

// table declares every operation. A new one is a line here, its input and result
// in schemas/api, and a function from the one to the other.
func table() []*Operation {
	return slices.Concat([]*Operation{
		changes("run", "Carry a goal or a task graph to a checked, reviewed branch. Releases nothing.", jobs.Run),
		reads("report", "Write a task's or graph's story as Markdown, for a pull request.", jobs.Account),
		changes("release.approve", "Authorize the release of the exact commit that was approved. Moves nothing.", release.Approve).forPeople(),
		changes("release.land", "Bring authorized work into a local branch. Never pushes or tags.", release.Land).forPeople(),
		changes("release.restore", "Put back your branches, tags, stash, Git settings and hooks as they were when the work began.", release.Restore).forPeople(),
		reads("status", "Show what needs you, the latest tasks and graphs, and the live sessions.", admin.Status),
		reads("attention", "Show only what needs you, most pressing first.", admin.Attention),
		reads("repository", "Show the checkout, and how far its journal goes.", admin.Repository),
		reads("doctor", "Check Git, the journal, the agents and the installation, and say how to mend each fault.", admin.Doctor).at(InDaemonIfAny).despiteDamage(),
		changes("gc", "Remove old logs, and the worktrees of finished work. Events, branches and unsaved work stay.", admin.GC),

		reads("setup", "Look for agent CLIs on this machine.", admin.SetupDiscover).at(InDaemonIfAny),
		changes("setup.configure", "Make an agent ready for a role in this repository.", admin.SetupConfigure),
		changes("quickstart", "Write a role prompt for each agent, and print the commands that launch them. Starts nothing.", launch.Quickstart),
		changes("agent.add", "Register an agent, with its command, in the project.", admin.AgentAdd),
		reads("agent.list", "List the project's agents and where their commands come from.", admin.AgentList),
		reads("agent.settings", "Show how each agent is started, and where each value comes from.", admin.AgentSettings),
		reads("agent.doctor", "Check that each of the project's agents can be started.", admin.AgentDoctor),
		reads("config.list", "Show the user's and the project's configuration.", admin.ConfigList).at(Anywhere),
		reads("config.get", "Show one setting.", admin.ConfigGet).besideJournal(Anywhere),
		changes("config.set", "Change one setting.", admin.ConfigSet).besideJournal(InDaemonIfAny).forPeople(),
		changes("config.unset", "Give a setting its default again.", admin.ConfigUnset).besideJournal(InDaemonIfAny).forPeople(),
		changes("config.trust", "Trust the project's configuration as it is now.", admin.ConfigTrust).forPeople(),
		changes("check.add", "Add a command that every reported and integrated commit has to pass.", admin.CheckAdd).forPeople(),
		reads("check.list", "List the project's checks, and suggest others.", admin.CheckList),
		changes("check.remove", "Remove one of the project's checks.", admin.CheckRemove).forPeople(),
		changes("check.run", "Run the checks again on work that has failed them, with no new round.", jobs.CheckRun),
	}, adapterOperations(), []*Operation{
		changes("task.create", "Create a single task.", jobs.TaskCreate),
		changes("task.dispatch", "Hand a task to its implementer.", jobs.TaskDispatch),
		reads("task.status", "Show a task.", jobs.TaskStatus),
		reads("task.inspect", "Show a task with its history.", jobs.TaskInspect),
		reads("task.list", "List tasks, latest update first.", jobs.TaskList),
		reads("task.wait", "Wait until a task is no longer being implemented.", jobs.TaskWait),
		reads("task.diff", "Show what a task has changed.", jobs.TaskDiff),
		changes("task.review", "Approve a task, or request changes.", jobs.TaskReview),
		changes("task.resume", "Make a failed or stopped task dispatchable again. Starts nothing.", jobs.TaskResume),
		changes("task.stop", "Stop a task and its agent.", jobs.TaskStop).onAFullDisk(),
		changes("task.error", "Mark a task as failed, and stop its agent.", jobs.TaskError),
		changes("task.cleanup", "Remove a task's worktree, saving what is uncommitted in it.", jobs.TaskCleanup).onAFullDisk(),

		reads("task.graph-validate", "Check a task graph. Creates nothing.", jobs.GraphValidate).at(Anywhere),
		changes("task.graph-create", "Create a task graph at HEAD. Starts nothing.", jobs.GraphCreate),
		reads("task.graph-status", "Show a graph.", jobs.GraphStatus),
		reads("task.graph-inspect", "Show a graph with its history.", jobs.GraphInspect),
		reads("task.graph-list", "List graphs, latest update first.", jobs.GraphList),
		reads("task.graph-timeline", "Show where a graph's time went, and its critical path.", jobs.GraphTimeline),
		reads("task.graph-plan", "Show what the next wave would start, and its risks. Changes nothing.", jobs.GraphPlan),
		changes("task.graph-accept", "Accept the plan that was proposed for a goal. Starts nothing.", jobs.GraphAccept),
		changes("task.graph-reject", "Send a proposed plan back to its planner, or stop the goal. Starts nothing.", jobs.GraphReject),
		changes("task.graph-dispatch", "Start one subtask.", jobs.GraphDispatch),
		changes("task.graph-run", "Start one wave of subtasks.", jobs.GraphRun),
		changes("task.graph-advance", "Run waves until something needs a person.", jobs.GraphAdvance),
		reads("task.graph-wait", "Wait until nothing in a graph is running.", jobs.GraphWait),
		reads("task.graph-diff", "Show what a graph, or one subtask, has changed.", jobs.GraphDiff),
		changes("task.graph-integrate", "Bring the subtasks' commits together on one branch.", jobs.GraphIntegrate),
		changes("task.graph-resolve", "Have an agent resolve a conflict, then go on integrating.", jobs.GraphResolve),
		changes("task.graph-review", "Approve the integrated commit, or request changes. Releases nothing.", jobs.GraphReview),
		changes("task.graph-amend", "Reassign, respecify, add or drop subtasks that are not running.", jobs.GraphAmend),
		changes("task.graph-recover", "Settle interrupted subtasks from the facts. Retries nothing.", jobs.GraphRecover),
		changes("task.graph-resume", "Make failed, stopped or rejected subtasks ready again. Starts nothing.", jobs.GraphResume),
		changes("task.graph-stop", "Stop a graph or one subtask, keeping all its work.", jobs.GraphStop).onAFullDisk(),
		changes("task.graph-cleanup", "Remove sessions and worktrees, keeping branches and saving uncommitted work.", jobs.GraphCleanup).onAFullDisk(),
		reads("recover.inspect", "Show the facts about a task or graph that went wrong. Changes nothing.", jobs.RecoverInspect),

		changes("session.open", "Start an agent in a terminal in the checkout, or reuse one.", terminals.SessionOpen),
		reads("session.list", "List sessions, newest first.", terminals.SessionList),
		reads("session.status", "Show a session.", terminals.SessionStatus),
		reads("session.inspect", "Show a session with its latest output.", terminals.SessionInspect),
		reads("session.read", "Read a session's output, or its screen.", terminals.SessionRead),
		reads("session.attach", "Show a live session in this terminal, and type into it, until you detach.", terminals.SessionAttach),
		changes("session.write", "Type into a session, once its agent can take it.", terminals.SessionWrite),
		changes("session.close", "End a session and every process that it started.", terminals.SessionClose),

		changes("workspace.create", "Open two fresh terminals in the checkout: one agent plans and reviews, the other implements.", terminals.WorkspaceCreate),
		reads("workspace.list", "List terminal pairs, newest first.", terminals.WorkspaceList),
		reads("workspace.status", "Show a terminal pair.", terminals.WorkspaceStatus),
		changes("workspace.restart", "Replace both terminals of a pair with fresh ones.", terminals.WorkspaceRestart),
		changes("workspace.close", "End the agents of one pair, or of all. Their edits stay.", terminals.WorkspaceClose),
		changes("workspace.send", "Type a message to the implementer of your pair, once it can take it.", terminals.WorkspaceSend).forPairs(),
		reads("workspace.read", "Read what the implementer of your pair has printed, and its screen.", terminals.WorkspaceRead).forPairs(),

		reads("worker.list", "List the workers, and what each has in hand.", cluster.WorkerList),
		changes("worker.drain", "Give a worker no more work. It leaves once it has finished what it has.", cluster.WorkerDrain),
		changes("worker", "Offer this machine's agents to a coordinator, until it is drained or interrupted.", cluster.WorkerServe).forPeople(),

		changes("bus.init", "Write the project's configuration, if there is none. Other commands do so when they need it.", bus.Init),
		changes("bus.send", "Put a message in an agent's inbox. A report on an assignment is verified first.", bus.Send),
		changes("bus.wait", "Wait for an agent's next message, and claim it.", bus.Wait),
		changes("bus.complete", "Mark a claimed message as processed.", bus.Complete),
		changes("bus.recover", "Return the messages whose lease has expired to their inboxes.", bus.Recover),
		changes("bus.state", "Say what an agent is doing.", bus.State),
		reads("bus.status", "Show each agent's state and inbox.", bus.Status),
		reads("bus.list", "List messages, oldest first. Claims none.", bus.List),
		changes("bus.clean", "Drop every message and agent state. Tasks, worktrees and the journal stay.", bus.Clean),

		reads("brief", "Read your current assignment in full.", jobs.Brief).forAgents(),
		changes("done", "As an implementer, report your assignment as complete. Git must confirm the commit; a refused report can be made again.", jobs.Done).forAgents(),
		changes("propose", "As the planner, hand in a task graph with its intent map. Faults come back for you to mend.", jobs.Propose).forAgents(),
		changes("verdict", "As the reviewer, approve the commit in your assignment, or request changes.", jobs.GiveVerdict).forAgents(),
		changes("fail", "Give up your assignment, saying why.", jobs.Fail).forAgents(),

		changes("migrate", "Import the records that the Node program left in .agent-bus. The files stay as they are.", migrate.Import),

		reads("journal.tail", "Show events, oldest first.", admin.JournalTail),
		reads("journal.replay", "Rebuild the state from the first event, and compare it with the live one.", admin.JournalReplay),
		reads("journal.verify", "Check the journal and its safety copy, or an export, against the hash chain.", admin.JournalVerify).offlineForExport(),
		reads("journal.export", "Write the whole journal to a file.", admin.JournalExport),
		changes("journal.import", "Load an export into an empty journal.", admin.JournalImport).at(InRepository),
		changes("journal.move", "Move the journal to a NATS cluster, or back, and verify it there.", cluster.JournalMove).at(InRepository),
		changes("journal.repair", "Rebuild a damaged journal from what is intact, setting the damaged files aside.", admin.JournalRepair).at(InRepository),
	})
}

func adapterOperations() []*Operation {
	return []*Operation{
		changes("adapter.register", "Trust one local file as an adapter, for you on this machine.", admin.AdapterRegister).at(InDaemonIfAny),
		reads("adapter.list", "List the built-in and the registered adapters. Runs none of them.", admin.AdapterList).at(Anywhere),
		changes("adapter.remove", "Forget a registered adapter. Its file stays.", admin.AdapterRemove).at(InDaemonIfAny),
		reads("adapter.conformance", "Check an adapter against the contract, with a stand-in agent.", admin.AdapterConformance).at(Anywhere),
	}
}

// steps are operations that only a command of ours calls. No door lists them.
func steps() []*Operation {
	return []*Operation{
		reads(launch.PlanStep, "Work out a run of an agent.", launch.Plan),
		changes(launch.BeginStep, "Take an agent out of ERROR or STOPPED.", launch.Begin),
		reads(launch.AwaitStep, "Wait for a reason to run an agent again.", launch.Await),
		changes(launch.EndStep, "Record how a launch ended.", launch.End),
		reads(cluster.ViewStep, "Show or type into a session on a worker.", cluster.SessionView),
	}
}
