//go:build agents

package agenttest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

var codexPin = pin{pkg: "@openai/codex", version: "0.177.3", program: "codex"}

// The temporary folders are closed to the sandbox, as the test's repository lies in
// one and a user's does not.
const codexConfig = `model_provider = "scripted"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[sandbox_workspace_write]
exclude_slash_tmp = true
exclude_tmpdir_env_var = true

[model_providers.scripted]
name = "Scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_MODEL_KEY"
`

// codex is a repository whose agent "codex" is the pinned Codex, on a scripted model.
type codex struct {
	*apptest.Repo
	t     *testing.T
	model *model
}

func withCodex(t *testing.T, r *apptest.Repo, scenes ...scene) codex {
	t.Helper()
	program := codexPin.path(t)
	r.Need("node")
	c := codex{Repo: r, t: t, model: startModel(t, responses{}, scenes...)}
	r.Env = slices.Concat(r.Env, c.model.confinement(), []string{"SCRIPTED_MODEL_KEY=not-a-real-key"})
	r.Write(c.configPath(), fmt.Sprintf(codexConfig, c.model.url))
	r.Do("config", "set", "agent.codex.command", program)
	t.Cleanup(c.explainFailure)
	return c
}

func (c codex) configPath() string { return filepath.Join(c.Home, ".codex", "config.toml") }

// trust does what a user has done who has run Codex in the repository before.
func (c codex) trust() {
	c.Write(c.configPath(), c.Read(c.configPath())+fmt.Sprintf("\n[projects.%q]\ntrust_level = \"trusted\"\n", c.Root))
}

func (c codex) sessions() []schemas.Session {
	c.t.Helper()
	return apptest.Get[schemas.SessionListResult](c.Repo, "session", "list").Sessions
}

func (c codex) explainFailure() {
	if !c.t.Failed() {
		return
	}
	for _, s := range c.model.scenes {
		latest, begun := c.model.played(s.cue)
		c.t.Logf("scene %q began %d times, with the results %q", s.cue, begun, latest.results)
	}
	for _, session := range c.sessions() {
		c.t.Logf("%+v\n%s", session, c.Run("session", "read", string(session.ID)).Stdout)
	}
}

// results waits for the answers to a scene's first count steps, and requires that it began once.
func (c codex) results(cue string, count int) []string {
	c.t.Helper()
	apptest.Eventually(func() bool {
		latest, _ := c.model.played(cue)
		return len(latest.results) >= count
	})
	latest, begun := c.model.played(cue)
	if begun != 1 || len(latest.results) < count {
		c.t.Fatalf("scene %q began %d times, and has %d of %d results", cue, begun, len(latest.results), count)
	}
	return latest.results
}

func (c codex) wantText(what, got string, parts ...string) {
	c.t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			c.t.Errorf("%s lacks %q: %s", what, part, got)
		}
	}
}

// wantOwnSettings requires that we passed Codex nothing but its folder, our tools
// and the prompt, so that the user's sandbox, approvals and trust stand.
func (c codex) wantOwnSettings(session schemas.Session) {
	c.t.Helper()
	rest, ok := cutPrefix(session.Args, "--no-daemon", "-C", session.Cwd)
	for len(rest) > 1 && rest[0] == "-c" && strings.HasPrefix(rest[1], "mcp_servers.coordinate_agents.") {
		rest = rest[2:]
	}
	if !ok || !slices.Equal(rest, []string{"--", "{prompt}"}) {
		c.t.Errorf("Codex was started with more than it needs: %q", session.Args)
	}
}

func cutPrefix(list []string, prefix ...string) ([]string, bool) {
	if len(list) < len(prefix) || !slices.Equal(list[:len(prefix)], prefix) {
		return list, false
	}
	return list[len(prefix):], true
}

// wantNoProcess requires that nothing outlives the daemon. Codex clears the
// environment of its MCP servers, so any variable that names the test's folder counts.
func (c codex) wantNoProcess() {
	c.t.Helper()
	c.Do("daemon", "stop")
	var left []string
	if !apptest.Eventually(func() bool {
		left = nil
		paths, _ := filepath.Glob("/proc/[0-9]*")
		for _, path := range paths {
			pid, _ := strconv.Atoi(filepath.Base(path))
			if env, _ := os.ReadFile(path + "/environ"); strings.Contains(string(env), filepath.Dir(c.Home)+"/") && apptest.Alive(pid) {
				line, _ := os.ReadFile(path + "/cmdline")
				left = append(left, fmt.Sprintf("%d %s", pid, line))
			}
		}
		return left == nil
	}) {
		c.t.Errorf("processes are left: %q", left)
	}
}

func report(round int) step {
	return step{tool: "done", arguments: fmt.Sprintf(`{"round":%d,"commitAll":true,"summary":"Written as asked."}`, round)}
}
