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

func classes(status api.GraphStatusResult) string {
	var list []string
	for _, r := range status.Recovery {
		list = append(list, fmt.Sprintf("%s:%s", r.SubtaskID, r.Classification))
	}
	return strings.Join(list, " ")
}

func TestARestartAdoptsTheLiveAndMarksTheDead(t *testing.T) {
	p := begin(t)
	live, dead := p.Gate("live"), p.Gate("dead")
	p.create("", gated("live"), sub("dead", "echo $ROUND >> draft; [ $ROUND = 1 ] && gate dead; report; exit"))
	p.wave("--session-wait-ms", "0")
	live.Reached()
	dead.Reached()
	session := p.session(p.subtask(p.status().Graph, "dead").SessionID)
	p.KillDaemon()
	p.Kill(*session.HostPID)
	defer dead.Open() // a gate is shut only while it is in use

	p.is("classes", classes(p.status()), "dead:interrupted live:running")
	recovered := p.mend("recover")
	p.is("states", []any{states(recovered.Graph), recovered.AutomaticRetry}, "[RUNNING dead:FAILED live:RUNNING false]")
	p.mentions("the reason", p.subtask(recovered.Graph, "dead").Reason, "interrupted")
	p.repeatIsIdle("recover")

	resumed := p.mend("resume")
	p.is("states", states(resumed.Graph), "RUNNING dead:READY live:RUNNING")
	p.is("live", p.outcome(resumed, "live").Action, api.ActionKeptSession)
	p.repeatIsIdle("resume")
	live.Open()
	p.is("draft", p.show(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit, "draft"), "1\n2")
	p.is("launches", p.launched(), "dead1 dead2 live1")
}

func TestRecoverTakesNoCommitForAReport(t *testing.T) {
	p := begin(t)
	p.create("", writes("a"), sub("b", commits+"[ $ROUND = 1 ] && put b b1 && exit; report; exit"), failsOnce("c"), writes("d", "c"), writes("e"))
	p.mend("stop", "e")
	p.wave()
	p.is("classes", classes(p.status()), "a:completed b:completed-unverified c:failed d:blocked e:stopped")
	p.is("states", states(p.mend("recover").Graph), "ERROR a:SUCCEEDED b:FAILED c:FAILED d:BLOCKED e:STOPPED")
	p.is("states", states(p.mend("resume", "b").Graph), "ERROR a:SUCCEEDED b:READY c:FAILED d:BLOCKED e:STOPPED")
	p.is("b's files", p.files(p.dispatch("b").ImplementationCommit), "README.md b")
}

func TestAnExhaustedQuotaKeepsTheEdits(t *testing.T) {
	p := begin(t)
	input := p.input("", sub("a", "echo $ROUND >> draft; [ $ROUND = 1 ] && echo 'You have hit your usage limit.' && exit 1; report; exit"))
	a := p.subtask(p.run(schemas.StopSubtaskFailed, "--input", input), "a")
	p.mentions("the failure", a.LastError.Message+a.LastError.Details, "usage limit")
	p.changesNothing(func() {
		facts := apptest.Get[api.RecoverInspectResult](p.Repo, "recover", "inspect", id)
		p.is("the facts", []any{facts.LastError.Code, facts.RecommendedRecovery.ResumeRequired}, "[AGENT_EXIT_NONZERO true]")
	})
	p.AddFake("other")
	p.amend("a", "--implementer", "other")
	p.mend("resume")
	again := p.dispatch("a")
	p.is("round 2", []any{again.Dispatch.Implementer, again.WorktreePath, p.show(again.ImplementationCommit, "draft")}, []any{"other", a.WorktreePath, "1\n2"})
}

func TestStoppingOneSubtaskSparesTheOthers(t *testing.T) {
	p := begin(t)
	a, b := p.Gate("a"), p.Gate("b")
	run := p.startRun("--input", p.input("", sub("a", "echo $ROUND >> draft; [ $ROUND = 1 ] && gate a; report; exit"), gated("b"), writes("c", "a")))
	a.Reached()
	b.Reached()
	stopped := p.mend("stop", "a", "--reason", "too slow", "--timeout-ms", "200")
	p.is("states", states(stopped.Graph), "RUNNING a:STOPPED b:RUNNING c:BLOCKED")
	p.is("a's reason", stopped.Graph.Subtasks[0].Reason, "too slow")
	p.is("a's session is live", p.session(stopped.Graph.Subtasks[0].SessionID).State.Live(), false)
	p.is("saved", p.show(schemas.Commit(p.outcome(stopped, "a").SavedRef), "draft"), 1)
	p.repeatIsIdle("stop", "a")
	a.Open()
	b.Open()
	p.ended(run, schemas.StopSubtaskStopped)
	p.mend("resume")
	p.is("draft", p.show(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit, "draft"), "1\n2")
}

func TestStopLeavesOtherGraphsAlone(t *testing.T) {
	p := begin(t)
	ours, theirs := p.Gate("a"), p.Gate("theirs")
	p.create("", gated("a"))
	other := p.startRun("--input", p.File(apptest.Graph(id+"0", sub("a", "gate theirs; echo > theirs; report; exit"))))
	p.start("a")
	ours.Reached()
	theirs.Reached()
	p.mend("stop")
	p.mend("cleanup")
	p.repeatIsIdle("stop")
	ours.Open()
	theirs.Open()
	p.is("their files", p.files(p.ended(other, schemas.StopReadyForReview).Integration.AggregateCommit), "README.md theirs")
}
