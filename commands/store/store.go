// Package store owns the state: it is the journal's only writer, answers repeated
// requests, and shows the state as it is, as it was, and as it changes.
package store

import (
	"context"
	"fmt"
	"log"
	"sync"
	"time"

	"github.com/google/uuid"

	"coordinate-agents/commands/decide"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Journal is what the store needs of a *journal.Journal.
type Journal interface {
	Append(events []schemas.Event) error
	Head() journal.Head
	Holds(ctx context.Context, head journal.Head) bool
	Between(ctx context.Context, after, through uint64, visit func(schemas.Event) error) error
	Message(ctx context.Context, number uint64) ([]schemas.Event, error)
	Writable() error
}

// Options are what a Store needs beside its journal.
type Options struct {
	// Snapshot is the file for checkpoints and finished records. If it is empty, a temporary file is used.
	Snapshot string
	// Build identifies the binary. Only the same build reads a snapshot.
	Build string
	Log   *log.Logger
	Now   func() time.Time
	// CheckpointEvents is how many events lie between two checkpoints. 0 means a thousand.
	CheckpointEvents uint64
	// AroundAppend, if set, wraps every append. Crash tests die in it.
	AroundAppend func(events []schemas.Event, appendThem func() error) error
	// Changed, if set, is told of each message's events once they are in the state. It must not wait.
	Changed func(events []schemas.Event)
}

// Store is safe for concurrent use.
type Store struct {
	// Opened is the last sequence that the journal held when it was opened.
	Opened uint64
	// Resumed is true if Open went on from a snapshot, and so has not read the whole journal.
	Resumed bool

	// life ends when nothing more may be written.
	life     context.Context
	journal  Journal
	options  Options
	snapshot *snapshot

	// writing is held from a decision until its events are applied, and guards trial.
	writing sync.Mutex
	// trial is a second copy of the state, on which events are tried before they are stored. It is nil until needed.
	trial *projections.State

	// mu guards state for readers.
	mu    sync.RWMutex
	state *projections.State

	waiters  waiters
	requests requests
	past     past
}

// Empty returns a store with no journal, which has the state of an empty one and takes no commit.
func Empty() *Store { return &Store{state: projections.New()} }

// Open rebuilds the state: from the last checkpoint of a good snapshot, and otherwise from the first event.
func Open(life context.Context, j Journal, options Options) (*Store, error) {
	st := &Store{life: life, journal: j, options: options}
	st.snapshot, st.state = openSnapshot(life, j, options)
	st.Resumed = st.state.Sequence > 0
	if err := j.Between(life, st.state.Sequence, j.Head().Sequence, st.applyRead); err != nil {
		st.snapshot.discard()
		return nil, err
	}
	st.Opened = st.state.Sequence
	return st, nil
}

// applyRead applies an event that is in the journal already.
func (st *Store) applyRead(e schemas.Event) error {
	st.mu.Lock()
	defer st.mu.Unlock()
	var err error
	st.state, err = st.snapshot.apply(st.state, e)
	return err
}

// CatchUp applies what another process has appended. After a read that failed half-way, it goes on from there.
func (st *Store) CatchUp(ctx context.Context) error {
	return st.journal.Between(ctx, st.Sequence(), st.journal.Head().Sequence, func(e schemas.Event) error {
		defer st.announce([]schemas.Event{e})
		return st.applyRead(e)
	})
}

// Close keeps the snapshot for the next start, unless the journal is damaged: that start has to meet the damage.
func (st *Store) Close() {
	st.writing.Lock()
	defer st.writing.Unlock()
	if schemas.HasCode(st.journal.Writable(), schemas.CodeJournalDamaged) {
		st.snapshot.discard()
	} else {
		st.snapshot.close()
	}
}

// DistrustSnapshot makes the next start replay the whole journal, and so meet damage that has been found in it.
func (st *Store) DistrustSnapshot() { st.snapshot.unseal() }

// View computes something from the state. It must not keep or return the state's own records, only views of them.
func View[T any](st *Store, compute func(*projections.State) T) T {
	st.mu.RLock()
	defer st.mu.RUnlock()
	return compute(st.state)
}

// Query is View for a computation that can fail.
func Query[T any](st *Store, compute func(*projections.State) (T, error)) (T, error) {
	st.mu.RLock()
	defer st.mu.RUnlock()
	return compute(st.state)
}

// Sequence is that of the last event in the state.
func (st *Store) Sequence() uint64 {
	return View(st, func(s *projections.State) uint64 { return s.Sequence })
}

// Decision chooses events from the state. It runs while nothing else is being decided, so it must not wait or do I/O.
type Decision func(*projections.State) (decide.Events, error)

// Origin says who commits, and for which request.
type Origin struct {
	Command string
	Actor   schemas.Actor
	// Request is nil for a commit that no client can repeat.
	Request *Request
}

// Commit appends what a decision chooses as one message. When it returns, the events are on disk and in the state.
func (st *Store) Commit(origin Origin, choose Decision) (decide.Events, error) {
	st.writing.Lock()
	defer st.writing.Unlock()
	if st.life.Err() != nil {
		return nil, ErrStopping()
	}
	events, err := choose(st.state)
	if err != nil || len(events) == 0 {
		return nil, err
	}
	now := schemas.TimeOf(st.options.Now())
	for i := range events {
		decide.Stamp(&events[i], st.state.Sequence+uint64(i)+1, uuid.NewString(), now)
		events[i].Command, events[i].Actor, events[i].Message = origin.Command, origin.Actor, st.state.Message+1
	}
	request := origin.Request
	if request != nil && !request.recorded {
		events[0].Request = &request.mark
	}
	if err := st.tryAndAppend(events); err != nil {
		st.trial = nil // It has events that the journal lacks.
		return nil, err
	}
	if request != nil {
		request.recorded = true
	}
	st.apply(events)
	return events, nil
}

func (st *Store) tryAndAppend(events decide.Events) error {
	if err := st.journal.Writable(); err != nil {
		return err
	}
	if err := st.try(events); err != nil {
		return schemas.Errorf(schemas.CodeRuntimeError, "nothing was recorded, since this program chose an event that does not fit the journal: %v", err).
			WithHint("this is a fault of the program; report it with this message")
	}
	if around := st.options.AroundAppend; around != nil {
		return around(events, func() error { return st.journal.Append(events) })
	}
	return st.journal.Append(events)
}

// try folds events on the trial state. One that does not fold would keep the journal from ever opening again.
func (st *Store) try(events decide.Events) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
	}()
	if st.trial == nil {
		if st.trial, err = st.snapshot.clone(st.state); err != nil {
			return err
		}
	}
	for _, e := range events {
		if err := st.trial.Apply(e); err != nil {
			return err
		}
	}
	return nil
}

func (st *Store) apply(events decide.Events) {
	st.mu.Lock()
	for _, e := range events {
		if err := st.state.Apply(e); err != nil {
			panic(fmt.Sprintf("an event that passed its trial does not apply: %v", err))
		}
	}
	st.mu.Unlock()
	st.announce(events)
	// Only the holder of st.writing changes the state, so a checkpoint holds up no reader.
	if next := st.snapshot.checkpointIfDue(st.state); next != st.state {
		st.mu.Lock()
		defer st.mu.Unlock()
		st.state, st.trial = next, nil
	}
}

// ErrStopping tells a client to send its call again, to the next daemon.
func ErrStopping() error {
	return schemas.Errorf(schemas.CodeDaemonUnavailable, "the daemon is stopping").WithHint("run the command again")
}
