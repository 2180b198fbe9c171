package remote

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

// Link is one side's connection, for one journal's workers.
type Link struct {
	name string
	conn *nats.Conn
	js   jetstream.JetStream
	// making guards hasStore.
	making   sync.Mutex
	hasStore bool
}

// ErrSilent is a request that got no answer. It may have been carried out all the same.
var ErrSilent = errors.New("no answer")

// Connect reaches the cluster.
func Connect(cluster schemas.Cluster) (*Link, error) {
	conn, err := journal.Connect(cluster)
	if err != nil {
		return nil, err
	}
	js, err := jetstream.New(conn)
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Link{name: cluster.Name, conn: conn, js: js}, nil
}

// Close disconnects.
func (l *Link) Close() { l.conn.Close() }

// Connected is false while this side is cut off, and so could hear nobody.
func (l *Link) Connected() bool { return l.conn.IsConnected() }

func (l *Link) subject(rest string) string { return journal.Subject(l.name, rest) }

// reply is an answer or a refusal.
type reply[T any] struct {
	Result T              `json:"result"`
	Error  *schemas.Error `json:"error,omitzero"`
}

func request[Out any](ctx context.Context, l *Link, subject string, in any, limit time.Duration) (none Out, err error) {
	data, err := schemas.Marshal(in)
	if err != nil {
		return none, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var got reply[Out]
	message, err := l.conn.RequestWithContext(ctx, l.subject(subject), data)
	if err != nil || schemas.Unmarshal(message.Data, &got) != nil {
		return none, ErrSilent
	}
	if got.Error != nil {
		return none, got.Error
	}
	return got.Result, nil
}

// serve answers each request in a goroutine of spawn's, until the link is closed.
func serve[In, Out any](l *Link, subject string, spawn func(func()), handle func(In) (Out, error)) error {
	_, err := l.conn.Subscribe(l.subject(subject), func(message *nats.Msg) {
		var in In
		// Answering on any other subject would lend this side's rights to the asker.
		if !strings.HasPrefix(message.Reply, nats.InboxPrefix) || schemas.Unmarshal(message.Data, &in) != nil {
			return
		}
		spawn(func() {
			out, err := handle(in)
			if data, err := schemas.Marshal(reply[Out]{out, schemas.AsError(err)}); err == nil {
				_ = message.Respond(data) // The asker asks again.
			}
		})
	})
	if err == nil {
		err = l.conn.Flush()
	}
	if denied := l.conn.LastError(); err == nil && errors.Is(denied, nats.ErrPermissionViolation) {
		return schemas.Errorf(schemas.CodeClusterUnfit, "these credentials may not listen on %s", l.subject(subject)).WithHint("docs/cluster.md has a user for each role")
	}
	return err
}

// ServeBeats makes this side the coordinator, and has every worker speak up at once.
func (l *Link) ServeBeats(spawn func(func()), hear func(Beat) (Ack, error)) error {
	if err := serve(l, "coordinator", spawn, hear); err != nil {
		return err
	}
	return l.conn.Publish(l.subject("workers"), nil)
}

// inbox has the instance in it, so that a worker which is yet to be refused a name hears nothing meant for its holder.
func inbox(worker schemas.WorkerJoined) string {
	return "worker." + string(worker.Worker) + "_" + worker.Instance
}

// ServeAsks makes this side a worker. called runs when a coordinator has started.
func (l *Link) ServeAsks(worker schemas.WorkerJoined, spawn func(func()), answer func(Ask) (Answer, error), called func()) error {
	if _, err := l.conn.Subscribe(l.subject("workers"), func(*nats.Msg) { called() }); err != nil {
		return err
	}
	return serve(l, inbox(worker), spawn, answer)
}

// Tell sends a worker's beat.
func (l *Link) Tell(ctx context.Context, beat Beat) (Ack, error) {
	beat.Version = Version
	return request[Ack](ctx, l, "coordinator", beat, 2*BeatInterval)
}

// Ask sends a coordinator's request once. The worker's name and instance must be valid.
func (l *Link) Ask(ctx context.Context, worker schemas.WorkerJoined, ask Ask, limit time.Duration) (Answer, error) {
	return request[Answer](ctx, l, inbox(worker), ask, limit)
}
