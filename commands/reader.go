package commands

import (
	"context"
	"os"
	"slices"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

// readable are the operations that need nothing but the journal.
var readable = []string{
	"status", "attention", "repository", "report", "agent.settings", "worker.list", "bus.status", "bus.list", "workspace.list", "workspace.status",
	"task.list", "task.status", "task.inspect", "task.graph-list", "task.graph-status", "task.graph-inspect", "task.graph-timeline", "task.graph-plan",
	"session.list", "session.status", "journal.tail", "journal.verify", "journal.replay",
}

// Follow returns a server that keeps up with a journal on a cluster, and answers
// what that alone can tell. It needs no checkout, and writes nothing but a temporary file.
func Follow(ctx context.Context, cluster schemas.Cluster, options call.Options) (*Server, error) {
	j, err := journal.Follow(ctx, cluster)
	if err != nil {
		return nil, err
	}
	// No path below this can be read or made.
	server := Offline(repo.Repo{Common: os.DevNull}, options)
	d := server.daemon
	if d.Store, err = store.Open(ctx, j, store.Options{Log: options.Log}); err != nil {
		_ = j.Close()
		return nil, err
	}
	d.Journal, d.Following = j, j.Cluster()
	d.Watchers.Go(server.keepUp)
	return server, nil
}

func (server *Server) keepUp() {
	for d := server.daemon; d.Serving.Err() == nil; {
		err := d.Store.CatchUp(d.Serving)
		if err == nil {
			err = d.Journal.AwaitMore(d.Serving)
		}
		// This comes before the next events, so that whoever they wake is not told of an outage that is over.
		server.behind.Store(schemas.AsError(err))
		if err != nil && d.Serving.Err() == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// checkReadable refuses what a reader cannot answer, and anything while it may be out of date.
func (server *Server) checkReadable(op *Operation) error {
	if !slices.Contains(readable, op.Name) {
		return schemas.Errorf(schemas.CodeUnsupportedCapability, "diffs and terminals are not in the journal, and this only reads that, from a cluster").
			WithHint("look on the coordinator's machine")
	}
	if behind := server.behind.Load(); behind != nil {
		return behind
	}
	return nil
}
