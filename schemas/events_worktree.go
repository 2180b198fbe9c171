package schemas

// WorktreeRequested is the intent to make a worktree.
type WorktreeRequested struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	// SaveTipTo is the ref that takes the branch's tip, where the branch is to be moved.
	SaveTipTo string `json:"saveTipTo,omitzero"`
}

// WorktreeCreated ends a WorktreeRequested with the files checked out.
type WorktreeCreated struct {
	// HookNotRun says why the post-checkout hook could not run.
	HookNotRun string `json:"hookNotRun,omitzero"`
}

// WorktreeAbandoned ends a WorktreeRequested with nothing left of it.
type WorktreeAbandoned struct{}

// WorktreeRemovalRequested is the intent to remove a worktree.
type WorktreeRemovalRequested struct {
	// SaveTo is the ref that takes whatever is uncommitted. It is empty if a person has asked to drop that.
	SaveTo string `json:"saveTo"`
}

// WorktreeRemoved ends a WorktreeRemovalRequested. The branch stays.
type WorktreeRemoved struct {
	SavedRef string `json:"savedRef,omitzero"`
}

// WorktreeKept ends a WorktreeRemovalRequested that was refused or failed.
type WorktreeKept struct {
	Error *Error `json:"error"`
}

// SavedWorkDropped says that a person has asked for a ref of saved work to be deleted.
type SavedWorkDropped struct {
	Ref string `json:"ref"`
}

// WorktreeSetupStarted is the intent to run the set-up command in a worktree that is being made.
type WorktreeSetupStarted struct {
	// Command is redacted.
	Command []string `json:"command"`
}

// WorktreeSetupEnded ends a WorktreeSetupStarted. After a crash, the WorktreeAbandoned does.
type WorktreeSetupEnded struct {
	CheckResult
	// Stopped is true when it was cut short along with its work, which is no failure of its own.
	Stopped bool `json:"stopped,omitzero"`
}

// RepositoryMoved records that the repository is not where earlier events have it.
type RepositoryMoved struct {
	// Copied is true if the original is still in use.
	Copied bool `json:"copied,omitzero"`
	// Paths gives, for the path of a checkout or a worktree, the one that takes its place.
	Paths map[string]string `json:"paths"`
}
