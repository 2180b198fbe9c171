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

	"coordinate-agents/sessions/redact"
)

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
