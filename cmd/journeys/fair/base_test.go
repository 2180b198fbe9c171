//go:build unix

package fair_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// redRepo has the check "vet", which names each line with BAD, and fails on the user's own commit.
func redRepo(t *testing.T) *apptest.Repo {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("old.txt", "BAD old\n")
	r.AddCheck("vet", `! grep -n BAD /dev/null $(git ls-files '*.txt')`)
	return r
}

func TestACheckThatIsRedOnTheBaseCostsNoRound(t *testing.T) {
	r := redRepo(t)
	r.Plans(apptest.Writes("a"), apptest.Writes("b"))
	r.RunsTo(schemas.StopPlanReady, apptest.Goal()...)
	apptest.Contains(t, "the plan", shown(r, "graph", "plan", goalID), "vet already fails on the base", "--excuse vet")
	apptest.Contains(t, "the planner's brief", r.Brief(schemas.PlannerID, 2), "vet", "old.txt:1:BAD old", "fixes")

	stop := r.StopsShort(schemas.StopBaseCheckFailed, "run", goalID, "--yes")
	apptest.Contains(t, "the choices", stop.Message+stop.Hint, "already fails vet", "--excuse vet", "check remove", "--fixes")
	r.WantLaunches("__planner__ 1", "__planner__ 2", "a 1", "b 1")

	r.Fails(schemas.CodeInvalidArgument, "run", goalID, "--excuse", "vat")
	r.RunsTo(schemas.StopApproved, "run", goalID, "--excuse", "vet")
	r.WantLaunches("__planner__ 1", "__planner__ 2", "a 1", "b 1", "__reviewer__ 1")
	apptest.Contains(t, "the reviewer's brief", r.Brief(schemas.ReviewerID, 1), "excused")
	wantTold(r, "vet already fails on the base", "is excused")
	apptest.Contains(t, "the authorized release", shown(r, authorize...), "is excused")

	r.Commit("meanwhile.txt", "good\n")
	apptest.Contains(t, "the landing", shown(r, "release", "land", goalID), "has landed", "is excused")
}

func TestAnExcuseCoversNoNewFailure(t *testing.T) {
	r := redRepo(t)
	r.Plans(apptest.Sub("a", `printf 'moved\nBAD old\n' > old.txt; [ $ROUND = 1 ] && echo BAD old >> old.txt; report`))
	r.RunsTo(schemas.StopApproved, apptest.Goal("--yes", "--excuse", "vet")...)
	r.WantLaunches("__planner__ 1", "a 1", "a 2", "__reviewer__ 1")
}

func TestAPlanThatFixesACheckIsHeldToIt(t *testing.T) {
	r := redRepo(t)
	fixer := apptest.Sub("fixer", "echo $ROUND > tried; [ $ROUND = 2 ] && echo good > old.txt; report")
	fixer.Fixes = []string{"vet"}
	r.Plans(fixer, apptest.Writes("other"))
	r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...)
	r.WantLaunches("__planner__ 1", "fixer 1", "fixer 2", "other 1", "__reviewer__ 1")
	apptest.Same(t, "caveats", len(r.GraphOf(goalID).Caveats), 0)
}

func TestEachChoiceAfterARedBaseGoesOn(t *testing.T) {
	for name, choice := range map[string][]string{
		"remove the check":  {"check", "remove", "vet"},
		"replace the check": {"check", "add", "vet", "true"},
		"have it fixed":     {"graph", "amend", goalID, "a", "--fixes", "vet"},
	} {
		t.Run(name, func(t *testing.T) {
			r := redRepo(t)
			graph := apptest.Graph(goalID, apptest.Sub("a", "echo a > a.txt; [ $ROUND = 2 ] && echo good > old.txt; report"))
			r.StopsShort(schemas.StopBaseCheckFailed, "run", "--input", r.File(graph))
			r.WantLaunches("a 1")
			r.Do(choice...)
			r.RunsTo(schemas.StopReadyForReview, "run", goalID)
		})
	}
}

func TestAnAgentCannotExcuseACheck(t *testing.T) {
	r := redRepo(t)
	graph := apptest.Graph(goalID, apptest.Sub("a", "ask excuse run "+goalID+" --excuse vet; echo a > a.txt; report"))
	r.StopsShort(schemas.StopBaseCheckFailed, "run", "--input", r.File(graph))
	apptest.Same(t, "the refusal", r.Answer("excuse").Code, schemas.CodeRoleForbidden)
}

func TestAProgramThatAScriptLacksIsNoAgentsFault(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("lint", "echo linting; no-such-linter .")
	r.Plans(apptest.Writes("a"))
	r.RunsTo(schemas.StopPlanReady, apptest.Goal()...)
	apptest.Contains(t, "the plan", shown(r, "graph", "plan", goalID), "needs no-such-linter, which was not found")
	r.StopsShort(schemas.StopSubtaskFailed, "run", goalID, "--yes")
	apptest.Same(t, "the stage", r.SubtaskOf(goalID, "a").LastError.Stage, schemas.StageCheckStart)

	r.Write(r.Bin+"/no-such-linter", "#!/bin/sh\n")
	r.Do("check", "run", goalID)
	r.RunsTo(schemas.StopApproved, "run", goalID)
	r.WantLaunches("__planner__ 1", "a 1", "__reviewer__ 1")
}

// failsOnRuns is a check that fails on the given runs, counted from the first on a commit with a.txt,
// and whenever it meets what an earlier run has left.
func failsOnRuns(pattern string) string {
	return `[ -e a.txt ] || exit 0; [ -e left ] && exit 9; touch left; echo >> $SCRATCH/runs
case $(($(wc -l < $SCRATCH/runs))) in ` + pattern + `) echo "FAIL: a race"; exit 1 ;; esac`
}

func TestACheckThatFailsOnceIsFlakyAndCostsNoRound(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", failsOnRuns("1"))
	r.Plans(apptest.Writes("a"))
	r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...)
	r.WantLaunches("__planner__ 1", "a 1", "__reviewer__ 1")
	result := r.SubtaskOf(goalID, "a").Evidence[0].Checks.Results[0]
	apptest.Same(t, "flaky", result.Flaky && result.Passed, true)
	apptest.Contains(t, "the failure's output", result.Output, "a race")
	apptest.Contains(t, "the reviewer's brief", r.Brief(schemas.ReviewerID, 1), "flaky")
	wantTold(r, "test is flaky")
}

func TestACheckThatFailedHasToPassTwiceInARow(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", failsOnRuns("1|3"))
	result := apptest.Get[api.RunResult](r, "run", "--input", r.File(apptest.Graph(goalID, apptest.Writes("a"))))
	apptest.Same(t, "the stop", result.Stop.Code, schemas.StopReadyForReview)
	r.WantLaunches("a 1", "a 2")
}

func TestAFirstFindingMeetsNoSpentBudget(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", apptest.NoBad)
	r.Plans(apptest.Sub("a", "echo $ROUND > a.txt; case $ROUND in 1|3) echo BAD >> a.txt ;; esac; report"))
	r.Teach(schemas.ReviewerID, "if [ $ROUND = 1 ]; then changes More.; else approve; exit; fi")
	r.RunsTo(schemas.StopApproved, apptest.Goal("--yes", "--max-rounds", "2")...)
	apptest.Same(t, "the last round", r.SubtaskOf(goalID, "a").Round, 4)
}
