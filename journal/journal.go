// Package journal owns a repository's events: it keeps them in a JetStream stream, chained by
// hash and mirrored in a plain safety copy.
//
// There is one stream and one writer. Each append is one message, synced before
// it is acknowledged, so the events of a command are stored together or not at
// all. JetStream can lose or skip messages without a sign when its files are
// damaged; the chain and the copy exist to notice that and to undo it.
package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/schemas"
)

const (
	streamName = "JOURNAL"
	subject    = "journal"
	// requestTimeout is long because an fsync on a busy laptop can take seconds.
	requestTimeout = 30 * time.Second
)

// Journal is an open journal. Its methods may be called concurrently.
type Journal struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	// copy is nil for a journal that is only followed.
	copy *safetyCopy
	// cluster is nil for an embedded journal. Its writer has a lease, and a follower gets notices of appends.
	cluster *cluster
	lease   *lease
	notices chan struct{}
	// doubt says which of the cluster's settings could not be checked, if any.
	doubt error

	// storeWorks ends, with the cause, when an embedded server fails to write.
	// JetStream then answers no more appends, so there is no use in waiting.
	storeWorks context.Context

	appending sync.Mutex
	freeing   freeing

	// damage means that the stream cannot be trusted, and copyDamage that only the copy cannot.
	damage, copyDamage latestFault
	// failure is an append that may or may not have been stored.
	failure latestFault

	mu        sync.Mutex
	head      Head
	copyBytes int64 // length of the copy up to head
}

// Open opens the journal that conn reaches, creating it only where the copy at
// copyPath shows no history. It compares the ends of the two and brings a copy
// that is behind up to date. Verify checks the rest.
func Open(ctx context.Context, conn *nats.Conn, copyPath string) (*Journal, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return nil, err
	}
	j := &Journal{js: js, storeWorks: context.Background()}
	if j.copy, j.head, j.copyBytes, err = openCopy(copyPath); err != nil {
		return nil, err
	}
	if err := j.attach(ctx); err != nil {
		return nil, errors.Join(err, j.copy.close())
	}
	return j, nil
}

func streamConfig() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: streamName, Subjects: []string{subject}, Storage: jetstream.FileStorage,
		DenyDelete: true, DenyPurge: true, AllowDirect: true,
		// The expected sequence guards appends; a long window would only cost memory.
		Duplicates: time.Second,
	}
}

// attach finds the stream and reconciles it with j.head, the end of the copy.
func (j *Journal) attach(ctx context.Context) error {
	stream, err := j.js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if j.head.Sequence > 0 {
			return damaged("the journal's store is missing or unreadable; its safety copy holds %d events", j.head.Sequence)
		}
		stream, err = j.js.CreateStream(ctx, streamConfig())
	}
	if err != nil {
		return j.dir().WriteFailed(fmt.Errorf("open the stream: %w", err))
	}
	return j.reconcile(ctx, stream)
}

func (j *Journal) reconcile(ctx context.Context, stream jetstream.Stream) error {
	j.stream = stream
	state := stream.CachedInfo().State
	if state.Msgs != state.LastSeq || state.LastSeq < j.head.Message {
		return damaged("the journal's store holds %d of %d messages", state.Msgs, max(state.LastSeq, j.head.Message))
	}
	switch held, err := j.holds(ctx, j.head); {
	case err != nil && j.cluster != nil:
		return err
	case !held && j.cluster != nil:
		if err := j.VerifyCopy(); err != nil {
			return err
		}
		return j.cluster.otherHistory()
	case !held:
		return damaged("the journal's store and its safety copy disagree at event %d", j.head.Sequence)
	}
	if err := j.copy.truncate(j.copyBytes); err != nil {
		return j.dir().WriteFailed(err)
	}
	return j.scanMessages(ctx, j.head, state.LastSeq, func(message []byte, lines []line) error {
		if err := j.copy.append(message); err != nil {
			return j.dir().WriteFailed(err)
		}
		j.head = endOf(lines)
		j.copyBytes += int64(len(message))
		return nil
	})
}

// Close syncs and closes the safety copy, and leaves a cluster. A connection that Open was given is the caller's.
func (j *Journal) Close() error {
	if j.lease != nil {
		j.lease.release(j.lease.deposed == "" && j.failure.get() == nil)
	}
	if j.cluster != nil {
		j.cluster.conn.Close()
	}
	if j.copy == nil {
		return nil
	}
	return j.copy.close()
}

// Head returns the end of the acknowledged history.
func (j *Journal) Head() Head {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.head
}

// Append stores events as one message and sets their Message. Their sequences
// must continue from Head. When it returns nil they are on disk.
//
// After an error, either nothing was stored, or NeedsReopen is true.
func (j *Journal) Append(events []schemas.Event) error {
	j.appending.Lock()
	defer j.appending.Unlock()
	before := j.Head()
	message, after, err := encode(before, events)
	if err != nil {
		return err
	}
	if len(message) > appendBytesMax {
		return schemas.TooLarge("the record of this command", appendBytesMax)
	}
	if err := j.writable(len(message)); err != nil {
		return err
	}
	if j.cluster != nil {
		err = j.replicate(message, before.Message)
	} else {
		err = j.publish(message, before.Message)
	}
	if err != nil {
		return err
	}
	// The events are durable. A copy that cannot take them catches up on reopening.
	copyErr := j.copy.append(message)
	j.mu.Lock()
	j.head = after
	j.copyBytes += int64(len(message))
	j.mu.Unlock()
	if copyErr != nil {
		_ = j.fail(copyErr)
	}
	for i := range events {
		events[i].Message = after.Message
	}
	return nil
}

// publish appends to the embedded stream. A failure stops all further appends.
func (j *Journal) publish(message []byte, lastMessage uint64) error {
	ctx, cancel := context.WithTimeout(j.storeWorks, requestTimeout)
	defer cancel()
	_, err := j.js.Publish(ctx, subject, message, jetstream.WithExpectLastSequence(lastMessage), jetstream.WithRetryAttempts(0))
	if err != nil {
		return j.fail(cmp.Or(context.Cause(j.storeWorks), err))
	}
	return nil
}

// Writable returns the reason why an append would be refused, if there is one.
func (j *Journal) Writable() error { return j.writable(0) }

func (j *Journal) writable(bytes int) error {
	if fault := cmp.Or(j.damage.get(), j.failure.get()); fault != nil {
		return fault
	}
	if j.copy == nil {
		return schemas.Errorf(schemas.CodeRoleForbidden, "this journal is only being read").WithHint("run the command in the coordinator's checkout")
	}
	if j.lease != nil {
		if err := j.lease.valid(); err != nil {
			return err
		}
	}
	return j.checkSpace(bytes)
}

// NeedsReopen reports that a write has failed, and that the disk has room or the
// cluster answers again; or that the lease is lost. Only opening the journal anew,
// with its server, tells what was stored.
func (j *Journal) NeedsReopen() bool {
	if j.Deposed() {
		return true
	}
	if j.failure.get() == nil || j.checkSpace(0) != nil {
		return false
	}
	// A renewal of the lease after the failure shows that the cluster answers.
	return j.lease == nil || j.failure.since(j.lease.lastRenewal()) == nil
}

// Faults lists what is wrong with the journal and needs a person.
func (j *Journal) Faults() []error {
	if j.copy == nil {
		return nil
	}
	faults := []error{j.Writable(), j.doubt, j.copyDamage.get()}
	return slices.DeleteFunc(faults, func(fault error) bool { return fault == nil })
}

func (j *Journal) fail(cause error) error { return j.failure.note(j.dir().WriteFailed(cause)) }

// dir holds the safety copy.
func (j *Journal) dir() Dir { return Dir(filepath.Dir(j.copy.path)) }

func (j *Journal) checkSpace(bytes int) error { return j.dir().checkSpace(j.floorBytes(), bytes) }
