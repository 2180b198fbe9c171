package engine

import (
	"context"
	"sync"

	"coordinate-agents/commands/decide"
)

// Hold waits for a queue to be free, and keeps its effects from starting until release is called. It is for
// an operation that looks at Git before it decides. Its caller must not Await an effect of that queue meanwhile.
func (e *Engine) Hold(queue string) (release func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.pass(); e.busy[queue]; {
		_ = e.sleep(context.Background())
	}
	e.busy[queue] = true
	return sync.OnceFunc(func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.free(queue)
	})
}

// Await returns once no effect that matches is running or still to run. It returns the error of one that has failed.
func (e *Engine) Await(ctx context.Context, matches func(decide.Effect) bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pass()
	for {
		outstanding := false
		for effect, p := range e.effects {
			if !matches(effect) {
				continue
			}
			if p.failure != nil && p.cancel == nil {
				return p.failure
			}
			outstanding = outstanding || p.cancel != nil || p.pending && !p.done
		}
		if !outstanding {
			return nil
		}
		if err := e.sleep(ctx); err != nil {
			return err
		}
	}
}

// Drain returns once no effect that matches is running.
func (e *Engine) Drain(ctx context.Context, matches func(decide.Effect) bool) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.pass(); e.running(matches); {
		if err := e.sleep(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Running reports whether any effect that matches is running.
func (e *Engine) Running(matches func(decide.Effect) bool) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.running(matches)
}

func (e *Engine) running(matches func(decide.Effect) bool) bool {
	for effect, p := range e.effects {
		if p.cancel != nil && matches(effect) {
			return true
		}
	}
	return false
}

// sleep gives up the lock until an effect or a queue may have come free.
func (e *Engine) sleep(ctx context.Context) error {
	passed := e.passed
	e.mu.Unlock()
	defer e.mu.Lock()
	select {
	case <-passed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
