//go:build agents && unix

package agenttest

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/adapters"
	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

const (
	claudeSettingsPath = ".claude/settings.json"
	// claudeStatePath is where Claude Code keeps answers, and much else that changes with every start.
	claudeStatePath = ".claude.json"
)

// The default permission mode has a model judge each command, which ours cannot.
const claudeSettings = `{
  "permissions": {"defaultMode": "default", "allow": ["Bash"], "ask": ["Bash(touch *)"]},
  "env": {"ANTHROPIC_BASE_URL": %q}
}
`

var claude = register(&cli{
	name: "claude", adapter: adapters.ClaudeID,
	dialect: messages{shell: "Bash", toolPrefix: "mcp__coordinate_agents__"},
	pin:     pin{pkg: "@anthropic-ai/claude-code", version: "2.1.358", program: "claude", native: "@anthropic-ai/claude-code-{platform}/claude"},
	home: func(a *agent) {
		a.Env = append(a.Env, "ANTHROPIC_API_KEY="+dummyKey, "SHELL="+a.Bin+"/bash",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1")
		a.Write(a.inHome(claudeSettingsPath), fmt.Sprintf(claudeSettings, a.model.url))
		writeClaudeState(a, claudeUsed)
	},
	settings:         []string{claudeSettingsPath},
	trust:            func(a *agent) { writeClaudeState(a, claudeUsed+claudeTrusts(a)) },
	trustDialog:      dialog{text: "Trust this repository?", keys: []string{"\x1b[B", "\r"}},
	guarded:          func(command string) step { return step{shell: command} },
	permissionDialog: dialog{text: "Do you want to proceed?", keys: []string{"\r"}},
	surplus: func(_ *agent, args []string) []string {
		args = without(args, "--settings", `{"sandbox":{"filesystem":{"denyWrite":*`)
		args = without(args, "--mcp-config", `{"mcpServers":{"coordinate_agents":*`, "--allowedTools", "mcp__coordinate_agents")
		return without(without(without(args, "--session-id", "*"), "--resume", "*"), "--", "{prompt}")
	},
})

// claudeUsed is the state of a user who has approved the key, which is known by its
// last 20 characters, and has declined another permission mode.
var claudeUsed = fmt.Sprintf(`,"hasSeenAutoDefaultNudge":true,"customApiKeyResponses":{"approved":[%q]}`, dummyKey[len(dummyKey)-20:])

func claudeTrusts(a *agent) string {
	return fmt.Sprintf(`,"projects":{%s:{"hasTrustDialogAccepted":true}}`, quoted(a.Root))
}

func writeClaudeState(a *agent, members string) {
	a.Write(a.inHome(claudeStatePath), `{"hasCompletedOnboarding":true`+members+"}")
}

// Claude Code reports none of these dialogs, and Enter would settle each of them.
func TestClaudeHoldsInputBehindItsOwnDialogs(t *testing.T) {
	takeTurn(t)
	const aside = "Also, what time is it?"
	a := claude.join(t, apptest.New(t), scene{cue: firstRound, steps: []step{{shell: "echo hello > greeting"}}}, scene{cue: aside, steps: []step{report(1)}})
	writeClaudeState(a, claudeTrusts(a))
	a.Commit(".mcp.json", `{"mcpServers":{"one":{"command":"true"},"two":{"command":"true"}}}`)
	settings := a.Read(a.inHome(claudeSettingsPath))
	a.create("Write a greeting.")
	id := a.dispatch().ID
	a.Do("session", "write", string(id), aside)

	for _, d := range []dialog{
		{text: "2 new MCP servers found", keys: []string{"\x1b"}},
		{text: "Do you want to use this API key?", keys: []string{"\x1b[A", "\r"}},
		// This one opens as the first turn ends, just when the text is due.
		{text: "Make auto mode your default permission mode?", keys: []string{"\x1b"}},
	} {
		a.wantHeld(id, d, 0)
		a.answer(id, d)
	}
	a.awaitReview()
	if got := a.prompt(aside); got != aside || a.Read(a.inHome(claudeSettingsPath)) != settings {
		t.Errorf("the text arrived as %q, and the settings are %s", got, a.Read(a.inHome(claudeSettingsPath)))
	}
}

// The user's arguments end in options that take lists, and their time limits for
// MCP tools are shorter than the report takes.
func TestClaudeKeepsTheUsersOwnSetup(t *testing.T) {
	takeTurn(t)
	a := claude.join(t, apptest.New(t), scene{cue: firstRound, steps: []step{{shell: "mkdir made"}, {shell: "chmod +x README.md"}, reportOf("README.md", 1)}}, scene{cue: "doctor"})
	server := func(name string) string {
		return fmt.Sprintf(`"mcpServers":{%q:{"command":"coordinate-agents","args":["mcp","--agent"],"alwaysLoad":true}}`, name)
	}
	writeClaudeState(a, claudeUsed+claudeTrusts(a)+","+server("saved"))
	path := a.inHome(claudeSettingsPath)
	a.Write(path, strings.Replace(a.Read(path), `"allow": ["Bash"]`, `"allow": ["Bash(mkdir *)"]`, 1))
	a.Env = append(a.Env, "MCP_TOOL_TIMEOUT=1000", "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT=1000")
	args, err := schemas.Marshal([]string{"--mcp-config", "{" + server("passed") + "}", "--allowedTools", "Edit", "Bash(chmod *)"})
	a.Must(err)
	a.Do("config", "set", "agent.claude.args", string(args))
	a.Do("config", "set", "git.hooks", "true")
	hook := a.Gate("hook")
	a.Write(".git/hooks/pre-commit", "#!/bin/sh\n"+waitAt(a.Repo, "hook").shell+"\n")
	a.create("Write a greeting.")

	id := a.dispatch().ID
	hook.Reached()
	a.outlastPauses()
	hook.Open()
	a.wantText("the answer to the report", a.results(firstRound, 3)[2], `"ok":true`)
	latest, _ := a.model.played(firstRound)
	a.wantText("the tools", latest.tools, "mcp__saved__done", "mcp__passed__done")
	a.Do("session", "close", string(id))

	a.Do("session", "open", "claude", "--initial-prompt", "doctor")
	if got := a.prompt("doctor"); strings.TrimSpace(got) != "doctor" {
		t.Errorf("a prompt that names a subcommand arrived as %q", got)
	}
}
