package api

import "coordinate-agents/schemas"

// Plan is what the next wave of a graph would do. Making one changes nothing.
type Plan struct {
	Deterministic bool `json:"deterministic"`
	SideEffects   bool `json:"sideEffects"`
	Capacity
	IntentCoverage   IntentCoverage `json:"intentCoverage"`
	Decisions        []PlanDecision `json:"decisions"`
	Eligible         []PlanDecision `json:"eligible"`
	CapacityLimited  []PlanDecision `json:"capacityLimited"`
	ConflictDeferred []PlanDecision `json:"conflictDeferred"`
	Preflight        Preflight      `json:"preflight"`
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
	Agent        schemas.AgentRef     `json:"agent"`
	Conflict     *IntentConflict      `json:"conflict,omitzero"`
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
	Available   bool              `json:"available"`
	ScopePolicy schemas.Optional  `json:"scopePolicy"`
	Subtasks    []SubtaskCoverage `json:"subtasks"`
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
	ScopePolicy schemas.Optional `json:"scopePolicy"`
	// ConcurrentWriteSafety is UNVERIFIED without an intent map, else DECLARED_DISJOINT.
	ConcurrentWriteSafety string    `json:"concurrentWriteSafety"`
	Estimates             Estimates `json:"estimates"`
	Risks                 []Risk    `json:"risks"`
	// Boundaries list what planning does not authorize.
	Boundaries []string `json:"boundaries"`
}

// Estimates count what a wave would make.
type Estimates struct {
	Worktrees int `json:"worktrees"`
	Branches  int `json:"branches"`
	Messages  int `json:"messages"`
	Sessions  int `json:"sessions"`
	Processes int `json:"processes"`
}

// Risk is one thing that may go wrong with a plan.
type Risk struct {
	Code       string              `json:"code"`
	Message    string              `json:"message"`
	SubtaskIDs []schemas.SubtaskID `json:"subtaskIds"`
}
