package jobs

import (
	"cmp"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/lists"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/terminals"
	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// RecoverInspect gathers the facts about a task, or about the subtask of a graph
// that most needs a person. It changes nothing and runs no agent.
func RecoverInspect(c *call.Call, in api.SubtaskRef) (out api.RecoverInspectResult, err error) {
	if out.TaskResult, err = jobStatus(c, in.TaskID); err != nil {
		return out, err
	}
	w, err := store.Query(c.Store, func(s *projections.State) (call.Work, error) { return mostInNeed(s, out.Task.ID, in.SubtaskID) })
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

func mostInNeed(s *projections.State, id schemas.TaskID, named schemas.SubtaskID) (call.Work, error) {
	g := s.Graph(id)
	if g == nil {
		return call.CopyOf(s, &s.Task(id).Work), nil
	}
	subtasks, err := decide.Select(g, named)
	if err != nil {
		return call.Work{}, err
	}
	works := lists.Map(subtasks, func(subtask *projections.Subtask) *projections.Work { return &subtask.Work })
	for duty := range g.AllDuties() {
		if named == "" && (g.Duty(duty.ID.Kind()) != nil || len(works) == 0) {
			works = append(works, &duty.Work)
		}
	}
	need := []projections.Phase{projections.Failed, projections.Stopped, projections.Running, projections.Pending, projections.Succeeded}
	return call.CopyOf(s, slices.MinFunc(works, func(a, b *projections.Work) int { return slices.Index(need, a.Phase) - slices.Index(need, b.Phase) })), nil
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
