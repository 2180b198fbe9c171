package mcp

// The hints that tools share.
func looks() Hints   { return Hints{ReadOnly: true, Idempotent: true} }
func adds() Hints    { return Hints{} }
func settles() Hints { return Hints{Idempotent: true} }
func ends() Hints    { return Hints{Destructive: true, Idempotent: true} }
func drives() Hints  { return Hints{Destructive: true, OpenWorld: true} }

// The two documents, as a model is told of them.
const (
	graphHelp = `{"schemaVersion":1,"parentTask":{"id":"task-NAME","title":TEXT,"planner":AGENT,"reviewer":AGENT},` +
		`"subtasks":[{"id":"lower-case","implementer":AGENT,"spec":TEXT,"dependsOn":[ID]}],"maxConcurrency":1-32}. ` +
		`Optional: parentTask.spec, design, and the lists acceptanceCriteria, interfaces and assumptions; a subtask's title, timeLimit, checks (names; default: all), fixes (checks) and changesTests (why); and "baseMode":"dependencies" to start each subtask from its dependencies' work.`
	intentMapHelp = `The paths that each subtask may write, one entry for each: {"schemaVersion":1,"parentTaskId":ID,` +
		`"scopePolicy":"observe"|"warn"|"strict","subtasks":[{"id":ID,"writeIntent":["dir/**"]}]}.`
)

// catalog is the allow-list. It must never gain an operation that runs a shell
// or an adapter's file, trusts or sets configuration, sets a check, opens a file
// that the caller names, or authorizes or lands a release.
func catalog() []offer {
	return []offer{
		// The project.
		{operation: "setup", name: "setup_discover", hints: looks(),
			description: "Find the agent CLIs on this machine, which are configured, and checks to suggest to the user. Use it first in a new repository. Next: setup_configure, for the agent that the user picks."},
		{operation: "setup.configure", needs: []string{"command"}, hints: Hints{Destructive: true, Idempotent: true},
			description: "Make an agent the repository's implementer, planner, reviewer or all three, replacing its command on this machine; its args stay unless given. Use only a command that the user chose. Next: run, or task_create."},
		{operation: "status", hints: looks(),
			description: "Overview: what needs the user (attention), the latest tasks and graphs, and live sessions. Use it to pick up earlier work; attention names each next step."},
		{operation: "doctor", hints: looks(), without: []string{"force"},
			description: "Check Git, the journal, the agents and the installation. Use it when an agent will not start. Each fault comes with its mend; tell the user."},
		{operation: "journal.tail", hints: looks(), without: []string{"follow"},
			description: "Recorded events, oldest first. Use it to learn exactly what happened; filter, and keep limit small. To read on, pass the result's sequence as after.",
			help:        map[string]string{"taskId": "Only events of this task or graph."}},

		// Goals.
		{operation: "run", hints: drives(), needsOne: []string{"goal", "graph", "taskId"},
			description: "Carry a goal or a graph through plan, parallel work, checks, rework, integration and review; releases nothing. " +
				"Start with goal or graph, once. On WAIT_TIMEOUT it goes on: call again with only taskId, the result's graph.parentTaskId. " +
				"By stop.code: PLAN_READY, show the user the plan and ask, then task_graph_accept or task_graph_reject; READY_FOR_REVIEW, task_graph_diff; APPROVED, report; any other, tell the user stop.reason. Always tell them graph.caveats.",
			help: map[string]string{
				"taskId":    "The graph to rejoin. With goal, the ID for the new one (default: made from the goal).",
				"goal":      "What the user wants done, in full: the planner sees only this and the repository.",
				"yes":       "Accept the plan unseen. Only if the user said so.",
				"maxRounds": "Most rounds that a subtask gets to pass its checks, and apart from those, most reviews (default 3). Raise it only if the user agrees.",
				"excuse":    "Checks that already fail on the base; work that adds no failure to them goes through. Only if the user said so.",
			}},
		{operation: "task.graph-accept", hints: settles(),
			description: "Accept a goal's plan, once the user has seen it and agreed; starts nothing. Pass the planId that they saw: on STALE_PLAN, show the new plan and ask again. To edit it first, use task_graph_amend. Next: run with taskId."},
		{operation: "task.graph-reject", hints: Hints{Destructive: true},
			description: "Turn down a goal's plan for the user, with its planId. With feedback the planner is to try again, and next is run with taskId; without, the goal is stopped."},
		{operation: "check.list", hints: looks(),
			description: "The commands that every reported and integrated commit must pass, and suggested ones. Use it before run: with none, the runtime tests nothing. Only the user sets one, with \"coordinate-agents check add\" in their own terminal."},
		{operation: "check.run", hints: drives(),
			description: "Run failed checks again on the same commit, using no round. Use it only when the cause lay outside the work and is mended, never to try for a lucky pass. Next: run for a graph, task_diff for a task."},
		{operation: "report", hints: looks(),
			description: "A task's or graph's story as Markdown for a pull request: goal, plan, rounds, checks, review, time and tokens. Use it to tell the user what was done. After approval, stop: they release with \"coordinate-agents release approve ID\" in their own terminal."},

		// Tasks.
		{operation: "task.create", hints: adds(),
			description: "Record one piece of work for one agent; starts nothing. The spec is all that the implementer is told, so make it complete. Next: task_dispatch."},
		{operation: "task.dispatch", hints: drives(), without: []string{"shareCheckout"},
			description: "Start the implementer on a task that is new, resumed or has changes requested, and watch briefly. Next: task_wait, or task_diff if it is REVIEWING already.",
			help:        map[string]string{"sessionWaitMs": "Milliseconds to watch (default 10000); the work goes on."}},
		{operation: "task.wait", hints: looks(), defaults: map[string]string{"timeout": waitDefault},
			description: "Wait until a task is no longer being implemented or checked; use it instead of polling. timeout takes a unit, as in 20s. On WAIT_TIMEOUT the work goes on: call again, unless the hint says that it needs the user. Next: task_diff, or recover_inspect after a failure."},
		{operation: "task.status", hints: looks(),
			description: "A task's state, evidence, check results and next step, at once. A graph's ID gives the graph. To wait for a change, use task_wait."},
		{operation: "task.inspect", hints: looks(),
			description: "task_status with the task's latest events. Use it only when you need the history; journal_tail has the rest."},
		{operation: "task.list", hints: looks(),
			description: "Tasks, latest update first. Use it to find an ID; keep limit small. Next: task_status."},
		{operation: "task.diff", hints: looks(),
			description: "The files and patch that a task has committed. Read it before any review, instead of trusting the agent's summary. Next: task_review."},
		{operation: "task.review", hints: ends(),
			description: "Decide on a REVIEWING task after reading task_diff, with the commit that you read. Approval needs passed checks, is final, closes its session and releases nothing. After CHANGES_REQUESTED, next: task_dispatch."},
		{operation: "recover.inspect", hints: looks(),
			description: "The facts about a task or graph that failed or seems stuck: error, last output, session, executable. Use it before any retry. Next: mend the cause, then task_resume or task_graph_resume."},
		{operation: "task.resume", hints: settles(),
			description: "Make a failed or stopped task dispatchable again; starts nothing. Use it once the cause is mended, or after CHECK_FAILED to send the output back to the agent. Next: task_dispatch."},
		{operation: "task.stop", hints: ends(),
			description: "Stop a task and end its agent; its files and commits stay. Use it when the user wants the work halted. task_resume takes it up again."},

		// Graphs.
		{operation: "task.graph-validate", hints: looks(),
			description: "Check a graph of subtasks that you wrote for several agents; creates nothing. TASK_GRAPH_INVALID lists every fault. Next: run, or task_graph_create to go step by step.",
			help:        map[string]string{"graph": graphHelp, "intentMap": intentMapHelp}},
		{operation: "task.graph-create", hints: adds(),
			description: "Record a graph at the repository's HEAD; starts nothing. Next: task_graph_plan, then run or task_graph_advance."},
		{operation: "task.graph-plan", hints: looks(),
			description: "What the next wave would start, what waits and why, and the risks. Use it before starting agents, or to show a goal's plan again. Next: run, task_graph_advance or task_graph_run."},
		{operation: "task.graph-run", hints: drives(),
			description: "Start one wave of ready subtasks, each in its own worktree, and watch. ok is true even if one fails, so read outcomes. Next: task_graph_wait, then another wave or task_graph_integrate."},
		{operation: "task.graph-advance", hints: drives(),
			description: "Run up to maxWaves waves, stopping at the first problem; never retries or integrates. It starts no further wave once its watch is over, so for long work use run. Read stop.code: after COMPLETED, next is task_graph_integrate; after SUBTASKS_RUNNING, task_graph_wait."},
		{operation: "task.graph-dispatch", hints: drives(), needs: []string{"subtaskId"},
			description: "Start one READY subtask and watch it. Use it to pick the order yourself. Next: task_graph_wait."},
		{operation: "task.graph-wait", hints: looks(), defaults: map[string]string{"timeout": waitDefault},
			description: "Wait until nothing in a graph is running; use it instead of polling. timeout takes a unit, as in 20s. On WAIT_TIMEOUT the work goes on: call again, unless the hint says that it needs the user. Next: task_graph_diff if it is REVIEWING, else what graph.next says."},
		{operation: "task.graph-status", hints: looks(),
			description: "A graph's subtasks, frontier, check results, integration, reviews and next step, at once. To wait for a change, use task_graph_wait."},
		{operation: "task.graph-list", hints: looks(),
			description: "Graphs, latest update first. Use it to find an ID; keep limit small. Next: task_graph_status."},
		{operation: "task.graph-integrate", hints: settles(),
			description: "Bring the commits of a graph whose subtasks all succeeded onto one branch, and run the checks on it; the checkout is untouched. A conflict is left in its worktree: use task_graph_resolve, or resolve it there and pass continue. Next: task_graph_diff."},
		{operation: "task.graph-diff", hints: looks(),
			description: "The files and patch of an integrated graph, or of one subtask. Read it before any review. Next: task_graph_review."},
		{operation: "task.graph-review", hints: ends(),
			description: "Decide on the integrated commit after reading task_graph_diff, with the commit that you read. Approval needs passed checks, is final and releases nothing. Next: report, or task_graph_resume after CHANGES_REQUESTED."},

		// Mending a graph.
		{operation: "task.graph-amend", hints: Hints{Destructive: true},
			description: "Reassign, respecify, add or drop a subtask that is not running, or replace the whole graph. Use it when the plan was wrong, or to edit one before it is accepted. Next: task_graph_resume if that subtask had failed, then run.",
			help: map[string]string{
				"dependsOn": "New dependencies; [] for none.", "writeIntent": "New write-intent patterns; [] for none.",
				"graph": "The whole amended graph, in place of the other arguments.", "intentMap": "The whole amended intent map.",
			}},
		{operation: "task.graph-resolve", hints: drives(),
			description: "After INTEGRATION_CONFLICT, have an agent resolve it in a worktree of its own, and go on integrating. The result is checked and reviewed like any work. On WAIT_TIMEOUT it goes on: use task_graph_wait. Next: run with taskId.",
			help:        map[string]string{"subtaskId": "The subtask whose dependencies conflict (default: the integration, or the first such subtask)."}},
		{operation: "task.graph-recover", hints: settles(),
			description: "After a crash or restart, settle subtasks from the facts: accept a verified report, fail what was interrupted. Retries nothing. Next: task_graph_resume."},
		{operation: "task.graph-resume", hints: settles(),
			description: "Make failed, stopped or rejected subtasks, or a failed planner or reviewer, ready again, with their worktrees intact; starts nothing. Failed checks go back as feedback. Use it once the cause is mended. Next: run."},
		{operation: "task.graph-stop", hints: ends(),
			description: "Stop a graph or one subtask, ending its agents and keeping their work. Use it when the user wants the work halted. task_graph_resume takes it up again."},
		{operation: "task.graph-cleanup", hints: ends(),
			description: "Close a graph's sessions and remove its worktrees, skipping what runs. Branches stay, and uncommitted work is saved under savedRef. Use it last."},

		// Sessions.
		{operation: "session.open", hints: drives(),
			description: "Start an agent in a terminal in the checkout, or reuse a live one. Use it for a conversation; work that is to be verified and reviewed needs task_create. Next: session_write, session_read."},
		{operation: "session.list", hints: looks(),
			description: "Sessions, newest first. Use it to find an ID; keep limit small. Next: session_inspect."},
		{operation: "session.status", hints: looks(),
			description: "A session's state, without output. If needsInput is true, ask the user to run \"coordinate-agents session attach ID\"."},
		{operation: "session.inspect", hints: looks(),
			description: "A session with its latest output. Use it to see what an agent is doing; session_read gives more."},
		{operation: "session.read", hints: looks(),
			description: "A page of a session's output; pass nextCursor as cursor to read on. For a full-screen agent, screen is shorter and clearer."},
		// One agent must not approve what another asks permission for.
		{operation: "session.write", hints: drives(), without: []string{"answer", "questionId"},
			description: "Type a message into a session once its agent can take it. It cannot answer a permission dialog or other question on the screen: ask the user to run \"coordinate-agents session attach ID\". Next: session_read."},
		{operation: "session.close", hints: ends(),
			description: "End a session and every process that it started. Use it when a conversation is over; for a task's agent, use task_stop."},
	}
}
