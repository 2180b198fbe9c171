package adapters

import (
	"context"
	"time"

	"coordinate-agents/schemas"
)

// PastSession is a session that has ended, and whose conversation is wanted.
type PastSession struct {
	ID schemas.SessionID
	// These four are as in its LaunchRequest.
	Dir, SessionDir         string
	NewConversation, Resume string
	StartedAt               time.Time
	// Command is the agent's executable, and Env the environment of the session to come.
	Command string
	Env     []string
}

// Conversation returns what LaunchRequest.Resume needs to bring back a session's
// history. It is empty unless the agent still has that very conversation, since
// resuming one that is missing fails, and resuming another's would leak it.
func (a *Adapter) Conversation(ctx context.Context, past PastSession) string {
	if a.conversation == nil {
		return ""
	}
	return a.conversation(ctx, past)
}
