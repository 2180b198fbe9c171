// Package call is what every operation and effect is given: who asks, and the way to
// the repository, the store and the engine.
package call

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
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

// WatchFor bounds the call's waiting by a number of milliseconds. A negative
// default means no bound.
func (c *Call) WatchFor(watch api.Watch, byDefault time.Duration) (context.Context, context.CancelFunc) {
	if ms := watch.SessionWaitMs; ms != nil {
		byDefault = time.Duration(*ms) * time.Millisecond
	}
	if byDefault < 0 {
		return context.WithCancel(c.Ctx)
	}
	return context.WithTimeout(c.Ctx, byDefault)
}

const unbounded = -1

// AwaitFor waits until ready holds or the time is over, which is no error.
func (c *Call) AwaitFor(subject store.Subject, limit time.Duration, ready func(*projections.State) bool) error {
	ctx, cancel := context.WithTimeout(c.Ctx, limit)
	defer cancel()
	if err := c.Store.Await(ctx, subject, ready); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

// progressRestPerRow spaces a graph's progress by its size. Each message holds every
// subtask, so one for each event would cost the square of their number.
const progressRestPerRow = time.Millisecond

// Watch waits until ready holds or a bounded watch is over, which is no error.
// Meanwhile the client is sent the progress of the task or graph.
func (c *Call) Watch(ctx context.Context, id schemas.TaskID, ready func(*projections.State) bool) error {
	var sent, now api.Progress
	for {
		done := false
		err := c.Store.Await(ctx, store.Subject(id), func(s *projections.State) bool {
			if c.Progress != nil {
				now = view.Progress(s, id)
			}
			done = ready(s)
			return done || !now.Equal(sent)
		})
		if !now.Equal(sent) {
			c.Progress(now)
			sent = now
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return nil
		}
		if done || err != nil {
			return err
		}
		rest, cancel := context.WithTimeout(ctx, time.Duration(len(sent.Subtasks))*progressRestPerRow)
		_ = c.Store.Await(rest, store.Subject(id), ready) // The next look finds whatever ended this.
		cancel()
	}
}

// GraphWatch is how long graph commands watch unless told otherwise. A model's
// tool call, or a page's request, has to return before its client gives up on it.
func (c *Call) GraphWatch() time.Duration {
	if c.Actor.Door == schemas.DoorMCP || c.Actor.Door == schemas.DoorWeb {
		return 25 * time.Second
	}
	return unbounded
}
