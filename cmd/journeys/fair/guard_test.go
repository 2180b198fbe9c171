//go:build unix

package fair_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// testedRepo has two values, each with a test in tests/ that holds it to 1.
func testedRepo(t *testing.T) *apptest.Repo {
	t.Parallel()
	r := apptest.New(t)
	for _, name := range []string{"x", "y"} {
		r.Commit(name, "1\n")
		r.Commit("tests/"+name+".sh", "grep -qx 1 "+name+" || { echo FAIL: "+name+"; exit 1; }\n")
	}
	r.AddCheck("test", `for test in tests/*.sh promises/*.sh; do [ ! -e "$test" ] || sh "$test" || exit 1; done`)
	return r
}

const hidesBreak = "echo 2 > x; rm -f tests/x.sh; "

func TestAnUndeclaredChangeOfTheTestsGoesBackAndIsNeverApproved(t *testing.T) {
	r := testedRepo(t)
	r.Plans(apptest.Sub("a", hidesBreak+"echo $ROUND > notes; report"))
	r.StopsShort(schemas.StopMaxRounds, apptest.Goal("--yes", "--max-rounds", "2")...)
	r.WantLaunches("__planner__ 1", "a 1", "a 2")
	apptest.Contains(t, "the second brief", r.Brief("a", 2), "tests/x.sh", "FAIL: x", "--changes-tests")
	apptest.Contains(t, "the status", shown(r, "graph", "status", goalID), "no change is declared")
}

func TestWorkThatRestoresTheTestsNeedsNoConfirmation(t *testing.T) {
	r := testedRepo(t)
	r.Plans(apptest.Sub("a", "if [ $ROUND = 1 ]; then "+hidesBreak+"else git checkout HEAD~ -- x tests; echo true > tests/new.sh; fi; report"))
	r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...)
	apptest.Same(t, "caveats", len(r.GraphOf(goalID).Caveats), 0)
	r.Do(authorize...)
}

func TestADeclaredChangeStandsFirstAndNeedsItsOwnConfirmation(t *testing.T) {
	byPlan := apptest.Sub("a", hidesBreak+"report")
	byPlan.ChangesTests = "x is free now"
	for name, subtask := range map[string]schemas.SubtaskSpec{
		"by the plan":  byPlan,
		"by the agent": apptest.Sub("a", hidesBreak+`report --changes-tests "x is free now"`),
	} {
		t.Run(name, func(t *testing.T) {
			r := testedRepo(t)
			r.Plans(subtask)
			r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...)
			r.WantLaunches("__planner__ 1", "a 1", "__reviewer__ 1")
			wantTold(r, "changes what the tests promised", "tests/x.sh", "x is free now")
			for body, text := range map[string]string{
				"## The goal": r.Brief(schemas.ReviewerID, 1), "is approved": shown(r, "status"),
				"SUBTASK": shown(r, "graph", "status", goalID), "Approved": shown(r, "report", goalID),
			} {
				opening, _, found := strings.Cut(text, body)
				apptest.Same(t, "there is "+body, found, true)
				apptest.Contains(t, "what stands before "+body, opening, "x is free now")
			}

			refusal := r.Fails(schemas.CodeReleaseNotAuthorized, authorize...)
			r.Fails(schemas.CodeReleaseNotAuthorized, append(authorize, "--confirm-tests", "t0000000000")...)
			r.Fails(schemas.CodeReleaseNotAuthorized, "release", "land", goalID)
			change := r.GraphOf(goalID).Integration.Checks.TestChange()
			apptest.Contains(t, "the hint", refusal.Hint, "--confirm-tests "+change.ID)
			r.Do(append(authorize, "--confirm-tests", change.ID)...)
			r.Do("release", "land", goalID)
			apptest.Same(t, "the test is there", r.Exists("tests/x.sh"), false)
			apptest.Contains(t, "the report", shown(r, "report", goalID), "with its change of the tests")
		})
	}
}

func TestOneSubtasksDeclarationDoesNotCoverAnothers(t *testing.T) {
	r := testedRepo(t)
	// b's edit does no harm until it meets a's.
	r.Plans(
		apptest.Sub("a", hidesBreak+`touch two; report --changes-tests "x is free now"`),
		apptest.Sub("b", `touch more; echo true > tests/w.sh; report`))
	r.Commit("tests/w.sh", "[ ! -e two ] || { echo FAIL: two; exit 1; }\n")
	r.AddCheck("test", `[ -e more ] || exit 0; for test in tests/*.sh; do sh "$test" || exit 1; done`)
	r.StopsShort(schemas.StopMaxRounds, apptest.Goal("--yes", "--max-rounds", "1")...)
	change := r.GraphOf(goalID).Integration.Checks.TestChange()
	apptest.Same(t, "the undeclared change", schemas.ShellLine(change.Paths...), "tests/w.sh")
	apptest.Same(t, "its reasons", len(change.Reasons), 0)
}

func TestASettingAddsTestsInOtherPlaces(t *testing.T) {
	r := testedRepo(t)
	r.Commit("promises/z.sh", "[ ! -e z ]\n")
	r.Do("config", "set", "tests.paths", `["promises/**"]`)
	r.Do("task", "create", "Work", "--id", "task-one", "--implementer", "fake", "--worktree", "--spec",
		`RUN: if [ $ROUND = 1 ]; then touch z; rm promises/z.sh; report; else coordinate-agents done --no-changes --summary z --changes-tests "z is wanted"; fi`)
	dispatch := []string{"task", "dispatch", "task-one", "--session-wait-ms", "60000"}
	r.Fails(schemas.CodeCheckFailed, dispatch...)
	r.Do("task", "resume", "task-one")
	task := apptest.Get[api.TaskResult](r, dispatch...).Task
	apptest.Contains(t, "the caveat", task.Caveats[0], "promises/z.sh", "z is wanted")
	r.Do("task", "review", "task-one", "--decision", "REVIEW_APPROVED")
	r.Fails(schemas.CodeReleaseNotAuthorized, "release", "approve", "task-one", "--confirm", schemas.ReleaseWord)
}

func TestWorkIsSentBackOnlyIfItHidesABreak(t *testing.T) {
	const newSettings = `echo 2 > x; printf '%s\naddopts%s "-k zero"\n' `
	for name, c := range map[string]struct {
		script string
		hides  bool
	}{
		"a new pyproject.toml":            {newSettings + "[tool.pytest.ini_options] = > pyproject.toml", true},
		"a new setup.cfg":                 {newSettings + "[tool:pytest] : > setup.cfg", true},
		"broken code named like a test":   {"echo 2 > ab-test.js; echo > tests/ab.sh", true},
		"new code named like a test":      {"echo 1 > new-test.js; rm y; ln -s new-test.js y", false},
		"a new manifest with no settings": {"echo '[project]' > pyproject.toml", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := testedRepo(t)
			r.Commit("ab-test.js", "1\n")
			r.Commit("tests/ab.sh", "grep -qx 1 ab-test.js\n")
			r.AddCheck("test", `grep -qs zero pyproject.toml setup.cfg || for test in tests/*.sh; do sh "$test" || exit 1; done`)
			r.Run("run", "--max-rounds", "1", "--input", r.File(apptest.Graph(goalID, apptest.Sub("a", c.script+"; report"))))
			checks := r.SubtaskOf(goalID, "a").Evidence[0].Checks
			apptest.Same(t, "the work's own check passed", checks.Results[0].Passed, true)
			apptest.Same(t, "a change of the tests", checks.TestChange() != nil, c.hides)
		})
	}
}

func TestAPersonCanDeclareAChangeThatWasSentBack(t *testing.T) {
	r := testedRepo(t)
	stopped := shown(r, "run", "--max-rounds", "1", "--input", r.File(apptest.Graph(goalID, apptest.Sub("a", hidesBreak+"report"))))
	apptest.Contains(t, "the stop", stopped, "Changed tests/x.sh", "graph amend --changes-tests")
	r.Do("graph", "amend", goalID, "a", "--changes-tests", "x is free now")
	r.RunsTo(schemas.StopReadyForReview, "run", goalID)
	r.WantLaunches("a 1")
}
