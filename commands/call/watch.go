package call

import (
	"context"
	"errors"
	"time"

	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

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
