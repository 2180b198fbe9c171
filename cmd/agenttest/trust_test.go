//go:build agents && unix

package agenttest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// TestTrustIsAskedOnce has a user answer one dialog, and then has the agent work in
// the worktrees of a task and of a graph. A further dialog would hold that work up.
func TestTrustIsAskedOnce(t *testing.T) { forEachCLI(t, trustIsAskedOnce) }

func trustIsAskedOnce(t *testing.T, c *cli) {
	writes := func(cue, file string) scene {
		return scene{cue: cue, steps: []step{{shell: "echo hello > " + file}, report(1)}}
	}
	a := c.join(t, apptest.New(t), writes("Write the greeting.", "greeting"), writes("Write the farewell.", "farewell"))
	if c == gemini {
		a.followTheDoctorsAdvice()
	}
	a.create("Write the greeting.", "--worktree")
	first := a.dispatch().ID
	if c != gemini && c.trust != nil {
		a.awaitDialog(first, c.trustDialog)
		a.answer(first, c.trustDialog)
	}
	a.awaitReview()
	a.Do("session", "close", string(first))

	graph := apptest.Graph("task-part", schemas.SubtaskSpec{ID: "farewell", Implementer: schemas.AgentID(c.name), Spec: "Write the farewell."})
	a.RunsTo(schemas.StopReadyForReview, "run", "--input", a.File(graph))
	for _, e := range a.Events("--type", schemas.TypeOf(schemas.SessionStateChanged{})) {
		if state := e.Data.(schemas.SessionStateChanged); state.NeedsInput && (e.SessionID != first || c == gemini) {
			t.Errorf("the agent asked again: %s", state.Question)
		}
	}
}

// followTheDoctorsAdvice starts Gemini in the folder that the doctor names, and trusts that.
func (a *agent) followTheDoctorsAdvice() {
	a.t.Helper()
	_, doctor := apptest.Decode[api.DoctorResult](a.Repo, a.Run("doctor", "--json"))
	named := func(check api.HealthCheck) bool {
		return strings.Contains(check.Details, "cd "+a.Worktree()+" && gemini")
	}
	if !slices.ContainsFunc(doctor.Checks, named) {
		a.t.Fatalf("the doctor does not name the folder: %+v", doctor.Checks)
	}
	a.Must(os.Mkdir(a.Worktree(), 0o755))
	cmd := exec.Command(gemini.pin.path(a.t), gemini.args...)
	cmd.Dir, cmd.Env = a.Worktree(), append(slices.Clone(a.Env), "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 120, Rows: 40})
	a.Must(err)
	end := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	defer func() {
		end()
		_, _ = cmd.Wait(), terminal.Close()
	}()
	defer time.AfterFunc(apptest.Patience, end).Stop()

	var seen bytes.Buffer
	for !strings.Contains(seen.String(), gemini.trustDialog.text) {
		if _, err := io.CopyN(&seen, terminal, 1); err != nil {
			a.t.Fatalf("Gemini did not ask for trust:\n%q", &seen)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	// The dialog is painted before it reads keys, so Enter is pressed until it has been taken.
	trusted := apptest.Eventually(func() bool {
		_, _ = terminal.WriteString("\r")
		time.Sleep(pollInterval)
		saved, _ := os.ReadFile(a.inHome(geminiTrustPath))
		return strings.Contains(string(saved), fmt.Sprintf("%q", a.Worktree()))
	})
	if !trusted {
		a.t.Fatal("Gemini did not save the trust")
	}
}
