package adapters

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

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

// OpenCode names its conversations itself, and a user may hold others in the same
// folder. Ours is known by its folder, its time and its first message.

const (
	// openCodeOpeningFile holds the digests of what the first message may be.
	openCodeOpeningFile   = "opencode-opening"
	openCodeCandidatesMax = 4
	openCodeAnswerMax     = 64 << 20
)

type openCodeSession struct {
	ID        string `json:"id"`
	Directory string `json:"directory"`
	CreatedMs int64  `json:"created"`
}

// noteOpenCodeOpening notes nothing where the user's arguments decide how the conversation opens.
func noteOpenCodeOpening(request LaunchRequest) error {
	if request.Prompt == "" || holdsPrompt(request.Agent.Args) || continuesOpenCode(request.Agent.Args) {
		return nil
	}
	digests := digestOfWords(request.Prompt) + "\n" + digestOfWords(cmp.Or(request.Pointer, request.Prompt)) + "\n"
	return os.WriteFile(filepath.Join(request.SessionDir, openCodeOpeningFile), []byte(digests), 0o600)
}

// digestOfWords keeps to letters and digits, since typing may change the rest.
func digestOfWords(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	sum := sha256.Sum256([]byte(strings.Join(words, " ")))
	return hex.EncodeToString(sum[:])
}

func openCodeConversation(ctx context.Context, past PastSession) string {
	openings, err := os.ReadFile(filepath.Join(past.SessionDir, openCodeOpeningFile))
	if err != nil {
		return ""
	}
	var sessions []openCodeSession
	if err := askOpenCode(ctx, past, &sessions, "session", "list", "--format=json", "--max-count=1000"); err != nil {
		return ""
	}
	if past.Resume != "" {
		if slices.ContainsFunc(sessions, func(s openCodeSession) bool { return s.ID == past.Resume }) {
			return past.Resume
		}
		return ""
	}
	dir, _ := filepath.EvalSymlinks(past.Dir)
	sessions = slices.DeleteFunc(sessions, func(s openCodeSession) bool {
		return s.Directory != past.Dir && s.Directory != dir || s.CreatedMs < past.StartedAt.UnixMilli()
	})
	slices.SortFunc(sessions, func(a, b openCodeSession) int { return cmp.Compare(a.CreatedMs, b.CreatedMs) })
	for _, session := range sessions[:min(len(sessions), openCodeCandidatesMax)] {
		if first := firstOpenCodeMessage(ctx, past, session.ID); first != "" && strings.Contains(string(openings), digestOfWords(first)) {
			return session.ID
		}
	}
	return ""
}

func firstOpenCodeMessage(ctx context.Context, past PastSession, id string) string {
	var exported struct {
		Messages []struct {
			Parts []struct {
				Text      string `json:"text"`
				Synthetic bool   `json:"synthetic"`
			} `json:"parts"`
		} `json:"messages"`
	}
	if askOpenCode(ctx, past, &exported, "export", id) != nil || len(exported.Messages) == 0 {
		return ""
	}
	for _, part := range exported.Messages[0].Parts {
		if part.Text != "" && !part.Synthetic {
			return part.Text
		}
	}
	return ""
}

// askOpenCode runs one of OpenCode's commands, without the user's plugins. The answer
// goes to a nameless file, since a program that exits at once may leave a pipe unfilled.
func askOpenCode(ctx context.Context, past PastSession, answer any, args ...string) error {
	file, err := os.CreateTemp(past.SessionDir, "answer-")
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Remove(file.Name()); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, past.Command, append(args, "--pure")...)
	cmd.Dir = past.Dir
	cmd.Env = append(slices.Clone(past.Env), "PWD="+past.Dir)
	cmd.Stdout = file
	if err := RunIsolated(cmd); err != nil {
		return err
	}
	data, err := io.ReadAll(io.NewSectionReader(file, 0, openCodeAnswerMax))
	if err != nil {
		return err
	}
	return schemas.Unmarshal(data, answer)
}
