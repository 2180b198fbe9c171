package schemas

// MessageSent puts the event's message in an inbox. Its text is redacted.
type MessageSent struct {
	Letter
	// Round is set on a report that was accepted, whose work the event names.
	Round int `json:"round,omitzero"`
}

// MessageClaimed gives the event's message to one consumer.
type MessageClaimed struct {
	Lease Lease `json:"lease"`
}

// MessageCompleted marks the event's message as processed.
type MessageCompleted struct{}

// MessageRecovered takes a message from its consumer, and returns it to its inbox.
type MessageRecovered struct{}

// AgentStateSet records what the event's agent is said to be doing.
type AgentStateSet struct {
	State         BusState `json:"state"`
	Details       string   `json:"details,omitzero"`
	RelatedCommit string   `json:"relatedCommit,omitzero"`
}

// BusCleared empties the inboxes, but for open assignments, and forgets the agents' states.
type BusCleared struct{}
