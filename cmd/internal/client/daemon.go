package client

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

const (
	// handoverTimeout bounds the wait for a process that has the journal but no
	// socket: a daemon that starts or stops, or a repair.
	handoverTimeout = 2 * time.Minute
	handoverPause   = 5 * time.Millisecond
)

// connect reaches the daemon, starting one or replacing an older one if need be.
func (c Client) connect(ctx context.Context, r repo.Repo, session schemas.SessionID) (*connection, error) {
	_, build := wire.Executable()
	for attempt := 1; ; attempt++ {
		conn, err := dial(ctx, r)
		if err != nil || (conn != nil && (session != "" || c.KeepsDaemon || !build.Newer(conn.endpoint.Build))) {
			return conn, err
		}
		switch {
		case conn != nil:
			err = stop(ctx, r, conn)
		case inSession(r, session):
			// A daemon started from here would end with the session.
			if err = sessions.StartDaemon(ctx, r.SessionDir(session)); err != nil {
				err = cannotStart(r, err)
			}
		default:
			err = c.Start(ctx, r)
		}
		if err == nil && attempt == attemptsMax {
			err = cannotStart(r, io.ErrUnexpectedEOF)
		}
		if err != nil {
			return nil, err
		}
	}
}

// stopIfTooLimited stops a daemon whose hard limits are below this process's soft ones, so that
// the call starts one that can apply them. Each call does this only once, or two clients could replace each other's daemons for ever.
func stopIfTooLimited(ctx context.Context, r repo.Repo) error {
	if endpoint, found := wire.Lookup(r); !found || !platform.OwnLimits().Exceed(endpoint.Limits) {
		return nil
	}
	conn, err := dial(ctx, r)
	if conn == nil {
		return err
	}
	return stop(ctx, r, conn)
}

func cannotStart(r repo.Repo, cause error) error {
	return schemas.Errorf(schemas.CodeDaemonUnavailable, "the daemon did not start: %v", cause).WithHint("%s may say why", r.DaemonLog())
}

// Start returns once a daemon serves r. Of clients that race, one starts it.
func (c Client) Start(ctx context.Context, r repo.Repo) error {
	turn, err := takeTurn(ctx, r)
	if err != nil {
		return err
	}
	defer turn.Close()
	for attempt := 1; ; attempt++ {
		lock, conn, err := lockOrDaemon(ctx, r)
		if conn != nil {
			conn.close()
		}
		if lock == nil {
			return err
		}
		_ = lock.Release()
		err = c.spawn(ctx, r)
		if !schemas.HasCode(err, schemas.CodeDaemonUnavailable) || attempt == attemptsMax {
			return err
		}
	}
}

// takeTurn keeps other clients from starting a daemon until it is closed.
func takeTurn(ctx context.Context, r repo.Repo) (*flock.Flock, error) {
	if err := r.MakeStateDir(); err != nil {
		return nil, err
	}
	turn := flock.New(filepath.Join(r.StateDir(), "start.lock"), flock.SetPermissions(0o600))
	if _, err := turn.TryLockContext(ctx, handoverPause); err != nil {
		return nil, r.Journal().WriteFailed(err)
	}
	return turn, nil
}

// lockOrDaemon waits until either a daemon answers or the journal's lock is free.
func lockOrDaemon(ctx context.Context, r repo.Repo) (*journal.Lock, *connection, error) {
	for deadline := time.Now().Add(handoverTimeout); time.Now().Before(deadline); time.Sleep(handoverPause) {
		if lock, err := r.Journal().TryLock(); lock != nil || err != nil {
			return lock, nil, err
		}
		if conn, err := dial(ctx, r); conn != nil || err != nil || ctx.Err() != nil {
			return nil, conn, cmp.Or(err, ctx.Err())
		}
	}
	return nil, nil, schemas.Errorf(schemas.CodeDaemonUnavailable, "another process has had the journal of %s for %s without answering", r.Home, handoverTimeout).
		WithHint("let a repair or an import finish, or see %s", r.DaemonLog())
}

// spawn starts a daemon in the background, and waits until it says that it serves, or why it cannot.
func (c Client) spawn(ctx context.Context, r repo.Repo) error {
	if info, err := os.Stat(r.DaemonLog()); err == nil && info.Size() > wire.LogBytesMax {
		_ = os.Rename(r.DaemonLog(), r.DaemonLog()+".1")
	}
	logFile, err := os.OpenFile(r.DaemonLog(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return r.Journal().WriteFailed(err)
	}
	defer logFile.Close()
	outcome, ready, err := os.Pipe()
	if err != nil {
		return err
	}
	defer outcome.Close()
	executable, _ := wire.Executable()
	cmd := exec.Command(executable, "daemon", "run", "--root", r.Root, "--background")
	cmd.Dir = "/"
	cmd.Env = call.WithoutSession(c.Env)
	cmd.Stderr = logFile
	cmd.SysProcAttr = platform.Detached()
	err = platform.StartWith(cmd, ready)
	_ = ready.Close()
	if err != nil {
		return cannotStart(r, err)
	}
	go func() { _ = cmd.Wait() }() // so that a long-lived client leaves no zombie
	defer context.AfterFunc(ctx, func() { _ = outcome.Close() })()
	said, _ := bufio.NewReader(io.LimitReader(outcome, 1<<20)).ReadBytes('\n')
	var refusal schemas.Error
	if schemas.Unmarshal(said, &refusal) == nil {
		return &refusal
	}
	return ctx.Err()
}

// stop ends the daemon on conn, and waits until it has unlocked the journal.
func stop(ctx context.Context, r repo.Repo, conn *connection) error {
	conn.call(ctx, wire.Call{Request: commands.Request{Operation: wire.DaemonStop}}, nil)
	conn.close()
	for {
		lock, next, err := lockOrDaemon(ctx, r)
		if lock != nil {
			return lock.Release()
		}
		if next == nil {
			return err
		}
		next.close()
		if next.endpoint.PID != conn.endpoint.PID {
			return nil // another client has started its successor already
		}
		time.Sleep(handoverPause)
	}
}

// takeJournal returns a function that stops r's daemon and takes its lock.
func takeJournal(r repo.Repo) func(context.Context) (*journal.Lock, error) {
	return func(ctx context.Context) (*journal.Lock, error) {
		turn, err := takeTurn(ctx, r)
		if err != nil {
			return nil, err
		}
		defer turn.Close()
		for {
			lock, conn, err := lockOrDaemon(ctx, r)
			if conn == nil {
				return lock, err
			}
			if err := stop(ctx, r, conn); err != nil {
				return nil, err
			}
		}
	}
}

// running is dial that waits for a daemon which has the journal but, for the
// moment, no socket.
func running(ctx context.Context, r repo.Repo) (*connection, error) {
	conn, err := dial(ctx, r)
	if conn != nil || err != nil || disk.Missing(r.StateDir()) {
		return conn, err
	}
	lock, conn, err := lockOrDaemon(ctx, r)
	if lock != nil {
		return nil, lock.Release()
	}
	return conn, err
}

// Daemon answers wire.DaemonStatus or wire.DaemonStop. It never starts a daemon.
func (c Client) Daemon(ctx context.Context, command, root string) Answer {
	r, err := repo.Find(root)
	answer := Answer{Command: command, Root: r.Root}
	var conn *connection
	if err == nil {
		conn, err = running(ctx, r)
	}
	if conn != nil && command == wire.DaemonStop {
		err = stop(ctx, r, conn)
	} else if conn != nil {
		defer conn.close()
		answer.Response = conn.call(ctx, wire.Call{Request: commands.Request{Operation: wire.DaemonStatus}}, nil)
		if answer.Error == nil {
			return answer
		}
	}
	if err != nil {
		return answer.failed(err)
	}
	return Answered(command, r.Root, api.DaemonResult{Daemon: r.Daemon()})
}
