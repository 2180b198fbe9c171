package schemas

// ActionKind is the command that an UserAction stands for.
type ActionKind string

// The kinds of action.
const (
	ActionRun            ActionKind = "run"
	ActionAttach         ActionKind = "session attach"
	ActionCheck          ActionKind = "check run"
	ActionTaskDispatch   ActionKind = "task dispatch"
	ActionTaskWait       ActionKind = "task wait"
	ActionTaskDiff       ActionKind = "task diff"
	ActionTaskReview     ActionKind = "task review"
	ActionTaskResume     ActionKind = "task resume"
	ActionTaskStop       ActionKind = "task stop"
	ActionTaskCleanup    ActionKind = "task cleanup"
	ActionGraphAccept    ActionKind = "graph accept"
	ActionGraphReject    ActionKind = "graph reject"
	ActionGraphDispatch  ActionKind = "graph dispatch"
	ActionGraphAdvance   ActionKind = "graph advance"
	ActionGraphWait      ActionKind = "graph wait"
	ActionGraphStatus    ActionKind = "graph status"
	ActionGraphResume    ActionKind = "graph resume"
	ActionGraphIntegrate ActionKind = "graph integrate"
	ActionGraphResolve   ActionKind = "graph resolve"
	ActionGraphDiff      ActionKind = "graph diff"
	ActionGraphReview    ActionKind = "graph review"
	ActionGraphStop      ActionKind = "graph stop"
	ActionGraphCleanup   ActionKind = "graph cleanup"
	ActionReleaseApprove ActionKind = "release approve"
	ActionReleaseLand    ActionKind = "release land"
)

// Values lists the kinds of action.
func (ActionKind) Values() []ActionKind {
	return []ActionKind{
		ActionRun, ActionAttach, ActionCheck,
		ActionTaskDispatch, ActionTaskWait, ActionTaskDiff, ActionTaskReview, ActionTaskResume, ActionTaskStop, ActionTaskCleanup,
		ActionGraphAccept, ActionGraphReject, ActionGraphDispatch, ActionGraphAdvance, ActionGraphWait, ActionGraphStatus,
		ActionGraphResume, ActionGraphIntegrate, ActionGraphResolve, ActionGraphDiff, ActionGraphReview, ActionGraphStop, ActionGraphCleanup,
		ActionReleaseApprove, ActionReleaseLand,
	}
}

// On makes an action of this kind for a task, a graph or a subtask.
func (k ActionKind) On(work WorkID) UserAction {
	return UserAction{Kind: k, TaskID: work.TaskID, SubtaskID: work.SubtaskID}
}

// UserAction is a step that a person can take, with its arguments. The zero value is no step. It is never stored.
type UserAction struct {
	Kind      ActionKind `json:"kind"`
	TaskID    TaskID     `json:"taskId,omitzero"`
	SubtaskID SubtaskID  `json:"subtaskId,omitzero"`
	SessionID SessionID  `json:"sessionId,omitzero"`
	// Agent is to resolve a conflict. If it is empty, the person chooses one.
	Agent AgentID `json:"agent,omitzero"`
	// Commit is the one to review, and PlanID the plan to accept.
	Commit    Commit `json:"commit,omitzero"`
	PlanID    string `json:"planId,omitzero"`
	MaxRounds int    `json:"maxRounds,omitzero"`
	MaxWaves  int    `json:"maxWaves,omitzero"`
	// Excuse names the checks that a run is to excuse, separated by commas.
	Excuse string `json:"excuse,omitzero"`
	// NeedsSpec is true for a dispatch to which the person must add the spec.
	NeedsSpec bool `json:"needsSpec,omitzero"`
	// Continue has an integration go on from what is in its worktree.
	Continue bool `json:"continue,omitzero"`
	// Into, Squash and WithBase repeat a landing.
	Into     string `json:"into,omitzero"`
	Squash   bool   `json:"squash,omitzero"`
	WithBase bool   `json:"withBase,omitzero"`
}

// IsZero reports whether a is no step.
func (a UserAction) IsZero() bool { return a.Kind == "" }

// Reason says why a graph is in its state.
type Reason string

// The reasons, in the order of a graph's life.
const (
	ReasonNoPlan               Reason = "no-plan"
	ReasonPlannerNotStarted    Reason = "planner-not-started"
	ReasonPlanning             Reason = "planning"
	ReasonPlanningFailed       Reason = "planning-failed"
	ReasonPlanReady            Reason = "plan-ready"
	ReasonNotStarted           Reason = "not-started"
	ReasonStarting             Reason = "starting"
	ReasonSubtasksRunning      Reason = "subtasks-running"
	ReasonIdle                 Reason = "idle"
	ReasonPaused               Reason = "paused"
	ReasonWriteIntent          Reason = "write-intent-conflict"
	ReasonSubtasksFailed       Reason = "subtasks-failed"
	ReasonSubtasksStopped      Reason = "subtasks-stopped"
	ReasonDependenciesConflict Reason = "dependencies-conflict"
	ReasonResolving            Reason = "resolving"
	ReasonNotIntegrated        Reason = "not-integrated"
	ReasonIntegrating          Reason = "integrating"
	ReasonIntegrationConflict  Reason = "integration-conflict"
	ReasonIntegrationFailed    Reason = "integration-failed"
	ReasonChecking             Reason = "checking"
	ReasonChecksNotRun         Reason = "checks-not-run"
	ReasonChecksFailed         Reason = "checks-failed"
	ReasonCheckingBase         Reason = "checking-base"
	ReasonBaseFails            Reason = "base-fails"
	ReasonReadyForReview       Reason = "ready-for-review"
	ReasonReviewing            Reason = "reviewing"
	ReasonNoVerdict            Reason = "no-verdict"
	ReasonChangesRequested     Reason = "changes-requested"
	ReasonApproved             Reason = "approved"
	ReasonStopped              Reason = "stopped"
)

// Values lists the reasons.
func (Reason) Values() []Reason {
	return []Reason{
		ReasonNoPlan, ReasonPlannerNotStarted, ReasonPlanning, ReasonPlanningFailed, ReasonPlanReady,
		ReasonNotStarted, ReasonStarting, ReasonSubtasksRunning, ReasonIdle, ReasonPaused, ReasonWriteIntent,
		ReasonSubtasksFailed, ReasonSubtasksStopped, ReasonDependenciesConflict, ReasonResolving,
		ReasonNotIntegrated, ReasonIntegrating, ReasonIntegrationConflict, ReasonIntegrationFailed,
		ReasonChecking, ReasonChecksNotRun, ReasonChecksFailed, ReasonCheckingBase, ReasonBaseFails,
		ReasonReadyForReview, ReasonReviewing, ReasonNoVerdict, ReasonChangesRequested, ReasonApproved, ReasonStopped,
	}
}
