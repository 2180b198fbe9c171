// Package wire is what a daemon and its clients agree on: how the one is found,
// and how a request and its answer travel over NATS.
package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
)

// The subjects. No text of a user's is ever part of one.
const (
	// SubjectCall takes a Call, and answers in frames.
	SubjectCall = "coordinate.call"
	// SubjectCancel takes the reply subject of a query that is no longer wanted.
	SubjectCancel = "coordinate.cancel"
)

// Call is a request as it is sent.
type Call struct {
	commands.Request
	// Progress asks for progress frames.
	Progress bool `json:"progress,omitzero"`
}

// The operations that the daemon answers itself, with a api.DaemonResult.
const (
	DaemonStatus = "daemon.status"
	DaemonStop   = "daemon.stop"
)

// A frame's first byte says what the rest is. An answer is any number of
// progress frames, and then a commands.Response cut into parts.
const (
	FrameProgress = 'p'
	FramePart     = '+'
	FrameLast     = '.'
	PartBytesMax  = 1 << 20
)

// ReadyFD is the descriptor on which a daemon that was started in the background
// writes why it cannot serve. Once it can, it writes an empty line and closes it.
const ReadyFD = 3

// Endpoint is what a running daemon publishes about itself.
type Endpoint struct {
	PID    int    `json:"pid"`
	Socket string `json:"socket"`
	Build  Build  `json:"build"`
	// Limits bound those that it can give to what it starts.
	Limits platform.Limits `json:"limits,omitzero"`
}

// LogBytesMax is the size past which the daemon's log is begun anew.
const LogBytesMax = 4 << 20

// endpointPath is the file that each daemon writes anew.
func endpointPath(r repo.Repo) string { return filepath.Join(r.StateDir(), "daemon.json") }

// SocketName is short, since a socket's whole path must fit in about 100 bytes.
func SocketName(r repo.Repo) string {
	sum := sha256.Sum256([]byte(r.Common))
	return hex.EncodeToString(sum[:12]) + ".sock"
}

// Publish tells clients where the daemon listens.
func Publish(r repo.Repo, endpoint Endpoint) error {
	data, err := schemas.Marshal(endpoint)
	if err != nil {
		return err
	}
	return platform.WriteFile(endpointPath(r), data, false)
}

// Withdraw undoes Publish.
func Withdraw(r repo.Repo) { _ = os.Remove(endpointPath(r)) }

// Lookup returns what the last daemon published, which may have died since. It
// ignores an endpoint that was copied here with another repository's files.
func Lookup(r repo.Repo) (endpoint Endpoint, found bool) {
	data, err := os.ReadFile(endpointPath(r))
	found = err == nil && schemas.Unmarshal(data, &endpoint) == nil && filepath.Base(endpoint.Socket) == SocketName(r)
	return endpoint, found
}

// Version is this release. It is past the last of the Node program that it replaces.
const Version = "3.0.0"

// Build tells one binary from another.
type Build struct {
	Version string `json:"version"`
	// Modified is the executable's time, which orders builds of one version.
	Modified int64 `json:"modified"`
}

// Executable returns this program's path and build.
var Executable = sync.OnceValues(func() (string, Build) {
	build := Build{Version: Version}
	path, err := os.Executable()
	if err != nil {
		return os.Args[0], build
	}
	if info, err := os.Stat(path); err == nil {
		build.Modified = info.ModTime().UnixNano()
	}
	return path, build
})

// Newer reports whether b should replace a daemon of the other build.
func (b Build) Newer(other Build) bool {
	return cmp.Or(slices.Compare(b.numbers(), other.numbers()), cmp.Compare(b.Modified, other.Modified)) > 0
}

func (b Build) numbers() []int {
	n := make([]int, 3)
	_, _ = fmt.Sscanf(b.Version, "%d.%d.%d", &n[0], &n[1], &n[2])
	return n
}

func (b Build) String() string { return fmt.Sprintf("%s+%d", b.Version, b.Modified) }
