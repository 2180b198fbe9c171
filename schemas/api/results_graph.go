package api

import (
	"slices"

	"coordinate-agents/schemas"
)

// GraphResult is a graph with its frontier.
type GraphResult struct {
	// GraphID and ParentTaskID are both the graph's ID.
	GraphID      schemas.TaskID `json:"graphId"`
	ParentTaskID schemas.TaskID `json:"parentTaskId"`
	BaseCommit   schemas.Commit `json:"baseCommit"`
	Graph        Graph          `json:"graph"`
	Frontier     Frontier       `json:"frontier"`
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
	Valid        bool               `json:"valid"`
	SideEffects  bool               `json:"sideEffects"`
	ParentTaskID schemas.TaskID     `json:"parentTaskId"`
	SubtaskCount int                `json:"subtaskCount"`
	Graph        schemas.GraphSpec  `json:"graph"`
	IntentMap    *schemas.IntentMap `json:"intentMap,omitzero"`
}

// GraphPlanResult is the next wave's plan.
type GraphPlanResult struct {
	GraphID      schemas.TaskID `json:"graphId"`
	ParentTaskID schemas.TaskID `json:"parentTaskId"`
	Plan         Plan           `json:"plan"`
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
	Selected []schemas.SubtaskID `json:"selected"`
	Outcomes []WaveOutcome       `json:"outcomes"`
	Summary  WaveSummary         `json:"summary"`
}

// WaveOutcome is what came of one subtask in a wave.
type WaveOutcome struct {
	OK                   bool                 `json:"ok"`
	SubtaskID            schemas.SubtaskID    `json:"subtaskId"`
	State                schemas.SubtaskState `json:"state"`
	Evidence             []schemas.Evidence   `json:"evidence"`
	ImplementationCommit schemas.Commit       `json:"implementationCommit"`
	SessionID            schemas.SessionID    `json:"sessionId"`
	WorktreePath         schemas.Optional     `json:"worktreePath"`
	Error                *schemas.Error       `json:"error,omitzero"`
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
	MaxWaves      int               `json:"maxWaves"`
	Boundaries    AdvanceBoundaries `json:"boundaries"`
	WavesExecuted int               `json:"wavesExecuted"`
	Waves         []NumberedWave    `json:"waves"`
	FinalPlan     Plan              `json:"finalPlan"`
	Stop          schemas.Stop      `json:"stop"`
	GraphResult
}

// AdvanceBoundaries name what an advance never does, and so are all false.
type AdvanceBoundaries struct {
	AutomaticRetry      bool `json:"automaticRetry"`
	RecursiveDispatch   bool `json:"recursiveDispatch"`
	MutatesDependencies bool `json:"mutatesDependencies"`
	Integrates          bool `json:"integrates"`
	Reviews             bool `json:"reviews"`
	AuthorizesRelease   bool `json:"authorizesRelease"`
}

// GraphRecoveryResult is what recover, resume, stop or cleanup did.
type GraphRecoveryResult struct {
	Outcomes       []RecoveryOutcome `json:"outcomes"`
	AutomaticRetry bool              `json:"automaticRetry"`
	// Recovery has the facts, as they are afterwards, of each subtask among the outcomes.
	Recovery []Recovery `json:"recovery"`
	// Cleanup has an entry for each outcome of "graph cleanup".
	Cleanup []CleanupOutcome `json:"cleanup,omitempty"`
	GraphResult
}

// CleanupOutcome is what remains of one worktree and its session.
type CleanupOutcome struct {
	SubtaskID schemas.SubtaskID `json:"subtaskId"`
	Worktree  *WorktreeFacts    `json:"worktree"`
	Session   *SessionFacts     `json:"session"`
	Status    CleanupStatus     `json:"status"`
}

// CleanupStatus says whether anything is left to clean up.
type CleanupStatus string

// The statuses of a cleanup.
const (
	CleanupCleaned CleanupStatus = "CLEANED"
	// CleanupSkipped is work that is still running.
	CleanupSkipped CleanupStatus = "SKIPPED"
	CleanupFailed  CleanupStatus = "FAILED"
)

// RecoveryOutcome is what was done to one subtask, or to the integration.
type RecoveryOutcome struct {
	SubtaskID      schemas.SubtaskID `json:"subtaskId"`
	State          string            `json:"state"`
	Classification Classification    `json:"classification,omitzero"`
	Action         Action            `json:"action"`
	Changed        bool              `json:"changed"`
	SavedRef       string            `json:"savedRef,omitzero"`
	Error          *schemas.Error    `json:"error,omitzero"`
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
	Sources     []Source          `json:"sources"`
	Integration IntegrationRecord `json:"integration"`
	GraphResult
}

// GraphReviewResult is a graph with the decision just made, and the integration that it is about.
type GraphReviewResult struct {
	Decision    schemas.Decision   `json:"decision"`
	Review      ReviewRecord       `json:"review"`
	Integration *IntegrationRecord `json:"integration"`
	GraphResult
}

// ProposeResult says what became of a planner's graph.
type ProposeResult struct {
	TaskID       schemas.TaskID `json:"taskId"`
	Round        int            `json:"round"`
	SubtaskCount int            `json:"subtaskCount"`
}

// VerdictResult is a reviewer's decision as it was recorded.
type VerdictResult struct {
	TaskID schemas.TaskID      `json:"taskId"`
	Review schemas.GraphReview `json:"review"`
}

// AccountResult tells the story of a task or graph, for a pull request.
type AccountResult struct {
	TaskID   schemas.TaskID `json:"taskId"`
	Markdown string         `json:"markdown"`
	// SharedChanges are the user's own affair, and so not in the Markdown.
	SharedChanges
}

// Progress is a light view of a graph or task, sent to a client that watches it.
type Progress struct {
	TaskID      schemas.TaskID           `json:"taskId"`
	Title       string                   `json:"title"`
	Subtasks    []ProgressRow            `json:"subtasks"`
	Integration schemas.IntegrationState `json:"integration,omitzero"`
	Attention   []Attention              `json:"attention,omitempty"`
	// Duties are the planner's, the resolver's and the reviewer's rows, once they have any.
	Duties []ProgressRow `json:"duties,omitempty"`
	// Checking is true while the integration's checks, or a single task's, are due or run.
	Checking bool `json:"checking,omitzero"`
	// Terms are set while a run is in charge.
	Terms    schemas.RunTerms `json:"terms,omitzero"`
	Warnings []string         `json:"warnings,omitempty"`
	// Silent is true when the user has turned the bell off.
	Silent bool `json:"silent,omitzero"`
	// Note is a line of a worker's or of init's, which watch no task.
	Note string `json:"note,omitzero"`
}

// Equal reports whether two views show the same.
func (p Progress) Equal(other Progress) bool {
	return p.TaskID == other.TaskID && p.Title == other.Title && p.Integration == other.Integration &&
		slices.Equal(p.Subtasks, other.Subtasks) && slices.EqualFunc(p.Attention, other.Attention, Attention.Equal) &&
		slices.Equal(p.Duties, other.Duties) && p.Checking == other.Checking && p.Terms == other.Terms && slices.Equal(p.Warnings, other.Warnings)
}

// ProgressRow is one subtask in a Progress.
type ProgressRow struct {
	ID     schemas.SubtaskID    `json:"id"`
	Agent  schemas.AgentID      `json:"agent"`
	State  schemas.SubtaskState `json:"state"`
	Reason string               `json:"reason,omitzero"`
	Round  int                  `json:"round,omitzero"`
	// Checking is true while the checks of its report are due or run.
	Checking   bool                  `json:"checking,omitzero"`
	SessionID  schemas.SessionID     `json:"sessionId,omitzero"`
	Attention  schemas.AttentionKind `json:"attention,omitzero"`
	Commit     schemas.Commit        `json:"commit,omitzero"`
	StartedAt  schemas.Time          `json:"startedAt,omitzero"`
	FinishedAt schemas.Time          `json:"finishedAt,omitzero"`
	Worker     schemas.WorkerID      `json:"worker,omitzero"`
}
