package schemas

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
	StopBaseCheckFailed     StopCode = "BASE_CHECK_FAILED"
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
