package commands

import (
	"cmp"
	"context"
	"maps"
	"os"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/remote"
	"coordinate-agents/commands/repo"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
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
	if err := c.rt.await(c.ctx, started.launched); err != nil {
		return err
	}
	if err := c.watch(ctx, id, started.over); err != nil {
		return err
	}
	return c.rt.await(c.ctx, started.launched) // again, in case it was rerouted
}

// dispatchOnce is dispatch as a call's one decisive step: a repeat starts nothing.
func (c *Call) dispatchOnce(ids []schemas.WorkID, spec string) (dispatched, error) {
	if c.earlier == nil {
		return c.dispatch(ids, spec)
	}
	// What was withdrawn never reached an agent, so the repeat still has it to do.
	earlier := dispatchedBy(c.earlier, nil)
	var withdrawn []schemas.WorkID
	for _, e := range c.earlier {
		if sent, ok := e.Data.(schemas.WorkDispatched); ok {
			if j, found := c.rt.job(e.Work()); found && j.Phase == projections.Pending && j.Record.Round == sent.Round {
				withdrawn = append(withdrawn, e.Work())
			} else if found && j.Record.Round == sent.Round && j.Phase == projections.Running {
				earlier.assignments[e.Work()] = j.assignment.Sequence
			}
		}
	}
	if withdrawn == nil {
		return earlier, nil
	}
	again, err := c.dispatch(withdrawn, spec)
	maps.Copy(earlier.assignments, again.assignments)
	return dispatched{events: append(again.events, earlier.events...), assignments: earlier.assignments, refusals: again.refusals}, err
}

// dispatch starts work of one task or graph, given in ID order. All that can
// be checked is checked before anything is recorded; the launches then go on in
// the background. The error is for a fault that concerns them all.
func (c *Call) dispatch(ids []schemas.WorkID, spec string) (dispatched, error) {
	p, err := c.trustedProject()
	if err != nil {
		return dispatched{}, err
	}
	user, err := c.readUser()
	if err != nil {
		return dispatched{}, err
	}
	refusals := map[schemas.WorkID]error{}
	launchers, unlocks := map[schemas.WorkID]launcher{}, map[schemas.WorkID]func(){}
	defer func() {
		for _, unlock := range unlocks {
			unlock()
		}
	}()
	var orders []decide.Order
	find := c.launcherFinder(p, user)
	for _, id := range ids {
		// Asked first, so that a refusal does not wait for the lock.
		asked := decide.Order{Work: id, Spec: spec, BesidePair: c.besidePair}
		if err := read(c.rt, func(s *projections.State) error { return decide.CheckOrder(s, asked, nil) }); err != nil {
			refusals[id] = err
			continue
		}
		unlocks[id] = c.rt.lockWork(id)
		if err := c.recoverWorktree(id); err != nil {
			refusals[id] = schemas.AsError(err).About(id)
			continue
		}
		order, l, err := c.preflight(p, id, find)
		if err != nil {
			refusals[id] = schemas.AsError(err).About(id)
			continue
		}
		order.Spec, order.TimeLimit, order.BesidePair = spec, p.Tasks.TimeLimit, c.besidePair
		orders, launchers[id] = append(orders, order), l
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
	})
	started := dispatchedBy(events, refusals)
	for id, sequence := range started.assignments {
		c.rememberCaller(id.TaskID)
		c.rt.enforceTimeLimit(id)
		c.rt.watchOverlaps(id.TaskID)
		unlock, background := unlocks[id], c.detached()
		delete(unlocks, id)
		c.rt.effects.Go(func() {
			defer unlock()
			background.launch(id, sequence, launchers[id])
		})
	}
	return started, err
}

// preflight checks the executable and the directory, and records nothing.
func (c *Call) preflight(p project, id schemas.WorkID, find func(schemas.AgentID) (launcher, error)) (decide.Order, launcher, error) {
	j, found := c.rt.job(id)
	if !found {
		return decide.Order{}, launcher{}, schemas.Errorf(schemas.CodeTaskNotFound, "%s was dropped", id)
	}
	travels := read(c.rt, func(s *projections.State) bool { return decide.Travels(s, id) })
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
	order := decide.Order{Work: id, Agent: l.agent.AgentRef, ResolvedCommand: l.resolved, Launcher: l.digest(), Directory: j.checkout, NewSession: newSessionID(), Travels: travels}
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

// launch carries out a WorkDispatched: it readies the directory and hands the
// assignment to an agent. The caller holds the work's lock.
func (c *Call) launch(id schemas.WorkID, assignment uint64, l launcher) {
	j, found := c.rt.job(id)
	if !found || j.assignment.Sequence != assignment {
		c.abandonRequestedWorktree(id)
		return
	}
	if j.Record.Dispatch.ReusedSession {
		c.rt.memory.Lock()
		c.rt.memory.relaunches[j.assignment.Session] = func() { c.launch(id, assignment, l) }
		c.rt.memory.Unlock()
	}
	pinErr := c.pin(id.TaskID)
	var ready prepared
	var err error
	if j.inCheckout {
		ready, err = c.prepareCheckout(j)
	} else {
		err = c.closeHosts(c.rt.closingIn(j.Directory), closeTimeoutDefault)
		if err == nil {
			ready, err = c.prepareWorktree(j)
		} else {
			c.abandonRequestedWorktree(id)
		}
	}
	err = cmp.Or(err, pinErr)
	if err == nil {
		ready.secrets, err = c.noteSecrets(j, ready)
	}
	if err == nil && j.assignment.OnBus() {
		// With this, the assignment is in its agent's inbox.
		c.record(func(s *projections.State) decide.Events {
			return append(ready.events, decide.HandOver(s, id, assignment, decide.Handover{Prepared: ready.WorkPrepared})...)
		})
		return
	}
	if err == nil {
		j.brief.StartCommit, j.brief.Branch, j.brief.UserChanges = ready.StartCommit, ready.Branch, view.SomePaths(ready.UserChanges)
		err = c.addDiff(&j.brief)
	}
	if err == nil && j.onWorker() {
		c.handToWorker(j, l.agent, ready)
		return
	}
	if err == nil {
		err = cmp.Or(c.rt.writeBrief(j.assignment.Session, j.brief), c.givePrivateGit(j))
	}
	if err != nil {
		c.failLaunch(j, ready, err)
		return
	}
	c.handOver(j, l, ready)
}

// failLaunch ends an assignment that cannot be brought to an agent.
func (c *Call) failLaunch(j job, ready prepared, cause error) {
	failure := c.redactError(cause)
	c.record(func(s *projections.State) decide.Events {
		return append(ready.events, decide.Fail(s, j.ID, j.assignment.Sequence, failure, j.Left)...)
	})
}

// writeBrief puts the assignment where the session's agent can always read it.
func (rt *Runtime) writeBrief(id schemas.SessionID, brief api.Brief) error {
	rt.dropHeldReport(id)
	return cmp.Or(os.MkdirAll(rt.repo.SessionDir(id), 0o700), reserveForReport(rt.repo, id), repo.WriteFile(rt.briefPath(id), []byte(Prompt(brief)), false))
}

// handOver starts the assignment's session, or types into the one it reuses.
func (c *Call) handOver(j job, l launcher, ready prepared) {
	session, promptID := j.assignment.Session, decide.PromptID(j.assignment.Sequence)
	handover := decide.Handover{Prepared: ready.WorkPrepared}
	typed := &sessions.Input{ID: promptID, Text: pointer(j.brief), Submit: true}
	var plan startPlan
	if !j.Record.Dispatch.ReusedSession {
		request := adapters.LaunchRequest{Dir: j.Directory, Language: "en", Prompt: Prompt(j.brief), Pointer: typed.Text}
		request.Resume = c.conversationToResume(j, l)
		var err error
		if plan, err = c.planStart(session, l, request, promptID, !j.inCheckout); err != nil {
			c.failLaunch(j, ready, err)
			return
		}
		plan.spec.Secrets = ready.secrets
		handover.Session, typed = &plan.requested, plan.spec.FirstInput
	} else if whole := announcement(j.brief) + "\n\n" + Prompt(j.brief); l.adapter.TypesWhole(whole) {
		typed.Text = whole
	}
	if typed != nil {
		handover.Input = &schemas.SessionInputQueued{ID: promptID, Bytes: len(typed.Text), Prompt: true}
	}
	defer c.rt.locks.lock(string(session))()
	events := c.record(func(s *projections.State) decide.Events {
		return append(ready.events, decide.HandOver(s, j.ID, j.assignment.Sequence, handover)...)
	})
	switch _, _, handed := findEvent[schemas.WorkPrepared](events); {
	case !handed:
	case handover.Session != nil:
		_ = c.startHost(plan) // which has recorded any failure
	default:
		_ = c.send(session, *typed)
	}
}

// send carries out a SessionInputQueued. The host reports the delivery itself.
func (c *Call) send(id schemas.SessionID, input sessions.Input) error {
	var err error
	if c.rt.workerOf(id) == "" {
		err = c.rt.host(id).Send(c.rt.life, input)
	} else {
		_, err = c.detached().askAbout(id, remote.Ask{Send: &input}, askTimeout)
	}
	// A session that has ended settles its inputs, and says why, when that is recorded.
	if err != nil && !schemas.HasCode(err, schemas.CodeSessionNotHealthy) {
		failed := schemas.Delivery{ID: input.ID, State: schemas.DeliveryFailed, Reason: c.redactError(err).Message}
		c.closeLater(c.record(func(s *projections.State) decide.Events { return decide.SettleInput(s, id, failed) }))
	}
	return err
}

// prepared is a directory that is ready for an agent.
type prepared struct {
	schemas.WorkPrepared
	// events are outcomes to record whatever becomes of the assignment.
	events decide.Events
	// secrets are the entries that its session is to mask.
	secrets []string
}
