package engine_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/engine"
	"coordinate-agents/schemas"
)

// rig is a looping engine on synctest's clock. An effect is known by its sequence, and runs until the test ends it.
type rig struct {
	*engine.Engine
	t *testing.T

	mu       sync.Mutex
	pending  []decide.Due
	sequence uint64
	runs     map[uint64]*run
	started  []uint64
}

type run struct {
	ctx      context.Context
	attached any
	outcome  chan error
}

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, runs: map[uint64]*run{}}
		r.Engine = engine.New(engine.Options{Pending: r.listPending, Run: r.run, Go: func(f func()) { go f() }, Now: time.Now})
		go r.Loop(t.Context())
		test(r)
	})
}

func (r *rig) listPending() ([]decide.Due, uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pending, r.sequence
}

func (r *rig) run(ctx context.Context, e decide.Effect, attached any) error {
	this := &run{ctx, attached, make(chan error)}
	r.mu.Lock()
	r.runs[e.Sequence] = this
	r.started = append(r.started, e.Sequence)
	r.mu.Unlock()
	select {
	case err := <-this.outcome:
		return err
	case <-r.t.Context().Done():
		return nil
	}
}

func due(sequence uint64, queue string) decide.Due {
	return decide.Due{Effect: decide.Effect{Kind: decide.Launch, Sequence: sequence}, Queue: queue}
}

func numbered(sequence uint64) func(decide.Effect) bool {
	return func(e decide.Effect) bool { return e.Sequence == sequence }
}

// callFor replaces what is pending, in a state that has reached the highest of their sequences.
func (r *rig) callFor(pending ...decide.Due) {
	r.mu.Lock()
	r.pending = pending
	for _, due := range pending {
		r.sequence = max(r.sequence, due.Sequence)
	}
	r.mu.Unlock()
	r.Wake()
	synctest.Wait()
}

func (r *rig) end(sequence uint64, err error) {
	r.runs[sequence].outcome <- err
	synctest.Wait()
}

// wantStarted checks which effects have started since it was last called.
func (r *rig) wantStarted(want ...uint64) {
	r.t.Helper()
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := slices.Sorted(slices.Values(r.started)); !slices.Equal(got, want) {
		r.t.Fatalf("effects %v have started, want %v", got, want)
	}
	r.started = nil
}

func (r *rig) wantStartedAfter(wait time.Duration, sequence uint64) {
	r.t.Helper()
	time.Sleep(wait - time.Millisecond)
	r.wantStarted()
	time.Sleep(time.Millisecond)
	r.wantStarted(sequence)
}

// background runs f beside the test. Its channel holds the result once f has returned.
func background[T any](f func() T) chan T {
	result := make(chan T, 1)
	go func() { result <- f() }()
	synctest.Wait()
	return result
}

func TestAQueueRunsOneEffectAtATimeInOrder(t *testing.T) {
	withRig(t, func(r *rig) {
		r.callFor(due(3, "a"), due(1, "a"), due(2, "a"), due(4, "b"), due(5, ""), due(6, ""))
		r.wantStarted(3, 4, 5, 6)
		r.end(3, nil)
		r.wantStarted(1)
		r.end(1, nil)
		r.wantStarted(2)
	})
}

func TestABlockedEffectHoldsUpItsQueueAndAWatchDoesNot(t *testing.T) {
	withRig(t, func(r *rig) {
		watch := due(1, "a")
		watch.Kind, watch.Blocked = decide.WatchSession, true
		r.callFor(watch, due(2, "a"))
		r.wantStarted()
		watch.Blocked = false
		r.callFor(watch, due(2, "a"))
		r.wantStarted(1, 2)
	})
}

func TestAnEffectRunsOnceWhileItIsPending(t *testing.T) {
	withRig(t, func(r *rig) {
		r.callFor(due(1, ""))
		r.callFor(due(1, ""))
		r.end(1, nil)
		r.callFor(due(1, ""))
		time.Sleep(time.Hour)
		r.wantStarted(1)
	})
}

func TestAnEffectThatIsNoLongerPendingIsCancelledAndKeepsItsQueue(t *testing.T) {
	withRig(t, func(r *rig) {
		r.callFor(due(1, "a"))
		r.callFor(due(2, "a"))
		r.wantStarted(1)
		if r.runs[1].ctx.Err() == nil {
			r.t.Error("its context has not ended")
		}
		r.end(1, nil)
		r.wantStarted(2)
	})
}

func TestAnEffectWaitsForItsTimeAndHoldsUpNoOther(t *testing.T) {
	withRig(t, func(r *rig) {
		late, early := due(1, "a"), due(2, "b")
		late.At = schemas.TimeOf(time.Now().Add(time.Hour))
		early.At = schemas.TimeOf(time.Now().Add(time.Minute))
		r.callFor(late, early, due(3, "a"))
		r.wantStarted(3)
		r.end(3, nil)
		r.wantStartedAfter(time.Minute, 2)
		r.wantStartedAfter(59*time.Minute, 1)
	})
}

func TestThePauseAfterAFailureDoublesUpToAMinute(t *testing.T) {
	withRig(t, func(r *rig) {
		r.callFor(due(1, "a"))
		r.wantStarted(1)
		for pause := 100 * time.Millisecond; pause < 5*time.Minute; pause *= 2 {
			r.end(1, errors.New("no"))
			r.wantStartedAfter(min(pause, time.Minute), 1)
		}
	})
}

func TestHoldComesAfterWhatIsPendingAndKeepsTheQueue(t *testing.T) {
	withRig(t, func(r *rig) {
		r.callFor(due(1, "a"), due(2, "a"))
		held := background(func() func() { return r.Hold("a") })
		r.end(1, nil)
		r.wantStarted(1, 2)
		if len(held) > 0 {
			r.t.Fatal("the queue was given out while an effect ran in it")
		}
		r.end(2, nil)
		release := <-held
		r.callFor(due(3, "a"), due(4, "a"))
		r.wantStarted()
		release()
		release() // This must not free the queue again.
		r.wantStarted(3)
	})
}

func TestAwaitWaitsForAnEffectThatHasYetToStart(t *testing.T) {
	withRig(t, func(r *rig) {
		r.callFor(due(1, "a"), due(2, "a"))
		awaited := background(func() error { return r.Await(r.t.Context(), numbered(2)) })
		r.end(1, errors.New("another effect's failure"))
		if len(awaited) > 0 {
			r.t.Fatalf("Await returned %v while its effect ran", <-awaited)
		}
		r.end(2, nil)
		if err := <-awaited; err != nil {
			r.t.Error(err)
		}
	})
}

func TestAwaitHearsOfAFailureThatEndedItsEffect(t *testing.T) {
	withRig(t, func(r *rig) {
		refusal := errors.New("no")
		r.callFor(due(1, "a"))
		r.callFor()
		r.end(1, refusal)
		if err := r.Await(r.t.Context(), numbered(1)); !errors.Is(err, refusal) {
			r.t.Errorf("Await returned %v", err)
		}
	})
}

func TestAnAttachmentIsKeptUntilNothingIsPendingForItsEvent(t *testing.T) {
	withRig(t, func(r *rig) {
		r.Attach(2, "secret")
		r.callFor(due(1, "a")) // The state has yet to reach the event.
		r.callFor(due(1, "a"), due(2, "a"))
		r.end(1, nil)
		r.end(2, errors.New("no"))
		r.wantStarted(1, 2)
		r.wantStartedAfter(100*time.Millisecond, 2)
		if r.runs[1].attached != nil || r.runs[2].attached != "secret" {
			r.t.Errorf("the effects were given %v and %v", r.runs[1].attached, r.runs[2].attached)
		}
		r.end(2, nil)
		r.callFor()
		r.callFor(due(2, "a"))
		r.wantStarted(2)
		if r.runs[2].attached != nil {
			r.t.Error("the attachment outlived its effect")
		}
	})
}
