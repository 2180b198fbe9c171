package adapters

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coordinate-agents/schemas"
)

func launch(t *testing.T, id string, request LaunchRequest, args ...string) Launch {
	t.Helper()
	adapter, err := Find(id)
	if err != nil {
		t.Fatal(err)
	}
	request.Agent.ID, request.Agent.Args, request.Dir = "worker", args, "/r/{agent}"
	return adapter.Launch(request)
}

func TestLaunch(t *testing.T) {
	const odd, pointer = "$$ $& {root} `x` \x1b[31m {prompt}", "Read the brief."
	long := strings.Repeat("x", 300<<10)
	for name, c := range map[string]struct {
		adapter, prompt, pointer string
		args, want               []string
		typed                    string
	}{
		"expands once":           {GenericID, odd, pointer, []string{"{root}:{agent}:{lang}", "-p={prompt}"}, []string{"/r/{agent}:worker:en", "-p=" + odd}, ""},
		"no place":               {GenericID, odd, pointer, nil, []string{}, pointer},
		"no place, no pointer":   {GenericID, odd, "", []string{"a"}, []string{"a"}, odd},
		"no prompt":              {GenericID, "", "", []string{"a", "{prompt}"}, []string{"a"}, ""},
		"too long":               {GenericID, long, pointer, []string{"{prompt}"}, []string{pointer}, ""},
		"NUL":                    {GenericID, "a\x00b", pointer, []string{"{prompt}"}, []string{pointer}, ""},
		"NUL, no pointer":        {GenericID, "a\x00b", "", []string{"{prompt}"}, []string{}, "a\x00b"},
		"like an option":         {GenericID, "- a", pointer, []string{"{prompt}"}, []string{pointer}, ""},
		"after the options":      {GenericID, "- a", pointer, []string{"--", "{prompt}"}, []string{"--", "- a"}, ""},
		"own dashes stay":        {GenericID, "", "", []string{"run", "--"}, []string{"run", "--"}, ""},
		"codex":                  {CodexID, "- a", pointer, []string{"-m", "x"}, []string{"-m", "x", "--no-daemon", "-C", "/r/{agent}", "--", pointer}, ""},
		"codex, placed":          {CodexID, "a", pointer, []string{"{prompt}", "--no-daemon"}, []string{"--no-daemon", "-C", "/r/{agent}", "--", "a"}, ""},
		"codex, no prompt":       {CodexID, "", "", nil, []string{"--no-daemon", "-C", "/r/{agent}"}, ""},
		"codex, too long":        {CodexID, long, "", nil, []string{"--no-daemon", "-C", "/r/{agent}"}, long},
		"antigravity":            {AntigravityID, odd, pointer, []string{"a"}, []string{"a", "--prompt-interactive", ""}, pointer},
		"antigravity, flag only": {AntigravityID, odd, "", []string{"--prompt-interactive"}, []string{"--prompt-interactive", ""}, odd},
		"antigravity, placed":    {AntigravityID, odd, pointer, []string{"--prompt-interactive", "{prompt}"}, []string{"--prompt-interactive", odd}, ""},
		"antigravity, no prompt": {AntigravityID, "", "", []string{"--prompt-interactive", "{prompt}"}, []string{"--prompt-interactive", ""}, ""},
	} {
		got := launch(t, c.adapter, LaunchRequest{Prompt: c.prompt, Pointer: c.pointer}, c.args...)
		if !slices.Equal(got.Args, c.want) || got.Typed != c.typed {
			t.Errorf("%s: %.80q, typed %.80q", name, got.Args, got.Typed)
		}
		if shown := strings.Join(got.ShownArgs, " "); len(got.ShownArgs) != len(got.Args) || c.prompt != "" && strings.Contains(shown, c.prompt+" ") || strings.Contains(shown, odd) {
			t.Errorf("%s shows %q", name, shown)
		}
	}
}

func TestAOneShotAntigravityIsPointedAtItsPrompt(t *testing.T) {
	const flag = "--prompt-interactive"
	for _, args := range [][]string{nil, {flag}, {flag, ""}} {
		for prompt, want := range map[string]string{"": "", "the spec": "see {root}"} {
			got := launch(t, AntigravityID, LaunchRequest{Prompt: prompt, Pointer: "see {root}", OneShot: true}, args...)
			if !slices.Equal(got.Args, []string{flag, want}) || got.Typed != "" {
				t.Errorf("%q gives %q, typed %q", args, got.Args, got.Typed)
			}
		}
	}
}

func TestNoBuiltInAdapterMakesThePromptAnArgument(t *testing.T) {
	for _, adapter := range Builtin() {
		for _, request := range []LaunchRequest{{}, {Pointer: "p"}, {Pointer: "p", Resume: "old"}, {Pointer: "p", PromptFile: "/f", OneShot: true}} {
			request.Prompt = "the spec"
			if got := adapter.Plan(request); strings.Contains(strings.Join(slices.Concat(got.Wrapper, got.Args), " "), request.Prompt) {
				t.Errorf("%s, for %+v: %q", adapter.ID, request, got.Args)
			}
		}
	}
}

func TestCodexGetsItsToolsAsTOML(t *testing.T) {
	tools := &ToolServer{Name: "bus", Command: "/甲 \"a\"\\\a{root}", Args: []string{"mcp", "--agent"}, Env: []string{"A=b=\n", "C="}, Offers: []string{"done"}}
	want := []string{
		"--no-daemon", "-C", "/r/{agent}",
		"-c", `mcp_servers.bus.command="/甲 \"a\"\\\u0007{root}"`,
		"-c", `mcp_servers.bus.args=["mcp","--agent"]`,
		"-c", `mcp_servers.bus.env={"A"="b=\u000A","C"=""}`,
		"-c", `mcp_servers.bus.default_tools_approval_mode="approve"`,
		"-c", `mcp_servers.bus.omit_tools_from=["deferred"]`,
		"-c", "mcp_servers.bus.required=true",
		"-c", "mcp_servers.bus.enabled=true",
		"-c", `mcp_servers.bus.enabled_tools=["done"]`,
		"-c", "mcp_servers.bus.startup_timeout_sec=120",
		"-c", "mcp_servers.bus.tool_timeout_sec=3600",
		"--", "{prompt}",
	}
	if diff := cmp.Diff(want, launch(t, CodexID, LaunchRequest{Prompt: "work", Pointer: "See the brief.", Tools: tools}).ShownArgs); diff != "" {
		t.Error(diff)
	}
}

func TestResolveTakesEachFieldFromTheStrongestSource(t *testing.T) {
	project := schemas.ProjectConfig{Agents: []schemas.AgentConfig{
		{ID: "default", Adapter: CodexID},
		{ID: "user", Adapter: CodexID, AgentCommand: schemas.AgentCommand{Args: []string{}}},
		{ID: "project", Adapter: GenericID, AgentCommand: schemas.AgentCommand{Command: "ours"}},
		{ID: "bare", Adapter: GenericID},
		{ID: "role", Adapter: CodexID, AgentCommand: schemas.AgentCommand{Args: []string{"--as={role}"}}},
		{ID: "strange", Adapter: "nope"},
	}}
	mine := schemas.AgentCommand{Command: "mine", Args: []string{"x"}}
	user := schemas.UserConfig{Agents: map[schemas.AgentID]schemas.AgentCommand{"user": mine, "project": mine, "absent": mine}}
	for id, want := range map[schemas.AgentID]string{
		"default": "codex adapter-default ", "user": "mine user ", "project": "ours project x",
		"bare": "INVALID_AGENT_CONFIG", "role": "INVALID_AGENT_CONFIG", "absent": "INVALID_AGENT_CONFIG", "strange": "INVALID_ADAPTER_CONFIG",
	} {
		agent, err := Resolve(project, user, id)
		got := agent.Command + " " + string(agent.CommandSource) + " " + strings.Join(agent.Args, ",")
		if err != nil {
			got = string(schemas.AsError(err).Code)
		}
		if got != want {
			t.Errorf("%s: %q, want %q", id, got, want)
		}
	}
}

func TestInfer(t *testing.T) {
	// The agent's name, its command, its arguments, and what they give.
	for _, c := range [][5]string{
		{"codex", "/x/wrapper", "", "codex", CodexID}, {"agy-proxy", "agy-proxy", "", "antigravity", AntigravityID},
		{"", "/bin/agy", "", "antigravity", AntigravityID}, {"second", "/bin/codex", "", "second", CodexID}, {"fake", "fake", "", "fake", GenericID},
		{"", "claude", "", "claude", ClaudeID}, {"claude", "/x/run-claude", "--model x", "claude", ClaudeID},
		{"claude", "/x/script", "", "claude", GenericID}, {"claude", "gemini", "", "claude", GeminiID},
		{"oc", "/bin/opencode", "", "oc", OpenCodeID}, {"claude", "claude", "-p {prompt}", "claude", GenericID},
		{"gemini", "gemini", "--acp", "gemini", ACPID}, {"oc", "opencode", "acp", "oc", ACPID}, {"codex", "codex-acp", "", "codex", ACPID},
	} {
		if id, adapter := Infer(schemas.AgentID(c[0]), c[1], strings.Fields(c[2])); string(id) != c[3] || adapter != c[4] {
			t.Errorf("%v gives %s, %s", c, id, adapter)
		}
	}
}

func TestNestingMarkersGoAndCredentialsStay(t *testing.T) {
	kept := []string{"CODEX_HOME=/h", "CLAUDE_CODE_OAUTH_TOKEN=t", "GEMINI_CLI_HOME=/g", "CODEX_HOME=/last"}
	env := append([]string{"CLAUDECODE=1", "CODEX_SANDBOX_NETWORK_DISABLED=1", "CODEX_THREAD_ID=1", "GEMINI_CLI=1", "CLAUDE_CODE_MESSAGING_TOKEN=t"}, kept...)
	if got := WithoutNestingMarkers(env); !slices.Equal(got, kept) || Getenv(got, "CODEX_HOME") != "/last" || env[0] != "CLAUDECODE=1" {
		t.Errorf("%q", got)
	}
}
