package decide

import (
	"fmt"
	"maps"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// baseEvents are a run's steps about failures that the base may have too. Work that only those hold up is checked
// again once they are excused or the checks have changed, and so is work whose change of the tests a person has declared.
// The base itself is checked when the run needs to know.
func baseEvents(s *projections.State, g *projections.Graph) (events Events) {
	if g.BaseChecks.Open() {
		return nil
	}
	failed := g.FailedRuns()
	for _, id := range slices.Sorted(maps.Keys(failed)) {
		unexcused := func(result schemas.CheckResult) bool { return !g.Excuses(id, result.Name) }
		run, subtask := failed[id], g.Subtask(id)
		declaredSince := run.TestChange() != nil && subtask != nil && subtask.ChangesTests != ""
		if declaredSince || g.BlamesBase(id, run) && (run.Sequence < s.Config.Sequence || !slices.ContainsFunc(run.Failures(), unexcused)) {
			events = append(events, requestChecks(s, g.WorkID(id), s.Settings().Checks))
		}
	}
	if events == nil && needsBase(s, g) {
		return Events{requestChecks(s, schemas.KindBase.Of(g.ID()), s.Settings().Checks)}
	}
	return events
}

// needsBase reports whether the base has yet to be checked: beside a goal's planner, before any work can be
// excused, and otherwise only once work has failed, before it gets another round.
func needsBase(s *projections.State, g *projections.Graph) bool {
	known := g.BaseChecks != nil && g.BaseChecks.State != schemas.ChecksCancelled && g.BaseChecks.Sequence > s.Config.Sequence
	if known || len(s.Settings().Checks) == 0 {
		return false
	}
	mayBeOnBase := func(result schemas.CheckResult) bool { return result.Symptoms != "" }
	for _, run := range g.FailedRuns() {
		if slices.ContainsFunc(run.Failures(), mayBeOnBase) {
			return true
		}
	}
	plansFix := slices.ContainsFunc(g.Subtasks, func(subtask *projections.Subtask) bool { return subtask.Fixes != nil })
	return g.BaseChecks == nil && g.Goal && g.Unaccepted || g.Excused != nil || plansFix
}

// tellPlanner sends a first plan back unseen if it says nothing of a check that the base fails.
// The planner began before that was known.
func tellPlanner(g *projections.Graph) Events {
	var untold []string
	for _, failure := range g.BaseChecks.Failures() {
		if failure.Name != schemas.SetupName && failure.Symptoms != "" && g.Fixers(failure.Name) == nil && !slices.Contains(g.Excused, failure.Name) {
			untold = append(untold, failure.Name)
		}
	}
	if untold == nil || g.RunEndedAt != "" || g.Amended || g.Duties[schemas.PlannerID].Record.Round > 1 {
		return nil
	}
	feedback := fmt.Sprintf("While you planned, the checks were tried on the base, and these already fail there: %s. "+
		`If the goal is to make one pass, name it in "fixes" of the subtask that does so. If not, leave it to the user, and propose the same plan again.`, wording.List(untold))
	return replan(g, schemas.PlanRejected{Feedback: feedback, Automatic: true})
}

// newlyExcused gives those of checks that g does not excuse yet.
func newlyExcused(g *projections.Graph, checks []string) []string {
	fresh := slices.DeleteFunc(slices.Clone(checks), func(check string) bool { return slices.Contains(g.Excused, check) })
	return slices.Compact(slices.Sorted(slices.Values(fresh)))
}
