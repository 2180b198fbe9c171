//go:build unix

package apptest

import (
	"reflect"
	"sync"

	"coordinate-agents/cmd/internal/shape"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/schemas/api"
)

// checkers maps a result's type to the shape.Checker of its envelopes.
var checkers sync.Map

// checkSchema requires the envelope to fit the schema of the command that it names.
func (r *Repo) checkSchema(envelope Envelope, data []byte) {
	r.T.Helper()
	if envelope.Command == "" {
		r.T.Errorf("no command in %s", data)
	}
	result := resultOf(envelope.Command)
	checker, known := checkers.Load(result)
	if !known {
		made, err := shape.NewChecker(shape.Envelope(result))
		r.Must(err)
		checker, _ = checkers.LoadOrStore(result, made)
	}
	if err := checker.(shape.Checker).Check(data); err != nil {
		r.T.Errorf("the answer of %s does not fit its schema: %.2000v\n%.4000s", envelope.Command, err, data)
	}
}

// resultOf gives None for a command with no declared result, such as one that could not be parsed.
func resultOf(command string) reflect.Type {
	switch command {
	case wire.DaemonStatus, wire.DaemonStop:
		return reflect.TypeFor[api.DaemonResult]()
	case "install", "update", "uninstall":
		return reflect.TypeFor[api.InstallResult]()
	case "agent.discover":
		command = "setup"
	}
	if op := commands.Find(command); op != nil {
		return op.Output
	}
	return reflect.TypeFor[api.None]()
}
