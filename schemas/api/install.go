package api

import "coordinate-agents/schemas"

// Assistants picks the programs that use our skills and tools, and says where they keep their files.
type Assistants struct {
	Codex       bool `json:"codex,omitzero" help:"For Codex."`
	Claude      bool `json:"claude,omitzero" help:"For Claude Code."`
	Gemini      bool `json:"gemini,omitzero" help:"For Gemini CLI."`
	Antigravity bool `json:"antigravity,omitzero" help:"For Antigravity."`

	CodexHome       schemas.Path `json:"codexHome,omitzero" help:"Codex's folder (default: $CODEX_HOME, or ~/.codex)."`
	ClaudeHome      schemas.Path `json:"claudeHome,omitzero" help:"Claude Code's folder (default: $CLAUDE_CONFIG_DIR, or ~/.claude)."`
	GeminiHome      schemas.Path `json:"geminiHome,omitzero" help:"Gemini CLI's folder (default: $GEMINI_CLI_HOME/.gemini, or ~/.gemini)."`
	AntigravityHome schemas.Path `json:"antigravityHome,omitzero" help:"Antigravity's folder (default: $GEMINI_HOME, or ~/.gemini)."`

	CodexHomeBase64       string `json:"codexHomeBase64,omitzero" cli:"hidden" help:"codexHome, in base64url."`
	ClaudeHomeBase64      string `json:"claudeHomeBase64,omitzero" cli:"hidden" help:"claudeHome, in base64url."`
	GeminiHomeBase64      string `json:"geminiHomeBase64,omitzero" cli:"hidden" help:"geminiHome, in base64url."`
	AntigravityHomeBase64 string `json:"antigravityHomeBase64,omitzero" cli:"hidden" help:"antigravityHome, in base64url."`
}

// InstallInput is what install, update and uninstall take.
type InstallInput struct {
	Assistants
	Force bool `json:"force,omitzero" help:"Also replace or remove a skill or entry that was edited, or is somebody else's. A backup is kept."`
}

// DoctorInput picks the assistants whose installation must be sound. By default, those that have one are checked.
type DoctorInput struct {
	Assistants
	Force bool `json:"force,omitzero" cli:"hidden" help:"Ignored, so that a script can pass the flags of install."`
}

// InstallResult is what was done, for each assistant.
type InstallResult struct {
	Version    string             `json:"version"`
	Assistants []AssistantChanges `json:"assistants"`
}

// AssistantChanges is what was done for one assistant.
type AssistantChanges struct {
	ID    string        `json:"id"`
	Name  string        `json:"name"`
	Home  string        `json:"home"`
	Items []InstallItem `json:"items"`
}

// InstallItem is one skill, or the MCP entry.
type InstallItem struct {
	// Kind is "skill" or "mcp".
	Kind   string        `json:"kind"`
	Name   string        `json:"name"`
	Path   string        `json:"path"`
	Action InstallAction `json:"action"`
	// Reason says why it was kept or backed up.
	Reason string `json:"reason,omitzero"`
	Backup string `json:"backup,omitzero"`
}

// InstallAction is what became of an item.
type InstallAction string

// The actions.
const (
	InstallAdded     InstallAction = "added"
	InstallUpdated   InstallAction = "updated"
	InstallRemoved   InstallAction = "removed"
	InstallUnchanged InstallAction = "unchanged"
	// InstallKept is an item that was left alone, as it is not ours to change.
	InstallKept InstallAction = "kept"
)

// Values lists the actions.
func (InstallAction) Values() []InstallAction {
	return []InstallAction{InstallAdded, InstallUpdated, InstallRemoved, InstallUnchanged, InstallKept}
}
