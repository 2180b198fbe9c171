package projections

import (
	"coordinate-agents/schemas"
)

// Workspace is a pair of sessions in a checkout.
type Workspace struct {
	ID schemas.WorkspaceID
	schemas.WorkspaceOpened
	Starts int
	// Ready, Closed and Error say how the latest start ended.
	Ready     bool           `json:",omitzero"`
	Closed    bool           `json:",omitzero"`
	Error     *schemas.Error `json:",omitzero"`
	CreatedAt schemas.Time
	UpdatedAt schemas.Time
	// Created and Opened are the sequences of the first and the latest start.
	Created, Opened uint64
}

// Starting reports whether the latest start has yet to end.
func (w *Workspace) Starting() bool { return !w.Ready && !w.Closed && w.Error == nil }

// Implementer is the session that the first agent talks to.
func (w *Workspace) Implementer() schemas.SessionID { return w.SessionIDs[1] }

func (s *State) foldWorkspace(e schemas.Event) bool {
	w := s.Workspace(e.WorkspaceID)
	if opened, ok := e.Data.(schemas.WorkspaceOpened); ok && e.WorkspaceID != "" && len(opened.SessionIDs) == 2 {
		if w == nil {
			w = &Workspace{Created: e.Sequence, CreatedAt: e.Timestamp}
			s.Workspaces.put(e.WorkspaceID, w)
		}
		*w = Workspace{ID: e.WorkspaceID, WorkspaceOpened: opened, Starts: w.Starts + 1, CreatedAt: w.CreatedAt, Created: w.Created, Opened: e.Sequence}
	}
	if w == nil {
		return false
	}
	w.UpdatedAt = e.Timestamp
	switch d := e.Data.(type) {
	case schemas.WorkspaceReady:
		w.Ready = true
	case schemas.WorkspaceFailed:
		w.Error = d.Error
	case schemas.WorkspaceClosed:
		w.Closed = true
	}
	return true
}

// WorkspaceIn returns a pair, other than except, that has a live agent in a checkout, or "".
func (s *State) WorkspaceIn(checkout string, except schemas.WorkspaceID) schemas.WorkspaceID {
	for _, session := range s.SessionsIn(checkout) {
		if id := session.Record.WorkspaceID; id != "" && id != except {
			return id
		}
	}
	return ""
}

// Workspace finds a pair, or returns nil.
func (s *State) Workspace(id schemas.WorkspaceID) *Workspace { return s.Workspaces.Get(id) }

func (w *Workspace) row() Row { return Row{Rank: w.Created, Words: w.Title} }
