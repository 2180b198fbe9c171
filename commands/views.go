package commands

import (
	"cmp"
	"context"
	"math"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

const (
	waitTimeoutDefault = 30 * time.Minute
	historyEventsMax   = 500
)

// findEither finds a task or a graph. With no ID it is the latest task, or in a
// repository that has only graphs, the latest graph.
func findEither(s *projections.State, id schemas.TaskID) (*projections.Task, *projections.Graph, error) {
	if s.Graph(id) != nil || (id == "" && s.Tasks.Len == 0 && s.Graphs.Len > 0) {
		g, err := decide.FindGraph(s, id)
		return nil, g, err
	}
	t, err := decide.FindTask(s, id)
	return t, nil, err
}

func taskOrGraph(s *projections.State, id schemas.TaskID) (api.TaskResult, error) {
	switch t, g, err := findEither(s, id); {
	case err != nil:
		return api.TaskResult{}, err
	case g != nil:
		return view.GraphAsTask(s, g), nil
	default:
		return api.TaskResult{Task: view.Task(s, t)}, nil
	}
}

func taskStatus(c *Call, in api.ViewInput) (api.TaskResult, error) {
	return queryAt(c, in.Moment, func(s *projections.State) (api.TaskResult, error) { return taskOrGraph(s, in.TaskID) })
}

func graphStatus(c *Call, in api.ViewInput) (api.GraphStatusResult, error) {
	return queryAt(c, in.Moment, func(s *projections.State) (out api.GraphStatusResult, err error) {
		g, err := decide.FindGraph(s, in.TaskID)
		if err != nil {
			return out, err
		}
		return view.GraphStatus(s, g), nil
	})
}

func graphTimeline(c *Call, in api.ViewInput) (api.TimelineResult, error) {
	return queryAt(c, in.Moment, func(s *projections.State) (out api.TimelineResult, err error) {
		g, err := decide.FindGraph(s, in.TaskID)
		switch {
		case err != nil:
			return out, err
		case in.At != nil:
			return view.Timeline(g, s.Time), nil
		default:
			return view.Timeline(g, schemas.TimeOf(time.Now())), nil
		}
	})
}

func taskInspect(c *Call, in api.ViewInput) (out api.TaskInspectResult, err error) {
	out.TaskResult, err = taskStatus(c, in)
	if err == nil {
		out.History, err = c.history(out.Task.ID, in.Moment)
		out.SharedChanges = c.sharedChanges(out.Task.ID, in.Moment)
	}
	return out, err
}

func graphInspect(c *Call, in api.ViewInput) (out api.GraphInspectResult, err error) {
	out.GraphStatusResult, err = graphStatus(c, in)
	if err == nil {
		out.History, err = c.history(out.Graph.ID, in.Moment)
		out.SharedChanges = c.sharedChanges(out.Graph.ID, in.Moment)
	}
	return out, err
}

func (c *Call) history(id schemas.TaskID, at api.Moment) (api.History, error) {
	through := *cmp.Or(at.At, new(uint64(math.MaxUint64)))
	events, err := c.latestEvents(string(id), through, historyEventsMax+1, func(e schemas.Event) bool { return e.TaskID == id })
	return api.History{Events: events[max(0, len(events)-historyEventsMax):], EarlierEvents: len(events) > historyEventsMax}, err
}

func taskList(c *Call, in api.ListInput) (api.TaskListResult, error) {
	return queryAt(c, in.Moment, func(s *projections.State) (out api.TaskListResult, err error) {
		var ids []string
		ids, out.Total, err = listing[schemas.TaskStatus]{
			rows: s.Tasks.Rows(), size: s.Tasks.Len, states: schemas.TaskStatus("").Values(),
		}.page(in.Page)
		for _, id := range ids {
			out.Tasks = append(out.Tasks, view.Task(s, s.Task(schemas.TaskID(id))))
		}
		return out, err
	})
}

func graphList(c *Call, in api.ListInput) (api.GraphListResult, error) {
	return queryAt(c, in.Moment, func(s *projections.State) (out api.GraphListResult, err error) {
		var ids []string
		ids, out.Total, err = listing[schemas.GraphState]{
			rows: s.Graphs.Rows(), size: s.Graphs.Len, states: schemas.GraphState("").Values(),
			stateOf: func(id string) schemas.GraphState { return s.Graph(schemas.TaskID(id)).Standing().State },
		}.page(in.Page)
		for _, id := range ids {
			out.Graphs = append(out.Graphs, view.Graph(s, s.Graph(schemas.TaskID(id))))
		}
		return out, err
	})
}

// waitFor waits until nothing of a task or graph is being worked on.
func (c *Call) waitFor(id schemas.TaskID, timeout string) error {
	limit := waitTimeoutDefault
	if timeout != "" {
		var err error
		limit, err = time.ParseDuration(timeout)
		if err != nil || limit < 0 {
			return invalid("--timeout must be a time with its unit, such as 90s or 2h, not %s", document.Quote(timeout))
		}
	}
	ctx, cancel := context.WithTimeout(c.ctx, limit)
	defer cancel()
	over := false
	err := c.watch(ctx, id, func(s *projections.State) bool {
		if g := s.Graph(id); g != nil {
			over = g.AtRest()
		} else {
			over = s.Task(id).Phase != projections.Running
		}
		return over
	})
	if err == nil && !over {
		return store.View(c.rt.store, func(s *projections.State) error {
			return stillWorking(s, id, limit.String(), "wait again")
		})
	}
	return err
}

func taskWait(c *Call, in api.WaitInput) (api.TaskResult, error) {
	out, err := taskStatus(c, api.ViewInput{TaskRef: in.TaskRef})
	if err == nil {
		err = c.waitFor(out.Task.ID, in.Timeout)
	}
	if err != nil {
		return out, err
	}
	out, err = taskStatus(c, api.ViewInput{TaskRef: api.TaskRef{TaskID: out.Task.ID}})
	switch {
	case err != nil || out.Task.Status != schemas.TaskStatusError:
		return out, err
	case out.GraphStatusResult == nil:
		return out, out.Task.LastError
	default:
		stop := store.View(c.rt.store, func(s *projections.State) schemas.Stop {
			g := s.Graph(out.Task.ID)
			return view.Stop(g)
		})
		return out, withResult{stoppedShort(out.Task.ID, stop)}
	}
}

func graphWait(c *Call, in api.WaitInput) (out api.GraphResult, err error) {
	id, err := c.findGraph(in.TaskID)
	if err == nil {
		err = c.waitFor(id, in.Timeout)
	}
	if err != nil {
		return out, err
	}
	return c.rt.graph(id), nil
}
