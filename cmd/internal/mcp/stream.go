package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"sync"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"coordinate-agents/schemas"
)

const (
	// requestBytesMax fits a graph with its intent map, and any text with every byte escaped.
	requestBytesMax = 3 * schemas.DocumentBytesMax
	// callsMax bounds the tool calls under way. One more is refused, never queued.
	callsMax = 1024
	// lastCallsMax is how long calls are still answered once the input has
	// ended, so that a report which was piped in counts.
	lastCallsMax = 30 * time.Second
)

var errCancelled = errors.New("cancelled by the client")

// stream carries a server's messages, one on each line. The library's own stdio
// transport has a pool of workers, which long waits would fill, and may write a
// call's progress after its answer.
type stream struct {
	server      *server.MCPServer
	unknownTool int
	debug       *log.Logger

	writing sync.Mutex
	out     io.Writer

	mu sync.Mutex
	// calls can cancel each request under way, by its ID as JSON.
	calls    map[string]context.CancelCauseFunc
	handlers sync.WaitGroup
}

func newStream(s *server.MCPServer, unknownTool int, out io.Writer, debug *log.Logger) *stream {
	return &stream{server: s, unknownTool: unknownTool, out: out, debug: debug, calls: map[string]context.CancelCauseFunc{}}
}

// serve returns once the input or ctx has ended, and no request is under way.
func (s *stream) serve(ctx context.Context, in io.Reader) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan error, 1)
	go func() { ended <- s.read(ctx, in) }() // A blocked read ends only with the process.
	select {
	case err = <-ended:
		defer time.AfterFunc(lastCallsMax, cancel).Stop()
	case <-ctx.Done():
	}
	s.mu.Lock()
	s.calls = nil
	s.mu.Unlock()
	s.handlers.Wait()
	return err
}

func (s *stream) read(ctx context.Context, in io.Reader) error {
	for lines := bufio.NewReaderSize(in, 64<<10); ; {
		line, fits, err := readLine(lines)
		line = bytes.TrimSpace(line)
		if !fits {
			s.refuse(nil, protocol.PARSE_ERROR, "the line is over the limit of %d MiB", requestBytesMax>>20)
		} else if len(line) > 0 {
			s.receive(ctx, line)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// readLine reads to the end of a line, but keeps no more than the limit.
func readLine(lines *bufio.Reader) (line []byte, fits bool, err error) {
	for fits, err = true, bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = lines.ReadSlice('\n')
		fits = fits && len(line)+len(part) <= requestBytesMax
		if fits {
			line = append(line, part...)
		}
	}
	return line, fits, err
}

// receive runs in the order of the lines, so that a cancellation finds its call.
func (s *stream) receive(ctx context.Context, line []byte) {
	m, code := parseMessage(line)
	s.debug.Printf("received %.64q %.64q, id %.64s, %d bytes", m.Method, m.tool(), []byte(m.ID), len(line))
	switch {
	case code == protocol.PARSE_ERROR:
		s.refuse(nil, code, "the line is not JSON")
	case code != 0:
		s.refuse(m.ID, code, "the line is not one JSON-RPC request")
	case m.Method == string(protocol.MethodNotificationCancelled):
		s.cancel(m.Params.RequestID)
	case m.ID == nil || m.Method == "":
		// Other notifications need nothing, and the server asks nothing that a client could answer.
	case m.tool() != "" && s.server.GetTool(m.tool()) == nil:
		s.refuse(m.ID, s.unknownTool, "there is no tool %.100q; tools/list names them", m.tool())
	default:
		s.start(ctx, m, line)
	}
}

func (s *stream) cancel(id schemas.Raw) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.calls[string(id)]; cancel != nil {
		cancel(errCancelled)
	}
}

func (s *stream) start(ctx context.Context, m message, line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.calls == nil:
	case s.calls[string(m.ID)] != nil:
		// With its ID, the refusal would pass for the answer to the first request.
		s.refuse(nil, protocol.INVALID_REQUEST, "the request ID %.64s is in use", []byte(m.ID))
	case len(s.calls) >= callsMax && m.tool() != "":
		s.refuse(m.ID, protocol.INTERNAL_ERROR, "%d calls are under way; let one end first", callsMax)
	default:
		ctx, s.calls[string(m.ID)] = context.WithCancelCause(ctx)
		s.handlers.Go(func() { s.handle(ctx, m, line) })
	}
}

// handle answers a request, unless the client has cancelled it.
func (s *stream) handle(ctx context.Context, m message, line []byte) {
	began := time.Now()
	response := s.server.HandleMessage(ctx, line)
	cancelled := errors.Is(context.Cause(ctx), errCancelled)
	s.cancel(m.ID)
	s.mu.Lock()
	delete(s.calls, string(m.ID))
	s.mu.Unlock()
	if response != nil && !cancelled {
		s.write(encodeResponse(m.ID, response))
	}
	s.debug.Printf("ended id %.64s after %s, cancelled: %t", []byte(m.ID), time.Since(began), cancelled)
}

func (s *stream) refuse(id schemas.Raw, code int, format string, args ...any) {
	s.write(encodeError(id, code, fmt.Sprintf(format, args...)))
}

func (s *stream) write(message []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, err := s.out.Write(append(message, '\n')); err != nil {
		s.debug.Printf("write: %v", err)
	}
}
