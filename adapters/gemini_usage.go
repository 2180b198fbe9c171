package adapters

import (
	"context"
)

// geminiReply is a line of a saved conversation: its heading, or a message.
type geminiReply struct {
	SessionID string `json:"sessionId"`
	ID        string `json:"id"`
	Type      string `json:"type"`
	Tokens    struct {
		// Input includes Cached, but not Tool. Output does not include Thoughts.
		Input    int64 `json:"input"`
		Cached   int64 `json:"cached"`
		Tool     int64 `json:"tool"`
		Output   int64 `json:"output"`
		Thoughts int64 `json:"thoughts"`
	} `json:"tokens"`
}

// geminiUsage adds up the replies in a conversation.
func geminiUsage(ctx context.Context, past PastSession, id string) Usage {
	replies := replyUsages{}
	for _, path := range geminiTranscripts(past, id) {
		for entry := range entriesOf[geminiReply](ctx, path) {
			if entry.SessionID != "" && entry.SessionID != id {
				break
			}
			used := entry.Tokens
			if entry.Type == "gemini" {
				replies.note(entry.ID, Usage{Input: used.Input + used.Tool, CachedInput: used.Cached, Output: used.Output + used.Thoughts})
			}
		}
	}
	return replies.total()
}
