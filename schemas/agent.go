package schemas

// CommandSource says which configuration named an agent's executable.
type CommandSource string

// The sources, strongest first.
const (
	SourceProject CommandSource = "project"
	SourceUser    CommandSource = "user"
	SourceAdapter CommandSource = "adapter-default"
	// SourceWorker is a dispatch to a worker, whose own configuration names the command.
	SourceWorker CommandSource = "worker"
)

// AgentRef is an agent with its executable chosen by precedence.
type AgentRef struct {
	ID            AgentID       `json:"id"`
	Adapter       string        `json:"adapter"`
	Command       string        `json:"command"`
	CommandSource CommandSource `json:"commandSource"`
}

// Agent is an AgentRef with its arguments.
type Agent struct {
	AgentRef
	Args        []string `json:"args"`
	VersionArgs []string `json:"versionArgs,omitzero"`
}

// Detection is what looking for an executable found.
type Detection struct {
	Available       bool     `json:"available"`
	ResolvedCommand Optional `json:"resolvedCommand"`
	Version         Optional `json:"version"`
	Code            Code     `json:"code,omitzero"`
	Details         string   `json:"details,omitzero"`
	// Hint is the next step, with which Details then ends.
	Hint string `json:"hint,omitzero"`
	// Warning is set when the executable exists but did not tell its version.
	Warning string `json:"warning,omitzero"`
}

// AdapterInfo describes an adapter to outside programs.
type AdapterInfo struct {
	ID              string       `json:"id"`
	ContractVersion int          `json:"contractVersion"`
	Capabilities    Capabilities `json:"capabilities"`
}

// Capabilities are the four of Adapter Contract v1.
type Capabilities struct {
	Detection         bool `json:"detection"`
	Configuration     bool `json:"configuration"`
	OneShotLaunch     bool `json:"oneShotLaunch"`
	PersistentSession bool `json:"persistentSession"`
}
