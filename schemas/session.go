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
	// OtherQuestion is true for an answer that was not typed, since its question was no longer open.
	OtherQuestion bool `json:"otherQuestion,omitzero"`
}
