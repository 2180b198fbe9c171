//go:build unix

package sessions

import (
	"io"
	"os"
	"os/exec"
	"os/signal"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"coordinate-agents/adapters/platform"
)

func catchKeeperSignals(interrupts chan<- os.Signal) {
	// Output that nobody takes any more is dropped.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	signal.Notify(interrupts, unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)
}

func (o keeperOrder) keep(relay *relay, interrupts <-chan os.Signal, daemon func(string) int) Ending {
	cmd := o.command()
	family := newFamily(o.Identity)
	cmd.SysProcAttr = platform.Detached()
	if err := relay.connect(cmd); err != nil {
		return o.notStarted(err)
	}
	agent, err := family.spawnLeader(cmd)
	if err != nil {
		return o.notStarted(err)
	}
	ending := o.await(agent.ended, interrupts)
	cutShort := !agent.hasEnded()
	grace := leftoverGrace
	if ending.TimedOut || ending.Interrupt != 0 {
		grace = closeTimeoutOwn
	}
	if family.reap() {
		family.spare(daemon(cmd.Dir))
	}
	family.end(grace)
	if agent.hasEnded() {
		ending.ExitCode, ending.Signal = agent.exitCode, agent.signal
	}
	ending.LastOutput = relay.drain(cutShort, interrupts)
	// On a terminal, Ctrl-C is a key that only the agent gets.
	if relay.pty != nil && !cutShort && agent.endedBy(unix.SIGINT) {
		ending.Interrupt = int(unix.SIGINT)
	}
	if ending.ExitCode == nil || *ending.ExitCode != 0 || cutShort {
		relay.resetScreen()
	}
	return ending
}

// endedBy reports whether a child that has ended died of the signal, or exited as a shell then does.
func (c *child) endedBy(signal unix.Signal) bool {
	if c.signal != nil {
		return *c.signal == int(signal)
	}
	return *c.exitCode == 128+int(signal)
}

// connectTerminal gives cmd a terminal of its own, and joins that to ours.
func (r *relay) connectTerminal(cmd *exec.Cmd) (err error) {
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
