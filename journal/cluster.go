package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/schemas"
)

const (
	// Replicas is how many servers hold each message. Any one of them may be lost.
	Replicas     = 3
	streamPrefix = streamName + "_"
	// attemptTimeout is how long one request waits before it is sent again.
	attemptTimeout = time.Second
	// electionPatience outlasts the choice of a new leader, which can take two votes of nine seconds.
	electionPatience = 20 * time.Second
	// quorumPatience is how long a request goes unanswered before the servers are counted.
	quorumPatience = 2 * time.Second
	// shortCountsMax keeps a server that is only slow from being taken for gone.
	shortCountsMax = 6
	// bytesPerSecondMin is the slowest that servers are expected to store a message.
	bytesPerSecondMin = 2 << 20
	// reconnectPatience outlasts a change to another server.
	reconnectPatience = 2 * time.Second
	// readsAtOnce is how many messages a scan asks for together.
	readsAtOnce = 32
)

// cluster is a connection to the servers that hold one journal.
type cluster struct {
	schemas.Cluster
	conn *nats.Conn
	js   jetstream.JetStream
	// uncountable is set for a user that may not take a census.
	uncountable atomic.Bool
	// cutOff is when the connection was lost, and nil while there is one.
	cutOff atomic.Pointer[time.Time]
	// denial is a permission error. NATS reports it to a handler, and lets the request time out.
	denial latestFault
	// minority is a census that found too few servers.
	minority latestFault
}

func joinCluster(where schemas.Cluster) (*cluster, error) {
	conn, err := Connect(where)
	if err != nil {
		return nil, err
	}
	c := &cluster{Cluster: where, conn: conn}
	conn.SetDisconnectErrHandler(func(*nats.Conn, error) { c.cutOff.Store(new(time.Now())) })
	conn.SetReconnectHandler(func(*nats.Conn) { c.cutOff.Store(nil) })
	conn.SetErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		if errors.Is(err, nats.ErrPermissionViolation) {
			_ = c.denial.note(err)
		}
	})
	if c.js, err = jetstream.New(conn); err != nil {
		conn.Close()
	}
	return c, err
}

// reachable fails once no server has been reached for longer than a change of server takes.
func (c *cluster) reachable() error {
	if cutOff := c.cutOff.Load(); c.conn.IsClosed() || cutOff != nil && time.Since(*cutOff) > reconnectPatience {
		return unreachable(c.URL, "no server can be reached")
	}
	return nil
}

// checkMajority fails if the given census and the next few all find too few servers.
func (c *cluster) checkMajority(found census) error {
	for counts := 1; found.answered > 0 && found.answered <= found.size/2; counts++ {
		if counts == shortCountsMax {
			return c.minority.note(unreachable(c.URL, fmt.Sprintf("only %d of its %d servers can be reached", found.answered, found.size)))
		}
		found = c.census()
	}
	return nil
}

// errUnsettled asks retry for another attempt.
var errUnsettled = errors.New("the servers have not settled a write")

// retry repeats a request, which must be safe to repeat, through a change of server or of leader.
func retry[T any](ctx context.Context, c *cluster, try func(context.Context) (T, error)) (T, error) {
	return retryStoring(ctx, c, 0, try)
}

// retryStoring is retry for a request that has the servers store so many bytes.
func retryStoring[T any](ctx context.Context, c *cluster, size int, try func(context.Context) (T, error)) (T, error) {
	storing := time.Duration(size) * time.Second / bytesPerSecondMin
	for began, limit := time.Now(), attemptTimeout+storing; ; limit += attemptTimeout / 4 {
		attempt, cancel := c.attempt(ctx, limit)
		value, err := try(attempt)
		if err != nil && attempt.Err() != nil && ctx.Err() == nil && errors.Is(err, context.Canceled) {
			err = nats.ErrTimeout
		}
		cancel()
		if !isTransient(err) || ctx.Err() != nil {
			return value, err
		}
		if denied := c.denial.since(began); denied != nil {
			return value, schemas.Errorf(schemas.CodeClusterUnfit, "these credentials may not do that: %v", denied).
				WithHint("name those of a user that may; docs/cluster.md has one for each role")
		}
		if gone := c.reachable(); gone != nil {
			return value, gone
		}
		if time.Since(began) > electionPatience+storing {
			return value, unreachable(c.URL, fmt.Sprintf("too few of its servers may be up (%v)", err))
		}
		// No election ends without a majority, so there is no use in waiting for one.
		if time.Since(began) > quorumPatience && !c.uncountable.Load() {
			if err := c.checkMajority(c.census()); err != nil {
				return value, err
			}
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// attempt ends after limit, and after whatever is on the wire by then has
// arrived: to ask again for a large message would only queue it behind itself.
func (c *cluster) attempt(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, limit+electionPatience)
	overdue := time.AfterFunc(limit, func() {
		if c.conn.IsConnected() {
			_ = c.conn.FlushWithContext(ctx)
		}
		cancel()
	})
	return ctx, func() {
		overdue.Stop()
		cancel()
	}
}

// isTransient reports whether err is a missing answer, or one that says to try again later.
func isTransient(err error) bool {
	const unavailable, noLeader, noPlace, offline = 10008, 10009, 10005, 10118
	if answer, ok := errors.AsType[*jetstream.APIError](err); ok {
		return answer.ErrorCode == unavailable || answer.ErrorCode == noLeader || answer.ErrorCode == offline ||
			answer.ErrorCode == noPlace && strings.Contains(answer.Description, "offline")
	}
	silences := []error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, jetstream.ErrNoStreamResponse,
		nats.ErrReconnectBufExceeded, nats.ErrConnectionReconnecting, nats.ErrDisconnected, nats.ErrConnectionClosed, errUnsettled,
	}
	return slices.ContainsFunc(silences, func(silence error) bool { return errors.Is(err, silence) })
}

func wrongSequence(err error) bool {
	const whileOthersWait = 10164
	answer, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (answer.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || answer.ErrorCode == whileOthersWait)
}

// explain gives a refusal by the servers its code and hint.
func (c *cluster) explain(err error) error {
	if _, refused := errors.AsType[*jetstream.APIError](err); refused || errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
		return c.unfit("cannot hold the journal: %v", err).
			WithHint("it needs JetStream for this user, on at least %d clustered servers with room; docs/cluster.md has a configuration", Replicas)
	}
	return err
}
