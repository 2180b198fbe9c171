package adapters

import (
	"fmt"
	"slices"
	"strings"
)

// codexToolTimeoutSeconds leaves a report time for slow hooks, signing and checks.
const codexToolTimeoutSeconds = 3600

// codexStartTimeoutSeconds allows for a machine on which many agents start at once.
const codexStartTimeoutSeconds = 120

// codex runs Codex under the user's own sandbox, approval and trust settings.
func codex() *Adapter {
	return &Adapter{
		ID:             CodexID,
		DefaultCommand: "codex",
		UsesTools:      true,
		FullScreen:     true,
		SpinnerTitle:   true,
		BlockedTitle:   "Action Required",
		BusyText:       []string{"esc to interrupt"},
		Dialogs:        []string{"hooks need review", "would you like to make the following edits?", "sign in with chatgpt"},
		arguments:      codexArguments,
	}
}

func codexArguments(request LaunchRequest) []argument {
	configured := request.Agent.Args
	options, positional := configured, []string(nil)
	if at := slices.Index(configured, "--"); at >= 0 {
		options, positional = configured[:at], configured[at+1:]
	}
	// Codex takes one prompt, and only after "--" is any text safe there.
	options = slices.DeleteFunc(slices.Clone(options), func(arg string) bool { return arg == promptPlaceholder })
	args := templates(options...)
	// Codex's shared server would carry on with a turn after the session is closed.
	if !slices.Contains(options, "--no-daemon") {
		args = append(args, literals("--no-daemon")...)
	}
	args = append(args, literals("-C", request.Dir)...)
	for _, setting := range codexToolSettings(request.Tools) {
		args = append(args, literals("-c", setting)...)
	}
	if !holdsPrompt(options) && !holdsPrompt(positional) {
		positional = append(slices.Clone(positional), promptPlaceholder)
	}
	if len(positional) > 0 {
		args = append(append(args, literals("--")...), templates(positional...)...)
	}
	return args
}

func codexToolSettings(tools *ToolServer) []string {
	if tools == nil {
		return nil
	}
	var args, env []string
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
		fmt.Sprintf("%s.startup_timeout_sec=%d", server, codexStartTimeoutSeconds),
		fmt.Sprintf("%s.tool_timeout_sec=%d", server, codexToolTimeoutSeconds),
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
