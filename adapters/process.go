package adapters

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"coordinate-agents/adapters/platform"
)

// pipeGrace is how long output is awaited from what a process left running.
const pipeGrace = 200 * time.Millisecond

// RunIsolated runs cmd with no terminal, and then ends all that it started.
func RunIsolated(cmd *exec.Cmd) error {
	platform.ApplyLimits(cmd)
	cmd.WaitDelay = cmp.Or(cmd.WaitDelay, pipeGrace)
	kill, err := platform.StartGroup(cmd)
	if err != nil {
		return err
	}
	defer kill()
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// RunAside is RunIsolated in a throw-away folder that holds a copy of files, if
// there are any. An agent that ignores --version then does no work in a repository.
func RunAside(cmd *exec.Cmd, files fs.FS) error {
	dir, err := os.MkdirTemp("", "coordinate-agents-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if files != nil {
		if err := os.CopyFS(dir, files); err != nil {
			return err
		}
	}
	cmd.Dir, cmd.Env = dir, probeEnv(cmd.Env, dir)
	return RunIsolated(cmd)
}

// probeEnv leaves out whatever would lead a script back to a repository or a session.
func probeEnv(env []string, dir string) []string {
	kept := slices.DeleteFunc(WithoutNestingMarkers(env), func(entry string) bool {
		return hasAnyPrefix(entry, "GIT_", "COORDINATE_AGENTS_") && !strings.HasPrefix(entry, platform.LimitsVariable+"=")
	})
	return append(kept, "PWD="+dir, "OLDPWD="+dir, "GIT_CEILING_DIRECTORIES="+os.TempDir())
}

// Head keeps the first BytesMax bytes that are written to it, and calls Overflow, if set, when more come.
type Head struct {
	BytesMax int
	Overflow func()
	Kept     []byte
}

func (h *Head) Write(p []byte) (int, error) {
	room := h.BytesMax - len(h.Kept)
	if len(p) > room && h.Overflow != nil {
		h.Overflow()
	}
	h.Kept = append(h.Kept, p[:min(len(p), room)]...)
	return len(p), nil
}

// Tail keeps the last BytesMax bytes that are written to it. It is safe for concurrent use.
type Tail struct {
	BytesMax int

	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if over := len(t.text) - t.BytesMax; over > 0 {
		t.text, t.cut = slices.Delete(t.text, 0, over), true
	}
	return len(p), nil
}

// Text gives what is kept, and whether anything came before it.
func (t *Tail) Text() (text string, cut bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text), t.cut
}

// Getenv returns key's value in env. The last entry wins, as it does for a child process.
func Getenv(env []string, key string) string { return platform.Getenv(env, key) }

// WithoutNestingMarkers copies env without the variables that agent CLIs set
// for their own children. Credentials and settings stay.
func WithoutNestingMarkers(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		switch key, _, _ := strings.Cut(entry, "="); key {
		case "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION",
			"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_EXECPATH", "CLAUDE_PID", "AI_AGENT",
			// These two would let an agent send messages to the one that dispatched it.
			"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
			"CODEX_TOOL_CALL_ID",
			"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_INTERNAL_ORIGINATOR_OVERRIDE",
			"GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION",
			"ANTIGRAVITY_AGENT", "OPENCODE", "OPENCODE_PID":
			return true
		default:
			return strings.HasPrefix(key, "CODEX_SANDBOX")
		}
	})
}
