package main

import (
	"bufio"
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

func newFlooder(s *sandbox, name string) flooder {
	f := flooder{name: s.path(name)}
	s.shell(`mkfifo "$1.go" "$1.done"`, f.name)
	f.start = must(os.OpenFile(f.name+".go", os.O_RDWR, 0))
	f.end = must(os.OpenFile(f.name+".done", os.O_RDWR, 0))
	context.AfterFunc(s.ctx, f.close)
	s.later(f.close)
	return f
}

// flood times the agent's printing, which goes as fast as its terminal is read.
func (f flooder) flood() time.Duration {
	began := time.Now()
	_ = f.end.SetReadDeadline(began.Add(patience))
	must(f.start.WriteString("\n"))
	must(bufio.NewReader(f.end).ReadByte())
	return time.Since(began)
}

func (f flooder) close() { _, _ = f.start.Close(), f.end.Close() }

// openFlood writes the flood, and opens a session that prints it.
func openFlood(s *sandbox, write func(io.Writer, int)) (flooder, api.Session) {
	var text strings.Builder
	for n := 0; text.Len() < floodBytes; n++ {
		write(&text, n)
	}
	s.need("cat")
	s.need("mkfifo")
	s.write("flood", text.String()+"\n"+floodSecret+"\n"+floodEnd+"\n", 0o600)
	s.write("bin/flood", floodAgent, 0o700)
	f := newFlooder(s, "ours")
	s.do("agent", "add", "flood", "--args", fmt.Sprintf("[%q]", f.name))
	opened, _ := ask[api.SessionOpenResult](s, "session", "open", "flood")
	return f, opened.Session
}

// checkFlood fails unless the screen and the log both end as the flood does, with its secret masked.
func checkFlood(s *sandbox, id schemas.SessionID, floods int) {
	for _, flags := range [][]string{{"--screen"}, nil} {
		read, _ := ask[api.SessionReadResult](s, append([]string{"session", "read", string(id)}, flags...)...)
		text := read.Output.Output
		require(strings.Contains(text, floodEnd) && strings.Contains(text, redact.Mask) && !strings.Contains(text, floodSecret),
			"session read %v does not end as the flood does: %q", flags, text[max(0, len(text)-200):])
		require(flags != nil || read.NextCursor >= int64(floods)*floodBytes, "the log has taken only %d bytes", read.NextCursor)
	}
}

// measureOutput times a flood through a session's screen, redaction and log,
// against the same flood through a terminal whose output is read and dropped.
func measureOutput(write func(io.Writer, int)) taker {
	return func(s *sandbox) result {
		ours, session := openFlood(s, write)
		bare := newFlooder(s, "bare")
		agent := exec.CommandContext(s.ctx, s.path("bin/flood"), bare.name)
		agent.Env = s.env
		terminal := must(pty.StartWithSize(agent, &pty.Winsize{Cols: 120, Rows: 30}))
		s.later(func() { _ = errors.Join(agent.Process.Kill(), agent.Wait(), terminal.Close()) })
		go func() { _, _ = io.Copy(io.Discard, terminal) }() // ends with the agent

		rates := interleave(s.ctx, floodRounds, ours.flood, bare.flood).perSecond(floodBytes >> 20)
		rates.format = "%.0f MB/s"
		checkFlood(s, session.ID, floodRounds)
		return rates
	}
}

// measureFloodMemory compares a host's peak memory after a long flood with that after its first part.
func measureFloodMemory(s *sandbox) result {
	needProc("status")
	f, session := openFlood(s, func(w io.Writer, n int) {
		repaint(w, n)
		if n%100 == 0 {
			for line := range 4000 {
				logLine(w, line)
			}
		}
	})
	var peaks []float64
	for range floodsForMemory {
		f.flood()
		peaks = append(peaks, must(megabytesIn(*session.HostPID, "status", "VmHWM:")))
	}
	checkFlood(s, session.ID, floodsForMemory)
	return result{ours: peaks[len(peaks)-1], baseline: peaks[1], format: "%.1f MB"}
}
