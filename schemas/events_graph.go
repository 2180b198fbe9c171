package schemas

// TaskGraphCreated begins a graph.
type TaskGraphCreated struct {
	Graph      GraphSpec  `json:"graph"`
	IntentMap  *IntentMap `json:"intentMap,omitzero"`
	BaseCommit Commit     `json:"baseCommit"`
	// Checkout is the working tree that the graph was created from.
	Checkout string `json:"checkout"`
	// Goal is true for a graph that has no subtasks until a planner proposes them.
	Goal bool `json:"goal,omitzero"`
}

// EventType implements Payload.
func (TaskGraphCreated) EventType() string { return "TASK_GRAPH_CREATED" }

// TaskGraphAmended replaces a graph's definition. Subtasks that stay keep their history.
type TaskGraphAmended struct {
	Graph     GraphSpec   `json:"graph"`
	IntentMap *IntentMap  `json:"intentMap,omitzero"`
	Added     []SubtaskID `json:"added"`
	Changed   []SubtaskID `json:"changed"`
	Dropped   []SubtaskID `json:"dropped"`
}

// EventType implements Payload.
func (TaskGraphAmended) EventType() string { return "TASK_GRAPH_AMENDED" }

// TaskGraphStopped halts a whole graph.
type TaskGraphStopped struct {
	Reason string `json:"reason"`
	// Code is set where no person stopped it.
	Code StopCode `json:"code,omitzero"`
}

// EventType implements Payload.
func (TaskGraphStopped) EventType() string { return "TASK_GRAPH_STOPPED" }

// TaskGraphResumed lifts a TaskGraphStopped.
type TaskGraphResumed struct{}

// EventType implements Payload.
func (TaskGraphResumed) EventType() string { return "TASK_GRAPH_RESUMED" }

// TaskGraphReviewed records a decision on one integrated commit.
type TaskGraphReviewed struct {
	Decision          Decision        `json:"decision"`
	Feedback          string          `json:"feedback"`
	SubtaskIDs        []SubtaskID     `json:"subtaskIds"`
	AggregateCommit   Commit          `json:"aggregateCommit"`
	SourceFingerprint string          `json:"sourceFingerprint"`
	Comments          []RoutedComment `json:"comments,omitempty"`
	// FeedbackFor, if set, are the only subtasks that get the feedback; the others get just their comments.
	FeedbackFor []SubtaskID `json:"feedbackFor,omitempty"`
	ByAgent
}

// EventType implements Payload.
func (TaskGraphReviewed) EventType() string { return "TASK_GRAPH_REVIEWED" }

// IntegrationStarted is the intent to bring the subtasks' commits together.
type IntegrationStarted struct {
	SourceFingerprint string      `json:"sourceFingerprint"`
	SourceRefs        []SourceRef `json:"sourceRefs"`
	// Continued is true when it goes on from a conflict.
	Continued bool `json:"continued,omitzero"`
	// HandMade is what was found on the branch, beyond what the last attempt had left there.
	HandMade
}

// EventType implements Payload.
func (IntegrationStarted) EventType() string { return "INTEGRATION_STARTED" }

// IntegrationResolved records a resolved conflict, so that no crash loses the resolution.
type IntegrationResolved struct {
	Applied
	Head Commit `json:"head"`
}

// EventType implements Payload.
func (IntegrationResolved) EventType() string { return "INTEGRATION_RESOLVED" }

// IntegrationBuilt records the commit that has to pass Checks for the integration to succeed.
type IntegrationBuilt struct {
	Applied
	AggregateCommit Commit   `json:"aggregateCommit"`
	Checks          []string `json:"checks"`
}

// EventType implements Payload.
func (IntegrationBuilt) EventType() string { return "INTEGRATION_BUILT" }

// IntegrationSucceeded ends an IntegrationStarted with one commit to review.
type IntegrationSucceeded struct {
	Applied
	AggregateCommit Commit `json:"aggregateCommit"`
}

// EventType implements Payload.
func (IntegrationSucceeded) EventType() string { return "INTEGRATION_SUCCEEDED" }

// IntegrationFailed ends an IntegrationStarted with a conflict or another error.
type IntegrationFailed struct {
	Applied
	Conflict *Conflict `json:"conflict,omitzero"`
	Error    *Error    `json:"error"`
}

// EventType implements Payload.
func (IntegrationFailed) EventType() string { return "INTEGRATION_FAILED" }

// OverlapNoticed warns that two subtasks have changed the same files.
type OverlapNoticed struct {
	Overlap
}

// EventType implements Payload.
func (OverlapNoticed) EventType() string { return "OVERLAP_NOTICED" }

// RunStarted puts the daemon in charge of a graph, or changes the terms on which it is.
type RunStarted struct {
	RunTerms
}

// EventType implements Payload.
func (RunStarted) EventType() string { return "RUN_STARTED" }

// RunEnded ends a RunStarted.
type RunEnded struct {
	// Stop has a Next only in old events.
	Stop Stop `json:"stop"`
	// RoundsNeeded is how many rounds would let a run that has run out of them go on.
	RoundsNeeded int `json:"roundsNeeded,omitzero"`
}

// EventType implements Payload.
func (RunEnded) EventType() string { return "RUN_ENDED" }
