package jobs

import (
	"cmp"
	"context"
	"math"
	"time"

	"coordinate-agents/commands/account"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/lists"
)

const (
	waitTimeoutDefault = "30m"
	historyEventsMax   = 500
)

// TaskStatus shows a task, or a graph as if it were one.
func TaskStatus(c *call.Call, in api.ViewInput) (api.TaskResult, error) {
	return call.QueryAt(c, in.Moment, func(s *projections.State) (api.TaskResult, error) { return call.TaskOrGraph(s, in.TaskID) })
}

// GraphStatus shows a graph with its subtasks.
func GraphStatus(c *call.Call, in api.ViewInput) (api.GraphStatusResult, error) {
	return queryGraph(c, in.TaskID, in.Moment, func(s *projections.State, g *projections.Graph) (api.GraphStatusResult, error) {
		return view.GraphStatus(s, g), nil
	})
}

// GraphTimeline shows when each part of a graph was worked on.
func GraphTimeline(c *call.Call, in api.ViewInput) (api.TimelineResult, error) {
	return queryGraph(c, in.TaskID, in.Moment, func(s *projections.State, g *projections.Graph) (api.TimelineResult, error) {
		if in.At != nil {
			return view.Timeline(g, s.Time), nil
		}
		return view.Timeline(g, schemas.TimeOf(time.Now())), nil
	})
}

// TaskInspect is TaskStatus with the latest events, and the changes to the user's shared Git state.
func TaskInspect(c *call.Call, in api.ViewInput) (out api.TaskInspectResult, err error) {
	out.TaskResult, err = TaskStatus(c, in)
	if err == nil {
		out.History, err = historyOf(c, out.Task.ID, in.Moment)
		out.SharedChanges = workdir.SharedChanges(c, out.Task.ID, in.Moment)
	}
	return out, err
}

// GraphInspect is TaskInspect for a graph.
func GraphInspect(c *call.Call, in api.ViewInput) (out api.GraphInspectResult, err error) {
	out.GraphStatusResult, err = GraphStatus(c, in)
	if err == nil {
		out.History, err = historyOf(c, out.Graph.ID, in.Moment)
		out.SharedChanges = workdir.SharedChanges(c, out.Graph.ID, in.Moment)
	}
	return out, err
}

func historyOf(c *call.Call, id schemas.TaskID, at api.Moment) (api.History, error) {
	through := *cmp.Or(at.At, new(uint64(math.MaxUint64)))
	events, err := c.LatestEvents(string(id), through, historyEventsMax+1, func(e schemas.Event) bool { return e.TaskID == id })
	return api.History{Events: events[max(0, len(events)-historyEventsMax):], EarlierEvents: len(events) > historyEventsMax}, err
}

// TaskList pages through the tasks.
func TaskList(c *call.Call, in api.ListInput) (api.TaskListResult, error) {
	return call.QueryAt(c, in.Moment, func(s *projections.State) (out api.TaskListResult, err error) {
		var ids []string
		ids, out.Total, err = call.Listing[schemas.TaskStatus]{
			Rows: s.Tasks.Rows(), Size: s.Tasks.Len, States: schemas.TaskStatus("").Values(),
		}.Page(in.Page)
		out.Tasks = lists.Map(ids, func(id string) api.Task { return view.Task(s, s.Task(schemas.TaskID(id))) })
		return out, err
	})
}

// GraphList pages through the graphs.
func GraphList(c *call.Call, in api.ListInput) (api.GraphListResult, error) {
	return call.QueryAt(c, in.Moment, func(s *projections.State) (out api.GraphListResult, err error) {
		var ids []string
		ids, out.Total, err = call.Listing[schemas.GraphState]{
			Rows: s.Graphs.Rows(), Size: s.Graphs.Len, States: schemas.GraphState("").Values(),
			StateOf: func(id string) schemas.GraphState { return s.Graph(schemas.TaskID(id)).Standing().State },
		}.Page(in.Page)
		out.Graphs = lists.Map(ids, func(id string) api.Graph { return view.Graph(s, s.Graph(schemas.TaskID(id))) })
		return out, err
	})
}

// waitFor waits until nothing of a task or graph is being worked on.
func waitFor(c *call.Call, id schemas.TaskID, timeout string) error {
	limit, err := time.ParseDuration(cmp.Or(timeout, waitTimeoutDefault))
	if err != nil || limit < 0 {
		return call.Invalid("--timeout must be a time with its unit, such as 90s or 2h, not %s", document.Quote(timeout))
	}
	ctx, cancel := context.WithTimeout(c.Ctx, limit)
	defer cancel()
	over := false
	err = c.Watch(ctx, id, func(s *projections.State) bool {
		if g := s.Graph(id); g != nil {
			over = g.AtRest()
		} else {
			over = s.Task(id).Phase != projections.Running
		}
		return over
	})
	if err == nil && !over {
		return store.View(c.Store, func(s *projections.State) error {
			return call.StillWorking(s, id, limit.String(), "wait again")
		})
	}
	return err
}

// TaskWait waits until nothing of a task or graph is being worked on. It fails if that has failed.
func TaskWait(c *call.Call, in api.WaitInput) (api.TaskResult, error) {
	out, err := jobStatus(c, in.TaskID)
	if err == nil {
		err = waitFor(c, out.Task.ID, in.Timeout)
	}
	if err != nil {
		return out, err
	}
	out, err = jobStatus(c, out.Task.ID)
	switch {
	case err != nil || out.Task.Status != schemas.TaskStatusError:
		return out, err
	case out.GraphStatusResult == nil:
		return out, out.Task.LastError
	default:
		stop := store.View(c.Store, func(s *projections.State) schemas.Stop { return view.Stop(s.Graph(out.Task.ID)) })
		return out, call.WithResult(call.StoppedShort(out.Task.ID, stop))
	}
}

// GraphWait waits until a graph is at rest, in whatever state.
func GraphWait(c *call.Call, in api.WaitInput) (out api.GraphResult, err error) {
	id, err := findGraph(c, in.TaskID)
	if err == nil {
		err = waitFor(c, id, in.Timeout)
	}
	if err != nil {
		return out, err
	}
	return graphRecord(c, id), nil
}

// Account tells the story of a task or graph from the journal alone.
func Account(c *call.Call, in api.ViewInput) (out api.AccountResult, err error) {
	var sequence uint64
	found, err := call.QueryAt(c, in.Moment, func(s *projections.State) (api.TaskResult, error) {
		sequence = s.Sequence
		return call.TaskOrGraph(s, in.TaskID)
	})
	if err != nil {
		return out, err
	}
	id := found.Task.ID
	events, err := c.LatestEvents(string(id), sequence, math.MaxInt, func(e schemas.Event) bool { return e.TaskID == id })
	if err != nil {
		return out, err
	}
	return api.AccountResult{TaskID: id, Markdown: account.Write(found, events, workdir.RedactorWithFiles(c)), SharedChanges: workdir.SharedChanges(c, id, in.Moment)}, nil
}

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
