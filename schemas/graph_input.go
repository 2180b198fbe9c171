package schemas

import "slices"

// GraphSpec is Task Graph v1, as a person or a planner writes it.
type GraphSpec struct {
	SchemaVersion  int           `json:"schemaVersion"`
	ParentTask     ParentTask    `json:"parentTask"`
	Subtasks       []SubtaskSpec `json:"subtasks"`
	MaxConcurrency int           `json:"maxConcurrency"`
	BaseMode       BaseMode      `json:"baseMode,omitzero"`
}

// ParentTask is the goal that a graph's subtasks share.
type ParentTask struct {
	ID          TaskID  `json:"id"`
	Title       string  `json:"title"`
	Spec        string  `json:"spec,omitzero"`
	Planner     AgentID `json:"planner"`
	Implementer AgentID `json:"implementer,omitzero"`
	Reviewer    AgentID `json:"reviewer"`
	Outline
}

// Outline is what a plan settles for all of its subtasks. Every agent of the graph is given it.
type Outline struct {
	Design             string   `json:"design,omitzero"`
	AcceptanceCriteria []string `json:"acceptanceCriteria,omitempty"`
	// Interfaces are the names, signatures and formats that several subtasks rely on.
	Interfaces []string `json:"interfaces,omitempty"`
	// Assumptions are what the plan takes the goal to mean where that is unclear.
	Assumptions []string `json:"assumptions,omitempty"`
}

// TextBytes is the length of all of an outline's texts.
func (o Outline) TextBytes() int {
	size := len(o.Design)
	for _, item := range slices.Concat(o.AcceptanceCriteria, o.Interfaces, o.Assumptions) {
		size += len(item)
	}
	return size
}

// SubtaskSpec is one node of a GraphSpec.
type SubtaskSpec struct {
	ID          SubtaskID   `json:"id"`
	Title       string      `json:"title,omitzero"`
	Implementer AgentID     `json:"implementer"`
	Spec        string      `json:"spec"`
	DependsOn   []SubtaskID `json:"dependsOn,omitzero"`
	// Checks names the project's checks that apply; absent means all.
	Checks    []string  `json:"checks,omitzero"`
	TimeLimit TimeLimit `json:"timeLimit,omitzero"`
	Declarations
}

// Declarations are what a plan says beforehand of a subtask's effect on the checks.
type Declarations struct {
	// Fixes names the checks that fail on the base, and that the subtask is to make pass.
	Fixes []string `json:"fixes,omitempty"`
	// ChangesTests is why the subtask changes what the existing tests promise.
	ChangesTests string `json:"changesTests,omitzero"`
}

// BaseMode says which commit a subtask starts from.
type BaseMode string

// The base modes.
const (
	BaseGraph        BaseMode = "graph"        // exactly the graph's base commit
	BaseDependencies BaseMode = "dependencies" // a merge of its dependencies' work
)

// Values lists the base modes.
func (BaseMode) Values() []BaseMode { return []BaseMode{BaseGraph, BaseDependencies} }

// IntentMap is Intent Map v1: the paths that each subtask means to write.
type IntentMap struct {
	SchemaVersion int             `json:"schemaVersion"`
	ParentTaskID  TaskID          `json:"parentTaskId"`
	ScopePolicy   ScopePolicy     `json:"scopePolicy,omitzero"`
	Subtasks      []SubtaskIntent `json:"subtasks"`
}

// SubtaskIntent is one subtask's entry in an IntentMap.
type SubtaskIntent struct {
	ID          SubtaskID `json:"id"`
	WriteIntent []string  `json:"writeIntent"`
}

// ScopePolicy says what happens when a subtask writes outside its intent.
type ScopePolicy string

// The scope policies.
const (
	ScopeObserve ScopePolicy = "observe"
	ScopeWarn    ScopePolicy = "warn"
	ScopeStrict  ScopePolicy = "strict"
)

// Values lists the scope policies.
func (ScopePolicy) Values() []ScopePolicy { return []ScopePolicy{ScopeObserve, ScopeWarn, ScopeStrict} }

// Document is a file that a person wrote, not yet parsed. Name appears in
// messages.
type Document struct {
	Name  string `json:"name"`
	Bytes []byte `json:"bytes"`
}
