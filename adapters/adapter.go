// Package adapters describes agent CLIs: where the executable is, how it is
// launched, and how its state is read from its terminal. It owns no process
// except short probes. Package external has the adapters that users register.
package adapters

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/lists"
)

// The IDs of the built-in adapters.
const (
	GenericID     = "generic-cli"
	CodexID       = "codex-cli"
	AntigravityID = "antigravity-cli"
	ClaudeID      = "claude-code"
	GeminiID      = "gemini-cli"
	OpenCodeID    = "opencode"
	ACPID         = "acp"
)

// Adapter describes one kind of agent CLI.
type Adapter struct {
	ID string
	// DefaultCommand is empty where the configuration must name one.
	DefaultCommand string
	// FullScreen is true for an agent that takes input only once it has drawn something.
	FullScreen bool
	// TypesWholePrompt is true for an agent that must have its first prompt typed, and
	// would distrust a brief that it fetched with a tool.
	TypesWholePrompt bool
	// SpinnerTitle is true when a title that starts with a braille spinner means busy.
	SpinnerTitle bool
	// BlockedTitle is the part of a title that means that a person must answer.
	BlockedTitle string
	// BusyText is on the screen, in lower case, during a turn.
	BusyText []string
	// Dialogs are the headings, in lower case, of this agent's own dialogs.
	Dialogs []string

	// arguments gives the command line, with placeholders still in it.
	arguments func(LaunchRequest) []argument
	// The rest are optional.

	// wrapper gives the arguments with which this program stands between the terminal and the agent.
	// It hands over the prompt itself, from a file that prepare wrote.
	wrapper func(LaunchRequest) []string
	// fetch gives the words to put after a pointer so that the agent reads the prompt's file without asking for permission.
	fetch func(LaunchRequest) string
	// long gives the text to type for a session's prompt that is too long for a tool's answer.
	long func(LaunchRequest) string
	// prepare implements Prepare.
	prepare func(LaunchRequest) ([]string, error)
	// conversation implements Conversation.
	conversation func(context.Context, PastSession) string
	// usage adds up the tokens of a conversation.
	usage func(ctx context.Context, past PastSession, conversation string) Usage
	// signals reads an agent that tells its state in a way of its own. It gives
	// Unknown where the view says nothing.
	signals func(View) Activity
	// read takes the place of Read's search for dialogs and signals, where the agent's
	// screen is known well enough to tell its dialogs from its prose.
	read func(View) Reading
}

// Builtin returns the adapters that ship with the program. The caller owns them.
func Builtin() []*Adapter {
	return []*Adapter{generic(), codex(), antigravity(), claude(), gemini(), openCode(), acp()}
}

// Find returns the built-in adapter with the given ID.
func Find(id string) (*Adapter, error) {
	adapter, _, err := Lookup(schemas.UserConfig{}, id)
	return adapter, err
}

// Lookup returns a built-in adapter, or one of the user's. Those come with their
// registration, and with generic-cli to read their terminal.
func Lookup(user schemas.UserConfig, id string) (*Adapter, *schemas.AdapterRegistration, error) {
	if id == schemas.BusAdapter {
		return &Adapter{ID: id}, nil, nil // It starts nothing, and so has no capability to list.
	}
	var known []string
	for _, adapter := range Builtin() {
		if adapter.ID == id {
			return adapter, nil, nil
		}
		known = append(known, adapter.ID)
	}
	for _, registration := range user.Adapters {
		if registration.ID == id {
			return generic(), &registration, nil
		}
		known = append(known, registration.ID)
	}
	err := schemas.Errorf(schemas.CodeInvalidAdapterConfig, "unknown adapter %q; the adapters are %s%s",
		id, strings.Join(known, ", "), document.DidYouMean(id, known))
	return nil, nil, err.Because(schemas.Cause{Kind: schemas.CauseAdapterUnknown})
}

// Info describes a built-in adapter to outside programs.
func (a *Adapter) Info() api.AdapterInfo {
	all := schemas.Capabilities{Detection: true, Configuration: true, OneShotLaunch: true, PersistentSession: true}
	return api.AdapterInfo{ID: a.ID, ContractVersion: schemas.AdapterContractVersion, Capabilities: all}
}

// RegisteredInfo describes an external adapter to outside programs.
func RegisteredInfo(r schemas.AdapterRegistration) api.AdapterInfo {
	return api.AdapterInfo{ID: r.ID, ContractVersion: schemas.AdapterContractVersion, Capabilities: r.Capabilities}
}

// Infos describes the built-in adapters, and then the registered ones.
func Infos(registered ...schemas.AdapterRegistration) []api.AdapterInfo {
	return append(lists.Map(Builtin(), (*Adapter).Info), lists.Map(registered, RegisteredInfo)...)
}

// Infer gives the ID and the adapter of an agent that was configured without an
// adapter. For Codex and Antigravity the agent's name decides first. An empty
// agent is named after the executable.
func Infer(agent schemas.AgentID, command string, args []string) (schemas.AgentID, string) {
	program := strings.ToLower(filepath.Base(command))
	program = strings.TrimSuffix(program, filepath.Ext(program))
	if agent == "" {
		agent = schemas.AgentID(program)
	}
	if agent == "agy" || agent == "agy-proxy" {
		agent = "antigravity"
	}
	if speaksACP(program, args) {
		return agent, ACPID
	}
	for _, name := range []string{string(agent), program} {
		switch name {
		case "codex":
			return agent, CodexID
		case "antigravity", "agy", "agy-proxy":
			return agent, AntigravityID
		}
	}
	// Arguments that place the prompt are a whole command line of the user's own.
	if holdsPrompt(args) {
		return agent, GenericID
	}
	for _, adapter := range []*Adapter{claude(), gemini(), openCode()} {
		// A name alone is no reason to hand a program the flags of another.
		if cli := adapter.DefaultCommand; program == cli || strings.HasPrefix(string(agent), cli) && strings.Contains(program, cli) {
			return agent, adapter.ID
		}
	}
	return agent, GenericID
}

// speaksACP knows the commands that put an agent on the Agent Client Protocol.
func speaksACP(program string, args []string) bool {
	return strings.HasSuffix(program, "-acp") || len(args) > 0 && args[0] == "acp" ||
		slices.Contains(args, "--acp") || slices.Contains(args, "--experimental-acp")
}

// Candidates lists the agents that discovery probes.
func Candidates() []api.Agent {
	var agents []api.Agent
	for _, command := range []string{"codex", "claude", "agy", "agy-proxy", "gemini", "opencode"} {
		id, adapter := Infer("", command, nil)
		ref := schemas.AgentRef{ID: id, Adapter: adapter, Command: command, CommandSource: schemas.SourceAdapter}
		agents = append(agents, api.Agent{AgentRef: ref, Args: []string{}})
	}
	return agents
}

// generic runs any command with its configured arguments. The prompt is typed
// unless an argument holds {prompt}.
func generic() *Adapter {
	return &Adapter{
		ID:           GenericID,
		BlockedTitle: "Action Required",
		BusyText:     []string{"esc to interrupt", "esc to cancel", "esc interrupt"},
		arguments:    func(request LaunchRequest) []argument { return templates(request.Agent.Args...) },
	}
}
