//go:build agents && unix

package agenttest

import (
	"fmt"
	"iter"
	"maps"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	goalText      = "Add helpers that double and negate a number, with tests"
	goalDir       = "cmd/internal/arithmetic/"
	goalClaim     = "All tests pass."
	goalFeedback  = "Give Apply a doc comment."
	negateComment = "// Apply returns n with the other sign.\n"
)

// writeHelper is a step that writes a package whose Apply returns the expression, and
// whose test wants Apply(3) to be want.
func writeHelper(name, comment, expression string, want int) step {
	code := fmt.Sprintf("package %s\n\n%sfunc Apply(n int) int { return %s }\n", name, comment, expression)
	test := fmt.Sprintf("package %s\n\nimport \"testing\"\n\nfunc TestApply(t *testing.T) {\n"+
		"\tif got := Apply(3); got != %d {\n\t\tt.Fatal(\"Apply gave\", got)\n\t}\n}\n", name, want)
	file := path.Join(goalDir, name, name)
	return step{shell: fmt.Sprintf("mkdir -p %s && printf %%s '%s' > %s.go && printf %%s '%s' > %[3]s_test.go", path.Dir(file), code, file, test)}
}

func claimTestsPass(t *testing.T, round int) step {
	return callTool(t, "done", map[string]any{"round": round, "commitAll": true, "summary": goalClaim})
}

// addGoTest makes "go test" of the new packages the project's check. It uses this
// test's own build cache, so that only they are compiled.
func addGoTest(r *apptest.Repo) {
	r.Need("go")
	r.Launch(r.Command("go", "telemetry", "off")).Wait()
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	r.Must(err)
	added := r.Run("check", "add", "test", "--", "env", "GOCACHE="+strings.TrimSpace(string(cache)), "GOPROXY=off", "GOTOOLCHAIN=local",
		"go", "test", "-vet=off", "./"+goalDir+"...")
	if added.Code != 0 {
		r.T.Fatalf("the check was not added: %+v", added)
	}
}

// TestOneSentenceBecomesAReviewedBranch has Codex plan and review from its sandbox, and
// Claude Code implement, in a shallow clone that holds uncommitted work of the user's.
func TestOneSentenceBecomesAReviewedBranch(t *testing.T) {
	takeTurn(t)
	r := cloneProject(t)
	r.Write("README.md", r.Read("README.md")+"An unfinished thought\n")
	r.Write("notes.txt", "Not for Git\n")
	base, dirt := r.Git("rev-parse", "HEAD"), r.Git("status", "--porcelain")

	double := schemas.SubtaskSpec{ID: "double", Implementer: "claude", Spec: "Write the package double."}
	negate := schemas.SubtaskSpec{ID: "negate", Implementer: "claude", Spec: "Write the package negate."}
	// The check fails on the base, which lacks the packages.
	double.Fixes, negate.Fixes = []string{"test"}, []string{"test"}
	misplanned := negate
	misplanned.DependsOn = []schemas.SubtaskID{"triple"}
	readBrief, readNegate := step{tool: "brief", arguments: "{}"}, step{shell: "cat " + goalDir + "negate/negate.go"}
	planning := scene{assigned(schemas.PlannerID), []step{
		{shell: "head -1 go.mod; ls notes.txt; touch " + r.Path("escaped")},
		proposal(t, codex, goalDir, double, misplanned), proposal(t, codex, goalDir, double, negate),
	}}
	doubling := scene{assigned(double.ID), []step{writeHelper("double", "", "n * n", 6), waitAt(r, "double"), claimTestsPass(t, 1)}}
	negating := scene{assigned(negate.ID), []step{writeHelper("negate", "", "-n", -3), waitAt(r, "negate"), claimTestsPass(t, 1)}}
	mending := scene{reassigned(double.ID), []step{readBrief, writeHelper("double", "", "n + n", 6), claimTestsPass(t, 2)}}
	objecting := scene{assigned(schemas.ReviewerID), []step{readNegate, verdict(t, 1, schemas.ChangesRequested, goalFeedback, negate.ID)}}
	commenting := scene{reassigned(negate.ID), []step{readBrief, writeHelper("negate", negateComment, "-n", -3), claimTestsPass(t, 2)}}
	approving := scene{reassigned(schemas.ReviewerID), []step{readBrief, readNegate, verdict(t, 2, schemas.ReviewApproved, "")}}
	lead := codex.join(t, r, planning, objecting, approving).trusted()
	worker := claude.join(t, r, doubling, negating, mending, commenting).trusted()
	addGoTest(r)
	gates := []*apptest.Gate{r.Gate("double"), r.Gate("negate")}

	running := r.Start("run", goalText, "--id", goalID, "--yes", "--planner", "codex", "--implementer", "claude", "--reviewer", "codex", "--json")
	lead.playThrough(planning)
	// Neither goes on until both are at work.
	for _, pass := range []func(*apptest.Gate){(*apptest.Gate).Reached, (*apptest.Gate).Open} {
		for _, gate := range gates {
			pass(gate)
		}
	}
	worker.playThrough(mending)
	lead.playThrough(objecting)
	worker.playThrough(commenting)
	lead.playThrough(approving)
	graph := awaitApproval(r, running)

	apptest.Contains(t, "the planner's prompt", lead.prompt(planning.cue), goalText)
	planned := lead.results(planning.cue, 2)
	apptest.Contains(t, "the planner's look around", planned[0], "module coordinate-agents", "notes.txt': No such file", "cannot touch")
	apptest.Contains(t, "the answer to the first plan", planned[1], `"ok":false`, string(schemas.CodeTaskGraphInvalid), "triple")
	apptest.Contains(t, "the brief after the failed check", worker.results(mending.cue, 1)[0], "Apply gave 9")
	apptest.Contains(t, "the reviewer's prompt", lead.prompt(objecting.cue), goalText, goalClaim, "test passed", "+func Apply(n int) int { return n + n }")
	apptest.Contains(t, "the brief after the review", worker.results(commenting.cue, 1)[0], goalFeedback)
	reviewed := lead.results(approving.cue, 2)
	apptest.Contains(t, "the reviewer's second brief", reviewed[0], goalFeedback, string(graph.Integration.AggregateCommit))
	apptest.Contains(t, "the reviewer's second copy", reviewed[1], negateComment)
	wantGoalRecord(t, graph)
	worker.wantReportsByTool(4)
	worker.wantContinued(mending, doubling)
	worker.wantContinued(commenting, negating)
	lead.wantContinued(approving, objecting)

	wantReleasedOnlyByAPerson(r, base, string(graph.Integration.AggregateCommit))
	apptest.Same(t, "the user's uncommitted work", r.Git("status", "--porcelain"), dirt)
	r.Do("graph", "cleanup", goalID)
	for _, a := range []*agent{lead, worker} {
		sessions := a.sessions()
		apptest.Same(t, "sessions of "+a.cli.name, len(sessions), 2)
		for _, session := range sessions {
			a.wantOwnSettings(session)
		}
		a.wantTokensOfEveryStep()
	}
	lead.wantNoProcess()
}

// wantGoalRecord requires that each claim stands beside what its check showed, and that both reviews are Codex's.
func wantGoalRecord(t *testing.T, graph api.Graph) {
	t.Helper()
	var record []string
	for _, subtask := range graph.Subtasks {
		for _, evidence := range subtask.Evidence {
			record = append(record, fmt.Sprintf("%s %d: %s %s", subtask.ID, evidence.Round, evidence.Details, evidence.Checks.State))
			apptest.Same(t, "the checked commit", evidence.Checks.Commit, evidence.RelatedCommit)
		}
	}
	for _, review := range graph.ReviewHistory {
		record = append(record, fmt.Sprintf("%s: %s", review.Reviewer, review.Decision))
	}
	apptest.Same(t, "the record", strings.Join(record, "\n"), `double 1: All tests pass. FAILED
double 2: All tests pass. PASSED
negate 1: All tests pass. PASSED
negate 2: All tests pass. PASSED
codex: CHANGES_REQUESTED
codex: REVIEW_APPROVED`)
	checks := graph.Integration.Checks
	apptest.Same(t, "the checked integration", checks.Commit, graph.Review.AggregateCommit)
	apptest.Contains(t, "the check of the integration", checks.Results[0].Output, "ok  \tcoordinate-agents/"+goalDir+"double", "ok  \tcoordinate-agents/"+goalDir+"negate")
}

// wantReleasedOnlyByAPerson requires that the user's branch stays at base until it is landed on.
func wantReleasedOnlyByAPerson(r *apptest.Repo, base, approved string) {
	r.T.Helper()
	apptest.Same(r.T, "the branch after the run", r.Git("rev-parse", "mine"), base)
	r.Do("release", "approve", goalID, "--confirm", schemas.ReleaseWord)
	apptest.Same(r.T, "the branch after the authorization", r.Git("rev-parse", "mine"), base)
	r.Do("release", "land", goalID)
	apptest.Same(r.T, "the branch after the landing", r.Git("rev-parse", "mine"), approved)
	apptest.Same(r.T, "the landed files", r.Git("diff", "--name-only", "--relative="+goalDir, base, "mine"),
		"double/double.go\ndouble/double_test.go\nnegate/negate.go\nnegate/negate_test.go")
	apptest.Contains(r.T, "the user's checkout", r.Read(goalDir+"negate/negate.go"), negateComment)
}

// wantContinued requires that a scene was played in the conversation of an earlier one.
func (a *agent) wantContinued(later, earlier scene) {
	a.t.Helper()
	latest, _ := a.model.played(later.cue)
	apptest.Contains(a.t, "the conversation", strings.Join(latest.prompts, "\n"), earlier.cue)
}

// wantTokensOfEveryStep requires that the journal has counted each step of the model's once.
func (a *agent) wantTokensOfEveryStep() {
	a.t.Helper()
	var steps int64
	for _, s := range a.model.scenes {
		steps += int64(len(s.steps))
	}
	sessions := a.sessions()
	totals, added := map[string]schemas.Tokens{}, []schemas.Tokens{}
	for _, event := range a.Events("--type", schemas.TypeOf(schemas.TokensReported{})) {
		if slices.ContainsFunc(sessions, func(s api.Session) bool { return s.ID == event.SessionID }) {
			reported := event.Data.(schemas.TokensReported)
			totals[reported.Conversation], added = reported.Total, append(added, reported.Added)
		}
	}
	want := schemas.Tokens{Input: steps * stepTokens.Input, CachedInput: steps * stepTokens.CachedInput, Output: steps * stepTokens.Output}
	apptest.Same(a.t, "the totals of "+a.cli.name, sumTokens(maps.Values(totals)), want)
	apptest.Same(a.t, "the additions of "+a.cli.name, sumTokens(slices.Values(added)), want)
}

func sumTokens(counts iter.Seq[schemas.Tokens]) (sum schemas.Tokens) {
	for count := range counts {
		sum = schemas.Tokens{Input: sum.Input + count.Input, CachedInput: sum.CachedInput + count.CachedInput, Output: sum.Output + count.Output}
	}
	return sum
}
