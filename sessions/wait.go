package sessions

import (
	"context"
	"time"
)

// backoff paces a wait that no event can end: quickly at first, then once per limit.
type backoff struct{ limit, next time.Duration }

// wait reports whether ctx outlasted the pause.
func (b *backoff) wait(ctx context.Context) bool {
	b.next = min(max(2*b.next, time.Millisecond), b.limit)
	return sleep(ctx, b.next)
}

func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err() == nil
}

// offer sends a value unless the channel is full.
func offer[T any](channel chan<- T, value T) {
	select {
	case channel <- value:
	default:
	}
}

// notify leaves one signal on a channel with room for one.
func notify(signals chan<- struct{}) { offer(signals, struct{}{}) }

// closedAfter returns a channel that closes once wait has returned.
func closedAfter(wait func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		wait()
		close(done)
	}()
	return done
}
