//go:build unix

package graphs_test

import (
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func intent(name schemas.SubtaskID, patterns ...string) schemas.SubtaskIntent {
	return schemas.SubtaskIntent{ID: name, WriteIntent: append([]string{}, patterns...)}
}

func (p project) intents(policy schemas.ScopePolicy, entries ...schemas.SubtaskIntent) string {
	return p.File(schemas.IntentMap{SchemaVersion: 1, ParentTaskID: id, ScopePolicy: policy, Subtasks: entries})
}

func (p project) createWithMap(intents string, subtasks ...schemas.SubtaskSpec) {
	p.T.Helper()
	p.Do("graph", "create", "--input", p.input("", subtasks...), "--intent-map", intents)
}

func TestCoverageAndPreflight(t *testing.T) {
	p := begin(t)
	p.create("", writes("a"), writes("b"))
	plan := p.plan()
	p.is("without a map", []any{plan.IntentCoverage.Available, plan.IntentCoverage.Subtasks[0].Coverage, plan.Preflight.ConcurrentWriteSafety},
		"[false unavailable UNVERIFIED]")
	p.is("estimates", plan.Preflight.Estimates, api.Estimates{
		Basis: "selected-wave", SelectedSubtaskCount: 2, Worktrees: 2, Branches: 2, Messages: 2, Sessions: 2, Processes: 4,
		WorktreeCount: 2, BranchCount: 2, BusMessageCount: 2, SessionCount: 2, ProcessCount: 4,
	})

	p.amend("--intent-map", p.intents("", intent("b"), intent("a", `src\\z`, "./docs//a")))
	plan = p.plan()
	a, b := plan.IntentCoverage.Subtasks[0], plan.IntentCoverage.Subtasks[1]
	p.is("with one", []any{a.Coverage, *a.WriteIntent, b.Coverage, plan.Preflight.ScopePolicy}, "[declared [docs/a src/z] explicit-empty warn]")
	p.is("risks", plan.Preflight.Risks, "[]")
}

func TestWavesAreFreeOfConflicts(t *testing.T) {
	p := begin(t)
	gate := p.Gate("a")
	p.createWithMap(p.intents("", intent("a", "src"), intent("b", "src/**/*.go"), intent("c", "srcs/**"), intent("d")),
		gated("a"), writes("b"), writes("c"), writes("d"))
	plan := p.plan()
	p.is("the plan", decisions(plan), "a:ELIGIBLE b:WRITE_INTENT_CONFLICT c:ELIGIBLE d:ELIGIBLE")
	p.mentions("the reason", plan.ConflictDeferred[0].Reason, "a (src)", "b (src/**/*.go)")
	p.is("b's dependencies", plan.ConflictDeferred[0].Dependencies, "[]")
	p.changesNothing(func() { p.is("deferred", p.advance(schemas.StopWriteIntent).Stop.SubtaskIDs, "[b]") })

	p.start("a")
	p.changesNothing(func() {
		p.mentions("the refusal", p.refuses(schemas.CodeWriteIntent, "dispatch", "b").Message, "src/**/*.go")
	})
	p.is("the wave beside a", p.wave().Selected, "[c d]")
	gate.Open()
	p.wait()
	p.is("the wave after a", p.wave().Selected, "[b]")
}

func TestADeferredSubtaskStartsWhenTheOtherEnds(t *testing.T) {
	p := begin(t)
	a, b, c := p.Gate("a"), p.Gate("b"), p.Gate("c")
	run := p.startRun("--input", p.input("", sub("a", "gate a; exit 1"), gated("b"), gated("c")),
		"--intent-map", p.intents("", intent("a", "b.*"), intent("b", "b.txt"), intent("c", "c.txt")))
	a.Reached()
	c.Reached()
	p.is("states", states(p.status().Graph), "RUNNING a:RUNNING b:READY c:RUNNING")
	a.Open()
	b.Open()
	c.Open()
	p.is("states", states(p.ended(run, schemas.StopSubtaskFailed)), "ERROR a:FAILED b:SUCCEEDED c:SUCCEEDED")
}

func TestScopeAudit(t *testing.T) {
	t.Parallel()
	const script = "mkdir -p src loose; git mv README.md src/moved.md; git commit -qm Move; echo > loose/note; echo > src/draft; " +
		"coordinate-agents done --allow-dirty; exit"
	for _, policy := range schemas.ScopeWarn.Values() {
		t.Run(string(policy), func(t *testing.T) {
			p := begin(t)
			p.createWithMap(p.intents(policy, intent("a", "src")), sub("a", script))
			a := p.subtask(p.wave().Graph, "a")
			if a.ScopeAudit == nil {
				t.Fatalf("no audit: %+v", a)
			}
			p.is("the audit", []any{a.ScopeAudit.Drift, a.ScopeAudit.ActualPaths, a.ScopeAudit.OutsideIntentPaths},
				"[true [README.md loose/note src/draft src/moved.md] [README.md loose/note]]")
			p.is("the work is kept", []any{p.files(schemas.Commit(branch("a"))), p.at("a").Exists("loose/note")}, "[src/moved.md true]")
			switch policy {
			case schemas.ScopeObserve:
				p.is("a", []any{a.State, a.Reason}, "[SUCCEEDED ]")
			case schemas.ScopeWarn:
				p.mentions("a", []any{a.State, a.Reason}, "SUCCEEDED", "loose/note")
			case schemas.ScopeStrict:
				p.is("a", []any{a.State, a.LastError.Code}, "[FAILED INTENT_SCOPE_DRIFT]")
			}
		})
	}
}

func TestStrictDriftLastsUntilItIsUndoneOrAllowed(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string][]string{
		"undone":  {"a", "--spec", "RUN: rm stray; report; exit"},
		"allowed": {"a", "--write-intent", "a.txt", "--write-intent", "stray"},
	} {
		t.Run(name, func(t *testing.T) {
			p := begin(t)
			p.createWithMap(p.intents(schemas.ScopeStrict, intent("a", "a.txt")), sub("a", "echo $ROUND > a.txt; [ $ROUND = 1 ] && echo > stray; report; exit"))
			for range 2 {
				p.is("paths", p.subtask(p.run(schemas.StopSubtaskFailed, id), "a").LastError.Paths, "[stray]")
				p.mend("resume")
			}
			p.amend(mend...)
			p.is("drift", p.subtask(p.run(schemas.StopReadyForReview, id), "a").ScopeAudit.Drift, false)
		})
	}
}

func TestADependencysFilesAreNoDrift(t *testing.T) {
	p := begin(t)
	p.run(schemas.StopReadyForReview, "--input", p.input("", writes("a"), writes("b", "a")),
		"--intent-map", p.intents(schemas.ScopeStrict, intent("a", "a.txt"), intent("b", "b.txt")))
	p.review(schemas.ChangesRequested, "--feedback", "Again.", "--subtask", "a")
	p.mend("resume")
	b := p.subtask(p.run(schemas.StopReadyForReview, id), "b")
	p.is("b", []any{b.Round, b.ScopeAudit.ActualPaths}, "[2 [b.txt]]")
}
