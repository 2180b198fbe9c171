// Package commands is what the program can do: the table of operations, and
// the runtime that carries them out.
//
// An operation reads the projections, lets package decide choose its events,
// and appends them. Every effect on Git or a process has an event before it and
// one after, so that a new daemon can settle from facts whatever the last one
// left open. Effects belong to the runtime, never to the client that asked.
package commands

import (
	"context"
	"log"
	"reflect"
	"sync"

	"coordinate-agents/commands/engine"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// health returns the last sequence, and the journal's faults that need a person.
func (rt *Runtime) health() (sequence uint64, warnings []string) {
	faults := []error{rt.unusable}
	if rt.journal != nil {
		sequence, faults = rt.journal.Head().Sequence, append(rt.journal.Faults(), rt.pool().fault)
	}
	for _, fault := range faults {
		if err := schemas.AsError(fault); err != nil {
			warnings = append(warnings, err.Message+"; "+err.Hint)
		}
	}
	return sequence, warnings
}

// Options are what a Runtime needs from the process that hosts it.
type Options struct {
	// Executable is this program. Hosts and agents run it too.
	Executable string
	// Build identifies the binary. Only the same build reads a snapshot.
	Build string
	// SocketDir is a private folder with a short path, for the hosts' sockets.
	SocketDir string
	Log       *log.Logger
	// TakeJournal stops the daemon and takes its lock, for the operations that
	// replace the journal's files. Only an offline runtime has it.
	TakeJournal func(context.Context) (*journal.Lock, error)
	// CheckAssistants tells the doctor how the skills and the MCP entry stand in each assistant.
	CheckAssistants func(which api.Assistants, env []string, dir string) ([]api.HealthCheck, error)
	// AroundAppend, if set, wraps every append. Crash tests die in it.
	AroundAppend func(events []schemas.Event, appendThem func() error) error
}

// Runtime is what all calls on one repository share.
type Runtime struct {
	repo    repo.Repo
	git     *git.Repository
	options Options
	// journal is nil for an offline runtime, and if it could not be opened or replayed. unusable then says why.
	journal  *journal.Journal
	unusable error
	store    *store.Store
	// engine is nil unless the runtime writes the journal.
	engine *engine.Engine
	// following is set for a runtime that only reads a journal on a cluster.
	following schemas.Cluster

	// serving ends first, and with it all waiting; life ends the effects.
	serving, life context.Context
	// calls counts the goroutines that a stopping daemon lets finish, and watchers all others.
	calls, watchers activity
	// locks guard files and refs. The work itself is guarded by the engine's queues.
	locks keyedLocks

	callers callers
	memory  sync.Map
}

// memoryOf returns the one T that a package keeps for a runtime, outside the journal. It begins as the zero value.
func memoryOf[T any](rt *Runtime) *T {
	kept, _ := rt.memory.LoadOrStore(reflect.TypeFor[T](), new(T))
	return kept.(*T)
}

// while returns a context that ends with parent, or as soon as something no longer holds of a job.
func (rt *Runtime) while(parent context.Context, id schemas.TaskID, holds func(*projections.State) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	rt.watchers.Go(func() {
		defer cancel()
		_ = rt.store.Await(ctx, store.Subject(id), func(s *projections.State) bool { return !holds(s) })
	})
	return ctx, cancel
}

// isReader reports whether the runtime only follows a journal.
func (rt *Runtime) isReader() bool { return rt.following.URL != "" }
