package commands

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/engine"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Server carries out operations on one repository.
type Server struct {
	rt                   *Runtime
	stopServing, endLife context.CancelFunc
	// started is true once effects may run.
	started atomic.Bool
	// behind is why a server that follows a journal may lack events.
	behind atomic.Pointer[schemas.Error]
}

// Open rebuilds the state from the journal and settles what the last daemon
// left open. If the journal is unusable, the server answers with the reason.
func Open(r repo.Repo, nats *journal.Server, options Options) *Server {
	server := Offline(r, options)
	rt := server.rt
	if err := server.openJournal(nats); err != nil {
		options.Log.Printf("journal: %v", err)
		rt.unusable = err
		return server
	}
	rt.watchers.Go(server.verifyJournal)
	rt.startNotifier()
	rt.connectPool(nats.Settings())
	server.start()
	rt.openPool()
	return server
}

func (server *Server) openJournal(nats *journal.Server) error {
	rt := server.rt
	j, err := rt.openOwnJournal(nats)
	if err != nil {
		return err
	}
	effects := engine.New(engine.Options{Pending: server.pending, Run: server.runEffect, Go: rt.watchers.Go, Now: time.Now})
	st, err := store.Open(rt.life, j, store.Options{
		Snapshot: filepath.Join(rt.repo.StateDir(), "snapshot"), Build: rt.options.Build,
		Log: rt.options.Log, Now: time.Now, AroundAppend: rt.options.AroundAppend,
		Changed: func(events []schemas.Event) {
			effects.Wake()
			rt.notifier().touch(events)
		},
	})
	if err != nil {
		_ = j.Close()
		return err
	}
	if err := rt.checkCoordinator(j, st); err != nil {
		st.Close()
		_ = j.Close()
		return err
	}
	rt.journal, rt.store, rt.engine = j, st, effects
	return nil
}

// verifyJournal checks what the start has not read.
func (server *Server) verifyJournal() {
	rt := server.rt
	var err error
	// Reading a whole history back from a cluster is left to "journal verify".
	if rt.store.Resumed && !rt.journal.Replicated() {
		_, err = rt.journal.Verify(rt.serving)
	} else {
		err = rt.journal.VerifyCopy()
	}
	if err != nil && rt.serving.Err() == nil {
		rt.options.Log.Printf("journal: %v", err)
	}
	if schemas.HasCode(rt.journal.Writable(), schemas.CodeJournalDamaged) {
		rt.store.DistrustSnapshot()
	}
}

// Close ends all waiting, lets effects finish for a moment, and closes the
// journal. Sessions live on in their hosts.
func (server *Server) Close() error {
	rt := server.rt
	server.stopServing()
	drain, cancel := context.WithTimeout(rt.life, drainTimeout)
	defer cancel()
	if rt.engine != nil {
		rt.engine.Wake()
	}
	select {
	case <-rt.calls.Idle():
	case <-drain.Done():
	}
	if rt.engine != nil {
		_ = rt.engine.Drain(drain, ends)
	}
	server.endLife()
	rt.closePool()
	<-rt.calls.Idle()
	<-rt.watchers.Idle()
	if rt.journal == nil {
		return nil
	}
	rt.store.Close()
	return rt.journal.Close()
}

// ends is true for the effects that come to an end by themselves.
func ends(effect decide.Effect) bool { return !effect.Kind.Watches() }

// Busy reports whether any agent is at work, or any call or effect is under way.
func (server *Server) Busy() bool {
	rt := server.rt
	select {
	case <-rt.calls.Idle():
		atWork := store.View(rt.store, func(s *projections.State) bool { return len(s.LiveSessions)+len(s.BusAssignments) > 0 })
		return atWork || rt.engine != nil && rt.engine.Running(ends)
	default:
		return true
	}
}

// NeedsRestart reports that the journal can only be used again by opening it anew.
func (server *Server) NeedsRestart() bool {
	return server.rt.journal != nil && server.rt.journal.NeedsReopen()
}

// NeedsSuccessor reports that a cluster is back after a write was left in doubt, and that
// agents or workers wait for a daemon, which no command may come to start.
func (server *Server) NeedsSuccessor() bool {
	return server.NeedsRestart() && server.rt.journal.Replicated() && !server.rt.journal.Deposed()
}

// Unusable returns the reason why no operation can be served, if there is one.
func (server *Server) Unusable() error { return server.rt.unusable }

// Health returns the last sequence, and the journal's faults that need a person.
func (server *Server) Health() (sequence uint64, warnings []string) { return server.rt.health() }

// drainTimeout is how long Close lets effects finish. One that takes longer is
// cut off, and settled by the next daemon as after a crash.
const drainTimeout = 5 * time.Second

// Offline returns a runtime with no journal, for operations that need none. r
// is the zero Repo outside a repository.
func Offline(r repo.Repo, options Options) *Server {
	life, endLife := context.WithCancel(context.Background())
	serving, stopServing := context.WithCancel(life)
	rt := &Runtime{repo: r, git: git.Open(r), options: options, store: store.Empty(), serving: serving, life: life}
	return &Server{rt: rt, stopServing: stopServing, endLife: endLife}
}
