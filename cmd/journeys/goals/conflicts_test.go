//go:build unix

package goals_test

import (
	"fmt"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func clashes(id schemas.SubtaskID) schemas.SubtaskSpec {
	return apptest.Sub(id, "echo $WORK > shared; echo $WORK > $WORK.txt; report")
}

// leavesMarkers reports the conflict as it finds it, and only then resolves it.
const leavesMarkers = "cat shared > $SCRATCH/found; ask markers done --commit-all; echo both > shared; report"

func wantMarkersRefused(r *apptest.Repo) {
	r.T.Helper()
	apptest.Contains(r.T, "what the resolver found", r.Read(r.Scratch+"/found"), "<<<<<<<", "\na\n", "\nb\n")
	apptest.Contains(r.T, "the refusal", r.Answer("markers").Message, "conflict markers", "shared")
}

func TestAnOverlapIsNoticedWhileBothAreAtWork(t *testing.T) {
	t.Parallel()
	r := planned(t,
		apptest.Sub("a", "echo a > README.md; git commit -qam Edit; gate a; report"),
		apptest.Sub("b", "echo b > README.md; echo b > b.txt; gate b; git checkout README.md; report"),
		stays("c"), apptest.Sub("d", "echo d > c.txt; gate d; report", "c"))
	gates := []*apptest.Gate{r.Gate("a"), r.Gate("b"), r.Gate("d")}
	r.Fails(schemas.CodeWaitTimeout, apptest.Goal("--yes", "--session-wait-ms", "0")...)
	for _, gate := range gates {
		gate.Reached()
	}
	r.Await(apptest.Is[schemas.OverlapNoticed])
	apptest.Same(t, "the overlaps", fmt.Sprint(r.GraphOf(goal).Overlaps), "[{[a b] [README.md]}]")
	for _, gate := range gates {
		gate.Open()
	}
	r.RunsTo(schemas.StopApproved, "run", goal)
	apptest.Same(t, "warnings on record", len(apptest.Recorded[schemas.OverlapNoticed](r)), 1)
}

func TestAResolvedIntegrationIsCheckedAndReviewed(t *testing.T) {
	t.Parallel()
	for _, mode := range schemas.BaseGraph.Values() {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			r := planned(t)
			r.AddFake("mender")
			r.Teach(resolver, leavesMarkers)
			r.AddCheck("test", "true")
			spec := apptest.Graph(goal, clashes("a"), clashes("b"), stays("c"))
			spec.BaseMode = mode
			conflict := r.StopsShort(schemas.StopIntegrationConflict, "run", "--input", r.File(spec), "--review", "agent")
			apptest.Contains(t, "the account", conflict.Message+conflict.Hint, "shared", "graph resolve")
			r.WantLaunches("a 1", "b 1", "c 1")

			resolved := apptest.Get[api.GraphResult](r, "graph", "resolve", goal, "--agent", "mender").Graph
			wantMarkersRefused(r)
			apptest.Same(t, "the resolver", resolved.Duties[0].Implementer, "mender")
			apptest.Same(t, "the state", resolved.State, schemas.GraphReviewing)
			apptest.Same(t, "the checks", resolved.Integration.Checks.State, schemas.ChecksPassed)
			apptest.Same(t, "the checked commit", resolved.Integration.Checks.Commit, resolved.Integration.AggregateCommit)
			r.Fails(schemas.CodeTaskStateConflict, "graph", "resolve", goal, "--agent", "mender")

			graph := r.RunsTo(schemas.StopApproved, "run", goal).Graph
			apptest.Same(t, "the work", integrated(r, graph, "shared", "a.txt", "b.txt", "c.txt"), "both\na\nb\nc 1")
			apptest.Contains(t, "the reviewer's brief", r.Brief(reviewer, 1), "resolved a conflict", "+both")
		})
	}
}

func TestAResolutionThatFailsTheChecksCannotBeApproved(t *testing.T) {
	t.Parallel()
	r := planned(t, clashes("a"), clashes("b"))
	r.AddCheck("test", "! grep BAD shared")
	r.Teach(resolver, "echo BAD > shared; report")
	r.StopsShort(schemas.StopIntegrationConflict, apptest.Goal("--yes")...)
	r.Fails(schemas.CodeCheckFailed, "graph", "resolve", goal, "--agent", "fake")
	r.Fails(schemas.CodeCheckFailed, "graph", "review", goal, "--decision", "REVIEW_APPROVED")
}

func TestAResolutionSurvivesRework(t *testing.T) {
	t.Parallel()
	const script = "echo $WORK > shared; echo $WORK $ROUND > $WORK.txt; report"
	r := planned(t, apptest.Sub("a", script), apptest.Sub("b", script), stays("c"))
	r.Teach(resolver, "echo both > shared; report")
	r.Teach(reviewer, "if [ $ROUND = 1 ]; then changes More.; else approve; exit; fi")
	r.StopsShort(schemas.StopIntegrationConflict, apptest.Goal("--yes")...)
	r.Do("graph", "resolve", goal, "--agent", "fake")
	graph := r.RunsTo(schemas.StopApproved, "run", goal).Graph
	apptest.Same(t, "the work", integrated(r, graph, "shared", "a.txt", "b.txt", "c.txt"), "both\na 2\nb 2\nc 2")
}

func TestAResolutionByHandIsCheckedToo(t *testing.T) {
	t.Parallel()
	r := planned(t, clashes("a"), clashes("b"))
	r.AddCheck("test", "! grep BAD shared")
	r.StopsShort(schemas.StopIntegrationConflict, apptest.Goal("--yes")...)
	tree := r.In(r.GraphOf(goal).Integration.WorktreePath)
	tree.Write("shared", "BAD\n")
	tree.Git("add", "shared")
	r.Fails(schemas.CodeCheckFailed, "graph", "integrate", goal, "--continue")
	tree.Commit("shared", "good\n")
	r.Do("graph", "integrate", goal, "--continue")
	apptest.Same(t, "the work", integrated(r, r.RunsTo(schemas.StopApproved, "run", goal).Graph, "shared"), "good")
}

func TestAResolverMayKeepOneSideOrADeletion(t *testing.T) {
	t.Parallel()
	for _, mode := range schemas.BaseGraph.Values() {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			r := planned(t)
			r.Teach(resolver, "rm README.md; report")
			spec := apptest.Graph(goal, apptest.Sub("a", "rm README.md; report"), apptest.Sub("b", "echo b > README.md; report"), stays("c"))
			spec.BaseMode = mode
			r.StopsShort(schemas.StopIntegrationConflict, "run", "--input", r.File(spec))
			graph := apptest.Get[api.GraphResult](r, "graph", "resolve", goal, "--agent", "fake", "--session-wait-ms", "60000").Graph
			apptest.Same(t, "the files", r.Git("ls-tree", "--name-only", string(graph.Integration.AggregateCommit)), "c.txt")
		})
	}
}

func TestAResolverThatCrashesLeavesTheConflictForAnother(t *testing.T) {
	t.Parallel()
	r := planned(t, clashes("a"), clashes("b"), clashes("c"))
	r.Teach(resolver, "echo round $ROUND > shared; [ $ROUND = 1 ] && exit 3; report")
	r.StopsShort(schemas.StopIntegrationConflict, apptest.Goal("--yes")...)
	r.Fails(schemas.CodeAgentExitNonzero, "graph", "resolve", goal, "--agent", "fake")
	r.StopsShort(schemas.StopIntegrationConflict, "run", goal)
	// The third subtask conflicts with the first resolution.
	r.Fails(schemas.CodeIntegrationConflict, "graph", "resolve", goal, "--agent", "fake")
	r.Do("graph", "resolve", goal, "--agent", "fake")
	apptest.Same(t, "the work", integrated(r, r.RunsTo(schemas.StopApproved, "run", goal).Graph, "shared", "c.txt"), "round 3\nc")
}

func TestASubtaskStartsFromTheResolutionOfItsDependencies(t *testing.T) {
	t.Parallel()
	r := planned(t, clashes("a"), clashes("b"), apptest.Sub("c", "cat shared a.txt b.txt > c.txt; report", "a", "b"))
	r.Teach(resolver, leavesMarkers)
	r.StopsShort(schemas.StopSubtaskFailed, apptest.Goal("--yes")...)
	apptest.Same(t, "the cause", r.SubtaskOf(goal, "c").LastError.Code, schemas.CodeIntegrationConflict)
	r.Do("graph", "resolve", goal, "c", "--agent", "fake")
	wantMarkersRefused(r)
	graph := r.RunsTo(schemas.StopApproved, "run", goal).Graph
	apptest.Same(t, "the work", integrated(r, graph, "shared", "c.txt"), "both\nboth\na\nb")
	r.WantLaunches("__planner__ 1", "a 1", "b 1", "__resolver__ 1", "c 1", "__reviewer__ 1")
}
