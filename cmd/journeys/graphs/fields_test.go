//go:build unix

package graphs_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// object is JSON as a client sees it that knows none of our types.
type object map[string]any

func (p project) raw(args ...string) object {
	p.T.Helper()
	return apptest.Get[object](p.Repo, args...)
}

// has requires fields in the object at a dotted path. A list stands for its first item.
func (p project) has(top object, path, fields string) {
	p.T.Helper()
	at := map[string]any(top)
	for _, name := range strings.FieldsFunc(path, func(c rune) bool { return c == '.' }) {
		value := at[name]
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[0]
		}
		at, _ = value.(map[string]any)
	}
	for _, field := range strings.Fields(fields) {
		name, wantsList := strings.CutSuffix(field, "[]")
		value, found := at[name]
		if _, isList := value.([]any); !found || (wantsList && !isList) {
			p.T.Errorf("%s: %q lacks %s: %v", top["command"], path, field, at)
		}
	}
}

func TestFieldNames(t *testing.T) {
	p := begin(t)
	input := p.input("", writes("a"), writes("b", "a"))
	intents := p.intents("", intent("a", "a.txt"), intent("b", "b.txt"))
	p.has(p.raw("graph", "validate", "--input", input), "validation", "sideEffects")

	created := p.raw("graph", "create", "--input", input, "--intent-map", intents)
	p.has(created, "graph", `schemaVersion kind id parentTaskId parentTask state status reason evidence[] maxConcurrency baseCommit
		intentMap createdAt updatedAt subtasks[] frontier integration review reviewHistory[]`)
	p.has(created, "graph.subtasks", `id subtaskId parentTaskId implementer spec dependsOn[] state status reason evidence[] round
		worktreePath branch sessionId implementationCommit lastError scopeAudit createdAt updatedAt`)
	p.has(created, "frontier", `ready[] waiting[] blocked[] running[] succeeded[] failed[] stopped[] eligible[] capacityLimited[]
		maxConcurrency runningCount availableSlots reasons`)

	plan := p.raw("graph", "plan", id)
	p.has(plan, "plan", `deterministic sideEffects maxConcurrency runningCount availableSlots intentCoverage
		decisions[] eligible[] capacityLimited[] conflictDeferred[]`)
	p.has(plan, "plan.decisions", "subtaskId implementer state decision reason dependencies[]")
	p.has(plan, "plan.decisions.agent", "id adapter command commandSource")
	p.has(plan, "plan.preflight", "scopePolicy concurrentWriteSafety risks[] boundaries")
	p.has(plan, "plan.preflight.estimates", "worktrees branches messages sessions processes")

	wave := p.raw("graph", "run", id)
	p.has(wave, "", "selected[] initialPlan graph frontier")
	p.has(wave, "outcomes", "ok subtaskId state evidence[] implementationCommit sessionId worktreePath")
	p.has(wave, "summary", "selected succeeded running failed")
	p.has(wave, "graph.subtasks.scopeAudit", "drift actualPaths[] outsideIntentPaths[]")

	advance := p.raw("graph", "advance", id, "--max-waves", "2")
	p.has(advance, "", "wavesExecuted finalPlan graph frontier")
	p.has(advance, "waves", "waveNumber plan selected[] outcomes[] summary")
	p.has(advance, "waves.plan.eligible.dependencies", "id state")
	p.has(advance, "stop", "code reason waveNumber subtaskIds[]")

	p.has(p.raw("graph", "integrate", id), "integration", `state baseCommit sourceFingerprint sourceRefs[] appliedSubtasks[]
		appliedCommits[] aggregateCommit worktreePath branch conflict cleanup`)
	diff := p.raw("graph", "diff", id)
	p.has(diff, "", "patch truncated")
	p.has(diff, "files", "path status")
	p.has(p.raw("graph", "review", id, "--decision", string(schemas.ReviewApproved)), "", "graph review")
	p.has(p.raw("run", id), "stop", "code reason")

	inspected := p.raw("graph", "inspect", id)
	p.has(inspected, "", "graph frontier events[]")
	p.has(inspected, "intentCoverage", "available scopePolicy")
	p.has(inspected, "intentCoverage.subtasks", "subtaskId coverage writeIntent[]")
	p.has(inspected, "recovery", "subtaskId classification recoverable sessionHealthy worktree")

	cleaned := p.raw("graph", "cleanup", id)
	p.has(cleaned, "", "graph automaticRetry")
	p.has(cleaned, "outcomes", "subtaskId state action changed")
	p.has(p.raw("graph", "list"), "", "graphs[] total")
}
