package api

import "coordinate-agents/schemas"

// Task is the record of a single task.
type Task struct {
	SchemaVersion int `json:"schemaVersion"`
	// Kind is "task-graph" where the record sums up a graph's parent task.
	Kind     string             `json:"kind,omitzero"`
	ID       schemas.TaskID     `json:"id"`
	Title    string             `json:"title"`
	Status   schemas.TaskStatus `json:"status"`
	Planner  schemas.AgentID    `json:"planner"`
	Reviewer schemas.AgentID    `json:"reviewer"`
	WorkRecord
	BaseCommit            schemas.Commit       `json:"baseCommit"`
	ImplementationMessage *MessageRef          `json:"implementationMessage,omitzero"`
	ReviewDecision        schemas.Decision     `json:"reviewDecision,omitzero"`
	ReviewFeedback        *string              `json:"reviewFeedback,omitzero"`
	ReviewHistory         []schemas.TaskReview `json:"reviewHistory,omitempty"`
	Imported              *schemas.Imported    `json:"imported,omitzero"`
	Release               *Release             `json:"release,omitzero"`
	// Caveats are as for a graph.
	Caveats []string `json:"caveats,omitempty"`
	// Next is the command that moves the task on; null once it is final.
	Next schemas.Optional `json:"next"`
	// Actions are what a person can do with the task now, beginning with Next if there is one.
	Actions []schemas.UserAction `json:"actions"`
}

// WorkRecord is what the records of a task, a subtask and a duty have in common.
type WorkRecord struct {
	schemas.Work
	WorktreePath schemas.Optional `json:"worktreePath"`
	Branch       schemas.Optional `json:"branch"`
	// SavedRef holds what was uncommitted when the worktree was last removed.
	SavedRef string `json:"savedRef,omitzero"`
	// WorktreeRemoved is true once WorktreePath has been cleaned up.
	WorktreeRemoved bool `json:"worktreeRemoved,omitzero"`
	// Attention is set while the agent at work waits for a person: needs-input or no-report.
	Attention schemas.AttentionKind `json:"attention,omitzero"`
}

// MessageRef identifies the report that completed a round.
type MessageRef struct {
	ID   string          `json:"id"`
	Type string          `json:"type"`
	From schemas.AgentID `json:"from"`
	To   schemas.AgentID `json:"to"`
}

// FileChange is one file of a diff. Status is added, modified, deleted,
// renamed, copied or type-changed.
type FileChange struct {
	Path    string `json:"path"`
	Status  string `json:"status"`
	OldPath string `json:"oldPath,omitzero"`
	// EscapedPath and EscapedOldPath are set for a name that is not UTF-8, and have
	// each stray byte as \xNN. In JSON, only they tell such names apart.
	EscapedPath    string `json:"escapedPath,omitzero"`
	EscapedOldPath string `json:"escapedOldPath,omitzero"`
	// Additions and Deletions count lines, of which a binary file has none.
	Additions int  `json:"additions,omitzero"`
	Deletions int  `json:"deletions,omitzero"`
	Binary    bool `json:"binary,omitzero"`
	Submodule bool `json:"submodule,omitzero"`
}
