//go:build unix

package display_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// dutyAgent runs the script of its role from the test's scratch folder.
const dutyAgent = `#!/bin/sh
[ "$1" = --version ] && echo "duty 1.0" && exit
gate() { read -r _ < "$SCRATCH/gate-$1"; }
propose() { coordinate-agents propose --input "$SCRATCH/graph.json" --intent-map "$SCRATCH/intents.json"; }
while :; do
	read -r heading < "$COORDINATE_AGENTS_BRIEF"
	ROUND=$(sed -n 's/^Round: //p' "$COORDINATE_AGENTS_BRIEF")
	case $heading in *planner*) . "$SCRATCH/planner" ;; *) . "$SCRATCH/reviewer" ;; esac
	read -r _ || exit 0
done
`

const (
	approves = "coordinate-agents verdict --decision REVIEW_APPROVED"
	question = "What now? (Enter leaves it)"
)

// goalRepo has an agent "lead" that plans the given subtasks, each of which may write ID.txt, and reviews them.
func goalRepo(t *testing.T, planner, reviewer string, subtasks ...schemas.SubtaskSpec) *apptest.Repo {
	r := apptest.New(t)
	r.Write(r.Bin+"/duty-agent", dutyAgent)
	r.Do("agent", "add", "lead", "--command", "duty-agent", "--args", `["{prompt}"]`)
	intents := schemas.IntentMap{SchemaVersion: 1, ParentTaskID: "task-tea"}
	for _, s := range subtasks {
		intents.Subtasks = append(intents.Subtasks, schemas.SubtaskIntent{ID: s.ID, WriteIntent: []string{string(s.ID) + ".txt"}})
	}
	plan := apptest.Graph("task-tea", subtasks...)
	plan.ParentTask.Title = "Brew tea"
	r.Write(r.Scratch+"/graph.json", r.Read(r.File(plan)))
	r.Write(r.Scratch+"/intents.json", r.Read(r.File(intents)))
	r.Write(r.Scratch+"/planner", planner)
	r.Write(r.Scratch+"/reviewer", reviewer)
	return r
}

func runGoal(flags ...string) []string {
	return append([]string{"run", "--id", "task-tea", "--goal", "Brew tea", "--planner", "lead", "--implementer", "fake", "--reviewer", "lead"}, flags...)
}

func graphOf(r *apptest.Repo) api.Graph {
	return apptest.Get[api.GraphStatusResult](r, "graph", "status", "task-tea").Graph
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

func addTaste(r *apptest.Repo, script string) {
	r.T.Helper()
	wantAll(r.T, words(r.Run("check", "add", "taste", "--allow", r.Scratch, "--", "/bin/sh", "-c", script).Stdout), "taste /bin/sh -c")
}

// steeps fails the check "taste" in its first round.
func steeps(r *apptest.Repo, before string) {
	addTaste(r, `[ -e pot.txt ] || exit 0; `+before+`read -r tea < pot.txt; [ "$tea" != "pot 1" ] || { echo too weak; exit 7; }`)
}

func TestTheLiveViewFollowsAGoalThroughEveryPhase(t *testing.T) {
	t.Parallel()
	pot := apptest.Sub("pot", `[ $ROUND = 1 ] || gate again; echo pot $ROUND > pot.txt; report`)
	r := goalRepo(t, "gate plan; propose", "gate review; "+approves, pot)
	plan, again, check, review := r.Gate("plan"), r.Gate("again"), r.Gate("check"), r.Gate("review")
	steeps(r, `[ -e "$SCRATCH/checked" ] || { : > "$SCRATCH/checked"; read -r _ < "$SCRATCH/gate-check"; }; `)

	term := onTerminal(r, 120, 50, runGoal("--yes", "--max-time", "2h")...)
	term.await("task-tea planning (planner) PLANNING lead")
	wantAll(t, words(r.Run("status").Stdout), "task-tea PLANNING - just now Brew tea")
	wantAll(t, words(r.Run("graph", "status").Stdout), "(planner) PLANNING lead", "graph wait task-tea")
	wantAll(t, r.Run("graph", "plan").Stdout, "no subtasks until the planner proposes")
	term.interrupt()
	screen, _ := term.end(130)
	wantAll(t, screen, "coordinate-agents run task-tea")

	term = onTerminal(r, 120, 50, "run", "task-tea")
	term.await("(planner) PLANNING")
	plan.Open()
	term.await("pot CHECKING")
	check.Open()
	term.await("round 2 of 3")
	again.Open()
	term.await("(reviewer) REVIEWING lead")
	review.Open()
	screen, _ = term.end(0)
	wantTimes(t, screen, "Running task-tea: lead reviews, at most 3 rounds, time limit 2h", 1)
	wantAll(t, words(screen), "Checks taste passed", "Review approved by lead", "graph diff task-tea", "report task-tea", "release approve task-tea", "release land task-tea")
	wantTimes(t, screen, "__planner__", 0)
	wantTimes(t, screen, "git merge", 0)
}

func TestRunningOutOfRoundsShowsWhatIsStillWrong(t *testing.T) {
	t.Parallel()
	r := goalRepo(t, "propose", `coordinate-agents verdict --decision CHANGES_REQUESTED --feedback "needs milk"`, apptest.Writes("pot"))
	steeps(r, "")
	result := r.Run(runGoal("--yes", "--max-rounds", "1")...)
	wantAll(t, words(result.Stdout), "taste exited with code 7", "│ too weak", "Log /", "the commits so far are kept")
	wantTimes(t, result.Stdout, "│ too weak", 1)
	wantAll(t, result.Stderr, "MAX_ROUNDS_REACHED", "Next: coordinate-agents run task-tea --max-rounds 2\n")

	result = r.Run("run", "task-tea", "--max-rounds", "2")
	wantAll(t, result.Stdout, "by lead: changes requested", "│ needs milk")
	wantAll(t, result.Stderr, "Next: coordinate-agents run task-tea --max-rounds 3\n")
	apptest.Same(t, "the exit code", result.Code, 1)
}

func TestHostileTextOfAGoalStaysText(t *testing.T) {
	t.Parallel()
	const hostile = "Tea\x1b[2J\x1b]0;owned\x07\u009b31m\u202e\rtime\ntask-forged  APPROVED"
	pot := apptest.Sub("pot", `echo 1 > "$(printf 'Tea\033[2J\ntask-forged')"; report; exit`)
	pot.Title, pot.Spec = hostile, hostile+"\n"+pot.Spec
	r := goalRepo(t, "propose", approves, pot).With("NO_COLOR=1", "TERM=dumb")
	plan := apptest.Graph("task-tea", pot)
	plan.ParentTask.Title = hostile
	r.Write(r.Scratch+"/graph.json", r.Read(r.File(plan)))
	addTaste(r, `set -- Tea*; [ -e "$1" ] || exit 0; printf 'Tea\033[2J\342\200\256\rtime\ntask-forged\n'; exit 1`)
	r.Do("config", "set", "notify.bell", "false")
	term := onTerminal(r, 120, 200, "run", "task-tea", hostile, "--planner", "lead", "--implementer", "fake", "--reviewer", "lead", "--max-rounds", "1")
	term.answer(question, 1, "s\n")
	term.answer(question, 2, "a\n")
	_, raw := term.end(1)
	shown := map[string]string{"run": strings.ReplaceAll(raw, "\r\n", "\n")}
	for _, command := range []string{"status", "graph status", "graph inspect", "journal tail"} {
		shown[command] = r.Run(strings.Fields(command)...).Stdout
	}
	for command, text := range shown {
		if strings.ContainsAny(text, "\x1b\x07\r\u009b\u202e") || strings.Contains(text, "\ntask-forged") || !strings.Contains(text, `Tea\x1b[2J`) {
			t.Errorf("%s: %q", command, text)
		}
	}
	if report := r.Run("report", "task-tea").Stdout; strings.ContainsAny(report, "\x1b\x07\r\u009b\u202e") || !strings.Contains(report, "Tea") {
		t.Errorf("report: %q", report)
	}
}

func TestReleaseAsksATerminalForTheWord(t *testing.T) {
	t.Parallel()
	const asked = "Type RELEASE_APPROVED to authorize it:"
	r := goalRepo(t, "propose", approves, apptest.Writes("pot"))
	addTaste(r, `[ ! -e moved ] || read -r _ < "$SCRATCH/gate-landing"`)
	r.Do(runGoal("--yes")...)
	r.Fails(schemas.CodeReleaseNotAuthorized, "release", "approve", "task-tea")
	for _, keys := range []string{"\n", "yes\n", "release_approved\n", "RELEASE_APPROVED \n", "\x04", "RELEASE_APPROVED\x03"} {
		term := onTerminal(r, 120, 30, "release", "approve", "task-tea")
		term.answer(asked, 1, keys)
		if screen, _ := term.end(1); graphOf(r).Release != nil || !strings.Contains(screen, "RELEASE_NOT_AUTHORIZED") {
			t.Fatalf("after %q:\n%s", keys, screen)
		}
	}
	term := onTerminal(r, 120, 30, "release", "approve", "task-tea", "--request-id", "once")
	term.answer(asked, 1, "RELEASE_APPROVED\n")
	screen, _ := term.end(0)
	wantAll(t, words(screen), "Brew tea", "Commit "+string(graphOf(r).Integration.AggregateCommit), "taste passed", "by the agent lead", "No branch has moved", "release land task-tea")

	landing := r.Gate("landing")
	r.Commit("moved", "on")
	term = onTerminal(r, 120, 30, "release", "land", "task-tea")
	term.await("Running the project's checks for task-tea")
	landing.Open()
	screen, _ = term.end(0)
	wantAll(t, words(screen), "LANDED", "(a merge)", "taste passed", "has landed on main")
}

func TestReleaseWithJSONAsksOnStandardError(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("run", "--input", r.File(apptest.Graph("task-tea", apptest.Sub("pot", "printf '%sp_%s' gh a1B2c3a1B2c3a1B2c3 > pot; report; exit"))))
	r.Do("graph", "review", "--decision", "REVIEW_APPROVED")
	term := commandOnTerminal(r, 120, 30, r.Command("sh", "-c", `coordinate-agents release approve task-tea --json > "$SCRATCH/out"`))
	term.answer("to authorize it:", 1, "RELEASE_APPROVED\n")
	screen, _ := term.end(0)
	wantAll(t, screen, "none were run", "cli", "GitHub token in pot:1")
	envelope, result := apptest.Decode[api.ReleaseResult](r, apptest.Result{Stdout: r.Read(r.Scratch + "/out")})
	if !envelope.OK || envelope.Command != "release.approve" || result.Release.State != schemas.ReleaseStateAuthorized {
		t.Errorf("%+v, %+v", envelope, result)
	}
}

func TestReleaseAsksATerminalToConfirmAChangeOfTheTests(t *testing.T) {
	t.Parallel()
	const asked = "to confirm that change of the tests:"
	r := apptest.New(t)
	r.Commit("tests/cold.sh", "[ ! -e hot ]\n")
	r.AddCheck("taste", "sh tests/cold.sh")
	r.Plans(apptest.Sub("pot", `touch hot; echo > tests/cold.sh; report --changes-tests "tea is hot"; exit`))
	change := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph.Integration.Checks.TestChange()

	term := onTerminal(r, 120, 30, "release", "approve", apptest.GoalID, "--confirm", schemas.ReleaseWord)
	term.answer(asked, 1, "yes\n")
	term.end(1)
	apptest.Same(t, "the release", r.GraphOf(apptest.GoalID).Release, nil)

	term = onTerminal(r, 120, 30, "release", "approve", apptest.GoalID)
	term.answer(asked, 1, change.ID+"\n")
	term.answer("to authorize it:", 1, schemas.ReleaseWord+"\n")
	screen, _ := term.end(0)
	wantAll(t, words(screen), "tests/cold.sh", "tea is hot", "The release is authorized")
}
