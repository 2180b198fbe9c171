//go:build unix

package goals_test

import (
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestAStrayFileInTheIntegrationHoldsUpOnlyAPersonsReview(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	tried := r.RunsTo(schemas.StopReadyForReview, apptest.Goal("--yes", "--review", "human")...).Graph.Integration.WorktreePath
	r.Write(filepath.Join(tried, "out.csv"), "1,2\n")
	refusal := r.Fails(schemas.CodeDirtyWorktree, "graph", "review", goal, "--decision", "REVIEW_APPROVED")
	apptest.Contains(t, "the hint", refusal.Hint, `graph cleanup task-goal __integration__"`)
	r.RunsTo(schemas.StopApproved, "run", goal, "--review", "agent")
	r.Do("graph", "cleanup", goal, "__integration__")
}

func TestACommitOnTheIntegrationDuringItsReviewStopsTheRun(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	// The reviewer stays after the refusal, as a real one would.
	r.Teach(reviewer, `[ $ROUND = 1 ] || { approve; exit; }
git -C ../__integration__ commit -q --allow-empty -m More; ask verdict verdict --decision REVIEW_APPROVED; touch $SCRATCH/answered`)
	r.StopsShort(schemas.StopReviewFailed, apptest.Goal("--yes")...)
	apptest.Same(t, "the reviewer is answered", apptest.Eventually(func() bool { return r.Exists(filepath.Join(r.Scratch, "answered")) }), true)
	apptest.Same(t, "the refusal", r.Answer("verdict").Code, schemas.CodeStaleIntegration)
	follow(r, r.GraphOf(goal).Next)
	apptest.Same(t, "the old failure is shown", strings.Contains(r.Run("graph", "status", goal).Stdout, "is stale"), false)
	graph := r.RunsTo(schemas.StopApproved, "run", goal).Graph
	apptest.Same(t, "the approved commit", r.Git("log", "-1", "--format=%s", string(graph.Review.AggregateCommit)), "More")
	apptest.Contains(t, "the report", r.Run("report", goal).Stdout, "added by hand")
}

func TestNoReviewerIsStartedOnWorkThatWasAddedTo(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	graph := r.RunsTo(schemas.StopReadyForReview, apptest.Goal("--yes", "--review", "human")...).Graph
	a := graph.Subtasks[0]
	r.In(string(a.WorktreePath)).Commit("late", "late\n")
	stop := r.StopsShort(schemas.StopReviewFailed, "run", goal, "--review", "agent")
	apptest.Contains(t, "the reason", stop.Message, "git update-ref refs/heads/"+string(a.Branch))
	r.WantLaunches("__planner__ 1", "a 1")

	r.Git("update-ref", "refs/heads/"+string(a.Branch), string(a.ImplementationCommit))
	follow(r, r.GraphOf(goal).Next)
	r.RunsTo(schemas.StopApproved, "run", goal)
}

func TestACommitByHandOutlastsReworkOrIsSaidToBeLost(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode          schemas.BaseMode
		adopted, kept bool
	}{
		"merged":             {schemas.BaseDependencies, false, true},
		"merged and adopted": {schemas.BaseDependencies, true, true},
		"picked":             {schemas.BaseGraph, false, false},
		"picked and adopted": {schemas.BaseGraph, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			plan := apptest.Graph(goal, stays("a"))
			plan.BaseMode = c.mode
			made := r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(plan)).Graph.Integration
			mine := schemas.Commit(r.In(made.WorktreePath).Commit("mine.txt", "mine\n"))
			if c.adopted {
				r.Do("graph", "integrate", goal, "--continue")
			}
			r.Do("graph", "amend", goal, "a", "--spec", plan.Subtasks[0].Spec+" ")
			again := r.RunsTo(schemas.StopReadyForReview, "run", goal).Graph
			apptest.Same(t, "the rework", integrated(r, again, "a.txt"), "a 2")
			apptest.Same(t, "the file is there", strings.Contains(r.Git("ls-tree", string(again.Integration.AggregateCommit)), "mine.txt"), c.kept)
			if c.kept {
				apptest.Same(t, "kept and lost", [2]schemas.Commit{again.Integration.ByHand, again.Integration.LostByHand}, [2]schemas.Commit{mine, ""})
				return
			}
			apptest.Same(t, "kept and lost", [2]schemas.Commit{again.Integration.ByHand, again.Integration.LostByHand}, [2]schemas.Commit{"", mine})
			status := r.Run("graph", "status", goal)
			apptest.Contains(t, "the status", status.Stdout+status.Stderr, "added by hand", mine.Short())
			apptest.Contains(t, "the report", r.Run("report", goal).Stdout, "set aside")
		})
	}
}

func TestWhatAnIntegrationMadeAfreshSetsAsideIsNamed(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	plan := apptest.Graph(goal, stays("a"))
	plan.BaseMode = schemas.BaseDependencies
	made := r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(plan)).Graph.Integration
	tree := r.In(made.WorktreePath)
	tree.Git("commit", "--quiet", "--amend", "--message", "Reworded")
	amended := tree.Git("rev-parse", "HEAD")
	r.Write(filepath.Join(made.WorktreePath, "notes.txt"), "precious\n")
	apptest.Contains(t, "the hint", r.Fails(schemas.CodeStaleIntegration, "graph", "review", goal, "--decision", "REVIEW_APPROVED").Hint, "git reset --soft "+made.AggregateCommit.Short())

	r.Do("graph", "amend", goal, "a", "--spec", plan.Subtasks[0].Spec+" ")
	again := r.RunsTo(schemas.StopReadyForReview, "run", goal).Graph.Integration
	apptest.Same(t, "the saved edit", r.Git("show", again.SavedRef+":notes.txt"), "precious")
	apptest.Contains(t, "the status", r.Run("graph", "status", goal).Stdout, again.SavedRef)
	later := tree.Commit("later.txt", "later\n")
	apptest.Same(t, "after another commit", apptest.Get[api.GraphIntegrateResult](r, "graph", "integrate", goal, "--continue").Integration.HandMade,
		schemas.HandMade{ByHand: schemas.Commit(later), LostByHand: schemas.Commit(amended)})
}

func TestCommitsAtAConflictAreKeptOrSaidToBeLost(t *testing.T) {
	t.Parallel()
	for name, continued := range map[string]bool{"continued": true, "left": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const clash = "echo $WORK > shared.txt; report"
			r := planned(t, apptest.Sub("a", clash), apptest.Sub("b", clash))
			r.StopsShort(schemas.StopIntegrationConflict, apptest.Goal("--yes", "--review", "human")...)
			mine := schemas.Commit(r.In(r.GraphOf(goal).Integration.WorktreePath).Commit("shared.txt", "both\n"))
			if continued {
				apptest.Same(t, "once continued", apptest.Get[api.GraphIntegrateResult](r, "graph", "integrate", goal, "--continue").Integration.HandMade, schemas.HandMade{ByHand: mine})
			}
			r.Do("graph", "amend", goal, "b", "--drop")
			apptest.Same(t, "after a drop", r.RunsTo(schemas.StopReadyForReview, "run", goal).Graph.Integration.HandMade, schemas.HandMade{LostByHand: mine})
		})
	}
}
