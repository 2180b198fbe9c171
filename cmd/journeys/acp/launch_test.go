//go:build unix

package acp_test

import (
	"io"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

func TestALaunchedAgentGetsItsPromptThroughTheClient(t *testing.T) {
	s := newStage(t, "plain")
	s.create("DO: ask precious")
	cmd := s.Command("coordinate-agents", "launch", "bot", "--id", "task-one", "--timeout-ms", "90000")
	outer, inner, err := pty.Open()
	s.Must(err)
	defer outer.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = inner, inner, inner, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	launch := s.Launch(cmd)
	s.Must(inner.Close())
	for shown, piece := "", make([]byte, 4096); !strings.Contains(shown, "Type a number"); {
		n, err := outer.Read(piece)
		shown += string(piece[:n])
		if err != nil {
			t.Fatalf("no question came:\n%s", shown)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, outer) }()
	s.Must(launch.Cmd.Process.Signal(syscall.SIGTERM))
	if code := launch.Wait().Code; code != 143 {
		t.Errorf("the exit code is %d", code)
	}
}
