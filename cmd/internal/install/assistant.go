package install

import (
	"cmp"
	"encoding/base64"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/skills"
)

const programName = "coordinate-agents"

// assistant is where one program keeps its skills and its MCP servers.
type assistant struct {
	id, name string
	// home holds its skills folder, and our receipt and backups.
	home, settings string
	format         format
	// entry is the MCP entry that runs program, given the rest of the settings.
	entry func(program string, settings tree) entry
	// expected is true if install picks it unasked.
	expected bool
	// flagged and placed are true if its flag, or its folder, was given.
	flagged, placed bool
	// nodeSkills is another folder in which the Node program may have left its skill.
	nodeSkills string
}

// entry is how an assistant starts our server.
type entry struct {
	Type           string   `json:"type,omitzero" toml:"-"`
	Command        string   `json:"command" toml:"command"`
	Args           []string `json:"args" toml:"args"`
	StartupSeconds int      `json:"startup_timeout_sec,omitzero" toml:"startup_timeout_sec"`
	ToolSeconds    int      `json:"tool_timeout_sec,omitzero" toml:"tool_timeout_sec"`
	Variables      []string `json:"env_vars,omitzero" toml:"env_vars"`
}

func plainEntry(program string, _ tree) entry { return entry{Command: program, Args: []string{"mcp"}} }

func claudeEntry(program string, _ tree) entry {
	return entry{Type: "stdio", Command: program, Args: []string{"mcp"}}
}

// codexEntry has the plugin's time limits and variables. Codex gives a server only
// the variables that are named, and the agents that it starts inherit no others, so
// the keys of the user's own model providers are named too.
func codexEntry(program string, settings tree) entry {
	var plugin struct {
		Servers map[string]entry `json:"mcpServers"`
	}
	_ = schemas.Unmarshal([]byte(skills.CodexServers), &plugin)
	e := plugin.Servers[prompt.ToolServerName]
	e.Command, e.Args = program, []string{"mcp"}
	providers := settings.table("model_providers")
	for _, id := range slices.Sorted(maps.Keys(providers)) {
		if key, _ := providers.table(id)["env_key"].(string); key != "" && !slices.Contains(e.Variables, key) {
			e.Variables = append(e.Variables, key)
		}
	}
	return e
}

// surroundings are the caller's environment, and the folder that relative paths start from.
type surroundings struct {
	env []string
	dir string
}

func (s surroundings) userHome() string {
	return s.absolute(cmp.Or(adapters.Getenv(s.env, "COORDINATE_AGENTS_HOME"), adapters.Getenv(s.env, "HOME")))
}

func (s surroundings) absolute(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.dir, path)
}

func (s surroundings) variable(name string) string { return s.absolute(adapters.Getenv(s.env, name)) }

func (s surroundings) locate(command string) (string, error) {
	return adapters.Locate(api.Agent{AgentRef: schemas.AgentRef{Command: command}}, s.env, s.dir)
}

func (s surroundings) hasCommand(command string) bool {
	_, err := s.locate(command)
	return err == nil
}

// within is filepath.Join, but gives nothing for a folder that is not known.
func within(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// assistants describes all four. One whose folder cannot be told has no home.
func (s surroundings) assistants(in api.Assistants) ([]assistant, error) {
	var fault error
	given := func(id string, path schemas.Path, encoded string) string {
		decoded, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(encoded, "="))
		if err != nil {
			fault = schemas.Errorf(schemas.CodeInvalidArgument, "--%s-home-base64 is not base64url", id).WithHint("give the folder with --%s-home", id)
		}
		return s.absolute(cmp.Or(string(decoded), string(path)))
	}
	user := s.userHome()

	dir := given("codex", in.CodexHome, in.CodexHomeBase64)
	codex := assistant{id: "codex", name: "Codex", format: tomlFormat{}, entry: codexEntry, flagged: in.Codex, placed: dir != "", expected: true}
	codex.home = cmp.Or(dir, s.variable("CODEX_HOME"), within(user, ".codex"))
	codex.settings = within(codex.home, "config.toml")

	dir = given("claude", in.ClaudeHome, in.ClaudeHomeBase64)
	claude := assistant{id: "claude", name: "Claude Code", format: jsonFormat{}, entry: claudeEntry, flagged: in.Claude, placed: dir != ""}
	claude.home = cmp.Or(dir, s.variable("CLAUDE_CONFIG_DIR"), within(user, ".claude"))
	// Claude Code keeps this file beside its folder, unless that was moved.
	claude.settings = within(claude.home, ".claude.json")
	if claude.home == within(user, ".claude") && s.variable("CLAUDE_CONFIG_DIR") == "" {
		claude.settings = within(user, ".claude.json")
	}
	claude.expected = platform.Exists(claude.home) || platform.Exists(claude.settings) || s.hasCommand("claude")

	dir = given("gemini", in.GeminiHome, in.GeminiHomeBase64)
	gemini := assistant{id: "gemini", name: "Gemini CLI", format: jsonFormat{}, entry: plainEntry, flagged: in.Gemini, placed: dir != ""}
	gemini.home = cmp.Or(dir, within(cmp.Or(s.variable("GEMINI_CLI_HOME"), user), ".gemini"))
	gemini.settings = within(gemini.home, "settings.json")
	// Its folder proves nothing, as Antigravity shares it.
	gemini.expected = platform.Exists(gemini.settings) || s.hasCommand("gemini")

	dir = given("antigravity", in.AntigravityHome, in.AntigravityHomeBase64)
	antigravity := assistant{id: "antigravity", name: "Antigravity", format: jsonFormat{}, entry: plainEntry, flagged: in.Antigravity, placed: dir != "", expected: true}
	dir = cmp.Or(dir, s.variable("GEMINI_HOME"), within(user, ".gemini"))
	antigravity.home, antigravity.nodeSkills = within(dir, "config"), within(dir, "skills")
	antigravity.settings = within(antigravity.home, "mcp_config.json")

	return []assistant{codex, claude, gemini, antigravity}, fault
}

// choose picks the assistants whose flags were given, or else those whose folders
// were, or else those that byDefault accepts.
func (s surroundings) choose(in api.Assistants, byDefault func(assistant) bool) (chosen []assistant, err error) {
	all, err := s.assistants(in)
	if err != nil {
		return nil, err
	}
	accepts := byDefault
	for _, naming := range []func(assistant) bool{func(a assistant) bool { return a.placed }, func(a assistant) bool { return a.flagged }} {
		if slices.ContainsFunc(all, naming) {
			accepts = naming
		}
	}
	for _, a := range all {
		if !accepts(a) {
			continue
		}
		if a.home == "" {
			return nil, schemas.Errorf(schemas.CodeInvalidArgument, "%s's folder is not known, as HOME is not set", a.name).WithHint("set HOME, or give --%s-home", a.id)
		}
		chosen = append(chosen, a)
	}
	return chosen, nil
}

// installed reports whether this program, or the Node program, has installed into a.
func (a assistant) installed() bool {
	byNode := isNodeSkill(within(a.skillsDir(), programName)) || isNodeSkill(within(a.nodeSkills, programName))
	return platform.Exists(within(a.home, receiptName)) || byNode && a.expected
}

func (a assistant) skillsDir() string { return within(a.home, "skills") }

// hasPlugin reports whether the assistant has our plugin, which its own commands manage.
func (a assistant) hasPlugin() bool {
	const plugin = programName + "@" + programName
	switch a.id {
	case "codex":
		file, _ := readSettings(a.settings, a.format)
		// A plugin of this name without our server is the Node program's.
		servers, _ := fs.Glob(os.DirFS(a.home), "plugins/cache/"+programName+"/"+programName+"/*/serve.sh")
		return servers != nil && file.tree.table("plugins").table(plugin)["enabled"] == true
	case "claude":
		file, _ := readSettings(within(a.home, "settings.json"), a.format)
		return file.tree.table("enabledPlugins")[plugin] == true
	default:
		return a.id == "gemini" && platform.Exists(within(a.home, "extensions/"+programName))
	}
}
