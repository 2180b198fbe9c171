//go:build agents && unix

package agenttest

import (
	"testing"
)

// dummyKey is every CLI's API key. Only the scripted model sees it.
const dummyKey = "sk-not-a-real-key-0123456789abcdef"

// cli describes one agent CLI to the scenarios that all of them share.
type cli struct {
	// name is the agent's ID, from which "setup configure" must infer adapter.
	name, adapter string
	pin           pin
	dialect       dialect
	// typedPrompt is true where prompts are typed in full, so that the first counts as an input.
	typedPrompt bool
	// toolless is true for a CLI that cannot be given our MCP tools, and reports by command.
	toolless bool
	// args are what the user configures, if anything.
	args []string
	// home writes the user's settings, which point the CLI at a.model, and adds to
	// a.Env. Under them a shell step runs unasked, unless guarded made it. Other CLIs
	// share the home and the environment.
	home func(a *agent)
	// settings are the user's files, from HOME, that a session must leave as they were.
	settings []string
	// trust does what a user has done who has run the CLI in the repository before.
	// It covers our worktrees. It is nil for a CLI that asks for no trust.
	trust func(a *agent)
	// trustDialog is shown in a folder that is not trusted.
	trustDialog dialog
	// guarded gives a step that raises permissionDialog, and then runs command, which is "touch NAME".
	guarded          func(command string) step
	permissionDialog dialog
	// surplus returns those of a session's arguments that are neither the user's nor
	// needed for its folder, our tools, its conversation and the prompt.
	surplus func(a *agent, args []string) []string
}

// dialog is a question that only a person may answer.
type dialog struct {
	// text is part of the question.
	text string
	// keys accept it. Each is one "session write --answer --no-submit".
	keys []string
}

var clis []*cli

// register adds a CLI to the shared scenarios.
func register(c *cli) *cli {
	clis = append(clis, c)
	return c
}

// forEachCLI runs a scenario as one subtest for each CLI.
func forEachCLI(t *testing.T, scenario func(*testing.T, *cli)) {
	t.Parallel()
	for _, c := range clis {
		t.Run(c.name, func(t *testing.T) {
			takeTurn(t)
			scenario(t, c)
		})
	}
}

// testsAtOnceMax bounds the tests that run CLIs at one time, each of which takes
// hundreds of megabytes and, while it starts, a whole core.
const testsAtOnceMax = 3

var turns = make(chan struct{}, testsAtOnceMax)

// takeTurn makes a test parallel, within testsAtOnceMax. It comes first in the test.
func takeTurn(t *testing.T) {
	t.Parallel()
	turns <- struct{}{}
	t.Cleanup(func() { <-turns })
}
