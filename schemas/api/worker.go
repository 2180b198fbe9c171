package api

import "coordinate-agents/schemas"

// Worker is a worker, with its load.
type Worker struct {
	ID     schemas.WorkerID    `json:"id"`
	State  schemas.WorkerState `json:"state"`
	Slots  int                 `json:"slots"`
	Agents []schemas.AgentID   `json:"agents"`
	// Work is what it has in hand, one for each slot in use.
	Work []schemas.WorkID `json:"work"`
	// Since is when it came to be in its state, and Reason why it is gone.
	Since  schemas.Time `json:"since"`
	Reason string       `json:"reason,omitzero"`
}

// WorkerInput offers this repository's agents to a coordinator.
type WorkerInput struct {
	ClusterInput
	Slots  int               `json:"slots,omitzero" help:"How many subtasks to work on at once (default 1)."`
	Worker schemas.WorkerID  `json:"worker,omitzero" flag:"id" help:"This worker's name (default: the machine's)."`
	Agents []schemas.AgentID `json:"agents,omitempty" flag:"agent" help:"Offer only these agents (default: all that can be started here)."`
}

// WorkerRef picks a worker.
type WorkerRef struct {
	Worker schemas.WorkerID `json:"worker" flag:"id" cli:"arg" help:"The worker's name."`
}

// WorkerListResult is the workers, by name.
type WorkerListResult struct {
	Workers []Worker `json:"workers"`
	// Fault is why no worker can join, if there is a reason.
	Fault *schemas.Error `json:"fault,omitzero"`
}

// WorkerResult is one worker.
type WorkerResult struct {
	Worker Worker `json:"worker"`
}

// SessionViewStep is one exchange between a viewer and a session on a worker. With
// no keys, size or goodbye to pass on, it waits a while for the next frame.
type SessionViewStep struct {
	SessionRef
	// Viewer is made up by the caller. The first step that names it attaches it.
	Viewer   string `json:"viewer"`
	Columns  int    `json:"columns,omitzero"`
	Rows     int    `json:"rows,omitzero"`
	ReadOnly bool   `json:"readOnly,omitzero"`
	Keys     []byte `json:"keys,omitempty"`
	Resize   bool   `json:"resize,omitzero"`
	Leave    bool   `json:"leave,omitzero"`
}

// SessionViewStepResult has a frame only if the screen has changed.
type SessionViewStepResult struct {
	Frame schemas.Raw `json:"frame,omitzero"`
	Ended bool        `json:"ended,omitzero"`
}
