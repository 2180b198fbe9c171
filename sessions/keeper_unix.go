//go:build unix

package sessions

import (
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"coordinate-agents/adapters/platform"
	"coordinate-agents/sessions/redact"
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

func newRelay(env []string) *relay {
	modes, _ := term.GetState(unix.Stdin)
	return &relay{modes: modes, redactor: redact.New(env)}
}

// connect gives cmd its streams.
func (r *relay) connect(cmd *exec.Cmd) (err error) {
	if r.modes == nil || !term.IsTerminal(unix.Stdout) {
		return r.connectPipes(cmd)
	}
	if r.pty, err = openPTY(); err != nil {
		return err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = r.pty.slave, r.pty.slave, r.pty.slave
	cmd.SysProcAttr.Setctty = true
	if err := term.Restore(r.pty.probe, r.modes); err != nil { // The agent starts with the user's own settings.
		return err
	}
	if _, err := term.MakeRaw(unix.Stdin); err != nil {
		return err
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, unix.SIGWINCH)
	r.followSize()
	// These two live as long as the keeper.
	go func() {
		for range resized {
			r.followSize()
		}
	}()
	go func() { _, _ = io.Copy(r.pty.master, os.Stdin) }()
	r.forward(r.pty.master, os.Stdout)
	return nil
}

func (r *relay) followSize() {
	if columns, rows, _ := term.GetSize(unix.Stdout); columns > 0 && rows > 0 {
		r.pty.resize(Size{Columns: columns, Rows: rows})
	}
}

// resetScreen undoes what an agent that did not end in order may have left switched on.
func (r *relay) resetScreen() {
	if r.pty == nil {
		return
	}
	resets := ansi.ResetMode(ansi.ModeMouseNormal, ansi.ModeMouseButtonEvent, ansi.ModeMouseAnyEvent, ansi.ModeMouseExtSgr, ansi.ModeFocusEvent, ansi.ModeBracketedPaste)
	resets += ansi.PopKittyKeyboard(1)
	if r.altScreen.Load() {
		resets += ansi.ResetModeAltScreenSaveCursor
	}
	_, _ = os.Stdout.WriteString(resets + ansi.ResetStyle + ansi.SetModeTextCursorEnable + "\r\n")
}

// restore puts the keyboard back, unless it is as it was: a job in the background would be stopped for it.
func (r *relay) restore() {
	if now, err := term.GetState(unix.Stdin); err == nil && r.modes != nil && *now != *r.modes {
		_ = term.Restore(unix.Stdin, r.modes)
	}
}
