package checks

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
)

// AgentEnvironment gives the caller's variables to an agent whose executable is program. Paths into
// another copy are moved, except to what only that copy has and the agent may need, such as a login.
func (s Site) AgentEnvironment(caller []string, program string) (env []string) {
	for _, entry := range caller {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case name == "_", leadsToCallersBuild(name) && s.MovePath(value) != value:
			continue
		case slices.Contains([]string{"CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME"}, name), strings.HasPrefix(name, "XDG_"):
			env = append(env, entry)
			continue
		}
		// Through these, an installer would write to the user's own environment.
		installs := strings.HasSuffix(name, "PATH") || name == "VIRTUAL_ENV" || name == "CONDA_PREFIX"
		parts := strings.Split(value, string(os.PathListSeparator))
		for i, part := range parts {
			moved := s.MovePath(part)
			if moved != part && part != filepath.Dir(program) && (installs || platform.Exists(moved) || !platform.Exists(part)) {
				parts[i] = moved
			}
		}
		env = append(env, name+"="+strings.Join(parts, string(os.PathListSeparator)))
	}
	return env
}
