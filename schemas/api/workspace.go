package api

import "coordinate-agents/schemas"

// Workspace is two agents side by side: one clarifies, delegates and reviews, and the other implements.
type Workspace struct {
	ID       schemas.WorkspaceID     `json:"id"`
	Title    string                  `json:"title"`
	Status   schemas.WorkspaceStatus `json:"status"`
	Checkout string                  `json:"checkout"`
	// Sessions are the planner's and then the implementer's, as of the latest start.
	Sessions  []Session      `json:"sessions"`
	Starts    int            `json:"starts"`
	Language  string         `json:"language"`
	Error     *schemas.Error `json:"error"`
	CreatedAt schemas.Time   `json:"createdAt"`
	UpdatedAt schemas.Time   `json:"updatedAt"`
}

// WorkspaceRef picks a pair.
type WorkspaceRef struct {
	WorkspaceID schemas.WorkspaceID `json:"workspaceId" flag:"id" cli:"arg" help:"The pair's ID."`
}

// Sharing lets a pair into a checkout that is in use.
type Sharing struct {
	ShareCheckout bool `json:"shareCheckout,omitzero" flag:"share-checkout,force" help:"Start even though another pair or a task is at work in the checkout; their edits may collide."`
}

// WorkspaceCreateInput opens a pair.
type WorkspaceCreateInput struct {
	Title       string          `json:"title,omitzero" cli:"words" help:"A name for the pair."`
	Planner     schemas.AgentID `json:"planner,omitzero" help:"Agent that clarifies, delegates and reviews (default: the workflow's planner)."`
	Implementer schemas.AgentID `json:"implementer,omitzero" help:"Agent that implements and reports (default: the workflow's implementer)."`
	Language    string          `json:"language,omitzero" help:"Language of the role prompts: en (the default) or zh-CN."`
	Sharing
	Watch
}

// WorkspaceViewInput picks a pair, as it is or as it was.
type WorkspaceViewInput struct {
	WorkspaceRef
	Moment
}

// WorkspaceRestartInput gives a pair two fresh terminals.
type WorkspaceRestartInput struct {
	WorkspaceRef
	Sharing
	Watch
}

// WorkspaceCloseInput closes one pair, or all.
type WorkspaceCloseInput struct {
	WorkspaceID schemas.WorkspaceID `json:"workspaceId,omitzero" flag:"id" cli:"arg" help:"The pair's ID."`
	All         bool                `json:"all,omitzero" help:"Close every pair."`
}

// WorkspaceSendInput is a message for a pair's implementer.
type WorkspaceSendInput struct {
	WorkspaceRef
	Text string `json:"text" cli:"words,text" help:"What to tell the implementer. It is typed once that agent can take it."`
}

// WorkspaceReadInput picks a page of what a pair's implementer has printed.
type WorkspaceReadInput struct {
	WorkspaceRef
	Cursor *int64 `json:"cursor,omitzero" cli:"arg" help:"Read on from this nextCursor; 0 is the start (default: the latest output)."`
	WaitMs int    `json:"waitMs,omitzero" help:"First wait up to this long for the implementer to end its turn or to ask a question (at most 600000)."`
}

// WorkspaceResult is one pair.
type WorkspaceResult struct {
	Workspace Workspace `json:"workspace"`
}

// WorkspaceListResult is a page of pairs, newest first.
type WorkspaceListResult struct {
	Workspaces []Workspace `json:"workspaces"`
	Total      int         `json:"total"`
}

// WorkspaceCloseResult is the pairs that were closed. Workspace is the one that was named.
type WorkspaceCloseResult struct {
	Workspace  *Workspace  `json:"workspace,omitzero"`
	Workspaces []Workspace `json:"workspaces"`
}

// WorkspaceSendResult says how far a message got.
type WorkspaceSendResult struct {
	Workspace Workspace        `json:"workspace"`
	Delivery  schemas.Delivery `json:"delivery"`
	// NextCursor is where the implementer's answer begins.
	NextCursor int64 `json:"nextCursor"`
}

// WorkspaceReadResult is the implementer's output as plain text.
type WorkspaceReadResult struct {
	Output
	// Screen is what a person would see now.
	Screen string `json:"screen"`
	// FullScreen is true for an agent that paints its screen, whose output is therefore fragments of many frames.
	FullScreen bool    `json:"fullScreen"`
	Session    Session `json:"session"`
	// LogGone is true once the log of an ended session has been removed.
	LogGone bool `json:"logGone,omitzero"`
}
