package view

import (
	"cmp"
	"fmt"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Progress is the light view that a watching client is sent.
func Progress(s *projections.State, id schemas.TaskID) api.Progress {
	progress := api.Progress{TaskID: id, Attention: AttentionOf(s, id)}
	progress.Checking = s.Checks(schemas.WorkID{TaskID: id}).Open() || s.Checks(schemas.WorkID{TaskID: id, SubtaskID: schemas.ReleaseID}).Open()
	g := s.Graph(id)
	if g == nil || g.Release != nil {
		return progress
	}
	schedule := g.Schedule()
	progress.Title, progress.Warnings = g.Parent.Title, append(Caveats(s, id), OverlapWarnings(g)...)
	for _, subtask := range g.Subtasks {
		if !g.Unplanned {
			row := progressRow(s, &subtask.Work, schedule.States[subtask.ID.SubtaskID], wording.SubtaskState(s, schedule, subtask))
			progress.Subtasks = append(progress.Subtasks, row)
		}
	}
	for duty := range g.AllDuties() {
		progress.Duties = append(progress.Duties, progressRow(s, &duty.Work, duty.State(), wording.Halt(duty)))
	}
	if integration := g.CurrentIntegration(); integration != nil {
		progress.Integration, progress.Checking = integration.State, integration.Checks.Open()
	}
	if g.RunActive() {
		progress.Terms = g.Terms()
		progress.Terms.Reviewer = cmp.Or(progress.Terms.Reviewer, g.Parent.Reviewer)
	}
	if g.Goal && !hasChecks(s) {
		progress.Warnings = append(progress.Warnings, noChecks)
	}
	return progress
}

const noChecks = `the project has no checks, so nothing tests the work; "coordinate-agents init" finds some`

func hasChecks(s *projections.State) bool {
	return s.Config.Project != nil && len(s.Config.Project.Checks) > 0
}

func progressRow(s *projections.State, w *projections.Work, state schemas.SubtaskState, reason string) api.ProgressRow {
	row := api.ProgressRow{
		ID: w.ID.SubtaskID, Agent: w.Record.Implementer, Worker: cmp.Or(w.Record.Dispatch, &schemas.Dispatch{}).Worker,
		State: state, Reason: reason, Round: w.Record.Round, Checking: w.Checking(),
		SessionID: w.Record.SessionID, Attention: s.Awaits(w), StartedAt: w.Record.StartedAt, FinishedAt: w.Record.FinishedAt,
	}
	if w.Phase == projections.Succeeded {
		row.Commit = w.Record.ImplementationCommit
	}
	return row
}

// OverlapWarnings words the overlaps that an integration has yet to meet.
func OverlapWarnings(g *projections.Graph) (warnings []string) {
	if len(g.Overlaps) == 0 || g.Stopped || g.CurrentIntegration() != nil {
		return nil
	}
	for _, overlap := range g.Overlaps {
		warnings = append(warnings, fmt.Sprintf("%s and %s of %s have both changed %s, and may conflict",
			overlap.SubtaskIDs[0], overlap.SubtaskIDs[1], g.ID(), wording.List(overlap.Paths)))
	}
	return warnings
}
