package projections

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// GraphView is a graph's public record.
func (s *State) GraphView(g *Graph) api.Graph {
	schedule := g.Schedule()
	standing := g.Standing(schedule)
	view := api.Graph{
		SchemaVersion: 1, Kind: api.GraphKind, ID: g.ID(), ParentTaskID: g.ID(), ParentTask: g.Parent,
		State: standing.State, Status: standing.State, Reason: schemas.Optional(standing.Reason), Next: standing.Next,
		MaxConcurrency: g.MaxConcurrency, BaseMode: g.BaseMode, BaseCommit: g.BaseCommit, IntentMap: g.IntentMap,
		CreatedAt: g.CreatedAt, UpdatedAt: g.UpdatedAt, Frontier: schedule.Frontier,
		Integration: g.integrationView(), Review: g.Review, ReviewHistory: g.Reviews, Run: g.Run, Imported: g.Imported,
		Overlaps: g.Overlaps, Release: g.Release, PlanID: g.WaitingPlan(),
	}
	if g.Goal {
		view.Goal = g.Purpose()
	}
	for duty := range g.AllDuties() {
		view.Duties = append(view.Duties, api.Duty{ID: duty.ID.SubtaskID, Role: duty.ID.Role(), State: duty.state(), Commit: duty.Commit, Work: s.workView(&duty.Work)})
	}
	for _, subtask := range g.Subtasks {
		view.Subtasks = append(view.Subtasks, s.SubtaskView(subtask, schedule))
		if subtask.Phase == Succeeded {
			view.Evidence = append(view.Evidence, subtask.Record.Evidence[len(subtask.Record.Evidence)-1])
		}
	}
	return view
}

// GraphResult is a graph with its frontier.
func (s *State) GraphResult(g *Graph) api.GraphResult {
	view := s.GraphView(g)
	return api.GraphResult{Graph: view, Frontier: view.Frontier}
}

// GraphStatus adds intent coverage and the facts for recovery.
func (s *State) GraphStatus(g *Graph) api.GraphStatusResult {
	status := api.GraphStatusResult{GraphResult: s.GraphResult(g), IntentCoverage: g.IntentCoverage()}
	for i, subtask := range g.Subtasks {
		status.Recovery = append(status.Recovery, s.Recovery(subtask, status.Graph.Subtasks[i].State))
	}
	return status
}

// GraphAsTask answers a question about a task with a graph.
func (s *State) GraphAsTask(g *Graph) api.TaskResult {
	status := s.GraphStatus(g)
	task := api.Task{
		SchemaVersion: 1, Kind: api.GraphKind, ID: g.ID(), Title: g.Parent.Title, Status: schemas.TaskStatus(status.Graph.State),
		Planner: g.Parent.Planner, Reviewer: g.Parent.Reviewer, BaseCommit: g.BaseCommit, Release: g.Release, Next: status.Graph.Next,
		Work: schemas.Work{
			Implementer: g.Parent.Implementer, Spec: g.Parent.Spec, Round: 1,
			CreatedAt: g.CreatedAt, UpdatedAt: g.UpdatedAt, Evidence: status.Graph.Evidence,
		},
	}
	for _, subtask := range g.Subtasks {
		task.Round = max(task.Round, subtask.Record.Round)
	}
	if integration := g.CurrentIntegration(); integration != nil {
		task.ImplementationCommit = integration.AggregateCommit
	}
	return api.TaskResult{Task: task, GraphStatusResult: &status}
}

// SubtaskView is a subtask's public record.
func (s *State) SubtaskView(subtask *Subtask, schedule Schedule) api.Subtask {
	id := subtask.ID.SubtaskID
	state := schedule.States[id]
	view := api.Subtask{
		ID: id, SubtaskID: id, ParentTaskID: subtask.ID.TaskID, Title: cmp.Or(subtask.Title, string(id)),
		DependsOn: subtask.DependsOn, Checks: subtask.Checks, State: state, Status: state,
		Reason: schemas.Optional(s.reason(subtask, schedule)), Work: s.workView(&subtask.Work), BaseCommit: subtask.BaseCommit,
		ScopeAudit: subtask.ScopeAudit, NeedsInput: s.awaits(&subtask.Work) == schemas.AttentionNeedsInput,
	}
	switch graph := subtask.ID.TaskID; {
	case subtask.Phase == Succeeded:
	case subtask.Phase == Running:
		view.Next = s.nextForRunning(&subtask.Work, "graph wait")
	case subtask.Phase == Pending && s.Graphs[graph].Unaccepted:
		view.Next = s.Graphs[graph].Standing(schedule).Next
	case subtask.Phase != Pending:
		view.Next = command("graph resume %s", subtask.ID)
	case state == schemas.SubtaskBlocked || s.Graphs[graph].Stopped:
		view.Next = command("graph resume %s", graph)
	case slices.Contains(schedule.Eligible, id):
		view.Next = command("graph dispatch %s", subtask.ID)
	default:
		view.Next = command("run %s", graph)
	}
	return view
}

func (s *State) reason(subtask *Subtask, schedule Schedule) string {
	switch {
	case s.awaits(&subtask.Work) == schemas.AttentionNeedsInput:
		return "the agent asks a question in " + string(subtask.Assignment.Session)
	case s.awaits(&subtask.Work) == schemas.AttentionNoReport:
		return "the agent ended its turn without a report in " + string(subtask.Assignment.Session)
	case s.Graphs[subtask.ID.TaskID].Unaccepted && schedule.States[subtask.ID.SubtaskID] == schemas.SubtaskReady:
		return "waits for the plan to be accepted"
	case subtask.Phase == Succeeded && subtask.ScopeAudit != nil:
		return subtask.ScopeAudit.Warning
	default:
		return schedule.Reasons[subtask.ID.SubtaskID]
	}
}

func (g *Graph) integrationView() *schemas.Integration {
	if g.Integration == nil {
		return nil
	}
	view, worktree := *g.Integration, g.OtherWorktrees[schemas.IntegrationID]
	view.WorktreePath, view.Branch, view.Stale = worktree.Path, worktree.Branch, g.CurrentIntegration() == nil
	view.ReplacedRef, view.SavedRef = worktree.ReplacedRef, worktree.SavedRef
	if worktree.RemovedAt != "" {
		view.Cleanup = &schemas.Cleanup{RemovedAt: worktree.RemovedAt, SavedRef: worktree.SavedRef}
	}
	return &view
}

// Recovery classifies a subtask that is in the given state.
func (s *State) Recovery(subtask *Subtask, state schemas.SubtaskState) api.Recovery {
	r := api.Recovery{
		SubtaskID: subtask.ID.SubtaskID, Classification: api.ClassPending,
		SessionHealthy: s.Sessions[subtask.Record.SessionID].Usable(), Worktree: subtask.Worktree.facts(),
	}
	switch state {
	case schemas.SubtaskRunning:
		r.Classification = api.ClassRunning
	case schemas.SubtaskSucceeded:
		r.Classification = api.ClassCompleted
	case schemas.SubtaskBlocked:
		r.Classification = api.ClassBlocked
	case schemas.SubtaskStopped:
		r.Classification, r.Recoverable, r.UnreportedCommit = api.ClassStopped, true, subtask.Left.Commit
	case schemas.SubtaskFailed:
		r.Classification, r.Recoverable, r.UnreportedCommit = subtask.FailureClass(), true, subtask.Left.Commit
	}
	return r
}

// FailureClass tells apart the ways in which failed work ended. Once recover
// has settled it, it is plainly failed.
func (w *Work) FailureClass() api.Classification {
	interrupted := w.Record.LastError.Stage == schemas.StageInterrupted
	switch {
	case w.Recovered:
		return api.ClassFailed
	case w.Left.Commit != "" && (interrupted || w.Record.LastError.Code == schemas.CodeAgentNoReport):
		return api.ClassCompletedUnverified
	case interrupted:
		return api.ClassInterrupted
	default:
		return api.ClassFailed
	}
}
