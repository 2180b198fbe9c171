package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/schemas"
)

const (
	leasePrefix = "LEASE_"
	// leaseTime is how long a lease lasts with no renewal. Holder and contender each count it
	// on their own clock, so clocks need not agree. It outlasts an election, in which none can be made.
	leaseTime     = electionPatience
	renewInterval = time.Second
)

// holder is the lease's value.
type holder struct {
	// Place is the machine and the folder. A daemon that holds that folder's lock knows that the last one there is gone.
	Place    string `json:"place"`
	Instance string `json:"instance"`
	// Repository is the repository's first commit. It is handed on from holder to holder.
	Repository schemas.Commit `json:"repository,omitzero"`
	Released   bool           `json:"released,omitzero"`
}

// lease says which daemon may write. Safety does not rest on time: a successor's
// first append takes the sequence that the deposed daemon would have to name.
type lease struct {
	*cluster
	// stream keeps only its last message, whose sequence is the revision.
	stream jetstream.Stream
	own    holder
	// deposed is the holder that it was taken from without being given up, or "".
	deposed string
	stop    func()
	// lost names the daemon that has taken it since.
	lost latestFault

	mu        sync.Mutex
	revision  uint64
	renewedAt time.Time
}

func heldBy(name, place string) *schemas.Error {
	return schemas.Errorf(schemas.CodeLeaseHeld, "the journal %s is being written by the daemon of %s", name, place).
		WithHint("run \"coordinate-agents daemon stop\" there first; to only read it, use \"inspector --url\" or \"journal tail --url\"")
}

// takeLease takes a lease that is free, or whose holder has stopped renewing it, and keeps renewing it.
func (c *cluster) takeLease(ctx context.Context, dir Dir, repository schemas.Commit) (*lease, error) {
	// Not a key-value bucket: followers answer the reads of one, and they may lag.
	stream, err := c.findStream(ctx, jetstream.StreamConfig{
		Name: leasePrefix + c.Name, Subjects: []string{Subject(c.Name, "lease")}, Replicas: Replicas, MaxMsgsPerSubject: 1, DenyDelete: true, DenyPurge: true,
	}, true)
	if err != nil {
		return nil, c.explain(err)
	}
	machine, _ := os.Hostname()
	l := &lease{cluster: c, stream: stream, own: holder{Place: machine + ":" + string(dir), Instance: rand.Text(), Repository: repository}}
	if err := l.contend(ctx); err != nil {
		return nil, c.explain(err)
	}
	renewing, cancel := context.WithCancel(context.Background())
	var renewals sync.WaitGroup
	renewals.Go(func() { l.keepRenewing(renewing) })
	l.stop = func() {
		cancel()
		renewals.Wait()
	}
	return l, nil
}

func (l *lease) contend(ctx context.Context) error {
	var first uint64
	for since := time.Now(); ; time.Sleep(renewInterval / 10) {
		var present holder
		revision, err := retry(ctx, l.cluster, func(ctx context.Context) (revision uint64, err error) {
			present, revision, err = l.read(ctx)
			return revision, err
		})
		if first == 0 {
			first, since = revision, time.Now()
		}
		free := revision == 0 || present.Released
		switch {
		case err != nil:
			return err
		case present.Repository != "" && l.own.Repository != "" && present.Repository != l.own.Repository:
			return schemas.Errorf(schemas.CodeJournalNotEmpty, "the journal %s is that of %s, whose history begins with another commit than this repository's", l.Name, present.Place).
				WithHint("give this one a name of its own with \"coordinate-agents config set journal.name NAME\"; if it is the same project, use \"journal move cluster --take-over\"")
		case free || present.Place == l.own.Place || revision == first && time.Since(since) > leaseTime:
			l.own.Repository = cmp.Or(l.own.Repository, present.Repository)
			if !free && present != l.own {
				l.deposed = present.Place
			}
			taken, err := retry(ctx, l.cluster, func(ctx context.Context) (bool, error) { return l.take(ctx, revision) })
			if taken || err != nil {
				return err
			}
		case revision > first:
			return heldBy(l.Name, present.Place)
		}
	}
}

// take reports false if the lease has changed since revision.
func (l *lease) take(ctx context.Context, revision uint64) (bool, error) {
	err := l.write(ctx, l.own, revision)
	if !wrongSequence(err) {
		return err == nil, err
	}
	// A leader with no majority refuses in the same words, for the write that it cannot settle.
	_, now, err := l.read(ctx)
	if err == nil && now == revision {
		err = errUnsettled
	}
	return false, err
}

func (l *lease) read(ctx context.Context) (present holder, revision uint64, err error) {
	entry, err := l.stream.GetLastMsgForSubject(ctx, Subject(l.Name, "lease"))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return present, 0, nil
	}
	if err != nil {
		return present, 0, err
	}
	err = schemas.Unmarshal(entry.Data, &present)
	return present, entry.Sequence, err
}

// successor names whoever has appended in this holder's place.
func (l *lease) successor() string {
	ctx, cancel := l.attempt(context.Background(), attemptTimeout)
	defer cancel()
	if present, _, err := l.read(ctx); err == nil && present.Instance != l.own.Instance {
		return present.Place
	}
	return "another checkout"
}

// write succeeds only if nobody has written since revision.
func (l *lease) write(ctx context.Context, value holder, revision uint64) error {
	data, err := schemas.Marshal(value)
	if err != nil {
		return err
	}
	began := time.Now()
	stored, err := l.js.Publish(ctx, Subject(l.Name, "lease"), data, jetstream.WithExpectLastSequence(revision), jetstream.WithRetryAttempts(0))
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.revision, l.renewedAt = stored.Sequence, began
	}
	return err
}

func (l *lease) keepRenewing(ctx context.Context) {
	for pause := renewInterval; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		pause = renewInterval
		if l.renew(l.own) != nil {
			pause = renewInterval / 10
		}
	}
}

func (l *lease) renew(value holder) error {
	ctx, cancel := l.attempt(context.Background(), 2*attemptTimeout)
	defer cancel()
	if lost := l.lost.get(); lost != nil {
		return lost
	}
	err := l.write(ctx, value, l.revision)
	if !wrongSequence(err) {
		return err
	}
	// A renewal may have been stored with only its answer lost.
	switch present, revision, readErr := l.read(ctx); {
	case readErr != nil || revision <= l.revision:
		return err
	case present.Instance == l.own.Instance:
		return l.write(ctx, value, revision)
	default:
		return l.lost.note(heldBy(l.Name, present.Place))
	}
}

func (l *lease) lastRenewal() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.renewedAt
}

// valid returns why its holder may not write now, if there is a reason.
func (l *lease) valid() error {
	if lost := l.lost.get(); lost != nil {
		return lost
	}
	if time.Since(l.lastRenewal()) > leaseTime {
		return unreachable(l.URL, "the lease could not be renewed")
	}
	return cmp.Or(l.reachable(), l.minority.since(l.lastRenewal()))
}

// release lets the next daemon begin at once. If an append may still be on its
// way, the lease is left to run out, so that the next daemon first makes that append fail.
func (l *lease) release(settled bool) {
	l.stop()
	if settled && l.valid() == nil {
		released := l.own
		released.Released = true
		_ = l.renew(released) // Failing that, it runs out.
	}
}
