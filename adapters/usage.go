package adapters

import "context"

// Usage is the count of tokens in one conversation, as the agent recorded it.
type Usage struct {
	// Conversation tells which sessions share these totals, as a resumed one does.
	Conversation string
	// Input includes CachedInput, which was read from a cache. Output includes reasoning.
	Input, CachedInput, Output int64
}

// Usage returns the totals so far of a session's conversation, and false where the
// agent reports none. The session may still be running. It starts no process.
func (a *Adapter) Usage(ctx context.Context, past PastSession) (Usage, bool) {
	if a.usage == nil {
		return Usage{}, false
	}
	conversation := a.Conversation(ctx, past)
	if conversation == "" {
		return Usage{}, false
	}
	total := a.usage(ctx, past, conversation)
	if ctx.Err() != nil || total == (Usage{}) {
		return Usage{}, false
	}
	total.Conversation = conversation
	return total, true
}

// replyUsages holds the count of each reply of the model's, by its ID. Agents
// record a reply several times as it grows, so the highest counts stand.
type replyUsages map[string]Usage

func (r replyUsages) note(id string, next Usage) {
	old := r[id]
	r[id] = Usage{Input: max(old.Input, next.Input), CachedInput: max(old.CachedInput, next.CachedInput), Output: max(old.Output, next.Output)}
}

func (r replyUsages) total() (sum Usage) {
	for _, reply := range r {
		sum.add(reply)
	}
	return sum
}

func (u *Usage) add(more Usage) {
	u.Input += more.Input
	u.CachedInput += more.CachedInput
	u.Output += more.Output
}
