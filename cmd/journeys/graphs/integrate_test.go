//go:build unix

package graphs_test

import (
	"strings"
	"testing"

	"coordinate-agents/schemas"
)

// commits is shell that defines "put FILE LINE", which commits under the subject LINE.
const commits = `put() { echo $2 > $1; git add $1; git commit -qm $2; }; `

func TestIntegrationOrder(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		p.create(mode, sub("c", commits+"put c c1; put c c2; report; exit"), sub("a", commits+"put a a1; report; exit", "c"), sub("b", commits+"put b b1; report; exit"))
		p.changesNothing(func() { p.refuses(schemas.CodeTaskStateConflict, "integrate") })
		p.advance(schemas.StopCompleted)
		p.refuses(schemas.CodeTaskStateConflict, "integrate", "--continue")
		done := p.integrate()

		p.is("the place", []any{done.WorktreePath, done.Branch}, []any{p.worktree(schemas.IntegrationID), branch(schemas.IntegrationID)})
		p.is("its head", p.at(schemas.IntegrationID).Git("rev-parse", "HEAD"), done.AggregateCommit)
		p.is("files", []any{p.files(done.AggregateCommit), p.show(done.AggregateCommit, "c")}, "[README.md a b c c2]")
		if mode == schemas.BaseGraph {
			p.is("order", done.AppliedSubtasks, "[a b c]")
			p.is("commits", strings.Fields(p.Git("log", "--reverse", "--format=%s", "main.."+done.Branch)), "[a1 b1 c1 c2]")
		} else {
			p.is("order", done.AppliedSubtasks, "[b c a]")
			p.is("commits that are not merged", p.Git("rev-list", branch("a"), branch("b"), branch("c"), "^"+done.Branch), "")
		}
		p.changesNothing(func() { p.is("again", p.integrate().AggregateCommit, done.AggregateCommit) })
	})
}

func TestAMergeKeepsItsOwnEdits(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		p.finish(mode, writes("a"), sub("b", commits+"git switch -qc side; put side s1; git switch -q -; put own o1; "+
			"git merge -q --no-commit --no-ff side; put extra merged; put own o2; report; exit"))
		p.is("merges", p.Git("rev-list", "--merges", "--count", branch("b")), 1)
		commit := p.integrate().AggregateCommit
		p.is("files", []any{p.files(commit), p.show(commit, "own")}, "[README.md a.txt extra own side o2]")
	})
}

func TestEmptyCommitsDoNotStopAnIntegration(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		p.finish(mode, sets("a", "same", "line"), sub("b", commits+"put same line; git commit -qm Empty --allow-empty; put b b1; report; exit"),
			sub("c", "coordinate-agents done --no-changes; exit"))
		done := p.integrate()
		p.is("applied", []any{done.AppliedSubtasks, p.files(done.AggregateCommit)}, "[[a b c] README.md b same]")
	})
}

func TestAGraphWithNoChangesCanBeApproved(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		graph := p.run(schemas.StopReadyForReview, "--input", p.input(mode, sub("a", "coordinate-agents done --no-changes; exit")))
		p.is("approved", p.review(schemas.ReviewApproved).Review.AggregateCommit, graph.BaseCommit)
	})
}

func TestAMovedBranchIsNotIntegrated(t *testing.T) {
	p := begin(t)
	p.finish("", writes("a"), writes("b"))
	verified := p.Git("rev-parse", branch("b"))
	p.at("b").Commit("unverified", "x\n")
	p.changesNothing(func() { p.mentions("moved", p.refuses(schemas.CodeStaleIntegration, "integrate").Message, branch("b")) })
	p.mend("cleanup")
	p.Git("branch", "-D", branch("b"))
	p.mentions("deleted", p.refuses(schemas.CodeStaleIntegration, "integrate").Hint, verified)
	p.Git("branch", branch("b"), verified)
	p.is("files", p.files(p.integrate().AggregateCommit), "README.md a.txt b.txt")
}

func TestAFailedIntegrationCanBeMadeAgain(t *testing.T) {
	p := begin(t)
	p.finish("", writes("a"))
	hook := p.Write(".git/hooks/post-checkout", "#!/bin/sh\necho no room >&2\nexit 1\n")
	p.mentions("the reason", p.run(schemas.StopIntegrationFailed, id).Reason, "no room")
	p.advance(schemas.StopIntegrationFailed)
	p.Write(hook, "#!/bin/sh\n")
	p.is("states", states(p.follow(p.status().Graph.Next)), "REVIEWING a:SUCCEEDED")
}

func TestSharedCommitsAreAppliedOnce(t *testing.T) {
	p := begin(t)
	p.finish(schemas.BaseGraph, sub("store", commits+"put store s1; put store s2; report; exit"),
		sub("api", commits+"git merge -q "+branch("store")+"; put store a1; report; exit", "store"))
	p.is("store", p.show(p.integrate().AggregateCommit, "store"), "a1")
}
