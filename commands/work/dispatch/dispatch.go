// Package dispatch opens attempts: for a person who asks, and as the steps of a run.
package dispatch

import (
	"cmp"
	"context"
	"maps"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Started is what became of the work that a call wanted started.
type Started struct {
	Events decide.Events
	// Assignments gives the sequence of each dispatch that was recorded.
	Assignments map[schemas.WorkID]uint64
	Refusals    map[schemas.WorkID]error
}

// StartedBy reads from events which attempts they open.
func StartedBy(events decide.Events, refusals map[schemas.WorkID]error) Started {
	d := Started{Events: events, Assignments: map[schemas.WorkID]uint64{}, Refusals: refusals}
	for _, e := range events {
		if _, ok := e.Data.(schemas.WorkDispatched); ok {
			d.Assignments[e.Work()] = e.Sequence
		}
	}
	return d
}

// over reports whether all the assignments have ended, and their checks too.
func (d Started) over(s *projections.State) bool {
	for id, sequence := range d.Assignments {
		if w := s.Work(id); w.Holds(sequence) || w != nil && w.Checking() {
			return false
		}
	}
	return true
}

// launched reports whether all the assignments have reached an agent or ended.
// One whose set-up command runs may take longer than a caller would wait.
func (d Started) launched(s *projections.State) bool {
	for id, sequence := range d.Assignments {
		if w := s.Work(id); w.Holds(sequence) && !s.Launched(w) && !w.Worktree.SettingUp {
			return false
		}
	}
	return true
}

// Follow waits until the work has been launched, and then, for as long as ctx
// lasts, until it is over.
func Follow(ctx context.Context, c *call.Call, id schemas.TaskID, started Started) error {
	if err := c.Store.Await(c.Ctx, store.Subject(id), started.launched); err != nil {
		return err
	}
	if err := c.Watch(ctx, id, started.over); err != nil {
		return err
	}
	return c.Store.Await(c.Ctx, store.Subject(id), started.launched) // again, in case it was rerouted
}

// All opens attempts on work of one task or graph, given in ID order, on the terms of asked. All that
// can be checked is checked before anything is recorded. The error is for a fault that concerns them all.
func All(c *call.Call, ids []schemas.WorkID, asked decide.Order) (Started, error) {
	p, err := config.TrustedProject(c)
	if err != nil {
		return Started{}, err
	}
	user, err := config.ReadUser(c)
	if err != nil {
		return Started{}, err
	}
	asked.TimeLimit = p.Tasks.TimeLimit
	refusals, launchers := map[schemas.WorkID]error{}, map[schemas.WorkID]config.Launcher{}
	var orders []decide.Order
	find := config.LauncherFinder(c, p, user)
	for _, asked.Work = range ids {
		id := asked.Work
		// This is asked first, so that a refusal does not wait for the work's queue.
		if err := store.View(c.Store, func(s *projections.State) error { return decide.CheckOrder(s, asked, nil) }); err != nil {
			refusals[id] = err
			continue
		}
		order, err := asked, workdir.RecoverWorktree(c, id)
		if err == nil {
			defer c.HoldWork(id)()
			order, launchers[id], err = preflight(c, p, asked, find)
		}
		if err != nil {
			refusals[id] = schemas.AsError(err).About(id)
			continue
		}
		orders = append(orders, order)
	}
	if orders == nil {
		return StartedBy(nil, refusals), nil
	}
	if err := config.KeepProject(c, p); err != nil {
		return Started{}, err
	}
	events, err := c.Commit(func(s *projections.State) (decide.Events, error) {
		events, refused := decide.Dispatch(s, orders)
		maps.Copy(refusals, refused)
		if events == nil {
			return nil, nil
		}
		return append(config.ChangeEvents(c, s, p, "file"), events...), nil
	}, func(e schemas.Event) any { return launchers[e.Work()] })
	if events != nil {
		c.RememberCaller(ids[0].TaskID)
	}
	return StartedBy(events, refusals), err
}

// One is All for one piece of work, whose refusal is the error.
func One(c *call.Call, asked decide.Order) (decide.Events, error) {
	started, err := All(c, []schemas.WorkID{asked.Work}, asked)
	return started.Events, cmp.Or(err, started.Refusals[asked.Work])
}

// ResendWithdrawn dispatches again what a restart has taken back before any agent had it, which is no retry.
func ResendWithdrawn(c *call.Call, started Started, asked decide.Order) (Started, error) {
	var withdrawn []schemas.WorkID
	for _, e := range started.Events {
		sent, isDispatch := e.Data.(schemas.WorkDispatched)
		switch w, found := c.WorkCopy(e.Work()); {
		case !isDispatch || !found || w.Record.Round != sent.Round:
		case w.Phase == projections.Pending:
			withdrawn = append(withdrawn, w.ID)
		case w.Phase == projections.Running:
			started.Assignments[w.ID] = w.Attempt.Sequence
		}
	}
	if withdrawn == nil {
		return started, nil
	}
	again, err := All(c, withdrawn, asked)
	maps.Copy(started.Assignments, again.Assignments)
	return Started{Events: append(again.Events, started.Events...), Assignments: started.Assignments, Refusals: again.Refusals}, err
}

// preflight checks the executable and the directory, and records nothing.
func preflight(c *call.Call, p config.Project, order decide.Order, find func(schemas.AgentID) (config.Launcher, error)) (decide.Order, config.Launcher, error) {
	id := order.Work
	w, found := c.WorkCopy(id)
	if !found {
		return decide.Order{}, config.Launcher{}, schemas.Errorf(schemas.CodeTaskNotFound, "%s was dropped", id)
	}
	travels := store.View(c.Store, func(s *projections.State) bool { return decide.Travels(s, id) })
	if travels {
		find = p.OnWorker
	}
	l, err := find(w.Record.Implementer)
	if usual := p.Workflow.Implementer; schemas.HasCode(err, schemas.CodeExecutableNotFound) && id.SubtaskID == "" && usual != w.Record.Implementer {
		missing := schemas.AsError(err)
		err = missing.WithHint("%s; a task keeps the implementer that it was created with, so to use %s, create it again", missing.Hint, usual)
	}
	if err != nil {
		return decide.Order{}, l, err
	}
	order.Agent, order.ResolvedCommand, order.Launcher = l.Agent.AgentRef, l.Resolved, l.Digest()
	order.Directory, order.NewSession, order.Travels = w.Checkout, venue.NewSessionID(), travels
	if id.IsDuty() {
		if err := l.CheckTakesDuties(); err != nil {
			return order, l, err
		}
	} else if !travels && (l.Agent.Adapter == schemas.BusAdapter || c.IsLaunched(l.Agent.ID)) {
		// It takes the work from its inbox, so no session is started or reused.
		order.NewSession, order.Launcher = "", schemas.BusAdapter
	}
	if id.SubtaskID == "" && w.GraphBase == "" && (w.InCheckout || !w.Worktree.OwnsBranch) {
		if err := c.Git().CheckOwn(id, w.Checkout); err != nil {
			return order, l, err
		}
		if _, err := c.Git().Checkout(w.Checkout).Head(c.Life); err != nil || w.InCheckout {
			return order, l, err
		}
	}
	if w.Worktree.State == projections.WorktreeRemoving {
		return order, l, decide.WorktreeRemoved(id)
	}
	var fresh bool
	order.Directory, fresh, err = workdir.PlaceWorktree(c, p, id, w.Worktree)
	if fresh {
		order.NewWorktree = call.BranchOf(id)
	}
	return order, l, err
}

// OneAndWatch starts one piece of work, of the job that find picks, and watches it for a while.
// It returns the events of the dispatch, or the error with which the work failed.
func OneAndWatch(c *call.Call, find func() (schemas.TaskID, error), asked decide.Order, watch api.Watch, byDefault time.Duration) (schemas.TaskID, decide.Events, error) {
	ctx, cancel := c.WatchFor(watch, byDefault)
	defer cancel()
	id, events, err := c.OnceOnJob(find, func(id schemas.TaskID) (decide.Events, error) {
		if err := call.CheckSpec(asked.Spec); err != nil {
			return nil, err
		}
		asked.Work.TaskID = id
		return One(c, asked)
	})
	if err != nil {
		return "", nil, err
	}
	work := schemas.WorkID{TaskID: id, SubtaskID: asked.Work.SubtaskID}
	started, err := ResendWithdrawn(c, StartedBy(events, nil), asked)
	if err := cmp.Or(err, started.Refusals[work]); err != nil {
		return "", nil, err
	}
	if err := Follow(ctx, c, id, started); err != nil {
		return "", nil, err
	}
	if w, found := c.WorkCopy(work); found && w.Phase == projections.Failed {
		return "", nil, w.Record.LastError
	}
	return id, started.Events, nil
}
