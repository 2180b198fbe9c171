package commands

import (
	"cmp"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

func taskDiff(c *Call, in schemas.TaskRef) (schemas.DiffResult, error) {
	found, err := taskStatus(c, schemas.ViewInput{TaskRef: in})
	if err != nil {
		return schemas.DiffResult{}, err
	}
	if found.GraphStatusResult != nil {
		return c.integrationDiff(found.Graph)
	}
	return c.workDiff(schemas.WorkID{TaskID: found.Task.ID}, found.Task.Next)
}

func graphDiff(c *Call, in schemas.SubtaskRef) (schemas.DiffResult, error) {
	graph, err := query(c.rt, func(s *projections.State) (schemas.Graph, error) {
		g, err := decide.FindGraph(s, in.TaskID)
		if err == nil {
			_, err = decide.Select(g, in.SubtaskID)
		}
		if err != nil {
			return schemas.Graph{}, err
		}
		return s.GraphView(g), nil
	})
	switch {
	case err != nil:
		return schemas.DiffResult{}, err
	case in.SubtaskID == "":
		return c.integrationDiff(graph)
	default:
		return c.workDiff(schemas.WorkID{TaskID: graph.ID, SubtaskID: in.SubtaskID}, graph.Next)
	}
}

func (c *Call) integrationDiff(graph schemas.Graph) (schemas.DiffResult, error) {
	if i := graph.Integration; i != nil && i.State == schemas.IntegrationStateSucceeded && !i.Stale {
		return c.git().Diff(c.ctx, graph.BaseCommit, i.AggregateCommit)
	}
	return schemas.DiffResult{}, schemas.Errorf(schemas.CodeTaskStateConflict, "%s has no integrated commit: %s", graph.ID, graph.Reason).
		WithHint("name a subtask to see its own work; next: %s", graph.Next).About(schemas.WorkID{TaskID: graph.ID})
}

// workDiff shows all rounds of a task or subtask: up to the accepted commit, or
// without one, up to whatever its agent has committed.
func (c *Call) workDiff(id schemas.WorkID, next schemas.Optional) (diff schemas.DiffResult, err error) {
	j, _ := c.rt.job(id)
	if j.BaseCommit == "" {
		return diff, schemas.Errorf(schemas.CodeTaskStateConflict, "no agent has started on %s, so it has no changes", id).WithHint("next: %s", next).About(id)
	}
	var tip schemas.Commit
	switch {
	case j.Phase == projections.Succeeded:
	case !j.inCheckout:
		tip, err = c.git().Ref(c.ctx, "refs/heads/"+j.Worktree.Branch)
	case j.Phase == projections.Running:
		tip, err = c.git().Checkout(j.checkout).Head(c.ctx)
	}
	if err != nil {
		return diff, err
	}
	return c.git().Diff(c.ctx, j.BaseCommit, cmp.Or(tip, j.Left.Commit, j.Record.ImplementationCommit, j.BaseCommit))
}
