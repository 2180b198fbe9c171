package commands

import (
	"cmp"
	"maps"
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// recovery collects the outcomes of recover, resume, stop or cleanup.
type recovery struct {
	*Call
	graph    schemas.TaskID
	outcomes []api.RecoveryOutcome
}

// beginRecovery selects one subtask or all. With others, that includes the
// worktrees of the integration, of the duties and of dropped subtasks.
func (c *Call) beginRecovery(ref api.SubtaskRef, others bool) (*recovery, error) {
	id, err := c.findGraph(ref.TaskID)
	if err != nil {
		return nil, err
	}
	return store.Query(c.rt.store, func(s *projections.State) (*recovery, error) {
		r, g := &recovery{Call: c, graph: id}, s.Graph(id)
		add := func(id schemas.SubtaskID) {
			r.outcomes = append(r.outcomes, api.RecoveryOutcome{SubtaskID: id, Action: api.ActionNone})
		}
		if others && (g.OtherWorktrees[ref.SubtaskID] != nil || g.Duties[ref.SubtaskID] != nil) {
			add(ref.SubtaskID)
			return r, nil
		}
		subtasks, err := decide.Select(g, ref.SubtaskID)
		if err != nil {
			return nil, err
		}
		for _, subtask := range subtasks {
			add(subtask.ID.SubtaskID)
		}
		for _, other := range slices.Sorted(maps.Keys(g.OtherWorktrees)) {
			if others && ref.SubtaskID == "" && g.OtherWorktrees[other].Path != "" {
				add(other)
			}
		}
		for duty := range g.AllDuties() {
			if others && ref.SubtaskID == "" && duty.Worktree.Path != "" {
				add(duty.ID.SubtaskID)
			}
		}
		return r, nil
	})
}

func (r *recovery) work(outcome api.RecoveryOutcome) schemas.WorkID {
	return schemas.WorkID{TaskID: r.graph, SubtaskID: outcome.SubtaskID}
}

// mark notes that something was done to a subtask, which need not be a selected one.
func (r *recovery) mark(id schemas.SubtaskID, action api.Action) {
	i := slices.IndexFunc(r.outcomes, func(o api.RecoveryOutcome) bool { return o.SubtaskID == id })
	if i < 0 {
		i, r.outcomes = len(r.outcomes), append(r.outcomes, api.RecoveryOutcome{SubtaskID: id})
	}
	r.outcomes[i].Action, r.outcomes[i].Changed = action, true
}

func (r *recovery) result() api.GraphRecoveryResult {
	return store.View(r.rt.store, func(s *projections.State) api.GraphRecoveryResult {
		return view.RecoveryResult(s, s.Graph(r.graph), r.outcomes)
	})
}

// graphRecover says what the facts make of each subtask. It accepts a held
// report that Git confirms, settles what was interrupted, and retries nothing.
func graphRecover(c *Call, in api.SubtaskRef) (out api.GraphRecoveryResult, err error) {
	r, err := c.beginRecovery(in, false)
	if err != nil {
		return out, err
	}
	for _, outcome := range r.outcomes {
		j, _ := c.rt.job(r.work(outcome))
		if !j.attempt.Prepared || j.attempt.Venue == projections.OnBus || j.onWorker() {
			continue
		}
		session := j.attempt.Session
		if c.acceptHeldReport(session) {
			r.mark(outcome.SubtaskID, api.ActionAcceptedReport)
		}
		// The host's word may be a moment ahead of its watcher's.
		_ = c.rt.awaitEffects(func(e decide.Effect) bool { return e.Session == session && e.Kind == decide.StartSession })
		if status, err := c.rt.host(session).Status(c.ctx); err == nil && !status.State.Live() {
			_ = c.rt.store.Await(c.ctx, store.Subject(session), func(s *projections.State) bool { return !s.Session(session).Record.State.Live() })
		}
	}
	events, err := c.commit(func(s *projections.State) (decide.Events, error) {
		g := s.Graph(r.graph)
		schedule := g.Schedule()
		for i, outcome := range r.outcomes {
			if subtask := g.Subtask(outcome.SubtaskID); subtask != nil {
				r.outcomes[i].Classification = view.Recovery(s, subtask, schedule.States[outcome.SubtaskID]).Classification
			}
		}
		return decide.Recover(g, in.SubtaskID)
	})
	for _, e := range events {
		r.mark(e.SubtaskID, api.ActionMarkedFailed)
	}
	return r.result(), err
}

// graphResume returns subtasks to the frontier. It launches and types nothing.
func graphResume(c *Call, in api.GraphResumeInput) (out api.GraphRecoveryResult, err error) {
	// With no ID, resume picks the latest graph, even a stopped one.
	in.TaskID = cmp.Or(in.TaskID, store.View(c.rt.store, decide.LatestUnapprovedGraph))
	r, err := c.beginRecovery(in.SubtaskRef, false)
	if err == nil {
		err = c.refuseUnattended(r.graph, "give its own graph more rounds")
	}
	if err := cmp.Or(checkTimeLimit(in.TimeLimit), err); err != nil {
		return out, err
	}
	var succeeded, running []schemas.SubtaskID
	events, err := c.commitOnce(func(s *projections.State) (decide.Events, error) {
		g := s.Graph(r.graph)
		succeeded, running = g.InPhase(projections.Succeeded), g.InPhase(projections.Running)
		events, err := decide.ResumeGraph(g, in.SubtaskID)
		return decide.Resuming(in.ResumeOptions, events), err
	})

	for _, e := range events {
		if slices.Contains(succeeded, e.SubtaskID) {
			r.mark(e.SubtaskID, api.ActionReopened)
		} else if e.SubtaskID != "" {
			r.mark(e.SubtaskID, api.ActionResumed)
		}
	}
	for i, outcome := range r.outcomes {
		if slices.Contains(running, outcome.SubtaskID) {
			r.outcomes[i].Action = api.ActionKeptSession
		}
	}
	return r.result(), err
}

// graphStop stops subtasks, closes their sessions and removes their worktrees.
// What was uncommitted is saved, and is put back if they are dispatched again.
func graphStop(c *Call, in api.GraphStopInput) (out api.GraphRecoveryResult, err error) {
	terms, err := closeTerms(in.CloseTimeout)
	if err := cmp.Or(err, schemas.CheckText("the reason", in.Reason, schemas.DetailsBytesMax)); err != nil {
		return out, err
	}
	reason := c.redact(in.Reason)
	since := c.rt.store.Sequence() + 1
	id, events, err := c.onceOnGraph(in.TaskID, func(id schemas.TaskID) (decide.Events, error) {
		return c.commit(func(s *projections.State) (decide.Events, error) {
			events, err := decide.StopGraph(s, s.Graph(id), in.SubtaskID, reason)
			return terms.Apply(events), err
		})
	})
	if err != nil {
		return out, err
	}
	in.TaskID = id
	r, err := c.beginRecovery(in.SubtaskRef, false)
	if err != nil {
		return out, err
	}
	var stopped []schemas.WorkID
	for i, outcome := range r.outcomes {
		work := r.work(outcome)
		if err := c.rt.awaitHalt(work); err != nil {
			r.outcomes[i].Error = c.redactError(err)
		} else if j, _ := c.rt.job(work); j.Phase == projections.Stopped {
			stopped = append(stopped, work)
		}
	}
	for _, e := range events {
		since = min(since, e.Sequence)
		if _, stopped := e.Data.(schemas.WorkStopped); stopped {
			r.mark(e.SubtaskID, api.ActionStopped)
		}
	}
	_, refusals, err := c.requestRemovals(stopped, decide.Removal{CloseTerms: terms})
	r.noteRemovals(stopped, since, refusals, err)
	return r.result(), nil
}

// graphCleanup closes the sessions and removes the worktrees of all that is not running.
func graphCleanup(c *Call, in api.GraphCleanupInput) (out api.GraphRecoveryResult, err error) {
	terms, err := closeTerms(in.CloseTimeout)
	if err != nil {
		return out, err
	}
	r, err := c.beginRecovery(in.SubtaskRef, true)
	if err := cmp.Or(err, c.rt.journal.Writable()); err != nil {
		return out, err
	}
	var idle []schemas.WorkID
	for i, outcome := range r.outcomes {
		if store.View(c.rt.store, func(s *projections.State) bool { return s.InUse(r.work(outcome)) }) {
			r.outcomes[i].Action = api.ActionSkippedRunning
		} else {
			idle = append(idle, r.work(outcome))
		}
	}
	var refusals map[schemas.WorkID]error
	since := c.rt.store.Sequence() + 1
	events, err := c.once(func() (events decide.Events, err error) {
		events, refusals, err = c.requestRemovals(idle, decide.Removal{CloseTerms: terms})
		return events, err
	})
	if events != nil {
		since = events[0].Sequence
	}
	r.noteRemovals(idle, since, refusals, err)
	// The others may have made the room that one lacked for its edits.
	for _, outcome := range r.outcomes {
		if outcome.Error != nil && outcome.Error.Code == schemas.CodeEventWriteFailed {
			again, since := []schemas.WorkID{r.work(outcome)}, c.rt.store.Sequence()+1
			_, refusals, err := c.requestRemovals(again, decide.Removal{CloseTerms: terms})
			r.noteRemovals(again, since, refusals, err)
		}
	}
	return store.Query(c.rt.store, func(s *projections.State) (api.GraphRecoveryResult, error) {
		return view.CleanupResult(s, s.Graph(r.graph), r.outcomes), nil
	})
}

// noteRemovals waits for the removals that were asked for at or after a sequence. requestErr is why none could be.
func (r *recovery) noteRemovals(ids []schemas.WorkID, since uint64, refusals map[schemas.WorkID]error, requestErr error) {
	for i := range r.outcomes {
		outcome := &r.outcomes[i]
		id := r.work(*outcome)
		if !slices.Contains(ids, id) {
			continue
		}
		removed, savedRef, err := r.rt.awaitRemoval(id, since)
		if r.rt.worktree(id).State == projections.WorktreePresent {
			err = cmp.Or(err, refusals[id], requestErr)
		}
		outcome.SavedRef, outcome.Error = savedRef, r.redactError(err)
		switch {
		case outcome.Changed:
		case err != nil:
			outcome.Action = api.ActionRefused
		case removed:
			outcome.Action, outcome.Changed = api.ActionCleaned, true
		}
	}
}

// recoverInspect gathers the facts about a task, or about the subtask of a graph
// that most needs a person. It changes nothing and runs no agent.
func recoverInspect(c *Call, in api.SubtaskRef) (out api.RecoverInspectResult, err error) {
	if out.TaskResult, err = taskStatus(c, api.ViewInput{TaskRef: in.TaskRef}); err != nil {
		return out, err
	}
	j, err := store.Query(c.rt.store, func(s *projections.State) (job, error) { return mostInNeed(s, out.Task.ID, in.SubtaskID) })
	if err != nil {
		return out, err
	}
	halted := j.Phase == projections.Failed || j.Phase == projections.Stopped
	out.LastError = wording.Failure(j.Record.LastError)
	out.RecommendedRecovery = api.RecommendedRecovery{FactsOnly: true, ResumeRequired: halted, DispatchRequiredAfterResume: halted, Next: out.Task.Next}
	out.Agent = api.RecoverAgent{ID: j.Record.Implementer, State: store.View(c.rt.store, func(s *projections.State) api.AgentState {
		return agentState(j.Phase, s.Bus.Inbox(j.Record.Implementer))
	})}
	if session, err := c.session(j.Record.SessionID); err == nil {
		out.Session = &api.RecoverSession{Session: session, LastExitCode: session.ExitCode}
		if out.LastError != nil && session.Worker == "" {
			out.ErrorArtifact = &api.ErrorArtifact{Path: c.rt.repo.SessionDir(session.ID), LastOutput: out.LastError.Details}
		}
	}
	p, projectErr := c.readProject()
	user, userErr := c.readUser()
	l, err := c.findLauncher(p, user, j.Record.Implementer)
	_, out.Agent.Registered = p.Agent(j.Record.Implementer)
	out.Executable = api.ExecutableFacts{
		Agent: j.Record.Implementer, Adapter: l.agent.Adapter, Command: l.agent.Command, CommandSource: l.agent.CommandSource,
		Available: true, ResolvedCommand: schemas.Optional(l.resolved),
	}
	if fault := schemas.AsError(cmp.Or(projectErr, userErr, err, p.distrust)); fault != nil {
		out.Executable.Available, out.Executable.Code, out.Executable.Details = false, schemas.Optional(fault.Code), schemas.Optional(fault.Message)
	}
	return out, nil
}

func mostInNeed(s *projections.State, id schemas.TaskID, named schemas.SubtaskID) (job, error) {
	g := s.Graph(id)
	if g == nil {
		return jobFrom(s, &s.Task(id).Work), nil
	}
	subtasks, err := decide.Select(g, named)
	if err != nil {
		return job{}, err
	}
	var works []*projections.Work
	for _, subtask := range subtasks {
		works = append(works, &subtask.Work)
	}
	for duty := range g.AllDuties() {
		if named == "" && (g.Duty(duty.ID.SubtaskID) != nil || len(works) == 0) {
			works = append(works, &duty.Work)
		}
	}
	need := []projections.Phase{projections.Failed, projections.Stopped, projections.Running, projections.Pending, projections.Succeeded}
	return jobFrom(s, slices.MinFunc(works, func(a, b *projections.Work) int { return slices.Index(need, a.Phase) - slices.Index(need, b.Phase) })), nil
}

// agentState counts an agent's inbox. Its state is the one that it declared, or else follows from the work in question.
func agentState(phase projections.Phase, inbox projections.Inbox) api.AgentState {
	out := api.AgentState{State: "IDLE", PendingNew: len(inbox.New), PendingProcessing: len(inbox.Processing)}
	switch declared := inbox.State != nil && inbox.State.TaskID == ""; {
	case declared:
		out.State = string(inbox.State.State)
	case phase == projections.Running:
		out.State = "IMPLEMENTING"
	case phase == projections.Failed:
		out.State = "ERROR"
	case phase == projections.Stopped:
		out.State = "STOPPED"
	}
	out.Stopped, out.Failed = out.State == "STOPPED", out.State == "ERROR"
	out.HasWork = phase == projections.Running || out.PendingNew+out.PendingProcessing > 0
	return out
}
