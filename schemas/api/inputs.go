package api

import (
	"cmp"

	"coordinate-agents/schemas"
)

// None is the input of an operation that takes no arguments.
type None struct{}

// TaskRef picks a task or graph.
type TaskRef struct {
	TaskID schemas.TaskID `json:"taskId,omitzero" flag:"id" cli:"arg" help:"ID (default: the latest one still open)."`
}

// ViewInput picks a task or graph, as it is or as it was.
type ViewInput struct {
	TaskRef
	Moment
}

// Moment picks a point in the journal.
type Moment struct {
	At *uint64 `json:"at,omitzero" help:"Show the view as it was after this event sequence."`
}

// Page picks part of a list.
type Page struct {
	Limit  *int   `json:"limit,omitzero" help:"Most entries to give (default 100)."`
	After  string `json:"after,omitzero" help:"Start after the entry with this ID."`
	Status string `json:"status,omitzero" help:"Only entries in this state."`
	Search string `json:"search,omitzero" help:"Only entries whose ID, title or agent has each of these words."`
}

// ListInput picks a page of a list, as it is or as it was.
type ListInput struct {
	Page
	Moment
}

// Watch bounds how long a call watches work that goes on regardless.
type Watch struct {
	SessionWaitMs *int `json:"sessionWaitMs,omitzero" help:"Stop watching after this many milliseconds; the work goes on."`
}

// WaitMs is 0 where no time is given.
func (w Watch) WaitMs() int { return *cmp.Or(w.SessionWaitMs, new(0)) }

// WaitInput picks a task or graph to wait for.
type WaitInput struct {
	TaskRef
	Timeout string `json:"timeout,omitzero" help:"Give up after this long, such as 90s or 2h (default 30m)."`
}

// TaskCreateInput describes a new task.
type TaskCreateInput struct {
	Title       string            `json:"title" flag:"title,task" cli:"words" help:"What the task is, in a line."`
	ID          schemas.TaskID    `json:"id,omitzero" help:"ID for the task, starting with task- (default: a random one)."`
	Spec        string            `json:"spec,omitzero" cli:"text" help:"What the implementer is to do."`
	Planner     schemas.AgentID   `json:"planner,omitzero" help:"Planning agent (default: the workflow's)."`
	Implementer schemas.AgentID   `json:"implementer,omitzero" help:"Implementing agent (default: the workflow's)."`
	Reviewer    schemas.AgentID   `json:"reviewer,omitzero" help:"Reviewing agent (default: the workflow's)."`
	Worktree    bool              `json:"worktree,omitzero" help:"Work in a worktree of its own, not in the checkout."`
	TimeLimit   schemas.TimeLimit `json:"timeLimit,omitzero" flag:"time-limit,timeout" help:"Fail a round that takes longer than this, such as 45m (default: the project's tasks.timeLimit)."`
}

// ResumeOptions say how resumed work differs from the last attempt.
type ResumeOptions struct {
	Fresh     bool              `json:"fresh,omitzero" help:"Begin a new conversation, instead of bringing the agent back with its history."`
	TimeLimit schemas.TimeLimit `json:"timeLimit,omitzero" help:"New time limit for each round, such as 2h, or none."`
}

// TaskResumeInput makes a task dispatchable again.
type TaskResumeInput struct {
	TaskRef
	ResumeOptions
}

// TaskDispatchInput hands a task to its implementer.
type TaskDispatchInput struct {
	TaskRef
	Spec          string `json:"spec,omitzero" cli:"text" help:"Replace the spec first."`
	ShareCheckout bool   `json:"shareCheckout,omitzero" help:"Start even though a terminal pair is at work in the checkout; its edits may be committed as the task's."`
	Watch
}

// Verdict is a reviewer's decision with its reasons.
type Verdict struct {
	Decision string `json:"decision" help:"REVIEW_APPROVED or CHANGES_REQUESTED."`
	Feedback string `json:"feedback,omitzero" flag:"feedback,reason" cli:"text" help:"What to change; needed with CHANGES_REQUESTED."`
}

// Remarks tie a review to what the reviewer saw.
type Remarks struct {
	Commit   string        `json:"commit,omitzero" help:"The commit that you read; the decision is refused if it is no longer the one under review."`
	Comments []LineComment `json:"comments,omitzero" cli:"json" help:"Changes asked for on lines of the diff, as JSON: [{\"path\": …, \"line\": …, \"body\": …}]."`
}

// LineComment is feedback on one line of a diff.
type LineComment struct {
	Path string `json:"path"`
	// Line counts from 1, in the file as it was before the work if Old is set.
	Line int    `json:"line"`
	Old  bool   `json:"old,omitzero"`
	Body string `json:"body"`
}

// DiffView narrows a diff.
type DiffView struct {
	Path     string `json:"path,omitzero" help:"Only this file."`
	MaxBytes *int   `json:"maxBytes,omitzero" help:"Cut the patch beyond this (default 1 MiB, at most 16 MiB)."`
	Moment
}

// TaskDiffInput picks the changes of a task or graph.
type TaskDiffInput struct {
	TaskRef
	DiffView
}

// TaskReviewInput decides on a task's current round.
type TaskReviewInput struct {
	TaskRef
	Verdict
	Remarks
	Evidence schemas.Raw `json:"evidence,omitzero" cli:"json" help:"A JSON object to keep with the decision."`
}

// TaskStopInput ends a task's work.
type TaskStopInput struct {
	TaskRef
	Reason string `json:"reason,omitzero" help:"Why, for the record."`
}

// TaskErrorInput marks a task as failed.
type TaskErrorInput struct {
	TaskStopInput
	ErrorCode schemas.Code `json:"errorCode,omitzero" help:"Upper-case code to record (default AGENT_RUNTIME_ERROR)."`
}

// ReportInput is an agent's claim that its assignment is complete.
type ReportInput struct {
	Summary    string         `json:"summary,omitzero" cli:"text" help:"What you did and how you checked it."`
	Commit     string         `json:"commit,omitzero" help:"The commit that holds the work (default HEAD)."`
	TaskID     schemas.TaskID `json:"taskId,omitzero" flag:"task" help:"The task that this report is for; refused unless it is the current one."`
	Round      int            `json:"round,omitzero" help:"The round that this report is for; refused unless it is the current one."`
	CommitAll  bool           `json:"commitAll,omitzero" help:"In a worktree: commit your uncommitted changes first. Use this if you cannot run git commit."`
	Paths      []string       `json:"paths,omitzero" flag:"path" help:"In the user's checkout: each file that you added, changed or deleted, from the top folder. Only these are committed."`
	Message    string         `json:"message,omitzero" cli:"text" help:"The message for the commit that is made for you (default: the title and your summary)."`
	AllowDirty bool           `json:"allowDirty,omitzero" help:"Accept uncommitted files that are not part of the work."`
	NoChanges  bool           `json:"noChanges,omitzero" help:"State that the assignment needed no new commit."`
	// AddIgnored stands in for "git add --force", which a sandbox may forbid.
	AddIgnored      []string `json:"addIgnored,omitzero" help:"Files of yours that Git ignores, to be committed all the same; in a worktree, folders too."`
	AllowMarkers    bool     `json:"allowMarkers,omitzero" help:"Accept conflict markers that belong in the work, as in a test's data."`
	AllowStash      bool     `json:"allowStash,omitzero" help:"Accept edits that are also in the user's stash, if you made them yourself or were told to take them."`
	AllowBrokenHook bool     `json:"allowBrokenHook,omitzero" help:"Commit without a hook that fails for a missing tool or a denied path; a refusal says when this applies."`
	ChangesTests    string   `json:"changesTests,omitzero" help:"Why the work changes what existing tests promise, as with a rename or new snapshots. Without it, your code has to pass the tests as they were."`
}

// FailInput is an agent giving up.
type FailInput struct {
	Reason string `json:"reason" cli:"text" help:"Why the assignment cannot be done."`
}

// SessionRef picks a session.
type SessionRef struct {
	SessionID schemas.SessionID `json:"sessionId" flag:"id" cli:"arg" help:"Session ID, or the ID of a single task for its session."`
}

// SessionViewInput picks a session, as it is or as it was.
type SessionViewInput struct {
	SessionRef
	Moment
}

// SessionOpenInput starts an agent in the checkout, or finds one that runs.
type SessionOpenInput struct {
	Agent         schemas.AgentID `json:"agent" cli:"arg" help:"The configured agent to start."`
	InitialPrompt string          `json:"initialPrompt,omitzero" cli:"text" help:"First thing to tell it."`
	Language      string          `json:"language,omitzero" help:"Value of the {lang} placeholder (default en)."`
}

// SessionInspectInput bounds the output that comes with a session.
type SessionInspectInput struct {
	SessionRef
	MaxLines *int `json:"maxLines,omitzero" help:"Most lines to give (default 100, at most 200)."`
	MaxBytes *int `json:"maxBytes,omitzero" help:"Most bytes to give (at most 32768)."`
	Moment
}

// SessionReadInput picks a page of a session's output.
type SessionReadInput struct {
	SessionInspectInput
	Cursor *int64 `json:"cursor,omitzero" help:"Read on from this byte; 0 is the start (default: the latest output)."`
	Screen bool   `json:"screen,omitzero" help:"Give the screen as a person would see it now, as plain text, instead of the log."`
}

// SessionAttachInput picks a live session to show in the caller's terminal.
type SessionAttachInput struct {
	Target    string            `json:"target,omitzero" flag:"id" cli:"arg" help:"A session, task or graph (default: the session that needs you, or the only one)."`
	SubtaskID schemas.SubtaskID `json:"subtaskId,omitzero" flag:"subtask" cli:"arg" help:"A subtask of that graph, or planner, resolver or reviewer."`
	ReadOnly  bool              `json:"readOnly,omitzero" help:"Only watch: no key reaches the agent, and its terminal keeps its size."`
	DetachKey string            `json:"detachKey,omitzero" help:"The key that detaches, such as ctrl-q (default ctrl-])."`
}

// SessionWriteInput types into a session.
type SessionWriteInput struct {
	SessionRef
	Input      string `json:"input" cli:"arg,text" help:"Text to type once the agent can take it."`
	Submit     *bool  `json:"submit,omitzero" help:"Press Enter afterwards (default true)."`
	Answer     bool   `json:"answer,omitzero" help:"Type at once as your own keystrokes, to answer a question on the screen."`
	QuestionID string `json:"questionId,omitzero" flag:"question" help:"The question that this answers, as the session's questionId; refused at any other. It implies --answer."`
}

// SessionCloseInput ends a session.
type SessionCloseInput struct {
	SessionRef
	Graceful *bool `json:"graceful,omitzero" help:"Send Ctrl-C first (default true)."`
	CloseTimeout
}

// CloseTimeout bounds an agent's time to exit by itself.
type CloseTimeout struct {
	TimeoutMs *int `json:"timeoutMs,omitzero" help:"Milliseconds that an agent gets to exit before it is killed (default 2000; 100 to 30000)."`
}
