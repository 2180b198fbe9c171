package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/creack/pty"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions/redact"
)

const (
	floodBytes  = 8 << 20
	floodRounds = 21
	// floodsForMemory make the long flood that a short one is compared with.
	floodsForMemory = 16
	floodEnd        = "the flood is over"
	floodSecret     = "ghp_0123456789abcdefghij"
)

// floodAgent prints a file each time that it is told to, and says when it has.
const floodAgent = `#!/bin/sh
[ "$1" = --version ] && echo "flood 1.0" && exit
exec 3< "$1.go" 4> "$1.done"
while read -r _ <&3; do cat "$HOME/flood"; echo >&4; done
`

// logLine is like a line of a build's output.
func logLine(w io.Writer, n int) {
	fmt.Fprintf(w, "\x1b[32mok\x1b[0m   example.com/shop/internal/package%d/handler.go:%d: status=200 took %dms, as expected\n", n%97, n%1000, n%53)
}

// repaint draws every row of the screen in place and in colour, as a full-screen program does.
func repaint(w io.Writer, n int) {
	for row := range 30 {
		fmt.Fprintf(w, "\x1b[%d;1H\x1b[38;5;%dm│ %6d \x1b[0m%-108s\x1b[2m│\x1b[0m\x1b[K", row+1, 16+(n+row)%200, n+row,
			strings.Repeat("some words of the agent, ", 1+(n+row)%4))
	}
}

// flooder is one floodAgent's pair of named pipes. Its name is the agent's argument.
type flooder struct {
	name       string
	start, end *os.File
}

func newFlooder(ctx context.Context, s *sandbox, name string) (f flooder, err error) {
	f.name = s.path(name)
	_, _, err = s.shell(ctx, `mkfifo "$1.go" "$1.done"`, f.name)
	if err == nil {
		f.start, err = os.OpenFile(f.name+".go", os.O_RDWR, 0)
	}
	if err == nil {
		f.end, err = os.OpenFile(f.name+".done", os.O_RDWR, 0)
	}
	context.AfterFunc(ctx, f.close)
	return f, err
}

// flood times the agent's printing, which goes as fast as its terminal is read.
func (f flooder) flood() (time.Duration, error) {
	began := time.Now()
	_ = f.end.SetReadDeadline(began.Add(patience))
	_, err := f.start.WriteString("\n")
	if err == nil {
		_, err = bufio.NewReader(f.end).ReadByte()
	}
	return time.Since(began), err
}

func (f flooder) close() { _, _ = f.start.Close(), f.end.Close() }

// openFlood writes the flood, and opens a session that prints it.
func openFlood(ctx context.Context, s *sandbox, write func(io.Writer, int)) (flooder, api.Session, error) {
	var text bytes.Buffer
	for n := 0; text.Len() < floodBytes; n++ {
		write(&text, n)
	}
	text.WriteString("\n" + floodSecret + "\n" + floodEnd + "\n")
	err := errors.Join(s.need("cat"), s.need("mkfifo"), os.WriteFile(s.path("flood"), text.Bytes(), 0o600), os.WriteFile(s.path("bin/flood"), []byte(floodAgent), 0o700))
	if err != nil {
		return flooder{}, api.Session{}, err
	}
	f, err := newFlooder(ctx, s, "ours")
	if err == nil {
		err = s.do(ctx, "agent", "add", "flood", "--args", fmt.Sprintf("[%q]", f.name))
	}
	if err != nil {
		return f, api.Session{}, err
	}
	opened, _, err := ask[api.SessionOpenResult](ctx, s, "session", "open", "flood")
	return f, opened.Session, err
}

// checkFlood fails unless the screen and the log both end as the flood does, with its secret masked.
func checkFlood(ctx context.Context, s *sandbox, id schemas.SessionID, floods int) error {
	for _, flags := range [][]string{{"--screen"}, nil} {
		read, _, err := ask[api.SessionReadResult](ctx, s, append([]string{"session", "read", string(id)}, flags...)...)
		if err != nil {
			return err
		}
		text := read.Output.Output
		if !strings.Contains(text, floodEnd) || !strings.Contains(text, redact.Mask) || strings.Contains(text, floodSecret) {
			return fmt.Errorf("session read %v does not end as the flood does: %q", flags, text[max(0, len(text)-200):])
		}
		if flags == nil && read.NextCursor < int64(floods)*floodBytes {
			return fmt.Errorf("the log has taken only %d bytes", read.NextCursor)
		}
	}
	return nil
}

// measureOutput times a flood through a session's screen, redaction and log,
// against the same flood through a terminal whose output is read and dropped.
func measureOutput(write func(io.Writer, int)) func(context.Context, *sandbox) (result, error) {
	return func(ctx context.Context, s *sandbox) (result, error) {
		ours, session, err := openFlood(ctx, s, write)
		defer ours.close()
		if err != nil {
			return result{}, err
		}
		bare, err := newFlooder(ctx, s, "bare")
		if err != nil {
			return result{}, err
		}
		agent := exec.CommandContext(ctx, s.path("bin/flood"), bare.name)
		agent.Env = s.env
		terminal, err := pty.StartWithSize(agent, &pty.Winsize{Cols: 120, Rows: 30})
		if err != nil {
			return result{}, err
		}
		defer func() {
			bare.close()
			_ = agent.Process.Kill()
			_ = errors.Join(agent.Wait(), terminal.Close())
		}()
		go func() { _, _ = io.Copy(io.Discard, terminal) }() // ends with the agent
		times, err := interleave(ctx, floodRounds, ours.flood, bare.flood)
		if err != nil {
			return result{}, err
		}
		rates := times.perSecond(floodBytes >> 20)
		rates.format = "%.0f MB/s"
		return rates, checkFlood(ctx, s, session.ID, floodRounds)
	}
}

// measureFloodMemory compares a host's peak memory after a long flood with that after its first part.
func measureFloodMemory(ctx context.Context, s *sandbox) (result, error) {
	if _, err := os.Stat("/proc/self/status"); err != nil {
		return result{}, errNoProc
	}
	f, session, err := openFlood(ctx, s, func(w io.Writer, n int) {
		repaint(w, n)
		if n%100 == 0 {
			for line := range 4000 {
				logLine(w, line)
			}
		}
	})
	defer f.close()
	if err != nil {
		return result{}, err
	}
	var peaks []float64
	for range floodsForMemory {
		_, err := f.flood()
		peak, unread := megabytesIn(*session.HostPID, "status", "VmHWM:")
		if err := errors.Join(err, unread); err != nil {
			return result{}, err
		}
		peaks = append(peaks, peak)
	}
	return result{ours: peaks[len(peaks)-1], baseline: peaks[1], format: "%.1f MB"}, checkFlood(ctx, s, session.ID, floodsForMemory)
}
