//go:build unix

package goals_test

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestAGoalGoesToApprovalAndLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	r := planned(t)
	r.Teach(planner, "cat README.md > $SCRATCH/read; echo mine > README.md; echo notes > notes; "+
		r.Proposal(stays("a"), stays("b"), apptest.Sub("c", "cat a.txt b.txt > c.txt; report", "a", "b")))
	r.AddCheck("test", apptest.NoBad)
	head := r.Git("rev-parse", "HEAD")
	r.Write("README.md", "the user's draft\n")

	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	r.WantLaunches("__planner__ 1", "a 1", "b 1", "c 1", "__reviewer__ 1")
	apptest.Same(t, "what the planner read", r.Read(r.Scratch+"/read"), "hello\n")
	apptest.Same(t, "the work", integrated(r, graph, "README.md", "c.txt"), "hello\na 1\nb 1")
	apptest.Same(t, "the changed files", r.Git("diff", "--name-only", head, string(graph.Integration.AggregateCommit)), "a.txt\nb.txt\nc.txt")
	apptest.Same(t, "the user's branch", r.Git("rev-parse", "main"), head)
	apptest.Same(t, "the user's checkout", r.Git("status", "--porcelain")+r.Read("README.md"), "M README.mdthe user's draft\n")
	apptest.Same(t, "the default rounds", graph.Run.MaxRounds, 3)
	apptest.Same(t, "the goal", graph.Goal, "add CSV export")
	apptest.Same(t, "accepted unseen", apptest.Recorded[schemas.PlanAccepted](r)[0].Automatic, true)
	apptest.Contains(t, "the next step", r.Run("run", goal).Stdout, "release approve "+goal)
	apptest.Contains(t, "the planner's brief", r.Brief(planner, 1), "add CSV export", "check-test")
	apptest.Contains(t, "an implementer's brief", r.Brief("a", 1), "add CSV export", "check-test")

	r.RunsTo(schemas.StopApproved, "run", goal)
	apptest.Same(t, "runs after a repeat", len(apptest.Recorded[schemas.RunStarted](r)), 1)
}

func TestFaultsInAPlanGoBackToThePlanner(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", "true")
	stranger := stays("a")
	stranger.Implementer = "nobody"
	unchecked := stays("a")
	unchecked.Checks = []string{"missing"}
	strays := schemas.IntentMap{SchemaVersion: 1, ParentTaskID: goal, Subtasks: []schemas.SubtaskIntent{{ID: "other", WriteIntent: []string{"x"}}}}
	plans := map[string]string{
		"cycle":   r.File(apptest.Graph(goal, stays("a", "b"), stays("b", "a"))),
		"ghost":   r.File(apptest.Graph(goal, stays("a", "ghost"))),
		"nobody":  r.File(apptest.Graph(goal, stranger)),
		"missing": r.File(apptest.Graph(goal, unchecked)),
		"other":   r.File(apptest.Graph(goal, stays("a"))) + " --intent-map " + r.File(strays),
		"subtask": r.File(apptest.Graph(goal)),
	}
	var script string
	for name, files := range plans {
		script += "ask " + name + " propose --input " + files + "\n"
	}
	r.Teach(planner, script+r.Proposal(stays("good")))

	graph := r.RunsTo(schemas.StopPlanReady, apptest.Goal()...).Graph
	for name := range plans {
		refusal := r.Answer(name)
		apptest.Same(t, "the code for "+name, refusal.Code, schemas.CodeTaskGraphInvalid)
		apptest.Contains(t, "the refusal", fmt.Sprint(refusal.Message, refusal.Faults, refusal.Hint), name, "propose again")
	}
	apptest.Same(t, "the plan", graph.Subtasks[0].ID, "good")
	apptest.Same(t, "plans on record", len(apptest.Recorded[schemas.PlanProposed](r)), 1)
	r.WantLaunches("__planner__ 1")
}

func TestAPlanStartsNothingUntilItIsAccepted(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"), stays("b", "a"))
	stopped := r.RunsTo(schemas.StopPlanReady, apptest.Goal()...)
	apptest.Same(t, "the state", stopped.Graph.State, schemas.GraphPlanReady)
	apptest.Same(t, "subtasks in the preflight", len(stopped.Plan.Decisions), 2)
	r.RunsTo(schemas.StopPlanReady, "run", goal)
	r.Fails(schemas.CodeTaskStateConflict, "graph", "dispatch", goal, "a")
	r.Fails(schemas.CodeTaskStateConflict, "graph", "integrate", goal)
	r.Run("graph", "run", goal)
	r.Run("graph", "advance", goal, "--max-waves", "2")
	r.WantLaunches("__planner__ 1")

	r.Do("graph", "amend", goal, "b", "--spec", "RUN: echo edited > b.txt; report")
	r.Do("graph", "amend", goal, "c", "--add", "--implementer", "fake", "--spec", "RUN: echo added > c.txt; report")
	apptest.Same(t, "the state after an edit", r.GraphOf(goal).State, schemas.GraphPlanReady)
	r.Do("graph", "accept", goal)
	r.Do("graph", "accept", goal)
	r.WantLaunches("__planner__ 1")
	r.Fails(schemas.CodeTaskStateConflict, "graph", "reject", goal, "--feedback", "Too late.")

	graph := r.RunsTo(schemas.StopApproved, "run", goal).Graph
	apptest.Same(t, "the work", integrated(r, graph, "a.txt", "b.txt", "c.txt"), "a 1\nedited\nadded")
	apptest.Same(t, "acceptances", fmt.Sprint(apptest.Recorded[schemas.PlanAccepted](r)), "[{false}]")
}

func TestAPlanRejectedWithFeedbackIsMadeAgain(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("first"))
	before := r.RunsTo(schemas.StopPlanReady, apptest.Goal()...).Graph
	r.Plans(stays("second"))
	r.Do("graph", "reject", goal, "--feedback", "Use $HOME and `one` subtask.")
	r.Fails(schemas.CodeTaskStateConflict, "graph", "accept", goal)
	r.WantLaunches("__planner__ 1")

	after := r.RunsTo(schemas.StopPlanReady, "run", goal).Graph
	apptest.Contains(t, "the second brief", r.Brief(planner, 2), "Use $HOME and `one` subtask.", `"first"`)
	apptest.Same(t, "the planner's session", after.Duties[0].SessionID, before.Duties[0].SessionID)
	r.RunsTo(schemas.StopApproved, "run", goal, "--yes")
	r.WantLaunches("__planner__ 1", "__planner__ 2", "second 1", "__reviewer__ 1")
}

func TestAPlanRejectedOutrightStopsTheGoal(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	r.RunsTo(schemas.StopPlanReady, apptest.Goal()...)
	apptest.Same(t, "the state", apptest.Get[api.GraphResult](r, "graph", "reject", goal).Graph.State, schemas.GraphStopped)
	r.StopsShort(schemas.StopGraphStopped, "run", goal)
	r.Fails(schemas.CodeTaskStateConflict, "graph", "accept", goal)
	r.Await(apptest.Is[schemas.SessionEnded])

	r.Do("graph", "resume", goal)
	r.RunsTo(schemas.StopPlanReady, "run", goal)
	r.WantLaunches("__planner__ 1")
}

func TestAGoalFromAFile(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	const text = "# Export as CSV\n\n- Keep `$$`, $& and {root} as they are.\n- 世界"
	cast := []string{"--planner", "fake", "--implementer", "fake", "--reviewer", "fake"}
	file := r.Write(r.Scratch+"/goal.md", text+"\n")
	apptest.Contains(t, "the hint for a file's name", r.Fails(schemas.CodeInvalidArgument, append([]string{"run", file}, cast...)...).Hint, "--goal-file")
	r.Fails(schemas.CodeInvalidArgument, append([]string{"run", "--goal-file", r.Write(r.Scratch+"/blank", " \n")}, cast...)...)

	for _, id := range []schemas.TaskID{"task-export-as-csv", "task-export-as-csv-2"} {
		graph := r.RunsTo(schemas.StopPlanReady, append([]string{"run", "--goal-file", file}, cast...)...).Graph
		apptest.Same(t, "the ID", graph.ID, id)
		apptest.Same(t, "the title", graph.ParentTask.Title, "add CSV export")
		apptest.Same(t, "the goal", graph.Goal, text)
	}
	apptest.Contains(t, "the planner's brief", r.Brief(planner, 1), "assignment: Export as CSV\n", text)
}

func TestAGoalThatCannotStartRecordsNothing(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	r.Do("agent", "add", "absent", "--command", "no-such-program")
	events := len(r.Events())
	for _, flags := range []string{"--max-rounds 0", "--max-time soon", "--review nobody"} {
		r.Fails(schemas.CodeInvalidArgument, apptest.Goal(strings.Fields(flags)...)...)
	}
	r.Fails(schemas.CodeExecutableNotFound, "run", "add CSV export", "--planner", "fake", "--implementer", "fake", "--reviewer", "absent")
	apptest.Same(t, "events", len(r.Events()), events)
}

func TestARepeatedGoalIsPlannedOnce(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	for range 2 {
		r.RunsTo(schemas.StopPlanReady, apptest.Goal("--request-id", "once")...)
	}
	r.Fails(schemas.CodeTaskStateConflict, apptest.Goal()...)
	r.WantLaunches("__planner__ 1")
}

func TestAPlanSaysWhichEditsItWasMadeWithout(t *testing.T) {
	t.Parallel()
	r := planned(t)
	r.Plans(apptest.Writes("a"))
	r.Write("README.md", "the user's draft\n")
	ran := r.RunsTo(schemas.StopPlanReady, "run", "Füge Größen hinzu", "--planner", "fake", "--implementer", "fake", "--reviewer", "fake")
	apptest.Contains(t, "the risks", fmt.Sprint(ran.Plan.Preflight.Risks), "UNCOMMITTED_CHANGES", "README.md")
	apptest.Same(t, "the ID", ran.Graph.ID, "task-fuge-grossen-hinzu")
}

func TestYesOnARejectedGoalAcceptsNoLaterPlan(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	r.RunsTo(schemas.StopPlanReady, apptest.Goal()...)
	r.Do("graph", "reject", goal)
	r.StopsShort(schemas.StopGraphStopped, "run", goal, "--yes")
	r.Do("graph", "resume", goal)
	r.RunsTo(schemas.StopPlanReady, "run", goal)
}

func TestRejectingAPlanWithdrawsAnEarlierYes(t *testing.T) {
	t.Parallel()
	for name, steps := range map[string][][]string{
		"with feedback": {{"graph", "reject", goal, "--feedback", "Another."}},
		"outright":      {{"graph", "reject", goal}, {"graph", "resume", goal}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := planned(t)
			gate := r.Gate("plan")
			r.Teach(planner, "[ $ROUND = 1 ] && gate plan; "+r.Proposal(stays("a")))
			r.Fails(schemas.CodeWaitTimeout, apptest.Goal("--yes", "--session-wait-ms", "0")...)
			gate.Reached()
			r.Do("daemon", "stop") // which pauses the run, so that the plan is seen
			gate.Open()
			r.Await(apptest.Is[schemas.PlanProposed])
			for _, step := range steps {
				r.Do(step...)
			}
			r.RunsTo(schemas.StopPlanReady, "run", goal)
		})
	}
}
