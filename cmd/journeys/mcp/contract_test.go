//go:build unix

package mcp_test

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// contract gives the fields that Task Graph v1 requires at each path of an object. [] is every item of a list.
type contract map[string]string

var recordContract = contract{
	"":           "schemaVersion kind id parentTaskId parentTask state status reason evidence maxConcurrency createdAt updatedAt subtasks frontier",
	"parentTask": "id title planner reviewer state status reason evidence createdAt updatedAt",
	"subtasks[]": "id subtaskId parentTaskId implementer spec dependsOn state status reason evidence createdAt updatedAt",
	"frontier":   "ready waiting blocked running succeeded failed stopped eligible capacityLimited maxConcurrency runningCount availableSlots reasons",
}

var planContract = contract{
	"":                     "schemaVersion deterministic sideEffects maxConcurrency runningCount availableSlots eligible capacityLimited conflictDeferred conflicts wave decisions intentCoverage preflight",
	"wave":                 "schemaVersion deterministic intentCoverageAvailable selected conflictDeferred capacityLimited conflicts reasons",
	"decisions[]":          "subtaskId implementer state decision reason dependencies agent",
	"decisions[].agent":    "id registered adapter adapterContractVersion adapterCapabilities command commandSource argsSource",
	"intentCoverage":       "available schemaVersion scopePolicy subtasks",
	"preflight":            "schemaVersion deterministic sideEffects scopePolicy concurrentWriteSafety estimates risks boundaries",
	"preflight.estimates":  "basis selectedSubtaskCount worktreeCount branchCount busMessageCount sessionCount processCount",
	"preflight.risks[]":    "code severity affectedSubtasks message",
	"preflight.boundaries": "changesDependencies dispatchesAgents authorizesReview authorizesRelease requiresExplicitGraphRun releaseApproval",
}

var resultContracts = map[string]contract{
	"run": {
		"":           "ok command root graphId parentTaskId baseCommit selected initialPlan outcomes summary graph frontier",
		"summary":    "selected succeeded running failed",
		"outcomes[]": "ok subtaskId state evidence",
	},
	"advance": {
		"":           "ok command root graphId parentTaskId maxWaves wavesExecuted waves finalPlan stop graph frontier boundaries",
		"waves[]":    "waveNumber plan selected outcomes summary",
		"stop":       "code reason waveNumber subtaskIds",
		"boundaries": "automaticRetry recursiveDispatch mutatesDependencies integrates reviews authorizesRelease",
	},
	"integrate": {
		"":            "ok command root graphId parentTaskId baseCommit sources integration graph",
		"sources[]":   "order subtaskId implementer branch ref commit refCommit",
		"integration": "schemaVersion kind parentTaskId state status baseCommit worktreePath branch ref sourceRefs appliedRefs createdAt updatedAt",
	},
	"review": {
		"":       "ok command root graphId parentTaskId decision review integration graph",
		"review": "schemaVersion kind decision reviewer feedback integrationCommit decidedAt",
	},
	"recover": {
		"":           "ok command root graphId parentTaskId graph outcomes",
		"recovery[]": "root parentTaskId subtaskId implementer state classification recoverable completionEvidence worktree session sessionOwned sessionHealthy",
	},
	"cleanup": {
		"":          "ok command root graphId parentTaskId graph outcomes",
		"cleanup[]": "subtaskId worktree session status",
	},
}

// valuesAt follows a path through JSON that was decoded without our types.
func valuesAt(top any, path string) []any {
	values := []any{top}
	for _, step := range strings.FieldsFunc(path, func(c rune) bool { return c == '.' }) {
		name, isList := strings.CutSuffix(step, "[]")
		var next []any
		for _, value := range values {
			object, _ := value.(map[string]any)
			if isList {
				items, _ := object[name].([]any)
				next = append(next, items...)
			} else {
				next = append(next, object[name])
			}
		}
		values = next
	}
	return values
}

// check requires at least one object at each path, so that no line of the contract goes untried.
func (c contract) check(t *testing.T, what string, top any) {
	t.Helper()
	for path, fields := range c {
		values := valuesAt(top, path)
		if len(values) == 0 {
			t.Errorf("%s has nothing at %q", what, path)
		}
		for _, value := range values {
			object, _ := value.(map[string]any)
			for field := range strings.FieldsSeq(fields) {
				if _, found := object[field]; !found {
					t.Errorf("%s lacks %s at %q", what, field, path)
				}
			}
		}
	}
}

// graphDoor runs "graph VERB" on task-graph, with at most one argument, given as a flag and as a tool takes it.
type graphDoor func(verb, flag string, arguments args) apptest.Result

func TestGraphResultsKeepTheirContractsOnTheCommandLine(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	checkContracts(t, r, func(verb, flag string, _ args) apptest.Result {
		return r.Run(strings.Fields("graph " + verb + " task-graph --json " + flag)...)
	})
}

func TestGraphResultsKeepTheirContractsAsTools(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	h := serve(r)
	checkContracts(t, r, func(verb, _ string, arguments args) apptest.Result {
		arguments["taskId"] = "task-graph"
		return h.call("task_graph_"+verb, arguments)
	})
}

func checkContracts(t *testing.T, r *apptest.Repo, door graphDoor) {
	// b waits for a's paths, and c for a's work, which it will not see. That is a risk until c has run.
	graph := apptest.Graph("task-graph", apptest.Writes("a"), apptest.Writes("b"), apptest.Writes("c", "a"), apptest.Writes("d", "c"))
	intents := schemas.IntentMap{SchemaVersion: 1, ParentTaskID: "task-graph", Subtasks: []schemas.SubtaskIntent{
		{ID: "a", WriteIntent: []string{"a.txt"}}, {ID: "b", WriteIntent: []string{"[ab].txt"}},
		{ID: "c", WriteIntent: []string{"c.txt"}}, {ID: "d", WriteIntent: []string{"d.txt"}},
	}}
	r.Do("graph", "create", "--input", r.File(graph), "--intent-map", r.File(intents))
	base := r.Git("rev-parse", "HEAD")

	var result map[string]any
	text := func(path string) string { return strings.Trim(fmt.Sprint(valuesAt(result, path)), "[]") }
	want := func(value string, paths ...string) {
		t.Helper()
		for _, path := range paths {
			apptest.Same(t, text("command")+": "+path, text(path), value)
		}
	}
	ask := func(verb, contractName, flag string, arguments args) {
		t.Helper()
		result = nil
		r.Must(schemas.Unmarshal([]byte(door(verb, flag, arguments).Stdout), &result))
		if result["ok"] != true {
			t.Fatalf("%s: %v", verb, result)
		}
		want("task-graph", "graphId", "parentTaskId")
		resultContracts[contractName].check(t, verb, result)
		if verb != "plan" {
			recordContract.check(t, verb+"'s graph", result["graph"])
			want(text("graph.state"), "graph.status", "graph.parentTask.state", "graph.parentTask.status")
		}
	}

	ask("plan", "", "", args{})
	planContract.check(t, "the plan", result["plan"])
	want("1", "plan.schemaVersion", "plan.wave.schemaVersion", "plan.preflight.estimates.worktreeCount", "plan.eligible[].agent.adapterContractVersion")
	want("a", "plan.wave.selected", "plan.conflicts[].otherSubtaskId")
	want("b", "plan.wave.conflictDeferred", "plan.wave.conflicts[].subtaskId")
	want("true", "plan.wave.intentCoverageAvailable", "plan.eligible[].agent.registered", "plan.preflight.boundaries.requiresExplicitGraphRun")
	want("c d b", "plan.preflight.risks[].affectedSubtasks[]")

	ask("run", "run", "", args{})
	planContract.check(t, "run's plan", result["initialPlan"])
	want(base, "baseCommit")

	ask("advance", "advance", "--max-waves=1", args{"maxWaves": 1})
	planContract.check(t, "advance's wave", valuesAt(result, "waves[].plan")[0])
	planContract.check(t, "advance's last plan", result["finalPlan"])
	want("1", "maxWaves")
	want("b c", "waves[].selected", "waves[].plan.wave.selected")

	for _, verb := range []string{"recover", "stop", "resume"} {
		ask(verb, "recover", "", args{})
		want(text("graph.subtasks[].state"), "recovery[].state")
		want(text("graph.subtasks[].implementationCommit"), "recovery[].completionEvidence.relatedCommit")
		want(text("graph.subtasks[].sessionId"), "recovery[].session.id")
		want("true true true false", "recovery[].sessionOwned")
	}
	want(strings.TrimSpace(strings.Repeat(r.Root+" ", 4)), "recovery[].root")

	ask("run", "run", "", args{})
	ask("integrate", "integrate", "", args{})
	want("1 2 3 4", "sources[].order")
	want("a b c d", "sources[].subtaskId", "integration.appliedRefs[].subtaskId")
	want(text("graph.subtasks[].implementationCommit"), "sources[].commit", "sources[].refCommit")
	want("SUCCEEDED", "integration.state", "integration.status")
	want("task-graph-integration", "integration.kind")
	for _, source := range valuesAt(result, "sources[]") {
		ref := fmt.Sprint(valuesAt(source, "ref")[0])
		apptest.Same(t, ref, r.Git("rev-parse", ref), fmt.Sprint(valuesAt(source, "commit")[0]))
	}
	integrated := r.Git("rev-parse", text("integration.ref"))

	ask("review", "review", "--decision=REVIEW_APPROVED", args{"decision": "REVIEW_APPROVED"})
	want("REVIEW_APPROVED", "decision", "review.decision")
	want(integrated, "review.integrationCommit", "integration.aggregateCommit")
	want("task-graph-review", "review.kind")
	want("fake", "review.reviewer")

	ask("cleanup", "cleanup", "", args{})
	want("a b c d __integration__", "cleanup[].subtaskId")
	want("CLEANED CLEANED CLEANED CLEANED CLEANED", "cleanup[].status")
	want("false false false false false", "cleanup[].worktree.exists")
}
