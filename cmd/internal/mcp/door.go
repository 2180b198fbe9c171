package mcp

import (
	"context"
	"io"
	"log"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
)

// lastCallsMax is how long calls are still answered once the input has ended.
const lastCallsMax = 30 * time.Second

// door serves a set of tools on a pair of streams.
type door struct {
	client       client.Client
	root         string
	instructions string
	tools        []tool
}

// serve writes only JSON-RPC to stdout, and returns when every call has been answered.
func (d door) serve(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	requests := newRequestReader(stdin)
	s := server.NewMCPServer(commands.ToolServerName, wire.Version,
		server.WithInstructions(d.instructions), server.WithToolCapabilities(false), server.WithRecovery())
	for _, t := range d.tools {
		entry, err := t.describe()
		if err != nil {
			return err
		}
		s.AddTool(entry, func(wanted context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
			call, err := t.decode(request.Params.RawArguments)
			if err != nil {
				return nil, server.NewHandlerError(badArguments{t, err})
			}
			call.Root = d.root
			watching, stop := watch(ctx, wanted, requests)
			defer stop()
			return resultOf(d.client.Do(watching, call)), nil
		})
	}
	stdio := server.NewStdioServer(s)
	stdio.SetErrorLogger(log.New(io.Discard, "", 0)) // Listen returns what matters.
	if err := stdio.Listen(ctx, requests, stdout); ctx.Err() == nil {
		return err
	}
	return nil
}

// watch gives the context of one call. The library ends wanted both when the call
// is cancelled and when the input ends, but a report that was piped in must count.
func watch(serving, wanted context.Context, requests *requestReader) (context.Context, func()) {
	ctx, cancel := context.WithCancel(serving)
	release := context.AfterFunc(wanted, func() {
		if requests.ended.Load() {
			select {
			case <-ctx.Done():
			case <-time.After(lastCallsMax):
			}
		}
		cancel()
	})
	return ctx, func() {
		release()
		cancel()
	}
}
