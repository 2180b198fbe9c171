//go:build unix

package graphs_test

import (
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestReviewIsOfTheExactCommit(t *testing.T) {
	p := begin(t)
	p.finish("", writes("a"))
	refused := func(code schemas.Code) {
		t.Helper()
		p.changesNothing(func() { p.refuses(code, "review", "--decision", "REVIEW_APPROVED") })
	}
	refused(schemas.CodeTaskStateConflict)
	tree := p.In(p.integrate().WorktreePath)
	p.refuses(schemas.CodeInvalidArgument, "review", "--decision", "FINE")
	p.refuses(schemas.CodeTaskNotFound, "review", "--decision", "CHANGES_REQUESTED", "--feedback", "No.", "--subtask", "b")

	tree.Write("note", "untracked\n")
	refused(schemas.CodeDirtyWorktree)
	extra := tree.Commit("note", "committed\n")
	refused(schemas.CodeStaleIntegration)
	commit := p.integrate().AggregateCommit
	p.is("files", p.files(commit), "README.md a.txt")
	p.mentions("refs that keep the extra commit", p.Git("for-each-ref", "--contains", extra), "refs/coordinate-agents/saved/")

	p.at("a").Commit("late", "x\n")
	refused(schemas.CodeStaleIntegration)
	p.at("a").Git("reset", "--hard", "HEAD^")

	approved := p.review(schemas.ReviewApproved)
	p.is("approved", []any{approved.Graph.State, approved.Review.AggregateCommit, approved.Graph.Next}, []any{"APPROVED", commit, ""})
	p.is("main", p.Git("rev-parse", "main"), approved.Graph.BaseCommit)
}

func TestApprovalIsFinal(t *testing.T) {
	p := begin(t)
	p.run(schemas.StopReadyForReview, "--input", p.input("", writes("a")))
	p.review(schemas.ReviewApproved)
	p.changesNothing(func() {
		p.refuses(schemas.CodeTaskStateConflict, "review", "--decision", "CHANGES_REQUESTED", "--feedback", "On second thought.")
		p.refuses(schemas.CodeTaskStateConflict, "amend", "a", "--spec", "More.")
		p.refuses(schemas.CodeTaskStateConflict, "dispatch", "a")
		for _, verb := range []string{"resume", "stop", "integrate"} {
			p.refuses(schemas.CodeTaskStateConflict, verb)
		}
	})
}

func TestReworkAfterChangesAreRequested(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		a := sub("a", "coordinate-agents brief --json > $SCRATCH/brief; echo a $ROUND > a.txt; report")
		first := p.run(schemas.StopReadyForReview, "--input", p.input(mode, a, sub("b", "cat a.txt > seen; report", "a"), stays("c", "b"), stays("d")))
		p.review(schemas.ChangesRequested, "--feedback", "Count to two.", "--subtask", "a")
		p.changesNothing(func() {
			p.advance(schemas.StopChangesRequested)
			p.run(schemas.StopChangesRequested, id)
		})

		want := "RUNNING a:READY b:SUCCEEDED c:SUCCEEDED d:SUCCEEDED"
		if mode == schemas.BaseDependencies {
			want = "RUNNING a:READY b:WAITING c:WAITING d:SUCCEEDED"
		}
		p.is("states", states(p.mend("resume").Graph), want)
		p.repeatIsIdle("resume")
		p.refuses(schemas.CodeStaleIntegration, "review", "--decision", "REVIEW_APPROVED")

		second := p.run(schemas.StopReadyForReview, id)
		commit, brief := second.Integration.AggregateCommit, p.keptBrief()
		p.is("the brief", []any{brief.Round, brief.Feedback, brief.StartCommit}, []any{2, "Count to two.", first.Subtasks[0].ImplementationCommit})
		p.is("a's session", second.Subtasks[0].SessionID, first.Subtasks[0].SessionID)
		p.is("a.txt", p.show(commit, "a.txt"), "a 2")
		if mode == schemas.BaseDependencies {
			p.is("rework", []any{p.launched(), p.show(commit, "seen")}, "[a1 a2 b1 b2 c1 c2 d1 a 2]")
		} else {
			p.is("rework", p.launched(), "a1 a2 b1 c1 d1")
		}
		p.is("reviews", len(p.review(schemas.ReviewApproved).Graph.ReviewHistory), 2)
		p.replayMatches()
	})
}

func TestADependentMayNeedNoChanges(t *testing.T) {
	p := begin(t)
	p.run(schemas.StopReadyForReview, "--input", p.input("", writes("a"), sub("b", "echo > b.txt; report || report --no-changes; exit", "a")))
	p.review(schemas.ChangesRequested, "--feedback", "Again.", "--subtask", "a")
	p.mend("cleanup")
	p.mend("resume")
	p.is("a.txt", p.show(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit, "a.txt"), "a 2")
	p.is("b's own files", graphCommand[api.DiffResult](p, "diff", "b").Files, []api.FileChange{{Path: "b.txt", Status: "added", Additions: 1}})
}

func TestAResolvedMergeSurvivesRework(t *testing.T) {
	p := begin(t)
	p.clash(schemas.BaseDependencies)
	p.resolve(schemas.IntegrationID, "AB")
	p.integrate("--continue")
	p.review(schemas.ChangesRequested, "--feedback", "Again.", "--subtask", "z")
	p.mend("resume")
	commit := p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit
	p.is("shared and z.txt", []string{p.show(commit, "shared"), p.show(commit, "z.txt")}, "[AB z 2]")
}

func TestReworkThatConflictsWithADependent(t *testing.T) {
	p := begin(t)
	p.run(schemas.StopReadyForReview, "--input", p.input("", sets("a", "shared", "A$ROUND"),
		sub("b", "[ $ROUND = 1 ] && echo B > shared; report || report --no-changes; exit", "a")))
	p.review(schemas.ChangesRequested, "--feedback", "Again.", "--subtask", "a")
	p.mend("resume")
	p.is("b's failure", p.subtask(p.run(schemas.StopSubtaskFailed, id), "b").LastError.Code, schemas.CodeIntegrationConflict)
	p.resolve("b", "A2B")
	p.mend("resume")
	p.is("shared", p.show(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit, "shared"), "A2B")
}
