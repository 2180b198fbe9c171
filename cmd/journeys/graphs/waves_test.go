//go:build unix

package graphs_test

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestDispatchWorksInTheSubtasksOwnPlace(t *testing.T) {
	p := begin(t)
	base := p.Git("rev-parse", "HEAD")
	p.create("", writes("a"), writes("b", "a"))
	p.Commit("later.txt", "the user goes on\n")
	p.changesNothing(func() {
		p.mentions("the refusal", p.refuses(schemas.CodeTaskStateConflict, "dispatch", "b").Message, "WAITING")
		p.refuses(schemas.CodeTaskNotFound, "dispatch", "c")
		p.refuses(schemas.CodeInvalidArgument, "dispatch")
		p.refuses(schemas.CodeInvalidArgument, "dispatch", "a", "--spec", " ")
		p.fails(schemas.CodeTaskNotFound, "graph", "dispatch", "task-other", "a")
	})

	a := p.dispatch("--subtask", "a", "--spec", "RUN: echo replaced > other.txt; report; exit")
	p.is("a", []any{a.State, a.WorktreePath, a.Branch}, []any{"SUCCEEDED", p.worktree("a"), branch("a")})
	p.is("a's commit", a.ImplementationCommit, p.Git("rev-parse", branch("a")))
	p.is("a's files", p.files(a.ImplementationCommit), "README.md other.txt")
	p.refuses(schemas.CodeTaskStateConflict, "dispatch", "a")

	b := p.dispatch("b")
	p.is("b's parent", p.Git("rev-parse", string(b.ImplementationCommit)+"^"), base)
}

func TestRacingDispatchesStartOneAgent(t *testing.T) {
	p := begin(t)
	gate := p.Gate("a")
	p.create("", gated("a"))
	var racers []*apptest.Process
	for range 3 {
		racers = append(racers, p.Start("graph", "dispatch", id, "a", "--session-wait-ms", "0"), p.Start("graph", "run", id, "--session-wait-ms", "0"))
	}
	for _, racer := range racers {
		racer.Wait()
	}
	gate.Open()
	p.is("states", states(p.wait()), "RUNNING a:SUCCEEDED")
	p.is("launches", p.launched(), "a1")
}

func TestCapacityHolds(t *testing.T) {
	p := begin(t)
	a, b := p.Gate("a"), p.Gate("b")
	graph := apptest.Graph(id, writes("c"), gated("b"), gated("a"))
	graph.MaxConcurrency = 2
	p.Do("graph", "create", "--input", p.File(graph))
	p.is("the plan", decisions(p.plan()), "a:ELIGIBLE b:ELIGIBLE c:CAPACITY_LIMITED")

	wave := p.wave("--session-wait-ms", "1")
	p.is("summary", wave.Summary, api.WaveSummary{Selected: 2, Running: 2})
	p.is("capacity", wave.Frontier.Capacity, api.Capacity{MaxConcurrency: 2, RunningCount: 2})
	p.changesNothing(func() {
		p.refuses(schemas.CodeTaskStateConflict, "dispatch", "c")
		p.refuses(schemas.CodeTaskAlreadyRunning, "dispatch", "a")
		p.refuses(schemas.CodeWaitTimeout, "wait", "--timeout", "10ms")
		p.is("a wave with no slot", p.wave().Selected, "[]")
		p.is("still running", p.advance(schemas.StopSubtasksRunning).Stop.SubtaskIDs, "[a b]")
	})
	a.Open()
	b.Open()
	p.is("states", states(p.wait()), "RUNNING a:SUCCEEDED b:SUCCEEDED c:READY")
}

func decisions(plan api.Plan) string {
	var list []string
	for _, d := range plan.Decisions {
		list = append(list, fmt.Sprintf("%s:%s", d.SubtaskID, d.Decision))
	}
	return strings.Join(list, " ")
}

func TestAWaveReportsEachOutcome(t *testing.T) {
	p := begin(t)
	p.create("", writes("a"), sub("b", "echo out of luck; exit 3"), sub("c", "exit 0"),
		sub("d", "coordinate-agents fail --reason 'too hard'"), writes("e", "a"), writes("f", "b"), writes("g", "f"))
	wave := p.wave()
	p.is("summary", wave.Summary, api.WaveSummary{Selected: 4, Succeeded: 1, Failed: 3})
	p.is("states", states(wave.Graph), "ERROR a:SUCCEEDED b:FAILED c:FAILED d:FAILED e:READY f:BLOCKED g:BLOCKED")
	for i, code := range []schemas.Code{schemas.CodeAgentExitNonzero, schemas.CodeAgentNoReport, schemas.CodeAgentGaveUp} {
		if outcome := wave.Outcomes[i+1]; outcome.OK || outcome.Error == nil || outcome.Error.Code != code {
			t.Fatalf("want %s, got %+v", code, outcome)
		}
	}
	p.mentions("b's last output", wave.Outcomes[1].Error.Details, "out of luck")
	p.mentions("f's reason", wave.Frontier.Reasons["f"], "b")
	p.is("the next wave", p.wave().Selected, "[e]")
}

func TestAdvanceStopsAtItsLimitAndAtTheEnd(t *testing.T) {
	p := begin(t)
	p.create("", writes("a"), writes("b", "a"), writes("c", "b"))
	for _, waves := range []string{"0", "33", "many"} {
		p.refuses(schemas.CodeInvalidArgument, "advance", "--max-waves", waves)
	}
	p.is("waves", p.advance(schemas.StopMaxWaves, "--max-waves", "1").WavesExecuted, 1)
	rest := p.advance(schemas.StopCompleted, "--max-waves", "2")
	p.is("waves", []any{rest.WavesExecuted, rest.Waves[0].Selected, rest.Waves[1].Selected, rest.Waves[1].WaveNumber}, "[2 [b] [c] 2]")
	p.is("integration", rest.Graph.Integration, nil)
	p.changesNothing(func() { p.advance(schemas.StopCompleted) })
}

func TestAdvanceNeverRetriesOrResumes(t *testing.T) {
	p := begin(t)
	p.create("", failsOnce("a"), writes("b", "a"))
	failed := p.advance(schemas.StopWaveFailed).Stop
	p.is("stop", []any{failed.WaveNumber, failed.SubtaskIDs}, "[1 [a]]")
	p.changesNothing(func() { p.advance(schemas.StopSubtaskFailed) })
	p.mend("resume")
	p.mend("stop", "a")
	p.changesNothing(func() { p.advance(schemas.StopSubtaskStopped) })
	p.mend("stop")
	p.changesNothing(func() { p.advance(schemas.StopGraphStopped) })
	p.is("launches", p.launched(), "a1")
}

func TestAdvanceLeavesWorkRunningWhenItsWatchEnds(t *testing.T) {
	p := begin(t)
	gate := p.Gate("a")
	p.create("", gated("a"), writes("b", "a"))
	p.advance(schemas.StopSubtasksRunning, "--max-waves", "5", "--session-wait-ms", "1")
	gate.Open()
	p.is("states", states(p.wait()), "RUNNING a:SUCCEEDED b:READY")
}

func TestDiffShowsASubtasksOwnWorkAndTheWhole(t *testing.T) {
	p := begin(t)
	p.create(schemas.BaseDependencies, writes("a"), sub("b", "mv README.md 'read me.md'; rm a.txt; report; exit", "a"))
	p.refuses(schemas.CodeTaskStateConflict, "diff")
	p.run(schemas.StopReadyForReview, id)
	diff := func(args ...string) api.DiffResult { return graphCommand[api.DiffResult](p, "diff", args...) }
	p.mentions("a's patch", diff("a").Patch, "+a 1")
	renamed := api.FileChange{Path: "read me.md", Status: "renamed", OldPath: "README.md"}
	p.is("b's files", diff("b").Files, []api.FileChange{{Path: "a.txt", Status: "deleted", Deletions: 1}, renamed})
	p.is("all files", diff().Files, []api.FileChange{renamed})
	p.is("task diff", apptest.Get[api.DiffResult](p.Repo, "task", "diff", id), diff())
}

func TestListsAndPastViews(t *testing.T) {
	p := begin(t)
	p.create("", writes("a"))
	created := fmt.Sprint(len(p.Events()))
	then := p.Run("graph", "inspect", id, "--json").Stdout
	p.Do("graph", "create", "--input", p.File(apptest.Graph("task-second", writes("a"))))
	p.run(schemas.StopReadyForReview, id)
	list := func(args ...string) (text string) {
		result := apptest.Get[api.GraphListResult](p.Repo, append([]string{"graph", "list"}, args...)...)
		for _, graph := range result.Graphs {
			text += fmt.Sprintf("%s:%s ", graph.ID, graph.State)
		}
		return text + fmt.Sprint("of ", result.Total)
	}
	p.is("first page", list("--limit", "1"), "task-graph:REVIEWING of 2")
	p.is("second page", list("--limit", "1", "--after", id), "task-second:CREATED of 2")
	p.is("by status", list("--status", "CREATED"), "task-second:CREATED of 1")
	p.is("as it was", list("--at", created), "task-graph:CREATED of 1")
	p.is("inspect as it was", p.Run("graph", "inspect", id, "--at", created, "--json").Stdout, then)
	p.is("status as it was", states(p.status("--at", created).Graph), "CREATED a:READY")
	p.is("task status", states(apptest.Get[api.GraphResult](p.Repo, "task", "status", id).Graph), "REVIEWING a:SUCCEEDED")
	p.fails(schemas.CodeTaskNotFound, "graph", "status", "task-second", "--at", created)
	p.fails(schemas.CodeInvalidArgument, "graph", "list", "--status", "FINE")
	p.refuses(schemas.CodeInvalidArgument, "status", "--at", "99999")
}

func TestARepeatedRequestStartsNoSecondWave(t *testing.T) {
	p := begin(t)
	p.create("", writes("a"), writes("b", "a"))
	first := p.wave("--request-id", "one")
	p.Do("daemon", "stop")
	p.changesNothing(func() {
		again := p.wave("--request-id", "one")
		p.is("the repeat", []any{again.Selected, again.Summary, decisions(again.InitialPlan)}, []any{first.Selected, first.Summary, decisions(first.InitialPlan)})
	})
}

func TestAdvanceOutlivesItsClient(t *testing.T) {
	p := begin(t)
	gate := p.Gate("a")
	p.create("", gated("a"), writes("b", "a"))
	client := p.Start("graph", "advance", id, "--max-waves", "2")
	gate.Reached()
	p.Kill(client.Cmd.Process.Pid)
	gate.Open()
	p.awaitDone("b")
	p.is("launches", p.launched(), "a1 b1")
}
