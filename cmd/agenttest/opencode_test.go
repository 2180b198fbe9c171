//go:build agents && unix

package agenttest

import (
	"fmt"
	"testing"

	"coordinate-agents/adapters"
	"coordinate-agents/cmd/internal/apptest"
)

const openCodeConfigPath = ".config/opencode/opencode.json"

// OpenCode adds "$schema" to a file that lacks it.
const openCodeConfig = `{
  "$schema": "https://opencode.ai/config.json",
  "model": "anthropic/claude-sonnet-4-5",
  "autoupdate": false,
  "provider": {"anthropic": {"options": {"baseURL": "%s/v1", "apiKey": %q}}},
  "permission": {"bash": {"*": "allow", "touch *": "ask"}, "external_directory": {%q: "allow"}}
}
`

var openCode = register(&cli{
	name: "opencode", adapter: adapters.OpenCodeID, dialect: messages{shell: "bash", toolPrefix: "coordinate_agents_"},
	pin: pin{pkg: "opencode-ai", version: "1.19.5", program: "opencode", native: "opencode-{platform}/bin/opencode"},
	home: func(a *agent) {
		a.Env = append(a.Env, "OPENCODE_DISABLE_MODELS_FETCH=1")
		a.Write(a.inHome(openCodeConfigPath), fmt.Sprintf(openCodeConfig, a.model.url, dummyKey, a.Scratch+"/*"))
		// As after a first run. Otherwise each start spends seconds failing to download its plugin kit.
		const needs = `{"dependencies":{"@opencode-ai/plugin":"*"}}`
		a.Write(a.inHome(".config/opencode/package.json"), needs)
		a.Write(a.inHome(".config/opencode/package-lock.json"), `{"packages":{"":`+needs+`}}`)
		a.Write(a.inHome(".config/opencode/node_modules/.keep"), "")
	},
	typedPrompt:      true,
	settings:         []string{openCodeConfigPath},
	guarded:          func(command string) step { return step{shell: command} },
	permissionDialog: dialog{text: "touch mark", keys: []string{"\r"}},
	surplus: func(_ *agent, args []string) []string {
		return without(args, "--session=*")
	},
})

// TestOpenCodeKeepsTheUsersVariables gives settings by both variables, beside which
// our tools must find room, and a prompt that an input box might change.
func TestOpenCodeKeepsTheUsersVariables(t *testing.T) {
	takeTurn(t)
	r := apptest.New(t)
	instructions := func(name string) string {
		return fmt.Sprintf(`{"instructions":[%q]}`, r.Write(r.Scratch+"/"+name+".md", "A rule from the "+name+"."))
	}
	r.Env = append(r.Env, "OPENCODE_CONFIG="+r.Write(r.Scratch+"/own.json", instructions("file")), "OPENCODE_CONFIG_CONTENT="+instructions("variable"))
	a := openCode.join(t, r, greeting())
	a.create("Write\ta greeting.\r\nIn \x1b[1mbold\x1b[0m, e\u0301, to @README.md  \n")
	id := a.dispatch().ID
	a.awaitReview()
	latest, _ := a.model.played(firstRound)
	a.wantText("the request", latest.whole, "A rule from the file.", "A rule from the variable.", "a greeting.", "to @README.md")
	a.wantReportsByTool(1)

	a.awaitSession(id, "at rest", atRest)
	a.answer(id, dialog{keys: []string{"\x10"}})
	a.awaitDialog(id, dialog{text: "Commands"})
	a.Do("session", "close", string(id))
	a.wantNoProcess()
}
