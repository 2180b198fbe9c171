package adapters

import (
	"context"
	"os"
	"strings"
	"time"
)

// Codex names its threads itself, and tells the name only to a notify command or a
// hook, which are the user's to set. So an assignment's first prompt ends in a mark,
// by which its thread is found among the others.

func codexMark(conversation string) string { return "\n\n(Conversation " + conversation + ")" }

// codexEntry is a line of Codex's record of a thread. The first describes the thread.
type codexEntry struct {
	Type    string `json:"type"`
	Payload struct {
		ID         string    `json:"id"`
		Timestamp  time.Time `json:"timestamp"`
		Source     string    `json:"source"`
		ForkedFrom string    `json:"forked_from_id"`
		Type       string    `json:"type"`
		Role       string    `json:"role"`
		Content    []struct {
			Text string `json:"text"`
		} `json:"content"`
	} `json:"payload"`
}

func codexConversation(ctx context.Context, past PastSession) string {
	home := past.folder("CODEX_HOME", ".codex")
	if past.Resume != "" {
		if transcripts(home, "sessions/*/*/*/rollout-*-"+past.Resume+".jsonl") == nil {
			return ""
		}
		return past.Resume
	}
	// Some file systems keep times only to two seconds.
	since := past.StartedAt.Add(-2 * time.Second)
	var oldest codexEntry
	for _, path := range transcripts(home, "sessions/*/*/*/rollout-*.jsonl") {
		if info, err := os.Stat(path); err != nil || info.ModTime().Before(since) {
			continue
		}
		// A later thread with the mark is a person's, who copied the prompt.
		thread, marked := codexThread(ctx, path, codexMark(past.NewConversation))
		if marked && (oldest.Payload.ID == "" || thread.Payload.Timestamp.Before(oldest.Payload.Timestamp)) {
			oldest = thread
		}
	}
	return oldest.Payload.ID
}

// codexThread describes a thread, and reports whether it began in a terminal with a
// prompt that ends in mark. A fork and a subagent have their parent's prompt too.
func codexThread(ctx context.Context, path, mark string) (thread codexEntry, marked bool) {
	for entry := range entriesOf[codexEntry](ctx, path) {
		item := entry.Payload
		switch {
		case thread.Type == "":
			thread = entry
			if entry.Type != "session_meta" || item.Source != "cli" || item.ForkedFrom != "" {
				return thread, false
			}
		case entry.Type != "response_item":
		case item.Role == "user":
			for _, part := range item.Content {
				if strings.HasSuffix(part.Text, mark) {
					return thread, true
				}
			}
		case item.Role == "assistant" || strings.HasSuffix(item.Type, "_call"):
			return thread, false
		}
	}
	return thread, false
}

// markOf is empty unless the prompt is the first of an assignment.
func markOf(request LaunchRequest) string {
	if request.Pointer == "" || request.NewConversation == "" || request.OneShot || request.Resume != "" {
		return ""
	}
	return codexMark(request.NewConversation)
}

// codexCounts is a line of a thread's record that may hold a running total.
type codexCounts struct {
	Payload struct {
		// Thread is in a token_usage_record, which is written with each reply.
		Thread codexTokens `json:"thread_token_usage"`
		// Info is in a token_count, which is all that older versions write. It comes only
		// once a reply's tools have run, and so loses a reply to each kill.
		Info struct {
			Total codexTokens `json:"total_token_usage"`
		} `json:"info"`
	} `json:"payload"`
}

type codexTokens struct {
	Input       int64 `json:"input_tokens"`
	CachedInput int64 `json:"cached_input_tokens"`
	Output      int64 `json:"output_tokens"`
}

// runningTotal follows a count that may start again, which shows as a fall.
type runningTotal struct{ sum, last Usage }

func (r *runningTotal) note(tokens codexTokens) {
	if tokens.Input <= 0 {
		return
	}
	if tokens.Input < r.last.Input {
		r.last = Usage{}
	}
	r.sum.add(Usage{Input: tokens.Input - r.last.Input, CachedInput: tokens.CachedInput - r.last.CachedInput, Output: tokens.Output - r.last.Output})
	r.last = Usage{Input: tokens.Input, CachedInput: tokens.CachedInput, Output: tokens.Output}
}

// codexUsage takes the higher of a thread's two running totals. Subagents have threads
// of their own, and are not counted.
func codexUsage(ctx context.Context, past PastSession, thread string) Usage {
	var records, counts runningTotal
	for _, path := range transcripts(past.folder("CODEX_HOME", ".codex"), "sessions/*/*/*/rollout-*-"+thread+".jsonl") {
		for entry := range entriesOf[codexCounts](ctx, path) {
			records.note(entry.Payload.Thread)
			counts.note(entry.Payload.Info.Total)
		}
	}
	if counts.sum.Input > records.sum.Input {
		return counts.sum
	}
	return records.sum
}
