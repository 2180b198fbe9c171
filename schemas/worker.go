package schemas

// WorkerID names a machine that offers its agents to a coordinator.
type WorkerID string

// WorkerState says whether a worker is given work.
type WorkerState string

// The states of a worker.
const (
	WorkerStateActive WorkerState = "ACTIVE"
	// WorkerStateDraining finishes what it has, and then leaves.
	WorkerStateDraining WorkerState = "DRAINING"
	WorkerStateGone     WorkerState = "GONE"
)

// Values lists the states of a worker.
func (WorkerState) Values() []WorkerState {
	return []WorkerState{WorkerStateActive, WorkerStateDraining, WorkerStateGone}
}

// WorkerSlotsMax bounds what one worker offers.
const WorkerSlotsMax = 256

// WorkerJoined records what a worker offers, when it comes or when that changes.
type WorkerJoined struct {
	Worker WorkerID `json:"worker"`
	// Instance tells one worker's folder from another's that claims the same name.
	Instance string    `json:"instance"`
	Slots    int       `json:"slots"`
	Agents   []AgentID `json:"agents"`
}

// WorkerDraining records that a worker is to get no more work.
type WorkerDraining struct {
	Worker WorkerID `json:"worker"`
}

// WorkerLeft records that a worker has said goodbye, or fallen silent.
type WorkerLeft struct {
	Worker WorkerID `json:"worker"`
	Reason string   `json:"reason"`
}

// AttemptReturned records, once, what became of all that a worker sent back for one session.
type AttemptReturned struct {
	Commit   Commit `json:"commit"`
	Accepted bool   `json:"accepted"`
	// Refusal says why a report does not count, and SavedRef keeps a commit that no branch has.
	Refusal  string `json:"refusal,omitzero"`
	SavedRef string `json:"savedRef,omitzero"`
}

// Hosting marks, in a worker's own journal, a task that is a coordinator's attempt.
type Hosting struct {
	// Journal is the coordinator's name, and Attempt its session.
	Journal     string    `json:"journal"`
	Attempt     SessionID `json:"attempt"`
	StartCommit Commit    `json:"startCommit"`
	// Head is where the branch begins. What it has beyond StartCommit counts as this round's.
	Head Commit `json:"head"`
}

// HostingEnded records, in a worker's own journal, that the coordinator has all that came of a task.
type HostingEnded struct{}
