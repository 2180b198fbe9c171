package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

const (
	// bundleLife clears what a crash has left in the store. Both sides can send theirs again.
	bundleLife = 24 * time.Hour
	// A transfer is begun anew when it has not moved for stallLimit, as while the store chooses a
	// leader. Each fresh start waits longer, for a slow network's sake, until there have been that many.
	stallLimit       = 3 * time.Second
	transferAttempts = 12
	// unstoredBytesMax is how far an upload may run ahead of the servers' disks.
	unstoredBytesMax = 1 << 20
)

// Outward names the bundle that takes an attempt's first commit to its worker.
func Outward(attempt schemas.SessionID) string { return string(attempt) + ".out" }

// Homeward names the bundle that brings an attempt's commits back.
func Homeward(attempt schemas.SessionID) string { return string(attempt) + ".home" }

// ErrMissing is a bundle that the store does not have whole.
var ErrMissing = errors.New("the bundle is not in the store")

// moving is a file that tells when it is read or written.
type moving struct {
	file  *os.File
	moved func()
}

func (m moving) Read(p []byte) (int, error)  { m.moved(); return m.file.Read(p) }
func (m moving) Write(p []byte) (int, error) { m.moved(); return m.file.Write(p) }

// paced is an upload that keeps waiting until what it has sent is stored. The library would
// send it all at once, which overflows a server's queue, and then wait with no sign of progress.
type paced struct {
	io.Reader
	stored func() error
	ahead  int
}

func (p *paced) Read(chunk []byte) (n int, err error) {
	if p.ahead >= unstoredBytesMax {
		p.ahead, err = 0, p.stored()
		if err != nil {
			return 0, err
		}
	}
	n, err = p.Reader.Read(chunk)
	p.ahead += n
	return n, err
}

// awaitStored puts an empty message, in place of the last such, behind all that this side has sent to the store.
func (l *Link) awaitStored(ctx context.Context) error {
	_, err := l.js.PublishMsg(ctx, &nats.Msg{Subject: "$O." + l.bucket() + ".C.mark", Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}})
	return err
}

func (l *Link) bucket() string { return "BUNDLES_" + l.name }

// MakeStore makes the object store, if it is not there. Only the coordinator may.
func (l *Link) MakeStore(parent context.Context) (err error) {
	// Of two requests to make one stream, a server may leave the second unanswered.
	l.making.Lock()
	defer l.making.Unlock()
	for attempt := 0; attempt < transferAttempts && !l.hasStore && l.awaitConnected(parent); attempt++ {
		time.Sleep(time.Duration(attempt*attempt) * 25 * time.Millisecond)
		ctx, cancel := context.WithTimeout(parent, stallLimit)
		_, err = l.js.ObjectStore(ctx, l.bucket())
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			_, err = l.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: l.bucket(), Replicas: journal.Replicas, TTL: bundleLife})
		}
		cancel()
		l.hasStore = err == nil
	}
	if err != nil {
		return fmt.Errorf("make the cluster's object store: %w", err)
	}
	return nil
}

// awaitConnected keeps the time in which this side is cut off from using up a transfer's attempts. It is false once ctx has ended.
func (l *Link) awaitConnected(ctx context.Context) bool {
	for l.conn.IsReconnecting() && ctx.Err() == nil {
		time.Sleep(BeatInterval / 10)
	}
	return ctx.Err() == nil
}

func (l *Link) transfer(parent context.Context, path string, flags int, move func(context.Context, jetstream.ObjectStore, moving) error) (err error) {
	try := func(patience time.Duration) error {
		file, err := os.OpenFile(path, flags, 0o600)
		if err != nil {
			return err
		}
		defer file.Close()
		// The library bounds a context with no deadline by five seconds.
		ctx, cancel := context.WithTimeout(parent, bundleLife)
		defer cancel()
		watchdog := time.AfterFunc(patience, cancel)
		defer watchdog.Stop()
		store, err := l.js.ObjectStore(ctx, l.bucket())
		if err != nil {
			return err
		}
		return move(ctx, store, moving{file, func() { watchdog.Reset(patience) }})
	}
	for attempt := 1; attempt <= transferAttempts && l.awaitConnected(parent); attempt++ {
		// Even one that is missing is asked for again, since a replica that lags may have answered.
		err = try(time.Duration(attempt) * stallLimit)
		if err == nil {
			return nil
		}
		time.Sleep(time.Duration(attempt*attempt) * 25 * time.Millisecond)
	}
	return fmt.Errorf("the cluster's object store: %w", errors.Join(err, parent.Err()))
}

// Upload puts a file in the store, in place of any of that name.
func (l *Link) Upload(ctx context.Context, name, path string) error {
	return l.transfer(ctx, path, os.O_RDONLY, func(ctx context.Context, store jetstream.ObjectStore, file moving) error {
		_, err := store.Put(ctx, jetstream.ObjectMeta{Name: name}, &paced{Reader: file, stored: func() error { return l.awaitStored(ctx) }})
		return err
	})
}

// wakeful has a deadline that is always a second away. A read of an object waits until
// the deadline, and only then looks whether its context has ended; closing it waits for the read.
type wakeful struct{ context.Context }

func (wakeful) Deadline() (time.Time, bool) { return time.Now().Add(time.Second), true }

// Download writes a bundle to path. The store checks its digest.
func (l *Link) Download(ctx context.Context, name, path string) error {
	return l.transfer(ctx, path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, func(ctx context.Context, store jetstream.ObjectStore, file moving) error {
		object, err := store.Get(wakeful{ctx}, name)
		if errors.Is(err, jetstream.ErrObjectNotFound) {
			return ErrMissing
		}
		if err != nil {
			return err
		}
		_, err = io.Copy(file, object)
		if errors.Is(err, jetstream.ErrDigestMismatch) {
			err = ErrMissing
		}
		return errors.Join(err, object.Close())
	})
}

// Discard removes an attempt's bundles. What it misses expires.
func (l *Link) Discard(ctx context.Context, attempt schemas.SessionID) {
	ctx, cancel := context.WithTimeout(ctx, stallLimit)
	defer cancel()
	if store, err := l.js.ObjectStore(ctx, l.bucket()); err == nil {
		_, _ = store.Delete(ctx, Outward(attempt)), store.Delete(ctx, Homeward(attempt))
	}
}
