//go:build agents && unix

package agenttest

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"coordinate-agents/adapters"
	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

const (
	geminiSettingsPath = ".gemini/settings.json"
	geminiPolicyPath   = ".gemini/policies/own.toml"
	geminiTrustPath    = ".gemini/trustedFolders.json"
)

const geminiSettings = `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}%s
}
`

// The user's policy leaves out our commands, so every scenario needs both it and ours.
const geminiPolicy = `[[rule]]
toolName = "run_shell_command"
commandPrefix = ["cat", "echo", "git", "grep", "printf", "sleep"]
decision = "allow"
priority = 10
allowRedirection = true
`

var gemini = register(&cli{
	name: "gemini", adapter: adapters.GeminiID,
	pin:         pin{pkg: "@google/gemini-cli", version: "0.72.0", program: "gemini"},
	dialect:     generateContent{},
	typedPrompt: true, toolless: true,
	args: []string{"--model", geminiModel},
	home: func(a *agent) {
		a.Env = append(a.Env, "GEMINI_API_KEY="+dummyKey, "GOOGLE_GEMINI_BASE_URL="+a.model.url)
		a.Write(a.inHome(geminiSettingsPath), fmt.Sprintf(geminiSettings, ""))
		a.Write(a.inHome(geminiPolicyPath), geminiPolicy)
	},
	settings:         []string{geminiSettingsPath, geminiPolicyPath, geminiTrustPath},
	trust:            trustForGemini,
	trustDialog:      dialog{text: "Do you trust the files in this folder?", keys: []string{"\r"}},
	guarded:          func(command string) step { return step{shell: command} },
	permissionDialog: dialog{text: "Allow execution of", keys: []string{"\r"}},
	surplus: func(a *agent, args []string) []string {
		args = without(args, "--model", geminiModel, "--policy", "~/.gemini/policies", "--policy", a.Root+"/.git/agent-bus/*")
		return without(without(args, "--session-id", "*"), "--resume", "*")
	},
})

// trustForGemini trusts the checkout, and the folder that the doctor names: Gemini goes by the path.
func trustForGemini(a *agent) {
	a.Write(a.inHome(geminiTrustPath), fmt.Sprintf(`{%q: "TRUST_FOLDER", %q: "TRUST_FOLDER"}`, a.Root, a.Worktree()))
}

// slowDialect answers nothing until released is closed.
type slowDialect struct {
	dialect
	released chan struct{}
}

func (d slowDialect) write(w http.ResponseWriter, next step) error {
	<-d.released
	return d.dialect.write(w, next)
}

// TestGeminiWithoutItsTitle has Gemini read from its screen alone, as a user's setting
// may demand, and dispatched from the shell tool of another Gemini.
func TestGeminiWithoutItsTitle(t *testing.T) {
	takeTurn(t)
	const rider = "coordinate-agents brief && touch mark"
	slow, released := *gemini, make(chan struct{})
	slow.dialect = slowDialect{gemini.dialect, released}
	release := sync.OnceFunc(func() { close(released) })
	defer release()
	a := slow.join(t, apptest.New(t), scene{cue: firstRound, steps: []step{{shell: rider}, reportOf("mark", 1)}}).trusted()
	a.Write(a.inHome(geminiSettingsPath), fmt.Sprintf(geminiSettings, `, "ui": {"hideWindowTitle": true}`))
	a.Env = append(a.Env, "GEMINI_CLI=1", "GEMINI_CLI_IN_SHELL=1")
	a.create("Leave a mark.")
	id := a.dispatch().ID

	a.results(firstRound, 0)
	a.outlastPauses()
	if session := a.session(id); session.State != schemas.SessionBusy || session.NeedsInput || session.TurnEnded {
		t.Errorf("while the model thinks, the session is %+v", session)
	}
	release()

	// Our policy allows our command, and nothing that comes with it.
	a.wantText("the question", a.awaitDialog(id, gemini.permissionDialog).Question, rider)
	if a.Exists("mark") {
		t.Fatal("the command ran, though nobody answered")
	}
	a.answer(id, gemini.permissionDialog)
	a.awaitReview()
	a.awaitSession(id, "at rest", atRest)
	a.Do("session", "close", string(id))
	a.wantNoProcess()
}
