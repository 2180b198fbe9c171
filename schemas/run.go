package schemas

// Run says whether the daemon is carrying a graph forward by itself.
type Run struct {
	Active    bool  `json:"active"`
	StartedAt Time  `json:"startedAt"`
	Stop      *Stop `json:"stop"`
	RunTerms
}

// Who reviews a run's result.
const (
	ReviewByHuman = "human"
	ReviewByAgent = "agent"
)

// RunTerms say how far a run goes by itself. Whoever rejoins it finds them as they were.
type RunTerms struct {
	Review string `json:"review,omitzero"`
	// Reviewer, if set, reviews in place of the graph's own.
	Reviewer AgentID `json:"reviewer,omitzero"`
	// MaxRounds bounds the rounds that the run gives a subtask, and the reviews that it asks for.
	MaxRounds int       `json:"maxRounds,omitzero"`
	MaxTime   TimeLimit `json:"maxTime,omitzero"`
	Deadline  Time      `json:"deadline,omitzero"`
	// AcceptPlan is true if a plan is accepted as soon as it is proposed.
	AcceptPlan bool `json:"acceptPlan,omitzero"`
	NoReminder bool `json:"noReminder,omitzero"`
}

// StopCode says why "run" or "graph advance" came to rest.
type StopCode string

// The stop codes.
const (
	StopCompleted           StopCode = "COMPLETED"
	StopMaxWaves            StopCode = "MAX_WAVES_REACHED"
	StopWriteIntent         StopCode = "WRITE_INTENT_CONFLICT"
	StopWaveFailed          StopCode = "WAVE_FAILED"
	StopSubtaskFailed       StopCode = "SUBTASK_FAILED"
	StopSubtaskBlocked      StopCode = "SUBTASK_BLOCKED"
	StopSubtaskStopped      StopCode = "SUBTASK_STOPPED"
	StopSubtasksRunning     StopCode = "SUBTASKS_RUNNING"
	StopGraphStopped        StopCode = "GRAPH_STOPPED"
	StopIntegrationConflict StopCode = "INTEGRATION_CONFLICT"
	StopIntegrationFailed   StopCode = "INTEGRATION_FAILED"
	StopChangesRequested    StopCode = "CHANGES_REQUESTED"
	StopNoEligibleWork      StopCode = "NO_ELIGIBLE_WORK"
	StopReadyForReview      StopCode = "READY_FOR_REVIEW"
	StopApproved            StopCode = "APPROVED"
	StopPaused              StopCode = "PAUSED"
	StopPlanReady           StopCode = "PLAN_READY"
	StopPlanningFailed      StopCode = "PLANNING_FAILED"
	StopCheckFailed         StopCode = "CHECK_FAILED"
	StopReviewFailed        StopCode = "REVIEW_FAILED"
	StopMaxRounds           StopCode = "MAX_ROUNDS_REACHED"
	StopMaxTime             StopCode = "MAX_TIME_REACHED"
)

// Stop is why, and over which subtasks, a run or an advance came to rest.
type Stop struct {
	Code       StopCode    `json:"code"`
	Reason     string      `json:"reason"`
	WaveNumber int         `json:"waveNumber"`
	SubtaskIDs []SubtaskID `json:"subtaskIds"`
	Next       Optional    `json:"next"`
}

// RunInput carries a goal, or a new or existing graph, as far as it can go by itself.
type RunInput struct {
	TaskID    TaskID    `json:"taskId,omitzero" flag:"id" cli:"id" help:"A graph to go on with (default: the latest one still open), or the ID for a new goal."`
	Goal      *string   `json:"goal,omitzero" cli:"words,text" help:"What you want done, in your own words. A planner makes the graph."`
	Graph     *Document `json:"graph,omitzero" flag:"input" help:"Create this task graph and run it; - is standard input."`
	IntentMap *Document `json:"intentMap,omitzero" help:"Intent map for the new graph."`
	Review    string    `json:"review,omitzero" help:"Who reviews the result: agent (the default for a goal) or human (the default for a graph)."`

	Yes         bool      `json:"yes,omitzero" help:"Accept the plan without showing it first."`
	Planner     AgentID   `json:"planner,omitzero" help:"Agent that plans a goal (default: the workflow's)."`
	Implementer AgentID   `json:"implementer,omitzero" help:"Agent that the planner is to give the subtasks to (default: the workflow's)."`
	Reviewer    AgentID   `json:"reviewer,omitzero" help:"Agent that reviews (default: the graph's, or the workflow's)."`
	MaxRounds   *int      `json:"maxRounds,omitzero" help:"Most rounds that a subtask gets for failed checks and requested changes (default 3)."`
	MaxTime     TimeLimit `json:"maxTime,omitzero" help:"Stop everything after this long, such as 2h, or none (default: 8h for a goal, none for a graph)."`
	Remind      *bool     `json:"remind,omitzero" flag:"remind,reminder" help:"Remind an agent once if it ends its turn without reporting (default true)."`
	Watch
}

// RunResult is a graph, and why its run came to rest.
type RunResult struct {
	Graph Graph `json:"graph"`
	Stop  Stop  `json:"stop"`
	// Plan is set when the run has stopped at one, to be accepted.
	Plan *Plan `json:"plan,omitzero"`
}
