package adapters

import (
	"cmp"
	"os"
	"path/filepath"

	"coordinate-agents/schemas"
)

// openCode runs OpenCode's full-screen interface under the user's own permissions.
func openCode() *Adapter {
	return &Adapter{
		ID:               OpenCodeID,
		DefaultCommand:   "opencode",
		FullScreen:       true,
		TypesWholePrompt: true,
		arguments:        openCodeArguments,
		prepare:          prepareOpenCode,
		conversation:     openCodeConversation,
		read:             readOpenCode,
	}
}

// openCodeArguments leaves a session's prompt to be typed. OpenCode ignores --prompt
// in a conversation that goes on.
func openCodeArguments(request LaunchRequest) []argument {
	args := templates(request.Agent.Args...)
	switch {
	case holdsPrompt(request.Agent.Args) || continuesOpenCode(request.Agent.Args):
	case request.Resume != "":
		args = append(args, literals("--session="+request.Resume)...)
	case request.OneShot:
		args = append(args, templates("--prompt="+promptPlaceholder)...)
	}
	return args
}

// continuesOpenCode reports whether the user's arguments choose a conversation.
func continuesOpenCode(args []string) bool {
	return hasOption(args, "-c", "--continue", "-s", "--session")
}

// OpenCode lays what these variables give over the user's settings.
const (
	openCodeInlineVariable = "OPENCODE_CONFIG_CONTENT"
	openCodeFileVariable   = "OPENCODE_CONFIG"
)

// prepareOpenCode notes the opening, and adds our settings to the user's inline ones. Where
// those are more than plain JSON, it names a file instead. Where the user names a file too,
// it gives nothing, and the agent reads its brief and reports by command.
func prepareOpenCode(request LaunchRequest) ([]string, error) {
	if err := noteOpenCodeOpening(request); err != nil {
		return nil, err
	}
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
	tools := request.Tools
	if tools == nil {
		return withSetting(settings, "instructions", func(paths []string) any { return append(paths, request.PromptFile) })
	}
	server := openCodeServer{
		Type: "local", Command: append([]string{tools.Command}, tools.Args...), Environment: tools.variables(),
		Enabled: true, TimeoutMs: toolTimeoutSeconds * 1000,
	}
	return withSetting(settings, "mcp", func(servers map[string]schemas.Raw) any { return withMember(servers, tools.Name, server) })
}

type openCodeServer struct {
	Type        string            `json:"type"`
	Command     []string          `json:"command"`
	Environment map[string]string `json:"environment"`
	Enabled     bool              `json:"enabled"`
	TimeoutMs   int               `json:"timeout"`
}

// withSetting encodes settings with one of them, which may be absent, replaced by what extend makes of it.
func withSetting[T any](settings map[string]schemas.Raw, name string, extend func(T) any) ([]byte, error) {
	var users T
	if listed := settings[name]; listed != nil {
		if err := schemas.Unmarshal(listed, &users); err != nil {
			return nil, err
		}
	}
	return schemas.Marshal(withMember(settings, name, extend(users)))
}

func withMember(object map[string]schemas.Raw, name string, value any) map[string]any {
	members := map[string]any{}
	for key, member := range object {
		members[key] = member
	}
	members[name] = value
	return members
}
