// Package call is what every operation and effect is given: who asks, and the way to
// the repository, the store and the engine.
package call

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

// gitKey is what a Git client uses of the settings.
type gitKey struct {
	hooksOnLanding bool
	timeoutSeconds int
}

// Git returns a Git client with the caller's environment and the trusted settings.
func (c *Call) Git() *git.Client {
	settings := c.Settings().Git
	key := gitKey{settings.HooksOnLanding(), settings.CommitTimeoutSeconds}
	client, found := c.clients.Load(key)
	if !found {
		client, _ = c.clients.LoadOrStore(key, c.Repository.Client(c.Env, settings))
	}
	return client.(*git.Client)
}

// Call is one operation or effect, being carried out for one caller.
type Call struct {
	*Runtime
	Caller
	// Command is recorded in the call's events.
	Command string
	// Ctx bounds waiting. Effects use the runtime's Life, so that no client can cut one short.
	Ctx context.Context
	// Client ends when the client cancels, and Attended also sees one that was killed.
	Client   context.Context
	Attended func() bool
	// Progress is nil if nobody watches.
	Progress func(api.Progress)
	// Request is nil for a call that cannot be repeated.
	Request *store.Request
	clients *sync.Map // gitKey to *git.Client
}

// NewCall begins an operation for a caller.
func (rt *Runtime) NewCall(command string, caller Caller) *Call {
	return &Call{Runtime: rt, Caller: caller, Command: command, Ctx: rt.Serving, clients: &sync.Map{}}
}

// AsDaemon returns a call in which the daemon acts by itself, on what it has observed.
func (rt *Runtime) AsDaemon(command string) *Call {
	return rt.NewCall(command, NewCaller(schemas.Actor{Door: schemas.DoorDaemon}, rt.Repo.Home, os.Environ(), false))
}

// Detached returns the call as its effects see it: free of the client's
// connection and of its request ID.
func (c *Call) Detached() *Call {
	d := *c
	d.Ctx, d.Progress, d.Request = c.Serving, nil, nil
	return &d
}

// QueryAt computes a view of the present, or of the moment that at names.
func QueryAt[T any](c *Call, at api.Moment, compute func(*projections.State) (T, error)) (T, error) {
	if at.At == nil {
		return store.Query(c.Store, compute)
	}
	return store.At(c.Ctx, c.Store, *at.At, compute)
}

// In returns the call as if it came from another working tree.
func (c *Call) In(root string) *Call {
	there := *c
	there.Root = root
	return &there
}
