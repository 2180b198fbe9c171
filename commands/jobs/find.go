package jobs

import (
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func graphRecord(c *call.Call, id schemas.TaskID) api.GraphResult {
	return store.View(c.Store, func(s *projections.State) api.GraphResult { return view.GraphResult(s, s.Graph(id)) })
}

// queryGraph computes a view of a graph, which is the latest open one unless it is named.
func queryGraph[T any](c *call.Call, named schemas.TaskID, at api.Moment, compute func(*projections.State, *projections.Graph) (T, error)) (T, error) {
	return call.QueryAt(c, at, func(s *projections.State) (none T, _ error) {
		g, err := decide.FindGraph(s, named)
		if err != nil {
			return none, err
		}
		return compute(s, g)
	})
}

func findGraph(c *call.Call, named schemas.TaskID) (schemas.TaskID, error) {
	return queryGraph(c, named, api.Moment{}, func(_ *projections.State, g *projections.Graph) (schemas.TaskID, error) { return g.ID(), nil })
}

func taskRecord(c *call.Call, id schemas.TaskID) api.Task {
	return store.View(c.Store, func(s *projections.State) api.Task { return view.Task(s, s.Task(id)) })
}

func findTask(c *call.Call, id schemas.TaskID) (schemas.TaskID, error) {
	return store.Query(c.Store, func(s *projections.State) (schemas.TaskID, error) {
		t, err := decide.FindTask(s, id)
		if err != nil {
			return "", err
		}
		return t.ID.TaskID, nil
	})
}

// onceOnTask is Call.Once for an operation on a task, which is the latest open one unless it is named.
func onceOnTask(c *call.Call, named schemas.TaskID, act func(schemas.TaskID) (decide.Events, error)) (schemas.TaskID, decide.Events, error) {
	return c.OnceOnJob(func() (schemas.TaskID, error) { return findTask(c, named) }, act)
}

// onceOnGraph is onceOnTask for a graph.
func onceOnGraph(c *call.Call, named schemas.TaskID, act func(schemas.TaskID) (decide.Events, error)) (schemas.TaskID, decide.Events, error) {
	return c.OnceOnJob(func() (schemas.TaskID, error) { return findGraph(c, named) }, act)
}

// changeTask applies one decision to a task, and shows the task.
func changeTask(c *call.Call, named schemas.TaskID, choose func(*projections.State, *projections.Task) (decide.Events, error)) (api.TaskResult, error) {
	id, _, err := onceOnTask(c, named, func(id schemas.TaskID) (decide.Events, error) {
		return c.Commit(func(s *projections.State) (decide.Events, error) { return choose(s, s.Task(id)) })
	})
	if err != nil {
		return api.TaskResult{}, err
	}
	return api.TaskResult{Task: taskRecord(c, id)}, nil
}

// changeGraph has act change a graph, and shows the graph.
func changeGraph(c *call.Call, named schemas.TaskID, act func(schemas.TaskID) (decide.Events, error)) (api.GraphResult, error) {
	id, _, err := onceOnGraph(c, named, act)
	if err != nil {
		return api.GraphResult{}, err
	}
	return graphRecord(c, id), nil
}

// jobStatus shows a task or a graph as it is now.
func jobStatus(c *call.Call, named schemas.TaskID) (api.TaskResult, error) {
	return TaskStatus(c, api.ViewInput{TaskRef: api.TaskRef{TaskID: named}})
}
