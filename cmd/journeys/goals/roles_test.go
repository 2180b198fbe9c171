//go:build unix

package goals_test

import (
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestEachRoleGivesOnlyItsOwnAnswer(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", "true")
	commands := map[string]string{
		"propose": "propose --input " + r.File(apptest.Graph(goal, stays("other"))),
		"done":    "done --no-changes",
		"verdict": "verdict --decision REVIEW_APPROVED",
		"review":  "graph review task-goal --decision REVIEW_APPROVED",
		"accept":  "graph accept task-goal",
		"reject":  "graph reject task-goal --feedback No.",
		"terms":   "run task-goal --max-rounds 9 --session-wait-ms 0",
		"add":     "check add test true",
		"remove":  "check remove test",
		"setup":   `config set worktrees.setup '["true"]'`,
		"amend":   "graph amend task-goal extra --add --implementer fake --spec More.",
		"trust":   "config trust",
	}
	var asked []string
	tries := func(role string, own ...string) (script string) {
		for name, command := range commands {
			if !slices.Contains(own, name) {
				asked = append(asked, role+"-"+name)
				script += "ask " + role + "-" + name + " " + command + "; "
			}
		}
		return script
	}
	r.Teach(planner, tries("planner", "propose")+r.Proposal(apptest.Sub("a", tries("implementer", "done")+"echo a > a.txt; report")))
	r.Teach(reviewer, tries("reviewer", "verdict", "review")+"approve; exit")
	r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...)
	for _, name := range asked {
		apptest.Same(t, name, r.Answer(name).Code, schemas.CodeRoleForbidden)
	}
	r.WantLaunches("__planner__ 1", "a 1", "__reviewer__ 1")
}

func TestAFaultyVerdictCanBeGivenAgain(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	r.Teach(reviewer, `ask blank verdict --decision CHANGES_REQUESTED
ask ghost verdict --decision CHANGES_REQUESTED --feedback More. --subtask ghost
ask late verdict --decision REVIEW_APPROVED --round 7
approve; exit`)
	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	for _, name := range []string{"blank", "ghost", "late"} {
		apptest.Same(t, name+" is refused with a hint", r.Answer(name).Hint != "", true)
	}
	apptest.Same(t, "reviews", len(graph.ReviewHistory), 1)
}

func TestAnAgentCannotGiveItsOwnGoalMoreRounds(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", apptest.NoBad)
	r.Plans(apptest.Sub("a", "echo BAD > a.txt; report"))
	r.StopsShort(schemas.StopMaxRounds, apptest.Goal("--yes", "--max-rounds", "1")...)
	agent := r.With("COORDINATE_AGENTS_SESSION=" + string(r.SubtaskOf(apptest.GoalID, "a").SessionID))
	agent.Fails(schemas.CodeRoleForbidden, "graph", "resume", apptest.GoalID)
	agent.Fails(schemas.CodeRoleForbidden, "run", apptest.GoalID)
}
