package projections

import (
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// foldImport makes records from the Node program's. Nothing is announced on the
// bus, since its messages are imported too.
func (s *State) foldImport(e schemas.Event) bool {
	switch d := e.Data.(type) {
	case schemas.TaskImported:
		s.Imports.put(d.Source, new(""))
		if !s.createTask(e, d.Task) {
			return false
		}
		s.Task(e.TaskID).restoreImported(d)
		s.markLatest(e)
	case schemas.TaskGraphImported:
		s.Imports.put(d.Source, new(""))
		if !s.createGraph(e, d.Graph) {
			return false
		}
		s.Graph(e.TaskID).restoreImported(d)
		s.markLatest(e)
	case schemas.MessageImported:
		s.Imports.put(d.Source, new(""))
		if m := d.Message; s.Bus.Messages.Get(m.ID) == nil {
			s.Bus.post(e, api.Message{ID: m.ID, Letter: m.Letter, CreatedAt: m.CreatedAt, Stage: m.Stage, Lease: m.Lease, Imported: m.Imported}, false)
		}
	case schemas.AgentStateImported:
		s.Imports.put(d.Source, new(""))
		if s.Bus.Inbox(d.State.Agent).State == nil {
			s.Bus.setState(e, d.State)
		}
	case schemas.ImportSkipped:
		s.Imports.put(d.Source, &d.Reason)
	}
	return true
}

func (t *Task) restoreImported(d schemas.TaskImported) {
	t.restore(d.Work)
	t.Imported, t.Reviews, t.Directory = &d.Imported, d.Reviews, t.Checkout
	switch status := schemas.TaskStatus(d.Work.Status); status {
	case schemas.TaskStatusPlanning, schemas.TaskStatusSpecReady:
		t.Resumed = true
	default:
		t.Approved, t.Rework = status == schemas.TaskStatusApproved, status == schemas.TaskStatusChangesRequested
	}
	if n := len(d.Reviews); n > 0 && t.Phase != Succeeded && d.Reviews[n-1].Decision == schemas.ChangesRequested {
		t.Feedback = d.Reviews[n-1].Feedback
	}
}

func (g *Graph) restoreImported(d schemas.TaskGraphImported) {
	g.Imported, g.CreatedAt, g.UpdatedAt, g.Reviews = &d.Imported, d.CreatedAt, d.UpdatedAt, d.Reviews
	g.Stopped = d.Status == string(schemas.GraphStopped)
	for _, subtask := range g.Subtasks {
		subtask.restore(d.Subtasks[subtask.ID.SubtaskID])
	}
	*g.OtherWorktrees[schemas.IntegrationID] = takenOver(d.IntegrationWorktree)
	if sources, fingerprint := g.Sources(); d.Integration != nil && fingerprint != "" {
		integration := d.Integration.Integration
		integration.SourceRefs, integration.SourceFingerprint = sources, fingerprint
		g.Integration, g.Review = &integration, d.Review
	}
}

func (w *Work) restore(d schemas.ImportedWork) {
	w.Record, w.BaseCommit, w.Worktree, w.Directory, w.Branch = d.Record.Work, d.BaseCommit, takenOver(d.ImportedWorktree), d.Path, d.Branch
	w.Record.StopReason = nil
	w.Record.LastError = workFailure(w.ID, d.Record.LastError)
	if d.Record.StopReason != nil {
		w.StopReason = string(*d.Record.StopReason)
	}
	switch d.Status {
	case string(schemas.TaskStatusReviewing), string(schemas.TaskStatusApproved), string(schemas.SubtaskSucceeded):
		w.Phase = Succeeded
	case string(schemas.TaskStatusError), string(schemas.SubtaskFailed):
		w.Phase, w.FailedAt = Failed, d.Record.UpdatedAt
	case string(schemas.TaskStatusStopped):
		w.Phase = Stopped
	}
}

func takenOver(d schemas.ImportedWorktree) Worktree {
	w := Worktree{Path: d.Path, Branch: d.Branch, OwnsBranch: d.Branch != ""}
	if d.Present {
		w.State = WorktreePresent
	}
	return w
}
