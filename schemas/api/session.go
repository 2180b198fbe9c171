package api

import "coordinate-agents/schemas"

// Session is one agent process in a terminal of its own.
type Session struct {
	ID              schemas.SessionID    `json:"id"`
	Agent           schemas.AgentID      `json:"agent"`
	Adapter         string               `json:"adapter"`
	Role            schemas.Role         `json:"role,omitzero"`
	Command         string               `json:"command"`
	ResolvedCommand string               `json:"resolvedCommand"`
	Args            []string             `json:"args"`
	Cwd             string               `json:"cwd"`
	PID             *int                 `json:"pid"`
	HostPID         *int                 `json:"hostPid"`
	State           schemas.SessionState `json:"state"`
	// NeedsInput is true while the agent shows a question that only a person may answer.
	NeedsInput bool   `json:"needsInput"`
	Question   string `json:"question,omitzero"`
	// QuestionID names the question for its answer. No other has the same, whatever its words.
	QuestionID string `json:"questionId,omitzero"`
	// TurnEnded is true while the agent has come to rest, and waits to be told something.
	TurnEnded bool `json:"turnEnded,omitzero"`
	// ResumedConversation is the agent's own ID of the earlier conversation that it goes on with.
	ResumedConversation string           `json:"resumedConversation,omitzero"`
	CreatedAt           schemas.Time     `json:"createdAt"`
	LastActivityAt      schemas.Time     `json:"lastActivityAt"`
	ExitCode            *int             `json:"exitCode"`
	Signal              *int             `json:"signal"`
	Error               schemas.Optional `json:"error"`
	// Worker is set for a session on another machine. Its process IDs are that machine's.
	Worker schemas.WorkerID `json:"worker,omitzero"`
	// TaskID and SubtaskID name the work that the session was last given.
	TaskID    schemas.TaskID    `json:"taskId,omitzero"`
	SubtaskID schemas.SubtaskID `json:"subtaskId,omitzero"`
	// WorkspaceID names the pair that it belongs to.
	WorkspaceID schemas.WorkspaceID `json:"workspaceId,omitzero"`
}

// Output is one page of a session's redacted output. Cursors count bytes.
type Output struct {
	Output     string `json:"output"`
	Cursor     *int64 `json:"cursor"`
	NextCursor int64  `json:"nextCursor"`
	// Truncated is true when output before this page was left out.
	Truncated bool `json:"truncated"`
	// Gap counts the bytes between Cursor and this page that the log no longer holds.
	Gap int64 `json:"gap"`
	// More is true when output follows NextCursor already.
	More          bool  `json:"more"`
	BufferedBytes int64 `json:"bufferedBytes"`
}
