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
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"coordinate-agents/commands/git"
	"coordinate-agents/commands/repo"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// drainTimeout is how long Close lets effects finish. One that takes longer is
// cut off, and settled by the next daemon as after a crash.
const drainTimeout = 5 * time.Second

// Options are what a Runtime needs from the process that hosts it.
type Options struct {
	// Executable is this program. Hosts and agents run it too.
	Executable string
	// Build identifies the binary. Only the same build reads a snapshot.
	Build string
	// Snapshot, if set, spares Open the replay of what it holds.
	Snapshot *Snapshot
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

// Runtime carries out operations on one repository.
type Runtime struct {
	repo    repo.Repo
	git     *git.Repository
	options Options
	// journal is nil, and unusable says why, if it could not be opened or replayed.
	journal  *journal.Journal
	unusable error
	// following is set for a reader, and behind, which mu guards, is why that may lack events.
	following schemas.Cluster
	behind    error

	// serving ends first, and with it all waiting; life ends the effects.
	serving, life        context.Context
	stopServing, endLife context.CancelFunc
	// effects counts calls and effects under way, and watchers all other goroutines.
	effects, watchers activity

	// writing is held from a decision until its events are applied.
	writing sync.Mutex
	// mu guards the state for readers.
	mu      sync.RWMutex
	state   *projections.State
	head    journal.Head
	changed chan struct{} // closed and replaced on every change
	stall   *stall

	locks     keyedLocks
	snapshots snapshots
	memory    memory
	shown     shownNames
	notifier  notifier
	logs      logKeeper
	past      past
	pool      *pool
	turns     turns
	// autosavesDue holds the IDs of the work that waits for an autosave.
	autosavesDue sync.Map
	// worker is the latest to have served a coordinator from here.
	worker atomic.Pointer[worker]
}

// memory is what the runtime knows but must not, or need not, store.
type memory struct {
	sync.Mutex
	// callers holds the latest client to have started work on each open task or graph.
	callers map[schemas.TaskID]*Call
	// flights are the calls under way, by request ID.
	flights map[string]*flight
	// relaunches start a new session in place of a reused one, should that end
	// before it is told of its assignment.
	relaunches map[schemas.SessionID]func()
	// heldReports could not be recorded when they were made.
	heldReports map[schemas.SessionID]schemas.Report
	// refusals say why each session's last report on its assignment was refused.
	refusals map[schemas.SessionID]string
	// compared are the graphs whose running subtasks are being looked at for overlaps.
	compared map[schemas.TaskID]bool
}

// Offline returns a runtime with no journal, for operations that need none. r
// is the zero Repo outside a repository.
func Offline(r repo.Repo, options Options) *Runtime {
	rt := &Runtime{repo: r, git: git.Open(r), options: options, state: projections.New(), changed: make(chan struct{}), stall: newStall(), pool: newPool()}
	rt.turns.places = semaphore.NewWeighted(schemas.ConcurrencyMax)
	rt.life, rt.endLife = context.WithCancel(context.Background())
	rt.serving, rt.stopServing = context.WithCancel(rt.life)
	rt.memory.callers = map[schemas.TaskID]*Call{}
	rt.memory.relaunches = map[schemas.SessionID]func(){}
	rt.memory.flights = map[string]*flight{}
	rt.memory.heldReports = map[schemas.SessionID]schemas.Report{}
	rt.memory.refusals = map[schemas.SessionID]string{}
	rt.memory.compared = map[schemas.TaskID]bool{}
	return rt
}

// Open rebuilds the state from the journal and settles what the last daemon
// left open. If the journal is unusable, the runtime answers with the reason.
func Open(r repo.Repo, server *journal.Server, options Options) *Runtime {
	rt := Offline(r, options)
	j, err := rt.openOwnJournal(server)
	if err == nil {
		err = rt.load(j)
		if err == nil {
			err = rt.checkCoordinator(j)
		}
		if err != nil {
			_ = j.Close()
		}
	}
	if err != nil {
		options.Log.Printf("journal: %v", err)
		rt.unusable = err
		return rt
	}
	rt.journal = j
	rt.startNotifier()
	rt.connectPool(server.Settings())
	rt.settle()
	rt.openPool()
	return rt
}

// load folds the journal, from a snapshot where there is a good one. What the
// fold did not read is verified in the background.
func (rt *Runtime) load(j *journal.Journal) error {
	state, from := rt.takeSnapshot(j)
	if err := j.Scan(rt.life, from, state.Apply); err != nil {
		return err
	}
	rt.state, rt.head, rt.snapshots.sequence = state, j.Head(), from.Sequence
	rt.watchers.Go(func() {
		var err error
		// Reading a whole history back from a cluster is left to "journal verify".
		if from.Sequence == 0 || j.Replicated() {
			err = j.VerifyCopy()
		} else {
			time.Sleep(firstAnswerTime)
			_, err = j.Verify(rt.serving)
		}
		if err != nil && rt.serving.Err() == nil {
			rt.options.Log.Printf("journal: %v", err)
		}
		rt.dropSnapshotIfDamaged(j)
	})
	return nil
}

// Close ends all waiting, lets effects finish for a moment, and closes the
// journal. Sessions live on in their hosts.
func (rt *Runtime) Close() error {
	rt.stopServing()
	select {
	case <-rt.effects.Idle():
	case <-time.After(drainTimeout):
	}
	rt.endLife()
	if rt.pool.link != nil {
		rt.pool.link.Close()
	}
	<-rt.effects.Idle()
	<-rt.watchers.Idle()
	if rt.journal == nil {
		return nil
	}
	rt.writing.Lock()
	defer rt.writing.Unlock()
	if !rt.isReader() {
		rt.writeSnapshot(snapshotEventsMin)
	}
	return rt.journal.Close()
}

// Busy reports whether any agent is at work or any effect is under way.
func (rt *Runtime) Busy() bool {
	select {
	case <-rt.effects.Idle():
		return read(rt, func(s *projections.State) bool { return len(s.LiveSessions)+len(s.BusAssignments) > 0 })
	default:
		return true
	}
}

// NeedsRestart reports that the journal can only be used again by opening it anew.
func (rt *Runtime) NeedsRestart() bool { return rt.journal != nil && rt.journal.NeedsReopen() }

// NeedsSuccessor reports that a cluster is back after a write was left in doubt, and that
// agents or workers wait for a daemon, which no command may come to start.
func (rt *Runtime) NeedsSuccessor() bool {
	return rt.NeedsRestart() && rt.journal.Replicated() && !rt.journal.Deposed()
}

// Unusable returns the reason why no operation can be served, if there is one.
func (rt *Runtime) Unusable() error { return rt.unusable }

// Health returns the last sequence, and the journal's faults that need a person.
func (rt *Runtime) Health() (sequence uint64, warnings []string) {
	faults := []error{rt.unusable}
	if rt.journal != nil {
		sequence, faults = rt.journal.Head().Sequence, append(rt.journal.Faults(), rt.pool.fault)
	}
	for _, fault := range faults {
		if err := schemas.AsError(fault); err != nil {
			warnings = append(warnings, err.Message+"; "+err.Hint)
		}
	}
	return sequence, warnings
}

// read computes something from the state. It must not keep or return the
// state's own records, only views of them.
func read[T any](rt *Runtime, compute func(*projections.State) T) T {
	rt.mu.RLock()
	defer rt.mu.RUnlock()
	return compute(rt.state)
}

// query is read for a computation that can fail.
func query[T any](rt *Runtime, compute func(*projections.State) (T, error)) (T, error) {
	rt.mu.RLock()
	defer rt.mu.RUnlock()
	return compute(rt.state)
}

// while returns a context that ends with parent, or as soon as holds does not.
func (rt *Runtime) while(parent context.Context, holds func(*projections.State) bool) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	rt.watchers.Go(func() {
		defer cancel()
		_ = rt.await(ctx, func(s *projections.State) bool { return !holds(s) })
	})
	return ctx, cancel
}

// await returns once ready holds, trying it after every change.
func (rt *Runtime) await(ctx context.Context, ready func(*projections.State) bool) error {
	for {
		rt.mu.RLock()
		done, changed := ready(rt.state), rt.changed
		rt.mu.RUnlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
