// Package web is the browser's door: the read-only Inspector, and the Workspace,
// which can also act. It turns requests into operations, and decides nothing itself.
package web

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/commands"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

const (
	headerTimeout = 10 * time.Second
	// writeTimeout is how long a reader may stall before it is dropped. It resumes by itself.
	writeTimeout = 30 * time.Second
	// linkIdle lets the daemon exit once no page is open.
	linkIdle   = time.Minute
	streamsMax = 128
)

// Options say what to serve.
type Options struct {
	// Interactive makes it the Workspace.
	Interactive bool
	// Port 0 picks a free one.
	Port int
	Root string
	Env  []string
	// Reader, if set, is served in place of a repository.
	Reader *commands.Server
}

// Server serves one repository on loopback.
type Server struct {
	Options
	client   client.Client
	listener net.Listener
	port     string
	token    string
	// ticket stands in for the token, once, in a browser's command line, which other users can read.
	ticket  atomic.Pointer[string]
	streams chan struct{}
}

// Listen takes the port. Nothing is answered before Serve.
func Listen(options Options) (*Server, error) {
	if options.Port < 0 || options.Port > math.MaxUint16 {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "--port must be from 0 to %d, not %d", math.MaxUint16, options.Port).
			WithHint("0 picks a free one")
	}
	r, err := repo.Find(options.Root)
	if options.Reader != nil {
		r = repo.Repo{}
	} else if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(options.Port)))
	if err != nil {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "cannot serve on port %d: %v", options.Port, errors.Unwrap(err)).
			WithHint("name another with --port; 0 picks a free one")
	}
	options.Root = r.Root
	s := &Server{
		Options: options, listener: listener, token: rand.Text(), streams: make(chan struct{}, streamsMax),
		client: client.Client{Door: schemas.DoorWeb, Env: options.Env, Reader: options.Reader, Links: client.NewLinks(linkIdle)},
	}
	_, s.port, _ = net.SplitHostPort(listener.Addr().String())
	return s, nil
}

// URL is the page's address, with the token.
func (s *Server) URL() string { return s.urlWith(s.token) }

func (s *Server) urlWith(token string) string {
	return "http://127.0.0.1:" + s.port + "/?token=" + token
}

// Mode is "workspace" or "inspector".
func (s *Server) Mode() string { return wording.Either(s.Interactive, "workspace", "inspector") }

// Serve answers until ctx ends. Sessions and runs go on without it.
func (s *Server) Serve(ctx context.Context) error {
	defer s.client.Links.Close()
	server := &http.Server{
		Handler: s.guard(s.routes()), ReadHeaderTimeout: headerTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx }, ErrorLog: log.New(io.Discard, "", 0),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Open shows a route of the app in the user's browser, if there is one to be found.
func (s *Server) Open(route string) {
	if open := findBrowser(s.Env); open != nil {
		ticket := rand.Text()
		s.ticket.Store(&ticket)
		open(s.urlWith(ticket) + route) // The address is printed too, so a failure costs a click.
	}
}

// streaming bounds the requests that stay open.
func (s *Server) streaming(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case s.streams <- struct{}{}:
			defer func() { <-s.streams }()
			next(w, r)
		default:
			refuse(w, http.StatusTooManyRequests, schemas.Errorf(schemas.CodeRuntimeError, "%d streams and terminals are open already", streamsMax).
				WithHint("close some pages"))
		}
	}
}
