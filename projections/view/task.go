// Package view derives what users are shown from the state: public records,
// attention, progress, plans, timelines and briefs. It does no I/O and reads no clock.
//
// A view may be kept after the state has moved on, since Apply replaces, and
// never edits, the slices and nested records that the two share.
package view

import (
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
		Actions: taskActions(s, t),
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
	return &record
}
