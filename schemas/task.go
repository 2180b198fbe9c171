package schemas

// TaskStatus is where a single task stands.
type TaskStatus string

// The task statuses. Only APPROVED is final.
const (
	TaskStatusCreated          TaskStatus = "CREATED"
	TaskStatusPlanning         TaskStatus = "PLANNING"
	TaskStatusSpecReady        TaskStatus = "SPEC_READY"
	TaskStatusImplementing     TaskStatus = "IMPLEMENTING"
	TaskStatusWaiting          TaskStatus = "WAITING_IMPLEMENTER"
	TaskStatusReviewing        TaskStatus = "REVIEWING"
	TaskStatusChangesRequested TaskStatus = "CHANGES_REQUESTED"
	TaskStatusApproved         TaskStatus = "APPROVED"
	TaskStatusStopped          TaskStatus = "STOPPED"
	TaskStatusError            TaskStatus = "ERROR"
)

// Values lists the task statuses.
func (TaskStatus) Values() []TaskStatus {
	return []TaskStatus{
		TaskStatusCreated, TaskStatusPlanning, TaskStatusSpecReady, TaskStatusImplementing, TaskStatusWaiting,
		TaskStatusReviewing, TaskStatusChangesRequested, TaskStatusApproved, TaskStatusStopped, TaskStatusError,
	}
}

// Decision is a reviewer's answer.
type Decision string

// The decisions.
const (
	ReviewApproved   Decision = "REVIEW_APPROVED"
	ChangesRequested Decision = "CHANGES_REQUESTED"
)

// Values lists the decisions.
func (Decision) Values() []Decision { return []Decision{ReviewApproved, ChangesRequested} }

// Work is what a task and a subtask have in common: a spec, and the rounds in
// which an agent implemented it.
type Work struct {
	Implementer          AgentID    `json:"implementer"`
	Spec                 string     `json:"spec"`
	Round                int        `json:"round"`
	CreatedAt            Time       `json:"createdAt"`
	UpdatedAt            Time       `json:"updatedAt"`
	StartedAt            Time       `json:"startedAt,omitzero"`
	FinishedAt           Time       `json:"finishedAt,omitzero"`
	ImplementationCommit Commit     `json:"implementationCommit"`
	Evidence             []Evidence `json:"evidence"`
	LastError            *Error     `json:"lastError"`
	SessionID            SessionID  `json:"sessionId"`
	Dispatch             *Dispatch  `json:"dispatch,omitzero"`
	StopReason           *Optional  `json:"stopReason,omitzero"`
	TimeLimit            TimeLimit  `json:"timeLimit,omitzero"`
}

// Dispatch is what the latest dispatch resolved.
type Dispatch struct {
	Round         int           `json:"round"`
	Implementer   AgentID       `json:"implementer"`
	Adapter       string        `json:"adapter"`
	Command       string        `json:"command"`
	CommandSource CommandSource `json:"commandSource"`
	DispatchedAt  Time          `json:"dispatchedAt"`
	SessionID     SessionID     `json:"sessionId"`
	ReusedSession bool          `json:"reusedSession"`
	Worker        WorkerID      `json:"worker,omitzero"`
	// TimeLimit is the one in force, counted from DispatchedAt.
	TimeLimit TimeLimit `json:"timeLimit,omitzero"`
}

// Evidence is an agent's report together with what Git confirmed of it.
type Evidence struct {
	Type          string `json:"type"`
	ID            string `json:"id"`
	RelatedCommit Commit `json:"relatedCommit"`
	// Details is the agent's own summary: a claim, not a fact.
	Details     string    `json:"details"`
	CreatedAt   Time      `json:"createdAt"`
	Round       int       `json:"round"`
	SubtaskID   SubtaskID `json:"subtaskId,omitzero"`
	StartCommit Commit    `json:"startCommit"`
	// Imported is true for a report that the Node program took, and Git has not confirmed.
	Imported bool `json:"imported,omitzero"`
	Verified
	// Checks is what the runtime saw when it ran the project's checks on RelatedCommit.
	Checks *CheckRun `json:"checks,omitzero"`
}

// Verified holds the facts about a report beyond its commit.
type Verified struct {
	// CommittedForAgent is true when the runtime made the commit, and
	// HooksSkipped when Git hooks were turned off for it, or one could not run.
	CommittedForAgent bool `json:"committedForAgent,omitzero"`
	HooksSkipped      bool `json:"hooksSkipped,omitzero"`
	NoChanges         bool `json:"noChanges,omitzero"`
	// HooksNotRun says, for each hook that could not run, why and what would let it.
	HooksNotRun []string `json:"hooksNotRun,omitempty"`
	// UserPathsTouched had uncommitted changes of the user's, and no longer are as they were.
	UserPathsTouched []string `json:"userPathsTouched,omitempty"`
	// UserEditsRef has those files as the user left them.
	UserEditsRef string `json:"userEditsRef,omitzero"`
	// UncommittedPaths were left out of the commit.
	UncommittedPaths []string `json:"uncommittedPaths,omitempty"`
	// MarkedPaths gain conflict markers, which the agent says belong there.
	MarkedPaths []string `json:"markedPaths,omitempty"`
	// StashedPaths have the edits of an entry of the user's stash, which the agent says belong there.
	StashedPaths []string `json:"stashedPaths,omitempty"`
	// ChangesTests is the agent's reason for changing what the existing tests promise: a claim, not a fact.
	ChangesTests string `json:"changesTests,omitzero"`
	// Credentials are those that this round's commits add.
	Credentials []Credential `json:"credentials,omitempty"`
}

// TaskReview is one decision on one round of a task.
type TaskReview struct {
	Decision             Decision `json:"decision"`
	Feedback             string   `json:"feedback"`
	ImplementationCommit Commit   `json:"implementationCommit"`
	// Evidence is an object of the reviewer's own choosing.
	Evidence  Raw  `json:"evidence"`
	Round     int  `json:"round"`
	DecidedAt Time `json:"decidedAt"`
}
