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
