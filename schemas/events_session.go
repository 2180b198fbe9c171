package schemas

// SessionRequested is the intent to start a host and its agent.
type SessionRequested struct {
	Adapter         string `json:"adapter"`
	Command         string `json:"command"`
	ResolvedCommand string `json:"resolvedCommand"`
	// Args are redacted, and hold "{prompt}" in place of the prompt.
	Args []string `json:"args"`
	Cwd  string   `json:"cwd"`
	// Launcher digests the executable and configured arguments; a session is
	// reused only while they stay the same.
	Launcher     string       `json:"launcher"`
	Host         HostHandle   `json:"host"`
	Conversation Conversation `json:"conversation,omitzero"`
	// Worker is set where the host is on another machine, which picks the command.
	Worker WorkerID `json:"worker,omitzero"`
}

// Conversation is how a session's history is found again in its agent's own records.
type Conversation struct {
	// Offered is the ID that the agent could give a new conversation.
	Offered string `json:"offered,omitzero"`
	// Resumed is the earlier conversation that it was told to go on with.
	Resumed string `json:"resumed,omitzero"`
}

// SessionStarted ends a SessionRequested with the agent running.
type SessionStarted struct {
	PID     int `json:"pid"`
	HostPID int `json:"hostPid"`
}

// SessionStateChanged records what the host read from the agent.
type SessionStateChanged struct {
	State      SessionState `json:"state"`
	NeedsInput bool         `json:"needsInput"`
	Question   string       `json:"question,omitzero"`
	TurnEnded  bool         `json:"turnEnded,omitzero"`
	// Asked is the host's number for the question. An older host gives none.
	Asked int `json:"asked,omitzero"`
	// AtPrompt is true if the turn has ended with the agent known to be at its own prompt.
	AtPrompt bool `json:"atPrompt,omitzero"`
	// LastWords is the end of the screen, where a turn has ended with an assignment open.
	LastWords string `json:"lastWords,omitzero"`
}

// SessionInputQueued is the intent to type into a session. The text is not kept.
type SessionInputQueued struct {
	ID    string `json:"id"`
	Bytes int    `json:"bytes"`
	// Prompt is true when the input hands over the session's assignment.
	Prompt bool `json:"prompt,omitzero"`
	// Answers is the ID of the question that the input settles, where the host is too old to check that.
	Answers string `json:"answers,omitzero"`
}

// SessionInputSettled ends a SessionInputQueued.
type SessionInputSettled struct {
	Delivery
}

// SessionCloseRequested is the intent to end a session and all that it started.
type SessionCloseRequested struct {
	Reason string `json:"reason"`
	// MidRound is true when the agent is cut off in its work, so that what it
	// leaves can be known only once it has ended.
	MidRound bool `json:"midRound,omitzero"`
	// Graceful lets the agent end by itself first. TimeoutMs is how long it may take, and 0 for the usual time.
	Graceful  bool `json:"graceful,omitzero"`
	TimeoutMs int  `json:"timeoutMs,omitzero"`
}

// SessionEnded records that the agent and its host are gone.
type SessionEnded struct {
	State    SessionState `json:"state"`
	ExitCode *int         `json:"exitCode"`
	Signal   *int         `json:"signal"`
	Error    string       `json:"error,omitzero"`
}

// TokensReported records what an agent's own records say of its conversation.
type TokensReported struct {
	Conversation string `json:"conversation"`
	// Total is the whole conversation's, and Added what is new since the last report on it.
	Total Tokens `json:"total"`
	Added Tokens `json:"added"`
}

// Tokens counts a model's use. Input includes CachedInput.
type Tokens struct {
	Input       int64 `json:"input"`
	CachedInput int64 `json:"cachedInput"`
	Output      int64 `json:"output"`
}
