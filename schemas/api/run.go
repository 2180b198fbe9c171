package api

import "coordinate-agents/schemas"

// Run says whether the daemon is carrying a graph forward by itself.
type Run struct {
	Active    bool          `json:"active"`
	StartedAt schemas.Time  `json:"startedAt"`
	Stop      *schemas.Stop `json:"stop"`
	schemas.RunTerms
}

// RunInput carries a goal, or a new or existing graph, as far as it can go by itself.
type RunInput struct {
	TaskID    schemas.TaskID    `json:"taskId,omitzero" flag:"id" cli:"id" help:"A graph to go on with (default: the latest one still open), or the ID for a new goal."`
	Goal      *string           `json:"goal,omitzero" cli:"words,text" help:"What you want done, in your own words. A planner makes the graph."`
	Graph     *schemas.Document `json:"graph,omitzero" flag:"input" help:"Create this task graph and run it; - is standard input."`
	IntentMap *schemas.Document `json:"intentMap,omitzero" help:"Intent map for the new graph."`
	Review    string            `json:"review,omitzero" help:"Who reviews the result: agent (the default for a goal) or human (the default for a graph)."`

	Yes         bool              `json:"yes,omitzero" help:"Accept the plan without showing it first."`
	Planner     schemas.AgentID   `json:"planner,omitzero" help:"Agent that plans a goal (default: the workflow's)."`
	Implementer schemas.AgentID   `json:"implementer,omitzero" help:"Agent that the planner is to give the subtasks to (default: the workflow's)."`
	Reviewer    schemas.AgentID   `json:"reviewer,omitzero" help:"Agent that reviews (default: the graph's, or the workflow's)."`
	MaxRounds   *int              `json:"maxRounds,omitzero" help:"Most rounds that a subtask gets to pass its checks, and apart from those, most reviews (default 3)."`
	MaxTime     schemas.TimeLimit `json:"maxTime,omitzero" help:"Stop everything after this long, such as 2h, or none (default: 8h for a goal, none for a graph)."`
	Excuse      []string          `json:"excuse,omitzero" help:"A check that already fails on the base: let work through that adds no failure to it. Repeatable."`
	Remind      *bool             `json:"remind,omitzero" flag:"remind,reminder" help:"Remind an agent once if it ends its turn without reporting (default true)."`
	Watch
}

// RunResult is a graph, and why its run came to rest.
type RunResult struct {
	Graph Graph        `json:"graph"`
	Stop  schemas.Stop `json:"stop"`
	// Plan is set when the run has stopped at one, to be accepted.
	Plan *Plan `json:"plan,omitzero"`
}
