//go:build unix

// Package display_test looks at what people see, on real terminals and on pipes.
package display_test

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"coordinate-agents/cmd/internal/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

var wantAll = apptest.WantAll

func wantTimes(t testing.TB, text, part string, times int) {
	t.Helper()
	if got := strings.Count(text, part); got != times {
		t.Errorf("%q comes %d times, not %d, in:\n%s", part, got, times, text)
	}
}

// terminal is a command on a PTY, with the screen that its output makes.
type terminal struct {
	repo    *apptest.Repo
	process *apptest.Process
	pty     *os.File
	// changed has a value when output has come, and is closed at its end.
	changed chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	raw      strings.Builder
}

func onTerminal(r *apptest.Repo, columns, rows int, args ...string) *terminal {
	r.T.Helper()
	return commandOnTerminal(r, columns, rows, r.Command("coordinate-agents", args...))
}

func commandOnTerminal(r *apptest.Repo, columns, rows int, cmd *exec.Cmd) *terminal {
	r.T.Helper()
	outer, inner, err := pty.Open()
	r.Must(err)
	defer inner.Close()
	r.Must(pty.Setsize(outer, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}))
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = inner, inner, inner, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	r.T.Cleanup(func() { _ = outer.Close() })
	term := &terminal{repo: r, pty: outer, process: r.Launch(cmd), changed: make(chan struct{}, 1), emulator: vt.NewEmulator(columns, rows)}
	go func() {
		defer close(term.changed)
		_, _ = io.Copy(term, outer)
	}()
	return term
}

func (term *terminal) Write(data []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.raw.Write(data)
	select {
	case term.changed <- struct{}{}:
	default:
	}
	return term.emulator.Write(data)
}

func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.String()
}

// await returns the screen once it shows text, whatever the spaces between its words.
func (term *terminal) await(text string) string {
	term.repo.T.Helper()
	return term.awaitTimes(text, 1)
}

// answer presses keys once a question has been asked so many times.
func (term *terminal) answer(question string, times int, keys string) {
	term.repo.T.Helper()
	term.awaitTimes(question, times)
	term.press(keys)
}

func (term *terminal) awaitTimes(text string, times int) string {
	term.repo.T.Helper()
	overdue := time.After(apptest.Patience)
	for open := true; ; {
		screen := term.screen()
		if strings.Count(words(screen), text) >= times {
			return screen
		}
		if !open {
			term.repo.T.Fatalf("%q never showed:\n%s", text, screen)
		}
		select {
		case _, open = <-term.changed:
		case <-overdue:
			open = false
		}
	}
}

func (term *terminal) resize(columns, rows int) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.emulator.Resize(columns, rows)
	term.repo.Must(pty.Setsize(term.pty, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}))
}

func (term *terminal) interrupt() { term.press("\x03") }

func (term *terminal) press(keys string) {
	_, err := term.pty.WriteString(keys)
	term.repo.Must(err)
}

// end requires an exit code, and returns the last screen and all the output.
func (term *terminal) end(code int) (screen, raw string) {
	term.repo.T.Helper()
	result := term.process.Wait()
	for open := true; open; {
		_, open = <-term.changed
	}
	if result.Code != code {
		term.repo.T.Fatalf("exit code %d, not %d:\n%s", result.Code, code, term.screen())
	}
	return term.screen(), term.raw.String()
}
