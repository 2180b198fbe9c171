package mcp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// heartbeat paces progress while nothing changes. Some hosts restart their time-out on each.
	heartbeat = 5 * time.Second
	// progressRowsMax is how many subtasks a message names.
	progressRowsMax = 8
)

// progress tells a client how one call fares. The number only counts the
// notifications, since nobody knows how far along an agent is.
type progress struct {
	call   context.Context
	stream *stream
	token  protocol.ProgressToken

	mu      sync.Mutex
	timer   *time.Timer
	sent    int
	message string
	stopped bool
}

func startProgress(call context.Context, s *stream, token protocol.ProgressToken) *progress {
	p := &progress{call: call, stream: s, token: token, message: "working"}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timer = time.AfterFunc(heartbeat, func() { p.send("") })
	return p
}

func (p *progress) report(now api.Progress) { p.send(summarize(now)) }

// send repeats the last message if it is given none.
func (p *progress) send(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped || p.call.Err() != nil {
		return
	}
	p.sent++
	p.message = cmp.Or(message, p.message)
	type params struct {
		Token    protocol.ProgressToken `json:"progressToken"`
		Progress int                    `json:"progress"`
		Message  string                 `json:"message"`
	}
	data, err := schemas.Marshal(struct {
		JSONRPC string `json:"jsonrpc"`
		Method  string `json:"method"`
		Params  params `json:"params"`
	}{protocol.JSONRPC_VERSION, "notifications/progress", params{p.token, p.sent, p.message}})
	if err == nil {
		p.stream.write(data)
	}
	p.timer.Reset(heartbeat)
}

// stop returns once no more is sent, so that the answer comes last.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.timer.Stop()
}

// summarize gives a line such as "task-search: 1 of 3 succeeded; query RUNNING".
func summarize(now api.Progress) string {
	succeeded := 0
	parts := []string{fmt.Sprintf("%s: working", now.TaskID)}
	for _, row := range now.Subtasks {
		switch {
		case row.State == schemas.SubtaskSucceeded:
			succeeded++
		case row.Checking && len(parts) <= progressRowsMax:
			parts = append(parts, fmt.Sprintf("%s being checked", row.ID))
		case row.State != schemas.SubtaskReady && row.State != schemas.SubtaskWaiting && len(parts) <= progressRowsMax:
			parts = append(parts, fmt.Sprintf("%s %s", row.ID, row.State))
		}
	}
	if len(now.Subtasks) > 0 {
		parts[0] = fmt.Sprintf("%s: %d of %d succeeded", now.TaskID, succeeded, len(now.Subtasks))
	}
	parts = append(parts, wording.After("integration ", now.Integration), wording.When(now.Checking, "checks are running"))
	for _, duty := range now.Duties {
		if duty.State == schemas.SubtaskRunning {
			parts = append(parts, fmt.Sprintf("%s %s", strings.Trim(string(duty.ID), "_"), duty.State))
		}
	}
	if len(now.Attention) > 0 {
		parts = append(parts, fmt.Sprintf("needs the user (%s)", now.Attention[0].Kind))
	}
	return wording.Join("; ", parts...)
}
