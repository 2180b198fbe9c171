package api

import "coordinate-agents/schemas"

// QuickstartInput sets a project up for agents that people start by hand.
type QuickstartInput struct {
	Template    string          `json:"template,omitzero" help:"The kind of work: bug, feature (default) or refactor."`
	Task        string          `json:"task,omitzero" cli:"text" help:"What you want done (default: the planner asks you)."`
	Planner     schemas.AgentID `json:"planner,omitzero" help:"Planning agent, stored in the workflow."`
	Implementer schemas.AgentID `json:"implementer,omitzero" help:"Implementing agent, stored in the workflow."`
	Reviewer    schemas.AgentID `json:"reviewer,omitzero" help:"Reviewing agent, stored in the workflow."`
	Lang        string          `json:"lang,omitzero" help:"Language of the prompts: en or zh-CN (default: from LC_ALL and LANG)."`
}

// QuickstartResult says what was written, and what to start.
type QuickstartResult struct {
	Template string           `json:"template"`
	Lang     string           `json:"lang"`
	Workflow schemas.Workflow `json:"workflow"`
	// Agents are in the order in which to start them.
	Agents []RolePrompt `json:"agents"`
	// Backups hold the edited prompts that were replaced or removed.
	Backups []string `json:"backups,omitempty"`
}

// RolePrompt is one agent's part in a quickstart.
type RolePrompt struct {
	Agent      schemas.AgentID `json:"agent"`
	Roles      []schemas.Role  `json:"roles"`
	PromptPath string          `json:"promptPath"`
	// Launch is a command line for a shell. A bus-only agent has none.
	Launch schemas.Optional `json:"launch"`
}

// LaunchInput runs an agent in the foreground.
type LaunchInput struct {
	Agent     schemas.AgentID `json:"agent" cli:"arg" help:"The agent to run."`
	TaskID    schemas.TaskID  `json:"taskId,omitzero" flag:"id" help:"Give it this task, in place of its role prompt. A failure fails the task, unless that is reported, stopped or in other hands."`
	Once      bool            `json:"once,omitzero" help:"Do not start a bus-supervised agent again on new mail."`
	TimeoutMs *int64          `json:"timeoutMs,omitzero" flag:"timeout-ms,timeout" help:"End a run of the agent, as a failure, after this many milliseconds."`
	Lang      string          `json:"lang,omitzero" help:"en or zh-CN (default: from LC_ALL and LANG)."`
}

// LaunchResult is how a launch ended.
type LaunchResult struct {
	Agent           schemas.AgentID `json:"agent"`
	Adapter         string          `json:"adapter"`
	Executable      string          `json:"executable"`
	ResolvedCommand string          `json:"resolvedCommand,omitzero"`
	Supervised      bool            `json:"supervised"`
	// ExitCode is that of the last run, or null if it had none.
	ExitCode *int `json:"exitCode"`
	Runs     int  `json:"runs"`
	// Stopped is true if supervision ended because the agent's state was STOPPED.
	Stopped bool `json:"stopped,omitzero"`
}

// LaunchPlanInput asks for the command line of a launch's next run.
type LaunchPlanInput struct {
	LaunchInput
	// Launcher is that of the plan before this one, if there was any.
	Launcher string `json:"launcher,omitzero"`
}

// LaunchPlan is one run of a launch. It may hold secrets, and is never stored.
type LaunchPlan struct {
	Result LaunchResult `json:"result"`
	// Failure says why the agent cannot be run. Nothing below is then set.
	Failure *schemas.Error `json:"failure,omitzero"`
	Argv    []string       `json:"argv"`
	// Env is added to the caller's environment.
	Env []string `json:"env"`
	// Secrets are more KEY=VALUE entries to mask, which the agent is not given.
	Secrets []string `json:"secrets,omitempty"`
	// Program is this program's executable.
	Program string `json:"program"`
	// Scratch is a folder for the caller to remove after the run.
	Scratch string `json:"scratch"`
	// Unprompted is true if the agent's arguments have no place for a prompt.
	Unprompted bool   `json:"unprompted,omitzero"`
	Launcher   string `json:"launcher"`
}

// LaunchMail is an agent's inbox at one moment.
type LaunchMail struct {
	Agent schemas.AgentID `json:"agent"`
	// Unread is a digest of its new messages, or empty if there are none.
	Unread  string `json:"unread,omitzero"`
	Stopped bool   `json:"stopped,omitzero"`
}

// LaunchEnd is the end of a launch, for the record.
type LaunchEnd struct {
	Agent   schemas.AgentID `json:"agent"`
	TaskID  schemas.TaskID  `json:"taskId,omitzero"`
	Failure *schemas.Error  `json:"failure,omitzero"`
}
