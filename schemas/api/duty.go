package api

import "coordinate-agents/schemas"

// Duty is the record of planning, resolving or reviewing. Its Implementer is the agent that does it.
type Duty struct {
	ID    schemas.SubtaskID    `json:"id"`
	Role  schemas.Role         `json:"role"`
	State schemas.SubtaskState `json:"state"`
	// Commit is what the agent is given to read or to build on.
	Commit schemas.Commit `json:"commit"`
	WorkRecord
}
