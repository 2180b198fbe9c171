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

// TaskGraphAmended replaces a graph's definition. Subtasks that stay keep their history.
type TaskGraphAmended struct {
	Graph     GraphSpec   `json:"graph"`
	IntentMap *IntentMap  `json:"intentMap,omitzero"`
	Added     []SubtaskID `json:"added"`
	Changed   []SubtaskID `json:"changed"`
	Dropped   []SubtaskID `json:"dropped"`
}

// TaskGraphStopped halts a whole graph.
type TaskGraphStopped struct {
	Reason string `json:"reason"`
	// Code is set where no person stopped it.
	Code StopCode `json:"code,omitzero"`
}

// TaskGraphResumed lifts a TaskGraphStopped.
type TaskGraphResumed struct{}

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

// IntegrationStarted is the intent to bring the subtasks' commits together.
type IntegrationStarted struct {
	SourceFingerprint string      `json:"sourceFingerprint"`
	SourceRefs        []SourceRef `json:"sourceRefs"`
	// Continued is true when it goes on from a conflict.
	Continued bool `json:"continued,omitzero"`
	// HandMade is what was found on the branch, beyond what the last attempt had left there.
	HandMade
}

// IntegrationResolved records a resolved conflict, so that no crash loses the resolution.
type IntegrationResolved struct {
	Applied
	Head Commit `json:"head"`
}

// IntegrationBuilt records the commit that has to pass Checks for the integration to succeed.
type IntegrationBuilt struct {
	Applied
	AggregateCommit Commit   `json:"aggregateCommit"`
	Checks          []string `json:"checks"`
}

// IntegrationSucceeded ends an IntegrationStarted with one commit to review.
type IntegrationSucceeded struct {
	Applied
	AggregateCommit Commit `json:"aggregateCommit"`
}

// IntegrationFailed ends an IntegrationStarted with a conflict or another error.
type IntegrationFailed struct {
	Applied
	Conflict *Conflict `json:"conflict,omitzero"`
	Error    *Error    `json:"error"`
}

// OverlapNoticed warns that two subtasks have changed the same files.
type OverlapNoticed struct {
	Overlap
}

// RunStarted puts the daemon in charge of a graph, or changes the terms on which it is.
type RunStarted struct {
	RunTerms
	// Excused are the checks whose failures on the base a person accepts from here on.
	Excused []string `json:"excused,omitempty"`
}

// RunEnded ends a RunStarted.
type RunEnded struct {
	// Stop has a Next only in old events.
	Stop Stop `json:"stop"`
	// RoundsNeeded is how many rounds would let a run that has run out of them go on.
	RoundsNeeded int `json:"roundsNeeded,omitzero"`
}
