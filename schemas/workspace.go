package schemas

// WorkspaceID names a pair of terminals in the checkout. A pair is no task.
type WorkspaceID string

// WorkspaceStatus describes a pair's terminals, never the work that is done in them.
type WorkspaceStatus string

// The statuses of a pair.
const (
	// WorkspaceStatusStarting lasts until both agents have been given their role prompts.
	WorkspaceStatusStarting WorkspaceStatus = "STARTING"
	WorkspaceStatusRunning  WorkspaceStatus = "RUNNING"
	// WorkspaceStatusDegraded is a pair of which one agent has ended, and WorkspaceStatusExited one of which both have.
	WorkspaceStatusDegraded WorkspaceStatus = "DEGRADED"
	WorkspaceStatusExited   WorkspaceStatus = "EXITED"
	WorkspaceStatusClosed   WorkspaceStatus = "CLOSED"
	WorkspaceStatusError    WorkspaceStatus = "ERROR"
)

// Values lists the statuses of a pair.
func (WorkspaceStatus) Values() []WorkspaceStatus {
	return []WorkspaceStatus{
		WorkspaceStatusStarting, WorkspaceStatusRunning, WorkspaceStatusDegraded, WorkspaceStatusExited, WorkspaceStatusClosed, WorkspaceStatusError,
	}
}

// WorkspaceOpened is the intent to start a pair's two sessions, for the first time or anew.
type WorkspaceOpened struct {
	Title    string `json:"title"`
	Checkout string `json:"checkout"`
	Language string `json:"language"`
	// Shared is true when the user let it into a checkout that was in use.
	Shared bool `json:"shared,omitzero"`
	// SessionIDs are the planner's and then the implementer's.
	SessionIDs []SessionID `json:"sessionIds"`
}

// WorkspaceReady ends a WorkspaceOpened with both role prompts delivered.
type WorkspaceReady struct{}

// WorkspaceFailed ends a WorkspaceOpened of which one agent did not start.
type WorkspaceFailed struct {
	Error *Error `json:"error"`
}

// WorkspaceClosed records that a person has closed a pair.
type WorkspaceClosed struct{}
