package api

import "coordinate-agents/schemas"

// Release is a person's authorization of one approved commit, and what became of it.
type Release struct {
	TaskID       schemas.TaskID       `json:"taskId"`
	State        schemas.ReleaseState `json:"state"`
	Commit       schemas.Commit       `json:"commit"`
	AuthorizedBy string               `json:"authorizedBy"`
	AuthorizedAt schemas.Time         `json:"authorizedAt"`
	// Landing and Checks are those of the latest attempt, and LastError says why it failed.
	Landing   *schemas.Landing  `json:"landing"`
	Checks    *schemas.CheckRun `json:"checks,omitzero"`
	LastError *schemas.Error    `json:"lastError"`
	// Landed lists the attempts that succeeded, oldest first.
	Landed   []schemas.Landing `json:"landed"`
	LandedAt schemas.Time      `json:"landedAt,omitzero"`
	Next     schemas.Optional  `json:"next"`
	// TestChange is one that has to be confirmed with the release, and Caveats are the job's.
	TestChange *schemas.TestChange `json:"testChange,omitzero"`
	Caveats    []string            `json:"caveats,omitempty"`
	// Credentials are those that the work adds. Only "release approve" gives them, also when it lacks the word.
	Credentials []schemas.Credential `json:"credentials,omitempty"`
}

// ReleaseRef names the work to release. There is no default.
type ReleaseRef struct {
	TaskID schemas.TaskID `json:"taskId" flag:"id" cli:"arg" help:"An approved task or graph."`
}

// ReleaseApproveInput authorizes a release.
type ReleaseApproveInput struct {
	ReleaseRef
	Confirm      string `json:"confirm,omitzero" help:"RELEASE_APPROVED; without it, a terminal is asked for that word."`
	ConfirmTests string `json:"confirmTests,omitzero" help:"The ID of the work's change of the tests, if it has one, to say that you have read it; without it, a terminal is asked."`
}

// ReleaseLandInput brings authorized work into a branch.
type ReleaseLandInput struct {
	ReleaseRef
	Into     string `json:"into,omitzero" help:"The local branch to move (default: the one that is checked out here)."`
	WithBase bool   `json:"withBase,omitzero" help:"Land even if the branch lacks commits that the work started from, which then come with it."`
	Squash   bool   `json:"squash,omitzero" help:"Land only the work's own changes, as one new commit. This also works after a rebase of the branch."`
	ByHand   bool   `json:"byHand,omitzero" help:"Move nothing, and record that you have brought the work into the branch yourself."`
}

// ReleaseResult is a release as it stands.
type ReleaseResult struct {
	Release Release `json:"release"`
	SharedChanges
}
