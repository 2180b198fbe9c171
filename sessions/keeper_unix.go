//go:build unix

package sessions

import (
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"coordinate-agents/adapters/platform"
)

func catchKeeperSignals(interrupts chan<- os.Signal) {
	// Output that nobody takes any more is dropped.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	signal.Notify(interrupts, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
}

func keep(order keeperOrder, interrupts <-chan os.Signal, daemon func(string) int) (ending Ending) {
	f := order.Foreground
	family := newFamily(order.Identity)
	cmd := &exec.Cmd{
		Path: f.Argv[0], Args: f.Argv, Dir: f.Cwd, SysProcAttr: platform.Detached(),
		Env: append(slices.Clone(f.Env), agentMarker+"="+order.Identity),
	}
	relay := newRelay(slices.Concat(f.Env, f.Secrets))
	defer relay.restore()
	var agent *child
	err := relay.connect(cmd)
	if err == nil {
		agent, err = family.spawnLeader(cmd)
	}
	if err != nil {
		return f.notStarted(err)
	}
	var overdue <-chan time.Time
	if f.Timeout > 0 {
		overdue = time.After(f.Timeout)
	}
	grace := closeTimeoutOwn
	select {
	case <-agent.ended:
		grace = leftoverGrace
	case <-overdue:
		ending.TimedOut = true
	case received := <-interrupts:
		ending.Interrupt = int(received.(syscall.Signal))
	}
	cutShort := !agent.hasEnded()
	if family.reap() {
		family.spare(daemon(f.Cwd))
	}
	family.end(grace)
	if agent.hasEnded() {
		ending.ExitCode, ending.Signal = agent.outcome()
	}
	ending.LastOutput = relay.drain(cutShort, interrupts)
	// On a terminal, Ctrl-C is a key that only the agent gets.
	if relay.pty != nil && !cutShort && (agent.status.Signal() == unix.SIGINT || agent.status.ExitStatus() == 128+int(unix.SIGINT)) {
		ending.Interrupt = int(unix.SIGINT)
	}
	if ending.ExitCode == nil || *ending.ExitCode != 0 || cutShort {
		relay.resetScreen()
	}
	return ending
}

// spare keeps a process, and all under it, from being ended with the session.
func (f *family) spare(pid int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.outsider = pid
}
