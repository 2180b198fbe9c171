package schemas

// ReleaseWord is what a person types to authorize a release.
const ReleaseWord = "RELEASE_APPROVED"

// ReleaseID stands in for a subtask ID in the events about the checks of a landing.
const ReleaseID SubtaskID = "__release__"

// ReleaseState is how far a release has got.
type ReleaseState string

// The release states. A landing that fails leaves the release as it was before.
const (
	// ReleaseStateUnconfirmed is never stored. It is what a person is shown before giving the word.
	ReleaseStateUnconfirmed ReleaseState = "UNCONFIRMED"
	ReleaseStateAuthorized  ReleaseState = "AUTHORIZED"
	ReleaseStateLanding     ReleaseState = "LANDING"
	ReleaseStateLanded      ReleaseState = "LANDED"
)

// Values lists the release states.
func (ReleaseState) Values() []ReleaseState {
	return []ReleaseState{ReleaseStateUnconfirmed, ReleaseStateAuthorized, ReleaseStateLanding, ReleaseStateLanded}
}

// Release is a person's authorization of one approved commit, and what became of it.
type Release struct {
	TaskID       TaskID       `json:"taskId"`
	State        ReleaseState `json:"state"`
	Commit       Commit       `json:"commit"`
	AuthorizedBy string       `json:"authorizedBy"`
	AuthorizedAt Time         `json:"authorizedAt"`
	// Landing and Checks are those of the latest attempt, and LastError says why it failed.
	Landing   *Landing  `json:"landing"`
	Checks    *CheckRun `json:"checks,omitzero"`
	LastError *Error    `json:"lastError"`
	// Landed lists the attempts that succeeded, oldest first.
	Landed   []Landing `json:"landed"`
	LandedAt Time      `json:"landedAt,omitzero"`
	Next     Optional  `json:"next"`
	// Credentials are those that the work adds. Only "release approve" gives them, also when it lacks the word.
	Credentials []Credential `json:"credentials,omitempty"`
}

// Landing is the move of one local branch. From equals To where it held the work already.
type Landing struct {
	Branch string `json:"branch"`
	From   Commit `json:"from"`
	To     Commit `json:"to"`
	// Merged is true when the branch had moved, so that To is a merge.
	Merged bool `json:"merged"`
	// Squashed is true when To is one new commit on From, with the work's changes.
	Squashed bool `json:"squashed,omitzero"`
	// WithBase is true when To also brings commits from before the work, which no review covered.
	WithBase bool `json:"withBase,omitzero"`
	// ByHand is true when it is only a person's word that the branch holds the work.
	ByHand bool `json:"byHand,omitzero"`
}

// ReleaseApproved records a person's authorization of exactly one commit.
type ReleaseApproved struct {
	Commit Commit `json:"commit"`
}

// EventType implements Payload.
func (ReleaseApproved) EventType() string { return "RELEASE_APPROVED" }

// ReleaseLandingStarted is the intent to move a branch, once Checks have passed on its new commit.
type ReleaseLandingStarted struct {
	Landing
	Checks []string `json:"checks,omitempty"`
}

// EventType implements Payload.
func (ReleaseLandingStarted) EventType() string { return "RELEASE_LANDING_STARTED" }

// ReleaseLanded ends a ReleaseLandingStarted with the branch moved.
type ReleaseLanded struct {
	Landing
}

// EventType implements Payload.
func (ReleaseLanded) EventType() string { return "RELEASE_LANDED" }

// ReleaseLandingFailed ends a ReleaseLandingStarted with the branch where it was.
type ReleaseLandingFailed struct {
	Error *Error `json:"error"`
}

// EventType implements Payload.
func (ReleaseLandingFailed) EventType() string { return "RELEASE_LANDING_FAILED" }

// ReleaseRef names the work to release. There is no default.
type ReleaseRef struct {
	TaskID TaskID `json:"taskId" flag:"id" cli:"arg" help:"An approved task or graph."`
}

// ReleaseApproveInput authorizes a release.
type ReleaseApproveInput struct {
	ReleaseRef
	Confirm string `json:"confirm,omitzero" help:"RELEASE_APPROVED; without it, a terminal is asked for that word."`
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
