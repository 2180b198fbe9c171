package schemas

import (
	"cmp"
	"slices"
)

// ProjectConfig is .agent-bus/config.json: who the agents are and which plays
// what role.
type ProjectConfig struct {
	Version   int              `json:"version"`
	Agents    []AgentConfig    `json:"agents"`
	Workflow  Workflow         `json:"workflow"`
	Worktrees WorktreeSettings `json:"worktrees,omitzero"`
	Git       GitSettings      `json:"git,omitzero"`
	Sessions  SessionSettings  `json:"sessions,omitzero"`
	Logs      LogSettings      `json:"logs,omitzero"`
	Tasks     TaskSettings     `json:"tasks,omitzero"`
	Checks    []Check          `json:"checks,omitempty"`
	Tests     TestSettings     `json:"tests,omitzero"`
	Team      TeamRecord       `json:"team,omitzero"`
}

// TestSettings say where a project has tests, beyond the usual places.
type TestSettings struct {
	// Paths are patterns, as in an intent map, of tests and of the files that drive them.
	Paths []string `json:"paths,omitempty"`
}

// TaskSettings hold for tasks and subtasks that do not say otherwise.
type TaskSettings struct {
	TimeLimit TimeLimit `json:"timeLimit,omitzero"`
	// CheckConcurrency bounds how many commits are checked at once, in the whole repository.
	CheckConcurrency int `json:"checkConcurrency,omitzero"`
}

// AgentConfig registers one agent in a project.
type AgentConfig struct {
	ID      AgentID `json:"id"`
	Adapter string  `json:"adapter"`
	AgentCommand
}

// AgentCommand says how to start an agent. An absent field falls through to
// the next source; an empty list does not.
type AgentCommand struct {
	Command     string   `json:"command,omitzero"`
	Args        []string `json:"args,omitzero"`
	VersionArgs []string `json:"versionArgs,omitzero"`
	// GoodFor tells a planner which subtasks to give the agent.
	GoodFor string `json:"goodFor,omitzero"`
}

// Workflow gives the default agent of each role.
type Workflow struct {
	Planner     AgentID `json:"planner,omitzero"`
	Implementer AgentID `json:"implementer,omitzero"`
	Reviewer    AgentID `json:"reviewer,omitzero"`
}

// Agents lists those that have a role, each once.
func (w Workflow) Agents() (ids []AgentID) {
	for _, id := range []AgentID{w.Planner, w.Implementer, w.Reviewer} {
		if id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// WorktreeSettings place the worktrees, and make them ready.
type WorktreeSettings struct {
	// Dir takes the agents' worktrees in place of the repository's own folder. Those of checks stay there.
	Dir string `json:"dir,omitzero"`
	// Setup is an executable and its arguments, run in each new worktree before an agent or a check.
	Setup          []string  `json:"setup,omitempty"`
	SetupTimeLimit TimeLimit `json:"setupTimeLimit,omitzero"`
	// Allow is for the set-up command and the hooks what Check.Allow is for a check.
	Allow []string `json:"allow,omitempty"`
}

// GitSettings govern the commits made on an agent's behalf.
type GitSettings struct {
	// Hooks, if false, turns off the user's commit hooks, which run confined.
	Hooks *bool `json:"hooks,omitzero"`
	// CommitTimeoutSeconds bounds one commit with its signing, and each hook.
	CommitTimeoutSeconds int `json:"commitTimeoutSeconds,omitzero"`
}

// HooksOnCommits reports whether commits that are made for agents go through the user's hooks.
func (g GitSettings) HooksOnCommits() bool { return g.Hooks == nil || *g.Hooks }

// HooksOnLanding reports whether a landing runs hooks. It runs them in the checkout
// and unconfined, so they have to be asked for.
func (g GitSettings) HooksOnLanding() bool { return g.Hooks != nil && *g.Hooks }

// SessionSettings govern terminal sessions.
type SessionSettings struct {
	// Keep caps the finished sessions that stay open for rework.
	Keep *int `json:"keep,omitzero"`
}

// LogSettings govern the logs of ended sessions and checks.
type LogSettings struct {
	// Megabytes bounds them all together; the oldest go first.
	Megabytes int `json:"megabytes,omitzero"`
}

// UserConfig is ~/.coordinate-agents/config.json: how agents start on this
// machine.
type UserConfig struct {
	Version  int                      `json:"version"`
	Agents   map[AgentID]AgentCommand `json:"agents"`
	Adapters []AdapterRegistration    `json:"adapters,omitempty"`
	Notify   NotifySettings           `json:"notify,omitzero"`
	// Workflow gives the roles of a project that has none of its own.
	Workflow Workflow `json:"workflow,omitzero"`
}

// NotifySettings say how a person is told that something needs them.
type NotifySettings struct {
	// Command is an executable and its arguments.
	Command []string `json:"command,omitzero"`
	// Bell rings in a terminal that watches the work, unless it is false.
	Bell *bool `json:"bell,omitzero"`
}

// DefaultProjectConfig is the configuration of a repository that has none.
func DefaultProjectConfig() ProjectConfig {
	return ProjectConfig{
		Version:  1,
		Agents:   []AgentConfig{{ID: "codex", Adapter: "codex-cli"}, {ID: "antigravity", Adapter: "antigravity-cli"}},
		Workflow: Workflow{Planner: "codex", Implementer: "antigravity", Reviewer: "codex"},
	}
}

// Agent finds a registered agent.
func (c ProjectConfig) Agent(id AgentID) (AgentConfig, bool) {
	for _, agent := range c.Agents {
		if agent.ID == id {
			return agent, true
		}
	}
	return AgentConfig{}, false
}

// AgentIDs lists the registered agents in file order.
func (c ProjectConfig) AgentIDs() []AgentID {
	ids := make([]AgentID, len(c.Agents))
	for i, agent := range c.Agents {
		ids[i] = agent.ID
	}
	return ids
}

// CheckNames lists the checks in the order in which they run.
func (c ProjectConfig) CheckNames() (names []string) {
	for _, check := range c.Checks {
		names = append(names, check.Name)
	}
	return names
}

// SessionsKept is how many sessions may wait for rework.
func (c ProjectConfig) SessionsKept() int { return *cmp.Or(c.Sessions.Keep, new(8)) }

// ChecksAtOnce is how many commits may be checked at a time.
func (c ProjectConfig) ChecksAtOnce() int { return cmp.Or(c.Tasks.CheckConcurrency, 2) }
