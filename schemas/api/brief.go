package api

import "coordinate-agents/schemas"

// Brief is a session's current assignment.
type Brief struct {
	Role      schemas.Role     `json:"role"`
	TaskID    schemas.TaskID   `json:"taskId"`
	SubtaskID schemas.Optional `json:"subtaskId"`
	Round     int              `json:"round"`
	Title     string           `json:"title"`
	Spec      string           `json:"spec"`
	// Goal is the parent task's title and spec, for a subtask.
	Goal     string `json:"goal,omitzero"`
	Feedback string `json:"feedback"`
	// WriteIntent is null where the graph has no intent map.
	WriteIntent *[]string      `json:"writeIntent"`
	StartCommit schemas.Commit `json:"startCommit"`
	// InCheckout is true where Directory is the user's own, so that a report has to name its files.
	InCheckout bool `json:"inCheckout,omitzero"`
	// UserChanges are some of the paths that the user has uncommitted in Directory.
	UserChanges []string `json:"userChanges,omitempty"`
	Directory   string   `json:"directory"`
	Branch      string   `json:"branch"`
	// Checks are those that the work has to pass.
	Checks []schemas.Check `json:"checks,omitempty"`
	// BaseFailures are the checks that already fail on the base, as far as that is known.
	BaseFailures []schemas.CheckResult `json:"baseFailures,omitempty"`
	// Declarations are the plan's for this subtask.
	Declarations schemas.Declarations `json:"declarations,omitzero"`
	// Outline is what the plan settles for all subtasks.
	Outline schemas.Outline `json:"outline,omitzero"`
	// ProjectInstructions are the project's own for this role, and Conventions name the files that have its conventions.
	ProjectInstructions []InstructionFile `json:"projectInstructions,omitempty"`
	Conventions         []string          `json:"conventions,omitempty"`
	// Siblings are the other subtasks of a subtask's graph.
	Siblings []Sibling `json:"siblings,omitempty"`
	// Earlier is what the rounds before this one have left to it.
	Earlier Earlier `json:"earlier,omitzero"`
	// Planning is set for a planner, Review for a reviewer, and Conflict for whoever resolves one.
	Planning *PlanningBrief    `json:"planning,omitzero"`
	Review   *ReviewBrief      `json:"review,omitzero"`
	Conflict *schemas.Conflict `json:"conflict,omitzero"`
}

// InstructionFile is a tracked file of instructions, as it is at the base commit.
type InstructionFile struct {
	Path      string `json:"path"`
	Text      string `json:"text"`
	Truncated bool   `json:"truncated,omitzero"`
}

// Sibling is another subtask of the same graph.
type Sibling struct {
	ID          schemas.SubtaskID `json:"id"`
	Title       string            `json:"title"`
	WriteIntent []string          `json:"writeIntent,omitempty"`
	// Dependency is true for one that this subtask depends on, directly or not. Only those have Summaries.
	Dependency bool      `json:"dependency,omitzero"`
	Summaries  []Summary `json:"summaries,omitempty"`
}

// Summary is what an agent said of one round of its work: a claim, not a fact.
type Summary struct {
	Round int    `json:"round"`
	Text  string `json:"text"`
}

// Earlier is what an implementer has to know of the rounds before its own.
type Earlier struct {
	// Summaries are those of its accepted reports.
	Summaries []Summary `json:"summaries,omitempty"`
	// Interruption says why the last round ended without a report.
	Interruption string `json:"interruption,omitzero"`
	// FormerSpec is the one that the work so far was done to, if it has been replaced since.
	FormerSpec string `json:"formerSpec,omitzero"`
	// LeftCommit is the tip of commits that no report covers, and LeftPaths were left uncommitted.
	LeftCommit schemas.Commit `json:"leftCommit,omitzero"`
	LeftPaths  []string       `json:"leftPaths,omitempty"`
	// ReviewedCommit holds all subtasks' work as the review saw it.
	ReviewedCommit schemas.Commit `json:"reviewedCommit,omitzero"`
}

// PlanningBrief is what a planner needs beside the goal.
type PlanningBrief struct {
	// ParentTask goes into the graph, with the planner's own title and outline.
	ParentTask schemas.ParentTask `json:"parentTask"`
	// Agents are those that can be started, and GoodFor is what the user says of each.
	Agents  []schemas.AgentID          `json:"agents"`
	GoodFor map[schemas.AgentID]string `json:"goodFor,omitempty"`
	// LastPlan and LastIntentMap are those that were sent back, if any.
	LastPlan      *schemas.GraphSpec `json:"lastPlan,omitzero"`
	LastIntentMap *schemas.IntentMap `json:"lastIntentMap,omitzero"`
}

// ReviewBrief is what a reviewer judges.
type ReviewBrief struct {
	BaseCommit schemas.Commit `json:"baseCommit"`
	Commit     schemas.Commit `json:"commit"`
	// Subtasks have only their latest evidence.
	Subtasks []ReviewedSubtask `json:"subtasks"`
	// Checks are those of Commit, and null where the project has none.
	Checks         *schemas.CheckRun     `json:"checks"`
	EarlierReviews []schemas.GraphReview `json:"earlierReviews"`
	// Resolved are the files in which an agent resolved a conflict.
	Resolved []string `json:"resolved,omitempty"`
	// Diff has source before GeneratedPaths, lock files among them. Its patch lacks OmittedPaths, for their size.
	Diff           *DiffResult `json:"diff,omitzero"`
	GeneratedPaths []string    `json:"generatedPaths,omitempty"`
	OmittedPaths   []string    `json:"omittedPaths,omitempty"`
}

// ReviewedSubtask is one part of the work under review.
type ReviewedSubtask struct {
	schemas.SubtaskSpec
	Evidence   schemas.Evidence    `json:"evidence"`
	ScopeAudit *schemas.ScopeAudit `json:"scopeAudit,omitzero"`
	// Summaries are those of all its rounds.
	Summaries []Summary `json:"summaries,omitempty"`
}
