package decide

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// checkNames picks the checks that work has to pass by itself.
func checkNames(s *projections.State, id schemas.WorkID, all []schemas.Check) []string {
	names := schemas.ProjectConfig{Checks: s.Applicable(id, all)}.CheckNames()
	w := s.Work(id)
	if w == nil {
		return names
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.Contains(w.Inherited, name) || slices.Contains(w.Inherited, schemas.SetupName)
	})
	if len(names) == 0 {
		return nil
	}
	return names
}

// ChecksWanted reports whether the checks that were called for at sequence have yet to end.
func ChecksWanted(s *projections.State, id schemas.WorkID, sequence uint64) bool {
	run := s.Checks(id)
	return run.Open() && run.Sequence == sequence
}

// StartChecks records the intent to run checks that are due, unless as many commits are being checked as may be.
func StartChecks(s *projections.State, id schemas.WorkID, sequence uint64, directory string) Events {
	if !ChecksWanted(s, id, sequence) || len(s.CheckDirs) >= s.Settings().ChecksAtOnce() {
		return nil
	}
	return Events{On(id, schemas.ChecksStarted{Commit: s.Checks(id).Commit, Directory: directory})}
}

// FinishCheck records one check's result, unless nobody waits for it any more.
func FinishCheck(s *projections.State, id schemas.WorkID, sequence uint64, result schemas.CheckResult) Events {
	if !ChecksWanted(s, id, sequence) {
		return nil
	}
	return Events{On(id, schemas.CheckFinished{Commit: s.Checks(id).Commit, CheckResult: result})}
}

// Checked is what became of the checks in one worktree, beyond their results.
type Checked struct {
	// Interrupted is true if the daemon stopped first.
	Interrupted bool
	// Fault kept a check from running, and is none of the work's.
	Fault    *schemas.Error
	Suspects []schemas.SubtaskID
}

// EndChecks records that the checks' worktree is gone, and what their results mean.
func EndChecks(s *projections.State, directory string, checked Checked) Events {
	id, ended := s.CheckDirs[directory].Work, schemas.ChecksEnded{Directory: directory}
	run := s.Checks(id)
	switch {
	case run == nil || run.State != schemas.ChecksRunning:
		ended.State = schemas.ChecksCancelled
	case checked.Interrupted:
		ended.State = schemas.ChecksPending
	case id.Kind() == schemas.KindBase && (checked.Fault != nil || run.Failures() != nil):
		ended.State = schemas.ChecksFailed
	case checked.Fault != nil || run.Failures() != nil:
		ended.State, ended.Suspects = schemas.ChecksFailed, checked.Suspects
		return Events{On(id, ended), failByChecks(s, id, checkFailure(id, run, checked.Fault))}
	case id.Kind() == schemas.KindIntegrate:
		g := s.Graph(id.TaskID)
		ended.State = schemas.ChecksPassed
		return append(Events{On(id, ended)}, Integrated(g, g.Integration.Applied, run.Commit, nil)...)
	default:
		ended.State = schemas.ChecksPassed
	}
	return Events{On(id, ended)}
}

func checkFailure(id schemas.WorkID, run *schemas.CheckRun, fault *schemas.Error) *schemas.Error {
	if fault != nil {
		return schemas.Errorf(schemas.CodeCheckFailed, "%s", fault.Message).At(schemas.StageCheckStart).Because(fault.Cause)
	}
	// The daemon that met the obstacle has died, and the cause with it.
	if slices.ContainsFunc(run.Results, hasObstacle) {
		return schemas.Errorf(schemas.CodeCheckFailed, "%s", wording.FailureSummary(run)).At(schemas.StageCheckStart)
	}
	first := run.Failures()[0]
	failure := schemas.Errorf(schemas.CodeCheckFailed, "%s", wording.FailureSummary(run))
	failure.Details, failure.ExitCode, failure.Signal = first.Output, first.ExitCode, first.Signal
	switch id.Kind() {
	case schemas.KindLand:
		return failure.Because(schemas.Cause{Kind: schemas.CauseLandingFailsChecks})
	case schemas.KindIntegrate:
		return failure.Because(schemas.Cause{Kind: schemas.CauseIntegrationFailsChecks, TaskID: id.TaskID})
	default:
		return failure
	}
}

func hasObstacle(result schemas.CheckResult) bool { return result.Obstacle != "" }

func failByChecks(s *projections.State, id schemas.WorkID, failure *schemas.Error) schemas.Event {
	whole := (schemas.WorkID{TaskID: id.TaskID})
	switch id.Kind() {
	case schemas.KindLand:
		return On(whole, schemas.ReleaseLandingFailed{Error: failure.About(whole)})
	case schemas.KindIntegrate:
		return On(whole, schemas.IntegrationFailed{Applied: s.Graph(id.TaskID).Integration.Applied, Error: failure.About(whole)})
	default:
		return On(id, schemas.WorkFailed{Error: failure.About(id)})
	}
}

func requestChecks(s *projections.State, id schemas.WorkID, all []schemas.Check) schemas.Event {
	return On(id, schemas.ChecksRequested{Names: checkNames(s, id, all)})
}

// Recheck calls for the checks again on each commit of a task or graph that has failed them.
func Recheck(s *projections.State, id schemas.WorkID, all []schemas.Check) (Events, error) {
	g := s.Graph(id.TaskID)
	if g == nil {
		t, err := FindTask(s, id.TaskID)
		if err != nil {
			return nil, err
		}
		if t.FailedChecks() == nil {
			return nil, conflict(t.ID, wording.Command(s.NextForTask(t)), "%s has not failed its checks: it is %s", t.ID, s.Status(t))
		}
		return Events{requestChecks(s, t.ID, all)}, nil
	}
	subtasks, err := Select(g, id.SubtaskID)
	if err != nil {
		return nil, err
	}
	var events Events
	for _, subtask := range subtasks {
		if subtask.FailedChecks() != nil {
			events = append(events, requestChecks(s, subtask.ID, all))
		}
	}
	if g.FailedChecks() != nil && id.SubtaskID == "" {
		events = append(events, requestChecks(s, schemas.KindIntegrate.Of(g.ID()), all))
	}
	if events == nil || g.Stopped {
		return nil, graphConflict(g, "run failed checks again in")
	}
	return events, nil
}

// mendable reports whether w has failed checks that another round might pass.
func mendable(w *projections.Work) bool {
	return w.FailedChecks() != nil && w.Record.LastError.Stage != schemas.StageCheckStart
}

// toMend is the feedback for the round after checks that ran and failed, and otherwise empty.
func toMend(w *projections.Work) string {
	run := w.FailedChecks()
	if run == nil || !mendable(w) && !slices.ContainsFunc(run.Results, hasObstacle) {
		return ""
	}
	return projections.CheckFeedback(run)
}

// failedChecks refuses a review.
func failedChecks(id schemas.WorkID, failure *schemas.Error, next schemas.UserAction) error {
	return schemas.Errorf(schemas.CodeCheckFailed, "%s cannot be approved: %s", id, failure.Message).WithNext("%s", wording.Command(next)).About(id)
}

// suspected reports whether the failure of the integration's checks goes back to a subtask.
func suspected(g *projections.Graph, id schemas.SubtaskID, named bool) bool {
	run := g.FailedChecks()
	if run == nil || g.Integration.LastError.Stage == schemas.StageCheckStart {
		return false
	}
	return named || g.Review == nil && (len(run.Suspects) == 0 || slices.Contains(run.Suspects, id))
}

// withIntegrationFailure tells reopened subtasks how the integration failed. Each
// passed alone, so where branches are merged, it is given the whole to work on.
func withIntegrationFailure(g *projections.Graph, reopened Events) Events {
	run := g.FailedChecks()
	if run == nil {
		return reopened
	}
	for i, e := range reopened {
		next, where := e.Data.(schemas.WorkResumed), "You can read it with git, but it is not in your branch."
		if g.BaseMode == schemas.BaseDependencies {
			next.Merge, where = run.Commit, "It is now merged into your branch."
		}
		next.Feedback = strings.TrimSpace(fmt.Sprintf("%s\n\nThe work of all subtasks was brought together in commit %s. %s "+
			"If the cause of what follows lies outside your part, report done with no changes.\n\n%s", next.Feedback, run.Commit.Short(), where, projections.CheckFeedback(run)))
		reopened[i].Data = next
	}
	return reopened
}
