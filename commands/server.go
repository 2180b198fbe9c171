package commands

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"coordinate-agents/commands/admin"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/cluster"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/engine"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Server carries out operations on one repository.
type Server struct {
	// daemon is the call in which the server acts by itself.
	daemon               *call.Call
	stopServing, endLife context.CancelFunc
	// started is true once effects may run.
	started atomic.Bool
	// behind is why a server that follows a journal may lack events.
	behind atomic.Pointer[schemas.Error]
}

// Open rebuilds the state from the journal and settles what the last daemon
// left open. If the journal is unusable, the server answers with the reason.
func Open(r repo.Repo, nats *journal.Server, options call.Options) *Server {
	server := Offline(r, options)
	d := server.daemon
	if err := server.openJournal(nats); err != nil {
		options.Log.Printf("journal: %v", err)
		d.Unusable = err
		return server
	}
	d.Watchers.Go(server.verifyJournal)
	admin.StartNotifier(d)
	cluster.ConnectPool(d, nats.Settings())
	server.start()
	cluster.OpenPool(d)
	return server
}

func (server *Server) openJournal(nats *journal.Server) error {
	d := server.daemon
	j, err := workdir.OpenOwnJournal(d, nats)
	if err != nil {
		return err
	}
	effects := engine.New(engine.Options{Pending: server.pending, Run: server.runEffect, Go: d.Watchers.Go, Now: time.Now})
	st, err := store.Open(d.Life, j, store.Options{
		Snapshot: filepath.Join(d.Repo.StateDir(), "snapshot"), Build: d.Build,
		Log: d.Log, Now: time.Now, AroundAppend: d.AroundAppend,
		Changed: func(events []schemas.Event) {
			effects.Wake()
			admin.WakeNotifier(d, events)
		},
	})
	if err != nil {
		_ = j.Close()
		return err
	}
	if err := cluster.CheckCoordinator(d, j, st); err != nil {
		st.Close()
		_ = j.Close()
		return err
	}
	d.Journal, d.Store, d.Engine = j, st, effects
	return nil
}

// verifyJournal checks what the start has not read.
func (server *Server) verifyJournal() {
	d := server.daemon
	var err error
	// Reading a whole history back from a cluster is left to "journal verify".
	if d.Store.Resumed && !d.Journal.Replicated() {
		_, err = d.Journal.Verify(d.Serving)
	} else {
		err = d.Journal.VerifyCopy()
	}
	if err != nil && d.Serving.Err() == nil {
		d.Log.Printf("journal: %v", err)
	}
	if schemas.HasCode(d.Journal.Writable(), schemas.CodeJournalDamaged) {
		d.Store.DistrustSnapshot()
	}
}

// Close ends all waiting, lets effects finish for a moment, and closes the
// journal. Sessions live on in their hosts.
func (server *Server) Close() error {
	d := server.daemon
	server.stopServing()
	drain, cancel := context.WithTimeout(d.Life, drainTimeout)
	defer cancel()
	if d.Engine != nil {
		d.Engine.Wake()
	}
	select {
	case <-d.Calls.Idle():
	case <-drain.Done():
	}
	if d.Engine != nil {
		_ = d.Engine.Drain(drain, ends)
	}
	server.endLife()
	cluster.ClosePool(d)
	<-d.Calls.Idle()
	<-d.Watchers.Idle()
	if d.Journal == nil {
		return nil
	}
	d.Store.Close()
	return d.Journal.Close()
}

// ends is true for the effects that come to an end by themselves.
func ends(effect decide.Effect) bool { return !effect.Kind.Watches() }

// Busy reports whether any agent is at work, or any call or effect is under way.
func (server *Server) Busy() bool {
	d := server.daemon
	select {
	case <-d.Calls.Idle():
		atWork := store.View(d.Store, func(s *projections.State) bool { return len(s.LiveSessions)+len(s.BusAssignments) > 0 })
		return atWork || d.Engine != nil && d.Engine.Running(ends)
	default:
		return true
	}
}

// NeedsRestart reports that the journal can only be used again by opening it anew.
func (server *Server) NeedsRestart() bool {
	return server.daemon.Journal != nil && server.daemon.Journal.NeedsReopen()
}

// NeedsSuccessor reports that a cluster is back after a write was left in doubt, and that
// agents or workers wait for a daemon, which no command may come to start.
func (server *Server) NeedsSuccessor() bool {
	return server.NeedsRestart() && server.daemon.Journal.Replicated() && !server.daemon.Journal.Deposed()
}

// Unusable returns the reason why no operation can be served, if there is one.
func (server *Server) Unusable() error { return server.daemon.Unusable }

// Health returns the last sequence, and the journal's faults that need a person.
func (server *Server) Health() (sequence uint64, warnings []string) {
	return cluster.Health(server.daemon)
}

// drainTimeout is how long Close lets effects finish. One that takes longer is
// cut off, and settled by the next daemon as after a crash.
const drainTimeout = 5 * time.Second

// Offline returns a server with no journal, for operations that need none. r
// is the zero Repo outside a repository.
func Offline(r repo.Repo, options call.Options) *Server {
	life, endLife := context.WithCancel(context.Background())
	serving, stopServing := context.WithCancel(life)
	shared := &call.Runtime{Repo: r, Repository: git.Open(r), Options: options, Store: store.Empty(), Serving: serving, Life: life}
	return &Server{daemon: shared.AsDaemon("daemon.settle"), stopServing: stopServing, endLife: endLife}
}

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
