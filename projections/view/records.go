// Package view derives what users are shown from the state: public records,
// attention, progress, plans, timelines and briefs. It does no I/O and reads no clock.
//
// A view may be kept after the state has moved on, since Apply replaces, and
// never edits, the slices and nested records that the two share.
package view

import (
	"maps"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Task is a task's public record.
func Task(s *projections.State, t *projections.Task) api.Task {
	record := api.Task{
		SchemaVersion: api.RecordVersion, ID: t.ID.TaskID, Title: t.Title, Status: s.Status(t), Planner: t.Planner, Reviewer: t.Reviewer,
		WorkRecord: workRecord(s, &t.Work), BaseCommit: t.BaseCommit, ReviewHistory: t.Reviews, Imported: t.Imported,
		Release: Release(s, t.ID.TaskID), Next: wording.Command(s.NextForTask(t)),
		Actions: taskActions(s, t), Caveats: Caveats(s, t.ID.TaskID),
	}
	if n := len(t.Record.Evidence); n > 0 {
		last := t.Record.Evidence[n-1]
		record.ImplementationMessage = &api.MessageRef{ID: last.ID, Type: last.Type, From: t.Record.Implementer, To: t.Planner}
	}
	if n := len(t.Reviews); n > 0 {
		record.ReviewDecision, record.ReviewFeedback = t.Reviews[n-1].Decision, new(t.Reviews[n-1].Feedback)
	}
	return record
}

// workRecord is the public record, with what is derived filled in.
func workRecord(s *projections.State, w *projections.Work) api.WorkRecord {
	record := api.WorkRecord{
		Work: w.Record, Attention: s.Awaits(w),
		WorktreePath: schemas.Optional(w.Worktree.Path), Branch: schemas.Optional(w.Worktree.Branch),
		SavedRef: w.Worktree.SavedRef, WorktreeRemoved: w.Worktree.RemovedAt != "",
	}
	record.LastError = wording.Failure(record.LastError)
	if w.Phase == projections.Stopped {
		record.StopReason = new(schemas.Optional(w.StopReason))
	}
	return record
}

// Release is the public record of the release of a task or graph, or nil if none is authorized.
func Release(s *projections.State, id schemas.TaskID) *api.Release {
	if s.Release(id) == nil {
		return nil
	}
	record := *s.Release(id)
	record.LastError = wording.Failure(record.LastError)
	record.Next = wording.Command(s.NextForRelease(id))
	record.TestChange, record.Caveats = s.ResultChecks(id).TestChange(), Caveats(s, id)
	return &record
}

// Unconfirmed is what a person is shown before authorizing the release of a commit.
func Unconfirmed(s *projections.State, id schemas.TaskID, commit schemas.Commit) api.Release {
	return api.Release{TaskID: id, State: schemas.ReleaseStateUnconfirmed, Commit: commit, TestChange: s.ResultChecks(id).TestChange(), Caveats: Caveats(s, id)}
}

// Workers lists the workers by name.
func Workers(s *projections.State) (records []api.Worker) {
	work := s.WorkOn()
	for _, id := range slices.Sorted(maps.Keys(s.Workers)) {
		w := s.Workers[id]
		records = append(records, api.Worker{ID: id, State: w.State, Slots: w.Slots, Agents: w.Agents, Work: work[id], Since: w.Since, Reason: w.Reason})
	}
	return records
}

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
