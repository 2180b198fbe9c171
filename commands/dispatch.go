package commands

import (
	"cmp"
	"context"
	"maps"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// dispatched is what became of the work that a call wanted started.
type dispatched struct {
	events decide.Events
	// assignments gives the sequence of each dispatch that was recorded.
	assignments map[schemas.WorkID]uint64
	refusals    map[schemas.WorkID]error
}

func dispatchedBy(events decide.Events, refusals map[schemas.WorkID]error) dispatched {
	d := dispatched{events: events, assignments: map[schemas.WorkID]uint64{}, refusals: refusals}
	for _, e := range events {
		if _, ok := e.Data.(schemas.WorkDispatched); ok {
			d.assignments[e.Work()] = e.Sequence
		}
	}
	return d
}

// over reports whether all the assignments have ended, and their checks too.
func (d dispatched) over(s *projections.State) bool {
	for id, sequence := range d.assignments {
		if w := s.Work(id); w.Holds(sequence) || w != nil && w.Checking() {
			return false
		}
	}
	return true
}

// launched reports whether all the assignments have reached an agent or ended.
// One whose set-up command runs may take longer than a caller would wait.
func (d dispatched) launched(s *projections.State) bool {
	for id, sequence := range d.assignments {
		if w := s.Work(id); w.Holds(sequence) && !s.Launched(w) && !w.Worktree.SettingUp {
			return false
		}
	}
	return true
}

// follow waits until the work has been launched, and then, for as long as ctx
// lasts, until it is over.
func (c *Call) follow(ctx context.Context, id schemas.TaskID, started dispatched) error {
	if err := c.rt.store.Await(c.ctx, store.Subject(id), started.launched); err != nil {
		return err
	}
	if err := c.watch(ctx, id, started.over); err != nil {
		return err
	}
	return c.rt.store.Await(c.ctx, store.Subject(id), started.launched) // again, in case it was rerouted
}

// dispatch opens attempts on work of one task or graph, given in ID order, on the terms of asked. All that
// can be checked is checked before anything is recorded. The error is for a fault that concerns them all.
func (c *Call) dispatch(ids []schemas.WorkID, asked decide.Order) (dispatched, error) {
	p, err := c.trustedProject()
	if err != nil {
		return dispatched{}, err
	}
	user, err := c.readUser()
	if err != nil {
		return dispatched{}, err
	}
	asked.TimeLimit = p.Tasks.TimeLimit
	refusals, launchers := map[schemas.WorkID]error{}, map[schemas.WorkID]launcher{}
	var orders []decide.Order
	find := c.launcherFinder(p, user)
	for _, asked.Work = range ids {
		id := asked.Work
		// This is asked first, so that a refusal does not wait for the work's queue.
		if err := store.View(c.rt.store, func(s *projections.State) error { return decide.CheckOrder(s, asked, nil) }); err != nil {
			refusals[id] = err
			continue
		}
		order, err := asked, c.recoverWorktree(id)
		if err == nil {
			defer c.rt.holdWork(id)()
			order, launchers[id], err = c.preflight(p, asked, find)
		}
		if err != nil {
			refusals[id] = schemas.AsError(err).About(id)
			continue
		}
		orders = append(orders, order)
	}
	if orders == nil {
		return dispatchedBy(nil, refusals), nil
	}
	if err := c.keepProject(p); err != nil {
		return dispatched{}, err
	}
	events, err := c.commit(func(s *projections.State) (decide.Events, error) {
		events, refused := decide.Dispatch(s, orders)
		maps.Copy(refusals, refused)
		if events == nil {
			return nil, nil
		}
		return append(c.changeEvents(s, p, "file"), events...), nil
	}, func(e schemas.Event) any { return launchers[e.Work()] })
	if events != nil {
		c.rememberCaller(ids[0].TaskID)
	}
	return dispatchedBy(events, refusals), err
}

// dispatchOne is dispatch for one piece of work, whose refusal is the error.
func (c *Call) dispatchOne(asked decide.Order) (decide.Events, error) {
	started, err := c.dispatch([]schemas.WorkID{asked.Work}, asked)
	return started.events, cmp.Or(err, started.refusals[asked.Work])
}

// resendWithdrawn dispatches again what a restart has taken back before any agent had it, which is no retry.
func (c *Call) resendWithdrawn(started dispatched, asked decide.Order) (dispatched, error) {
	var withdrawn []schemas.WorkID
	for _, e := range started.events {
		sent, isDispatch := e.Data.(schemas.WorkDispatched)
		if j, found := c.rt.job(e.Work()); isDispatch && found && j.Record.Round == sent.Round {
			if j.Phase == projections.Pending {
				withdrawn = append(withdrawn, j.ID)
			} else if j.Phase == projections.Running {
				started.assignments[j.ID] = j.attempt.Sequence
			}
		}
	}
	if withdrawn == nil {
		return started, nil
	}
	again, err := c.dispatch(withdrawn, asked)
	maps.Copy(started.assignments, again.assignments)
	return dispatched{events: append(again.events, started.events...), assignments: started.assignments, refusals: again.refusals}, err
}

// preflight checks the executable and the directory, and records nothing.
func (c *Call) preflight(p project, order decide.Order, find func(schemas.AgentID) (launcher, error)) (decide.Order, launcher, error) {
	id := order.Work
	j, found := c.rt.job(id)
	if !found {
		return decide.Order{}, launcher{}, schemas.Errorf(schemas.CodeTaskNotFound, "%s was dropped", id)
	}
	travels := store.View(c.rt.store, func(s *projections.State) bool { return decide.Travels(s, id) })
	if travels {
		find = p.onWorker
	}
	l, err := find(j.Record.Implementer)
	if usual := p.Workflow.Implementer; schemas.HasCode(err, schemas.CodeExecutableNotFound) && id.SubtaskID == "" && usual != j.Record.Implementer {
		missing := *schemas.AsError(err)
		err = missing.WithHint("%s; a task keeps the implementer that it was created with, so to use %s, create it again", missing.Hint, usual)
	}
	if err != nil {
		return decide.Order{}, l, err
	}
	order.Agent, order.ResolvedCommand, order.Launcher = l.agent.AgentRef, l.resolved, l.digest()
	order.Directory, order.NewSession, order.Travels = j.checkout, newSessionID(), travels
	if id.SubtaskID.IsDuty() {
		if err := l.checkTakesDuties(); err != nil {
			return order, l, err
		}
	} else if !travels && (l.agent.Adapter == schemas.BusAdapter || c.rt.launched(l.agent.ID)) {
		// It takes the work from its inbox, so no session is started or reused.
		order.NewSession, order.Launcher = "", schemas.BusAdapter
	}
	if id.SubtaskID == "" && j.graphBase == "" && (j.inCheckout || !j.Worktree.OwnsBranch) {
		if err := c.git().CheckOwn(id, j.checkout); err != nil {
			return order, l, err
		}
		if _, err := c.git().Checkout(j.checkout).Head(c.rt.life); err != nil || j.inCheckout {
			return order, l, err
		}
	}
	var fresh bool
	order.Directory, fresh, err = c.placeWorktree(p, id, j.Worktree)
	if fresh {
		order.NewWorktree = branchOf(id)
	}
	return order, l, err
}

// dispatchAndWatch starts one piece of work, of the job that find picks, and watches it for a while.
// It returns the events of the dispatch, or the error with which the work failed.
func (c *Call) dispatchAndWatch(find func() (schemas.TaskID, error), asked decide.Order, watch api.Watch, byDefault time.Duration) (schemas.TaskID, decide.Events, error) {
	ctx, cancel, err := c.watchFor(watch, byDefault)
	if err != nil {
		return "", nil, err
	}
	defer cancel()
	id, events, err := c.onceOnJob(find, func(id schemas.TaskID) (decide.Events, error) {
		if err := checkSpec(asked.Spec); err != nil {
			return nil, err
		}
		asked.Work.TaskID = id
		return c.dispatchOne(asked)
	})
	if err != nil {
		return "", nil, err
	}
	work := schemas.WorkID{TaskID: id, SubtaskID: asked.Work.SubtaskID}
	started, err := c.resendWithdrawn(dispatchedBy(events, nil), asked)
	if err := cmp.Or(err, started.refusals[work]); err != nil {
		return "", nil, err
	}
	if err := c.follow(ctx, id, started); err != nil {
		return "", nil, err
	}
	if j, found := c.rt.job(work); found && j.Phase == projections.Failed {
		return "", nil, j.Record.LastError
	}
	return id, started.events, nil
}
