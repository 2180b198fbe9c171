package api

import "coordinate-agents/schemas"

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
