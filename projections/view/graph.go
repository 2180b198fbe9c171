package view

import (
	"cmp"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Graph is a graph's public record.
func Graph(s *projections.State, g *projections.Graph) api.Graph {
	standing := g.Standing()
	record := api.Graph{
		SchemaVersion: api.RecordVersion, Kind: api.GraphKind, ID: g.ID(), ParentTaskID: g.ID(),
		State: standing.State, Status: standing.State, Reason: schemas.Optional(wording.AdvisedReason(g, standing)), Next: wording.Command(standing.Next),
		ReasonCode: standing.Reason, Actions: graphActions(s, g, standing),
		MaxConcurrency: g.MaxConcurrency, BaseMode: g.BaseMode, BaseCommit: g.BaseCommit, IntentMap: g.IntentMap,
		CreatedAt: g.CreatedAt, UpdatedAt: g.UpdatedAt, Frontier: frontier(g, standing.Schedule),
		Integration: integrationRecord(g), Review: g.Review, ReviewHistory: g.Reviews, Run: runRecord(g, standing), Imported: g.Imported,
		Overlaps: g.Overlaps, Release: Release(s, g.ID()), PlanID: g.WaitingPlan(),
		Excused: g.Excused, Caveats: Caveats(s, g.ID()),
	}
	// Checks that the base passes say nothing of the work, and might be taken for its own.
	if g.BaseChecks.Failures() != nil {
		record.BaseChecks = g.BaseChecks
	}
	if g.Goal {
		record.Goal = Purpose(g)
	}
	for duty := range g.AllDuties() {
		record.Duties = append(record.Duties, api.Duty{
			ID: duty.ID.SubtaskID, Role: duty.ID.Role(), State: duty.State(), Commit: duty.Commit, WorkRecord: workRecord(s, &duty.Work),
		})
	}
	for _, subtask := range g.Subtasks {
		record.Subtasks = append(record.Subtasks, subtaskRecord(s, standing, subtask))
		if subtask.Phase == projections.Succeeded {
			record.Evidence = append(record.Evidence, subtask.Record.Evidence[len(subtask.Record.Evidence)-1])
		}
	}
	record.ParentTask = api.ParentRecord{
		ParentTask: g.Parent, State: record.State, Status: record.State, Reason: record.Reason, Evidence: record.Evidence,
		CreatedAt: g.CreatedAt, UpdatedAt: g.UpdatedAt,
	}
	return record
}

// GraphResult is a graph with its frontier.
func GraphResult(s *projections.State, g *projections.Graph) api.GraphResult {
	record := Graph(s, g)
	return api.GraphResult{GraphID: g.ID(), ParentTaskID: g.ID(), BaseCommit: g.BaseCommit, Graph: record, Frontier: record.Frontier}
}

// GraphStatus adds intent coverage and the facts for recovery.
func GraphStatus(s *projections.State, g *projections.Graph) api.GraphStatusResult {
	status := api.GraphStatusResult{GraphResult: GraphResult(s, g), IntentCoverage: IntentCoverage(g)}
	for i, subtask := range g.Subtasks {
		status.Recovery = append(status.Recovery, Recovery(s, subtask, status.Graph.Subtasks[i].State))
	}
	return status
}

// GraphAsTask answers a question about a task with a graph.
func GraphAsTask(s *projections.State, g *projections.Graph) api.TaskResult {
	status := GraphStatus(s, g)
	task := api.Task{
		SchemaVersion: api.RecordVersion, Kind: api.GraphKind, ID: g.ID(), Title: g.Parent.Title, Status: schemas.TaskStatus(status.Graph.State),
		Planner: g.Parent.Planner, Reviewer: g.Parent.Reviewer, BaseCommit: g.BaseCommit, Release: Release(s, g.ID()), Next: status.Graph.Next,
		Actions: status.Graph.Actions, Caveats: status.Graph.Caveats,
		WorkRecord: api.WorkRecord{Work: schemas.Work{
			Implementer: g.Parent.Implementer, Spec: g.Parent.Spec, Round: 1,
			CreatedAt: g.CreatedAt, UpdatedAt: g.UpdatedAt, Evidence: status.Graph.Evidence,
		}},
	}
	for _, subtask := range g.Subtasks {
		task.Round = max(task.Round, subtask.Record.Round)
	}
	if integration := g.CurrentIntegration(); integration != nil {
		task.ImplementationCommit = integration.AggregateCommit
	}
	return api.TaskResult{Task: task, GraphStatusResult: &status}
}

// subtaskRecord is a subtask's public record.
func subtaskRecord(s *projections.State, standing projections.Standing, subtask *projections.Subtask) api.Subtask {
	id := subtask.ID.SubtaskID
	state := standing.Schedule.States[id]
	return api.Subtask{
		ID: id, SubtaskID: id, ParentTaskID: subtask.ID.TaskID, Title: cmp.Or(subtask.Title, string(id)),
		DependsOn: subtask.DependsOn, Checks: subtask.Checks, Declarations: subtask.Declarations, State: state, Status: state,
		Reason: schemas.Optional(wording.SubtaskState(s, standing.Schedule, subtask)), WorkRecord: workRecord(s, &subtask.Work), BaseCommit: subtask.BaseCommit,
		ScopeAudit: subtask.ScopeAudit, NeedsInput: s.Awaits(&subtask.Work) == schemas.AttentionNeedsInput,
		Next: wording.Command(s.NextForSubtask(subtask, standing)), Actions: subtaskActions(s, standing, subtask),
	}
}

func frontier(g *projections.Graph, s projections.Schedule) api.Frontier {
	reasons := make(map[schemas.SubtaskID]string, len(g.Subtasks))
	for _, subtask := range g.Subtasks {
		if reason := wording.SubtaskReason(g, s, subtask); reason != "" {
			reasons[subtask.ID.SubtaskID] = reason
		}
	}
	return api.Frontier{
		Ready: s.Ready, Waiting: s.Waiting, Blocked: s.Blocked, Running: s.Running, Succeeded: s.Succeeded, Failed: s.Failed, Stopped: s.Stopped,
		Eligible: s.Eligible, CapacityLimited: s.CapacityLimited, ConflictDeferred: s.ConflictDeferred,
		Capacity: capacity(g, s), Reasons: reasons,
	}
}

func capacity(g *projections.Graph, s projections.Schedule) api.Capacity {
	return api.Capacity{MaxConcurrency: g.MaxConcurrency, RunningCount: len(s.Running), AvailableSlots: s.AvailableSlots}
}

// runRecord adds to the latest run's stop the way on from where the graph now stands.
func runRecord(g *projections.Graph, standing projections.Standing) *api.Run {
	if g.Run == nil || g.Run.Stop == nil || g.Run.Stop.Next != "" {
		return g.Run
	}
	record, stop := *g.Run, *g.Run.Stop
	next := cmp.Or(moreRounds(g), standing.Next)
	if g.Paused() {
		next = schemas.ActionRun.On(g.WorkID(""))
	}
	stop.Next = wording.Command(next)
	if stop.Code == standing.Code {
		stop.Reason += wording.Advice(g, standing)
	}
	record.Stop = &stop
	return &record
}

// Stop says where a graph stands, in the form in which a run that ends there says it.
func Stop(g *projections.Graph) schemas.Stop { return wording.Stop(g, g.Standing()) }
