package adapters

import (
	"slices"
	"strings"

	"coordinate-agents/adapters/platform"
)

// Getenv returns key's value in env. The last entry wins, as it does for a child process.
func Getenv(env []string, key string) string { return platform.Getenv(env, key) }

// WithoutNestingMarkers copies env without the variables that agent CLIs set
// for their own children. Credentials and settings stay.
func WithoutNestingMarkers(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		switch key, _, _ := strings.Cut(entry, "="); key {
		case "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_CHILD_SESSION",
			"CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_EXECPATH", "CLAUDE_PID", "AI_AGENT",
			// These two would let an agent send messages to the one that dispatched it.
			"CLAUDE_CODE_MESSAGING_SOCKET", "CLAUDE_CODE_MESSAGING_TOKEN",
			"CODEX_TOOL_CALL_ID",
			"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_CI", "CODEX_INTERNAL_ORIGINATOR_OVERRIDE",
			"GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION",
			"ANTIGRAVITY_AGENT", "OPENCODE", "OPENCODE_PID":
			return true
		default:
			return strings.HasPrefix(key, "CODEX_SANDBOX")
		}
	})
}
