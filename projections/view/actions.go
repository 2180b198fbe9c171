package view

import (
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// actions is a list of what a person can do, the next step first.
type actions []schemas.UserAction

func (list *actions) add(possible bool, action schemas.UserAction) {
	if possible && !action.IsZero() && !slices.Contains(*list, action) {
		*list = append(*list, action)
	}
}

func taskActions(s *projections.State, t *projections.Task) (list actions) {
	halted := t.Phase == projections.Failed || t.Phase == projections.Stopped
	list.add(true, s.NextForTask(t))
	list.add(t.Approved && t.Isolated, s.NextForRelease(t.ID.TaskID))
	list.add(t.FailedChecks() != nil, schemas.ActionCheck.On(t.ID))
	list.add(t.Phase == projections.Running, schemas.ActionTaskStop.On(t.ID))
	list.add((halted || t.Approved) && hasWorktree(&t.Work), schemas.ActionTaskCleanup.On(t.ID))
	return list
}

func subtaskActions(s *projections.State, standing projections.Standing, subtask *projections.Subtask) (list actions) {
	resolve := schemas.ActionGraphResolve.On(subtask.ID)
	resolve.Agent = subtask.Record.Implementer
	list.add(true, s.NextForSubtask(subtask, standing))
	list.add(subtask.Conflicted(), resolve)
	list.add(subtask.FailedChecks() != nil, schemas.ActionCheck.On(subtask.ID))
	list.add(subtask.Phase == projections.Running, schemas.ActionGraphStop.On(subtask.ID))
	return list
}

func graphActions(s *projections.State, g *projections.Graph, standing projections.Standing) (list actions) {
	whole := g.WorkID("")
	working := g.RunActive() || g.Held() || len(standing.Schedule.Running) > 0
	ended := standing.State == schemas.GraphApproved || standing.State == schemas.GraphStopped
	conflicts := standing.Reason == schemas.ReasonIntegrationConflict
	resolvable := conflicts || standing.State == schemas.GraphError && slices.ContainsFunc(g.Subtasks, (*projections.Subtask).Conflicted)
	keepsWorktrees := slices.ContainsFunc(g.Subtasks, func(subtask *projections.Subtask) bool { return hasWorktree(&subtask.Work) })

	list.add(true, standing.Next)
	list.add(g.Approved(), s.NextForRelease(g.ID()))
	list.add(standing.Reason == schemas.ReasonPlanReady, schemas.UserAction{Kind: schemas.ActionGraphReject, TaskID: g.ID(), PlanID: g.PlanID})
	list.add(conflicts, g.ContinueIntegration())
	list.add(resolvable && !working && standing.Next.Kind != schemas.ActionGraphResolve, schemas.ActionGraphResolve.On(whole))
	list.add(!ended && standing.Next.Kind != schemas.ActionGraphReview, moreRounds(g))
	if standing.State == schemas.GraphReviewing {
		list.add(true, schemas.UserAction{Kind: schemas.ActionGraphReview, TaskID: g.ID(), Commit: g.Integration.AggregateCommit})
	}
	list.add(working || !ended, schemas.ActionGraphStop.On(whole))
	list.add(ended && keepsWorktrees, schemas.ActionGraphCleanup.On(whole))
	return list
}

// moreRounds is the step that lets a run go on that has run out of rounds, if there is one.
func moreRounds(g *projections.Graph) schemas.UserAction {
	rounds := max(g.RoundsNeeded, g.MaxRounds()+1)
	if !g.RunStoppedWith(schemas.StopMaxRounds) || rounds > schemas.RoundsMax {
		return schemas.UserAction{}
	}
	return schemas.UserAction{Kind: schemas.ActionRun, TaskID: g.ID(), MaxRounds: rounds}
}

func hasWorktree(w *projections.Work) bool {
	return w.Worktree.Path != "" && w.Worktree.RemovedAt == ""
}
