package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"

	sdk "github.com/coder/acp-go-sdk"
)

// messageBytesMax is the longest line that the SDK takes.
const messageBytesMax = 10 << 20

// link is the connection to the agent. It offers the agent neither files nor
// terminals, so the agent works with its own tools, under its own rules.
type link struct {
	*sdk.Connection
	updates  chan sdk.SessionUpdate
	requests chan *permission
	// strayed closes if the first thing that the agent prints is no message.
	strayed chan struct{}
	// closed closes once the agent's output is over. fault then says why, unless it simply ended.
	closed chan struct{}
	fault  error
	// deaf yields when the agent's input turns out to be closed.
	deaf chan struct{}
}

func connect(agent *process) *link {
	l := &link{
		updates: make(chan sdk.SessionUpdate), requests: make(chan *permission),
		strayed: make(chan struct{}), closed: make(chan struct{}), deaf: make(chan struct{}, 1),
	}
	// The pipe is never closed, as the SDK may drop an answer that is followed at once by the end of its input.
	messages, sink := io.Pipe()
	l.Connection = sdk.NewConnection(l.handle, agentInput{agent.stdin, l.deaf}, messages)
	l.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		l.fault = l.sift(agent, sink)
		close(l.closed)
	}()
	return l
}

// agentInput signals a failed write instead of failing the request, since the
// agent's exit, which follows, says better what went wrong.
type agentInput struct {
	pipe   io.Writer
	failed chan<- struct{}
}

func (in agentInput) Write(p []byte) (int, error) {
	if _, err := in.pipe.Write(p); err != nil {
		select {
		case in.failed <- struct{}{}:
		default:
		}
	}
	return len(p), nil
}

// sift passes the agent's messages to the SDK, and keeps other output for a
// failure's report. It delivers updates itself, at the terminal's pace, because
// the SDK hangs up on an agent that gets a thousand ahead.
func (l *link) sift(agent *process, messages io.Writer) error {
	output := bufio.NewReader(agent.stdout)
	// A program that prompts for input ends no line.
	if first, err := output.Peek(1); err == nil && first[0] != '{' {
		close(l.strayed)
	}
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, messageBytesMax)
	for lines.Scan() {
		var message struct {
			Method string          `json:"method"`
			Params json.RawMessage `json:"params"`
		}
		line := append(bytes.Clone(bytes.TrimSpace(lines.Bytes())), '\n')
		switch {
		case line[0] != '{':
			_, _ = agent.words.Write(line)
		case json.Unmarshal(line, &message) == nil && message.Method == sdk.ClientMethodSessionUpdate:
			l.update(message.Params)
		default:
			if _, err := messages.Write(line); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}

// update passes over what it cannot read, which a later protocol may have added.
// The SDK's types are made for encoding/json.
func (l *link) update(params []byte) {
	var notification sdk.SessionNotification
	if json.Unmarshal(params, &notification) == nil {
		l.updates <- notification.Update
	}
}

// handle takes the one request that is offered, and waits for a person's choice.
func (l *link) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	request := &permission{withdrawn: ctx.Done(), outcome: make(chan sdk.RequestPermissionOutcome, 1)}
	if err := json.Unmarshal(params, &request.RequestPermissionRequest); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	if len(request.Options) == 0 || len(request.Options) > choicesMax {
		return nil, sdk.NewInvalidParams("a permission request needs from 1 to 9 options")
	}
	select {
	case l.requests <- request:
	case <-ctx.Done():
	}
	select {
	case outcome := <-request.outcome:
		return sdk.RequestPermissionResponse{Outcome: outcome}, nil
	case <-ctx.Done():
		return nil, sdk.NewRequestCancelled(nil)
	}
}
