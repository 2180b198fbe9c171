//go:build unix

package graphs_test

import (
	"testing"

	"coordinate-agents/schemas"
)

func TestAResolvedMergeSurvivesAFailedIntegration(t *testing.T) {
	p := begin(t)
	p.finish(schemas.BaseDependencies, sets("a", "shared", "A"), sets("b", "shared", "B$ROUND"), writes("z"))
	p.conflictsAt("b")
	p.resolve(schemas.IntegrationID, "AB")
	p.integrate("--continue")
	p.review(schemas.ChangesRequested, "--feedback", "Again.", "--subtask", "z")
	p.mend("resume")
	hook := p.Write(".git/hooks/post-checkout", "#!/bin/sh\nexit 1\n")
	p.run(schemas.StopIntegrationFailed, id)
	p.Write(hook, "#!/bin/sh\n")
	p.is("shared", p.show(p.integrate().AggregateCommit, "shared"), "AB")
}

func TestAnAgentMayMergeItsDependencyItself(t *testing.T) {
	p := begin(t)
	p.finish(schemas.BaseGraph, sub("store", commits+"put store s1; put store s2; report; exit"),
		sub("api", commits+"put api a1; git merge -q --no-edit "+branch("store")+"; put api a2; report; exit", "store"))
	commit := p.integrate().AggregateCommit
	p.is("api and store", []string{p.show(commit, "api"), p.show(commit, "store")}, "[a2 s2]")
}

func TestACommittedResolutionSurvivesCleanup(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		p.clash(mode).Commit("shared", "AB\n")
		p.mend("cleanup")
		p.continuesTo("AB")
	})
}
