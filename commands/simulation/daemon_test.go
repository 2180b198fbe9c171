package simulation

import (
	"context"
	"io"
	"iter"
	"log"
	"slices"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/engine"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// daemon is all that a crash loses.
type daemon struct {
	store  *store.Store
	engine *engine.Engine
	// state is the store's own. It is safe to read, since one thread runs at a time.
	state *projections.State
	// known is what Pending is told, and due its latest answer.
	known decide.Daemon
	due   []decide.Due
	// woken and wakesAt stand in for the engine's Loop.
	woken   bool
	wakesAt time.Time
	// answering is true once what the last daemon left has been settled.
	answering bool
	threads   []*thread
	current   *thread
	held      map[string]bool
	// outcomes says of each effect that has ended whether it succeeded.
	outcomes map[decide.Effect]bool
}

// thread is an effect or a client's call. It is a coroutine, so the seed picks which runs, and how far.
type thread struct {
	due decide.Due
	// ready, if set, says when it can go on.
	ready  func() bool
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()
}

// killed is the panic that unwinds a thread in a crash.
type killed struct{}

// start opens a new store and engine on the journal.
func (w *world) start() {
	w.daemon = &daemon{woken: true, held: map[string]bool{}, outcomes: map[decide.Effect]bool{}}
	w.options.Log = log.New(io.Discard, "", 0)
	w.options.Now = func() time.Time { return w.now }
	w.options.Changed = func([]schemas.Event) { w.woken = true }
	var err error
	w.store, err = store.Open(context.Background(), &w.journal, w.options)
	require(err == nil, "the journal does not open: %v", err)
	if w.store.Resumed {
		w.reached["resumed from a snapshot"]++
	}
	w.look()
	w.known = decide.Daemon{Opened: w.store.Opened, Callers: map[schemas.TaskID]uint64{}}
	w.engine = engine.New(engine.Options{Pending: w.pending, Run: w.runEffect, Go: w.spawn, Now: w.options.Now})
	w.pass()
}

func (w *world) look() {
	w.state = store.View(w.store, func(s *projections.State) *projections.State { return s })
}

func (w *world) pending() ([]decide.Due, uint64) {
	w.due = decide.Pending(w.state, w.known)
	return w.due, w.state.Sequence
}

// pass is a turn of the engine's Loop, if one is due.
func (w *world) pass() {
	if w.woken || !w.wakesAt.IsZero() && !w.wakesAt.After(w.now) {
		w.woken, w.wakesAt = false, w.engine.Pass()
	}
}

// kill ends every thread where it stands, and leaves no snapshot that the next daemon would trust.
func (w *world) kill() {
	w.stop()
	w.store.DistrustSnapshot()
}

func (w *world) stop() {
	for _, t := range w.threads {
		t.stop()
	}
	w.store.Close()
}

// restart is a crash, or at times a stop with a little notice. Some agents die meanwhile.
func (w *world) restart() {
	if w.chance(20) || w.thorough && w.chance(50) {
		w.known.Stopping, w.woken = true, true
		for range w.IntN(20) {
			w.runThread()
		}
		w.stop()
	} else {
		w.reached["crash"]++
		w.kill()
	}
	for _, id := range w.state.LiveSessions {
		if h := w.hosts[id]; h != nil && h.ending == nil && w.chance(15) {
			w.exit(h)
		}
	}
	w.start()
}

// settling reports whether the daemon still keeps its clients waiting.
func (w *world) settling() bool {
	w.answering = w.answering || !w.engine.Running(func(e decide.Effect) bool { return e.Kind.Settles() || e.Kind == decide.RemoveWorktree })
	return !w.answering
}

// runEffect checks the engine's promises, and runs an effect's body when the seed says so.
func (w *world) runEffect(ctx context.Context, e decide.Effect, attached any) error {
	due := w.due[slices.IndexFunc(w.due, func(d decide.Due) bool { return d.Effect == e })]
	require(!due.Blocked && due.At <= w.time() && !w.busy(due.Queue), "%s was started out of turn", e)
	succeeded, again := w.outcomes[e]
	// Overlaps are watched anew for each wave, and a deadline binds anew when its graph is resumed.
	require(!succeeded || e.Kind.Is(decide.WatchOverlaps, decide.EndRunInTime), "%s was carried out twice", e)
	if again && !succeeded {
		w.reached["retry"]++
	}
	require(slices.Contains(effectKinds, e.Kind), "the simulation knows nothing of %s", e)
	w.reached[string(e.Kind)]++
	w.current.due = due
	w.await(nil)
	err := w.carryOut(job{e, ctx, attached})
	w.outcomes[e] = err == nil
	w.current.due, w.woken = decide.Due{}, true
	return err
}

// spawn runs f as a thread, up to its first wait.
func (w *world) spawn(f func()) {
	t := &thread{}
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if broken := recover(); broken != nil && broken != (killed{}) {
				panic(asFault(broken))
			}
		}()
		t.yield = yield
		f()
	})
	w.threads = append(w.threads, t)
	w.switchTo(t)
}

func (w *world) switchTo(t *thread) {
	outer := w.current
	w.current = t
	_, lives := t.resume()
	w.current = outer
	if !lives {
		w.threads = slices.DeleteFunc(w.threads, func(other *thread) bool { return other == t })
	}
}

// await lets anything happen, at least until ready holds.
func (w *world) await(ready func() bool) {
	t := w.current
	t.ready = ready
	if !t.yield(struct{}{}) {
		panic(killed{})
	}
}

// pause is a point of a thread at which anything may happen, a crash too.
func (w *world) pause() {
	if w.chance(w.interleaving) {
		w.await(nil)
	}
}

// busy reports whether a thread has a queue.
func (w *world) busy(queue string) bool {
	has := func(t *thread) bool { return t.due.Queue == queue && !t.due.Kind.Watches() }
	return w.held[queue] || queue != "" && slices.ContainsFunc(w.threads, has)
}

// hold is the engine's Hold, which is called only once it would not block. A crash releases nothing.
func (w *world) hold(queue string) (release func()) {
	for w.pass(); w.busy(queue); w.pass() {
		w.await(func() bool { return !w.busy(queue) })
	}
	free := w.engine.Hold(queue)
	w.held[queue] = true
	return func() {
		delete(w.held, queue)
		free()
		w.woken = true
	}
}

// runThread takes a thread a step further, and reports whether any could be. At times the engine's pass is late.
func (w *world) runThread() bool {
	if !w.mishap(20) {
		w.pass()
	}
	var ready []*thread
	for _, t := range w.threads {
		if t.ready == nil || t.ready() {
			ready = append(ready, t)
		}
	}
	if ready != nil {
		w.switchTo(pick(w, ready))
	}
	return ready != nil
}

// runUntilIdle runs all that can run with no word from a person or an agent, and sits out the pauses before retries.
func (w *world) runUntilIdle() {
	for range 5000 {
		switch {
		case w.runThread() || w.woken:
		case !w.wakesAt.IsZero() && w.wakesAt.Sub(w.now) <= time.Minute:
			if w.wakesAt.After(w.now) {
				w.now = w.wakesAt
			}
		default:
			w.checkIdle()
			return
		}
	}
	require(false, "the daemon never comes to rest")
}

// join is what a client does that starts or rejoins work.
func (w *world) join(id schemas.TaskID) {
	w.known.Callers[id], w.woken = w.state.Sequence, true
}
