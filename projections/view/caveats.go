package view

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// Caveats say what green does not mean for a job: a change of the tests first, then excused, failing and flaky checks.
func Caveats(s *projections.State, id schemas.TaskID) (caveats []string) {
	result := s.ResultChecks(id)
	if change := result.TestChange(); change != nil && change.Reasons != nil {
		caveats = append(caveats, fmt.Sprintf("the work changes what the tests promised, in %s (change %s): %s",
			wording.List(change.Paths), change.ID, wording.Opening(strings.Join(change.Reasons, "; "))))
	}
	runs := []*schemas.CheckRun{result}
	if g := s.Graph(id); g != nil {
		caveats = append(caveats, baseCaveats(g, result)...)
		runs = append(runs, g.BaseChecks)
		for _, subtask := range g.Subtasks {
			for _, report := range subtask.Record.Evidence {
				runs = append(runs, report.Checks)
			}
		}
	}
	return append(caveats, flakyCaveats(runs)...)
}

// baseCaveats name the checks that fail on the base, unless they pass on the result.
func baseCaveats(g *projections.Graph, result *schemas.CheckRun) (caveats []string) {
	for _, failure := range g.BaseChecks.Failures() {
		opening := fmt.Sprintf("%s already fails on the base, commit %s", wording.Check(failure.Name), g.BaseCommit.Short())
		switch now, _ := result.Result(failure.Name); {
		case now.Passed:
		case failure.Obstacle != "":
			caveats = append(caveats, fmt.Sprintf("on the base, %s %s", wording.Check(failure.Name), failure.Obstacle))
		case failure.Name == schemas.SetupName || failure.Symptoms == "":
			caveats = append(caveats, opening+", in a way that cannot be excused")
		case slices.Contains(g.Excused, failure.Name):
			caveats = append(caveats, opening+", and is excused: it is not green, and work only has to add no failure to it")
		case g.Fixers(failure.Name) != nil:
			caveats = append(caveats, fmt.Sprintf("%s; %s is to fix it", opening, wording.List(g.Fixers(failure.Name))))
		default:
			excuse := schemas.UserAction{Kind: schemas.ActionRun, TaskID: g.ID(), Excuse: failure.Name}
			caveats = append(caveats, fmt.Sprintf("%s, so no work can pass unless it fixes that; to excuse it: %s", opening, wording.Command(excuse)))
		}
	}
	return caveats
}

func flakyCaveats(runs []*schemas.CheckRun) (caveats []string) {
	var told []string
	for _, run := range slices.DeleteFunc(runs, func(run *schemas.CheckRun) bool { return run == nil }) {
		for _, result := range run.Results {
			if result.Flaky && !slices.Contains(told, result.Name) {
				told = append(told, result.Name)
				caveats = append(caveats, fmt.Sprintf("%s is flaky: on commit %s it failed, then passed twice", wording.Check(result.Name), run.Commit.Short()))
			}
		}
	}
	return caveats
}
