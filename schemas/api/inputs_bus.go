package api

import "coordinate-agents/schemas"

// BusSendInput is a message to send.
type BusSendInput struct {
	From            schemas.AgentID `json:"from" help:"The sending agent."`
	To              schemas.AgentID `json:"to" help:"The receiving agent."`
	Type            string          `json:"type" help:"Any word, such as QUESTION. IMPLEMENTATION_DONE and IMPLEMENTATION_FAILED report on the work that the body's \"Task ID:\" line names."`
	Subject         string          `json:"subject" help:"The message, in a line."`
	Body            string          `json:"body,omitzero" cli:"text" help:"The message in full."`
	DedupeKey       string          `json:"dedupeKey,omitzero" help:"A second message between the same agents with this key is not sent."`
	RelatedCommit   string          `json:"relatedCommit,omitzero" help:"The commit that it is about (default for a report: the branch's tip)."`
	CommitAll       bool            `json:"commitAll,omitzero" help:"For a report from a worktree: commit the uncommitted changes first."`
	Paths           []string        `json:"paths,omitzero" flag:"path" help:"For a report from the checkout: each file to commit first, from the top folder."`
	CommitMessage   string          `json:"commitMessage,omitzero" help:"For a report: the message for the commit that --commit-all or --path makes."`
	AllowDirty      bool            `json:"allowDirty,omitzero" help:"For a report: accept uncommitted files that are not part of the work."`
	NoChanges       bool            `json:"noChanges,omitzero" help:"For a report: state that the assignment needed no new commit."`
	AddIgnored      []string        `json:"addIgnored,omitzero" help:"For a report: files that Git ignores, to be committed all the same; in a worktree, folders too."`
	AllowMarkers    bool            `json:"allowMarkers,omitzero" help:"For a report: accept conflict markers that belong in the work."`
	AllowBrokenHook bool            `json:"allowBrokenHook,omitzero" help:"For a report: commit without a hook that fails for a missing tool or a denied path."`
	ChangesTests    string          `json:"changesTests,omitzero" help:"For a report: why the work changes what existing tests promise."`
}

// BusWaitInput waits for an agent's next message.
type BusWaitInput struct {
	Agent          schemas.AgentID `json:"agent" cli:"arg" help:"The agent whose inbox it is."`
	TimeoutMinutes *float64        `json:"timeoutMinutes,omitzero" help:"Give up after this long (default 120; 0 looks once)."`
	LeaseSeconds   *float64        `json:"leaseSeconds,omitzero" help:"How long the message is yours before \"bus recover\" may take it back (default 14400)."`
	Peek           bool            `json:"peek,omitzero" help:"Leave the message in the inbox."`
	// PollSeconds is accepted for the Node program's scripts. Nothing polls.
	PollSeconds *float64 `json:"pollSeconds,omitzero" cli:"hidden"`
}

// BusCompleteInput finishes a message.
type BusCompleteInput struct {
	MessageID  schemas.MessageID `json:"messageId" flag:"message-id,message-path" cli:"arg" help:"The message that \"bus wait\" gave."`
	ClaimToken string            `json:"claimToken,omitzero" help:"Its lease's token: refuse if somebody else has claimed it since."`
}

// BusRecoverInput picks the claims to take back.
type BusRecoverInput struct {
	Agent             schemas.AgentID `json:"agent,omitzero" cli:"arg" help:"Only this agent's inbox."`
	StaleAfterSeconds *float64        `json:"staleAfterSeconds,omitzero" help:"Also take back claims this old whose lease still runs."`
}

// BusStateInput declares an agent's state.
type BusStateInput struct {
	Agent         schemas.AgentID `json:"agent" cli:"arg" help:"The agent."`
	State         string          `json:"state" cli:"arg" help:"IDLE, CLARIFYING, SPEC_READY, IMPLEMENTING, WAITING, REVIEWING, CHANGES_REQUESTED, APPROVED, RELEASING, STOPPED or ERROR."`
	Details       string          `json:"details,omitzero" cli:"text" help:"Why, or what about."`
	RelatedCommit string          `json:"relatedCommit,omitzero" help:"The commit that it is about."`
}

// BusListInput picks messages to look at.
type BusListInput struct {
	Agent schemas.AgentID `json:"agent,omitzero" cli:"arg" help:"Only this agent's inbox."`
	Page
	Moment
}

// BusCleanInput empties the bus.
type BusCleanInput struct {
	Confirm string `json:"confirm,omitzero" help:"The word DELETE_AGENT_BUS."`
}
