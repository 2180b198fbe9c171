package sessions

import (
	"context"
	"net"

	"coordinate-agents/schemas"
)

// Attachment is a viewer's connection to a session. One goroutine may call Next
// while others type and resize.
type Attachment struct {
	host    Host
	conn    net.Conn
	replies messageReader
	// Close detaches. Keys that were typed before still reach the agent.
	Close func()
}

// Attach connects a viewer whose terminal has the given size, until ctx ends. A
// read-only one can neither type nor change the session's size.
func (h Host) Attach(ctx context.Context, size Size, readOnly bool) (*Attachment, error) {
	conn, hangUp, err := h.dial(ctx, request{Operation: opAttach, Size: size, ReadOnly: readOnly})
	if err != nil && !h.recorded().State.Live() {
		return nil, errEnded()
	}
	if err != nil {
		return nil, errUnreachable()
	}
	return &Attachment{host: h, conn: conn, replies: newMessageReader(conn), Close: hangUp}, nil
}

// Next waits for the next frame. It gives nil and no error once the session has ended.
func (a *Attachment) Next() (*Frame, error) {
	var answer reply
	switch err := a.replies.read(&answer); {
	case err != nil && a.host.recorded().State.Live():
		return nil, errUnreachable()
	case answer.Error != nil:
		return nil, answer.Error
	default:
		return answer.Frame, nil
	}
}

// Type sends a person's keys, which are typed unchanged.
func (a *Attachment) Type(keys []byte) error {
	if len(keys) == 0 {
		return nil
	}
	return writeMessage(a.conn, request{Keys: keys})
}

// Resize tells the session the new size of the viewer's terminal.
func (a *Attachment) Resize(size Size) error { return writeMessage(a.conn, request{Size: size}) }

func errUnreachable() *schemas.Error {
	return schemas.Errorf(schemas.CodeSessionNotAttached, "the session's host is alive but does not answer").WithHint("try again, or close the session")
}
