//go:build agents && unix

package agenttest

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/mcp"
	"coordinate-agents/schemas"
	"coordinate-agents/skills"
)

const (
	pluginID    = "coordinate-agents@coordinate-agents"
	delegateCue = "Have another agent write a greeting."
)

// run runs the CLI itself, as its user does, and returns all that it printed.
func (a *agent) run(args ...string) string {
	a.t.Helper()
	cmd := exec.Command(a.cli.pin.path(a.t), args...)
	cmd.Dir, cmd.Env = a.Root, a.Env
	result := a.Launch(cmd).Wait()
	if result.Code != 0 {
		a.t.Fatalf("%s %q: exit %d\n%s%s", a.cli.name, args, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout + result.Stderr
}

func addCodexPlugin(a *agent) {
	// The plugin cannot know the key of a provider of the user's own.
	path := a.inHome(codexConfigPath)
	a.Write(path, strings.NewReplacer("features.plugins = false\n", "", "SCRIPTED_MODEL_KEY", "OPENAI_API_KEY").Replace(a.Read(path)))
	a.Env = append(a.Env, "OPENAI_API_KEY="+dummyKey)
	a.run("plugin", "marketplace", "add", projectRoot())
	a.run("plugin", "add", pluginID)
}

func addClaudePlugin(a *agent) {
	a.run("plugin", "marketplace", "add", projectRoot())
	a.run("plugin", "install", pluginID)
}

func runInstall(a *agent) { a.Do("install", "--"+a.cli.name) }

// approveInCodex is what a user sets who does not want to be asked about each call.
func approveInCodex(table string) func(*agent) {
	return func(a *agent) {
		a.run("exec", "-c", table+`.coordinate_agents.default_tools_approval_mode="approve"`, delegateCue)
	}
}

// TestDelegating has a CLI with our skills and tools hand a task to a second one of
// its kind, which has the same installation and must still be able to report.
func TestDelegating(t *testing.T) {
	t.Parallel()
	const ofClaudePlugin = "mcp__plugin_coordinate-agents_coordinate_agents"
	askClaude := func(server string) func(*agent) {
		return func(a *agent) { a.run("-p", delegateCue, "--allowedTools", server) }
	}
	for name, c := range map[string]struct {
		cli          *cli
		install, ask func(*agent)
		server       string
	}{
		"codex plugin":   {codex, addCodexPlugin, approveInCodex("plugins." + pluginID + ".mcp_servers"), ""},
		"codex install":  {codex, runInstall, approveInCodex("mcp_servers"), ""},
		"claude plugin":  {claude, addClaudePlugin, askClaude(ofClaudePlugin), ofClaudePlugin},
		"claude install": {claude, runInstall, askClaude("mcp__coordinate_agents"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			takeTurn(t)
			r := apptest.New(t)
			call := func(tool, arguments string) step {
				return step{server: c.server, tool: "coordinate_agents_" + tool, deferred: c.cli == codex, arguments: fmt.Sprintf(`{"root":%q,%s}`, r.Root, arguments)}
			}
			var names []string
			for _, tool := range mcp.Tools() {
				names = append(names, step{server: c.server, tool: tool.Name}.nameIn(c.cli.dialect))
			}
			delegating := scene{cue: delegateCue, steps: []step{
				{search: names},
				call("task_create", fmt.Sprintf(`"id":"task-greet","title":"Greet","spec":"Write it.","implementer":%q,"worktree":true`, c.cli.name)),
				call("task_dispatch", `"taskId":"task-greet","sessionWaitMs":0`),
			}}
			working := scene{cue: firstRound, steps: []step{{tool: "brief", arguments: "{}"}, {shell: "echo hello > greeting"}, report(1)}}
			a := c.cli.join(t, r, delegating, working).trusted()
			base := a.Git("rev-parse", "HEAD")
			c.install(a)
			c.ask(a)

			results := a.results(delegateCue, len(delegating.steps))
			a.wantText("the answers", results[1]+results[2], `"ok":true,"command":"task.create"`, `"ok":true,"command":"task.dispatch"`)
			latest, _ := a.model.played(delegateCue)
			a.wantText("the tools", latest.tools+results[0], names...)
			a.wantSkills(latest.whole)
			a.wantOnlyGreeting(base, a.awaitReview(), "hello")
			a.wantReportsByTool(1)
			implementing, _ := a.model.played(firstRound)
			a.wantText("the implementer's tools", implementing.tools, c.cli.dialect.toolName("fail"))
			a.wantText("the doctor", a.Run("doctor", "--"+c.cli.name).Stdout, "ok     assistant "+c.cli.name)
			a.Do("session", "close", string(a.sessions()[0].ID))
			if created := a.Events("--type", schemas.TypeOf(schemas.TaskCreated{})); created[0].Actor.Door != schemas.DoorMCP {
				t.Errorf("the task was made by %+v", created[0].Actor)
			}
		})
	}
}

// wantSkills requires each skill in a request. Codex lists only their files, and the others describe them.
func (a *agent) wantSkills(text string) {
	a.t.Helper()
	for name, skill := range skills.All() {
		_, description, _ := strings.Cut(skill, "description: ")
		if !strings.Contains(text, name+": (file: ") && !strings.Contains(text, description[:40]) {
			a.t.Errorf("the model is not told of the skill %s", name)
		}
	}
}

func TestClaudeAcceptsTheManifests(t *testing.T) {
	takeTurn(t)
	a := claude.join(t, apptest.New(t))
	for _, dir := range []string{projectRoot(), filepath.Join(projectRoot(), "skills")} {
		a.wantText("the validator", a.run("plugin", "validate", dir), "Validation passed\n")
	}
}

func TestGeminiLoadsTheSkillsAndTheServer(t *testing.T) {
	t.Parallel()
	for name, install := range map[string]func(*agent){
		"install": runInstall,
		"extension": func(a *agent) {
			extension := filepath.Join(projectRoot(), ".gemini-extension")
			a.wantText("the validator", a.run("extensions", "validate", extension), "successfully validated")
			a.run("extensions", "link", extension, "--consent")
		},
	} {
		t.Run(name, func(t *testing.T) {
			takeTurn(t)
			a := gemini.join(t, apptest.New(t), scene{cue: delegateCue}).trusted()
			install(a)
			a.wantText("the doctor", a.Run("doctor", "--gemini").Stdout, "ok     assistant gemini")
			a.run("--model", geminiModel, "--approval-mode", "yolo", "-p", delegateCue)
			latest, _ := a.model.played(delegateCue)
			a.wantSkills(latest.whole)
			for _, tool := range mcp.Tools() {
				a.wantText("the request", latest.whole, tool.Name+`"`)
			}
		})
	}
}
