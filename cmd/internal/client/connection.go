package client

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"github.com/nats-io/nats.go"

	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// greetingTimeout is how long a daemon that has accepted a client may stay silent.
	greetingTimeout = 20 * time.Second
	// framesMax is how far a call may fall behind its answer; then it is sent again.
	// Room for them is allocated with each call.
	framesMax = 1024
)

// connection is one client's link to a daemon.
type connection struct {
	nats     *nats.Conn
	endpoint wire.Endpoint
	log      string
}

// dialed hands NATS a connection that is already made.
type dialed struct{ net.Conn }

func (d dialed) InProcessConn() (net.Conn, error) { return d.Conn, nil }

// dial connects to the repository's daemon. It returns nil and no error if none runs.
func dial(ctx context.Context, r repo.Repo) (*connection, error) {
	endpoint, found := wire.Lookup(r)
	if !found {
		return nil, nil
	}
	socket, err := net.Dial("unix", endpoint.Socket)
	if errors.Is(err, os.ErrPermission) {
		return nil, schemas.Errorf(schemas.CodeDaemonUnavailable, "this process may not connect to the daemon's socket, as happens inside a sandbox").
			WithHint("use the %s tools (such as done, or workspace_send), which work from there; or run this outside the sandbox", prompt.ToolServerName)
	}
	if err != nil {
		return nil, nil
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	conn, err := nats.Connect("", nats.InProcessServer(dialed{socket}), nats.NoReconnect(), nats.Timeout(greetingTimeout),
		// A kept connection is not greeted again, so pings have to find a daemon that hangs.
		nats.PingInterval(greetingTimeout), nats.SyncQueueLen(framesMax), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	if err == nil {
		return &connection{nats: conn, endpoint: endpoint, log: r.DaemonLog()}, nil
	}
	_ = socket.Close()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, schemas.Errorf(schemas.CodeDaemonUnavailable, "the daemon (process %d) does not answer", endpoint.PID).
			WithHint("kill that process and run the command again; agents and recorded events are safe")
	}
	return nil, ctx.Err()
}

func (c *connection) close() { c.nats.Close() }

// call sends one request and gathers its answer. A daemon that goes away
// meanwhile gives DAEMON_UNAVAILABLE.
func (c *connection) call(ctx context.Context, call wire.Call, progress func(api.Progress)) commands.Response {
	data, err := schemas.Marshal(call)
	if err != nil {
		return commands.Failure(err)
	}
	inbox := c.nats.NewInbox()
	replies, err := c.nats.SubscribeSync(inbox)
	if err == nil {
		defer func() { _ = replies.Unsubscribe() }()
		err = errors.Join(replies.SetPendingLimits(-1, -1), c.nats.PublishRequest(wire.SubjectCall, inbox, data))
	}
	var answer []byte
	for err == nil {
		var frame *nats.Msg
		frame, err = replies.NextMsgWithContext(ctx)
		if err != nil || len(frame.Data) == 0 {
			break
		}
		kind, body := frame.Data[0], frame.Data[1:]
		switch kind {
		case wire.FrameProgress:
			var p api.Progress
			if progress != nil && schemas.Unmarshal(body, &p) == nil {
				progress(p)
			}
		case wire.FramePart:
			answer = append(answer, body...)
		case wire.FrameLast:
			var response commands.Response
			err = schemas.Unmarshal(append(answer, body...), &response)
			if err == nil {
				return response
			}
		}
	}
	_ = c.nats.Publish(wire.SubjectCancel, []byte(inbox))
	return commands.Failure(schemas.Errorf(schemas.CodeDaemonUnavailable, "the daemon went away before it answered: %v", err).
		WithHint("run the command again; %s says why it ended", c.log))
}
