//go:build agents && unix

package agenttest

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// TestLaunch runs each CLI in a person's terminal, where it takes a task from its
// inbox and reports on the bus. One that has a sandbox asks before it leaves it.
func TestLaunch(t *testing.T) { forEachCLI(t, worksWhenLaunched) }

func worksWhenLaunched(t *testing.T, c *cli) {
	work := step{escalated: true, shell: "coordinate-agents task dispatch task-greet --session-wait-ms 0 && coordinate-agents bus wait " + c.name +
		" && echo hello > greeting && coordinate-agents bus send --from " + c.name +
		" --to codex --type IMPLEMENTATION_DONE --subject Done --path greeting --body 'Task ID: task-greet'"}
	// Codex asks the model for a title too.
	a := c.join(t, apptest.New(t), scene{cue: "single-line task title"}, scene{cue: firstRound, steps: []step{work}}).trusted()
	if c == gemini {
		a.Write(a.inHome(geminiPolicyPath), strings.NewReplacer(`"cat", `, "", `, "sleep"`, "").Replace(geminiPolicy))
	}
	spec := longText("spec")
	a.create(spec)

	outer, inner, err := pty.Open()
	a.Must(err)
	defer outer.Close()
	a.Must(pty.Setsize(outer, &pty.Winsize{Cols: 120, Rows: 40}))
	cmd := a.With("TERM=xterm-256color").Command("coordinate-agents", "launch", c.name, "--id", "task-greet")
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = inner, inner, inner, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	launch, screen := a.Launch(cmd), vt.NewSafeEmulator(120, 40)
	a.Must(inner.Close())
	go func() { _, _ = io.Copy(screen, outer) }()
	go func() { _, _ = io.Copy(outer, screen) }() // the terminal's replies

	asked := false
	for overdue := time.Now().Add(apptest.Patience); apptest.Get[api.TaskResult](a.Repo, "task", "status").Task.Status != schemas.TaskStatusReviewing; {
		time.Sleep(pollInterval)
		if time.Now().After(overdue) {
			t.Fatalf("there was no report:\n%s", screen.Render())
		}
		if strings.Contains(sessions.PlainText(screen.Render()), c.permissionDialog.text) {
			if _, begun := a.model.played(firstRound); begun == 0 {
				t.Fatalf("the agent asks before it has its prompt:\n%s", screen.Render())
			}
			asked = true
			_, _ = outer.WriteString(strings.Join(c.permissionDialog.keys, ""))
		}
	}
	if c.name == "codex" && !asked {
		t.Error("Codex left its sandbox unasked")
	}
	a.wantText("the prompt", a.prompt(firstRound), spec)
	a.wantInNoArguments("The end of the spec.")
	a.Must(launch.Cmd.Process.Signal(syscall.SIGTERM))
	if code := launch.Wait().Code; code != 143 || len(a.sessions()) != 0 || a.Git("show", "HEAD:greeting") != "hello" {
		t.Errorf("exit code %d, with the sessions %+v", code, a.sessions())
	}
	a.wantNoProcess()
}
