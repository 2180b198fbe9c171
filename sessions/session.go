// Package sessions owns the agents' processes and terminals. Each session has a small detached
// host process that owns the PTY and outlives whoever started it.
//
// The Host type is the caller's side. It relies on the session's folder:
//
//	lock       held from before the host exists until it is gone
//	handle     the instance token, the socket, and the identity that they make with this folder
//	spawn      written just before the agent is spawned, and again with its PID
//	exit       the final status, written once every process has ended
//	output.N   the redacted log, from byte N on
//
// HostMain is the host's side. Output flows from the PTY through terminal into
// the log and the screen; the monitor reads the state from the screen; and the
// typist types queued input when that state allows. Viewers are sent frames of
// the screen, and share the keyboard with the typist.
package sessions

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/schemas"
)

// protocolVersion is that of the socket's messages and the folder's files.
const protocolVersion = 1

// The markers by which processes are known to belong to a host. Both hold its identity.
const (
	agentMarker = "COORDINATE_AGENTS_INSTANCE"
	hostMarker  = "COORDINATE_AGENTS_HOST"
)

// Host finds one session's host. It holds no connection, and may be copied.
type Host struct {
	// Dir is the session's own folder, as an absolute path, spelt the same every time.
	Dir    string
	Handle schemas.HostHandle
}

// identity is what a host answers to, and what marks its processes. A copy of a
// repository or of a journal has the same handles, so the folder is part of it.
func (h Host) identity() string {
	sum := sha256.Sum256([]byte(h.Handle.Instance + "\x00" + filepath.Clean(h.Dir)))
	return hex.EncodeToString(sum[:16])
}

// Open finds the host of the session in dir.
func Open(dir string) (Host, error) {
	handle, err := readRecord[schemas.HostHandle](dir, handleFile)
	if err != nil {
		return Host{}, schemas.Errorf(schemas.CodeSessionNotFound, "there is no session in %s: %v", dir, err).
			WithHint("run the command outside the session")
	}
	return Host{Dir: dir, Handle: handle}, nil
}

// NewHandle makes a fresh instance token and a short socket path in socketDir.
func NewHandle(socketDir string) schemas.HostHandle {
	socket := filepath.Join(socketDir, "h"+strings.ToLower(rand.Text()[:12]))
	return schemas.HostHandle{Version: protocolVersion, Instance: rand.Text(), Socket: socket}
}

// Spec says what a host runs. It is never stored.
type Spec struct {
	Adapter string
	// Command is the absolute path of the executable.
	Command string
	Args    []string
	Cwd     string
	// Env is the whole environment, but for TERM, PWD and the instance marker.
	Env []string
	// Secrets are more KEY=VALUE entries to mask, which the agent is not given.
	Secrets    []string
	FirstInput *Input
	// Prompted is true when Args hold a first prompt, whose turn comes before any input.
	Prompted bool
	// StartDaemon and StartDaemonEnv are the command that the StartDaemon function runs.
	StartDaemon    []string
	StartDaemonEnv []string
}

// Input is text for the agent.
type Input struct {
	// ID makes a repeat harmless: the same ID twice is typed once.
	ID string `json:"id"`
	// Text is typed as text: control characters arrive as their visible symbols.
	Text string `json:"text"`
	// Submit presses Enter after Text, once, even if Text ends its line itself.
	Submit bool `json:"submit"`
	// Answer marks a person's deliberate keystrokes. They are typed unchanged and
	// at once, even into a dialog.
	Answer bool `json:"answer"`
	// Question, if set, is the Status.Asked that an answer is for. It fails at any other.
	Question *int `json:"question,omitzero"`
	// Unasked marks text that nobody asked to have typed. It fails unless the agent says that it is at its prompt.
	Unasked bool `json:"unasked,omitzero"`
}

// Status is where a session stands.
type Status struct {
	State      schemas.SessionState `json:"state"`
	NeedsInput bool                 `json:"needsInput"`
	Question   string               `json:"question,omitzero"`
	// Asked is the question's number. It is 0 with none, and from a host too old to check answers.
	Asked int `json:"asked,omitzero"`
	// TurnEnded is true while the agent has come to rest, and waits to be told something.
	TurnEnded bool `json:"turnEnded,omitzero"`
	// AtPrompt, with TurnEnded, is true if the agent itself says so. Any other may wait at a question of an unknown shape.
	AtPrompt bool `json:"atPrompt,omitzero"`
	// LastWords is the end of the screen as it was then.
	LastWords string `json:"lastWords,omitzero"`
	// PID is the agent's. Both IDs stay in a final status, where they name no process.
	PID          int       `json:"pid"`
	HostPID      int       `json:"hostPid"`
	LastActivity time.Time `json:"lastActivity"`
	// Deliveries holds all queued inputs and the most recent finished ones, oldest first.
	Deliveries []schemas.Delivery `json:"deliveries,omitempty"`
	// An ended agent has an ExitCode or a Signal, unless the session is Lost.
	ExitCode *int `json:"exitCode,omitzero"`
	Signal   *int `json:"signal,omitzero"`
	// Closed is true when Close ended the session. State is then exited, whatever the code.
	Closed bool `json:"closed,omitzero"`
	// Lost is true when the host died and left no exit record. State is then failed.
	Lost bool `json:"lost,omitzero"`
	// NeverStarted, with Lost, is true when the agent was provably never spawned.
	NeverStarted bool `json:"neverStarted,omitzero"`
	// LastOutput, in a final status, is the end of the output as plain redacted text.
	LastOutput string `json:"lastOutput,omitzero"`
}

// withoutVariables copies env without the named variables. The copy is never nil,
// which would mean "inherit" to a child process.
func withoutVariables(env []string, names ...string) []string {
	return slices.DeleteFunc(append([]string{}, env...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}
