package commands

import (
	"context"
	"os"
	"sync"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// withResult marks an error that comes with the operation's result.
type withResult struct{ error }

func (w withResult) Unwrap() error { return w.error }

// gitKey is what a Git client uses of the settings.
type gitKey struct {
	hooksOnLanding bool
	timeoutSeconds int
}

// git returns a Git client with the caller's environment and the trusted settings.
func (c *Call) git() *git.Client {
	settings := c.rt.settings().Git
	key := gitKey{settings.HooksOnLanding(), settings.CommitTimeoutSeconds}
	client, found := c.clients.Load(key)
	if !found {
		client, _ = c.clients.LoadOrStore(key, c.rt.git.Client(c.env, settings))
	}
	return client.(*git.Client)
}

func invalid(format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeInvalidArgument, format, args...).WithHint("correct the argument; --help describes each")
}

// Call is one operation or effect, being carried out for one caller.
type Call struct {
	rt *Runtime
	Caller
	// command is recorded in the call's events.
	command string
	// ctx bounds waiting. Effects use the runtime's life, so that no client can cut one short.
	ctx context.Context
	// client ends when the client cancels, and attended also sees one that was killed.
	client   context.Context
	attended func() bool
	// progress is nil if nobody watches.
	progress func(api.Progress)
	// request is nil for a call that cannot be repeated.
	request *store.Request
	clients *sync.Map // gitKey to *git.Client
}

func (rt *Runtime) newCall(command string, caller Caller) *Call {
	return &Call{rt: rt, Caller: caller, command: command, ctx: rt.serving, clients: &sync.Map{}}
}

// own returns a call in which the daemon acts by itself, on what it has observed.
func (rt *Runtime) own(command string) *Call {
	return rt.newCall(command, newCaller(schemas.Actor{Door: schemas.DoorDaemon}, rt.repo.Home, os.Environ(), false))
}

// detached returns the call as its effects see it: free of the client's
// connection and of its request ID.
func (c *Call) detached() *Call {
	d := *c
	d.ctx, d.progress, d.request = c.rt.serving, nil, nil
	return &d
}

// queryAt computes a view of the present, or of the moment that at names.
func queryAt[T any](c *Call, at api.Moment, compute func(*projections.State) (T, error)) (T, error) {
	if at.At == nil {
		return store.Query(c.rt.store, compute)
	}
	return store.At(c.ctx, c.rt.store, *at.At, compute)
}

func checkTimeLimit(limit schemas.TimeLimit) error {
	if fault := limit.Fault(); fault != "" {
		return invalid("%s", fault)
	}
	return nil
}
