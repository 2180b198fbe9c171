package api

import "coordinate-agents/schemas"

// AgentAddInput registers an agent in the project.
type AgentAddInput struct {
	Agent   schemas.AgentID `json:"agent" cli:"arg" help:"Name for the agent."`
	Adapter string          `json:"adapter,omitzero" help:"Adapter (default generic-cli)."`
	Command string          `json:"command,omitzero" help:"Executable (default: the agent's name)."`
	Args    []string        `json:"args,omitzero" cli:"json" help:"Arguments, as a JSON array; {prompt}, {root}, {agent} and {lang} are filled in."`
	BusOnly bool            `json:"busOnly,omitzero" help:"Never start it: it takes its work from the bus. The same as --adapter bus."`
}

// SetupConfigureInput makes an agent ready for a role.
type SetupConfigureInput struct {
	Agent   schemas.AgentID `json:"agent" cli:"arg" help:"Name for the agent."`
	Command string          `json:"command,omitzero" help:"Executable, by name or path (default: the one that it has, or else its name)."`
	Adapter string          `json:"adapter,omitzero" help:"Adapter (default: inferred from the name and command)."`
	Args    []string        `json:"args,omitzero" cli:"json" help:"Arguments, as a JSON array; {prompt}, {root}, {agent} and {lang} are filled in."`
	Role    schemas.Role    `json:"role,omitzero" help:"implementer (default), planner, reviewer, all, or none to leave the roles as they are."`
}

// ConfigGetInput names a setting.
type ConfigGetInput struct {
	Key string `json:"key" cli:"arg" help:"agent.NAME.command, agent.NAME.args, agent.NAME.goodFor, notify.command, notify.bell, worktrees.dir, worktrees.setup, worktrees.setupTimeLimit, worktrees.allow, tests.paths, git.hooks, git.commitTimeoutSeconds, sessions.keep, logs.megabytes, tasks.timeLimit, tasks.checkConcurrency, or a cluster's journal.… or workers.…"`
}

// ConfigSetInput gives a setting a value.
type ConfigSetInput struct {
	ConfigGetInput
	Value string `json:"value" cli:"arg" help:"The value; a JSON array for args, notify.command, worktrees.setup, worktrees.allow and tests.paths (more patterns of paths that count as tests)."`
}

// ConfigUnsetInput names a value to take back.
type ConfigUnsetInput struct {
	Key string `json:"key" cli:"arg" help:"Any key that config set takes."`
}

// JournalTailInput picks events.
type JournalTailInput struct {
	After     *uint64           `json:"after,omitzero" help:"Give the events after this sequence (default: the latest ones)."`
	Limit     *int              `json:"limit,omitzero" help:"Most events to give (default 100)."`
	TaskID    schemas.TaskID    `json:"taskId,omitzero" flag:"task" help:"Only events of this task or graph."`
	SessionID schemas.SessionID `json:"sessionId,omitzero" flag:"session" help:"Only events of this session."`
	Type      string            `json:"type,omitzero" help:"Only events of this type."`
	Follow    bool              `json:"follow,omitzero" help:"Wait for new events, and keep printing them."`
	At        *uint64           `json:"at,omitzero" help:"Only events up to this sequence."`
}

// JournalReplayInput bounds a replay.
type JournalReplayInput struct {
	To *uint64 `json:"to,omitzero" help:"Stop after this event sequence."`
}

// JournalVerifyInput picks what to verify.
type JournalVerifyInput struct {
	Input schemas.Path `json:"input,omitzero" help:"Check this export, not the repository's journal."`
}

// JournalExportInput says where an export goes.
type JournalExportInput struct {
	Output schemas.Path `json:"output" help:"File to write; one that is not an earlier export is never replaced."`
}

// JournalImportInput names an export to load.
type JournalImportInput struct {
	Input schemas.Path `json:"input" help:"Export to load into this repository's empty journal."`
}

// JournalRepairInput says how far a repair may go.
type JournalRepairInput struct {
	AcceptLoss bool `json:"acceptLoss,omitzero" help:"If the store and its copy are damaged at the same event, keep the history before it."`
}

// Folder names a folder. The command line makes it absolute.
type Folder string

// ConfigTrustInput trusts the project's configuration.
type ConfigTrustInput struct {
	Digest  string `json:"digest,omitzero" help:"The content that you read, as the refusal's hint names it; any other is not trusted."`
	KeepOwn bool   `json:"keepOwn,omitzero" help:"Only note that you have read the team's checks, and keep those that you have."`
}
