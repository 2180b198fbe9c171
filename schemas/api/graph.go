package api

import "coordinate-agents/schemas"

// The kinds of a graph's records.
const (
	GraphKind       = "task-graph"
	IntegrationKind = "task-graph-integration"
	ReviewKind      = "task-graph-review"
)

// RecordVersion is the schemaVersion of every public record.
const RecordVersion = 1

// Graph is the record of a task graph.
type Graph struct {
	SchemaVersion  int                `json:"schemaVersion"`
	Kind           string             `json:"kind"`
	ID             schemas.TaskID     `json:"id"`
	ParentTaskID   schemas.TaskID     `json:"parentTaskId"`
	ParentTask     ParentRecord       `json:"parentTask"`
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
	Integration   *IntegrationRecord    `json:"integration"`
	Review        *schemas.GraphReview  `json:"review"`
	ReviewHistory []schemas.GraphReview `json:"reviewHistory"`
	Run           *Run                  `json:"run,omitzero"`
	Imported      *schemas.Imported     `json:"imported,omitzero"`
	// Goal is what the user asked for, where a planner made the graph.
	Goal     string            `json:"goal,omitzero"`
	Duties   []Duty            `json:"duties,omitempty"`
	Overlaps []schemas.Overlap `json:"overlaps,omitempty"`
	Release  *Release          `json:"release,omitzero"`
	// BaseChecks are those of BaseCommit, if any has failed there. Excused names those whose failures a person accepts.
	BaseChecks *schemas.CheckRun `json:"baseChecks,omitzero"`
	Excused    []string          `json:"excused,omitempty"`
	// Caveats say what green does not mean here: a change of the tests first, then excused, failing and flaky checks.
	Caveats []string `json:"caveats,omitempty"`
	// Next is the command that moves the graph on; null once it is final.
	Next schemas.Optional `json:"next"`
	// Actions are what a person can do with the graph now, beginning with Next if there is one.
	Actions []schemas.UserAction `json:"actions"`
	// ReasonCode is Reason for programs.
	ReasonCode schemas.Reason `json:"reasonCode"`
}

// ParentRecord is the goal that a graph's subtasks share. Its state, evidence and times are the graph's.
type ParentRecord struct {
	schemas.ParentTask
	State     schemas.GraphState `json:"state"`
	Status    schemas.GraphState `json:"status"`
	Reason    schemas.Optional   `json:"reason"`
	Evidence  []schemas.Evidence `json:"evidence"`
	CreatedAt schemas.Time       `json:"createdAt"`
	UpdatedAt schemas.Time       `json:"updatedAt"`
}

// Subtask is the record of one node of a graph.
type Subtask struct {
	ID           schemas.SubtaskID   `json:"id"`
	SubtaskID    schemas.SubtaskID   `json:"subtaskId"`
	ParentTaskID schemas.TaskID      `json:"parentTaskId"`
	Title        string              `json:"title"`
	DependsOn    []schemas.SubtaskID `json:"dependsOn"`
	Checks       []string            `json:"checks,omitzero"`
	schemas.Declarations
	State  schemas.SubtaskState `json:"state"`
	Status schemas.SubtaskState `json:"status"`
	Reason schemas.Optional     `json:"reason"`
	WorkRecord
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

// IntegrationRecord is the record of a graph's latest integration.
type IntegrationRecord struct {
	SchemaVersion int            `json:"schemaVersion"`
	Kind          string         `json:"kind"`
	ParentTaskID  schemas.TaskID `json:"parentTaskId"`
	schemas.Integration
	Status schemas.IntegrationState `json:"status"`
	// AppliedRefs are those of SourceRefs that it holds in full.
	AppliedRefs  []schemas.SourceRef `json:"appliedRefs"`
	WorktreePath string              `json:"worktreePath"`
	Branch       string              `json:"branch"`
	Ref          string              `json:"ref"`
	Cleanup      *Cleanup            `json:"cleanup"`
	// ReplacedRef holds what was on the branch before this integration.
	ReplacedRef string `json:"replacedRef,omitzero"`
	// SavedRef holds what was uncommitted when its worktree was last removed or replaced.
	SavedRef string `json:"savedRef,omitzero"`
	// Stale is true once a subtask has been reworked, added or dropped since.
	Stale     bool         `json:"stale"`
	CreatedAt schemas.Time `json:"createdAt"`
	UpdatedAt schemas.Time `json:"updatedAt"`
}

// Cleanup says that the integration's worktree is gone.
type Cleanup struct {
	RemovedAt schemas.Time `json:"removedAt"`
	SavedRef  string       `json:"savedRef,omitzero"`
}

// Source is one subtask's work, as an integration took it.
type Source struct {
	// Order counts from 1.
	Order int `json:"order"`
	schemas.SourceRef
	Implementer schemas.AgentID `json:"implementer"`
	Ref         string          `json:"ref"`
	// RefCommit is where Ref pointed. An integration is refused unless that is Commit.
	RefCommit schemas.Commit `json:"refCommit"`
}

// ReviewRecord is a decision just made. Its Reviewer is always set: for a decision
// that is not the run's own, to the agent that has the role in the graph.
type ReviewRecord struct {
	SchemaVersion int    `json:"schemaVersion"`
	Kind          string `json:"kind"`
	schemas.GraphReview
	IntegrationCommit schemas.Commit `json:"integrationCommit"`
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
	// Root is the checkout that the graph was created from.
	Root         string               `json:"root"`
	ParentTaskID schemas.TaskID       `json:"parentTaskId"`
	SubtaskID    schemas.SubtaskID    `json:"subtaskId"`
	Implementer  schemas.AgentID      `json:"implementer"`
	State        schemas.SubtaskState `json:"state"`
	// CompletionEvidence is the accepted report of a subtask that has succeeded.
	CompletionEvidence *EvidenceRef `json:"completionEvidence"`
	// Session is its latest, and SessionOwned true if that was last given this subtask.
	Session        *SessionFacts  `json:"session"`
	SessionOwned   bool           `json:"sessionOwned"`
	Classification Classification `json:"classification"`
	Recoverable    bool           `json:"recoverable"`
	SessionHealthy bool           `json:"sessionHealthy"`
	Worktree       *WorktreeFacts `json:"worktree"`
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

// EvidenceRef names one entry of a subtask's evidence.
type EvidenceRef struct {
	Type          string         `json:"type"`
	ID            string         `json:"id"`
	RelatedCommit schemas.Commit `json:"relatedCommit"`
}

// SessionFacts describe a session as the journal knows it.
type SessionFacts struct {
	ID    schemas.SessionID    `json:"id"`
	State schemas.SessionState `json:"state"`
}

// Duty is the record of planning, resolving or reviewing. Its Implementer is the agent that does it.
type Duty struct {
	ID    schemas.SubtaskID    `json:"id"`
	Role  schemas.Role         `json:"role"`
	State schemas.SubtaskState `json:"state"`
	// Commit is what the agent is given to read or to build on.
	Commit schemas.Commit `json:"commit"`
	WorkRecord
}
