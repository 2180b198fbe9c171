package schemas

// BusAdapter is the adapter of an agent that is never started: it takes its
// assignments from its inbox, and reports on the bus.
const BusAdapter = "bus"

// MessageID names a message on the bus.
type MessageID string

// The types of message that the program itself sends or acts on. Any other is just mail.
const (
	MessageImplement = "IMPLEMENT"
	MessageDone      = "IMPLEMENTATION_DONE"
	MessageFailed    = "IMPLEMENTATION_FAILED"
)

// MessageStage is how far a message has got.
type MessageStage string

// The stages.
const (
	StageNew        MessageStage = "new"
	StageProcessing MessageStage = "processing"
	StageProcessed  MessageStage = "processed"
)

// Values lists the stages.
func (MessageStage) Values() []MessageStage {
	return []MessageStage{StageNew, StageProcessing, StageProcessed}
}

// Letter is a message as its sender wrote it.
type Letter struct {
	From          AgentID `json:"from"`
	To            AgentID `json:"to"`
	Type          string  `json:"type"`
	Subject       string  `json:"subject"`
	Body          string  `json:"body"`
	RelatedCommit string  `json:"relatedCommit,omitzero"`
	DedupeKey     string  `json:"dedupeKey,omitzero"`
}

// Lease is one consumer's hold on a message.
type Lease struct {
	Token     string `json:"token"`
	ClaimedAt Time   `json:"claimedAt"`
	ExpiresAt Time   `json:"expiresAt"`
}

// BusState is what an agent is doing, as the bus knows it.
type BusState string

// The agent states that the program sets or acts on.
const (
	BusIdle         BusState = "IDLE"
	BusImplementing BusState = "IMPLEMENTING"
	BusReviewing    BusState = "REVIEWING"
	BusRework       BusState = "CHANGES_REQUESTED"
	BusApproved     BusState = "APPROVED"
	BusStopped      BusState = "STOPPED"
	BusError        BusState = "ERROR"
)

// Values lists the agent states.
func (BusState) Values() []BusState {
	return []BusState{
		BusIdle, "CLARIFYING", "SPEC_READY", BusImplementing, "WAITING", BusReviewing, BusRework, BusApproved, "RELEASING", BusStopped, BusError,
	}
}

// AgentRecord is an agent's latest state. Its field names are those of the Node program.
type AgentRecord struct {
	Agent         AgentID  `json:"agent"`
	State         BusState `json:"state"`
	Details       string   `json:"details"`
	RelatedCommit string   `json:"related_commit"`
	UpdatedAt     Time     `json:"updated_at"`
	// TaskID and SubtaskID are set where the state follows from that work, and nobody declared it.
	TaskID    TaskID    `json:"taskId,omitzero"`
	SubtaskID SubtaskID `json:"subtaskId,omitzero"`
}
