package view

import (
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Workspace is a pair's public record.
func Workspace(s *projections.State, w *projections.Workspace) api.Workspace {
	record := api.Workspace{
		ID: w.ID, Title: w.Title, Checkout: w.Checkout, Starts: w.Starts, Language: w.Language,
		Error: wording.Failure(w.Error), CreatedAt: w.CreatedAt, UpdatedAt: w.UpdatedAt,
	}
	live := 0
	for _, id := range w.SessionIDs {
		if session := s.Session(id); session != nil {
			record.Sessions = append(record.Sessions, session.Record)
			if session.Record.State.Live() {
				live++
			}
		}
	}
	switch {
	case w.Closed:
		record.Status = schemas.WorkspaceStatusClosed
	case w.Error != nil:
		record.Status = schemas.WorkspaceStatusError
	case !w.Ready:
		record.Status = schemas.WorkspaceStatusStarting
	case live == 0:
		record.Status = schemas.WorkspaceStatusExited
	case live == 1:
		record.Status = schemas.WorkspaceStatusDegraded
	default:
		record.Status = schemas.WorkspaceStatusRunning
	}
	return record
}
