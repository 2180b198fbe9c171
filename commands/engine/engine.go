// Package engine carries out the effects that the state calls for: one at a time in
// each queue, each once, none before its time, and again after a pause if it fails.
//
// The engine decides nothing. After every change it asks what is pending, and starts what may start.
package engine

import (
	"context"
	"sync"
	"time"

	"coordinate-agents/commands/decide"
)

const (
	pauseFirst = 100 * time.Millisecond
	pauseMax   = time.Minute
	// failureKeptFor is how long the error of an effect that is over waits for whoever asked for the effect.
	failureKeptFor = time.Minute
)

// Options are the engine's links to the state, the world and the clock.
type Options struct {
	// Pending returns what is called for, and the sequence of the state that calls for it.
	Pending func() ([]decide.Due, uint64)
	// Run carries out one effect. ctx ends once that is no longer pending. attached is what
	// Attach was given for its sequence, or nil.
	Run func(ctx context.Context, effect decide.Effect, attached any) error
	// Go runs f beside its caller.
	Go  func(f func())
	Now func() time.Time
}

// Engine is safe for concurrent use.
type Engine struct {
	options Options
	woken   chan struct{}

	mu      sync.Mutex
	effects map[decide.Effect]*progress
	// busy holds the queues in which an effect runs, or that Hold has given out.
	busy map[string]bool
	// next is when a pass is due though nothing has changed, or zero.
	next time.Time
	// passed is closed and replaced by a pass that finds an effect or a queue free.
	passed  chan struct{}
	stopped bool

	// attached has a lock of its own, since Attach is called while the state is locked.
	attached sync.Map
}

// progress is how far one effect has got.
type progress struct {
	pending bool
	// cancel is set while it runs.
	cancel context.CancelFunc
	done   bool
	// failure is why its last run failed, at failedAt. It is tried again after pause.
	failure  error
	failedAt time.Time
	pause    time.Duration
}

// New returns an engine that does nothing until its first pass.
func New(options Options) *Engine {
	return &Engine{
		options: options, woken: make(chan struct{}, 1), passed: make(chan struct{}),
		effects: map[decide.Effect]*progress{}, busy: map[string]bool{},
	}
}

// Attach keeps, for the effect of an event, what the journal must not hold: an environment, or text to type.
func (e *Engine) Attach(sequence uint64, value any) { e.attached.Store(sequence, value) }

// Wake has Loop make a pass. It never waits.
func (e *Engine) Wake() {
	select {
	case e.woken <- struct{}{}:
	default:
	}
}

// Loop makes a pass now, at each Wake and at each effect's time. Once ctx ends, no more effects start.
func (e *Engine) Loop(ctx context.Context) {
	for ctx.Err() == nil {
		var timer <-chan time.Time
		if next := e.Pass(); !next.IsZero() {
			timer = time.After(next.Sub(e.options.Now()))
		}
		select {
		case <-e.woken:
		case <-timer:
		case <-ctx.Done():
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stopped = true
}

// Pass starts whatever may start, and returns when the next effect that waits for its time may, or zero.
func (e *Engine) Pass() time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pass()
	return e.next
}

// pass reads the state under the engine's lock, so it sees all that was committed in a queue that is free.
func (e *Engine) pass() {
	pending, sequence := e.options.Pending()
	now, before := e.options.Now(), e.next
	e.next = time.Time{}
	changed := e.reconcile(pending, now)
	blocked := map[string]bool{}
	for _, due := range pending {
		p := e.effects[due.Effect]
		if p.done || p.cancel != nil {
			continue
		}
		switch at := p.startsAt(due); {
		case due.Blocked:
			blocked[due.Queue] = due.Queue != ""
		case e.busy[due.Queue], blocked[due.Queue], e.stopped:
		case at.After(now):
			if e.next.IsZero() || at.Before(e.next) {
				e.next = at
			}
		default:
			e.start(due, p)
		}
	}
	e.dropAttachments(pending, sequence)
	if changed {
		e.broadcast()
	}
	if !e.next.Equal(before) {
		e.Wake()
	}
}

// reconcile makes e.effects agree with what is pending, and reports whether any effect has ceased to be.
func (e *Engine) reconcile(pending []decide.Due, now time.Time) (changed bool) {
	wanted := make(map[decide.Effect]bool, len(pending))
	for _, due := range pending {
		wanted[due.Effect] = true
		if p := e.effects[due.Effect]; p == nil || !p.pending && p.cancel == nil {
			e.effects[due.Effect] = &progress{pending: true}
		}
	}
	for effect, p := range e.effects {
		if wanted[effect] {
			continue
		}
		changed = changed || p.pending
		p.pending = false
		if p.cancel != nil {
			p.cancel()
		} else if now.Sub(p.failedAt) > failureKeptFor {
			delete(e.effects, effect)
		}
	}
	return changed
}

func (p *progress) startsAt(due decide.Due) time.Time {
	if p.failure != nil {
		return p.failedAt.Add(p.pause)
	}
	return due.At.Std()
}

func (e *Engine) start(due decide.Due, p *progress) {
	queue := due.Queue
	if due.Kind.Watches() {
		queue = ""
	}
	if queue != "" {
		e.busy[queue] = true
	}
	ctx, cancel := context.WithCancel(context.Background())
	p.cancel = cancel
	attached, _ := e.attached.Load(due.Sequence)
	e.options.Go(func() {
		defer cancel()
		err := e.options.Run(ctx, due.Effect, attached)
		e.mu.Lock()
		defer e.mu.Unlock()
		p.cancel, p.failure, p.done = nil, err, err == nil
		if err != nil {
			p.failedAt, p.pause = e.options.Now(), min(max(2*p.pause, pauseFirst), pauseMax)
		}
		e.free(queue)
	})
}

// free gives a queue to its next effect, if it has one, and only otherwise to whoever waits in Hold.
func (e *Engine) free(queue string) {
	delete(e.busy, queue)
	e.pass()
	e.broadcast()
}

func (e *Engine) broadcast() {
	close(e.passed)
	e.passed = make(chan struct{})
}

// dropAttachments forgets those of the events through a sequence that call for nothing any more.
func (e *Engine) dropAttachments(pending []decide.Due, through uint64) {
	wanted := make(map[uint64]bool, len(pending))
	for _, due := range pending {
		wanted[due.Sequence] = true
	}
	for key := range e.attached.Range {
		if sequence := key.(uint64); sequence <= through && !wanted[sequence] {
			e.attached.Delete(key)
		}
	}
}
