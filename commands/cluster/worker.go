package cluster

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/remote"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// A worker is this program in a repository of its own, with its own journal and
// configuration. Each attempt that a coordinator hands it becomes an ordinary
// task there, in a worktree, and so outlasts both the worker's process and its daemon.

// worker serves one coordinator, for as long as its client stays.
type worker struct {
	*call.Call
	link    *remote.Link
	journal string
	offer   schemas.WorkerJoined
	say     func(format string, args ...any)
	// news makes the next beat go at once.
	news chan struct{}
	// gone is closed once it does nothing more.
	gone       chan struct{}
	background call.Activity
	// fetching is held from an assignment's arrival until its commits are here.
	fetching sync.RWMutex

	mu sync.Mutex
	// busy are the attempts for which something is under way, and outcomes those that are ready to be told.
	busy     map[schemas.SessionID]bool
	outcomes map[schemas.SessionID]*remote.Outcome
	viewers  map[string]*remoteViewer
}

// WorkerServe offers this repository's agents to a coordinator, until it is drained or its client leaves.
func WorkerServe(c *call.Call, in api.WorkerInput) (out api.WorkerResult, err error) {
	w, err := newWorker(c, in)
	if err != nil {
		return out, err
	}
	defer close(w.gone)
	if err := w.succeed(); err != nil {
		return out, err
	}
	in.Name = w.journal
	if w.link, err = remote.Connect(schemas.Cluster(in.ClusterInput)); err != nil {
		return out, err
	}
	var stop context.CancelFunc
	w.Ctx, stop = context.WithCancel(c.Ctx)
	defer context.AfterFunc(c.Client, stop)()
	err = w.link.ServeAsks(w.offer, w.background.Go, w.answer, w.poke)
	if err == nil {
		err = w.serve()
	}
	if c.Ctx.Err() == nil {
		_, _ = w.link.Tell(c.Ctx, remote.Beat{Offer: w.offer, Leaving: true}) // Unheard, it is given up a little later.
	}
	stop()
	w.link.Close()
	<-w.background.Idle()
	out.Worker = api.Worker{ID: w.offer.Worker, State: schemas.WorkerStateGone, Slots: w.offer.Slots, Agents: w.offer.Agents, Since: schemas.TimeOf(time.Now()), Reason: "was drained"}
	return out, err
}

// succeed makes this the repository's one worker. It waits for one whose client has gone to wind up.
func (w *worker) succeed() error {
	current := call.Memory[atomic.Pointer[worker]](w.Runtime)
	for {
		last := current.Load()
		if last != nil {
			select {
			case <-last.gone:
			case <-time.After(remote.BeatInterval):
				if last.Attended() {
					return schemas.Errorf(schemas.CodeTaskAlreadyRunning, "a worker is running in %s already", w.Root).WithHint("give that one more --slots, or run this one in another folder")
				}
				continue
			}
		}
		if current.CompareAndSwap(last, w) {
			return nil
		}
	}
}

func newWorker(c *call.Call, in api.WorkerInput) (*worker, error) {
	machine, _ := os.Hostname()
	place := sha256.Sum256([]byte(machine + "\x00" + c.Repo.Common))
	w := &worker{
		Call: c.Detached(), journal: cmp.Or(in.Name, schemas.ClusterName(filepath.Base(c.Repo.Home))), news: make(chan struct{}, 1), gone: make(chan struct{}),
		busy: map[schemas.SessionID]bool{}, outcomes: map[schemas.SessionID]*remote.Outcome{}, viewers: map[string]*remoteViewer{},
		offer: schemas.WorkerJoined{Worker: cmp.Or(in.Worker, schemas.WorkerID(schemas.ClusterName(machine))), Instance: hex.EncodeToString(place[:8]), Slots: cmp.Or(in.Slots, 1)},
		say: func(format string, args ...any) {
			if c.Progress != nil {
				c.Progress(api.Progress{Note: fmt.Sprintf(format, args...)})
			}
		},
	}
	switch {
	case in.URL == "":
		return nil, call.Invalid("--url is needed").WithHint("name the cluster's servers, such as tls://a:4222,tls://b:4222")
	case w.offer.Slots < 1 || w.offer.Slots > schemas.WorkerSlotsMax:
		return nil, call.Invalid("--slots must be from 1 to %d, not %d", schemas.WorkerSlotsMax, in.Slots)
	case !schemas.ValidClusterName(w.journal) || !schemas.ValidClusterName(string(w.offer.Worker)):
		return nil, call.Invalid("--name or --id is no valid name").WithHint(schemas.ClusterNameRule)
	}
	var err error
	w.offer.Agents, err = agentsToOffer(c, in.Agents)
	return w, cmp.Or(c.RefusePersonsOnly("offer this machine's agents"), err)
}

// agentsToOffer lists the named agents, or else all that can be started here.
func agentsToOffer(c *call.Call, named []schemas.AgentID) ([]schemas.AgentID, error) {
	p, err := config.TrustedProject(c)
	if err != nil {
		return nil, err
	}
	if named != nil {
		return slices.Compact(slices.Sorted(slices.Values(named))), config.CheckAgentsStart(c, nil, named...)
	}
	agents := slices.DeleteFunc(p.AgentIDs(), func(id schemas.AgentID) bool { return config.CheckAgentsStart(c, nil, id) != nil })
	if len(agents) == 0 {
		return nil, schemas.Errorf(schemas.CodeExecutableNotFound, "none of this repository's agents can be started here").
			WithHint("name one, as the coordinator calls it, with \"coordinate-agents setup configure AGENT --command PATH\"")
	}
	return agents, nil
}

func (w *worker) poke() {
	select {
	case w.news <- struct{}{}:
	default:
	}
}

// serve beats until the worker is drained, is refused, or its client has gone.
func (w *worker) serve() error {
	standing := ""
	for w.Ctx.Err() == nil && w.Attended() {
		changed, leave := w.Store.Next(store.Anything)
		attempts := w.survey()
		ack, err := w.link.Tell(w.Ctx, remote.Beat{Offer: w.offer, Attempts: attempts})
		now := fmt.Sprintf("Working for %s as %s, with %s, on %d at once.", w.journal, w.offer.Worker, wording.List(w.offer.Agents), w.offer.Slots)
		switch {
		case errors.Is(err, remote.ErrSilent) || store.JournalFault(err) && !schemas.HasCode(err, schemas.CodeUpgradeRequired):
			now = fmt.Sprintf("Waiting for the coordinator of %s: its daemon is not running, or cannot be reached, or its journal.name is not this --name. Agents go on.", w.journal)
		case err != nil:
			return err
		case ack.Drain && attempts == nil && w.survey() == nil:
			return nil
		case ack.Drain:
			now = "Draining: finishing what is in hand."
		}
		if now != standing {
			standing = now
			w.say("%s", now)
		}
		w.heed(ack)
		select {
		case <-changed:
		case <-w.news:
		case <-time.After(remote.BeatInterval):
		case <-w.Ctx.Done():
		}
		leave()
	}
	return cmp.Or(w.Ctx.Err(), context.Canceled)
}

// survey says how each attempt stands, and sets going whatever it needs next.
func (w *worker) survey() (attempts []remote.Attempt) {
	w.mu.Lock()
	busy, outcomes := slices.Collect(maps.Keys(w.busy)), maps.Clone(w.outcomes)
	w.mu.Unlock()
	known := slices.Concat(busy, slices.Collect(maps.Keys(outcomes)), store.View(w.Store, w.hosted))
	slices.Sort(known)
	for _, id := range slices.Compact(known) {
		attempt := remote.Attempt{ID: id, Outcome: outcomes[id]}
		if attempt.Outcome == nil {
			attempt.Status = w.tend(id)
		}
		attempts = append(attempts, attempt)
	}
	return attempts
}

func (w *worker) hosted(s *projections.State) (attempts []schemas.SessionID) {
	for _, id := range s.Hosted {
		if hosting := s.Task(id).Hosting; hosting.Journal == w.journal {
			attempts = append(attempts, hosting.Attempt)
		}
	}
	return attempts
}

func (w *worker) heed(ack remote.Ack) {
	for _, id := range ack.Stop {
		w.begin(id, func() { _ = w.halt(id) }) // What fails is asked for again.
	}
	for _, id := range ack.Resend {
		w.setOutcome(id, nil)
	}
	for id, accepted := range ack.Settled {
		w.begin(id, func() { w.retire(id, accepted) })
	}
}

// begin does something about an attempt in the background, unless something else is being done.
func (w *worker) begin(id schemas.SessionID, do func()) (begun bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy[id] {
		return false
	}
	w.busy[id] = true
	w.background.Go(func() {
		do()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.busy, id)
		// Its next step may have found it busy. The pause keeps one that fails from spinning.
		time.AfterFunc(remote.BeatInterval/20, w.poke)
	})
	return true
}

func (w *worker) setOutcome(id schemas.SessionID, outcome *remote.Outcome) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outcomes[id] = outcome
	if outcome == nil {
		delete(w.outcomes, id)
	}
	w.poke()
}
