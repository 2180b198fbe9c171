package adapters

import (
	"fmt"
	"slices"
	"strings"
)

// codexStartTimeoutSeconds allows for a machine on which many agents start at once.
const codexStartTimeoutSeconds = 120

// codex runs Codex under the user's own sandbox, approval and trust settings.
func codex() *Adapter {
	return &Adapter{
		ID:             CodexID,
		DefaultCommand: "codex",
		FullScreen:     true,
		SpinnerTitle:   true,
		BlockedTitle:   "Action Required",
		BusyText:       []string{"esc to interrupt"},
		Dialogs:        []string{"hooks need review", "would you like to make the following edits?", "sign in with chatgpt"},
		arguments:      codexArguments,
		long:           func(request LaunchRequest) string { return request.Prompt + markOf(request) },
		conversation:   codexConversation,
		usage:          codexUsage,
	}
}

func codexArguments(request LaunchRequest) []argument {
	options, operands := splitOptions(request.Agent.Args)
	args := templates(options...)
	// Codex's shared server would carry on with a turn after the session is closed.
	if !slices.Contains(options, "--no-daemon") {
		args = append(args, literals("--no-daemon")...)
	}
	args = append(args, literals("-C", request.Dir)...)
	for _, setting := range codexToolSettings(request.Tools) {
		args = append(args, literals("-c", setting)...)
	}
	if request.Resume != "" {
		// Options stay before the subcommand, where the user's are, so that Codex reads them as one list.
		return slices.Concat(args, literals("resume", request.Resume), afterOptions(operands))
	}
	return append(args, afterOptions(withPromptSuffix(operands, markOf(request)))...)
}

func codexToolSettings(tools *ToolServer) []string {
	if tools == nil {
		return nil
	}
	var args, env, offers []string
	for _, name := range tools.Offers {
		offers = append(offers, tomlString(name))
	}
	for _, arg := range tools.Args {
		args = append(args, tomlString(arg))
	}
	for _, entry := range tools.Env {
		key, value, _ := strings.Cut(entry, "=")
		env = append(env, tomlString(key)+"="+tomlString(value))
	}
	server := "mcp_servers." + tools.Name
	return []string{
		server + ".command=" + tomlString(tools.Command),
		server + ".args=[" + strings.Join(args, ",") + "]",
		server + ".env={" + strings.Join(env, ",") + "}",
		server + `.default_tools_approval_mode="approve"`,
		// The tools are a sandboxed agent's only way to report. Left to itself, Codex
		// keeps them out of the model's sight, and does not insist that they start.
		server + `.omit_tools_from=["deferred"]`,
		server + ".required=true",
		// These settings are laid over the user's entry of that name, which may be off or narrowed.
		server + ".enabled=true",
		server + ".enabled_tools=[" + strings.Join(offers, ",") + "]",
		fmt.Sprintf("%s.startup_timeout_sec=%d", server, codexStartTimeoutSeconds),
		fmt.Sprintf("%s.tool_timeout_sec=%d", server, toolTimeoutSeconds),
	}
}

// tomlString quotes s as a TOML basic string, which has fewer escapes than Go's.
func tomlString(s string) string {
	quoted := []byte{'"'}
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			quoted = append(quoted, '\\', byte(r))
		case r < ' ' || r == 0x7f:
			quoted = fmt.Appendf(quoted, `\u%04X`, r)
		default:
			quoted = append(quoted, string(r)...)
		}
	}
	return string(append(quoted, '"'))
}
