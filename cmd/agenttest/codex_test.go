//go:build agents && unix

package agenttest

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/adapters"
	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

const codexConfigPath = ".codex/config.toml"

// The temporary folders are closed to the sandbox, as the test's repository lies in
// one and a user's does not. The tui settings keep Codex from noting in this file
// what it has shown.
const codexConfig = `model_provider = "scripted"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[tui]
screen_reader_detection_done = true
show_tooltips = false

[sandbox_workspace_write]
exclude_slash_tmp = true
exclude_tmpdir_env_var = true

[model_providers.scripted]
name = "Scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_MODEL_KEY"
`

var codex = register(&cli{
	name: "codex", adapter: adapters.CodexID, dialect: responses{},
	pin: pin{pkg: "@openai/codex", version: "0.177.3", program: "codex"},
	home: func(a *agent) {
		a.Env = append(a.Env, "SCRIPTED_MODEL_KEY="+dummyKey)
		a.Write(a.inHome(codexConfigPath), fmt.Sprintf(codexConfig, a.model.url))
	},
	settings: []string{codexConfigPath},
	trust: func(a *agent) {
		path := a.inHome(codexConfigPath)
		a.Write(path, a.Read(path)+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", a.Root))
	},
	trustDialog:      dialog{text: "Trust this folder?", keys: []string{"\r"}},
	guarded:          func(command string) step { return step{shell: command, escalated: true} },
	permissionDialog: dialog{text: "Would you like to run the following command?", keys: []string{"\r"}},
	surplus: func(_ *agent, args []string) []string {
		args = without(without(args, "--no-daemon", "-C", "*"), "-c", "mcp_servers.coordinate_agents.*")
		return without(without(args, "resume", "*"), "--", "{prompt}*")
	},
})

// The task runs in the user's checkout, where a conversation of their own is the
// latest when it resumes. Their -c options and their notify command stay in force.
func TestCodexResumesItsOwnThreadAmongOthers(t *testing.T) {
	takeTurn(t)
	const private = "Something private."
	r := apptest.New(t)
	a := codex.join(t, r, scene{cue: firstRound, steps: []step{{shell: "echo said-before"}}}, scene{cue: private}).trusted()
	notify := a.Write(a.Scratch+"/notify", "#!/bin/sh\necho \"$1\" >> \"$0.log\"\n")
	a.Do("config", "set", "agent.codex.args", fmt.Sprintf(`["-c",%s]`, quoted("notify=["+quoted(notify)+"]")))
	a.Do("setup", "configure", "--agent", "own", "--command", codex.pin.path(t), "--role", "planner")
	a.create("Write a greeting.")
	first := a.dispatch()
	a.awaitSession(first.ID, "at rest", atRest)
	own := apptest.Get[api.SessionOpenResult](r, "session", "open", "own", "--initial-prompt", private).Session
	a.results(private, 0)
	a.awaitSession(own.ID, "at rest", atRest)
	a.Do("session", "close", string(own.ID))

	a.Kill(*a.session(first.ID).PID)
	a.awaitFailure()
	a.Do("task", "resume", "task-greet")
	a.model.rewrite(scene{cue: firstRound, steps: []step{{shell: "echo hello > greeting"}, report(2)}})
	second := a.dispatch()
	a.awaitReview()
	if latest, _ := a.model.played(firstRound); !strings.Contains(latest.whole, "said-before") || strings.Contains(latest.whole, private) {
		t.Errorf("the resumed conversation has the prompts %.300q", latest.prompts)
	}
	thread := a.session(second.ID).ResumedConversation
	if !apptest.Eventually(func() bool { return strings.Count(a.Read(notify+".log"), `"thread-id":"`+thread+`"`) == 2 }) {
		t.Errorf("the user's notify command was not told of both turns of %s: %s", thread, a.Read(notify+".log"))
	}
}
