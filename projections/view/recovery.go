package view

import (
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// RecoveryResult completes the outcomes of recover, resume or stop with how things now stand.
func RecoveryResult(s *projections.State, g *projections.Graph, outcomes []api.RecoveryOutcome) api.GraphRecoveryResult {
	result := api.GraphRecoveryResult{GraphResult: GraphResult(s, g)}
	states := g.Schedule().States
	for _, outcome := range outcomes {
		id := outcome.SubtaskID
		switch subtask := g.Subtask(id); {
		case subtask != nil:
			outcome.State = string(states[id])
			result.Recovery = append(result.Recovery, Recovery(s, subtask, states[id]))
		case g.Duties[id] != nil:
			outcome.State = string(g.Duties[id].State())
		case id == schemas.IntegrationID && g.Integration != nil:
			outcome.State = string(g.Integration.State)
		default: // a subtask that was dropped
			outcome.State = string(schemas.SubtaskStopped)
		}
		result.Outcomes = append(result.Outcomes, outcome)
	}
	return result
}

// CleanupResult is RecoveryResult with what remains of each worktree and session.
func CleanupResult(s *projections.State, g *projections.Graph, outcomes []api.RecoveryOutcome) api.GraphRecoveryResult {
	result := RecoveryResult(s, g, outcomes)
	for _, outcome := range outcomes {
		entry := api.CleanupOutcome{SubtaskID: outcome.SubtaskID, Status: api.CleanupCleaned}
		if w := s.Work(g.WorkID(outcome.SubtaskID)); w != nil {
			entry.Worktree = worktreeFacts(w.Worktree)
			entry.Session = sessionFacts(s.Session(w.Record.SessionID))
		} else if worktree := g.OtherWorktrees[outcome.SubtaskID]; worktree != nil {
			entry.Worktree = worktreeFacts(*worktree)
		}
		if outcome.Error != nil {
			entry.Status = api.CleanupFailed
		} else if outcome.Action == api.ActionSkippedRunning {
			entry.Status = api.CleanupSkipped
		}
		result.Cleanup = append(result.Cleanup, entry)
	}
	return result
}

// Recovery classifies a subtask that is in the given state.
func Recovery(s *projections.State, subtask *projections.Subtask, state schemas.SubtaskState) api.Recovery {
	session := s.Session(subtask.Record.SessionID)
	r := api.Recovery{
		Root: s.Job(subtask.ID.TaskID).Checkout, ParentTaskID: subtask.ID.TaskID, SubtaskID: subtask.ID.SubtaskID,
		Implementer: subtask.Record.Implementer, State: state, Classification: api.ClassPending, Worktree: worktreeFacts(subtask.Worktree),
		Session: sessionFacts(session), SessionOwned: session != nil && session.WorkID() == subtask.ID, SessionHealthy: session.Usable(),
	}
	switch state {
	case schemas.SubtaskRunning:
		r.Classification = api.ClassRunning
	case schemas.SubtaskSucceeded:
		r.Classification = api.ClassCompleted
		last := subtask.Record.Evidence[len(subtask.Record.Evidence)-1]
		r.CompletionEvidence = &api.EvidenceRef{Type: last.Type, ID: last.ID, RelatedCommit: last.RelatedCommit}
	case schemas.SubtaskBlocked:
		r.Classification = api.ClassBlocked
	case schemas.SubtaskStopped:
		r.Classification, r.Recoverable, r.UnreportedCommit = api.ClassStopped, true, subtask.Left.Commit
	case schemas.SubtaskFailed:
		r.Classification, r.Recoverable, r.UnreportedCommit = subtask.FailureClass(), true, subtask.Left.Commit
	}
	return r
}

func worktreeFacts(w projections.Worktree) *api.WorktreeFacts {
	if w.Path == "" {
		return nil
	}
	return &api.WorktreeFacts{Path: w.Path, Branch: w.Branch, Exists: w.State == projections.WorktreePresent, SavedRef: w.SavedRef}
}

func sessionFacts(session *projections.Session) *api.SessionFacts {
	if session == nil {
		return nil
	}
	return &api.SessionFacts{ID: session.Record.ID, State: session.Record.State}
}
