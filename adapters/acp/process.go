package acp

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
)

const (
	// exitGrace is how long an agent gets to end once its input is closed.
	exitGrace = time.Second
	// pipeGrace bounds the wait for output that a child of a dead agent keeps open.
	pipeGrace        = 500 * time.Millisecond
	lastWordsByteMax = 2 << 10
)

// process is the running agent.
type process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.ReadCloser
	// words is the end of what it printed beside the protocol.
	words adapters.Tail
	// kill ends it with all that it started.
	kill func()
	// ended closes once it has exited.
	ended chan struct{}
}

// startProcess starts the agent in a session of its own, so that it can neither
// draw on the terminal nor read a person's keys. After a failure, the client exits.
func startProcess(command []string, dir string) (*process, error) {
	p := &process{cmd: exec.Command(command[0], command[1:]...), words: adapters.Tail{BytesMax: lastWordsByteMax}, ended: make(chan struct{})}
	// StdoutPipe would be closed at the exit, with the agent's last messages unread.
	stdout, agentEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer agentEnd.Close()
	p.stdout = stdout
	p.cmd.Stdout, p.cmd.Stderr = agentEnd, &p.words
	p.cmd.Dir = dir
	p.cmd.WaitDelay = pipeGrace
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if p.kill, err = platform.StartGroup(p.cmd); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // outcome tells how it ended.
		close(p.ended)
	}()
	return p, nil
}

// stop ends the agent, and reports whether it went without being killed.
func (p *process) stop() (byItself bool) {
	_ = p.stdin.Close()
	select {
	case <-p.ended:
		return true
	case <-time.After(exitGrace):
		p.kill()
		<-p.ended
		return false
	}
}

// lastWords starts at a whole word, because redaction cannot know the rest of a secret.
func (p *process) lastWords() string {
	text, cut := p.words.Text()
	if cut {
		text = strings.TrimLeftFunc(text, func(r rune) bool { return r > ' ' })
	}
	return strings.TrimSpace(text)
}

// outcome gives an ended agent's exit code as a shell would, and in words.
func (p *process) outcome() (code int, how string) {
	const signalBase = 128
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalBase + int(status.Signal()), fmt.Sprintf("was killed by signal %d", int(status.Signal()))
	}
	code = p.cmd.ProcessState.ExitCode()
	return code, fmt.Sprintf("exited with code %d", code)
}
