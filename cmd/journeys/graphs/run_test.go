//go:build unix

package graphs_test

import (
	"os"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestRunHasNoWaveBarrier(t *testing.T) {
	p := begin(t)
	slow, next := p.Gate("slow"), p.Gate("next")
	run := p.startRun("--input", p.input("", gated("slow"), writes("quick"), gated("next", "quick")))
	next.Reached()
	p.is("states", states(p.status().Graph), "RUNNING next:RUNNING quick:SUCCEEDED slow:RUNNING")
	next.Open()
	slow.Open()
	graph := p.ended(run, schemas.StopReadyForReview)
	p.is("files", p.files(graph.Integration.AggregateCommit), "README.md next.txt quick.txt slow.txt")
	p.is("base mode", graph.BaseMode, schemas.BaseDependencies)
	p.changesNothing(func() { p.run(schemas.StopReadyForReview, id) })
	p.review(schemas.ReviewApproved)
	p.run(schemas.StopApproved, id)
	p.replayMatches()
}

func TestAFailureBlocksOnlyItsDependents(t *testing.T) {
	p := begin(t)
	graph := apptest.Graph(id, failsOnce("a"), writes("b", "a"), writes("c"), writes("d", "c"))
	graph.MaxConcurrency = 1
	p.is("states", states(p.run(schemas.StopSubtaskFailed, "--input", p.File(graph))), "ERROR a:FAILED b:BLOCKED c:SUCCEEDED d:SUCCEEDED")
	p.changesNothing(func() { p.run(schemas.StopSubtaskFailed, id) })
	p.mend("resume")
	p.run(schemas.StopReadyForReview, id)
	p.is("launches", p.launched(), "a1 a2 b1 c1 d1")
}

func TestRunRefusesBeforeItCreates(t *testing.T) {
	p := begin(t)
	input := p.input("", writes("a"))
	p.Must(os.Remove(p.Bin + "/fake-agent"))
	p.changesNothing(func() {
		p.fails(schemas.CodeExecutableNotFound, "run", "--input", input)
		p.fails(schemas.CodeTaskNotFound, "run", "task-other")
		p.fails(schemas.CodeInvalidArgument, "run", id, "--input", input)
		p.is("an unknown flag", p.Run("run", "--inptu", input).Code, 2)
	})
}

func TestAKilledClientStopsNothing(t *testing.T) {
	p := begin(t)
	a, b := p.Gate("a"), p.Gate("b")
	first := p.startRun("--input", p.input("", gated("a"), gated("b", "a")))
	a.Reached()
	p.Kill(first.Cmd.Process.Pid)
	a.Open()
	b.Reached()
	p.run(schemas.StopSubtasksRunning, id, "--session-wait-ms", "1")
	second, third := p.startRun(id), p.startRun(id)
	b.Open()
	p.ended(second, schemas.StopReadyForReview)
	p.ended(third, schemas.StopReadyForReview)
	p.is("launches", p.launched(), "a1 b1")
}

func TestAgentsOutliveTheDaemonAndNothingNewStarts(t *testing.T) {
	p := begin(t)
	a, b := p.Gate("a"), p.Gate("b")
	run := p.startRun("--input", p.input("", gated("a"), gated("b"), writes("c", "a", "b")))
	a.Reached()
	b.Reached()
	p.Kill(run.Cmd.Process.Pid)
	p.KillDaemon()
	a.Open()
	b.Open()

	graph := p.wait()
	p.is("states", states(graph), "RUNNING a:SUCCEEDED b:SUCCEEDED c:READY")
	p.is("next", graph.Next, "coordinate-agents run "+id)
	p.mentions("the reason", graph.Reason, "rejoin")
	p.is("launches", p.launched(), "a1 b1")
	p.run(schemas.StopReadyForReview, id)
	p.is("launches", p.launched(), "a1 b1 c1")
	p.replayMatches()
}

func TestAnAttachedRunRejoinsANewDaemon(t *testing.T) {
	p := begin(t)
	a, b := p.Gate("a"), p.Gate("b")
	run := p.startRun("--input", p.input("", gated("a"), gated("b", "a"), writes("c", "b")))
	for _, gate := range []*apptest.Gate{a, b} {
		gate.Reached()
		p.KillDaemon()
		gate.Open()
	}
	p.ended(run, schemas.StopReadyForReview)
	p.is("launches", p.launched(), "a1 b1 c1")
}

func TestStopEndsARun(t *testing.T) {
	p := begin(t)
	gate := p.Gate("a")
	run := p.startRun("--input", p.input("", gated("a"), writes("b", "a")))
	gate.Reached()
	p.mend("stop", "--reason", "wrong plan")
	graph := p.ended(run, schemas.StopGraphStopped)
	gate.Open()
	p.is("states", states(graph), "STOPPED a:STOPPED b:STOPPED")
	p.mentions("the reason", graph.Reason, "wrong plan")
	p.is("a's branch", p.Git("rev-parse", branch("a")), graph.BaseCommit)
}

func TestTheUsersCheckoutIsUntouched(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		unchanged := p.dirtyCheckout()
		graph := p.run(schemas.StopReadyForReview, "--input", p.input(mode, writes("a"), sets("b", "README.md", "theirs", "a")))
		p.is("files", p.files(graph.Integration.AggregateCommit), "README.md a.txt")
		p.review(schemas.ReviewApproved)
		p.mend("cleanup")
		unchanged()
	})
}

func TestSpecsReachAgentsAsText(t *testing.T) {
	t.Parallel()
	p := project{apptest.Named(t, "甲 app")}
	odd := writes("a")
	odd.Spec = "- $$ $& {root} {prompt} `x` \x1b[2J\nRUN: coordinate-agents brief --json > $SCRATCH/brief; echo > a.txt; report; exit"
	p.run(schemas.StopReadyForReview, "--input", p.input("", odd))
	p.is("the spec", p.keptBrief().Spec, odd.Spec)
}

// keptBrief reads what an agent saved with "brief --json > $SCRATCH/brief".
func (p project) keptBrief() api.Brief {
	p.T.Helper()
	var result struct {
		Brief api.Brief `json:"brief"`
	}
	p.Must(schemas.Unmarshal([]byte(p.Read(p.Scratch+"/brief")), &result))
	return result.Brief
}

func TestWaitLastsAsLongAsARun(t *testing.T) {
	p := begin(t)
	p.run(schemas.StopSubtasksRunning, "--session-wait-ms", "0", "--input", p.input("", writes("a"), writes("b", "a")))
	p.is("states", states(p.wait()), "REVIEWING a:SUCCEEDED b:SUCCEEDED")
}
