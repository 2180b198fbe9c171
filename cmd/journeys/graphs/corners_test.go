//go:build unix

package graphs_test

import (
	"os"
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestDroppedWorkIsNeverIntegratedUnsaid(t *testing.T) {
	p := begin(t)
	p.finish(schemas.BaseDependencies, writes("a"), writes("b", "a"))
	if amended := p.Run("graph", "amend", id, "--input", p.input("", writes("b"))); amended.Code != 0 {
		p.mentions("the refusal", amended.Stderr, "a", "b")
		return
	}
	p.is("files", p.files(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit), "README.md b.txt")
}

func TestAnUnrelatedCommitIsNoResolution(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		tree := p.clash(mode)
		tree.Git(operation(mode), "--abort")
		tree.Commit("README.md", "a typo mended in passing\n")
		p.conflictsAt("b", "--continue")
		p.resolve(schemas.IntegrationID, "AB")
		p.continuesTo("AB")
	})
}

func TestASubtaskAddedToAStoppedGraphHasAWayOn(t *testing.T) {
	p := begin(t)
	p.create("", writes("a"))
	p.mend("stop")
	p.is("state", p.follow(p.amend("b", "--add", "--implementer", "fake", "--spec", writes("b").Spec).Subtasks[1].Next).State, schemas.GraphCreated)
}

func TestResumingOneSubtaskAtATimeKeepsTheFeedback(t *testing.T) {
	p := begin(t)
	b := sub("b", "coordinate-agents brief --json > $SCRATCH/brief; echo $ROUND > b.txt; report; exit", "a")
	p.run(schemas.StopReadyForReview, "--input", p.input("", writes("a"), b))
	p.review(schemas.ChangesRequested, "--feedback", "Both need tests.", "--subtask", "a", "--subtask", "b")
	p.mend("resume", "a")
	p.mend("resume", "b")
	p.run(schemas.StopReadyForReview, id)
	p.mentions("b's feedback", p.keptBrief().Feedback, "Both need tests.")
}

func TestWorktreesInsideTheCheckoutStayOutOfItsStatus(t *testing.T) {
	p := begin(t)
	p.Do("config", "set", "worktrees.dir", "build/trees")
	p.run(schemas.StopReadyForReview, "--input", p.input("", writes("a")))
	p.is("status", p.Git("status", "--porcelain"), "")
}

func TestNoAgentStartsOnCommittedMarkers(t *testing.T) {
	p := begin(t)
	p.clashingDependencies()
	p.at("c").Git("commit", "--all", "--no-edit")
	p.mend("resume")
	p.is("c's failure", p.subtask(p.run(schemas.StopSubtaskFailed, id), "c").LastError.Code, schemas.CodeIntegrationConflict)
}

func TestARefusedCleanupRepeatedChangesNothing(t *testing.T) {
	p := begin(t)
	p.finish("", writes("a"))
	p.Must(os.Remove(p.at("a").Path(".git")))
	p.is("action", p.outcome(p.mend("cleanup"), "a").Action, api.ActionRefused)
	p.repeatIsIdle("cleanup")
}
