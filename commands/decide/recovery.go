package decide

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Select returns the named subtask, or all of them for an empty ID.
func Select(g *projections.Graph, id schemas.SubtaskID) ([]*projections.Subtask, error) {
	if id == "" {
		return g.Subtasks, nil
	}
	subtask, err := FindSubtask(g, id)
	return []*projections.Subtask{subtask}, err
}

// StopGraph stops one subtask, or the graph with every subtask that has not ended.
func StopGraph(s *projections.State, g *projections.Graph, id schemas.SubtaskID, reason string) (Events, error) {
	if g.Approved() {
		return nil, graphConflict(g, "stop")
	}
	subtasks, err := Select(g, id)
	if err != nil {
		return nil, err
	}
	var events Events
	if id == "" && !g.Stopped {
		events = append(Events{onGraph(g, schemas.TaskGraphStopped{Reason: reason})}, letGo(s, g, reason)...)
		for duty := range g.AllDuties() {
			if duty.Phase != projections.Running {
				events = append(events, CloseSessionsIn(s, duty.Worktree.Path, "the graph was stopped")...)
			}
		}
	}
	for _, subtask := range subtasks {
		if subtask.Phase == projections.Pending || subtask.Phase == projections.Running {
			events = append(events, halt(s, &subtask.Work, schemas.WorkStopped{Reason: reason}, "the subtask was stopped")...)
		} else {
			events = append(events, CloseSessionsIn(s, subtask.Worktree.Path, "the subtask was stopped")...)
		}
	}
	return events, nil
}

// Recover settles interrupted and unreported subtasks as failed. It retries nothing.
func Recover(g *projections.Graph, id schemas.SubtaskID) (Events, error) {
	subtasks, err := Select(g, id)
	if err != nil {
		return nil, err
	}
	var events Events
	for _, subtask := range subtasks {
		if subtask.Phase == projections.Failed && subtask.FailureClass() != api.ClassFailed {
			events = append(events, On(subtask.ID, schemas.WorkRecovered{}))
		}
	}
	return events, nil
}

// ResumeGraph returns failed and stopped work to the frontier, and reopens the
// subtasks that the review or the integration's checks want changed. It launches nothing.
func ResumeGraph(g *projections.Graph, id schemas.SubtaskID) (Events, error) {
	if g.Approved() {
		return nil, graphConflict(g, "resume")
	}
	subtasks, err := Select(g, id)
	if err != nil {
		return nil, err
	}
	var events Events
	if g.Stopped {
		events = append(events, onGraph(g, schemas.TaskGraphResumed{}))
	}
	if id == "" {
		events = append(events, resumeDuties(g)...)
	}
	rework := map[schemas.SubtaskID]string{}
	for _, subtask := range subtasks {
		switch {
		case subtask.Phase == projections.Failed || subtask.Phase == projections.Stopped:
			next := resumed(subtask)
			if g.Unattended() && subtask.Conflicted() {
				next.Round = subtask.Record.Round // No agent had it, and rounds are few.
			}
			events = append(events, On(subtask.ID, next))
		case awaitsRework(g, subtask, false):
			rework[subtask.ID.SubtaskID] = "" // reopen adds what the review asks
		case awaitsRework(g, subtask, id != ""):
			rework[subtask.ID.SubtaskID] = projections.FeedbackFor(g.Review, subtask.ID.SubtaskID)
		case suspected(g, subtask.ID.SubtaskID, id != ""):
			rework[subtask.ID.SubtaskID] = ""
		}
	}
	reopened, err := reopen(g, rework)
	return append(events, withIntegrationFailure(g, reopened)...), err
}

// nextRound is the current one for as long as no agent has been given it.
func nextRound(w *projections.Work) int {
	if w.Attempted() {
		return w.Record.Round + 1
	}
	return w.Record.Round
}

func resumed(subtask *projections.Subtask) schemas.WorkResumed {
	next := schemas.WorkResumed{Round: nextRound(&subtask.Work), Feedback: toMend(&subtask.Work)}
	if last := subtask.Record.LastError; last != nil && last.Code == schemas.CodeIntentScopeDrift {
		next.Feedback = strings.TrimSpace(subtask.Feedback + "\n\nThe last round " + last.Message + ". Undo whatever your write intent does not cover.")
	}
	return next
}

// awaitsRework reports whether a subtask is still as a review that requested
// changes saw it. Unless named, it must be one that the review was about.
func awaitsRework(g *projections.Graph, subtask *projections.Subtask, named bool) bool {
	id := subtask.ID.SubtaskID
	if g.Review == nil || subtask.Phase != projections.Succeeded {
		return false
	}
	reviewed := slices.ContainsFunc(g.Integration.SourceRefs, func(ref schemas.SourceRef) bool {
		return ref.SubtaskID == id && ref.Round == subtask.Record.Round
	})
	return reviewed && (named || len(g.Review.SubtaskIDs) == 0 || slices.Contains(g.Review.SubtaskIDs, id))
}

// reopen starts a new round, with its feedback, for each succeeded subtask in
// rework, and for all that was built on their work.
func reopen(g *projections.Graph, rework map[schemas.SubtaskID]string) (Events, error) {
	if len(rework) > 0 && g.Held() {
		return nil, graphConflict(g, "reopen work in")
	}
	for _, subtask := range g.DependenciesFirst() {
		id := subtask.ID.SubtaskID
		i := slices.IndexFunc(subtask.DependsOn, func(dependency schemas.SubtaskID) bool { _, found := rework[dependency]; return found })
		if i < 0 {
			continue
		}
		if subtask.Phase == projections.Running && g.BaseMode == schemas.BaseDependencies {
			return nil, conflict(subtask.ID, schemas.Optional("coordinate-agents graph wait "+g.ID()),
				"cannot reopen %s while %s is being built on it", subtask.DependsOn[i], id)
		}
		if subtask.Phase != projections.Succeeded || g.BaseMode != schemas.BaseDependencies {
			continue
		}
		note := fmt.Sprintf("%s, which you built on, was reworked, and its new work is merged into your branch. Adapt your work to it.", subtask.DependsOn[i])
		if _, found := rework[id]; !found && !awaitsRework(g, subtask, false) {
			note += " If nothing needs to change, report done with no changes."
		}
		rework[id] = paragraphs(rework[id], note)
	}
	var events Events
	for _, id := range slices.Sorted(maps.Keys(rework)) {
		subtask, feedback := g.Subtask(id), rework[id]
		// Whatever reopens it, this round is its one chance to hear the review.
		if awaitsRework(g, subtask, false) {
			feedback = paragraphs(projections.FeedbackFor(g.Review, id), feedback)
		}
		next := schemas.WorkResumed{Round: subtask.Record.Round + 1, Feedback: feedback}
		if len(subtask.Inherited) > 0 && g.Merged == g.Integration.AggregateCommit {
			next.Merge = g.Merged // which has the others' mend of what its branch still fails
		}
		events = append(events, On(subtask.ID, next))
	}
	return events, nil
}

// paragraphs joins two texts, either of which may be empty.
func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

// RemoveWorktree asks for the removal of a worktree in which nothing is
// running, and for the end of its sessions.
func RemoveWorktree(s *projections.State, id schemas.WorkID, saveTo string) Events {
	worktree := s.Worktree(id)
	if w := s.Work(id); worktree == nil || worktree.State != projections.WorktreePresent || (w != nil && w.Phase == projections.Running) {
		return nil
	}
	removal := On(id, schemas.WorktreeRemovalRequested{SaveTo: saveTo})
	return append(Events{removal}, CloseSessionsIn(s, worktree.Path, "its worktree is being removed")...)
}

// AfterRestart settles the intents that need no facts from outside: with the
// daemon gone, no run or integration is going on, and work whose agent had not
// been asked for was never started. Checks stay due.
func AfterRestart(s *projections.State) Events {
	var events Events
	for w := range s.AllWork() {
		if w.Assignment != nil && !w.Assignment.Prepared {
			events = append(events, Withdraw(w)...)
		}
	}
	for id := range s.GraphOrder.Latest("") {
		g := s.Graphs[id]
		if g.Integrating() && !g.Integration.Checks.Open() {
			events = append(events, interruptIntegration(g, "the daemon stopped"))
		}
		if g.RunActive() {
			events = append(events, onGraph(g, schemas.RunEnded{Stop: schemas.Stop{
				Code:   schemas.StopPaused,
				Reason: "the run is paused since the daemon restarted, and starts nothing new until you rejoin it",
			}}))
		}
	}
	return events
}
