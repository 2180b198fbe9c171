package schemas

// ChecksRequested calls for the checks again, on a commit that has failed them, or for those of a graph's base.
type ChecksRequested struct {
	Names []string `json:"names"`
}

// ChecksStarted is the intent to run checks in a worktree that is made for them alone.
type ChecksStarted struct {
	Commit    Commit `json:"commit"`
	Directory string `json:"directory"`
}

// CheckFinished records how one check ended.
type CheckFinished struct {
	Commit Commit `json:"commit"`
	CheckResult
}

// ChecksEnded ends a ChecksStarted, with its worktree gone.
type ChecksEnded struct {
	Directory string `json:"directory"`
	// State is PENDING where the daemon stopped first, and CANCELLED where the work did.
	State    CheckState  `json:"state"`
	Suspects []SubtaskID `json:"suspects,omitempty"`
}
