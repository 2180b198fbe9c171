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

// Capabilities are the four of Adapter Contract v1.
type Capabilities struct {
	Detection         bool `json:"detection"`
	Configuration     bool `json:"configuration"`
	OneShotLaunch     bool `json:"oneShotLaunch"`
	PersistentSession bool `json:"persistentSession"`
}

// AdapterContractVersion is the one version of the Adapter Contract that this program speaks.
const AdapterContractVersion = 1

// AdapterRegistration is an external adapter in the user's configuration. It holds
// what the adapter said of itself, so that listing it runs none of its code.
type AdapterRegistration struct {
	ID           string       `json:"id"`
	Path         string       `json:"path"`
	Capabilities Capabilities `json:"capabilities,omitzero"`
	// SHA256 is of the file as it was registered. No other content is run.
	SHA256 string `json:"sha256,omitzero"`
}
