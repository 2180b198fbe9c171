package projections

import (
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// FailsOnBase reports whether a check has only failures that the base has too. The set-up command is no check: without it none runs.
func (g *Graph) FailsOnBase(result schemas.CheckResult) bool {
	base, _ := g.BaseChecks.Result(result.Name)
	return result.Name != schemas.SetupName && slices.Equal(base.Command, result.Command) && result.Symptoms.Within(base.Symptoms)
}

// Fixers lists the subtasks that the plan has make a check pass.
func (g *Graph) Fixers(check string) (ids []schemas.SubtaskID) {
	for _, subtask := range g.Subtasks {
		if slices.Contains(subtask.Fixes, check) {
			ids = append(ids, subtask.ID.SubtaskID)
		}
	}
	return ids
}

// Excuses reports whether work may go on with the base's failures of a check: a person has said so,
// or the plan has another subtask fix them.
func (g *Graph) Excuses(id schemas.SubtaskID, check string) bool {
	fixers := g.Fixers(check)
	return slices.Contains(g.Excused, check) || id.Kind() == schemas.KindImplement && fixers != nil && !slices.Contains(fixers, id)
}

// BlamesBase reports whether work has failed its checks only as the base does, and is not the one to fix that.
// Another round would then be in vain. run is nil for work that has not failed them.
func (g *Graph) BlamesBase(id schemas.SubtaskID, run *schemas.CheckRun) bool {
	isOwn := func(result schemas.CheckResult) bool {
		return !g.FailsOnBase(result) || g.Fixers(result.Name) != nil && !g.Excuses(id, result.Name)
	}
	return run.Failures() != nil && !slices.ContainsFunc(run.Failures(), isOwn)
}

// FailedRuns gives the checks by which each subtask, or the integration, has failed.
func (g *Graph) FailedRuns() map[schemas.SubtaskID]*schemas.CheckRun {
	runs := map[schemas.SubtaskID]*schemas.CheckRun{}
	for _, subtask := range g.Subtasks {
		if run := subtask.FailedChecks(); run != nil {
			runs[subtask.ID.SubtaskID] = run
		}
	}
	if run := g.FailedChecks(); run != nil {
		runs[schemas.IntegrationID] = run
	}
	return runs
}

// Unexcused lists the checks whose failures on the base hold work up.
func (g *Graph) Unexcused() (checks []string) {
	for id, run := range g.FailedRuns() {
		for _, result := range run.Failures() {
			if g.BlamesBase(id, run) && !g.Excuses(id, result.Name) {
				checks = append(checks, result.Name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(checks)))
}

// baseFailsStanding is the standing of a graph that only the base's failures hold up.
func (g *Graph) baseFailsStanding(failed ...schemas.SubtaskID) Standing {
	excuse := schemas.UserAction{Kind: schemas.ActionRun, TaskID: g.ID(), Excuse: strings.Join(g.Unexcused(), ",")}
	return at(schemas.GraphError, schemas.ReasonBaseFails, schemas.StopBaseCheckFailed, excuse, failed...)
}

// awaitsBase reports whether a run waits for the checks of the base.
func (g *Graph) awaitsBase() bool { return g.RunActive() && g.BaseChecks.Open() }

// DeclaredTestChange is why work changes what the tests promise, as its latest report to say so, or else the plan, has it.
func (s *State) DeclaredTestChange(w *Work) string {
	for _, report := range slices.Backward(w.Record.Evidence) {
		if report.ChangesTests != "" {
			return report.ChangesTests
		}
	}
	if g := s.Graph(w.ID.TaskID); g != nil && g.Subtask(w.ID.SubtaskID) != nil {
		return g.Subtask(w.ID.SubtaskID).ChangesTests
	}
	return ""
}
