// Package daemon is the one process per repository that owns the journal and
// serves the operations to clients on a Unix socket.
package daemon

import (
	"cmp"
	"context"
	"log"
	"os"
	"path/filepath"
	"time"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/install"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/repo"
	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

const (
	// IdleDefault is how long a daemon stays with no client, session or run.
	IdleDefault = 10 * time.Minute
	// checkInterval paces the look at what no event announces: idleness, a
	// deleted repository or socket, and room on a disk that was full.
	checkInterval = 2 * time.Second
)

// Options adjust a daemon.
type Options struct {
	Log  *log.Logger
	Idle time.Duration
	// Ready is called once clients can connect.
	Ready func()
	// Succeed, if set, starts the next daemon where this one has ended only to open its journal anew.
	Succeed func()
	// AroundAppend is passed on to call.Options.
	AroundAppend func([]schemas.Event, func() error) error
}

// Run serves r until ctx ends, a client stops it, it has been idle, or the
// repository is gone. Sessions outlive it.
func Run(ctx context.Context, r repo.Repo, options Options) error {
	platform.LiftSoftLimits()
	lock, err := takeLock(ctx, r)
	if err != nil {
		return err
	}
	succeeded := false
	defer func() {
		_ = lock.Release()
		if succeeded && options.Succeed != nil {
			options.Succeed()
		}
	}()
	lockFile, err := os.Stat(filepath.Join(r.StateDir(), "lock"))
	if err != nil {
		return err
	}
	sockets, err := socketDir()
	if err != nil {
		return err
	}
	giveBack := r.Journal().BorrowRoom()
	defer giveBack()
	executable, build := wire.Executable()
	server, err := lock.Start(options.Log)
	if err != nil {
		return err
	}
	runtime := commands.Open(r, server, call.Options{
		Executable: executable, Build: build.String(), SocketDir: sockets, Log: options.Log, AroundAppend: options.AroundAppend,
		CheckAssistants: install.Check,
	})
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &service{
		repo: r, server: server, runtime: runtime, stop: stop, log: options.Log,
		listener: &listener{serve: server.Bridge}, calls: map[string]context.CancelFunc{},
	}
	err = s.open(filepath.Join(sockets, wire.SocketName(r)), build)
	if err == nil {
		giveBack()
		options.Ready()
		if gone := s.supervise(ctx, lockFile, cmp.Or(options.Idle, IdleDefault)); gone {
			// Closing the store would write its index, and so make the folder anew.
			s.listener.close()
			return nil
		}
	}
	wanted := runtime.NeedsSuccessor()
	err = cmp.Or(err, s.close())
	succeeded = wanted && ctx.Err() == nil
	return err
}

// takeLock waits a moment, because a client may be holding the lock just to see
// whether it is free.
func takeLock(ctx context.Context, r repo.Repo) (*journal.Lock, error) {
	if err := r.MakeStateDir(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(500 * time.Millisecond); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if lock, err := r.Journal().TryLock(); lock != nil || err != nil {
			return lock, err
		}
	}
	return nil, schemas.Errorf(schemas.CodeDaemonUnavailable, "another process has the journal of %s", r.Home).
		WithHint("see \"coordinate-agents daemon status\", and stop it with \"coordinate-agents daemon stop\"")
}

// supervise returns when the daemon should exit, and says if that is because
// its repository is gone.
func (s *service) supervise(ctx context.Context, lockFile os.FileInfo, idle time.Duration) (gone bool) {
	ticker := time.NewTicker(min(checkInterval, idle/2))
	defer ticker.Stop()
	for lastBusy := time.Now(); ; {
		select {
		case <-ctx.Done():
			return false
		case <-ticker.C:
		}
		if now, err := os.Stat(filepath.Join(s.repo.StateDir(), "lock")); err != nil || !os.SameFile(now, lockFile) {
			return true
		}
		trimLog(s.repo.DaemonLog())
		if err := s.listener.ensure(); err != nil {
			s.log.Printf("listen: %v", err)
			return false
		}
		if s.listener.usedSinceLastAsked() || s.runtime.Busy() {
			lastBusy = time.Now()
		}
		if time.Since(lastBusy) >= idle || s.runtime.NeedsRestart() {
			return false
		}
	}
}

// trimLog moves the text of a full log to the file with ".1" appended. It copies, since the file is
// this process's standard error, which cannot be given another name everywhere.
func trimLog(path string) {
	if info, err := os.Stat(path); err != nil || info.Size() <= wire.LogBytesMax {
		return
	}
	if data, err := os.ReadFile(path); err == nil {
		_ = platform.WriteFile(path+".1", data[max(0, len(data)-wire.LogBytesMax):], false)
	}
	_ = os.Truncate(path, 0)
}
