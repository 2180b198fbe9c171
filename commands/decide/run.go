package decide

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// goalTimeDefault bounds the run of a goal unless a person says otherwise.
const goalTimeDefault schemas.TimeLimit = "8h"

// Step is what a run does next. At most one field is set.
type Step struct {
	// Events need no effect: they accept a plan, send work back, or call for a review.
	Events Events
	// Remind is work whose agent has ended its turn without a report.
	Remind *schemas.WorkID
	// Dispatch lists subtasks, or one duty, to start now.
	Dispatch  []schemas.SubtaskID
	Integrate bool
	// Rest is set once nothing more can happen without a person.
	Rest *projections.Standing
}

// Waits reports that there is nothing to do until something ends.
func (s Step) Waits() bool {
	return s.Events == nil && s.Remind == nil && s.Dispatch == nil && !s.Integrate && s.Rest == nil
}

// NextStep has the goal planned, starts whatever can start, integrates, has the
// result reviewed, and rests. It sends back work that failed a check or a review.
// It never resumes an agent that failed or goes past a conflict; an integration
// that a crash cut short is simply made again.
func NextStep(s *projections.State, g *projections.Graph) Step {
	standing := g.Standing()
	schedule := standing.Schedule
	rest := Step{Rest: &standing}
	if g.Stopped || g.Approved() {
		return rest
	}
	if events := baseEvents(s, g); events != nil {
		return Step{Events: events}
	}
	if step := urgentStep(s, g, schedule); !step.Waits() {
		return step
	}
	switch code := standing.Code; {
	case code == schemas.StopSubtasksRunning, g.BaseChecks.Open(), schedule.Eligible != nil && !g.Unaccepted: // The last wait for a worker's slot.
		return Step{}
	case code == schemas.StopPlanReady && tellPlanner(g) != nil:
		return Step{Events: tellPlanner(g)}
	case code == schemas.StopPlanReady && g.Terms().AcceptPlan:
		return Step{Events: Events{onGraph(g, schemas.PlanAccepted{Automatic: true})}}
	case code == schemas.StopCompleted, code == schemas.StopIntegrationFailed && g.Integration.LastError.Stage == schemas.StageInterrupted:
		return Step{Integrate: true}
	case code == schemas.StopReadyForReview && g.Terms().Review == schemas.ReviewByAgent:
		return reviewStep(g)
	case code == schemas.StopCheckFailed && g.Integration.LastError.Stage != schemas.StageCheckStart,
		code == schemas.StopChangesRequested && g.Unattended():
		return reworkStep(g, standing)
	case code == schemas.StopSubtaskFailed:
		return Step{Rest: failureStop(g, standing)}
	default:
		return rest
	}
}

// urgentStep finds what can be done whether or not other agents are at work.
func urgentStep(s *projections.State, g *projections.Graph, schedule projections.Schedule) (step Step) {
	if duty := g.RunningDuty(); duty != nil && s.OwedReminder(&duty.Work) {
		return Step{Remind: new(duty.ID)}
	}
	for _, subtask := range g.Subtasks {
		if subtask.Attempt != nil && s.OwedReminder(&subtask.Work) {
			return Step{Remind: new(subtask.ID)}
		}
		if isToMend(g, subtask) && roundsToGoOn(subtask) <= g.MaxRounds() {
			step.Events = append(step.Events, On(subtask.ID, resumed(subtask)))
		}
	}
	if step.Events != nil {
		return step
	}
	for _, kind := range []schemas.Kind{schemas.KindPlan, schemas.KindResolve} {
		if duty := g.Duty(kind); duty != nil && duty.Phase == projections.Pending && !g.Held() {
			return Step{Dispatch: []schemas.SubtaskID{duty.ID.SubtaskID}}
		}
	}
	if g.Unaccepted {
		return Step{}
	}
	return Step{Dispatch: Placeable(s, g, schedule.Eligible)}
}

// isToMend reports whether a subtask has failed checks that are known not to be only the base's.
func isToMend(g *projections.Graph, subtask *projections.Subtask) bool {
	return mendable(&subtask.Work) && !g.BaseChecks.Open() && !g.BlamesBase(subtask.ID.SubtaskID, subtask.FailedChecks())
}

// roundsToGoOn is how many rounds a run has to allow for a subtask to get another for its checks.
func roundsToGoOn(subtask *projections.Subtask) int {
	return subtask.Record.Round - subtask.ReviewedRound + 1
}

func reviewStep(g *projections.Graph) Step {
	agent := cmp.Or(g.Terms().Reviewer, g.Parent.Reviewer)
	if duty := g.Duty(schemas.KindReview); duty != nil && duty.Record.Implementer == agent {
		return Step{Dispatch: []schemas.SubtaskID{schemas.ReviewerID}}
	}
	return Step{Events: Events{openDuty(g, schemas.ReviewerID, schemas.DutyOpened{Agent: agent, Commit: g.Integration.AggregateCommit})}}
}

// reworkStep sends back what the review or the integration's checks found, while rounds are
// left. Each of the two has its own count. What a person asks for is sent back in any case.
func reworkStep(g *projections.Graph, stop projections.Standing) Step {
	events, err := ResumeGraph(g, "")
	if err != nil || events == nil {
		return Step{Rest: &stop}
	}
	if g.Review != nil && g.Review.Reviewer == "" {
		return Step{Events: events}
	}
	needed := 1
	for _, review := range g.Reviews {
		if review.Reviewer != "" && g.Review != nil {
			needed++
		}
	}
	stop.SubtaskIDs = nil
	for _, e := range events {
		stop.SubtaskIDs = append(stop.SubtaskIDs, e.SubtaskID)
		if g.Review == nil {
			needed = max(needed, roundsToGoOn(g.Subtask(e.SubtaskID)))
		}
	}
	if needed <= g.MaxRounds() {
		return Step{Events: events}
	}
	return Step{Rest: outOfRounds(g, stop, needed)}
}

// failureStop says that the rounds have run out, if more of them might mend all that failed.
func failureStop(g *projections.Graph, stop projections.Standing) *projections.Standing {
	needed := 0
	for _, id := range stop.SubtaskIDs {
		subtask := g.Subtask(id)
		if !isToMend(g, subtask) {
			return &stop
		}
		needed = max(needed, roundsToGoOn(subtask))
	}
	return outOfRounds(g, stop, needed)
}

func outOfRounds(g *projections.Graph, stop projections.Standing, needed int) *projections.Standing {
	stop.Code = schemas.StopMaxRounds
	if needed <= schemas.RoundsMax {
		stop.Next = schemas.UserAction{Kind: schemas.ActionRun, TaskID: g.ID(), MaxRounds: needed}
	}
	return &stop
}

// Terms lays what a person asks for over the terms of g's last run. The time
// goes on counting through a restart, and starts anew after any other rest.
func Terms(g *projections.Graph, asked api.RunInput, now schemas.Time) schemas.RunTerms {
	last := g.Terms()
	terms := last
	if g.Run == nil && g.Goal {
		terms.Review, terms.MaxTime = schemas.ReviewByAgent, goalTimeDefault
	}
	if asked.Reviewer != "" {
		terms.Review, terms.Reviewer = schemas.ReviewByAgent, asked.Reviewer
	}
	terms.Review, terms.MaxTime = cmp.Or(asked.Review, terms.Review, schemas.ReviewByHuman), cmp.Or(asked.MaxTime, terms.MaxTime)
	terms.MaxRounds, terms.AcceptPlan = *cmp.Or(asked.MaxRounds, new(g.MaxRounds())), g.Goal && (asked.Yes && !g.Stopped || last.AcceptPlan)
	terms.NoReminder = !*cmp.Or(asked.Remind, new(!last.NoReminder))
	if goesOn := g.RunActive() || g.Paused() && last.Deadline > now; !goesOn || terms.MaxTime != last.MaxTime {
		terms.Deadline = terms.MaxTime.From(now)
	}
	return terms
}

// StartRun puts the daemon in charge, unless it is on those terms, or there is nothing to do.
func StartRun(s *projections.State, g *projections.Graph, terms schemas.RunTerms, excuse ...string) Events {
	started := schemas.RunStarted{RunTerms: terms, Excused: newlyExcused(g, excuse)}
	unchanged := Terms(g, api.RunInput{}, "")
	unchanged.Deadline = terms.Deadline
	switch {
	case g.Approved() && !g.RunActive():
		return nil
	case len(started.Excused) > 0:
	case g.RunActive() && terms == g.Terms(), !g.RunActive() && terms == unchanged && !g.Paused() && NextStep(s, g).Rest != nil:
		return nil
	}
	return Events{onGraph(g, started)}
}

// EndRun ends a run that has come to rest.
func EndRun(s *projections.State, g *projections.Graph) Events {
	if rest := NextStep(s, g).Rest; rest != nil && g.RunActive() {
		stop := schemas.Stop{Code: rest.Code, Reason: wording.Reason(g, *rest), SubtaskIDs: rest.SubtaskIDs}
		return Events{onGraph(g, schemas.RunEnded{Stop: stop, RoundsNeeded: rest.Next.MaxRounds})}
	}
	return nil
}

// HasDeadline reports whether a run, active or paused, is still bound by the given deadline.
func HasDeadline(g *projections.Graph, deadline schemas.Time) bool {
	return (g.RunActive() || g.Paused()) && g.Terms().Deadline == deadline && !g.Stopped && !g.Approved()
}

// TimeUp stops a graph whose run has reached its deadline, and all that is at work in it.
func TimeUp(s *projections.State, g *projections.Graph, deadline schemas.Time) Events {
	if !HasDeadline(g, deadline) || g.Paused() && g.InPhase(projections.Running) == nil && !g.Held() {
		return nil
	}
	reason := fmt.Sprintf("the run's time is up (--max-time %s)", g.Terms().MaxTime)
	events := Events{onGraph(g, schemas.TaskGraphStopped{Reason: reason, Code: schemas.StopMaxTime})}
	for _, id := range g.InPhase(projections.Running) {
		events = append(events, halt(s, &g.Subtask(id).Work, schemas.WorkStopped{Reason: reason}, "the run's time is up")...)
	}
	return append(events, haltWholeGraphWork(s, g, reason)...)
}

// Remind records the intent to type the one reminder, of the given length, that an assignment gets.
func Remind(s *projections.State, id schemas.WorkID, assignment uint64, bytes int) Events {
	w := s.Work(id)
	if !w.Holds(assignment) || !s.OwedReminder(w) {
		return nil
	}
	return Events{OnWork(w, schemas.WorkReminded{Round: w.Record.Round}), OnWork(w, schemas.SessionInputQueued{ID: ReminderID(assignment), Bytes: bytes})}
}

// FailToStart fails work that a run cannot start, so that only what depends on
// it is held up. What is no longer next in line is left alone.
func FailToStart(s *projections.State, g *projections.Graph, id schemas.SubtaskID, failure *schemas.Error) Events {
	if !slices.Contains(NextStep(s, g).Dispatch, id) {
		return nil
	}
	return Events{On(g.WorkID(id), schemas.WorkFailed{Error: about(g.WorkID(id), failure)})}
}

// FailToIntegrate records an integration that a run could not even begin. Where an
// agent has committed after its report, a run that sends work back asks for a new report instead.
func FailToIntegrate(s *projections.State, g *projections.Graph, failure *schemas.Error) Events {
	if failure.Stage == schemas.StageBranchMoved && g.Unattended() && NextStep(s, g).Integrate && g.Subtask(failure.SubtaskID) != nil {
		const feedback = "Your branch was committed to after your report, and only what is reported is checked and used. " +
			"If it is now as it should be, report done again, with no changes."
		events, err := reopen(g, map[schemas.SubtaskID]schemas.WorkResumed{failure.SubtaskID: {Feedback: feedback}})
		if err == nil && !slices.ContainsFunc(events, func(e schemas.Event) bool { return roundsToGoOn(g.Subtask(e.SubtaskID)) > g.MaxRounds() }) {
			return events
		}
	}
	_, fingerprint := g.Sources()
	started, err := StartIntegration(g, fingerprint, g.CurrentIntegration() != nil, schemas.HandMade{})
	if err != nil || !NextStep(s, g).Integrate {
		return nil
	}
	return append(started, onGraph(g, schemas.IntegrationFailed{Error: failure}))
}

// NoticeOverlaps records those of the overlaps that have a file which is not known yet.
func NoticeOverlaps(g *projections.Graph, overlaps []schemas.Overlap) (events Events) {
	for _, overlap := range overlaps {
		known := slices.ContainsFunc(g.Overlaps, func(o schemas.Overlap) bool {
			return slices.Equal(o.SubtaskIDs, overlap.SubtaskIDs) && !slices.ContainsFunc(overlap.Paths, func(path string) bool { return !slices.Contains(o.Paths, path) })
		})
		if !known {
			events = append(events, onGraph(g, schemas.OverlapNoticed{Overlap: overlap}))
		}
	}
	return events
}

// pause ends a run until a client rejoins it. Its agents go on.
func pause(g *projections.Graph, why string) Events {
	reason := "the run is paused " + why + ", and starts nothing new until you rejoin it"
	return Events{onGraph(g, schemas.RunEnded{Stop: schemas.Stop{Code: schemas.StopPaused, Reason: reason}})}
}

// PauseAtStep pauses a run whose next step could not be recorded, or with no failure, has changed nothing.
func PauseAtStep(g *projections.Graph, failure *schemas.Error) Events {
	switch {
	case !g.RunActive():
		return nil
	case failure == nil:
		return pause(g, "since its next step changed nothing")
	default:
		return pause(g, "since its next step could not be recorded ("+failure.Message+")")
	}
}

// ReminderID is the ID of the input that reminds an attempt's agent to report.
func ReminderID(attempt uint64) string { return fmt.Sprintf("reminder-%d", attempt) }
