package sessions

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"coordinate-agents/sessions/redact"
)

// drainPatience is how long output may pause once the agent's processes have ended.
const drainPatience = time.Second

// relay joins a foreground agent to this process's standard streams, byte for
// byte, and keeps the end of its output.
type relay struct {
	// pty is nil unless both input and output are a terminal.
	pty *ptyPair
	// modes are the keyboard's, if it is a terminal.
	modes *term.State
	// sources are our ends of the agent's output, and agentEnds its ends of pipes.
	sources, agentEnds []*os.File
	pumps              sync.WaitGroup
	draining           atomic.Bool
	altScreen          atomic.Bool
	redactor           *redact.Redactor

	mu     sync.Mutex
	recent []byte
}

func newRelay(env []string) *relay {
	modes, _ := term.GetState(int(os.Stdin.Fd()))
	return &relay{modes: modes, redactor: redact.New(env)}
}

// connect gives cmd its streams.
func (r *relay) connect(cmd *exec.Cmd) error {
	if r.modes != nil && term.IsTerminal(int(os.Stdout.Fd())) {
		return r.connectTerminal(cmd)
	}
	stdout, stdoutErr := r.pipeTo(os.Stdout)
	stderr, err := r.pipeTo(os.Stderr)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, stdout, stderr
	return cmp.Or(stdoutErr, err)
}

func (r *relay) pipeTo(sink *os.File) (*os.File, error) {
	source, agentEnd, err := os.Pipe()
	if err == nil {
		r.agentEnds = append(r.agentEnds, agentEnd)
		r.forward(source, sink)
	}
	return agentEnd, err
}

func (r *relay) forward(source, sink *os.File) {
	r.sources = append(r.sources, source)
	r.pumps.Go(func() {
		stream := r.redactor.Stream()
		defer r.remember(stream.End)
		for buffer := make([]byte, 32<<10); ; {
			if r.draining.Load() {
				_ = source.SetReadDeadline(time.Now().Add(drainPatience))
			}
			n, err := source.Read(buffer)
			if err != nil {
				return
			}
			piece := buffer[:n]
			r.remember(func(recent []byte) []byte { return stream.Append(recent, piece) })
			on := bytes.LastIndex(piece, []byte(ansi.SetModeAltScreenSaveCursor))
			off := bytes.LastIndex(piece, []byte(ansi.ResetModeAltScreenSaveCursor))
			if on != off {
				r.altScreen.Store(on > off)
			}
			_, _ = sink.Write(piece)
		}
	})
}

func (r *relay) remember(extend func([]byte) []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recent = extend(r.recent)
	if len(r.recent) > 2*lastOutputRawBytes {
		r.recent = append(r.recent[:0], r.recent[len(r.recent)-lastOutputRawBytes:]...)
	}
}

// drain passes on the rest of the output, and returns its end. In a hurry, or
// once interrupted, it does not wait for a reader that has stalled.
func (r *relay) drain(hurry bool, interrupts <-chan os.Signal) string {
	r.draining.Store(true)
	if r.pty != nil {
		r.pty.closeSlave()
	}
	for _, end := range r.agentEnds {
		_ = end.Close()
	}
	for _, source := range r.sources {
		_ = source.SetReadDeadline(time.Now().Add(drainPatience))
	}
	var overdue <-chan time.Time
	if hurry {
		overdue, interrupts = time.After(2*drainPatience), nil
	}
	select {
	case <-closedAfter(r.pumps.Wait):
	case <-overdue:
	case <-interrupts:
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// Stripping can join the parts of a secret, so it is redacted once more.
	return tail(strings.TrimSpace(r.redactor.String(PlainText(string(r.recent)))), lastOutputBytesMax)
}

// restore puts the keyboard back, unless it is as it was: a job in the background would be stopped for it.
func (r *relay) restore() {
	keyboard := int(os.Stdin.Fd())
	if now, err := term.GetState(keyboard); err == nil && r.modes != nil && *now != *r.modes {
		_ = term.Restore(keyboard, r.modes)
	}
}
