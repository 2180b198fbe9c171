package api

import "coordinate-agents/schemas"

// BusInitResult says where the project's configuration is.
type BusInitResult struct {
	Success bool   `json:"success"`
	Bus     string `json:"bus"`
}

// MessageResult is one message.
type MessageResult struct {
	Message Message `json:"message"`
}

// BusSendResult is a message that is in its inbox.
type BusSendResult struct {
	Message Message `json:"message"`
	// Duplicate is true when it had been sent before, and nothing was done.
	Duplicate bool `json:"duplicate"`
	// Report says what became of the work, if the message reported on any.
	Report *ReportResult `json:"report,omitzero"`
}

// BusListResult is a page of messages, oldest first, with their bodies cut short.
type BusListResult struct {
	Messages []Message `json:"messages"`
	Total    int       `json:"total"`
}

// BusRecoverResult lists the messages that are back in their inboxes.
type BusRecoverResult struct {
	Recovered []RecoveredMessage `json:"recovered"`
}

// RecoveredMessage keeps the Node program's fields. Role is the agent, and both names are the ID.
type RecoveredMessage struct {
	MessageID schemas.MessageID `json:"messageId"`
	Kind      string            `json:"kind"`
	Role      schemas.AgentID   `json:"role"`
	Agent     schemas.AgentID   `json:"agent"`
	Name      schemas.MessageID `json:"name"`
	PriorName schemas.MessageID `json:"prior_name"`
}

// BusStateResult is an agent's state.
type BusStateResult struct {
	State schemas.AgentRecord `json:"state"`
}

// BusStatusResult is each configured agent's state and inbox.
type BusStatusResult struct {
	Bus    string                `json:"bus"`
	Config schemas.ProjectConfig `json:"config"`
	// States holds null for an agent that has had none.
	States      map[schemas.AgentID]*schemas.AgentRecord `json:"states"`
	Queues      map[schemas.AgentID]Queue                `json:"queues"`
	Diagnostics BusDiagnostics                           `json:"diagnostics"`
}

// BusDiagnostics are always zero, since nothing invalid gets into the journal.
type BusDiagnostics struct {
	InvalidStateRecords int `json:"invalid_state_records"`
	QuarantinedMessages int `json:"quarantined_messages"`
}

// BusCleanResult says what was taken off the bus.
type BusCleanResult struct {
	Removed  bool `json:"removed"`
	Messages int  `json:"messages"`
}

// Message is a letter in an inbox.
type Message struct {
	ID schemas.MessageID `json:"id"`
	schemas.Letter
	CreatedAt schemas.Time         `json:"createdAt"`
	Stage     schemas.MessageStage `json:"stage"`
	// Lease is set while the stage is processing.
	Lease *schemas.Lease `json:"lease,omitzero"`
	// TaskID, SubtaskID and Round are set only where the journal vouches for the
	// message: a dispatch, an accepted report or a review. Mail cannot claim them.
	TaskID    schemas.TaskID    `json:"taskId,omitzero"`
	SubtaskID schemas.SubtaskID `json:"subtaskId,omitzero"`
	Round     int               `json:"round,omitzero"`
	// Brief comes with an IMPLEMENT whose assignment is still open.
	Brief    *Brief `json:"brief,omitzero"`
	Imported bool   `json:"imported,omitzero"`
}

// Queue counts the messages of one inbox.
type Queue struct {
	New        int `json:"new"`
	Processing int `json:"processing"`
	Processed  int `json:"processed"`
}
