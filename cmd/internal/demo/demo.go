// Package demo shows a whole run with a scripted agent.
package demo

import (
	"context"
	"errors"
	"io"
)

// AgentCommand is the hidden command that runs Agent.
const AgentCommand = "scripted-agent"

// Options are the demo's flags.
type Options struct{}

// World is where the demo runs and prints.
type World struct {
	Env            []string
	Stdout, Stderr io.Writer
	// JSON keeps the story off Stdout.
	JSON bool
}

// Result is what the demo came to.
type Result struct{}

// Run runs the demo.
func Run(context.Context, Options, World) (Result, error) { return Result{}, errors.ErrUnsupported }

// Agent is the scripted agent.
func Agent(context.Context, []string, io.Reader, io.Writer) error { return errors.ErrUnsupported }
