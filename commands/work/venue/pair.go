package venue

import (
	"cmp"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// SettlePair ends the WorkspaceOpened with the given sequence: both agents have their roles, or one has failed.
func SettlePair(c *call.Call, id schemas.WorkspaceID, opened uint64) {
	failed := store.View(c.Store, func(s *projections.State) schemas.SessionID {
		return cmp.Or(decide.FailedMember(s, s.Workspace(id)), &projections.Session{}).Record.ID
	})
	var status sessions.Status
	if failed != "" {
		status, _ = c.Host(failed).Status(c.Life) // Without it, the reason lacks only the last output.
	}
	c.Record(func(s *projections.State) decide.Events {
		if w := s.Workspace(id); w.Opened == opened {
			return decide.SettleWorkspace(s, w, status.LastOutput)
		}
		return nil
	})
}
