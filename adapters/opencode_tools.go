package adapters

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"

	"coordinate-agents/schemas"
)

// OpenCode lays what these variables give over the user's settings.
const (
	openCodeInlineVariable = "OPENCODE_CONFIG_CONTENT"
	openCodeFileVariable   = "OPENCODE_CONFIG"
)

// openCodeVariables adds our settings to the user's inline ones. Where those are
// more than plain JSON, it names a file instead. Where the user names a file too,
// it gives nothing, and the agent reads its brief and reports by command.
func openCodeVariables(request LaunchRequest) ([]string, error) {
	if request.Tools == nil && !request.onlyPointed() {
		return nil, nil
	}
	inline := cmp.Or(Getenv(request.Env, openCodeInlineVariable), "{}")
	if merged, err := withOpenCodeSettings(inline, request); err == nil {
		return []string{openCodeInlineVariable + "=" + string(merged)}, nil
	}
	if Getenv(request.Env, openCodeFileVariable) != "" {
		return nil, nil
	}
	alone, err := withOpenCodeSettings("{}", request)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(request.SessionDir, "opencode.json")
	return []string{openCodeFileVariable + "=" + path}, os.WriteFile(path, alone, 0o600)
}

// withOpenCodeSettings adds a session's tools, or a one-shot launch's prompt as instructions.
// It keeps the order inside every other setting, which decides among permissions.
func withOpenCodeSettings(inline string, request LaunchRequest) ([]byte, error) {
	var settings map[string]schemas.Raw
	if err := schemas.Unmarshal([]byte(inline), &settings); err != nil {
		return nil, err
	}
	if request.Tools == nil {
		return withOpenCodeInstructions(settings, request.PromptFile)
	}
	return withOpenCodeTools(settings, request.Tools)
}

func withOpenCodeInstructions(settings map[string]schemas.Raw, path string) ([]byte, error) {
	var paths []string
	if listed := settings["instructions"]; listed != nil {
		if err := schemas.Unmarshal(listed, &paths); err != nil {
			return nil, err
		}
	}
	all, err := schemas.Marshal(append(paths, path))
	if err != nil {
		return nil, err
	}
	return withMember(settings, "instructions", all)
}

func withOpenCodeTools(settings map[string]schemas.Raw, tools *ToolServer) ([]byte, error) {
	var servers map[string]schemas.Raw
	if listed := settings["mcp"]; listed != nil {
		if err := schemas.Unmarshal(listed, &servers); err != nil {
			return nil, err
		}
	}
	server, err := openCodeServer(tools)
	if err != nil {
		return nil, err
	}
	all, err := withMember(servers, tools.Name, server)
	if err != nil {
		return nil, err
	}
	return withMember(settings, "mcp", all)
}

func withMember(object map[string]schemas.Raw, name string, value schemas.Raw) (schemas.Raw, error) {
	members := map[string]schemas.Raw{}
	maps.Copy(members, object)
	members[name] = value
	return schemas.Marshal(members)
}

func openCodeServer(tools *ToolServer) (schemas.Raw, error) {
	return schemas.Marshal(struct {
		Type        string            `json:"type"`
		Command     []string          `json:"command"`
		Environment map[string]string `json:"environment"`
		Enabled     bool              `json:"enabled"`
		TimeoutMs   int               `json:"timeout"`
	}{"local", append([]string{tools.Command}, tools.Args...), tools.variables(), true, toolTimeoutSeconds * 1000})
}
