package decide

import (
	"fmt"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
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
	if _, fingerprint := g.Sources(); fingerprint == "" || g.Stopped || g.Approved() || g.Held() {
		return graphConflict(g, "integrate")
	}
	return nil
}

// StartIntegration records the intent to integrate the work that has the given
// fingerprint, whose branches the caller has found unmoved.
func StartIntegration(g *projections.Graph, fingerprint string, continued bool, found schemas.HandMade) (Events, error) {
	if err := CheckIntegrate(g); err != nil {
		return nil, err
	}
	sources, current := g.Sources()
	if current != fingerprint {
		return nil, Stale(g.ID(), "its subtasks changed meanwhile")
	}
	return Events{onGraph(g, schemas.IntegrationStarted{SourceFingerprint: fingerprint, SourceRefs: sources, Continued: continued, HandMade: found})}, nil
}

// Integrated ends an integration with its commit, or has that checked first.
func Integrated(g *projections.Graph, applied schemas.Applied, commit schemas.Commit, checks []string) Events {
	if checks == nil {
		return Events{onGraph(g, schemas.IntegrationSucceeded{Applied: applied, AggregateCommit: commit})}
	}
	events := Events{onGraph(g, schemas.IntegrationBuilt{Applied: applied, AggregateCommit: commit, Checks: checks})}
	if g.Stopped {
		return append(events, interruptIntegration(g, "the graph was stopped"))
	}
	return events
}

func interruptIntegration(g *projections.Graph, when string) schemas.Event {
	return onGraph(g, schemas.IntegrationFailed{Error: schemas.Errorf(schemas.CodeRuntimeError, "it was interrupted when %s", when).At(schemas.StageInterrupted)})
}

// Stale refuses an integration that is no longer what it was.
func Stale(id schemas.TaskID, format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeStaleIntegration, "the integration of %s is stale: %s", id, fmt.Sprintf(format, args...)).
		WithNext("coordinate-agents graph integrate %s", id).About(schemas.WorkID{TaskID: id})
}

// CheckReview says why a graph cannot be reviewed.
func CheckReview(g *projections.Graph) error {
	current := g.CurrentIntegration()
	if current == nil && g.Integration != nil && g.Integration.State == schemas.IntegrationStateSucceeded {
		return Stale(g.ID(), "its subtasks have changed since").WithNext("%s", wording.Command(g.Standing().Next))
	}
	if i := slices.IndexFunc(g.Subtasks, func(s *projections.Subtask) bool { return s.FailedChecks() != nil }); i >= 0 {
		return failedChecks(g.Subtasks[i].ID, g.Subtasks[i].Record.LastError, g.Standing().Next)
	}
	if g.Built() == nil || g.Stopped || g.Approved() {
		return graphConflict(g, "review")
	}
	return nil
}

// ReviewGraph decides on the integrated commit that the caller has rechecked.
// Approval closes the sessions that were kept for rework. A person's decision
// ends the work of a reviewer that has not answered yet.
func ReviewGraph(s *projections.State, g *projections.Graph, review schemas.TaskGraphReviewed) (Events, error) {
	if err := CheckReview(g); err != nil {
		return nil, err
	}
	if g.FailedChecks() != nil && review.Decision == schemas.ReviewApproved {
		return nil, failedChecks(g.WorkID(""), g.Integration.LastError, g.Standing().Next)
	}
	if g.Integration.AggregateCommit != review.AggregateCommit {
		return nil, Stale(g.ID(), "it was made again meanwhile")
	}
	if len(review.Comments) > 0 || len(review.Findings) > 0 {
		review.FeedbackFor = review.SubtaskIDs
	}
	for _, finding := range review.Findings {
		if _, err := Select(g, finding.SubtaskID); err != nil {
			return nil, err
		}
		if finding.Blocking {
			review.SubtaskIDs = slices.Concat(review.SubtaskIDs, []schemas.SubtaskID{finding.SubtaskID})
		}
	}
	for _, comment := range review.Comments {
		review.SubtaskIDs = slices.Concat(review.SubtaskIDs, comment.SubtaskIDs)
	}
	for _, id := range review.SubtaskIDs {
		if _, err := FindSubtask(g, id); err != nil {
			return nil, err
		}
	}
	review.SourceFingerprint, review.SubtaskIDs = g.Integration.SourceFingerprint, slices.Compact(slices.Sorted(slices.Values(review.SubtaskIDs)))
	if last := g.Review; last != nil && last.Reviewer == review.Reviewer && last.Decision == review.Decision && last.Feedback == review.Feedback && slices.Equal(last.SubtaskIDs, review.SubtaskIDs) &&
		slices.Equal(last.FeedbackFor, review.FeedbackFor) && slices.EqualFunc(last.Comments, review.Comments, sameComment) && slices.Equal(last.Findings, review.Findings) {
		return nil, nil
	}
	events := Events{onGraph(g, review)}
	events[0].Role = schemas.Reviewer
	reviewer := g.RunningDuty()
	if reviewer != nil && review.Reviewer == "" {
		events = append(events, halt(s, &reviewer.Work, schemas.WorkStopped{Reason: "the review was decided without it"}, "its review is not needed")...)
	}
	if review.Decision != schemas.ReviewApproved {
		return events, nil
	}
	for _, subtask := range g.Subtasks {
		events = append(events, CloseSessionsIn(s, subtask.Worktree.Path, "the graph is approved")...)
	}
	for duty := range g.AllDuties() {
		if duty != reviewer {
			events = append(events, CloseSessionsIn(s, duty.Worktree.Path, "the graph is approved")...)
		}
	}
	return events, nil
}

// AdvanceStop says why "graph advance" must not start another wave, or nil if it may.
func AdvanceStop(g *projections.Graph) *projections.Standing {
	stop := g.Standing()
	schedule := stop.Schedule
	switch {
	case stop.Code == schemas.StopReadyForReview || stop.Code == schemas.StopApproved:
		stop.Code = schemas.StopCompleted
	case stop.Code != "":
	case schedule.ConflictDeferred != nil:
		stop.Code, stop.SubtaskIDs, stop.Reason = schemas.StopWriteIntent, schedule.ConflictDeferred, schemas.ReasonWriteIntent
	case schedule.Eligible == nil:
		stop.Code = schemas.StopNoEligibleWork
	default:
		return nil
	}
	return &stop
}

func sameComment(a, b schemas.RoutedComment) bool {
	return a.Path == b.Path && a.Line == b.Line && a.Old == b.Old && a.Body == b.Body
}
