package api

import "coordinate-agents/schemas"

// GraphFiles are the documents that define a graph.
type GraphFiles struct {
	Graph     *schemas.Document `json:"graph" flag:"input" help:"Task graph, as JSON or YAML; - is standard input."`
	IntentMap *schemas.Document `json:"intentMap,omitzero" help:"Intent map: the paths that each subtask means to write."`
}

// SubtaskRef picks a graph and, optionally, one of its subtasks.
type SubtaskRef struct {
	TaskRef
	SubtaskID schemas.SubtaskID `json:"subtaskId,omitzero" flag:"subtask" cli:"arg" help:"Subtask ID."`
}

// GraphDispatchInput starts one subtask.
type GraphDispatchInput struct {
	SubtaskRef
	Spec string `json:"spec,omitzero" cli:"text" help:"Replace the subtask's spec first."`
	Watch
}

// GraphDiffInput picks the changes of a graph or one subtask.
type GraphDiffInput struct {
	SubtaskRef
	DiffView
}

// GraphRunInput starts one wave.
type GraphRunInput struct {
	TaskRef
	Watch
}

// GraphAdvanceInput runs waves one after another.
type GraphAdvanceInput struct {
	GraphRunInput
	MaxWaves int `json:"maxWaves" help:"Most waves to run, from 1 to 32."`
}

// GraphResumeInput returns a graph's subtasks, or one, to the frontier.
type GraphResumeInput struct {
	SubtaskRef
	ResumeOptions
}

// GraphCleanupInput removes a graph's sessions and worktrees.
type GraphCleanupInput struct {
	SubtaskRef
	CloseTimeout
}

// GraphStopInput halts a graph or one subtask.
type GraphStopInput struct {
	GraphCleanupInput
	Reason string `json:"reason,omitzero" help:"Why, for the record."`
}

// GraphIntegrateInput brings a graph's commits together.
type GraphIntegrateInput struct {
	TaskRef
	Continue bool `json:"continue,omitzero" help:"Go on after a conflict has been resolved in the integration's worktree."`
	Watch
}

// GraphReviewInput decides on a graph's integrated commit.
type GraphReviewInput struct {
	TaskRef
	Verdict
	Remarks
	SubtaskIDs []schemas.SubtaskID `json:"subtaskIds,omitzero" flag:"subtask" cli:"words" help:"Subtasks that the feedback is for (default: all)."`
}

// GraphAmendInput changes a graph: one subtask by flags, or all by files.
type GraphAmendInput struct {
	SubtaskRef
	PlanRef
	Add            bool                 `json:"add,omitzero" help:"Add the subtask."`
	Drop           bool                 `json:"drop,omitzero" help:"Drop the subtask; its branch stays."`
	Implementer    schemas.AgentID      `json:"implementer,omitzero" help:"Give the subtask to this agent."`
	Title          string               `json:"title,omitzero" help:"New title for the subtask."`
	Spec           string               `json:"spec,omitzero" cli:"text" help:"New spec for the subtask; a succeeded one is reopened."`
	DependsOn      *[]schemas.SubtaskID `json:"dependsOn,omitzero" help:"New dependencies, separated by commas; \"\" for none."`
	WriteIntent    *[]string            `json:"writeIntent,omitzero" help:"New write-intent pattern; repeat the flag for more, or give \"\" for none."`
	TimeLimit      schemas.TimeLimit    `json:"timeLimit,omitzero" help:"New time limit for each of the subtask's rounds, such as 2h, or none."`
	Fixes          *[]string            `json:"fixes,omitzero" help:"A check that fails on the base, and that the subtask is to make pass; repeat the flag for more, or give \"\" for none."`
	ChangesTests   *string              `json:"changesTests,omitzero" help:"Why the subtask changes what existing tests promise; \"\" takes that back."`
	MaxConcurrency *int                 `json:"maxConcurrency,omitzero" help:"New number of subtasks that may run at once."`
	Graph          *schemas.Document    `json:"graph,omitzero" flag:"input" help:"The whole amended graph, in place of the flags above."`
	IntentMap      *schemas.Document    `json:"intentMap,omitzero" help:"The whole amended intent map."`
}

// PlanRef names the plan that a decision is on.
type PlanRef struct {
	PlanID string `json:"planId,omitzero" flag:"plan" help:"The proposed plan that you read, as the graph's planId; refused if another has taken its place."`
}

// GraphAcceptInput accepts a plan.
type GraphAcceptInput struct {
	TaskRef
	PlanRef
}

// GraphRejectInput turns a plan down.
type GraphRejectInput struct {
	TaskRef
	PlanRef
	Feedback string `json:"feedback,omitzero" flag:"feedback,reason" cli:"text" help:"Have the planner try again, with this; without it, the goal is stopped."`
}

// GraphResolveInput gives a conflict to an agent.
type GraphResolveInput struct {
	SubtaskRef
	Agent schemas.AgentID `json:"agent" help:"The configured agent that is to resolve it."`
	Watch
}

// VerdictInput is a reviewer's answer to its assignment.
type VerdictInput struct {
	Verdict
	SubtaskIDs []schemas.SubtaskID `json:"subtaskIds,omitzero" flag:"subtask" cli:"words" help:"Subtasks that the feedback is for (default: all)."`
	Findings   []schemas.Finding   `json:"findings,omitzero" cli:"json,text" help:"What you found, as JSON: [{\"subtaskId\": …, \"text\": …, \"blocking\": true}]. A subtask is told only its own; one that is not blocking holds nothing up."`
	Summary    string              `json:"summary,omitzero" cli:"text" help:"What the work does and why, for the commit message and the pull request."`
	Round      int                 `json:"round,omitzero" help:"The round that this verdict is for; refused unless it is the current one."`
}
