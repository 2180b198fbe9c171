// Package acp is a small terminal client for agents that speak the Agent Client
// Protocol. It runs in a session's terminal, where it prints a transcript, takes
// prompts, asks for permissions and reports its state by OSC 7501, so that a
// session treats it like any agent CLI. The agent itself gets no terminal.
package acp

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"coordinate-agents/adapters"
	"coordinate-agents/schemas"
)

// Main runs the client on this process's terminal, and returns its exit code.
// args are the session's folder, and the agent's command line. version is this program's.
func Main(args []string, version string) int {
	terminal := int(os.Stdin.Fd())
	if len(args) < 2 || !term.IsTerminal(terminal) {
		fmt.Fprintf(os.Stderr, "%s runs only inside a session; use `coordinate-agents session open AGENT`\n", adapters.ACPCommand)
		return 2
	}
	plan, err := takePlan(args[0])
	if err != nil {
		fmt.Fprintln(os.Stderr, "The session's plan cannot be read:", err)
		return 1
	}
	cooked, err := term.MakeRaw(terminal)
	if err != nil {
		fmt.Fprintln(os.Stderr, "The terminal cannot be set up:", err)
		return 1
	}
	defer func() { _ = term.Restore(terminal, cooked) }()
	c := &client{sessionDir: args[0], display: display{out: os.Stdout}, opened: make(chan opening, 1), ended: make(chan turnEnd, 1)}
	c.transcript.display = &c.display
	c.columns = func() int {
		width, _, _ := term.GetSize(terminal)
		return width
	}
	return c.run(args[1:], plan, version)
}

// takePlan removes the plan, whose prompt nothing has redacted.
func takePlan(sessionDir string) (plan adapters.ACPPlan, err error) {
	path := filepath.Join(sessionDir, adapters.ACPPlanFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return plan, err
	}
	err = schemas.Unmarshal(data, &plan)
	return plan, errors.Join(err, os.Remove(path))
}
