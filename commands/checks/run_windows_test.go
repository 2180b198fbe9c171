package checks

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func batch(t *testing.T, script string, args ...string) Command {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "tool.cmd"), []byte("@echo off\r\n"+script+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return Command{Argv: append([]string{"tool"}, args...), Dir: t.TempDir(), Env: []string{"Path=" + dir}, NotesDir: t.TempDir()}
}

func TestABatchFileIsFoundOnPathAndRun(t *testing.T) {
	outcome := Run(t.Context(), batch(t, "echo got %1\r\nexit /b 3", "test"))
	if outcome.ExitCode == nil || *outcome.ExitCode != 3 || outcome.Output != "got test" && outcome.Output != "got test\n" {
		t.Errorf("%+v", outcome)
	}
}

func TestAJobEndsWhenItsTimeIsUp(t *testing.T) {
	command := batch(t, ":again\r\ngoto again")
	command.TimeLimit = 100 * time.Millisecond
	if outcome := Run(t.Context(), command); !outcome.TimedOut || outcome.ExitCode == nil {
		t.Errorf("%+v", outcome)
	}
}
