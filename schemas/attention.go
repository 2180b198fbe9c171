package schemas

// AttentionKind is why something needs a person.
type AttentionKind string

// The kinds, most pressing first.
const (
	// AttentionNeedsInput is an agent that asks a question.
	AttentionNeedsInput AttentionKind = "needs-input"
	// AttentionNoReport is an agent that has ended its turn without reporting on its assignment.
	AttentionNoReport AttentionKind = "no-report"
	AttentionFailed   AttentionKind = "failed"
	// AttentionPaused is a run that starts nothing new until a client rejoins it.
	AttentionPaused AttentionKind = "paused"
	AttentionPlan   AttentionKind = "plan-ready"
	AttentionReview AttentionKind = "ready-for-review"
	// AttentionRelease is a graph that is not landed, though a run's own reviewer approved it or a landing was begun.
	AttentionRelease AttentionKind = "ready-for-release"
)

// Values lists the kinds of attention.
func (AttentionKind) Values() []AttentionKind {
	return []AttentionKind{AttentionNeedsInput, AttentionNoReport, AttentionFailed, AttentionPaused, AttentionPlan, AttentionReview, AttentionRelease}
}

// Attention is one thing that waits for a person.
type Attention struct {
	Kind        AttentionKind `json:"kind"`
	TaskID      TaskID        `json:"taskId,omitzero"`
	SubtaskID   SubtaskID     `json:"subtaskId,omitzero"`
	SessionID   SessionID     `json:"sessionId,omitzero"`
	AgentID     AgentID       `json:"agentId,omitzero"`
	WorkspaceID WorkspaceID   `json:"workspaceId,omitzero"`
	// Title is the task's, graph's or pair's, in a user's own words.
	Title string `json:"title,omitzero"`
	// Message holds IDs and words of ours only, so it is safe in any command.
	Message string `json:"message"`
	// Details is the question, the end of the screen or the error, which may be an agent's own text.
	Details string `json:"details,omitzero"`
	Since   Time   `json:"since"`
	// QuestionID names the question in Details for its answer.
	QuestionID string `json:"questionId,omitzero"`
	// Next is the command to run.
	Next Optional `json:"next"`
}

// AttentionResult is what waits for a person, most pressing first.
type AttentionResult struct {
	Attention []Attention `json:"attention"`
	Warnings  []string    `json:"warnings"`
}
