package schemas

import "slices"

// GraphResult is a graph with its frontier.
type GraphResult struct {
	Graph    Graph    `json:"graph"`
	Frontier Frontier `json:"frontier"`
}

// GraphStatusResult adds what a person needs to judge and recover a graph.
type GraphStatusResult struct {
	GraphResult
	IntentCoverage IntentCoverage `json:"intentCoverage"`
	Recovery       []Recovery     `json:"recovery"`
}

// GraphInspectResult adds the graph's history.
type GraphInspectResult struct {
	GraphStatusResult
	History
	SharedChanges
}

// GraphListResult is a page of graphs, latest update first.
type GraphListResult struct {
	Graphs []Graph `json:"graphs"`
	Total  int     `json:"total"`
}

// GraphValidateResult says that a graph could be created.
type GraphValidateResult struct {
	Validation Validation `json:"validation"`
}

// Validation is a valid graph in its normal form.
type Validation struct {
	Valid        bool       `json:"valid"`
	SideEffects  bool       `json:"sideEffects"`
	ParentTaskID TaskID     `json:"parentTaskId"`
	SubtaskCount int        `json:"subtaskCount"`
	Graph        GraphSpec  `json:"graph"`
	IntentMap    *IntentMap `json:"intentMap,omitzero"`
}

// GraphPlanResult is the next wave's plan.
type GraphPlanResult struct {
	ParentTaskID TaskID `json:"parentTaskId"`
	Plan         Plan   `json:"plan"`
	// PlanID is the graph's.
	PlanID string `json:"planId,omitzero"`
}

// GraphDispatchResult is a graph with the subtask just dispatched.
type GraphDispatchResult struct {
	GraphResult
	Subtask Subtask `json:"subtask"`
}

// Wave is what came of starting a plan's eligible subtasks together.
type Wave struct {
	Selected []SubtaskID   `json:"selected"`
	Outcomes []WaveOutcome `json:"outcomes"`
	Summary  WaveSummary   `json:"summary"`
}

// WaveOutcome is what came of one subtask in a wave.
type WaveOutcome struct {
	OK                   bool         `json:"ok"`
	SubtaskID            SubtaskID    `json:"subtaskId"`
	State                SubtaskState `json:"state"`
	Evidence             []Evidence   `json:"evidence"`
	ImplementationCommit Commit       `json:"implementationCommit"`
	SessionID            SessionID    `json:"sessionId"`
	WorktreePath         Optional     `json:"worktreePath"`
	Error                *Error       `json:"error,omitzero"`
}

// WaveSummary counts a wave's outcomes.
type WaveSummary struct {
	Selected  int `json:"selected"`
	Succeeded int `json:"succeeded"`
	Running   int `json:"running"`
	Failed    int `json:"failed"`
}

// GraphRunResult is one wave.
type GraphRunResult struct {
	InitialPlan Plan `json:"initialPlan"`
	Wave
	GraphResult
}

// NumberedWave is one wave of an advance.
type NumberedWave struct {
	WaveNumber int  `json:"waveNumber"`
	Plan       Plan `json:"plan"`
	Wave
}

// GraphAdvanceResult is the waves that ran, and why no more did.
type GraphAdvanceResult struct {
	WavesExecuted int            `json:"wavesExecuted"`
	Waves         []NumberedWave `json:"waves"`
	FinalPlan     Plan           `json:"finalPlan"`
	Stop          Stop           `json:"stop"`
	GraphResult
}

// GraphRecoveryResult is what recover, resume, stop or cleanup did.
type GraphRecoveryResult struct {
	Outcomes       []RecoveryOutcome `json:"outcomes"`
	AutomaticRetry bool              `json:"automaticRetry"`
	GraphResult
}

// RecoveryOutcome is what was done to one subtask, or to the integration.
type RecoveryOutcome struct {
	SubtaskID      SubtaskID      `json:"subtaskId"`
	State          string         `json:"state"`
	Classification Classification `json:"classification,omitzero"`
	Action         Action         `json:"action"`
	Changed        bool           `json:"changed"`
	SavedRef       string         `json:"savedRef,omitzero"`
	Error          *Error         `json:"error,omitzero"`
}

// Action names what a RecoveryOutcome did.
type Action string

// The actions.
const (
	ActionNone           Action = "none"
	ActionKeptSession    Action = "kept-session"
	ActionAcceptedReport Action = "accepted-report"
	ActionMarkedFailed   Action = "marked-failed"
	ActionResumed        Action = "resumed"
	ActionReopened       Action = "reopened"
	ActionStopped        Action = "stopped"
	ActionCleaned        Action = "cleaned"
	ActionSkippedRunning Action = "skipped-running"
	ActionRefused        Action = "refused"
)

// GraphIntegrateResult is a graph with its integration.
type GraphIntegrateResult struct {
	Graph       Graph       `json:"graph"`
	Integration Integration `json:"integration"`
}

// GraphReviewResult is a graph with the decision just made.
type GraphReviewResult struct {
	Graph  Graph       `json:"graph"`
	Review GraphReview `json:"review"`
}

// ProposeResult says what became of a planner's graph.
type ProposeResult struct {
	TaskID       TaskID `json:"taskId"`
	Round        int    `json:"round"`
	SubtaskCount int    `json:"subtaskCount"`
}

// VerdictResult is a reviewer's decision as it was recorded.
type VerdictResult struct {
	TaskID TaskID      `json:"taskId"`
	Review GraphReview `json:"review"`
}

// AccountResult tells the story of a task or graph, for a pull request.
type AccountResult struct {
	TaskID   TaskID `json:"taskId"`
	Markdown string `json:"markdown"`
	// SharedChanges are the user's own affair, and so not in the Markdown.
	SharedChanges
}

// Progress is a light view of a graph or task, sent to a client that watches it.
type Progress struct {
	TaskID      TaskID           `json:"taskId"`
	Title       string           `json:"title"`
	Subtasks    []ProgressRow    `json:"subtasks"`
	Integration IntegrationState `json:"integration,omitzero"`
	Attention   []Attention      `json:"attention,omitempty"`
	// Duties are the planner's, the resolver's and the reviewer's rows, once they have any.
	Duties []ProgressRow `json:"duties,omitempty"`
	// Checking is true while the integration's checks, or a single task's, are due or run.
	Checking bool `json:"checking,omitzero"`
	// Terms are set while a run is in charge.
	Terms    RunTerms `json:"terms,omitzero"`
	Warnings []string `json:"warnings,omitempty"`
	// Silent is true when the user has turned the bell off.
	Silent bool `json:"silent,omitzero"`
	// Note is a line of a worker's, which watches no task.
	Note string `json:"note,omitzero"`
}

// Equal reports whether two views show the same.
func (p Progress) Equal(other Progress) bool {
	return p.TaskID == other.TaskID && p.Title == other.Title && p.Integration == other.Integration &&
		slices.Equal(p.Subtasks, other.Subtasks) && slices.Equal(p.Attention, other.Attention) &&
		slices.Equal(p.Duties, other.Duties) && p.Checking == other.Checking && p.Terms == other.Terms && slices.Equal(p.Warnings, other.Warnings)
}

// ProgressRow is one subtask in a Progress.
type ProgressRow struct {
	ID     SubtaskID    `json:"id"`
	Agent  AgentID      `json:"agent"`
	State  SubtaskState `json:"state"`
	Reason string       `json:"reason,omitzero"`
	Round  int          `json:"round,omitzero"`
	// Checking is true while the checks of its report are due or run.
	Checking   bool          `json:"checking,omitzero"`
	SessionID  SessionID     `json:"sessionId,omitzero"`
	Attention  AttentionKind `json:"attention,omitzero"`
	Commit     Commit        `json:"commit,omitzero"`
	StartedAt  Time          `json:"startedAt,omitzero"`
	FinishedAt Time          `json:"finishedAt,omitzero"`
	Worker     WorkerID      `json:"worker,omitzero"`
}
