package venue

import (
	"context"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// tokenSearchMax bounds the reading of an agent's own records.
const tokenSearchMax = 10 * time.Second

// NoteTokens records what a session's conversation has used since it was last
// looked at, where the session was given work and its agent keeps count.
func NoteTokens(c *call.Call, id schemas.SessionID) {
	session := c.SessionCopy(id)
	adapter, err := adapters.Find(session.Record.Adapter)
	if err != nil || session.Record.TaskID == "" || session.Record.Worker != "" {
		return
	}
	ctx, cancel := context.WithTimeout(c.Life, tokenSearchMax)
	defer cancel()
	usage, found := adapter.Usage(ctx, pastSession(c.CallerOf(session.Record.TaskID), session))
	if !found {
		return
	}
	total := schemas.Tokens{Input: usage.Input, CachedInput: usage.CachedInput, Output: usage.Output}
	// Should the journal take no write, the next look adds these too.
	_, _ = c.AsDaemon("daemon.observe").Commit(func(s *projections.State) (decide.Events, error) {
		return decide.ReportTokens(s, &session, usage.Conversation, total), nil
	})
}
