//go:build unix

package sessions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"coordinate-agents/adapters/platform"
)

// family is a host's descendants. It is the only caller of wait in the host,
// since the orphans that a subreaper adopts must be reaped too.
type family struct {
	identity string

	mu       sync.Mutex
	children map[int]*child
	agent    spawnRecord
	// outsider is the running daemon starter, whose descendants are not the session's.
	outsider int
	// escaped is true if orphans may have gone to init, leaving only their marker.
	escaped bool
}

func newFamily(identity string) *family {
	f := &family{identity: identity, children: map[int]*child{}, escaped: !adoptOrphans(true)}
	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, unix.SIGCHLD)
	go func() { // Lives as long as the host.
		for range deaths {
			f.reap()
		}
	}()
	return f
}

// reap collects the dead, and reports whether any child still lives.
func (f *family) reap() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if pid <= 0 && !errors.Is(err, unix.EINTR) {
			return err == nil
		}
		if dead := f.children[pid]; dead != nil {
			delete(f.children, pid)
			if status.Signaled() {
				dead.signal = new(int(status.Signal()))
			} else {
				dead.exitCode = new(status.ExitStatus())
			}
			close(dead.ended)
		}
	}
}

// spawn starts cmd. The caller holds mu, so that the child is known before it is reaped.
func (f *family) spawn(cmd *exec.Cmd) (*child, error) {
	platform.ApplyLimits(cmd)
	if err := startUnmasked(cmd); err != nil {
		return nil, err
	}
	spawned := &child{pid: cmd.Process.Pid, ended: make(chan struct{})}
	f.children[spawned.pid] = spawned
	_ = cmd.Process.Release()
	return spawned, nil
}

// spawnAgent starts cmd as the leader of the terminal.
func (f *family) spawnAgent(cmd *exec.Cmd, pty *ptyPair) (*child, error) {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = pty.slave, pty.slave, pty.slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	return f.spawnLeader(cmd)
}

// spawnLeader starts cmd as the process whose tree is the session's.
func (f *family) spawnLeader(cmd *exec.Cmd) (*child, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	agent, err := f.spawn(cmd)
	if err == nil {
		agent.birth = BirthOf(agent.pid)
		f.agent = spawnRecord{PID: agent.pid, Birth: agent.birth}
	}
	return agent, err
}

// runOutside runs a command whose orphans go to init instead of to this host.
func (f *family) runOutside(argv, env []string, stderr *os.File) error {
	f.mu.Lock()
	adoptOrphans(false)
	defer adoptOrphans(true)
	outsider, err := f.spawn(&exec.Cmd{Path: argv[0], Args: argv, Env: env, Stderr: stderr, SysProcAttr: platform.Detached()})
	f.escaped = true
	if err == nil {
		f.outsider = outsider.pid
	}
	f.mu.Unlock()
	if err != nil {
		return err
	}
	select {
	case <-outsider.ended:
	case <-time.After(starterTimeout):
		signalAll([]int{outsider.pid}, killSignal)
		<-outsider.ended
	}
	f.spare(0)
	if outsider.signal != nil {
		return fmt.Errorf("its starter was ended by signal %d", *outsider.signal)
	}
	if *outsider.exitCode != 0 {
		return fmt.Errorf("its starter exited with code %d", *outsider.exitCode)
	}
	return nil
}

// living lists the session's processes. A subreaper with no child has no
// descendant, so the usual end of a session searches nothing.
func (f *family) living() []int {
	hasChild := f.reap()
	f.mu.Lock()
	defer f.mu.Unlock()
	var pids []int
	if hasChild {
		pids = descendants(os.Getpid(), f.outsider)
	}
	if f.escaped {
		pids = append(pids, sessionProcesses(f.identity, f.agent)...)
	}
	return pids
}

// end sends HUP and TERM to every process of the session, and KILL to those that outlast grace.
func (f *family) end(grace time.Duration) {
	gone := askToEnd(f.living, grace, unix.SIGHUP, unix.SIGTERM, continueSignal)
	// A search can miss the child of a process that ends during the search. reap still sees it.
	for attempt := 0; attempt < 3 && (!gone || f.reap()); attempt++ {
		gone = killAll(context.Background(), f.living)
		if !gone {
			return
		}
	}
}

// spare keeps a process, and all under it, from being ended with the session.
func (f *family) spare(pid int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outsider = pid
}
