package commands

import (
	"context"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// tokenSearchMax bounds the reading of an agent's own records.
const tokenSearchMax = 10 * time.Second

// noteTokens records what a session's conversation has used since it was last
// looked at, where the session was given work and its agent keeps count.
func (rt *Runtime) noteTokens(id schemas.SessionID) {
	session := rt.sessionCopy(id)
	adapter, err := adapters.Find(session.Record.Adapter)
	if err != nil || session.Record.TaskID == "" || session.Record.Worker != "" {
		return
	}
	ctx, cancel := context.WithTimeout(rt.life, tokenSearchMax)
	defer cancel()
	usage, found := adapter.Usage(ctx, rt.callerOf(session.Record.TaskID).pastSession(session))
	if !found {
		return
	}
	total := schemas.Tokens{Input: usage.Input, CachedInput: usage.CachedInput, Output: usage.Output}
	// Should the journal take no write, the next look adds these too.
	_, _ = rt.own("daemon.observe").commit(func(s *projections.State) (decide.Events, error) {
		return decide.ReportTokens(s, &session, usage.Conversation, total), nil
	})
}
