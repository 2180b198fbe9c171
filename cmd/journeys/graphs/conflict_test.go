//go:build unix

package graphs_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// clash leaves an integration stopped at b, which has a commit on either side of
// the one that conflicts. It returns the integration's worktree.
func (p project) clash(mode schemas.BaseMode, more ...schemas.SubtaskSpec) *apptest.Repo {
	p.T.Helper()
	b := sub("b", commits+"put before b1; put shared B; put after b3; report; exit")
	p.finish(mode, append(more, sets("a", "shared", "A"), b, writes("z"))...)
	p.conflictsAt("b")
	return p.at(schemas.IntegrationID)
}

func (p project) conflictsAt(name schemas.SubtaskID, args ...string) {
	p.T.Helper()
	p.mentions("the hint", p.refuses(schemas.CodeIntegrationConflict, "integrate", args...).Hint, "--continue")
	integration := p.status().Graph.Integration
	p.is("the conflict", []any{integration.State, integration.Conflict.SubtaskID, integration.Conflict.Paths}, []any{"FAILED", name, "[shared]"})
}

func (p project) continuesTo(shared string) {
	p.T.Helper()
	commit := p.integrate("--continue").AggregateCommit
	p.is("the result", []any{p.files(commit), p.show(commit, "shared")}, []any{"README.md after before shared z.txt", shared})
	p.is("approved", p.review(schemas.ReviewApproved).Review.AggregateCommit, commit)
	p.replayMatches()
}

func operation(mode schemas.BaseMode) string {
	if mode == schemas.BaseGraph {
		return "cherry-pick"
	}
	return "merge"
}

func TestContinueWaitsForARealResolution(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		tree := p.clash(mode)
		p.changesNothing(func() {
			p.advance(schemas.StopIntegrationConflict)
			p.run(schemas.StopIntegrationConflict, id)
			p.refuses(schemas.CodeTaskStateConflict, "review", "--decision", "REVIEW_APPROVED")
			p.conflictsAt("b", "--continue")
			tree.Git("add", "shared")
			p.conflictsAt("b", "--continue")
			p.resolve(schemas.IntegrationID, "AB")
			p.conflictsAt("b")
			tree.Write("shared", "AB, with an afterthought\n")
			p.refuses(schemas.CodeDirtyWorktree, "integrate", "--continue")
		})
		tree.Git("add", "shared")
		p.Do("daemon", "stop")
		p.continuesTo("AB, with an afterthought")
	})
}

func TestContinueAfterACommitByHand(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		tree := p.clash(mode)
		tree.Git("add", "shared")
		tree.With("GIT_EDITOR=true").Git(operation(mode), "--continue")
		p.conflictsAt("b", "--continue")
		tree.Commit("shared", "AB\n")
		p.continuesTo("AB")
	})
}

func TestAnAbortedConflictIsMetAgain(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		p.clash(mode).Git(operation(mode), "--abort")
		p.conflictsAt("b", "--continue")
		p.resolve(schemas.IntegrationID, "A")
		p.continuesTo("A")
	})
}

func TestTwoConflictsInARowAndACleanupBetween(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		tree := p.clash(mode, sets("c", "shared", "C"))
		p.resolve(schemas.IntegrationID, "AB")
		p.conflictsAt("c", "--continue")
		tree.Write("shared", "half done\n")
		saved := p.outcome(p.mend("cleanup"), schemas.IntegrationID).SavedRef
		p.is("saved", p.show(schemas.Commit(saved), "shared"), "half done")
		p.conflictsAt("c", "--continue")
		p.mentions("the second conflict", tree.Read("shared"), "AB\n", "C\n")
		p.resolve(schemas.IntegrationID, "ABC")
		p.continuesTo("ABC")
	})
}

func TestAmendingGetsPastAConflict(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		p.clash(mode)
		p.amend("a", "--drop")
		p.is("shared", p.show(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit, "shared"), "B")
	})
}

func TestAConflictResolvedByDeleting(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		p.Commit("shared", "base\n")
		p.finish(mode, sub("a", "rm shared; report; exit"), sets("b", "shared", "B"))
		p.conflictsAt("b")
		p.at(schemas.IntegrationID).Git("rm", "shared")
		p.is("files", p.files(p.integrate("--continue").AggregateCommit), "README.md")
	})
}

func TestAnEmptyResolutionCommittedByHand(t *testing.T) {
	p := begin(t)
	tree := p.clash(schemas.BaseGraph)
	p.resolve(schemas.IntegrationID, "A")
	tree.Git("commit", "--allow-empty", "--no-edit")
	p.continuesTo("A")
}
