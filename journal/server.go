package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/schemas"
)

// Subjects that clients may use. They can reach neither the stream nor the
// JetStream API, which could otherwise delete it.
const (
	ClientSubjects = "coordinate.>"
	ClientInbox    = "_INBOX."
)

// Server is an embedded nats-server. It opens no port.
type Server struct {
	dir        Dir
	nats       *server.Server
	conn       *nats.Conn
	js         jetstream.JetStream
	storeWorks context.Context
	// settings are InUse if the journal is on a cluster. The server then only serves clients.
	settings schemas.ClusterSettings
}

// Start runs a server on the locked store, logging its faults to logger.
func (l *Lock) Start(logger *log.Logger) (*Server, error) {
	settings, err := l.dir.Settings()
	if err != nil {
		return nil, err
	}
	if !settings.InUse {
		return l.startEmbedded(logger)
	}
	s, err := startServer("", false, logger)
	if err == nil {
		s.dir, s.settings = l.dir, settings
	}
	return s, err
}

// Settings are those of the cluster that the journal is on, and not InUse if it is embedded.
func (s *Server) Settings() schemas.ClusterSettings { return s.settings }

func (l *Lock) startEmbedded(logger *log.Logger) (*Server, error) {
	s, err := startServer(l.dir.Store(), true, logger)
	if err != nil {
		return nil, l.dir.WriteFailed(err)
	}
	s.dir = l.dir
	return s, nil
}

func startServer(store string, syncAlways bool, logger *log.Logger) (*Server, error) {
	password := rand.Text()
	ns, err := server.NewServer(&server.Options{
		ServerName: "coordinate-agents", DontListen: true, NoSigs: true, NoSystemAccount: true,
		JetStream: store != "", StoreDir: store, SyncAlways: syncAlways,
		// The default is a share of the space that was free at start-up.
		JetStreamMaxStore: 1 << 60, JetStreamMaxMemory: 1 << 30,
		MaxPayload: MessageBytesMax + 1<<16, MaxPending: 4 * MessageBytesMax,
		NoAuthUser: "client",
		Users: []*server.User{
			{Username: "owner", Password: password},
			{Username: "client", Permissions: &server.Permissions{
				Publish:   &server.SubjectPermission{Allow: []string{ClientSubjects}},
				Subscribe: &server.SubjectPermission{Allow: []string{ClientInbox + ">"}},
			}},
		},
	})
	if err != nil {
		return nil, err
	}
	s, logged := &Server{nats: ns}, &serverLog{Logger: logger}
	s.storeWorks, logged.storeFailed = context.WithCancelCause(context.Background())
	ns.SetLogger(logged, false, false)
	ns.Start()
	if store != "" && !ns.JetStreamEnabled() {
		s.Stop()
		return nil, fmt.Errorf("JetStream did not start: %s", logged.fatal)
	}
	s.conn, err = nats.Connect("", nats.InProcessServer(ns), nats.UserInfo("owner", password),
		nats.CustomInboxPrefix("_OWNER"), nats.Timeout(requestTimeout), nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond))
	if err == nil {
		s.js, err = jetstream.New(s.conn, jetstream.WithDefaultTimeout(requestTimeout))
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Conn is the owner's connection, which may use every subject.
func (s *Server) Conn() *nats.Conn { return s.conn }

// Open opens the server's journal. A store whose files JetStream does not
// recognize is damage even with no copy to say so, never a fresh start.
func (s *Server) Open(ctx context.Context) (*Journal, error) {
	if s.settings.InUse {
		return s.dir.OpenCluster(ctx, s.settings)
	}
	if _, err := s.js.Stream(ctx, streamName); errors.Is(err, jetstream.ErrStreamNotFound) && s.dir.storeHasBlocks() {
		return nil, damaged("%s is unreadable", storePlace)
	}
	j, err := Open(ctx, s.conn, s.dir.Copy())
	if err == nil {
		j.storeWorks = s.storeWorks
	}
	return j, err
}

// Bridge serves NATS to a client on conn until either side closes.
func (s *Server) Bridge(conn net.Conn) error {
	defer conn.Close()
	inner, err := s.nats.InProcessConn()
	if err != nil {
		return err
	}
	outward := make(chan struct{})
	go func() {
		defer close(outward)
		_, _ = io.Copy(conn, inner)
		_ = conn.Close()
	}()
	_, _ = io.Copy(inner, conn)
	_ = inner.Close()
	<-outward
	return nil
}

// Listens reports whether any client is subscribed to a subject.
func (s *Server) Listens(subject string) bool {
	return s.nats.GlobalAccount().SubscriptionInterest(subject)
}

// Stop shuts the server down and waits for it.
func (s *Server) Stop() {
	if s.conn != nil {
		s.conn.Close()
	}
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// serverLog keeps nats-server's warnings and errors, and stops a fatal one from
// ending the process.
type serverLog struct {
	*log.Logger
	fatal string
	// storeFailed is told of a failed write, which the server announces only here.
	storeFailed context.CancelCauseFunc
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}

func (l *serverLog) Errorf(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	l.Print("nats: " + text)
	for _, sign := range []string{"critical write error", "failed to store a msg", "will be disabled"} {
		if strings.Contains(strings.ToLower(text), sign) {
			l.storeFailed(errors.New(text))
		}
	}
}

func (l *serverLog) Warnf(format string, args ...any) {
	if !strings.Contains(format, "passwords") && !strings.Contains(format, "Maximum payloads") {
		l.Errorf(format, args...)
	}
}

func (l *serverLog) Fatalf(format string, args ...any) {
	l.fatal = fmt.Sprintf(format, args...)
	l.Errorf(format, args...)
}
