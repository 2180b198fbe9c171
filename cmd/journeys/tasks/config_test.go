//go:build unix

package tasks_test

import (
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

const projectConfig = ".agent-bus/config.json"

func userConfig(r *apptest.Repo) string { return r.Home + "/.coordinate-agents/config.json" }

// unused is a repository in which the program has never run.
func unused(t *testing.T) *apptest.Repo {
	r := apptest.Empty(t, "repo")
	r.Git("init", "--quiet")
	r.Commit("README.md", "hello\n")
	return r
}

func TestDiscoverThenConfigure(t *testing.T) {
	t.Parallel()
	r := unused(t)
	found := ask(r, "setup", "discover").hasKeys("agents.0", "details adapter").has("command=setup", "agents.0.available=false", "agents.0.resolvedCommand=null",
		"agents.0.version=null", "agents.0.code=EXECUTABLE_NOT_FOUND", "agents.0.configured=false", "agents.0.configuredAgent=null", "agents.0.status=unavailable",
		"availableCommands=[]", "configuredAgents=[]", "detectedButNotConfigured=[]", "userConfigPath="+userConfig(r), "projectConfigPath=null", "adapters.0.id")
	apptest.Same(t, "commands", found.column("agents", "command"), "codex claude agy agy-proxy gemini opencode")
	apptest.Same(t, "discovery wrote a file", r.Exists(".agent-bus") || r.Exists(userConfig(r)), false)

	script(r, "agy-proxy", "")
	ask(r, "agent", "discover").has(`detectedButNotConfigured=["agy-proxy"]`, "agents.3.status=detected-but-not-configured", "agents.3.version=agy-proxy 1.0")
	ask(r, "setup", "configure", "--agent", "agy-proxy", "--command", "agy-proxy", "--role", "reviewer").
		hasKeys("doctor.checks.0", "name adapter command commandSource available compatible version resolvedCommand").
		has("agent.id=antigravity", "agent.adapter=antigravity-cli", "agent.commandSource=user", "agent.available=true", "agent.args=[]", "project.registered=true",
			"project.configPath="+r.Path(projectConfig), "project.commandStoredInProject=false", "workflow.reviewer=antigravity", "doctor.ok=true")
	ask(r, "discover").has("agents.3.status=available", "agents.3.configuredAgent=antigravity", "detectedButNotConfigured=[]")
	answer{r, r.Read(userConfig(r))}.has("version=1", "agents.antigravity.command=agy-proxy")
	apptest.Same(t, "the project names the command", strings.Contains(r.Read(projectConfig), "agy-proxy"), false)
	apptest.Same(t, "status", r.Git("status", "--porcelain"), "")
}

func TestAFailedVersionProbeIsAWarning(t *testing.T) {
	t.Parallel()
	r := unused(t)
	r.Write(r.Bin+"/shy", "#!/bin/sh\nexit 2\n")
	ask(r, "setup", "configure", "shy", "--command", "shy").has("agent.available=true", "agent.version=null", "agent.warning")
	ask(r, "task", "create", "T").has("task.implementer=shy")
}

func TestARefusedSettingChangesNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	before, plain := r.Read(projectConfig), r.Write(r.Scratch+"/plain", "no program")
	appendsNothing(r, func() {
		for command, code := range map[string]schemas.Code{
			"setup configure new --command missing":              schemas.CodeExecutableNotFound,
			"setup configure new --command " + plain:             schemas.CodeExecutableNotRunnable,
			"setup configure new --command sh --role boss":       schemas.CodeInvalidArgument,
			`setup configure new --command sh --args ["{role}"]`: schemas.CodeInvalidAgentConfig,
			"setup configure New --command sh":                   schemas.CodeInvalidAgentConfig,
			"agent add con":                                      schemas.CodeInvalidAgentConfig,
			"agent add fake --command sh":                        schemas.CodeInvalidAgentConfig,
			"agent add new --adapter none":                       schemas.CodeInvalidAdapterConfig,
			"agent add new --args [1]":                           schemas.CodeInvalidArgument,
			"config set agent.fake.args {}":                      schemas.CodeInvalidArgument,
			"config set agent.fake.colour red":                   schemas.CodeInvalidArgument,
			"config set sessions.keep many":                      schemas.CodeInvalidArgument,
			"config set git.hooks maybe":                         schemas.CodeInvalidArgument,
		} {
			refused(r, code, strings.Fields(command)...)
		}
	})
	apptest.Same(t, "the project's file", r.Read(projectConfig), before)
	apptest.Same(t, "the user's file exists", r.Exists(userConfig(r)), false)
}

func TestUserSettingsNeedNoRepository(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "folder")
	ask(r, "config", "get", "agent.mine.command").has("value=null")
	ask(r, "config", "set", "agent.mine.args", `["a b",""]`).has("path="+userConfig(r), "key=agent.mine.args", `value=["a b",""]`)
	r.Do("config", "set", "agent.mine.command", "mine")
	ask(r, "config", "list").has("path="+userConfig(r), `config.agents.mine={"command":"mine","args":["a b",""]}`)
	ask(r.With("COORDINATE_AGENTS_HOME="+r.Scratch), "config", "list").has("config.agents={}")
	refused(r, schemas.CodeNotARepository, "task", "list")
}

func TestPrecedenceHasNoFallback(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	for _, level := range []struct{ source, command string }{{"adapter-default", "codex"}, {"user", "users"}, {"project", "projects"}} {
		switch level.source {
		case "user":
			r.Do("config", "set", "agent.codex.command", level.command)
		case "project":
			r.Write(projectConfig, strings.Replace(r.Read(projectConfig), `"codex-cli"`, `"codex-cli", "command": "projects"`, 1))
		}
		id := ask(r, "task", "create", "T", "--implementer", "codex", "--spec", "First.", "--worktree").text("task.id")
		refs := r.Git("for-each-ref")
		appendsNothing(r, func() {
			apptest.Same(t, "the command", r.Fails(schemas.CodeExecutableNotFound, "task", "dispatch", id, "--spec", "Second.").Command, level.command)
			refused(r, schemas.CodeExecutableNotFound, "session", "open", "codex")
		})
		ask(r, "task", "status", id).has("task.status=CREATED", "task.spec=First.", "task.worktreePath=null")
		apptest.Same(t, "refs", r.Git("for-each-ref"), refs)
		ask(r, "agent", "doctor").has("agents.0.available=false")

		script(r, level.command, "echo "+level.command+` > "$SCRATCH/ran"; `+reportsNothing)
		finish(r, id).has("agent.commandSource=" + level.source)
		apptest.Same(t, "what ran", noted(r, "ran"), level.command+"\n")
		ask(r, "agent", "list").has("agents.0.command="+level.command, "agents.0.commandSource="+level.source)
	}
}

func TestConfigurationAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	r := unused(t)
	r.Write(projectConfig, "\ufeff// ours\r\n{\"$schema\": \"x\", \"version\": 1, \"agents\": [{\"id\": \"mine\", \"adapter\": \"generic-cli\",},],\r\n\"workflow\": {\"implementer\": \"mine\"}}")
	ask(r, "task", "create", "T").has("task.implementer=mine")
	r.Write(projectConfig, "{\"version\": 1,\n\"agnets\": []}")
	contains(t, "the refusal", r.Fails(schemas.CodeInvalidAgentConfig, "agent", "list").Message, "line 2", `"agents"`)
	ask(r, "task", "list").has("total=1")
	r.Do("task", "stop")
}

func TestGitCleanLosesNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("config", "set", "sessions.keep", "3")
	gate := r.Gate("work")
	create(r, "task-one", "echo x > draft; gate work; report", "--worktree")
	begin(r, "task-one")
	gate.Reached()
	before := r.Read(projectConfig)
	r.Do("daemon", "stop")
	r.Git("clean", "-fdx")
	gate.Open()

	ask(r, "task", "wait").has("task.status=REVIEWING")
	apptest.Same(t, "the work", ask(r, "task", "diff").column("files", "path"), "draft")
	ask(r, "config", "get", "sessions.keep").has("value=3")
	create(r, "task-two", works)
	finish(r, "task-two")
	apptest.Same(t, "the project's file", r.Read(projectConfig), before)
}

func TestStateIsTheOwnersAlone(t *testing.T) {
	t.Parallel()
	r := unused(t)
	script(r, "mine", reportsNothing)
	result := r.Launch(r.Command("sh", "-c", "umask 000; coordinate-agents setup configure mine --command mine && "+
		"coordinate-agents task create T --spec Go. --worktree && coordinate-agents task dispatch --session-wait-ms 80000 && coordinate-agents daemon stop")).Wait()
	apptest.Same(t, result.Stderr, result.Code, 0)
	for _, dir := range []string{r.Path(".git/agent-bus"), r.Path(".agent-bus"), r.Home + "/.coordinate-agents"} {
		entries, err := os.ReadDir(dir)
		r.Must(err)
		names := []string{"."}
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		for _, name := range names {
			info, err := os.Stat(dir + "/" + name)
			r.Must(err)
			if info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s/%s has mode %v", dir, name, info.Mode())
			}
		}
	}
}

func TestConfigureNeedsNoCommandThatIsKnown(t *testing.T) {
	t.Parallel()
	r := unused(t)
	script(r, "mine", "")
	script(r, "wrapper", "")
	r.Fails(schemas.CodeExecutableNotFound, "setup", "configure", "missing")
	ask(r, "setup", "configure", "mine").has("agent.command=mine", "workflow.implementer=mine")
	missing := r.Fails(schemas.CodeExecutableNotFound, "run", "add CSV export")
	apptest.WantAll(t, missing.Message+missing.Hint, "agent codex", "the goal's planner, reviewer", "--role all")

	r.Do("setup", "configure", "mine", "--command", "wrapper", "--adapter", "claude-code", "--args", `["--fast"]`)
	ask(r, "setup", "configure", "mine", "--role", "all").has("agent.command=wrapper", "agent.adapter=claude-code", `agent.args=["--fast"]`)
	ask(r, "agent", "list").has("workflow.planner=mine", "workflow.implementer=mine", "workflow.reviewer=mine")

	r.Do("agent", "add", "local", "--command", "wrapper")
	ask(r, "setup", "configure", "local", "--role", "reviewer").has("agent.command=wrapper", "agent.commandSource=project")
	apptest.Same(t, "the project's command reached the user's file", strings.Contains(r.Read(userConfig(r)), "local"), false)
}

func TestUnsetGivesTheDefaultAgain(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	for key, value := range map[string]string{
		"logs.megabytes": "5", "sessions.keep": "0", "git.hooks": "true", "git.commitTimeoutSeconds": "5", "tasks.timeLimit": "1h", "tasks.checkConcurrency": "7",
		"worktrees.dir": "../trees", "worktrees.setup": `["true"]`, "worktrees.setupTimeLimit": "1h", "notify.bell": "false", "notify.command": `["true"]`,
	} {
		before := ask(r, "config", "get", key).text("value")
		ask(r, "config", "set", key, value).has("value=" + value)
		ask(r, "config", "unset", key).has("value=" + before)
	}
	refused(r, schemas.CodeInvalidArgument, "config", "set", "logs.megabytes", "0")
	for key := range strings.FieldsSeq("logs.megabytes sessions.keep git.hooks git.commitTimeoutSeconds tasks.checkConcurrency") {
		refused(r, schemas.CodeInvalidArgument, "config", "set", key, "")
	}
}

func TestMendingAnAgentsPathAsHintedLeavesTheRoles(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("task", "create", "Early", "--id", "task-early", "--implementer", "codex", "--spec", "Work.")
	r.Do("setup", "configure", "fake", "--role", "all")
	contains(t, "the hint", r.Fails(schemas.CodeExecutableNotFound, "task", "dispatch").Hint, "--agent codex --command PATH --role none", "to use fake, create it again")
	r.Do("setup", "configure", "--agent", "codex", "--command", script(r, "wrapper", ""), "--role", "none")
	ask(r, "agent", "list").has("workflow.implementer=fake")
}
