package journal

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/schemas"
)

// missedNoticeMax is how long a reader may lag if the notice of an append did not reach it.
const missedNoticeMax = 2 * time.Second

// OpenCluster opens, as its one writer, the journal that settings name. The safety copy is in d.
func (d Dir) OpenCluster(ctx context.Context, settings schemas.ClusterSettings) (*Journal, error) {
	j, err := d.claim(ctx, settings)
	if err != nil {
		return nil, err
	}
	if err := j.catchUp(ctx); err != nil {
		return nil, errors.Join(j.cluster.explain(err), j.Close())
	}
	return j, nil
}

// claim checks the servers and takes the lease. It leaves the stream alone.
func (d Dir) claim(ctx context.Context, settings schemas.ClusterSettings) (j *Journal, err error) {
	if !schemas.ValidClusterName(settings.Name) {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "%.100q is no valid journal.name", settings.Name).WithHint(schemas.ClusterNameRule)
	}
	j = &Journal{storeWorks: context.Background()}
	if j.copy, j.head, j.copyBytes, err = openCopy(d.Copy()); err != nil {
		return nil, err
	}
	if j.cluster, err = joinCluster(settings.Cluster); err != nil {
		return nil, errors.Join(err, j.copy.close())
	}
	j.doubt, err = j.cluster.checkServers(ctx, settings.AllowUnsynced)
	if err == nil {
		j.lease, err = j.cluster.takeLease(ctx, d, settings.Repository)
	}
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return j, nil
}

// catchUp brings the copy up to date, and shuts out a writer that did not give the lease up.
func (j *Journal) catchUp(ctx context.Context) error {
	for {
		stream, err := j.cluster.findStream(ctx, j.cluster.streamConfig(), j.head.Sequence == 0)
		if errors.Is(err, jetstream.ErrStreamNotFound) || err == nil && stream.CachedInfo().State.LastSeq < j.head.Message {
			return damaged("the cluster lacks events of the journal %s; its safety copy holds %d", j.cluster.Name, j.head.Sequence).
				WithHint("if you changed journal.url or journal.name, set that back; if both are right, restore the events with \"coordinate-agents journal move cluster\"")
		}
		if err == nil {
			err = j.cluster.checkStream(stream.CachedInfo().Config)
		}
		if err == nil {
			err = j.reconcile(ctx, stream)
		}
		if err != nil || j.lease.deposed == "" {
			return err
		}
		taken := schemas.LeaseTaken{Holder: j.lease.own.Place, From: j.lease.deposed}
		message, _, err := encode(j.head, []schemas.Event{{Data: taken, EventHeader: schemas.EventHeader{
			SchemaVersion: schemas.EventVersion, EventID: "evt_" + uuid.NewString(), Sequence: j.head.Sequence + 1, Timestamp: schemas.TimeOf(time.Now()),
			Type: schemas.TypeOf(taken), Command: "daemon.lease", Actor: schemas.Actor{Door: schemas.DoorDaemon},
		}}})
		if err == nil {
			_, err = stream.publish(ctx, message, j.head.Message)
		}
		if err == nil {
			j.lease.deposed = ""
		} else if !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

// replicate is publish for a cluster.
func (j *Journal) replicate(message []byte, lastMessage uint64) error {
	sent, err := j.stream.(replicated).publish(context.Background(), message, lastMessage)
	switch {
	case errors.Is(err, errOvertaken):
		return j.lease.lost.note(heldBy(j.cluster.Name, j.lease.successor()))
	case err != nil && sent:
		known := schemas.AsError(j.cluster.explain(err))
		if known.Code != schemas.CodeClusterUnreachable {
			known.Code = schemas.CodeEventWriteFailed
		}
		return j.failure.note(known)
	default:
		return err
	}
}

// Follow opens a journal on a cluster for reading only. It needs no folder, and takes no
// lease. With no name it opens the only one that is there.
func Follow(ctx context.Context, where schemas.Cluster) (*Journal, error) {
	c, err := joinCluster(where)
	if err != nil {
		return nil, err
	}
	c.uncountable.Store(true)
	j := &Journal{cluster: c, notices: make(chan struct{}, 1)}
	err = c.findName(ctx)
	if err == nil {
		_, err = c.conn.Subscribe(Subject(c.Name, "appended"), func(*nats.Msg) {
			select {
			case j.notices <- struct{}{}:
			default:
			}
		})
	}
	if err == nil {
		err = j.refreshHead(ctx)
	}
	if err != nil {
		return nil, errors.Join(c.explain(err), j.Close())
	}
	return j, nil
}

// importedAPI is the prefix under which a reader in another account is lent the journal's JetStream.
const importedAPI = "JOURNAL.API"

func (c *cluster) findName(ctx context.Context) error {
	began := time.Now()
	asking, cancel := c.attempt(ctx, attemptTimeout)
	defer cancel()
	if _, err := c.conn.RequestWithContext(asking, importedAPI+".STREAM.NAMES", nil); !errors.Is(err, nats.ErrNoResponders) && c.denial.since(began) == nil {
		if c.js, err = jetstream.NewWithAPIPrefix(c.conn, importedAPI); err != nil {
			return err
		}
	}
	names, err := retry(ctx, c, func(ctx context.Context) (names []string, err error) {
		streams := c.js.StreamNames(ctx)
		for stream := range streams.Name() {
			if name, ours := strings.CutPrefix(stream, streamPrefix); ours && schemas.ValidClusterName(name) {
				names = append(names, name)
			}
		}
		return names, streams.Err()
	})
	for _, name := range names {
		if name == c.Name || c.Name == "" && len(names) == 1 {
			c.Name = name
			return nil
		}
	}
	switch {
	case err != nil:
		return err
	case names == nil:
		return c.unfit("shows this user no journal").WithHint("name a reader's credentials")
	default:
		return schemas.Errorf(schemas.CodeInvalidArgument, "the cluster's journals are: %s", strings.Join(names, ", ")).WithHint("choose one with --name")
	}
}

// Replicated reports whether the journal is on a cluster.
func (j *Journal) Replicated() bool { return j.cluster != nil }

// Doubt is what could not be checked of the journal's cluster, or nil.
func (j *Journal) Doubt() error { return j.doubt }

// Deposed reports whether another daemon has taken the lease.
func (j *Journal) Deposed() bool { return j.lease != nil && j.lease.lost.get() != nil }

// Cluster says where a journal that is not embedded is.
func (j *Journal) Cluster() schemas.Cluster { return j.cluster.Cluster }

// AwaitMore returns, for a journal that is followed, once its Head may have moved.
func (j *Journal) AwaitMore(ctx context.Context) error {
	select {
	case <-j.notices:
	case <-time.After(missedNoticeMax):
	case <-ctx.Done():
		return ctx.Err()
	}
	return j.refreshHead(ctx)
}

// refreshHead takes the stream's last line as the head. A scan then checks the chain up to it.
func (j *Journal) refreshHead(ctx context.Context) error {
	stream, err := j.cluster.findStream(ctx, j.cluster.streamConfig(), false)
	if err != nil {
		return err
	}
	if j.stream == nil {
		j.stream = stream
	}
	last := stream.CachedInfo().State.LastSeq
	if last <= j.Head().Message {
		return nil
	}
	lines, err := readLines(ctx, stream, last)
	if err != nil {
		return err
	}
	if endOf(lines).Message != last {
		return damaged("%s is damaged at its last message", storePlace)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.head = endOf(lines)
	return nil
}
