package schemas

// These events hold what the Node program's files said. None of it was witnessed
// or verified here, and the records that they make say so.

// Origin names the file that an event comes from, within .agent-bus.
type Origin struct {
	Source string `json:"source"`
}

// Imported marks a record that comes from the Node program.
type Imported struct {
	Origin
	// Status is the one that it had there.
	Status string `json:"status"`
}

// ImportedWork is a task or subtask as far as implementing it goes.
type ImportedWork struct {
	// Status is a task's status or a subtask's state, and none in which an agent is at work.
	Status     string         `json:"status"`
	Record     ImportedRecord `json:"record"`
	BaseCommit Commit         `json:"baseCommit,omitzero"`
	ImportedWorktree
}

// ImportedRecord is imported work as the journal's format has it. Nothing reads its
// own two fields, since ImportedWorktree says where the work is.
type ImportedRecord struct {
	Work
	WorktreePath Optional `json:"worktreePath"`
	Branch       Optional `json:"branch"`
}

// ImportedIntegration is an imported integration as the journal's format has it. Its own fields are always empty.
type ImportedIntegration struct {
	Integration
	WorktreePath string `json:"worktreePath"`
	Branch       string `json:"branch"`
	Cleanup      Raw    `json:"cleanup"`
	Stale        bool   `json:"stale"`
}

// ImportedWorktree is set where the Node program's branch, or its worktree too, has been taken over.
type ImportedWorktree struct {
	Path    string `json:"path,omitzero"`
	Branch  string `json:"branch,omitzero"`
	Present bool   `json:"present,omitzero"`
}

// TaskImported begins a single task with its past.
type TaskImported struct {
	Imported
	Task    TaskCreated  `json:"task"`
	Work    ImportedWork `json:"work"`
	Reviews []TaskReview `json:"reviews"`
}

// TaskGraphImported begins a graph with its past.
type TaskGraphImported struct {
	Imported
	Graph     TaskGraphCreated           `json:"graph"`
	CreatedAt Time                       `json:"createdAt"`
	UpdatedAt Time                       `json:"updatedAt"`
	Subtasks  map[SubtaskID]ImportedWork `json:"subtasks"`
	// Integration is set if one had succeeded, and Review if that had been decided on.
	Integration         *ImportedIntegration `json:"integration,omitzero"`
	IntegrationWorktree ImportedWorktree     `json:"integrationWorktree,omitzero"`
	Review              *GraphReview         `json:"review,omitzero"`
	Reviews             []GraphReview        `json:"reviews"`
}

// MessageImported puts a message in its inbox, at the stage that it had reached.
type MessageImported struct {
	Origin
	Message ImportedMessage `json:"message"`
}

// ImportedMessage is a letter as it lay in an inbox of the Node program.
type ImportedMessage struct {
	ID MessageID `json:"id"`
	Letter
	CreatedAt Time         `json:"createdAt"`
	Stage     MessageStage `json:"stage"`
	// Lease is set while the stage is processing.
	Lease *Lease `json:"lease,omitzero"`
	// Imported is always true.
	Imported bool `json:"imported,omitzero"`
}

// AgentStateImported gives an agent that has had no state its last one.
type AgentStateImported struct {
	Origin
	State AgentRecord `json:"state"`
}

// ImportSkipped records that a file has been named as one that cannot be imported.
type ImportSkipped struct {
	Origin
	Reason string `json:"reason"`
}
