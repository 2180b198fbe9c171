package commands

import (
	"context"
	"os"
	"slices"
	"time"

	"coordinate-agents/commands/repo"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

// readable are the operations that need nothing but the journal.
var readable = []string{
	"status", "attention", "repository", "report", "agent.settings", "worker.list", "bus.status", "bus.list", "workspace.list", "workspace.status",
	"task.list", "task.status", "task.inspect", "task.graph-list", "task.graph-status", "task.graph-inspect", "task.graph-timeline", "task.graph-plan",
	"session.list", "session.status", "journal.tail", "journal.verify", "journal.replay",
}

// Follow returns a runtime that keeps up with a journal on a cluster, and answers
// what that alone can tell. It needs no checkout, and writes nothing anywhere.
func Follow(ctx context.Context, cluster schemas.Cluster, options Options) (*Runtime, error) {
	j, err := journal.Follow(ctx, cluster)
	if err != nil {
		return nil, err
	}
	// No path below this can be read or made.
	rt := Offline(repo.Repo{Common: os.DevNull}, options)
	rt.journal, rt.following = j, j.Cluster()
	if err := rt.catchUp(ctx); err != nil {
		_ = j.Close()
		return nil, err
	}
	rt.watchers.Go(func() {
		for rt.serving.Err() == nil {
			err := j.AwaitMore(rt.serving)
			if err == nil {
				// Whoever the first new event wakes must not be told of an outage that is over.
				rt.announce(func() { rt.behind = nil })
				err = rt.catchUp(rt.serving)
			}
			rt.announce(func() { rt.behind = err })
			if err != nil && rt.serving.Err() == nil {
				time.Sleep(100 * time.Millisecond)
			}
		}
	})
	return rt, nil
}

// catchUp applies what has been appended. After a read that failed half-way, it goes on from there.
func (rt *Runtime) catchUp(ctx context.Context) error {
	return rt.journal.Between(ctx, rt.state.Sequence, rt.journal.Head().Sequence, func(e schemas.Event) (err error) {
		rt.announce(func() { err = rt.state.Apply(e) })
		return err
	})
}

// announce makes a change, and wakes whoever waits for one.
func (rt *Runtime) announce(change func()) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	change()
	close(rt.changed)
	rt.changed = make(chan struct{})
}

// isReader reports whether the runtime only follows a journal.
func (rt *Runtime) isReader() bool { return rt.following.URL != "" }

// checkReadable refuses what a reader cannot answer, and anything while it may be out of date.
func (rt *Runtime) checkReadable(op *Operation) error {
	if !rt.isReader() {
		return nil
	}
	if !slices.Contains(readable, op.Name) {
		return schemas.Errorf(schemas.CodeUnsupportedCapability, "diffs and terminals are not in the journal, and this only reads that, from a cluster").
			WithHint("look on the coordinator's machine")
	}
	rt.mu.RLock()
	defer rt.mu.RUnlock()
	return rt.behind
}
