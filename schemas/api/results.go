package api

import "coordinate-agents/schemas"

// A door adds ok, command and root to a result to make its envelope.

// TaskResult is one task. For a graph's ID, Task sums up the parent task and
// the graph comes with it.
type TaskResult struct {
	Task Task `json:"task"`
	*GraphStatusResult
}

// TaskInspectResult adds the task's history.
type TaskInspectResult struct {
	TaskResult
	History
	SharedChanges
}

// History is the latest events of a task or graph, oldest first.
type History struct {
	Events []schemas.Event `json:"events"`
	// EarlierEvents is true when some were left out; "journal tail --task" pages through all.
	EarlierEvents bool `json:"earlierEvents"`
}

// TaskCreateResult is a new task.
type TaskCreateResult struct {
	Task     Task          `json:"task"`
	Adapters []AdapterInfo `json:"adapters"`
}

// TaskListResult is a page of tasks, latest update first.
type TaskListResult struct {
	Tasks []Task `json:"tasks"`
	Total int    `json:"total"`
}

// TaskDispatchResult is a task with the session that took it.
type TaskDispatchResult struct {
	Task Task `json:"task"`
	// Session is null for an agent that works from the bus, and while the set-up command runs.
	Session   *DispatchSession `json:"session"`
	Workflow  schemas.Workflow `json:"workflow"`
	Agent     DispatchAgent    `json:"agent"`
	Transport Transport        `json:"transport"`
	Launch    Launch           `json:"launch"`
	Adapters  []AdapterInfo    `json:"adapters"`
}

// DispatchSession is a session, and whether it ran before the dispatch.
type DispatchSession struct {
	Session
	Reused bool `json:"reused"`
}

// DispatchAgent is the agent that a dispatch resolved.
type DispatchAgent struct {
	schemas.AgentRef
	Available       bool   `json:"available"`
	ResolvedCommand string `json:"resolvedCommand"`
}

// Transport identifies the assignment as a message.
type Transport struct {
	Type      string            `json:"type"`
	DedupeKey string            `json:"dedupeKey"`
	MessageID schemas.MessageID `json:"messageId,omitzero"`
}

// Launch says how the agent was started.
type Launch struct {
	Type      string            `json:"type"`
	Reused    bool              `json:"reused"`
	SessionID schemas.SessionID `json:"sessionId"`
}

// TaskReviewResult is a task with the decision just made.
type TaskReviewResult struct {
	Task   Task               `json:"task"`
	Review schemas.TaskReview `json:"review"`
}

// DiffResult is the difference between two commits.
type DiffResult struct {
	From  schemas.Commit `json:"from"`
	To    schemas.Commit `json:"to"`
	Files []FileChange   `json:"files"`
	Patch string         `json:"patch"`
	// UncommittedPaths are in the worktree at WorktreePath, and SavedRef holds those
	// of one that was removed. Neither is part of the diff.
	UncommittedPaths []string `json:"uncommittedPaths,omitempty"`
	WorktreePath     string   `json:"worktreePath,omitzero"`
	SavedRef         string   `json:"savedRef,omitzero"`
	// PatchBase64 is the patch's exact bytes, where they are not UTF-8.
	PatchBase64 []byte `json:"patchBase64,omitempty"`
	Truncated   bool   `json:"truncated"`
}

// StatusResult is what needs a person, the latest tasks and graphs, and every live session.
type StatusResult struct {
	Attention []Attention     `json:"attention"`
	Tasks     []Task          `json:"tasks"`
	Graphs    []Graph         `json:"graphs"`
	Sessions  []Session       `json:"sessions"`
	Adapters  []AdapterInfo   `json:"adapters"`
	Warnings  []string        `json:"warnings"`
	Bus       BusStatusResult `json:"bus"`
}

// BriefResult is a session's assignment.
type BriefResult struct {
	Brief Brief `json:"brief"`
	// Instructions are the assignment's rules, and how to report on it.
	Instructions string `json:"instructions,omitzero"`
}

// ReportResult says what became of an agent's report.
type ReportResult struct {
	schemas.WorkID
	Round int `json:"round"`
	// State is the task's status or the subtask's state.
	State      string              `json:"state"`
	Commit     schemas.Commit      `json:"commit"`
	Evidence   *schemas.Evidence   `json:"evidence,omitzero"`
	ScopeAudit *schemas.ScopeAudit `json:"scopeAudit,omitzero"`
	// Note tells the agent what follows, where the work has yet to pass its checks.
	Note string `json:"note,omitzero"`
}

// SessionResult is one session.
type SessionResult struct {
	Session Session `json:"session"`
}

// SessionOpenResult is a session, and whether it was already running.
type SessionOpenResult struct {
	Session Session `json:"session"`
	Reused  bool    `json:"reused"`
}

// SessionListResult is a page of sessions, newest first.
type SessionListResult struct {
	Sessions []Session `json:"sessions"`
	Total    int       `json:"total"`
}

// SessionOutput is a page of output with the session's state.
type SessionOutput struct {
	Output
	State          schemas.SessionState `json:"state"`
	LastActivityAt schemas.Time         `json:"lastActivityAt"`
	// LogGone is true once the log of an ended session has been removed.
	LogGone bool `json:"logGone,omitzero"`
}

// SessionReadResult is a session with a page of its output.
type SessionReadResult struct {
	Session Session `json:"session"`
	SessionOutput
	// Screen is set when the output is the screen, and no page of the log.
	Screen *Screen `json:"screen,omitzero"`
}

// Screen is the size of a session's terminal, and its cursor, counted from 0.
type Screen struct {
	Columns      int `json:"columns"`
	Rows         int `json:"rows"`
	CursorColumn int `json:"cursorColumn"`
	CursorRow    int `json:"cursorRow"`
}

// SessionInspectResult is a session with its latest output.
type SessionInspectResult struct {
	Session Session       `json:"session"`
	Output  SessionOutput `json:"output"`
}

// SessionWriteResult says how far an input got.
type SessionWriteResult struct {
	Session  Session          `json:"session"`
	Delivery schemas.Delivery `json:"delivery"`
}

// RecoverInspectResult holds the facts about work that may need recovery.
type RecoverInspectResult struct {
	TaskResult
	LastError *schemas.Error `json:"lastError"`
	Agent     RecoverAgent   `json:"agent"`
	// ErrorArtifact names the session log of the round that failed.
	ErrorArtifact       *ErrorArtifact      `json:"errorArtifact"`
	Executable          ExecutableFacts     `json:"executable"`
	Session             *RecoverSession     `json:"session"`
	RecommendedRecovery RecommendedRecovery `json:"recommendedRecovery"`
}

// RecoverAgent is the implementer of the work being inspected.
type RecoverAgent struct {
	ID         schemas.AgentID `json:"id"`
	Registered bool            `json:"registered"`
	State      AgentState      `json:"state"`
}

// AgentState is what an agent is doing about one piece of work.
type AgentState struct {
	State             string `json:"state"`
	Stopped           bool   `json:"stopped"`
	Failed            bool   `json:"failed"`
	PendingNew        int    `json:"pendingNew"`
	PendingProcessing int    `json:"pendingProcessing"`
	HasWork           bool   `json:"hasWork"`
}

// ErrorArtifact is where a failure can be read in full.
type ErrorArtifact struct {
	Path       string `json:"path"`
	LastOutput string `json:"lastOutput"`
}

// ExecutableFacts say whether an agent could be started.
type ExecutableFacts struct {
	Agent           schemas.AgentID       `json:"agent"`
	Adapter         string                `json:"adapter"`
	Command         string                `json:"command"`
	CommandSource   schemas.CommandSource `json:"commandSource"`
	Available       bool                  `json:"available"`
	Code            schemas.Optional      `json:"code"`
	Details         schemas.Optional      `json:"details"`
	ResolvedCommand schemas.Optional      `json:"resolvedCommand"`
}

// RecoverSession is the work's last session.
type RecoverSession struct {
	Session
	LastExitCode *int `json:"lastExitCode"`
}

// RecommendedRecovery is the way on. Nothing in it happens by itself.
type RecommendedRecovery struct {
	FactsOnly                   bool             `json:"factsOnly"`
	ResumeRequired              bool             `json:"resumeRequired"`
	DispatchRequiredAfterResume bool             `json:"dispatchRequiredAfterResume"`
	AutomaticRetry              bool             `json:"automaticRetry"`
	Next                        schemas.Optional `json:"next"`
}
