package decide

import (
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// CreateTask begins a single task.
func CreateTask(s *projections.State, id schemas.TaskID, task schemas.TaskCreated) (Events, error) {
	if err := CheckNewID(s, id); err != nil {
		return nil, err
	}
	return Events{On(schemas.WorkID{TaskID: id}, task)}, nil
}

// ReviewTask decides on the round that is in review. Approval closes a session
// that was kept only for rework in the task's own worktree.
func ReviewTask(s *projections.State, t *projections.Task, review schemas.TaskReviewed) (Events, error) {
	if t.FailedChecks() != nil && review.Decision == schemas.ReviewApproved {
		return nil, failedChecks(t.ID, t.Record.LastError, s.NextForTask(t))
	}
	if t.Phase != projections.Succeeded && t.FailedChecks() == nil || t.Approved {
		return nil, taskConflict(s, t, "review")
	}
	if review.Commit != "" && review.Commit != t.Record.ImplementationCommit {
		return nil, conflict(t.ID, schemas.Optional("coordinate-agents task diff "+t.ID.TaskID), "%s has moved on to commit %s meanwhile", t.ID, t.Record.ImplementationCommit.Short())
	}
	review.Commit, review.Round = t.Record.ImplementationCommit, t.Record.Round
	e := On(t.ID, review)
	e.Role = schemas.Reviewer
	if review.Decision == schemas.ReviewApproved && t.Isolated {
		return append(Events{e}, CloseSessionsIn(s, t.Directory, "the task is approved")...), nil
	}
	return Events{e}, nil
}

// StopTask ends a task's work, and the session that has it in hand.
func StopTask(s *projections.State, t *projections.Task, reason string) (Events, error) {
	if t.Approved {
		return nil, taskConflict(s, t, "stop")
	}
	if t.Phase == projections.Stopped {
		return nil, nil
	}
	return halt(s, &t.Work, schemas.WorkStopped{Reason: reason}, "the task was stopped"), nil
}

// FailTask marks a task as failed on a person's word, and ends its agent's work.
func FailTask(s *projections.State, t *projections.Task, failure *schemas.Error) (Events, error) {
	if t.Approved {
		return nil, taskConflict(s, t, "fail")
	}
	if last := t.Record.LastError; t.Phase == projections.Failed && last.Code == failure.Code && last.Message == failure.Message {
		return nil, nil
	}
	return halt(s, &t.Work, schemas.WorkFailed{Error: about(t.ID, failure)}, "the task was marked as failed"), nil
}

// TimeOut fails an assignment that is still open at its time limit, and ends its agent's work.
func TimeOut(s *projections.State, id schemas.WorkID, assignment uint64) Events {
	w := s.Work(id)
	if !w.Holds(assignment) {
		return nil
	}
	failure := schemas.Errorf(schemas.CodeAgentTimeout, "%s did not report within the time limit of %s", w.Record.Implementer, w.Record.Dispatch.TimeLimit)
	if session := s.Session(w.Attempt.Session); session != nil && session.Record.NeedsInput {
		failure.Message, failure.Details = failure.Message+"; it was waiting for an answer", session.Record.Question
	} else if session != nil && session.Record.TurnEnded {
		failure.Message, failure.Details = failure.Message+"; it had ended its turn", session.LastWords
	}
	failure = failure.Because(schemas.Cause{Kind: schemas.CauseTimeLimit}).About(id)
	failure.Agent, failure.SessionID = w.Record.Implementer, w.Record.SessionID
	return halt(s, w, schemas.WorkFailed{Error: failure}, "its time was up")
}

// Resuming applies a person's options to the work that events resume.
func Resuming(options api.ResumeOptions, events Events) Events {
	for i, e := range events {
		if resumed, ok := e.Data.(schemas.WorkResumed); ok {
			resumed.Fresh, resumed.TimeLimit = options.Fresh, options.TimeLimit
			events[i].Data = resumed
		}
	}
	return events
}

// halt ends work with the given event, and closes its session unless that has
// since been given other work.
func halt(s *projections.State, w *projections.Work, data schemas.Payload, why string) Events {
	events := Events{OnWork(w, data)}
	id := w.Record.SessionID
	if w.Attempt != nil {
		id = w.Attempt.Session
	}
	if session := s.Session(id); session != nil && session.WorkID() == w.ID && session.Record.State.Live() {
		// A session that was already closing is asked again, to say that its work is cut off.
		if midRound := w.Attempt != nil; midRound || !session.Closing {
			events = append(events, OnSession(session, schemas.SessionCloseRequested{Reason: why, MidRound: midRound}))
		}
	}
	return events
}

// ResumeTask makes a failed or stopped task dispatchable in a new round, and
// moves a new one on. It launches nothing.
func ResumeTask(s *projections.State, t *projections.Task) (Events, error) {
	switch s.Status(t) {
	case schemas.TaskStatusApproved:
		return nil, taskConflict(s, t, "resume")
	case schemas.TaskStatusError, schemas.TaskStatusStopped:
		return Events{On(t.ID, schemas.WorkResumed{Round: t.Record.Round + 1, Feedback: toMend(&t.Work)})}, nil
	case schemas.TaskStatusCreated:
		return Events{On(t.ID, schemas.WorkResumed{Round: t.Record.Round})}, nil
	default:
		return nil, nil
	}
}

// about copies an error for the work that it ends.
func about(work schemas.WorkID, failure *schemas.Error) *schemas.Error {
	return schemas.AsError(failure).About(work)
}
