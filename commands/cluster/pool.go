// Package cluster spreads work over machines: the coordinator's pool of workers, the worker itself, and the
// settings and moves of a journal that is on a cluster.
package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/remote"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	workerSilenceDefault = 30 * time.Second
	// A new daemon listens for workers before it places any work: for rollCallWait, and for those that it knows, up to rollCallMax.
	rollCallWait = 150 * time.Millisecond
	rollCallMax  = 2 * remote.BeatInterval
	// unmentionedMax tells a beat that was sent before an attempt arrived from a worker that never got it.
	unmentionedMax = 5 * time.Second
	// workerTextBytesMax bounds each text of a worker's that reaches the journal.
	workerTextBytesMax = 4 << 10
)

// pool is the coordinator's side of its workers. What it remembers here is only who was heard when.
type pool struct {
	link    *remote.Link
	silence time.Duration
	// fault is why there is no link.
	fault error
	// settled is closed once the daemon has settled what the last one left, and may hear workers.
	settled chan struct{}

	sync.Mutex
	heard map[schemas.WorkerID]time.Time
	// mentioned is when each live attempt was last told of, or handed over.
	mentioned map[schemas.SessionID]time.Time
	// busy are the attempts that are being sent or received, and resend those whose bundle is wanted again.
	busy, resend map[schemas.SessionID]bool
}

// ConnectPool reaches the workers, where the journal is on a cluster. It comes before any effect, which may need them.
func ConnectPool(c *call.Call, settings schemas.ClusterSettings) {
	p := poolOf(c)
	p.settled = make(chan struct{})
	p.heard, p.mentioned = map[schemas.WorkerID]time.Time{}, map[schemas.SessionID]time.Time{}
	p.busy, p.resend = map[schemas.SessionID]bool{}, map[schemas.SessionID]bool{}
	p.silence = cmp.Or(settings.WorkerSilence.Std(), workerSilenceDefault)
	if settings.InUse {
		// A coordinator that names no user for its workers may simply have none.
		err := listenForWorkers(c, settings)
		if settings.WorkerCredentials != "" {
			p.fault = err
		}
	}
}

// OpenPool begins to hear workers. Those that the journal knows, and that have no work and do not answer, are gone.
func OpenPool(c *call.Call) {
	p := poolOf(c)
	close(p.settled)
	unheard := func() []api.Worker {
		return slices.DeleteFunc(store.View(c.Store, view.Workers), func(w api.Worker) bool {
			return w.State == schemas.WorkerStateGone || p.silentFor(w.ID, false) < p.silence
		})
	}
	for began := time.Now(); p.link != nil && time.Since(began) < rollCallMax; {
		time.Sleep(rollCallWait)
		if len(unheard()) == 0 {
			break
		}
	}
	for _, worker := range unheard() {
		if worker.Work == nil || p.link == nil {
			loseWorker(c, worker.ID, "did not answer when the daemon started")
		}
	}
	if p.link != nil {
		c.Watchers.Go(func() { watchWorkers(c) })
	}
}

func listenForWorkers(c *call.Call, settings schemas.ClusterSettings) error {
	cluster := settings.Cluster
	cluster.Credentials = cmp.Or(settings.WorkerCredentials, cluster.Credentials)
	link, err := remote.Connect(cluster)
	if err != nil {
		return err
	}
	own := c.AsDaemon("daemon.worker")
	if err := link.ServeBeats(c.Watchers.Go, func(beat remote.Beat) (remote.Ack, error) { return hear(own, beat) }); err != nil {
		link.Close()
		return err
	}
	poolOf(c).link = link
	return nil
}

// silentFor says how long a worker has not been heard. With excused, the count begins anew.
func (p *pool) silentFor(id schemas.WorkerID, excused bool) time.Duration {
	p.Lock()
	defer p.Unlock()
	if excused {
		p.heard[id] = time.Now()
	}
	return time.Since(p.heard[id])
}

// watchWorkers gives up the silent ones. Time in which this side could not have heard them does not count.
func watchWorkers(c *call.Call) {
	// It is deaf at first, and after this process has been asleep.
	for deaf := true; ; {
		deaf = deaf || !poolOf(c).link.Connected() || c.Journal.Writable() != nil
		for _, worker := range store.View(c.Store, view.Workers) {
			if worker.State != schemas.WorkerStateGone && poolOf(c).silentFor(worker.ID, deaf) > poolOf(c).silence {
				loseWorker(c, worker.ID, "has been silent for "+poolOf(c).silence.String())
			}
		}
		began := time.Now().Round(0) // By the wall clock, which goes on while a laptop sleeps.
		select {
		case <-time.After(remote.BeatInterval):
			deaf = time.Since(began) > 3*remote.BeatInterval
		case <-c.Serving.Done():
			return
		}
	}
}

func loseWorker(c *call.Call, id schemas.WorkerID, reason string) {
	// Should the journal take no write, the next look tries again.
	_, _ = c.AsDaemon("daemon.worker").Commit(func(s *projections.State) (decide.Events, error) { return decide.LoseWorker(s, id, reason), nil })
}

// checkBeat refuses what this side could misread, or could not safely record.
func checkBeat(beat remote.Beat) error {
	offer := beat.Offer
	switch {
	case beat.Version != remote.Version:
		return schemas.Errorf(schemas.CodeUpgradeRequired, "the worker speaks protocol %d, and the coordinator %d", beat.Version, remote.Version).WithHint("upgrade the older of the two")
	case !schemas.ValidClusterName(string(offer.Worker)) || !schemas.ValidClusterName(offer.Instance) || offer.Slots < 1 || offer.Slots > schemas.WorkerSlotsMax ||
		len(offer.Agents) > schemas.WorkerSlotsMax || slices.ContainsFunc(offer.Agents, func(id schemas.AgentID) bool { return !id.Valid() }):
		return call.Invalid("the worker's name, slots or agents are not valid")
	default:
		return nil
	}
}

// hear records what is new in a beat, and says what the worker is to do.
func hear(c *call.Call, beat remote.Beat) (ack remote.Ack, err error) {
	id, arrived := beat.Offer.Worker, time.Now()
	if err := checkBeat(beat); err != nil {
		return ack, err
	}
	<-poolOf(c).settled
	known := store.View(c.Store, func(s *projections.State) projections.Worker { return s.Workers[id] })
	if known.Instance == beat.Offer.Instance || !known.Present() {
		poolOf(c).silentFor(id, true)
	}
	if beat.Leaving {
		return ack, takeLeave(c, beat, known)
	}
	join := func(s *projections.State) (decide.Events, error) { return decide.JoinWorker(s, beat.Offer) }
	if err := commitNews(c, join); err != nil {
		return ack, err
	}
	// Work that was placed before the drain may still be on its way.
	underWay := store.View(c.Store, func(s *projections.State) int { return len(s.WorkOn()[id]) }) > len(beat.Attempts)
	ack.Drain, ack.Settled = known.State == schemas.WorkerStateDraining && !underWay, map[schemas.SessionID]bool{}
	for _, attempt := range beat.Attempts {
		hearOf(c, id, attempt, &ack)
	}
	missAttempts(c, id, arrived)
	return ack, nil
}

// takeLeave lets a worker go. One that has work keeps it for as long as it may be silent, since it may be restarting.
func takeLeave(c *call.Call, beat remote.Beat, known projections.Worker) error {
	_, err := c.Commit(func(s *projections.State) (decide.Events, error) {
		if known.Instance != beat.Offer.Instance || s.WorkOn()[known.Worker] != nil {
			return nil, nil
		}
		return decide.LoseWorker(s, known.Worker, "has left"), nil
	})
	return err
}

func hearOf(c *call.Call, worker schemas.WorkerID, attempt remote.Attempt, ack *remote.Ack) {
	session := c.SessionCopy(attempt.ID)
	p := poolOf(c)
	p.Lock()
	resend := p.resend[attempt.ID]
	delete(p.resend, attempt.ID)
	if session.Record.Worker == worker && session.Record.State.Live() {
		p.mentioned[attempt.ID] = time.Now()
	}
	p.Unlock()
	switch ours := session.Record.Worker == worker; {
	case attempt.Outcome == nil && ours && session.Usable():
		if status := attempt.Status; status.State != schemas.SessionStarting && slices.Contains(status.State.Values(), status.State) {
			status.Question, status.LastWords = workersText(c, status.Question), workersText(c, status.LastWords)
			for i := range status.Deliveries {
				status.Deliveries[i].Reason = workersText(c, status.Deliveries[i].Reason)
			}
			// What cannot be recorded now, the next beat says again.
			_ = commitNews(c, func(s *projections.State) (decide.Events, error) {
				return decide.Observe(s, attempt.ID, venue.ObservationOf(c, status)), nil
			})
		}
	case attempt.Outcome == nil:
		ack.Stop = append(ack.Stop, attempt.ID)
	case !ours || session.Returned:
		ack.Settled[attempt.ID] = ours && session.Reported
	case resend:
		ack.Resend = append(ack.Resend, attempt.ID)
	case p.claim(attempt.ID):
		c.Calls.Go(func() {
			defer p.release(attempt.ID)
			receive(c, session, *attempt.Outcome)
		})
	}
}

func workersText(c *call.Call, text string) string {
	return call.LastBytes(c.Redact(text), workerTextBytesMax)
}

// claim reports whether nothing else is being done about an attempt. If so, release must follow.
func (p *pool) claim(id schemas.SessionID) bool {
	p.Lock()
	defer p.Unlock()
	free := !p.busy[id]
	p.busy[id] = true
	return free
}

func (p *pool) release(id schemas.SessionID) {
	p.Lock()
	defer p.Unlock()
	delete(p.busy, id)
	p.mentioned[id] = time.Now()
}

// missAttempts interrupts the sessions of which a worker, though it is heard, keeps saying nothing.
// It goes by when the beat arrived, since hearing that may have waited long for the journal.
func missAttempts(c *call.Call, worker schemas.WorkerID, arrived time.Time) {
	live := store.View(c.Store, func(s *projections.State) map[schemas.SessionID]schemas.WorkerID {
		live := map[schemas.SessionID]schemas.WorkerID{}
		for _, session := range s.Live() {
			live[session.Record.ID] = session.Record.Worker
		}
		return live
	})
	for _, id := range poolOf(c).unmentioned(worker, live, arrived) {
		_, _ = c.Commit(func(s *projections.State) (decide.Events, error) {
			return decide.Interrupt(s, id, "does not have the assignment"), nil
		})
	}
}

func (p *pool) unmentioned(worker schemas.WorkerID, live map[schemas.SessionID]schemas.WorkerID, arrived time.Time) (ids []schemas.SessionID) {
	p.Lock()
	defer p.Unlock()
	maps.DeleteFunc(p.mentioned, func(id schemas.SessionID, _ time.Time) bool { return live[id] == "" })
	for id, owner := range live {
		if last, seen := p.mentioned[id]; owner == worker && !seen {
			p.mentioned[id] = time.Now()
		} else if owner == worker && !p.busy[id] && arrived.Sub(last) > unmentionedMax {
			ids = append(ids, id)
		}
	}
	return ids
}

func whyNoWorkers(c *call.Call) *schemas.Error {
	switch {
	case c.IsReader() || poolOf(c).link != nil:
		return nil
	case !c.Journal.Replicated():
		return schemas.Errorf(schemas.CodeUnsupportedCapability, "workers join through a NATS cluster, and this journal is embedded").
			WithHint("name one with \"coordinate-agents config set journal.url\", and run \"journal move cluster\"")
	default:
		return schemas.Errorf(schemas.CodeClusterUnfit, "this coordinator's user may not talk to workers").
			WithHint("name the dispatcher's file with \"coordinate-agents config set workers.credentials FILE\"")
	}
}

// WorkerList shows the workers, or why there can be none.
func WorkerList(c *call.Call, in api.Moment) (api.WorkerListResult, error) {
	return call.QueryAt(c, in, func(s *projections.State) (api.WorkerListResult, error) {
		return api.WorkerListResult{Workers: view.Workers(s), Fault: whyNoWorkers(c)}, nil
	})
}

// WorkerDrain has a worker take no new work, and leave once it has finished what it has.
func WorkerDrain(c *call.Call, in api.WorkerRef) (out api.WorkerResult, err error) {
	if err := c.RefuseInSession("drain a worker"); err != nil {
		return out, err
	}
	_, err = c.CommitOnce(func(s *projections.State) (decide.Events, error) { return decide.DrainWorker(s, in.Worker) })
	for _, worker := range store.View(c.Store, view.Workers) {
		if worker.ID == in.Worker {
			out.Worker = worker
		}
	}
	return out, err
}

func poolOf(c *call.Call) *pool { return call.Memory[pool](c.Runtime) }

// PoolFault says why the workers cannot be reached with the credentials that were named for them.
func PoolFault(c *call.Call) error { return poolOf(c).fault }

// ClosePool hears no more workers.
func ClosePool(c *call.Call) {
	if link := poolOf(c).link; link != nil {
		link.Close()
	}
}

// Health returns the last sequence, and the journal's faults that need a person.
func Health(c *call.Call) (sequence uint64, warnings []string) {
	faults := []error{c.Unusable}
	if c.Journal != nil {
		sequence, faults = c.Journal.Head().Sequence, append(c.Journal.Faults(), PoolFault(c))
	}
	for _, fault := range faults {
		if err := schemas.AsError(fault); err != nil {
			warnings = append(warnings, err.Message+"; "+err.Hint)
		}
	}
	return sequence, warnings
}
