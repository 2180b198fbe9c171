//go:build unix

package launch_test

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// terminal is a command on a PTY.
type terminal struct {
	repo         *apptest.Repo
	process      *apptest.Process
	outer, inner *os.File
	output       chan string
	// unread is the output after the last text that was awaited.
	unread string
}

func onTerminal(r *apptest.Repo, args ...string) *terminal {
	r.T.Helper()
	outer, inner, err := pty.Open()
	r.Must(err)
	r.T.Cleanup(func() { _, _ = inner.Close(), outer.Close() })
	r.Must(pty.Setsize(outer, &pty.Winsize{Cols: 200, Rows: 25}))
	cmd := r.Command("coordinate-agents", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = inner, inner, inner, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	t := &terminal{repo: r, outer: outer, inner: inner, process: r.Launch(cmd), output: make(chan string, 4096)}
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := outer.Read(buffer)
			if err != nil {
				return
			}
			t.output <- string(buffer[:n])
		}
	}()
	return t
}

// await returns once the texts have come, in order.
func (t *terminal) await(texts ...string) {
	t.repo.T.Helper()
	for _, text := range texts {
		for overdue := time.After(apptest.Patience); !strings.Contains(t.unread, text); {
			select {
			case piece := <-t.output:
				t.unread += piece
			case <-overdue:
				t.repo.T.Fatalf("%q never came:\n%q", text, t.unread)
			}
		}
		_, t.unread, _ = strings.Cut(t.unread, text)
	}
}

func (t *terminal) press(keys string) {
	_, err := t.outer.WriteString(keys)
	t.repo.Must(err)
}

func (t *terminal) modes() term.State {
	modes, err := term.GetState(int(t.outer.Fd()))
	t.repo.Must(err)
	return *modes
}

func TestTheAgentHasARealTerminal(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, `echo "size $(stty size < /dev/tty)"
until [ "$(stty size)" = "40 90" ]; do sleep 0.05; done
stty raw -echo; printf '\033[?1049hraw'; head -c 6 > "$SCRATCH/keys"; echo broke; exit 3`)
	screen := onTerminal(r, "launch", "impl")
	screen.await("size 25 200")
	during := screen.modes()
	r.Must(pty.Setsize(screen.outer, &pty.Winsize{Cols: 90, Rows: 40}))
	screen.await("raw")
	const keys = "\x03\x1a\x1b[A\r"
	screen.press(keys)
	screen.await("broke", "\x1b[?1049l", "AGENT_EXIT_NONZERO")
	apptest.Same(t, "the exit code", screen.process.Wait().Code, 1)
	apptest.Same(t, "the keys", r.Read(r.Scratch+"/keys"), keys)
	apptest.Same(t, "whether the terminal is still raw", screen.modes() == during, false)
	wantAll(t, implState(r).Details, "broke")

	r.Write(r.Bin+"/impl", preamble+"echo ready; read -r _")
	screen = onTerminal(r, "launch", "impl")
	screen.await("ready")
	screen.press("\x03")
	apptest.Same(t, "the exit code after Ctrl-C", screen.process.Wait().Code, 130)
	apptest.Same(t, "the state", implState(r).State, schemas.BusIdle)
}

func TestTheTerminalIsPutBackIfTheKeeperIsLost(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, `echo ready; read -r _; kill -9 $PPID; sleep 600`)
	screen := onTerminal(r, "launch", "impl")
	screen.await("ready")
	during := screen.modes()
	screen.press("\r")
	screen.await("AGENT_RUNTIME_ERROR")
	apptest.Same(t, "whether the terminal is still raw", screen.modes() == during, false)
	apptest.Same(t, "the exit code", screen.process.Wait().Code, 1)
}
