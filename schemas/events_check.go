package schemas

// ChecksRequested calls for the checks again, on a commit that has failed them.
type ChecksRequested struct {
	Names []string `json:"names"`
}

// EventType implements Payload.
func (ChecksRequested) EventType() string { return "CHECKS_REQUESTED" }

// ChecksStarted is the intent to run checks in a worktree that is made for them alone.
type ChecksStarted struct {
	Commit    Commit `json:"commit"`
	Directory string `json:"directory"`
}

// EventType implements Payload.
func (ChecksStarted) EventType() string { return "CHECKS_STARTED" }

// CheckFinished records how one check ended.
type CheckFinished struct {
	Commit Commit `json:"commit"`
	CheckResult
}

// EventType implements Payload.
func (CheckFinished) EventType() string { return "CHECK_FINISHED" }

// ChecksEnded ends a ChecksStarted, with its worktree gone.
type ChecksEnded struct {
	Directory string `json:"directory"`
	// State is PENDING where the daemon stopped first, and CANCELLED where the work did.
	State    CheckState  `json:"state"`
	Suspects []SubtaskID `json:"suspects,omitempty"`
}

// EventType implements Payload.
func (ChecksEnded) EventType() string { return "CHECKS_ENDED" }
