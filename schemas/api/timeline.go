package api

import "coordinate-agents/schemas"

// Span is a stretch of time that a graph spent on one thing.
type Span struct {
	// SubtaskID may also be a duty's, or the integration's.
	SubtaskID schemas.SubtaskID `json:"subtaskId"`
	// Kind is agent, checks or integration.
	Kind      string       `json:"kind"`
	Round     int          `json:"round,omitzero"`
	StartedAt schemas.Time `json:"startedAt"`
	// EndedAt and Outcome, which is succeeded, failed or stopped, are absent while it lasts.
	EndedAt schemas.Time `json:"endedAt,omitzero"`
	Outcome string       `json:"outcome,omitzero"`
}

// TimelineResult is where a graph's time went.
type TimelineResult struct {
	TaskID schemas.TaskID `json:"taskId"`
	// Spans are in the order of their starts.
	Spans []Span `json:"spans"`
	// CriticalPath is the chain of dependencies that has taken longest, first to last.
	CriticalPath   []schemas.SubtaskID `json:"criticalPath"`
	CriticalPathMs int64               `json:"criticalPathMs"`
	// Now is the moment that the view is of, up to which an open span is counted.
	Now schemas.Time `json:"now"`
}
