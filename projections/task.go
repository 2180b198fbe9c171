package projections

import (
	"fmt"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Task is a single task.
type Task struct {
	Work
	Title    string
	Planner  schemas.AgentID
	Reviewer schemas.AgentID
	Checkout string
	Isolated bool                 `json:",omitzero"`
	Reviews  []schemas.TaskReview `json:",omitempty"`
	// Resumed and Rework say how the task came to be pending.
	Resumed  bool              `json:",omitzero"`
	Rework   bool              `json:",omitzero"`
	Approved bool              `json:",omitzero"`
	Imported *schemas.Imported `json:",omitzero"`
	Release  *api.Release      `json:",omitzero"`
	Hosting  *schemas.Hosting  `json:",omitzero"`
}

func (s *State) createTask(e schemas.Event, d schemas.TaskCreated) bool {
	if s.Exists(e.TaskID) {
		return false
	}
	s.Tasks[e.TaskID] = &Task{
		Work:  newWork(e.Work(), d.Implementer, d.Spec, e.Timestamp),
		Title: d.Title, Planner: d.Planner, Reviewer: d.Reviewer, Checkout: d.Checkout, Isolated: d.Isolated, Hosting: d.Hosting,
	}
	if d.Hosting != nil {
		s.Hosted = with(s.Hosted, e.TaskID)
	}
	s.Tasks[e.TaskID].Record.TimeLimit = d.TimeLimit
	return true
}

func (s *State) reviewTask(e schemas.Event, d schemas.TaskReviewed) bool {
	t := s.Tasks[e.TaskID]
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

// TaskView is a task's public record.
func (s *State) TaskView(t *Task) api.Task {
	view := api.Task{
		SchemaVersion: 1, ID: t.ID.TaskID, Title: t.Title, Status: s.Status(t), Planner: t.Planner, Reviewer: t.Reviewer,
		Work: s.workView(&t.Work), BaseCommit: t.BaseCommit, ReviewHistory: t.Reviews, Imported: t.Imported, Release: t.Release, Next: s.NextForTask(t),
	}
	if n := len(t.Record.Evidence); n > 0 {
		last := t.Record.Evidence[n-1]
		view.ImplementationMessage = &api.MessageRef{ID: last.ID, Type: last.Type, From: t.Record.Implementer, To: t.Planner}
	}
	if n := len(t.Reviews); n > 0 {
		view.ReviewDecision, view.ReviewFeedback = t.Reviews[n-1].Decision, new(t.Reviews[n-1].Feedback)
	}
	return view
}

// NextForTask is the command that moves a task on, or "" once it is approved.
func (s *State) NextForTask(t *Task) schemas.Optional {
	switch {
	case t.Approved:
		return ""
	case t.Phase == Succeeded && t.Record.ImplementationCommit != "":
		return command("task review %s --decision REVIEW_APPROVED --commit %s", t.ID, t.Record.ImplementationCommit.Short())
	case t.Phase == Succeeded:
		return command("task review %s --decision REVIEW_APPROVED", t.ID)
	case t.Phase == Running:
		return s.nextForRunning(&t.Work, "task wait")
	case t.Phase != Pending:
		return command("task resume %s", t.ID)
	case t.Record.Spec == "":
		return command("task dispatch %s --spec TEXT", t.ID)
	default:
		return command("task dispatch %s", t.ID)
	}
}

func (s *State) nextForRunning(w *Work, wait string) schemas.Optional {
	if s.awaits(w) != "" {
		return command("session attach %s", w.Assignment.Session)
	}
	return command("%s %s", wait, w.ID.TaskID)
}

func command(format string, args ...any) schemas.Optional {
	return schemas.Optional("coordinate-agents " + fmt.Sprintf(format, args...))
}
