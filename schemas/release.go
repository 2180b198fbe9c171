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
	// TestChange is the ID of the change of the tests that the person has confirmed too.
	TestChange string `json:"testChange,omitzero"`
}

// ReleaseLandingStarted is the intent to move a branch, once Checks have passed on its new commit.
type ReleaseLandingStarted struct {
	Landing
	Checks []string `json:"checks,omitempty"`
}

// ReleaseLanded ends a ReleaseLandingStarted with the branch moved.
type ReleaseLanded struct {
	Landing
}

// ReleaseLandingFailed ends a ReleaseLandingStarted with the branch where it was.
type ReleaseLandingFailed struct {
	Error *Error `json:"error"`
}
