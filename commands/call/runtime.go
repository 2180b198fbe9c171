package call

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
	Repo       repo.Repo
	Repository *git.Repository
	Options
	// Journal is nil for an offline runtime, and if it could not be opened or replayed. Unusable then says why.
	Journal  *journal.Journal
	Unusable error
	Store    *store.Store
	// Engine is nil unless the runtime writes the journal.
	Engine *engine.Engine
	// Following is set for a runtime that only reads a journal on a cluster.
	Following schemas.Cluster

	// Serving ends first, and with it all waiting; Life ends the effects.
	Serving, Life context.Context
	// Calls counts the goroutines that a stopping daemon lets finish, and Watchers all others.
	Calls, Watchers Activity
	// Locks guard files and refs. The work itself is guarded by the engine's queues.
	Locks keyedLocks

	callers callers
	kept    sync.Map
}

// Memory returns the one T that a package keeps for a runtime, outside the journal. It begins as the zero value.
func Memory[T any](rt *Runtime) *T {
	kept, _ := rt.kept.LoadOrStore(reflect.TypeFor[T](), new(T))
	return kept.(*T)
}

// While returns a context that ends with parent, or as soon as something no longer holds of a job.
func (rt *Runtime) While(parent context.Context, id schemas.TaskID, holds func(*projections.State) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	rt.Watchers.Go(func() {
		defer cancel()
		_ = rt.Store.Await(ctx, store.Subject(id), func(s *projections.State) bool { return !holds(s) })
	})
	return ctx, cancel
}

// IsReader reports whether the runtime only follows a journal.
func (rt *Runtime) IsReader() bool { return rt.Following.URL != "" }

// Settings returns the last recorded configuration, for effects that follow a
// dispatch and must not heed an edit made since.
func (rt *Runtime) Settings() schemas.ProjectConfig {
	return store.View(rt.Store, (*projections.State).Settings)
}

// Activity counts goroutines. Unlike a WaitGroup it may be joined while others wait.
type Activity struct {
	mu    sync.Mutex
	count int
	idle  chan struct{}
}

// Go runs f in a goroutine that the activity owns.
func (a *Activity) Go(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count++
	if a.count == 1 {
		a.idle = make(chan struct{})
	}
	go func() {
		defer a.leave()
		f()
	}()
}

func (a *Activity) leave() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count--
	if a.count == 0 {
		close(a.idle)
	}
}

// Idle is closed once no goroutine is left.
func (a *Activity) Idle() <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.idle == nil {
		a.idle = make(chan struct{})
		close(a.idle)
	}
	return a.idle
}

// keyedLocks serialize the changes to one file or ref. A lock may be released by another goroutine than took it.
type keyedLocks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

func (k *keyedLocks) Lock(key string) (unlock func()) {
	for {
		k.mu.Lock()
		released, taken := k.held[key]
		if !taken {
			break
		}
		k.mu.Unlock()
		<-released
	}
	defer k.mu.Unlock()
	if k.held == nil {
		k.held = map[string]chan struct{}{}
	}
	released := make(chan struct{})
	k.held[key] = released
	return sync.OnceFunc(func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.held, key)
		close(released)
	})
}

// InParallel runs do for each of items at once, and waits for all.
func InParallel[T any](items []T, do func(i int, item T)) {
	var group sync.WaitGroup
	for i, item := range items {
		group.Go(func() { do(i, item) })
	}
	group.Wait()
}
