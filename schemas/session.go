package schemas

// SessionState is where a terminal session stands.
type SessionState string

// The session states.
const (
	SessionStarting SessionState = "starting"
	SessionRunning  SessionState = "running"
	SessionBusy     SessionState = "busy"
	SessionIdle     SessionState = "idle"
	SessionExited   SessionState = "exited"
	SessionFailed   SessionState = "failed"
)

// Values lists the session states.
func (SessionState) Values() []SessionState {
	return []SessionState{SessionStarting, SessionRunning, SessionBusy, SessionIdle, SessionExited, SessionFailed}
}

// Live reports whether the session's process may still run.
func (s SessionState) Live() bool { return s != SessionExited && s != SessionFailed }

// Session is one agent process in a terminal of its own.
type Session struct {
	ID              SessionID    `json:"id"`
	Agent           AgentID      `json:"agent"`
	Adapter         string       `json:"adapter"`
	Role            Role         `json:"role,omitzero"`
	Command         string       `json:"command"`
	ResolvedCommand string       `json:"resolvedCommand"`
	Args            []string     `json:"args"`
	Cwd             string       `json:"cwd"`
	PID             *int         `json:"pid"`
	HostPID         *int         `json:"hostPid"`
	State           SessionState `json:"state"`
	// NeedsInput is true while the agent shows a question that only a person may answer.
	NeedsInput bool   `json:"needsInput"`
	Question   string `json:"question,omitzero"`
	// QuestionID names the question for its answer. No other has the same, whatever its words.
	QuestionID string `json:"questionId,omitzero"`
	// TurnEnded is true while the agent has come to rest, and waits to be told something.
	TurnEnded bool `json:"turnEnded,omitzero"`
	// ResumedConversation is the agent's own ID of the earlier conversation that it goes on with.
	ResumedConversation string   `json:"resumedConversation,omitzero"`
	CreatedAt           Time     `json:"createdAt"`
	LastActivityAt      Time     `json:"lastActivityAt"`
	ExitCode            *int     `json:"exitCode"`
	Signal              *int     `json:"signal"`
	Error               Optional `json:"error"`
	// Worker is set for a session on another machine. Its process IDs are that machine's.
	Worker WorkerID `json:"worker,omitzero"`
	// TaskID and SubtaskID name the work that the session was last given.
	TaskID    TaskID    `json:"taskId,omitzero"`
	SubtaskID SubtaskID `json:"subtaskId,omitzero"`
	// WorkspaceID names the pair that it belongs to.
	WorkspaceID WorkspaceID `json:"workspaceId,omitzero"`
}

// HostHandle finds a session's host again after a daemon restart. A host is
// known by Instance, never by a process ID.
type HostHandle struct {
	Version  int    `json:"version"`
	Instance string `json:"instance"`
	Socket   string `json:"socket"`
}

// DeliveryState is how far an input has got.
type DeliveryState string

// The delivery states.
const (
	DeliveryQueued    DeliveryState = "queued"
	DeliveryDelivered DeliveryState = "delivered"
	DeliveryFailed    DeliveryState = "failed"
)

// Delivery is the fate of one input to a session.
type Delivery struct {
	ID     string        `json:"id"`
	State  DeliveryState `json:"state"`
	Reason string        `json:"reason,omitzero"`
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
