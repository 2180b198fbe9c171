//go:build unix

package graphs_test

import (
	"slices"
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestWhatASubtaskStartsFrom(t *testing.T) {
	inBothModes(t, func(_ *testing.T, p project, mode schemas.BaseMode) {
		p.create(mode, writes("a"), writes("b"), writes("other"), sub("c", "echo * > seen; report; exit", "a", "b"))
		warned := slices.ContainsFunc(p.plan().Preflight.Risks, func(r api.Risk) bool { return slices.Equal(r.SubtaskIDs, []schemas.SubtaskID{"c"}) })
		p.is("a risk is raised for c", warned, mode == schemas.BaseGraph)
		want := map[schemas.BaseMode]string{schemas.BaseGraph: "README.md", schemas.BaseDependencies: "README.md a.txt b.txt"}
		p.is("c saw", p.show(p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit, "seen"), want[mode])
	})
}

// clashingDependencies leaves c failed, with the merge of a and b to resolve.
func (p project) clashingDependencies(args ...string) {
	p.T.Helper()
	input := p.input("", sets("a", "shared", "A"), sets("b", "shared", "B"), sub("c", "cp shared seen; report; exit", "a", "b"))
	failure := p.subtask(p.run(schemas.StopSubtaskFailed, append(args, "--input", input)...), "c").LastError
	p.is("c's failure", []any{failure.Code, failure.Paths}, "[INTEGRATION_CONFLICT [shared]]")
	p.mentions("the hint", failure.Hint, p.worktree("c"), "resume")
	p.mentions("the file", p.at("c").Read("shared"), "<<<<<<<", "A", "B")
}

// resolve stages a line as the whole of the file "shared".
func (p project) resolve(in schemas.SubtaskID, line string) {
	p.T.Helper()
	p.at(in).Write("shared", line+"\n")
	p.at(in).Git("add", "shared")
}

func TestAConflictOfDependenciesStaysResolved(t *testing.T) {
	t.Parallel()
	for name, then := range map[string]func(project){
		"staged":    func(project) {},
		"committed": func(p project) { p.at("c").Git("commit", "--no-edit") },
		"committed and cleaned up": func(p project) {
			p.at("c").Git("commit", "--no-edit")
			p.mend("cleanup")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := begin(t)
			p.clashingDependencies("--intent-map", p.intents(schemas.ScopeStrict, intent("a", "shared"), intent("b", "shared"), intent("c", "seen")))
			p.resolve("c", "AB")
			then(p)
			p.mend("resume")
			commit := p.run(schemas.StopReadyForReview, id).Integration.AggregateCommit
			p.is("shared and seen", []string{p.show(commit, "shared"), p.show(commit, "seen")}, "[AB AB]")
			p.is("launches", len(p.Launches()), 3)
		})
	}
}

func TestNoAgentStartsOnAnUnresolvedMerge(t *testing.T) {
	t.Parallel()
	for name, then := range map[string]func(project){
		"untouched":      func(project) {},
		"aborted":        func(p project) { p.at("c").Git("merge", "--abort") },
		"markers staged": func(p project) { p.at("c").Git("add", "shared") },
		"cleaned up":     func(p project) { p.mend("cleanup") },
	} {
		t.Run(name, func(t *testing.T) {
			p := begin(t)
			p.clashingDependencies()
			then(p)
			p.mend("resume")
			p.is("c's failure", p.subtask(p.run(schemas.StopSubtaskFailed, id), "c").LastError.Code, schemas.CodeIntegrationConflict)
			p.is("launches", p.launched(), "a1 b1")
		})
	}
}
