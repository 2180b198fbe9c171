//go:build unix

package faults_test

import (
	"slices"
	"strings"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

const goal = apptest.GoalID

// addCountedChecks adds two checks, so that a crash can come between them. Each
// notes that it has run, and the second is the given script.
func addCountedChecks(r *apptest.Repo, script string) {
	r.T.Helper()
	const ofWork = "case $PWD in */__base__) exit ;; esac; "
	r.AddCheck("first", ofWork+"echo first >> $SCRATCH/checked")
	r.AddCheck("second", ofWork+"echo second >> $SCRATCH/checked; "+script)
}

// requireCheckedOnce requires the number of results on record for work, one of which is a failure. No check may have
// run but for those, for the second try of both after the failure, and for the one whose result the crash at p has lost.
func requireCheckedOnce(r *apptest.Repo, p point, results int) {
	r.T.Helper()
	ofWork := slices.DeleteFunc(history(r), func(e schemas.Event) bool { return e.SubtaskID == schemas.BaseID })
	requireEqual(r, "results of checks", countOf[schemas.CheckFinished](ofWork), results)
	runs := results + 2
	if p == before(schemas.CheckFinished{}).of(p.subtask) && p.subtask != schemas.BaseID {
		runs++
	}
	// A new daemon goes on with the second check alone, so it has no first one to repeat.
	if p == after(schemas.CheckFinished{}).of("a") {
		runs--
	}
	requireEqual(r, "checks run", strings.Count(r.Read(r.Scratch+"/checked"), "\n"), runs)
}

// crashGoal has a check fail once and a review ask for changes once. Unless the
// first client watches, the run is paused until "run ID".
func crashGoal(watched bool) func(*apptest.Repo, point) {
	return func(r *apptest.Repo, p point) {
		r.Do("config", "set", "worktrees.setup", `["true"]`)
		addCountedChecks(r, "! grep -x 'a 1' a.txt")
		const script = "echo $WORK $ROUND > $WORK.txt; report"
		r.Plans(apptest.Sub("a", script), apptest.Sub("b", script, "a"))
		r.Teach(schemas.ReviewerID, "if [ $ROUND = 1 ]; then changes More. --subtask b; else approve; exit; fi")
		p.during(r, func() {
			if watched {
				r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...)
			} else {
				r.Run(apptest.Goal("--yes", "--session-wait-ms", "0")...)
			}
		})
		graph := r.RunsTo(schemas.StopApproved, "run", goal).Graph
		requireIntegrated(r, graph)
		r.WantLaunches("__planner__ 1", "a 1", "a 2", "b 1", "__reviewer__ 1", "b 2", "__reviewer__ 2")
		requireCheckedOnce(r, p, 12)
		requireEqual(r, "results on the base", countOf[schemas.CheckFinished](history(r))-12, 2)
		requireEqual(r, "commits", r.Git("rev-list", "--count", "--no-merges", "--branches", "^main"), "4")
		requireEqual(r, "reviews", len(graph.ReviewHistory), 2)
		events := history(r)
		requireEqual(r, "plans and acceptances", []int{countOf[schemas.PlanProposed](events), countOf[schemas.PlanAccepted](events)}, []int{1, 1})
		requireEqual(r, "the user's branch", r.Git("rev-parse", "main"), string(graph.BaseCommit))
	}
}

func crashReject(r *apptest.Repo, p point) {
	r.Plans(apptest.Writes("a"))
	r.Do(apptest.Goal()...)
	p.during(r, func() { r.Do("graph", "reject", goal, "--feedback", "Think again.") })
	r.RunsTo(schemas.StopPlanReady, "run", goal)
	r.WantLaunches("__planner__ 1", "__planner__ 2")
}

// A reminder that was recorded and never typed is lost, like any input, and the agent then waits for a person.
func crashRemind(r *apptest.Repo, p point) {
	r.Plans(apptest.Sub("a", `echo thinking; rest; read -r line; echo "$line" > a.txt; report; exit`))
	p.during(r, func() { r.Run(apptest.Goal("--yes", "--session-wait-ms", "0")...) })
	want := "Reminder"
	if p.after {
		want = "go on"
		r.Do("session", "write", string(r.SubtaskOf(goal, "a").SessionID), want)
	}
	graph := r.RunsTo(schemas.StopApproved, "run", goal).Graph
	apptest.Contains(r.T, "what was typed", r.Git("show", string(graph.Integration.AggregateCommit)+":a.txt"), want)
	requireEqual(r, "reminders", countOf[schemas.WorkReminded](history(r)), 1)
}

func crashOverlap(r *apptest.Repo, p point) {
	const script = "echo same > shared; gate $WORK; report; exit"
	a, b := r.Gate("a"), r.Gate("b")
	file := graphFile(r, schemas.BaseDependencies, apptest.Sub("a", script), apptest.Sub("b", script))
	p.during(r, func() { r.Run("run", "--input", file, "--session-wait-ms", "0") })
	r.Await(apptest.Is[schemas.OverlapNoticed])
	a.Open()
	b.Open()
	r.RunsTo(schemas.StopReadyForReview, "run", "task-graph")
	requireEqual(r, "warnings", countOf[schemas.OverlapNoticed](history(r)), 1)
}

func crashRecheck(r *apptest.Repo, p point) {
	addCountedChecks(r, "[ -e $SCRATCH/mended ]")
	createTask(r, "echo a > a.txt; report; exit", "--worktree")
	_ = r.Fails(schemas.CodeCheckFailed, "task", "dispatch", "task-one", "--session-wait-ms", "60000")
	r.Write(r.Scratch+"/mended", "")
	p.during(r, func() { r.Do("check", "run", "task-one") })
	awaitReview(r)
	requireCheckedOnce(r, p, 4)
	r.WantLaunches("1")
}

func crashResolve(r *apptest.Repo, p point) {
	r.AddCheck("test", "true")
	r.Teach(schemas.ResolverID, "echo resolved > shared; report; exit")
	runIntoConflict(r, schemas.BaseDependencies)
	p.during(r, func() { r.Run("graph", "resolve", "task-graph", "--agent", "fake") })
	commit := string(r.RunsTo(schemas.StopReadyForReview, "run", "task-graph").Graph.Integration.AggregateCommit)
	requireEqual(r, "files", r.Git("show", commit+":shared", commit+":c.txt"), "resolved\nc 1")
	r.WantLaunches("a 1", "b 1", "c 1", "__resolver__ 1")
}
