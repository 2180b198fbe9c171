package api

import "coordinate-agents/schemas"

// Plan is what the next wave of a graph would do. Making one changes nothing.
type Plan struct {
	SchemaVersion int  `json:"schemaVersion"`
	Deterministic bool `json:"deterministic"`
	SideEffects   bool `json:"sideEffects"`
	Capacity
	IntentCoverage   IntentCoverage   `json:"intentCoverage"`
	Decisions        []PlanDecision   `json:"decisions"`
	Eligible         []PlanDecision   `json:"eligible"`
	CapacityLimited  []PlanDecision   `json:"capacityLimited"`
	ConflictDeferred []PlanDecision   `json:"conflictDeferred"`
	Conflicts        []IntentConflict `json:"conflicts"`
	Wave             PlannedWave      `json:"wave"`
	Preflight        Preflight        `json:"preflight"`
}

// PlannedWave is a plan's choice among the READY subtasks, by ID.
type PlannedWave struct {
	SchemaVersion           int                          `json:"schemaVersion"`
	Deterministic           bool                         `json:"deterministic"`
	IntentCoverageAvailable bool                         `json:"intentCoverageAvailable"`
	Selected                []schemas.SubtaskID          `json:"selected"`
	ConflictDeferred        []schemas.SubtaskID          `json:"conflictDeferred"`
	CapacityLimited         []schemas.SubtaskID          `json:"capacityLimited"`
	Conflicts               []IntentConflict             `json:"conflicts"`
	Reasons                 map[schemas.SubtaskID]string `json:"reasons"`
}

// What a plan decides for a READY subtask. For any other, the decision is its state.
const (
	DecisionEligible        = "ELIGIBLE"
	DecisionCapacityLimited = "CAPACITY_LIMITED"
	DecisionWriteIntent     = "WRITE_INTENT_CONFLICT"
)

// PlanDecision says whether one subtask starts in the wave, and why.
type PlanDecision struct {
	SubtaskID    schemas.SubtaskID    `json:"subtaskId"`
	Implementer  schemas.AgentID      `json:"implementer"`
	State        schemas.SubtaskState `json:"state"`
	Decision     string               `json:"decision"`
	Reason       string               `json:"reason"`
	Dependencies []Dependency         `json:"dependencies"`
	Agent        PlannedAgent         `json:"agent"`
	Conflict     *IntentConflict      `json:"conflict,omitzero"`
}

// PlannedAgent is an implementer as the configuration resolves it.
type PlannedAgent struct {
	schemas.AgentRef
	Registered bool `json:"registered"`
	// The adapter's version and capabilities are null where there is none to start the agent.
	AdapterContractVersion *int                  `json:"adapterContractVersion"`
	AdapterCapabilities    *schemas.Capabilities `json:"adapterCapabilities"`
	ArgsSource             schemas.CommandSource `json:"argsSource"`
}

// Dependency is a subtask that another waits for.
type Dependency struct {
	ID    schemas.SubtaskID    `json:"id"`
	State schemas.SubtaskState `json:"state"`
}

// IntentConflict names two subtasks whose patterns may cover one path.
type IntentConflict struct {
	SubtaskID      schemas.SubtaskID `json:"subtaskId"`
	Pattern        string            `json:"pattern"`
	OtherSubtaskID schemas.SubtaskID `json:"otherSubtaskId"`
	OtherPattern   string            `json:"otherPattern"`
}

// IntentCoverage says what each subtask has declared that it will write.
type IntentCoverage struct {
	SchemaVersion int               `json:"schemaVersion"`
	Available     bool              `json:"available"`
	ScopePolicy   schemas.Optional  `json:"scopePolicy"`
	Subtasks      []SubtaskCoverage `json:"subtasks"`
}

// The kinds of coverage.
const (
	CoverageUnavailable = "unavailable"
	CoverageEmpty       = "explicit-empty"
	CoverageDeclared    = "declared"
)

// SubtaskCoverage is one subtask's part of an IntentCoverage.
type SubtaskCoverage struct {
	SubtaskID   schemas.SubtaskID `json:"subtaskId"`
	Coverage    string            `json:"coverage"`
	WriteIntent *[]string         `json:"writeIntent"`
}

// Preflight is what a person should know before starting a wave.
type Preflight struct {
	SchemaVersion int              `json:"schemaVersion"`
	Deterministic bool             `json:"deterministic"`
	SideEffects   bool             `json:"sideEffects"`
	ScopePolicy   schemas.Optional `json:"scopePolicy"`
	// ConcurrentWriteSafety is UNVERIFIED without an intent map, else DECLARED_DISJOINT.
	ConcurrentWriteSafety string         `json:"concurrentWriteSafety"`
	Estimates             Estimates      `json:"estimates"`
	Risks                 []Risk         `json:"risks"`
	Boundaries            PlanBoundaries `json:"boundaries"`
}

// PlanBoundaries say what planning does not do or authorize.
type PlanBoundaries struct {
	ChangesDependencies      bool `json:"changesDependencies"`
	DispatchesAgents         bool `json:"dispatchesAgents"`
	AuthorizesReview         bool `json:"authorizesReview"`
	AuthorizesRelease        bool `json:"authorizesRelease"`
	RequiresExplicitGraphRun bool `json:"requiresExplicitGraphRun"`
	// ReleaseApproval is the word that a release takes.
	ReleaseApproval string `json:"releaseApproval"`
}

// Estimates count what a wave would make. Task Graph v1 has a second name for each count.
type Estimates struct {
	// Basis says what is counted.
	Basis                string `json:"basis"`
	SelectedSubtaskCount int    `json:"selectedSubtaskCount"`

	Worktrees int `json:"worktrees"`
	Branches  int `json:"branches"`
	Messages  int `json:"messages"`
	Sessions  int `json:"sessions"`
	Processes int `json:"processes"`

	WorktreeCount   int `json:"worktreeCount"`
	BranchCount     int `json:"branchCount"`
	BusMessageCount int `json:"busMessageCount"`
	SessionCount    int `json:"sessionCount"`
	ProcessCount    int `json:"processCount"`
}

// Risk is one thing that may go wrong with a plan.
type Risk struct {
	Code string `json:"code"`
	// Severity is error where a subtask cannot start as things are, and otherwise warning.
	Severity string `json:"severity"`
	Message  string `json:"message"`
	// SubtaskIDs and AffectedSubtasks are the same. Both are empty for a risk to the whole graph.
	SubtaskIDs       []schemas.SubtaskID `json:"subtaskIds"`
	AffectedSubtasks []schemas.SubtaskID `json:"affectedSubtasks"`
}

// The severities of a risk.
const (
	SeverityWarning = "warning"
	SeverityError   = "error"
)
