package adapters

import "context"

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
