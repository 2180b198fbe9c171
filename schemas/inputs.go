package schemas

// LineComment is feedback on one line of a diff.
type LineComment struct {
	Path string `json:"path"`
	// Line counts from 1, in the file as it was before the work if Old is set.
	Line int    `json:"line"`
	Old  bool   `json:"old,omitzero"`
	Body string `json:"body"`
}

// Report is an agent's claim that its assignment is complete.
type Report struct {
	Summary    string   `json:"summary,omitzero" cli:"text" help:"What you did and how you checked it."`
	Commit     string   `json:"commit,omitzero" help:"The commit that holds the work (default HEAD)."`
	TaskID     TaskID   `json:"taskId,omitzero" flag:"task" help:"The task that this report is for; refused unless it is the current one."`
	Round      int      `json:"round,omitzero" help:"The round that this report is for; refused unless it is the current one."`
	CommitAll  bool     `json:"commitAll,omitzero" help:"In a worktree: commit your uncommitted changes first. Use this if you cannot run git commit."`
	Paths      []string `json:"paths,omitzero" flag:"path" help:"In the user's checkout: each file that you added, changed or deleted, from the top folder. Only these are committed."`
	Message    string   `json:"message,omitzero" cli:"text" help:"The message for the commit that is made for you (default: the title and your summary)."`
	AllowDirty bool     `json:"allowDirty,omitzero" help:"Accept uncommitted files that are not part of the work."`
	NoChanges  bool     `json:"noChanges,omitzero" help:"State that the assignment needed no new commit."`
	// AddIgnored stands in for "git add --force", which a sandbox may forbid.
	AddIgnored      []string `json:"addIgnored,omitzero" help:"Files of yours that Git ignores, to be committed all the same; in a worktree, folders too."`
	AllowMarkers    bool     `json:"allowMarkers,omitzero" help:"Accept conflict markers that belong in the work, as in a test's data."`
	AllowStash      bool     `json:"allowStash,omitzero" help:"Accept edits that are also in the user's stash, if you made them yourself or were told to take them."`
	AllowBrokenHook bool     `json:"allowBrokenHook,omitzero" help:"Commit without a hook that fails for a missing tool or a denied path; a refusal says when this applies."`
}
