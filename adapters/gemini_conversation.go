package adapters

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
)

// geminiRecord is a line of a saved conversation. The first names the conversation,
// and later ones are messages and changes.
type geminiRecord struct {
	SessionID   string `json:"sessionId"`
	ProjectHash string `json:"projectHash"`
	Type        string `json:"type"`
	Content     []struct {
		Text string `json:"text"`
	} `json:"content"`
}

// geminiConversation reads Gemini's files, because asking Gemini for a list would call the model.
func geminiConversation(ctx context.Context, past PastSession) string {
	id := cmp.Or(past.Resume, past.NewConversation)
	dir, err := filepath.EvalSymlinks(past.Dir)
	if err != nil || uuid.Validate(id) != nil {
		return ""
	}
	sum := sha256.Sum256([]byte(dir))
	for _, path := range geminiTranscripts(past, id) {
		if geminiCanResume(ctx, path, id, hex.EncodeToString(sum[:])) {
			return id
		}
	}
	return ""
}

// geminiTranscripts lists the files that may hold a conversation. A file's name has only the start of the ID.
func geminiTranscripts(past PastSession, id string) []string {
	return transcripts(filepath.Join(geminiFolder(past.Env), "tmp"), "*/chats/session-*-"+id[:8]+".jsonl")
}

// geminiCanResume reports whether a file is the conversation id of a project, with a
// message of the user's in it. Gemini refuses to resume one without.
func geminiCanResume(ctx context.Context, path, id, project string) bool {
	first := true
	for record := range entriesOf[geminiRecord](ctx, path) {
		if first && (record.SessionID != id || record.ProjectHash != project) {
			return false
		}
		if record.isPrompt() {
			return true
		}
		first = false
	}
	return false
}

func (r geminiRecord) isPrompt() bool {
	if r.Type != "user" || len(r.Content) == 0 {
		return false
	}
	text := strings.TrimSpace(r.Content[0].Text)
	return text != "" && !hasAnyPrefix(text, "/", "?", "<session_context>", "<hook_context>")
}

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
