package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// withMCP calls use with the client of a running MCP server.
func (s *sandbox) withMCP(ctx context.Context, use func(*mcpPeer) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	server := exec.CommandContext(ctx, s.binary, "mcp")
	server.Env = s.env
	in, inErr := server.StdinPipe()
	out, outErr := server.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.Close(), server.Wait()) }()
	peer := &mcpPeer{in: in, out: bufio.NewReaderSize(out, 64<<10)}
	const hello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`
	if _, err := peer.asking("initialize", hello, "serverInfo")(); err != nil {
		return err
	}
	return use(peer)
}

// mcpPeer is the least that a client can be: it writes a line and reads a line.
type mcpPeer struct {
	in     io.Writer
	out    *bufio.Reader
	lastID int
}

func (p *mcpPeer) asking(method, params, want string) trial {
	return func() (time.Duration, error) {
		p.lastID++
		request := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", p.lastID, method, params)
		start := time.Now()
		if _, err := p.in.Write(request); err != nil {
			return 0, err
		}
		answer, err := p.out.ReadSlice('\n')
		took := time.Since(start)
		if err == nil && !bytes.Contains(answer, []byte(want)) {
			err = fmt.Errorf("%s gave %.2000s, without %q", method, answer, want)
		}
		return took, err
	}
}
