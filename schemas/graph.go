package schemas

// IntegrationID stands in for a subtask ID in the integration's worktree path,
// branch and events. No subtask can have it.
const IntegrationID SubtaskID = "__integration__"

// GraphState is where a graph stands.
type GraphState string

// The graph states. Only APPROVED is final.
const (
	GraphPlanning  GraphState = "PLANNING"
	GraphPlanReady GraphState = "PLAN_READY"
	GraphCreated   GraphState = "CREATED"
	GraphRunning   GraphState = "RUNNING"
	GraphReviewing GraphState = "REVIEWING"
	GraphApproved  GraphState = "APPROVED"
	GraphError     GraphState = "ERROR"
	GraphStopped   GraphState = "STOPPED"
)

// Values lists the graph states.
func (GraphState) Values() []GraphState {
	return []GraphState{GraphCreated, GraphRunning, GraphReviewing, GraphApproved, GraphError, GraphStopped, GraphPlanning, GraphPlanReady}
}

// SubtaskState is where a subtask stands.
type SubtaskState string

// The subtask states.
const (
	SubtaskReady     SubtaskState = "READY"
	SubtaskWaiting   SubtaskState = "WAITING"
	SubtaskRunning   SubtaskState = "RUNNING"
	SubtaskSucceeded SubtaskState = "SUCCEEDED"
	SubtaskFailed    SubtaskState = "FAILED"
	SubtaskBlocked   SubtaskState = "BLOCKED"
	SubtaskStopped   SubtaskState = "STOPPED"
)

// Values lists the subtask states.
func (SubtaskState) Values() []SubtaskState {
	return []SubtaskState{SubtaskReady, SubtaskWaiting, SubtaskRunning, SubtaskSucceeded, SubtaskFailed, SubtaskBlocked, SubtaskStopped}
}

// ScopeAudit compares what a subtask wrote with its write intent.
type ScopeAudit struct {
	ScopePolicy        ScopePolicy `json:"scopePolicy"`
	Drift              bool        `json:"drift"`
	ActualPaths        []string    `json:"actualPaths"`
	OutsideIntentPaths []string    `json:"outsideIntentPaths"`
	// Truncated is true when a list was cut at PathsMax.
	Truncated bool   `json:"truncated,omitzero"`
	Warning   string `json:"warning,omitzero"`
}

// Overlap is two subtasks that have changed the same files, neither seeing the other's change.
type Overlap struct {
	// SubtaskIDs are the two, in order.
	SubtaskIDs []SubtaskID `json:"subtaskIds"`
	Paths      []string    `json:"paths"`
}

// IntegrationState is where an integration stands.
type IntegrationState string

// The integration states.
const (
	IntegrationStateRunning   IntegrationState = "RUNNING"
	IntegrationStateSucceeded IntegrationState = "SUCCEEDED"
	IntegrationStateFailed    IntegrationState = "FAILED"
)

// Values lists the integration states.
func (IntegrationState) Values() []IntegrationState {
	return []IntegrationState{IntegrationStateRunning, IntegrationStateSucceeded, IntegrationStateFailed}
}

// Integration is the bringing together of a graph's commits on one branch.
type Integration struct {
	State             IntegrationState `json:"state"`
	BaseCommit        Commit           `json:"baseCommit"`
	SourceFingerprint string           `json:"sourceFingerprint"`
	SourceRefs        []SourceRef      `json:"sourceRefs"`
	Applied
	AggregateCommit Commit    `json:"aggregateCommit"`
	Conflict        *Conflict `json:"conflict"`
	LastError       *Error    `json:"lastError"`
	// Checks are those of AggregateCommit. The state is RUNNING while they are, and FAILED if they do.
	Checks *CheckRun `json:"checks,omitzero"`
	HandMade
	StartedAt  Time `json:"startedAt"`
	FinishedAt Time `json:"finishedAt,omitzero"`
}

// HandMade tells of commits that were put on an integration's branch from outside.
type HandMade struct {
	// ByHand is the last of those that the integration holds, and LostByHand of those that were set aside.
	ByHand     Commit `json:"byHand,omitzero"`
	LostByHand Commit `json:"lostByHand,omitzero"`
}

// Applied lists what an integration holds so far, in order.
type Applied struct {
	AppliedSubtasks []SubtaskID `json:"appliedSubtasks"`
	AppliedCommits  []Commit    `json:"appliedCommits"`
}

// SourceRef is one subtask's verified work, as an integration took it.
type SourceRef struct {
	SubtaskID SubtaskID `json:"subtaskId"`
	Branch    string    `json:"branch"`
	Commit    Commit    `json:"commit"`
	Round     int       `json:"round"`
}

// Conflict is the step at which an integration stopped.
type Conflict struct {
	SubtaskID SubtaskID `json:"subtaskId"`
	Paths     []string  `json:"paths"`
	// Commit could not be applied onto Onto.
	Commit Commit `json:"commit"`
	Onto   Commit `json:"onto"`
}

// GraphReview is one decision on one integrated commit. It is not a release.
type GraphReview struct {
	Decision          Decision        `json:"decision"`
	Feedback          string          `json:"feedback"`
	SubtaskIDs        []SubtaskID     `json:"subtaskIds"`
	AggregateCommit   Commit          `json:"aggregateCommit"`
	SourceFingerprint string          `json:"sourceFingerprint"`
	DecidedAt         Time            `json:"decidedAt"`
	Comments          []RoutedComment `json:"comments,omitempty"`
	// FeedbackFor, if set, are the only subtasks that get the feedback; the others get just their comments.
	FeedbackFor []SubtaskID `json:"feedbackFor,omitempty"`
	ByAgent
}

// RoutedComment is a line comment with the subtasks that wrote the line.
type RoutedComment struct {
	Path string `json:"path"`
	// Line counts from 1, in the file as it was before the work if Old is set.
	Line int    `json:"line"`
	Old  bool   `json:"old,omitzero"`
	Body string `json:"body"`
	// Text is the line itself, since its number may differ on a subtask's branch.
	Text       string      `json:"text"`
	SubtaskIDs []SubtaskID `json:"subtaskIds"`
}

// ByAgent is set on a decision that the run's own reviewer made.
type ByAgent struct {
	Reviewer AgentID `json:"reviewer,omitzero"`
	// AlteredPaths differed in the reviewer's own copy. They are no part of what was decided on.
	AlteredPaths []string `json:"alteredPaths,omitempty"`
	// Summary describes the work, for the commit that lands it and for its pull request.
	Summary  string    `json:"summary,omitzero"`
	Findings []Finding `json:"findings,omitempty"`
}

// Finding is one thing that a reviewer has noticed. Of the implementers, only that of its subtask is told.
type Finding struct {
	SubtaskID SubtaskID `json:"subtaskId,omitzero"`
	Text      string    `json:"text"`
	// Blocking sends the subtask back. Any other finding holds nothing up.
	Blocking bool `json:"blocking,omitzero"`
}
