package api

import (
	"reflect"

	"coordinate-agents/schemas"
)

// Attention is one thing that waits for a person.
type Attention struct {
	Kind        schemas.AttentionKind `json:"kind"`
	TaskID      schemas.TaskID        `json:"taskId,omitzero"`
	SubtaskID   schemas.SubtaskID     `json:"subtaskId,omitzero"`
	SessionID   schemas.SessionID     `json:"sessionId,omitzero"`
	AgentID     schemas.AgentID       `json:"agentId,omitzero"`
	WorkspaceID schemas.WorkspaceID   `json:"workspaceId,omitzero"`
	// Title is the task's, graph's or pair's, in a user's own words.
	Title string `json:"title,omitzero"`
	// Message holds IDs and words of ours only, so it is safe in any command.
	Message string `json:"message"`
	// Details is the question, the end of the screen or the error, which may be an agent's own text.
	Details string       `json:"details,omitzero"`
	Since   schemas.Time `json:"since"`
	// Caveats are the job's, where it waits for a review or a release.
	Caveats []string `json:"caveats,omitempty"`
	// QuestionID names the question in Details for its answer.
	QuestionID string `json:"questionId,omitzero"`
	// Next is the command to run, and Action the same for programs.
	Next   schemas.Optional   `json:"next"`
	Action schemas.UserAction `json:"action,omitzero"`
}

// Equal reports whether two items say the same.
func (a Attention) Equal(other Attention) bool { return reflect.DeepEqual(a, other) }

// AttentionResult is what waits for a person, most pressing first.
type AttentionResult struct {
	Attention []Attention `json:"attention"`
	Warnings  []string    `json:"warnings"`
}
