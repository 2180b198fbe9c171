//go:build unix

package mcp_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/mcp"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// castAgent does the duty that its worktree is named after.
const castAgent = `#!/bin/sh
[ "$1" = --version ] && echo "cast 1.0" && exit
while :; do
	case $PWD in
	*/__planner__) coordinate-agents propose --input "$SCRATCH/plan.json";;
	*/__resolver__) echo both > shared; coordinate-agents done --commit-all;;
	*/__reviewer__) coordinate-agents verdict --decision REVIEW_APPROVED;;
	esac
	read -r _ || exit 0
done
`

// cast gives every role an agent, with a planner that proposes the given subtasks.
func (h *host) cast(subtasks ...schemas.SubtaskSpec) {
	h.T.Helper()
	h.Write(filepath.Join(h.Scratch, "plan.json"), h.json(apptest.Graph("task-plan", subtasks...)))
	agent := h.Write(filepath.Join(h.Scratch, "cast"), castAgent)
	for _, role := range []string{"planner", "reviewer"} {
		h.do("setup_configure", args{"agent": "cast", "command": agent, "args": []string{"{prompt}"}, "role": role})
	}
	h.do("setup_configure", args{"agent": "fake", "command": "fake-agent", "args": []string{"{prompt}"}})
}

// addCheck is the person's part, on the command line.
func (h *host) addCheck(script string) {
	h.T.Helper()
	if result := h.Run("check", "add", "test", "--", "sh", "-c", script); result.Code != 0 {
		h.T.Fatalf("check add: %+v", result)
	}
}

func TestAGoalGoesToApproval(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	h.cast(apptest.Sub("a", `echo "$ROUND" > a.txt; report`))
	h.addCheck(`[ "$(cat a.txt)" != 1 ]`)
	head := h.Git("rev-parse", "HEAD")

	planned := get[api.RunResult](h, "run", args{"goal": "Add a file", "maxRounds": 2, "maxTime": "1h", "sessionWaitMs": patient})
	if planned.Stop.Code != schemas.StopPlanReady || planned.Plan == nil || planned.Graph.ParentTaskID != "task-add-a-file" || len(h.Launches()) != 0 {
		t.Fatalf("%+v, after %q", planned, h.Launches())
	}
	h.do("task_graph_accept", args{"taskId": "task-add-a-file"})
	done := get[api.RunResult](h, "run", args{"taskId": "task-add-a-file", "sessionWaitMs": patient})
	if done.Stop.Code != schemas.StopApproved || !slices.Equal(h.Launches(), []string{"task-add-a-file a 1", "task-add-a-file a 2"}) {
		t.Fatalf("%+v, after %q", done.Stop, h.Launches())
	}
	apptest.Contains(t, "the report", get[api.AccountResult](h, "report", args{"taskId": "task-add-a-file"}).Markdown, "Add a file")
	apptest.Same(t, "the user's branch", h.Git("rev-parse", "HEAD"), head)
	h.Fails(schemas.CodeReleaseNotAuthorized, "release", "land", "task-add-a-file")
}

func TestNoToolReleasesOrSetsACheck(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	h.cast(apptest.Writes("a"))
	h.addCheck("exit 0")
	head, config := h.Git("rev-parse", "HEAD"), h.Read(".agent-bus/config.json")
	done := get[api.RunResult](h, "run", args{"taskId": "task-goal", "goal": "Add a file", "yes": true, "sessionWaitMs": patient})
	apptest.Same(t, "the stop", done.Stop.Code, schemas.StopApproved)

	withheld := []string{"release.approve", "release.land", "check.add", "check.remove", "config.set", "config.trust"}
	for _, tool := range mcp.Tools() {
		if tool.Operation.ForPeople || slices.Contains(withheld, tool.Operation.Name) {
			t.Errorf("%s offers %s", tool.Name, tool.Operation.Name)
		}
	}
	for _, operation := range withheld {
		apptest.Same(t, operation, h.ask("tools/call", h.params(strings.ReplaceAll(operation, ".", "_"), args{})).Error.Code, -32601)
	}
	for tool, arguments := range map[string]args{
		"run":               {"taskId": "task-goal", "confirm": schemas.ReleaseWord},
		"task_graph_review": {"taskId": "task-goal", "decision": schemas.ReleaseWord},
		"check_run":         {"taskId": "task-goal", "command": []string{"true"}},
		"setup_configure":   {"agent": "fake", "command": "fake-agent", "checks": []string{}},
	} {
		apptest.Same(t, tool, h.ask("tools/call", h.params(tool, arguments)).Error.Code, -32602)
	}

	// Nor does an agent that a tool has started do it on the caller's behalf.
	commands := []string{
		"release approve task-goal --json --confirm " + schemas.ReleaseWord, "release land task-goal --json",
		"check add other --json -- sh -c :", "check remove test --json", `config set worktrees.setup '["sh"]' --json`,
	}
	script := ""
	for _, command := range commands {
		script += "coordinate-agents " + command + ` >> "$SCRATCH/answers"; `
	}
	h.createTask("task-errand", script+"report --no-changes; exit")
	h.do("task_dispatch", args{"taskId": "task-errand", "sessionWaitMs": patient})
	answers := h.Read(filepath.Join(h.Scratch, "answers"))
	if strings.Count(answers, string(schemas.CodeRoleForbidden)) != len(commands) {
		t.Errorf("the agent was told %s", answers)
	}
	apptest.Same(t, "the user's branch", h.Git("rev-parse", "HEAD"), head)
	apptest.Same(t, "the configuration", h.Read(".agent-bus/config.json"), config)
	h.Fails(schemas.CodeReleaseNotAuthorized, "release", "land", "task-goal")
}
