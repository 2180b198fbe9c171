package projections

import (
	"coordinate-agents/schemas"
)

// Task is a single task.
type Task struct {
	Job
	Work
	Isolated bool                 `json:",omitzero"`
	Reviews  []schemas.TaskReview `json:",omitempty"`
	// Resumed and Rework say how the task came to be pending.
	Resumed  bool             `json:",omitzero"`
	Rework   bool             `json:",omitzero"`
	Approved bool             `json:",omitzero"`
	Hosting  *schemas.Hosting `json:",omitzero"`
}

func (s *State) createTask(e schemas.Event, d schemas.TaskCreated) bool {
	if s.Exists(e.TaskID) {
		return false
	}
	s.Tasks.put(e.TaskID, &Task{
		Job:  Job{Title: d.Title, Planner: d.Planner, Reviewer: d.Reviewer, Checkout: d.Checkout},
		Work: newWork(e.Work(), d.Implementer, d.Spec, e.Timestamp), Isolated: d.Isolated, Hosting: d.Hosting,
	})
	if d.Hosting != nil {
		s.Hosted = with(s.Hosted, e.TaskID)
	}
	s.Task(e.TaskID).Record.TimeLimit = d.TimeLimit
	return true
}

func (s *State) reviewTask(e schemas.Event, d schemas.TaskReviewed) bool {
	t := s.Task(e.TaskID)
	if t == nil || t.Phase != Succeeded && (t.FailedChecks() == nil || d.Decision == schemas.ReviewApproved) {
		return false
	}
	t.Reviews = with(t.Reviews, ReviewOf(e, d))
	s.announceReview(e, &t.Work, d.Decision, d.Round)
	if d.Decision == schemas.ReviewApproved {
		t.Approved = true
		return true
	}
	t.Feedback = d.Feedback
	if t.Phase == Failed {
		t.Feedback += "\n\n" + CheckFeedback(t.FailedChecks())
	}
	t.Phase, t.Rework, t.Record.LastError = Pending, true, nil
	t.Record.Round++
	return true
}

// ReviewOf is the record of a decision on a task.
func ReviewOf(e schemas.Event, d schemas.TaskReviewed) schemas.TaskReview {
	if len(d.Evidence) == 0 {
		d.Evidence = schemas.Raw("{}")
	}
	return schemas.TaskReview{
		Decision: d.Decision, Feedback: d.Feedback, ImplementationCommit: d.Commit,
		Evidence: d.Evidence, Round: d.Round, DecidedAt: e.Timestamp,
	}
}

// Status derives a task's public status.
func (s *State) Status(t *Task) schemas.TaskStatus {
	switch {
	case t.Approved:
		return schemas.TaskStatusApproved
	case t.Phase == Succeeded:
		return schemas.TaskStatusReviewing
	case t.Phase == Failed:
		return schemas.TaskStatusError
	case t.Phase == Stopped:
		return schemas.TaskStatusStopped
	case t.Phase == Running && (s.Launched(&t.Work) || t.Checking()):
		return schemas.TaskStatusWaiting
	case t.Phase == Running:
		return schemas.TaskStatusImplementing
	case t.Rework:
		return schemas.TaskStatusChangesRequested
	case !t.Resumed:
		return schemas.TaskStatusCreated
	case t.Record.Spec == "":
		return schemas.TaskStatusPlanning
	default:
		return schemas.TaskStatusSpecReady
	}
}
