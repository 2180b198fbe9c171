package sessions

import (
	"os"
	"os/exec"

	"golang.org/x/term"

	"coordinate-agents/sessions/redact"
)

func newRelay(env []string) *relay {
	modes, _ := term.GetState(int(os.Stdin.Fd()))
	return &relay{modes: modes, redactor: redact.New(env)}
}

// connect gives cmd its streams. On a console the agent gets the console itself,
// whose keys and colours a second one in between would alter. No output is kept then.
func (r *relay) connect(cmd *exec.Cmd) error {
	if r.modes == nil || !term.IsTerminal(int(os.Stdout.Fd())) {
		return r.connectPipes(cmd)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return nil
}

// restore puts the keyboard back.
func (r *relay) restore() {
	if r.modes != nil {
		_ = term.Restore(int(os.Stdin.Fd()), r.modes)
	}
}
