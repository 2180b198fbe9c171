package daemon

import (
	"context"
	"errors"
	"log"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/commands/repo"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// service turns NATS requests into calls on the runtime.
type service struct {
	repo     repo.Repo
	server   *journal.Server
	runtime  *commands.Server
	listener *listener
	stop     func()
	log      *log.Logger

	mu sync.Mutex
	// calls can cancel each call under way, by its reply subject. It is nil once closed.
	calls    map[string]context.CancelFunc
	handlers sync.WaitGroup
}

func (s *service) open(socket string, build wire.Build) error {
	// One subscription for both subjects keeps a cancel behind its call.
	subscription, err := s.server.Conn().Subscribe(journal.ClientSubjects, s.receive)
	if err != nil {
		return err
	}
	if err := errors.Join(subscription.SetPendingLimits(-1, -1), s.server.Conn().Flush()); err != nil {
		return err
	}
	s.listener.path = socket
	if err := s.listener.ensure(); err != nil {
		return err
	}
	endpoint := wire.Endpoint{PID: os.Getpid(), Socket: socket, Build: build, Limits: platform.OwnLimits()}
	if err := wire.Publish(s.repo, endpoint); err != nil {
		return s.repo.Journal().WriteFailed(err)
	}
	return nil
}

func (s *service) close() error {
	s.listener.close()
	err := s.runtime.Close()
	s.mu.Lock()
	s.calls = nil
	s.mu.Unlock()
	s.handlers.Wait()
	_ = s.server.Conn().FlushTimeout(time.Second)
	s.server.Stop()
	s.listener.group.Wait()
	wire.Withdraw(s.repo)
	return err
}

func (s *service) receive(message *nats.Msg) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if message.Subject == wire.SubjectCancel && s.calls[string(message.Data)] != nil {
		s.calls[string(message.Data)]()
	}
	// Answering on any other subject would let a client write to the journal.
	if message.Subject != wire.SubjectCall || s.calls == nil || !strings.HasPrefix(message.Reply, journal.ClientInbox) {
		return
	}
	ctx, cancel := context.WithCancel(s.listener.whileAttended())
	s.calls[message.Reply] = cancel
	s.handlers.Go(func() {
		defer cancel()
		s.answer(message.Reply, s.handle(ctx, message))
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.calls, message.Reply)
	})
}

func (s *service) handle(ctx context.Context, message *nats.Msg) commands.Response {
	var call wire.Call
	if err := schemas.Unmarshal(message.Data, &call); err != nil {
		return commands.Failure(schemas.Errorf(schemas.CodeInvalidArgument, "unreadable request: %v", err))
	}
	switch call.Operation {
	case wire.DaemonStop:
		s.stop()
		return s.describe()
	case wire.DaemonStatus:
		return s.describe()
	}
	var progress func(api.Progress)
	if call.Progress {
		progress = func(p api.Progress) {
			if data, err := schemas.Marshal(p); err == nil && ctx.Err() == nil {
				s.publish(message.Reply, wire.FrameProgress, data)
			}
		}
	}
	call.Attended = func() bool { return s.server.Listens(message.Reply) }

	if s.runtime.NeedsRestart() {
		s.stop()
		return commands.Failure(schemas.Errorf(schemas.CodeDaemonUnavailable, "the daemon restarts after a failed write").WithHint("run the command again"))
	}
	response := s.runtime.Execute(ctx, call.Request, progress)
	if s.runtime.Unusable() != nil {
		// The next command gets a daemon that looks at the journal afresh.
		s.stop()
	}
	return response
}

func (s *service) describe() commands.Response {
	daemon := s.repo.Daemon()
	daemon.Running = true
	daemon.PID = new(os.Getpid())
	daemon.Version = wire.Version
	daemon.Sequence, daemon.Warnings = s.runtime.Health()
	result, err := schemas.Marshal(api.DaemonResult{Daemon: daemon})
	return commands.Response{Result: result, Error: schemas.AsError(err)}
}

func (s *service) answer(reply string, response commands.Response) {
	data, err := schemas.Marshal(response)
	if err != nil {
		data, _ = schemas.Marshal(commands.Failure(err))
	}
	for ; len(data) > wire.PartBytesMax; data = data[wire.PartBytesMax:] {
		s.publish(reply, wire.FramePart, data[:wire.PartBytesMax])
	}
	s.publish(reply, wire.FrameLast, data)
}

func (s *service) publish(reply string, kind byte, data []byte) {
	if err := s.server.Conn().Publish(reply, append([]byte{kind}, data...)); err != nil {
		s.log.Printf("answer: %v", err)
	}
}
