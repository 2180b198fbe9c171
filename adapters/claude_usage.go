package adapters

import (
	"context"
	"slices"
)

// claudeReply is a line of a transcript that holds one block of a reply.
type claudeReply struct {
	Type    string `json:"type"`
	Message struct {
		ID    string `json:"id"`
		Usage struct {
			// The three kinds of input do not overlap.
			Input        int64 `json:"input_tokens"`
			CacheWritten int64 `json:"cache_creation_input_tokens"`
			CacheRead    int64 `json:"cache_read_input_tokens"`
			Output       int64 `json:"output_tokens"`
		} `json:"usage"`
	} `json:"message"`
}

// claudeUsage adds up the replies in a conversation and in those of its subagents.
func claudeUsage(ctx context.Context, past PastSession, id string) Usage {
	home := past.folder("CLAUDE_CONFIG_DIR", ".claude")
	replies := replyUsages{}
	for _, path := range slices.Concat(transcripts(home, "projects/*/"+id+".jsonl"), transcripts(home, "projects/*/"+id+"/subagents/*.jsonl")) {
		for entry := range entriesOf[claudeReply](ctx, path) {
			used := entry.Message.Usage
			if entry.Type == "assistant" {
				replies.note(entry.Message.ID, Usage{Input: used.Input + used.CacheWritten + used.CacheRead, CachedInput: used.CacheRead, Output: used.Output})
			}
		}
	}
	return replies.total()
}
