package sessions

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net"
	"time"

	"coordinate-agents/schemas"
)

// A connection carries one request and its replies, each a line of JSON. Only
// opWatch and opAttach have more than one reply, and a viewer goes on sending keys and sizes.

// messageBytesMax fits the largest input with every byte escaped, and the largest
// screen with colours of its own in every cell.
const messageBytesMax = 8 << 20

type operation string

const (
	opStatus      operation = "status"
	opWatch       operation = "watch"
	opSend        operation = "send"
	opClose       operation = "close"
	opScreen      operation = "screen"
	opAttach      operation = "attach"
	opStartDaemon operation = "start-daemon"
)

type request struct {
	Identity  string    `json:"identity"`
	Operation operation `json:"operation"`
	Input     Input     `json:"input,omitzero"`
	// Keys replaces Input.Text for an answer, whose bytes need not be UTF-8.
	Keys      []byte `json:"keys,omitzero"`
	Graceful  bool   `json:"graceful,omitzero"`
	TimeoutMs int64  `json:"timeoutMs,omitzero"`
	ReadOnly  bool   `json:"readOnly,omitzero"`
	Size      Size   `json:"size,omitzero"`
}

type reply struct {
	Status Status         `json:"status,omitzero"`
	Frame  *Frame         `json:"frame,omitzero"`
	Error  *schemas.Error `json:"error,omitzero"`
}

// writeMessage makes one call of Write, so goroutines can share a connection.
func writeMessage(w io.Writer, message any) error {
	data, err := schemas.Marshal(message)
	if err != nil {
		return err
	}
	_, err = w.Write(append(data, '\n'))
	return err
}

type messageReader struct{ lines *bufio.Scanner }

func newMessageReader(r io.Reader) messageReader {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, messageBytesMax)
	return messageReader{lines}
}

func (r messageReader) read(message any) error {
	if r.lines.Scan() {
		return schemas.Unmarshal(r.lines.Bytes(), message)
	}
	return cmp.Or(r.lines.Err(), io.ErrUnexpectedEOF)
}

// dial connects and sends a request. The connection stops working when ctx ends,
// and hangUp must be called in any case.
func (h Host) dial(ctx context.Context, message request) (conn net.Conn, hangUp func(), err error) {
	if h.copied() {
		return nil, nil, errEnded()
	}
	if conn, err = (&net.Dialer{}).DialContext(ctx, "unix", h.Handle.Socket); err != nil {
		return nil, nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })
	hangUp = func() {
		stop()
		_ = conn.Close()
	}
	message.Identity = h.identity()
	if err := writeMessage(conn, message); err != nil {
		hangUp()
		return nil, nil, err
	}
	return conn, hangUp, nil
}

// call sends a request and reads its one reply, within a time limit.
func (h Host) call(ctx context.Context, message request, limit time.Duration) (answer reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	conn, hangUp, err := h.dial(ctx, message)
	if err != nil {
		return answer, err
	}
	defer hangUp()
	err = newMessageReader(conn).read(&answer)
	return answer, err
}
