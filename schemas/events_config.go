package schemas

// ConfigChanged records the project configuration that is trusted from here on.
type ConfigChanged struct {
	// Source is "command", "file" for an edit by hand, "trust" or "import".
	Source string `json:"source"`
	// Config is redacted; Fingerprint digests the exact file.
	Config      ProjectConfig `json:"config"`
	Fingerprint string        `json:"fingerprint"`
}

// ConfigDistrusted records that the project configuration changed while an agent
// had the checkout.
type ConfigDistrusted struct{}

// UserConfigChanged records a command's change to the user's configuration.
type UserConfigChanged struct {
	Agent   AgentID      `json:"agent"`
	Command AgentCommand `json:"command"`
}

// UserSettingChanged records a command's change to the rest of the user's configuration.
type UserSettingChanged struct {
	Key string `json:"key"`
	// Value is redacted, and null where the setting was removed.
	Value Raw `json:"value"`
}

// RequestCompleted keeps the answer to a call whose request ID the user chose.
type RequestCompleted struct {
	ID     string `json:"id"`
	Result Raw    `json:"result,omitzero"`
	Error  *Error `json:"error,omitzero"`
}
