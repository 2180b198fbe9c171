package adapters

import "context"

// codexCount is a line of a thread's record that holds the running totals.
type codexCount struct {
	Payload struct {
		Type string `json:"type"`
		Info struct {
			Total struct {
				Input  int64 `json:"input_tokens"`
				Cached int64 `json:"cached_input_tokens"`
				Output int64 `json:"output_tokens"`
			} `json:"total_token_usage"`
		} `json:"info"`
	} `json:"payload"`
}

// codexUsage takes the last running total. One that falls has started again, as
// after a full context window, so the one before it is added.
func codexUsage(ctx context.Context, past PastSession, thread string) (sum Usage) {
	var last Usage
	for _, path := range transcripts(past.folder("CODEX_HOME", ".codex"), "sessions/*/*/*/rollout-*-"+thread+".jsonl") {
		for entry := range entriesOf[codexCount](ctx, path) {
			total := entry.Payload.Info.Total
			if entry.Payload.Type != "token_count" || total.Input <= 0 {
				continue
			}
			if total.Input < last.Input {
				sum.add(last)
			}
			last = Usage{Input: total.Input, CachedInput: total.Cached, Output: total.Output}
		}
	}
	sum.add(last)
	return sum
}
