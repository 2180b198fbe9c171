package decide

import (
	"fmt"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// CreateGraph begins a validated graph. It launches nothing.
func CreateGraph(s *projections.State, graph schemas.TaskGraphCreated) (Events, error) {
	id := graph.Graph.ParentTask.ID
	if err := CheckNewID(s, id); err != nil {
		return nil, err
	}
	return Events{On(schemas.WorkID{TaskID: id}, graph)}, nil
}

// CheckIntegrate says why a graph cannot be integrated.
func CheckIntegrate(g *projections.Graph) error {
	if _, fingerprint := g.Sources(); fingerprint == "" || g.Stopped || g.Approved() || g.Integrating() {
		return graphConflict(g, "integrate")
	}
	return nil
}

// StartIntegration records the intent to integrate the work that has the given
// fingerprint, whose branches the caller has found unmoved.
func StartIntegration(g *projections.Graph, fingerprint string, continued bool) (Events, error) {
	if err := CheckIntegrate(g); err != nil {
		return nil, err
	}
	sources, current := g.Sources()
	if current != fingerprint {
		return nil, Stale(g.ID(), "its subtasks changed meanwhile")
	}
	return Events{onGraph(g, schemas.IntegrationStarted{SourceFingerprint: fingerprint, SourceRefs: sources, Continued: continued})}, nil
}

// Stale refuses an integration that is no longer what it was.
func Stale(id schemas.TaskID, format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeStaleIntegration, "the integration of %s is stale: %s", id, fmt.Sprintf(format, args...)).
		WithHint("next: coordinate-agents graph integrate %s", id).About(schemas.WorkID{TaskID: id})
}

// CheckReview says why a graph cannot be reviewed.
func CheckReview(g *projections.Graph) error {
	current := g.CurrentIntegration()
	if current == nil && g.Integration != nil && g.Integration.State == schemas.IntegrationStateSucceeded {
		return Stale(g.ID(), "its subtasks have changed since").WithHint("next: %s", g.Standing(g.Schedule()).Next)
	}
	if current == nil || current.State != schemas.IntegrationStateSucceeded || g.Stopped || g.Approved() {
		return graphConflict(g, "review")
	}
	return nil
}

// ReviewGraph decides on the integrated commit that the caller has rechecked.
// Approval closes the sessions that were kept for rework.
func ReviewGraph(s *projections.State, g *projections.Graph, review schemas.TaskGraphReviewed) (Events, error) {
	if err := CheckReview(g); err != nil {
		return nil, err
	}
	if g.Integration.AggregateCommit != review.AggregateCommit {
		return nil, Stale(g.ID(), "it was made again meanwhile")
	}
	for _, id := range review.SubtaskIDs {
		if _, err := FindSubtask(g, id); err != nil {
			return nil, err
		}
	}
	review.SourceFingerprint, review.SubtaskIDs = g.Integration.SourceFingerprint, slices.Compact(slices.Sorted(slices.Values(review.SubtaskIDs)))
	if last := g.Review; last != nil && last.Decision == review.Decision && last.Feedback == review.Feedback && slices.Equal(last.SubtaskIDs, review.SubtaskIDs) {
		return nil, nil
	}
	events := Events{onGraph(g, review)}
	events[0].Role = schemas.Reviewer
	if review.Decision == schemas.ReviewApproved {
		for _, subtask := range g.Subtasks {
			events = append(events, CloseSessionsIn(s, subtask.Worktree.Path, "the graph is approved")...)
		}
	}
	return events, nil
}

// Step is what a run does next.
type Step struct {
	// Dispatch lists subtasks to start now.
	Dispatch  []schemas.SubtaskID
	Integrate bool
	// Rest is set once nothing more can happen without a person.
	Rest *schemas.Stop
}

// Waits reports that there is nothing to do until something ends.
func (s Step) Waits() bool { return s.Dispatch == nil && !s.Integrate && s.Rest == nil }

// NextStep starts whatever can start, then integrates, then rests. It never
// resumes a subtask or goes past a failed integration; one that a crash cut
// short is simply made again.
func NextStep(g *projections.Graph) Step {
	schedule := g.Schedule()
	standing := g.Standing(schedule)
	switch {
	case g.Stopped || g.Approved():
		return Step{Rest: &standing.Stop}
	case schedule.Eligible != nil:
		return Step{Dispatch: schedule.Eligible}
	case standing.Code == schemas.StopSubtasksRunning:
		return Step{}
	case standing.Code == schemas.StopCompleted,
		standing.Code == schemas.StopIntegrationFailed && g.Integration.LastError.Stage == schemas.StageInterrupted:
		return Step{Integrate: true}
	default:
		return Step{Rest: &standing.Stop}
	}
}

// StartRun puts the daemon in charge, unless it is or there is nothing to do.
func StartRun(g *projections.Graph) Events {
	if g.RunActive() || NextStep(g).Rest != nil {
		return nil
	}
	return Events{onGraph(g, schemas.RunStarted{})}
}

// EndRun ends a run that has come to rest.
func EndRun(g *projections.Graph) Events {
	if rest := NextStep(g).Rest; rest != nil && g.RunActive() {
		return Events{onGraph(g, schemas.RunEnded{Stop: *rest})}
	}
	return nil
}

// FailToStart fails a subtask that a run cannot start, so that only what
// depends on it is held up. One that is no longer next in line is left alone.
func FailToStart(g *projections.Graph, id schemas.SubtaskID, failure *schemas.Error) Events {
	if !slices.Contains(NextStep(g).Dispatch, id) {
		return nil
	}
	return Events{On(g.WorkID(id), schemas.WorkFailed{Error: withResumeHint(failure, g.WorkID(id))})}
}

// FailToIntegrate records an integration that a run could not even begin.
func FailToIntegrate(g *projections.Graph, failure *schemas.Error) Events {
	_, fingerprint := g.Sources()
	started, err := StartIntegration(g, fingerprint, g.CurrentIntegration() != nil)
	if err != nil || !NextStep(g).Integrate {
		return nil
	}
	return append(started, onGraph(g, schemas.IntegrationFailed{Error: failure}))
}

// AdvanceStop says why "graph advance" must not start another wave, or nil if it may.
func AdvanceStop(g *projections.Graph) *schemas.Stop {
	schedule := g.Schedule()
	stop := g.Standing(schedule).Stop
	switch {
	case stop.Code == schemas.StopReadyForReview || stop.Code == schemas.StopApproved:
		stop.Code = schemas.StopCompleted
	case stop.Code != "":
	case schedule.ConflictDeferred != nil:
		stop.Code, stop.SubtaskIDs, stop.Reason = schemas.StopWriteIntent, schedule.ConflictDeferred, schedule.Reasons[schedule.ConflictDeferred[0]]
	case schedule.Eligible == nil:
		stop.Code = schemas.StopNoEligibleWork
	default:
		return nil
	}
	return &stop
}
