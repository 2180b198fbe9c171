package jobs

import (
	"cmp"
	"maps"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/terminals"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/commands/work/verify"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/lists"
)

// recovery collects the outcomes of recover, resume, stop or cleanup.
type recovery struct {
	*call.Call
	graph    schemas.TaskID
	outcomes []api.RecoveryOutcome
}

// beginRecovery selects one subtask or all. With others, that includes the
// worktrees of the integration, of the duties and of dropped subtasks.
func beginRecovery(c *call.Call, ref api.SubtaskRef, others bool) (*recovery, error) {
	return queryGraph(c, ref.TaskID, api.Moment{}, func(_ *projections.State, g *projections.Graph) (*recovery, error) {
		r := &recovery{Call: c, graph: g.ID()}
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
		if !others || ref.SubtaskID != "" {
			return r, nil
		}
		for _, other := range slices.Sorted(maps.Keys(g.OtherWorktrees)) {
			if g.OtherWorktrees[other].Path != "" {
				add(other)
			}
		}
		for duty := range g.AllDuties() {
			if duty.Worktree.Path != "" {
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
	return store.View(r.Store, func(s *projections.State) api.GraphRecoveryResult {
		return view.RecoveryResult(s, s.Graph(r.graph), r.outcomes)
	})
}

// GraphRecover says what the facts make of each subtask. It accepts a held
// report that Git confirms, settles what was interrupted, and retries nothing.
func GraphRecover(c *call.Call, in api.SubtaskRef) (out api.GraphRecoveryResult, err error) {
	r, err := beginRecovery(c, in, false)
	if err != nil {
		return out, err
	}
	for _, outcome := range r.outcomes {
		w, _ := c.WorkCopy(r.work(outcome))
		if !w.Attempt.Prepared || w.Attempt.Venue != projections.InTerminal {
			continue
		}
		session := w.Attempt.Session
		if verify.AcceptHeldReport(c, session) {
			r.mark(outcome.SubtaskID, api.ActionAcceptedReport)
		}
		// The host's word may be a moment ahead of its watcher's.
		_ = terminals.AwaitStart(c, session)
		if status, err := c.Host(session).Status(c.Ctx); err == nil && !status.State.Live() {
			_ = c.Store.Await(c.Ctx, store.Subject(session), func(s *projections.State) bool { return !s.Session(session).Record.State.Live() })
		}
	}
	events, err := c.Commit(func(s *projections.State) (decide.Events, error) {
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

// GraphResume returns subtasks to the frontier. It launches and types nothing.
func GraphResume(c *call.Call, in api.GraphResumeInput) (out api.GraphRecoveryResult, err error) {
	// With no ID, resume picks the latest graph, even a stopped one.
	in.TaskID = cmp.Or(in.TaskID, store.View(c.Store, decide.LatestUnapprovedGraph))
	r, err := beginRecovery(c, in.SubtaskRef, false)
	if err == nil {
		err = c.RefuseUnattended(r.graph, "give its own graph more rounds")
	}
	if err := cmp.Or(call.CheckTimeLimit(in.TimeLimit), err); err != nil {
		return out, err
	}
	var succeeded, running []schemas.SubtaskID
	events, err := c.CommitOnce(func(s *projections.State) (decide.Events, error) {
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

// GraphStop stops subtasks, closes their sessions and removes their worktrees.
// What was uncommitted is saved, and is put back if they are dispatched again.
func GraphStop(c *call.Call, in api.GraphStopInput) (out api.GraphRecoveryResult, err error) {
	terms, err := venue.CloseTerms(in.CloseTimeout)
	if err := cmp.Or(err, schemas.CheckText("the reason", in.Reason, schemas.DetailsBytesMax)); err != nil {
		return out, err
	}
	reason := c.Redact(in.Reason)
	since := c.Store.Sequence() + 1
	id, events, err := onceOnGraph(c, in.TaskID, func(id schemas.TaskID) (decide.Events, error) {
		return c.Commit(func(s *projections.State) (decide.Events, error) {
			events, err := decide.StopGraph(s, s.Graph(id), in.SubtaskID, reason)
			return terms.Apply(events), err
		})
	})
	if err != nil {
		return out, err
	}
	in.TaskID = id
	r, err := beginRecovery(c, in.SubtaskRef, false)
	if err != nil {
		return out, err
	}
	var stopped []schemas.WorkID
	for i, outcome := range r.outcomes {
		work := r.work(outcome)
		if err := c.AwaitHalt(work); err != nil {
			r.outcomes[i].Error = c.RedactError(err)
		} else if w, _ := c.WorkCopy(work); w.Phase == projections.Stopped {
			stopped = append(stopped, work)
		}
	}
	for _, e := range events {
		since = min(since, e.Sequence)
		if _, stopped := e.Data.(schemas.WorkStopped); stopped {
			r.mark(e.SubtaskID, api.ActionStopped)
		}
	}
	_, refusals, err := workdir.RequestRemovals(c, stopped, decide.Removal{CloseTerms: terms})
	r.noteRemovals(stopped, since, refusals, err)
	return r.result(), nil
}

// GraphCleanup closes the sessions and removes the worktrees of all that is not running.
func GraphCleanup(c *call.Call, in api.GraphCleanupInput) (out api.GraphRecoveryResult, err error) {
	terms, err := venue.CloseTerms(in.CloseTimeout)
	if err != nil {
		return out, err
	}
	r, err := beginRecovery(c, in.SubtaskRef, true)
	if err := cmp.Or(err, c.Journal.Writable()); err != nil {
		return out, err
	}
	var idle []schemas.WorkID
	for i, outcome := range r.outcomes {
		if store.View(c.Store, func(s *projections.State) bool { return s.InUse(r.work(outcome)) }) {
			r.outcomes[i].Action = api.ActionSkippedRunning
		} else {
			idle = append(idle, r.work(outcome))
		}
	}
	var refusals map[schemas.WorkID]error
	since := c.Store.Sequence() + 1
	events, err := c.Once(func() (events decide.Events, err error) {
		events, refusals, err = workdir.RequestRemovals(c, idle, decide.Removal{CloseTerms: terms})
		return events, err
	})
	if events != nil {
		since = events[0].Sequence
	}
	r.noteRemovals(idle, since, refusals, err)
	// The others may have made the room that one lacked for its edits.
	for _, outcome := range r.outcomes {
		if outcome.Error != nil && outcome.Error.Code == schemas.CodeEventWriteFailed {
			again, since := []schemas.WorkID{r.work(outcome)}, c.Store.Sequence()+1
			_, refusals, err := workdir.RequestRemovals(c, again, decide.Removal{CloseTerms: terms})
			r.noteRemovals(again, since, refusals, err)
		}
	}
	return store.Query(c.Store, func(s *projections.State) (api.GraphRecoveryResult, error) {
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
		removed, _, err := workdir.AwaitRemoval(r.Call, id, since)
		if w := r.WorktreeOf(id); w.State == projections.WorktreePresent {
			err = cmp.Or(err, refusals[id], requestErr)
		} else if w.Restore {
			outcome.SavedRef = w.SavedRef // whichever call removed it
		}
		outcome.Error = r.RedactError(err)
		switch {
		case outcome.Changed:
		case err != nil:
			outcome.Action = api.ActionRefused
		case removed:
			outcome.Action, outcome.Changed = api.ActionCleaned, true
		}
	}
}

// RecoverInspect gathers the facts about a task, or about the subtask of a graph
// that most needs a person. It changes nothing and runs no agent.
func RecoverInspect(c *call.Call, in api.SubtaskRef) (out api.RecoverInspectResult, err error) {
	if out.TaskResult, err = jobStatus(c, in.TaskID); err != nil {
		return out, err
	}
	w, err := c.FindWork(func(s *projections.State) (*projections.Work, error) { return mostInNeed(s, out.Task.ID, in.SubtaskID) })
	if err != nil {
		return out, err
	}
	halted := w.Phase == projections.Failed || w.Phase == projections.Stopped
	out.LastError = wording.Failure(w.Record.LastError)
	out.RecommendedRecovery = api.RecommendedRecovery{FactsOnly: true, ResumeRequired: halted, DispatchRequiredAfterResume: halted, Next: out.Task.Next}
	out.Agent = api.RecoverAgent{ID: w.Record.Implementer, State: store.View(c.Store, func(s *projections.State) api.AgentState {
		return agentState(w.Phase, s.Bus.Inbox(w.Record.Implementer))
	})}
	if session, err := terminals.SessionRecord(c, w.Record.SessionID); err == nil {
		out.Session = &api.RecoverSession{Session: session, LastExitCode: session.ExitCode}
		if known := c.SessionCopy(session.ID); out.LastError != nil && known.Venue() == projections.InTerminal {
			out.ErrorArtifact = &api.ErrorArtifact{Path: c.Repo.SessionDir(session.ID), LastOutput: out.LastError.Details}
		}
	}
	p, user, configErr := config.Read(c)
	l, err := config.FindLauncher(c, p, user, w.Record.Implementer)
	_, out.Agent.Registered = p.Agent(w.Record.Implementer)
	out.Executable = api.ExecutableFacts{
		Agent: w.Record.Implementer, Adapter: l.Agent.Adapter, Command: l.Agent.Command, CommandSource: l.Agent.CommandSource,
		Available: true, ResolvedCommand: schemas.Optional(l.Resolved),
	}
	if fault := schemas.AsError(cmp.Or(configErr, err, p.Distrust)); fault != nil {
		out.Executable.Available, out.Executable.Code, out.Executable.Details = false, schemas.Optional(fault.Code), schemas.Optional(fault.Message)
	}
	return out, nil
}

func mostInNeed(s *projections.State, id schemas.TaskID, named schemas.SubtaskID) (*projections.Work, error) {
	g := s.Graph(id)
	if g == nil {
		return &s.Task(id).Work, nil
	}
	subtasks, err := decide.Select(g, named)
	if err != nil {
		return nil, err
	}
	works := lists.Map(subtasks, func(subtask *projections.Subtask) *projections.Work { return &subtask.Work })
	for duty := range g.AllDuties() {
		if named == "" && (g.Duty(duty.ID.Kind()) != nil || len(works) == 0) {
			works = append(works, &duty.Work)
		}
	}
	need := []projections.Phase{projections.Failed, projections.Stopped, projections.Running, projections.Pending, projections.Succeeded}
	return slices.MinFunc(works, func(a, b *projections.Work) int { return slices.Index(need, a.Phase) - slices.Index(need, b.Phase) }), nil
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
