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
	// Planning is set for a planner, Review for a reviewer, and Conflict for whoever resolves one.
	Planning *PlanningBrief    `json:"planning,omitzero"`
	Review   *ReviewBrief      `json:"review,omitzero"`
	Conflict *schemas.Conflict `json:"conflict,omitzero"`
}

// PlanningBrief is what a planner needs beside the goal.
type PlanningBrief struct {
	// ParentTask goes into the graph as it is.
	ParentTask schemas.ParentTask `json:"parentTask"`
	Agents     []schemas.AgentID  `json:"agents"`
	// LastPlan is the one that was sent back, if any.
	LastPlan *schemas.GraphSpec `json:"lastPlan,omitzero"`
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
	Resolved []string    `json:"resolved,omitempty"`
	Diff     *DiffResult `json:"diff,omitzero"`
}

// ReviewedSubtask is one part of the work under review.
type ReviewedSubtask struct {
	schemas.SubtaskSpec
	Evidence   schemas.Evidence    `json:"evidence"`
	ScopeAudit *schemas.ScopeAudit `json:"scopeAudit,omitzero"`
}
