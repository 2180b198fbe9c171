package schemas

// TaskCreated begins a single task.
type TaskCreated struct {
	Title       string  `json:"title"`
	Spec        string  `json:"spec"`
	Planner     AgentID `json:"planner"`
	Implementer AgentID `json:"implementer"`
	Reviewer    AgentID `json:"reviewer"`
	// Checkout is the working tree that the task was created from.
	Checkout  string    `json:"checkout"`
	Isolated  bool      `json:"isolated,omitzero"`
	TimeLimit TimeLimit `json:"timeLimit,omitzero"`
	Hosting   *Hosting  `json:"hosting,omitzero"`
}

// TaskReviewed records a decision on a task's current round.
type TaskReviewed struct {
	Decision Decision `json:"decision"`
	Feedback string   `json:"feedback"`
	Commit   Commit   `json:"commit"`
	Round    int      `json:"round"`
	Evidence Raw      `json:"evidence,omitzero"`
}

// WorkDispatched opens an assignment: the intent to have the event's session
// implement one round.
type WorkDispatched struct {
	Round int `json:"round"`
	// Spec is set when the dispatch replaces it.
	Spec            string   `json:"spec,omitzero"`
	Agent           AgentRef `json:"agent"`
	ResolvedCommand string   `json:"resolvedCommand"`
	Directory       string   `json:"directory"`
	Reused          bool     `json:"reused"`
	// Worker is set where the agent runs on another machine.
	Worker    WorkerID  `json:"worker,omitzero"`
	TimeLimit TimeLimit `json:"timeLimit,omitzero"`
}

// WorkPrepared fixes the commits that a report is checked against.
type WorkPrepared struct {
	StartCommit Commit `json:"startCommit"`
	BaseCommit  Commit `json:"baseCommit"`
	// Branch is empty on a detached HEAD.
	Branch string `json:"branch"`
	// UserChanges were uncommitted in the checkout before the agent began.
	UserChanges Changes `json:"userChanges,omitzero"`
	// LeftPaths were uncommitted in the worktree, from an earlier round.
	LeftPaths []string `json:"leftPaths,omitempty"`
}

// Changes maps each uncommitted path to a stamp that differs once the file does.
type Changes struct {
	Stamps map[GitPath]string `json:"stamps,omitempty"`
	// Ignored are the files and folders (ending in a slash) that Git ignored
	// then. They stay the user's if the agent changes the rules.
	Ignored []string `json:"ignored,omitempty"`
	// Overflow is true when there were over PathsMax, and none is listed.
	Overflow bool `json:"overflow,omitzero"`
}

// WorkWithdrawn takes back a dispatch that provably never reached an agent.
type WorkWithdrawn struct {
	Reason string `json:"reason"`
}

// WorkRerouted moves an assignment to the event's session, a new one, because
// the session that it was to reuse ended before being told of it.
type WorkRerouted struct{}

// CommitRequested is the intent to commit on an agent's behalf.
type CommitRequested struct {
	Report Report `json:"report"`
}

// Report is an agent's claim that its assignment is complete. api.ReportInput says what each field means.
type Report struct {
	Summary         string   `json:"summary,omitzero"`
	Commit          string   `json:"commit,omitzero"`
	TaskID          TaskID   `json:"taskId,omitzero"`
	Round           int      `json:"round,omitzero"`
	CommitAll       bool     `json:"commitAll,omitzero"`
	Paths           []string `json:"paths,omitzero"`
	Message         string   `json:"message,omitzero"`
	AllowDirty      bool     `json:"allowDirty,omitzero"`
	NoChanges       bool     `json:"noChanges,omitzero"`
	AddIgnored      []string `json:"addIgnored,omitzero"`
	AllowMarkers    bool     `json:"allowMarkers,omitzero"`
	AllowStash      bool     `json:"allowStash,omitzero"`
	AllowBrokenHook bool     `json:"allowBrokenHook,omitzero"`
	ChangesTests    string   `json:"changesTests,omitzero"`
}

// CommitRefused ends a CommitRequested that gave no accepted report.
type CommitRefused struct {
	Error *Error `json:"error"`
}

// ImplementationDone records a report whose commit Git confirmed.
type ImplementationDone struct {
	Round       int    `json:"round"`
	Commit      Commit `json:"commit"`
	StartCommit Commit `json:"startCommit"`
	Summary     string `json:"summary"`
	Verified
	ScopeAudit *ScopeAudit `json:"scopeAudit,omitzero"`
	// Checks have to pass on the commit before the work counts as succeeded.
	Checks []string `json:"checks,omitempty"`
}

// WorkFailed ends a round without an accepted report.
type WorkFailed struct {
	Error      *Error      `json:"error"`
	ScopeAudit *ScopeAudit `json:"scopeAudit,omitzero"`
}

// WorkStopped ends work at a person's request.
type WorkStopped struct {
	Reason string `json:"reason"`
}

// WorkLeft records what an agent left behind in a round that it did not complete.
type WorkLeft struct {
	// Commit is the branch's tip, if the agent moved it.
	Commit Commit `json:"commit,omitzero"`
	// Changes are the agent's uncommitted ones, for a task in the checkout.
	Changes Changes `json:"changes,omitzero"`
}

// WorkRecovered settles interrupted or unreported work as failed.
type WorkRecovered struct{}

// WorkResumed makes work dispatchable again.
type WorkResumed struct {
	Round int `json:"round"`
	// Feedback, if set, is what the next round is to mend.
	Feedback string `json:"feedback,omitzero"`
	// Reviewed puts before Feedback what the graph's latest review asks of the subtask, which is stored only there.
	Reviewed bool `json:"reviewed,omitzero"`
	// Merge, if set, is merged into the branch first: the integration that failed
	// its checks, or the resolution of a conflict.
	Merge Commit `json:"merge,omitzero"`
	// Fresh begins a new conversation, and TimeLimit replaces the limit of each round.
	Fresh     bool      `json:"fresh,omitzero"`
	TimeLimit TimeLimit `json:"timeLimit,omitzero"`
}

// WorkReminded records the one reminder that an agent gets for ending its turn without a report.
type WorkReminded struct {
	Round int `json:"round"`
}
