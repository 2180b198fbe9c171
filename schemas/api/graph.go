package api

import "coordinate-agents/schemas"

// GraphKind is the kind of every graph record.
const GraphKind = "task-graph"

// Graph is the record of a task graph.
type Graph struct {
	SchemaVersion  int                `json:"schemaVersion"`
	Kind           string             `json:"kind"`
	ID             schemas.TaskID     `json:"id"`
	ParentTaskID   schemas.TaskID     `json:"parentTaskId"`
	ParentTask     schemas.ParentTask `json:"parentTask"`
	State          schemas.GraphState `json:"state"`
	Status         schemas.GraphState `json:"status"`
	Reason         schemas.Optional   `json:"reason"`
	Evidence       []schemas.Evidence `json:"evidence"`
	MaxConcurrency int                `json:"maxConcurrency"`
	BaseMode       schemas.BaseMode   `json:"baseMode"`
	BaseCommit     schemas.Commit     `json:"baseCommit"`
	IntentMap      *schemas.IntentMap `json:"intentMap,omitzero"`
	CreatedAt      schemas.Time       `json:"createdAt"`
	UpdatedAt      schemas.Time       `json:"updatedAt"`
	// PlanID names a goal's plan while that waits for a decision.
	PlanID string `json:"planId,omitzero"`
	// Subtasks are sorted by ID.
	Subtasks      []Subtask             `json:"subtasks"`
	Frontier      Frontier              `json:"frontier"`
	Integration   *schemas.Integration  `json:"integration"`
	Review        *schemas.GraphReview  `json:"review"`
	ReviewHistory []schemas.GraphReview `json:"reviewHistory"`
	Run           *Run                  `json:"run,omitzero"`
	Imported      *schemas.Imported     `json:"imported,omitzero"`
	// Goal is what the user asked for, where a planner made the graph.
	Goal     string            `json:"goal,omitzero"`
	Duties   []Duty            `json:"duties,omitempty"`
	Overlaps []schemas.Overlap `json:"overlaps,omitempty"`
	Release  *Release          `json:"release,omitzero"`
	// Next is the command that moves the graph on; null once it is final.
	Next schemas.Optional `json:"next"`
	// Actions are what a person can do with the graph now, beginning with Next if there is one.
	Actions []schemas.UserAction `json:"actions"`
	// ReasonCode is Reason for programs.
	ReasonCode schemas.Reason `json:"reasonCode"`
}

// Subtask is the record of one node of a graph.
type Subtask struct {
	ID           schemas.SubtaskID    `json:"id"`
	SubtaskID    schemas.SubtaskID    `json:"subtaskId"`
	ParentTaskID schemas.TaskID       `json:"parentTaskId"`
	Title        string               `json:"title"`
	DependsOn    []schemas.SubtaskID  `json:"dependsOn"`
	Checks       []string             `json:"checks,omitzero"`
	State        schemas.SubtaskState `json:"state"`
	Status       schemas.SubtaskState `json:"status"`
	Reason       schemas.Optional     `json:"reason"`
	schemas.Work
	// BaseCommit is the commit that the subtask's own changes sit on.
	BaseCommit schemas.Commit      `json:"baseCommit"`
	ScopeAudit *schemas.ScopeAudit `json:"scopeAudit"`
	NeedsInput bool                `json:"needsInput"`
	Next       schemas.Optional    `json:"next"`
	// Actions are what a person can do with the subtask now, beginning with Next if there is one.
	Actions []schemas.UserAction `json:"actions"`
}

// Frontier sorts a graph's subtasks by what can happen to them next.
type Frontier struct {
	Ready            []schemas.SubtaskID `json:"ready"`
	Waiting          []schemas.SubtaskID `json:"waiting"`
	Blocked          []schemas.SubtaskID `json:"blocked"`
	Running          []schemas.SubtaskID `json:"running"`
	Succeeded        []schemas.SubtaskID `json:"succeeded"`
	Failed           []schemas.SubtaskID `json:"failed"`
	Stopped          []schemas.SubtaskID `json:"stopped"`
	Eligible         []schemas.SubtaskID `json:"eligible"`
	CapacityLimited  []schemas.SubtaskID `json:"capacityLimited"`
	ConflictDeferred []schemas.SubtaskID `json:"conflictDeferred"`
	Capacity
	Reasons map[schemas.SubtaskID]string `json:"reasons"`
}

// Capacity counts a graph's slots.
type Capacity struct {
	MaxConcurrency int `json:"maxConcurrency"`
	RunningCount   int `json:"runningCount"`
	AvailableSlots int `json:"availableSlots"`
}

// Classification is what the facts say of a subtask, for recovery.
type Classification string

// The classifications. A subtask that has not started is "pending".
const (
	ClassPending             Classification = "pending"
	ClassRunning             Classification = "running"
	ClassCompleted           Classification = "completed"
	ClassCompletedUnverified Classification = "completed-unverified"
	ClassInterrupted         Classification = "interrupted"
	ClassFailed              Classification = "failed"
	ClassStopped             Classification = "stopped"
	ClassBlocked             Classification = "blocked"
)

// Recovery holds the facts that decide how a subtask can go on.
type Recovery struct {
	SubtaskID      schemas.SubtaskID `json:"subtaskId"`
	Classification Classification    `json:"classification"`
	Recoverable    bool              `json:"recoverable"`
	SessionHealthy bool              `json:"sessionHealthy"`
	Worktree       *WorktreeFacts    `json:"worktree"`
	// UnreportedCommit is work on the branch that no accepted report covers.
	UnreportedCommit schemas.Commit `json:"unreportedCommit,omitzero"`
}

// WorktreeFacts describe a worktree as the journal knows it.
type WorktreeFacts struct {
	Path     string `json:"path"`
	Branch   string `json:"branch"`
	Exists   bool   `json:"exists"`
	SavedRef string `json:"savedRef,omitzero"`
}
