//go:build agents && unix

package agenttest

import (
	"testing"

	"coordinate-agents/adapters"
)

// overACP is OpenCode behind the acp adapter. It is not registered, because it would
// share its settings with OpenCode's own interface in a graph that mixes all CLIs.
func overACP() *cli {
	c := *openCode
	c.name, c.adapter, c.args, c.typedPrompt = "over-acp", adapters.ACPID, []string{"acp"}, false
	c.permissionDialog = dialog{text: "command: touch mark", keys: []string{"1\r"}}
	c.surplus = func(_ *agent, args []string) []string { return without(args, "acp") }
	return &c
}

func TestACP(t *testing.T) {
	t.Parallel()
	for name, scenario := range map[string]func(*testing.T, *cli){
		"task": carriesATask, "dialogs": dialogsWaitForAPerson, "resume": resumesItsConversation,
	} {
		t.Run(name, func(t *testing.T) {
			takeTurn(t)
			scenario(t, overACP())
		})
	}
}
