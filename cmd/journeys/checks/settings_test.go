//go:build unix

package checks_test

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestChecksAreAddedReplacedAndRemoved(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	listed := func() string { return fmt.Sprint(apptest.Get[api.ChecksResult](r, "check", "list").Checks) }
	for _, command := range []string{"check add test -- true", "check add lint --time-limit 2m -- grep -q --json x", "check add test -- sh -c true"} {
		apptest.Same(t, "the exit code of "+command, r.Run(strings.Fields(command)...).Code, 0)
	}
	apptest.Same(t, "the checks", listed(), "[{test [sh -c true]   []} {lint [grep -q --json x] 2m  []}]")
	r.Fails(schemas.CodeInvalidArgument, "check", "add", "Bad Name", "true")
	r.Fails(schemas.CodeInvalidArgument, "check", "add", "test", "go test ./...")
	r.Fails(schemas.CodeInvalidArgument, "check", "add", "test", "true", "--time-limit", "soon")
	r.Fails(schemas.CodeExecutableNotFound, "check", "add", "test", "no-such-program")
	apptest.Contains(t, "the hint", r.Fails(schemas.CodeInvalidArgument, "check", "add", "git", "test", "./...").Hint, "check add test -- git test ./...")
	apptest.Contains(t, "the refusal", r.Fails(schemas.CodeInvalidArgument, "check", "remove", "tset").Message, "test")
	r.Do("check", "remove", "lint")
	apptest.Same(t, "the checks", listed(), "[{test [sh -c true]   []}]")
}

func TestSetupSuggestsChecksAndAddsNone(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Commit("go.mod", "module example\n")
	apptest.Contains(t, "setup", r.Run("setup").Stdout, "check add test -- go test ./...")
	listed := apptest.Get[api.ChecksResult](r, "check", "list")
	apptest.Same(t, "checks", len(listed.Checks), 0)
	apptest.Contains(t, "the suggestions", fmt.Sprint(listed.Suggested), "go test ./...", "go.mod")
}

func TestAnAgentCannotDropACheckByEditingTheConfiguration(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"checkout": nil, "worktree": {"--worktree"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			without := r.Write(r.Scratch+"/without.json", r.Read(".agent-bus/config.json"))
			r.AddCheck("test", apptest.NoBad)
			createTask(r, schemas.ShellLine("cp", without, r.Path(".agent-bus/config.json"))+"; echo BAD > a.txt; report", flags...)
			r.Fails(schemas.CodeCheckFailed, dispatch...)
			r.Fails(schemas.CodeConfigUntrusted, "check", "run", taskID)
			r.Fails(schemas.CodeCheckFailed, approve...)
		})
	}
}

func TestASubtaskMayNameItsOwnChecksButTheIntegrationHasAll(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("quick", "true")
	r.AddCheck("whole", "true")
	some, none := apptest.Writes("some"), apptest.Writes("none")
	some.Checks, none.Checks = []string{"absent"}, []string{}
	r.Fails(schemas.CodeTaskGraphInvalid, "run", "--input", r.File(apptest.Graph(graphID, some)))
	some.Checks = []string{"quick"}
	graph := r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(apptest.Graph(graphID, apptest.Writes("all"), none, some))).Graph
	apptest.Same(t, "the checks of all", fmt.Sprint(checksOf(r, graph.Subtasks[0].Work).Names), "[quick whole]")
	apptest.Same(t, "the checks of none", graph.Subtasks[1].Evidence[0].Checks, nil)
	apptest.Same(t, "the checks of some", fmt.Sprint(checksOf(r, graph.Subtasks[2].Work).Names), "[quick]")
	apptest.Same(t, "the integration's", fmt.Sprint(graph.Integration.Checks.Names), "[quick whole]")
	apptest.Same(t, "commands run", len(apptest.Recorded[schemas.CheckFinished](r)), 5)
}

func TestASubtaskCannotDropACheckFromTheRestOfItsRun(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	without := r.Write(r.Scratch+"/without.json", r.Read(".agent-bus/config.json"))
	r.AddCheck("test", apptest.NoBad)
	with := r.Read(".agent-bus/config.json")
	drops := "[ $ROUND = 1 ] && " + schemas.ShellLine("cp", without, r.Path(".agent-bus/config.json"))
	r.Plans(apptest.Sub("a", drops+"; "+badAtFirst))
	r.StopsShort(schemas.StopSubtaskFailed, apptest.Goal("--yes")...)
	apptest.Same(t, "the cause", r.SubtaskOf(apptest.GoalID, "a").LastError.Code, schemas.CodeConfigUntrusted)
	r.WantLaunches("__planner__ 1", "a 1")

	r.Write(".agent-bus/config.json", with)
	r.Do("config", "trust")
	r.Do("graph", "resume", apptest.GoalID)
	apptest.Same(t, "the integration's checks", r.RunsTo(schemas.StopApproved, "run", apptest.GoalID).Graph.Integration.Checks.State, schemas.ChecksPassed)
}

func TestAPlannerCannotDropACheckEither(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	without := r.Write(r.Scratch+"/without.json", r.Read(".agent-bus/config.json"))
	r.AddCheck("test", apptest.NoBad)
	r.Teach(schemas.PlannerID, schemas.ShellLine("cp", without, r.Path(".agent-bus/config.json"))+"; "+r.Proposal(apptest.Sub("a", "echo BAD > a.txt; report")))
	r.Teach(schemas.ReviewerID, "approve; exit")
	apptest.Same(t, "the run succeeded", r.Run(apptest.Goal("--yes")...).Code == 0, false)
	r.Fails(schemas.CodeConfigUntrusted, "check", "run", apptest.GoalID)
}

func TestAnAgentCannotDropACheckWhileAnotherIsDispatched(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	without := r.Write(r.Scratch+"/without.json", r.Read(".agent-bus/config.json"))
	r.AddCheck("test", apptest.NoBad)
	first, second := r.Gate("first"), r.Gate("second")
	createTask(r, "gate first; "+schemas.ShellLine("cp", without, r.Path(".agent-bus/config.json"))+"; gate second; echo BAD > a.txt; report", "--worktree")
	r.Do("task", "create", "Other", "--id", "task-other", "--implementer", "fake", "--worktree", "--spec", "RUN: echo b > b.txt; report")
	r.Do("task", "dispatch", taskID, "--session-wait-ms", "0")
	first.Open()
	second.Reached()
	r.Run("task", "dispatch", "task-other", "--session-wait-ms", "60000")
	second.Open()
	r.Run("task", "wait", taskID)
	r.Fails(schemas.CodeCheckFailed, approve...)
}
