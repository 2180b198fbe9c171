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
		events = append(Events{onGraph(g, schemas.TaskGraphStopped{Reason: reason})}, haltWholeGraphWork(s, g, reason)...)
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
	rework := map[schemas.SubtaskID]schemas.WorkResumed{}
	for _, subtask := range subtasks {
		switch {
		case subtask.Phase == projections.Failed || subtask.Phase == projections.Stopped:
			next := resumed(subtask)
			if g.Unattended() && subtask.Conflicted() {
				next.Round = subtask.Record.Round // No agent had it, and rounds are few.
			}
			events = append(events, On(subtask.ID, next))

		case awaitsRework(g, subtask, id != ""):
			rework[subtask.ID.SubtaskID] = schemas.WorkResumed{Reviewed: true}
		case suspected(g, subtask.ID.SubtaskID, id != ""):
			rework[subtask.ID.SubtaskID] = schemas.WorkResumed{}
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
	return g.AsReviewed(&subtask.Work) && (named || len(g.Review.SubtaskIDs) == 0 || slices.Contains(g.Review.SubtaskIDs, subtask.ID.SubtaskID))
}

// reopen starts a new round, with its feedback, for each succeeded subtask in
// rework, and for all that was built on their work.
func reopen(g *projections.Graph, rework map[schemas.SubtaskID]schemas.WorkResumed) (Events, error) {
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
		next := rework[id]
		next.Feedback = strings.TrimPrefix(next.Feedback+"\n\n"+note, "\n\n")
		rework[id] = next
	}
	var events Events
	for _, id := range slices.Sorted(maps.Keys(rework)) {
		subtask, next := g.Subtask(id), rework[id]
		next.Round = subtask.Record.Round + 1
		// Whatever reopens it, this round is its one chance to hear the review.
		next.Reviewed = next.Reviewed || awaitsRework(g, subtask, false)
		if len(subtask.Inherited) > 0 && g.Merged == g.Integration.AggregateCommit {
			next.Merge = g.Merged // which has the others' mend of what its branch still fails
		}
		events = append(events, On(subtask.ID, next))
	}
	return events, nil
}

// Removal is how a worktree is to be removed.
type Removal struct {
	CloseTerms
	// Discard saves nothing of what is uncommitted, and OnlyFinished passes over a job that has been taken up again.
	Discard, OnlyFinished bool
	// ForIntegration is true where an integration clears its own place.
	ForIntegration bool
}

// RequestRemoval asks for the removal of a worktree that is not in use, and for the end of its sessions.
func RequestRemoval(s *projections.State, id schemas.WorkID, saveTo string, terms Removal) Events {
	worktree := s.Worktree(id)
	if worktree == nil || worktree.State != projections.WorktreePresent || s.InUse(id) && !terms.ForIntegration || terms.OnlyFinished && !s.Finished(id.TaskID) {
		return nil
	}
	if terms.Discard {
		saveTo = ""
	}
	removal := On(id, schemas.WorktreeRemovalRequested{SaveTo: saveTo})
	return append(Events{removal}, terms.Apply(CloseSessionsIn(s, worktree.Path, "its worktree is being removed"))...)
}
