package api

import "coordinate-agents/schemas"

// DiscoverResult lists the agent CLIs found on this machine.
type DiscoverResult struct {
	Agents                   []DiscoveredAgent `json:"agents"`
	AvailableCommands        []string          `json:"availableCommands"`
	ConfiguredAgents         []schemas.AgentID `json:"configuredAgents"`
	DetectedButNotConfigured []string          `json:"detectedButNotConfigured"`
	UserConfigPath           string            `json:"userConfigPath"`
	ProjectConfigPath        schemas.Optional  `json:"projectConfigPath"`
	Adapters                 []AdapterInfo     `json:"adapters"`
	// SuggestedChecks and SuggestedSetup fit the repository. Neither runs until a person sets it.
	SuggestedChecks []SuggestedCheck `json:"suggestedChecks"`
	SuggestedSetup  []string         `json:"suggestedSetup,omitempty"`
}

// DiscoveredAgent is one executable that discovery looked for. Status is
// available, detected-but-not-configured or unavailable.
type DiscoveredAgent struct {
	Command string `json:"command"`
	Detection
	Configured      bool             `json:"configured"`
	ConfiguredAgent schemas.Optional `json:"configuredAgent"`
	Adapter         string           `json:"adapter"`
	Status          string           `json:"status"`
}

// CheckedAgent is an agent with what looking for its executable found.
type CheckedAgent struct {
	Agent
	Detection
}

// SetupConfigureResult is an agent that is ready for its role.
type SetupConfigureResult struct {
	Agent          CheckedAgent        `json:"agent"`
	Project        ProjectRegistration `json:"project"`
	Workflow       schemas.Workflow    `json:"workflow"`
	Doctor         Doctor              `json:"doctor"`
	UserConfigPath string              `json:"userConfigPath"`
	Adapters       []AdapterInfo       `json:"adapters"`
}

// ProjectRegistration says where an agent is registered.
type ProjectRegistration struct {
	Registered             bool   `json:"registered"`
	ConfigPath             string `json:"configPath"`
	CommandStoredInProject bool   `json:"commandStoredInProject"`
}

// Doctor is a list of checks on agents.
type Doctor struct {
	OK     bool         `json:"ok"`
	Checks []AgentCheck `json:"checks"`
}

// AgentCheck says whether one agent can be started.
type AgentCheck struct {
	Name          schemas.AgentID       `json:"name"`
	Adapter       string                `json:"adapter"`
	Command       string                `json:"command"`
	CommandSource schemas.CommandSource `json:"commandSource"`
	Compatible    bool                  `json:"compatible"`
	Detection
}

// DoctorResult lists what was checked of the installation and the repository.
type DoctorResult struct {
	Checks []HealthCheck `json:"checks"`
}

// HealthCheck is one thing that was checked. One that is OK may still have a Hint, as a warning.
type HealthCheck struct {
	Name    string       `json:"name"`
	OK      bool         `json:"ok"`
	Details string       `json:"details"`
	Code    schemas.Code `json:"code,omitzero"`
	// Hint says how to mend it.
	Hint string `json:"hint,omitzero"`
}

// AgentAddResult is a newly registered agent.
type AgentAddResult struct {
	Added  bool                  `json:"added"`
	Agent  schemas.AgentConfig   `json:"agent"`
	Config schemas.ProjectConfig `json:"config"`
}

// AgentListResult lists the project's agents.
type AgentListResult struct {
	Agents   []Agent          `json:"agents"`
	Workflow schemas.Workflow `json:"workflow"`
	Adapters []AdapterInfo    `json:"adapters"`
}

// AgentDoctorResult lists the project's agents, each checked.
type AgentDoctorResult struct {
	Agents   []CheckedAgent `json:"agents"`
	Adapters []AdapterInfo  `json:"adapters"`
}

// ConfigListResult is the user's configuration and, in a repository, the project's.
type ConfigListResult struct {
	Path        string                 `json:"path"`
	Config      schemas.UserConfig     `json:"config"`
	ProjectPath string                 `json:"projectPath,omitzero"`
	Project     *schemas.ProjectConfig `json:"project,omitzero"`
	// Cluster is set once one has been named.
	Cluster *schemas.ClusterSettings `json:"cluster,omitzero"`
}

// ConfigValueResult is one setting; Value is null while it is not set.
type ConfigValueResult struct {
	Path  string      `json:"path"`
	Key   string      `json:"key"`
	Value schemas.Raw `json:"value"`
	// Next is a command that the new value calls for.
	Next string `json:"next,omitzero"`
}

// ConfigTrustResult is the project configuration that is trusted.
type ConfigTrustResult struct {
	Path    string                `json:"path"`
	Config  schemas.ProjectConfig `json:"config"`
	Changed bool                  `json:"changed"`
}

// MigrateResult says what was read from the Node program's files.
type MigrateResult struct {
	// Imported counts the records that this call brought in, and Counts sorts them.
	Imported int            `json:"imported"`
	Counts   ImportedCounts `json:"counts"`
	Skipped  []SkippedFile  `json:"skipped"`
	// Interrupted lists the work whose agent was still at it, and which is now failed.
	Interrupted []schemas.WorkID `json:"interrupted"`
}

// ImportedCounts are the records of each kind.
type ImportedCounts struct {
	Tasks         int `json:"tasks"`
	Graphs        int `json:"graphs"`
	Messages      int `json:"messages"`
	States        int `json:"states"`
	Configuration int `json:"configuration"`
}

// SkippedFile is a file or folder that was left out.
type SkippedFile struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// JournalTailResult is a page of events, oldest first.
type JournalTailResult struct {
	Events []schemas.Event `json:"events"`
	// Sequence is how far the journal was read; pass it as after to go on.
	Sequence uint64 `json:"sequence"`
}

// JournalReplayResult is the state that folding the journal from its start gives.
type JournalReplayResult struct {
	Sequence  uint64 `json:"sequence"`
	StateHash string `json:"stateHash"`
	// MatchesLive can be true only where Sequence is LiveSequence.
	MatchesLive  bool   `json:"matchesLive"`
	LiveSequence uint64 `json:"liveSequence"`
}

// JournalResult is the end of a verified history.
type JournalResult struct {
	Sequence uint64 `json:"sequence"`
	HeadHash string `json:"headHash"`
	// Path is the export that was read or written.
	Path string `json:"path,omitzero"`
}

// JournalRepairResult says what a repair did.
type JournalRepairResult struct {
	JournalResult
	Repaired bool `json:"repaired"`
	// SetAside is the folder that holds the damaged files.
	SetAside   string `json:"setAside,omitzero"`
	LostEvents uint64 `json:"lostEvents"`
}

// DaemonResult describes a repository's daemon.
type DaemonResult struct {
	Daemon Daemon `json:"daemon"`
}

// Daemon says whether the daemon runs, and where it keeps the journal.
type Daemon struct {
	Running    bool   `json:"running"`
	PID        *int   `json:"pid"`
	JournalDir string `json:"journalDir"`
	CopyPath   string `json:"copyPath"`
	LogPath    string `json:"logPath"`
	Version    string `json:"version,omitzero"`
	Sequence   uint64 `json:"sequence,omitzero"`
	// Cluster is the journal's name and servers, if it is on one. JournalDir is then unused.
	Cluster string `json:"cluster,omitzero"`
	// Warnings name faults of the journal that need a person.
	Warnings []string `json:"warnings,omitempty"`
}

// RepositoryResult says which repository this is, and how far its journal goes.
type RepositoryResult struct {
	Repository Repository `json:"repository"`
}

// Repository is the caller's checkout. Branch and Head are Git's word, and so absent from a view of the past.
type Repository struct {
	// Cluster is set where the journal is read from one, with no checkout.
	Cluster string           `json:"cluster,omitzero"`
	Name    string           `json:"name"`
	Root    string           `json:"root"`
	Branch  schemas.Optional `json:"branch"`
	Head    schemas.Commit   `json:"head"`
	// Sequence is that of the event that the view is of, and Time when it happened.
	Sequence     uint64       `json:"sequence"`
	Time         schemas.Time `json:"time,omitzero"`
	LastSequence uint64       `json:"lastSequence"`
	Tasks        int          `json:"tasks"`
	Graphs       int          `json:"graphs"`
	LiveSessions int          `json:"liveSessions"`
	// Unconfigured is true while nothing has been set up in it.
	Unconfigured bool `json:"unconfigured,omitzero"`
}

// AgentSettingsResult says how each agent is started, and which file says so.
type AgentSettingsResult struct {
	Agents            []AgentSettings  `json:"agents"`
	Workflow          schemas.Workflow `json:"workflow"`
	Checks            []schemas.Check  `json:"checks"`
	UserConfigPath    string           `json:"userConfigPath"`
	ProjectConfigPath string           `json:"projectConfigPath"`
}

// AgentSettings is an agent with the sources that it is resolved from. Arguments are redacted.
type AgentSettings struct {
	Agent
	ArgsSource schemas.CommandSource `json:"argsSource"`
	// Project wins over User, and User over DefaultCommand.
	Project        schemas.AgentCommand `json:"project"`
	User           schemas.AgentCommand `json:"user"`
	DefaultCommand string               `json:"defaultCommand"`
	// Fault says why it could not be started, as far as can be told without running anything.
	Fault *schemas.Error `json:"fault"`
}
