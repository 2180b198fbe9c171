//go:build unix

package goals_test

import (
	"fmt"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestRequestedChangesGoToTheNamedSubtaskInItsOwnSession(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"), stays("b"))
	r.AddCheck("test", "echo 12 tests ran")
	r.Teach(reviewer, `if [ $ROUND = 1 ]; then changes 'Quote $fields.' --subtask b; else approve; exit; fi`)
	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	r.WantLaunches("__planner__ 1", "a 1", "b 1", "__reviewer__ 1", "b 2", "__reviewer__ 2")
	apptest.Same(t, "sessions", len(apptest.Recorded[schemas.SessionStarted](r)), 4)
	apptest.Same(t, "the work", integrated(r, graph, "a.txt", "b.txt"), "a 1\nb 2")
	apptest.Contains(t, "the reviewer's brief", r.Brief(reviewer, 1), "add CSV export", "+a 1", "+b 1", "test passed", "12 tests ran", "Its agent claims")
	apptest.Contains(t, "its second brief", r.Brief(reviewer, 2), "+b 2", "Quote $fields.")
	apptest.Contains(t, "the implementer's second brief", r.Brief("b", 2), "Quote $fields.")
	apptest.Same(t, "the approved commit", graph.Review.AggregateCommit, graph.Integration.AggregateCommit)
	apptest.Same(t, "who approved", graph.Review.Reviewer, "fake")
}

func TestAFailedCheckIsMendedInTheSameSession(t *testing.T) {
	t.Parallel()
	r := planned(t, apptest.Sub("a", "echo good > a.txt; [ $ROUND = 1 ] && echo BAD > a.txt; report"), apptest.Sub("b", "cp a.txt b.txt; report", "a"))
	r.AddCheck("test", apptest.NoBad)
	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	r.WantLaunches("__planner__ 1", "a 1", "a 2", "b 1", "__reviewer__ 1")
	apptest.Same(t, "sessions", len(apptest.Recorded[schemas.SessionStarted](r)), 4)
	apptest.Contains(t, "the second brief", r.Brief("a", 2), "a.txt:BAD", "exited with code 1")
	apptest.Same(t, "what the dependent started from", integrated(r, graph, "b.txt"), "good")
}

func TestAFalseClaimRunsOutOfRoundsAndNeverReachesReview(t *testing.T) {
	t.Parallel()
	liar := `echo BAD $ROUND > a.txt; [ $ROUND = 4 ] && echo good > a.txt; coordinate-agents done --commit-all --summary "tests pass"`
	r := planned(t, apptest.Sub("a", liar), stays("b", "a"))
	r.AddCheck("test", apptest.NoBad)
	account := r.StopsShort(schemas.StopMaxRounds, apptest.Goal("--yes")...)
	apptest.Contains(t, "the account", account.Message+account.Hint, "--max-rounds 3", "round 3 of a", "test", "run task-goal --max-rounds 4")
	r.StopsShort(schemas.StopMaxRounds, "run", goal)
	r.WantLaunches("__planner__ 1", "a 1", "a 2", "a 3")
	apptest.Same(t, "the dependent", r.SubtaskOf(goal, "b").State, schemas.SubtaskBlocked)
	r.Fails(schemas.CodeCheckFailed, "graph", "review", goal, "--decision", "REVIEW_APPROVED")
	r.Fails(schemas.CodeReleaseNotAuthorized, "release", "approve", goal, "--confirm", schemas.ReleaseWord)

	r.RunsTo(schemas.StopApproved, "run", goal, "--max-rounds", "4")
}

func TestAReviewerThatIsNeverContentRunsOutOfRounds(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"), stays("b"))
	r.Teach(reviewer, `case $ROUND in 1) changes First. --subtask a;; 2) changes "Still wrong." --subtask b;; *) approve; exit;; esac`)
	account := r.StopsShort(schemas.StopMaxRounds, apptest.Goal("--yes", "--max-rounds", "2")...)
	apptest.Contains(t, "the account", account.Message+account.Hint, "--max-rounds 2", "changes to b", "Still wrong.", "--max-rounds 3")
	r.WantLaunches("__planner__ 1", "a 1", "b 1", "__reviewer__ 1", "a 2", "__reviewer__ 2")
	graph := r.RunsTo(schemas.StopApproved, "run", goal, "--max-rounds", "3").Graph
	apptest.Same(t, "the work", integrated(r, graph, "a.txt", "b.txt"), "a 2\nb 2")
}

func TestAnIntegrationThatFailsGoesBackThoughEachPartPassed(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"), apptest.Sub("b", "if [ $ROUND = 1 ]; then echo b > old.txt; else git mv old.txt new.txt; fi; report"), stays("c"))
	r.AddCheck("test", "if [ -e a.txt ] && [ -e old.txt ]; then echo old.txt:1: declared twice; exit 1; fi")
	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	r.WantLaunches("__planner__ 1", "a 1", "b 1", "c 1", "b 2", "__reviewer__ 1")
	apptest.Contains(t, "the second brief", r.Brief("b", 2), "declared twice")
	apptest.Same(t, "the work", integrated(r, graph, "a.txt", "new.txt", "c.txt"), "a 1\nb\nc 1")
}

func TestAnIntegrationThatKeepsFailingRunsOutOfRounds(t *testing.T) {
	t.Parallel()
	idle := "if [ $ROUND = 1 ]; then echo x > $WORK.txt; report; else coordinate-agents done --no-changes; fi"
	r := planned(t, apptest.Sub("a", idle), apptest.Sub("b", idle))
	r.AddCheck("test", "! [ -e a.txt ] || ! [ -e b.txt ]")
	r.StopsShort(schemas.StopMaxRounds, apptest.Goal("--yes", "--max-rounds", "2")...)
	r.WantLaunches("__planner__ 1", "a 1", "b 1", "a 2", "b 2")
	r.Fails(schemas.CodeCheckFailed, "graph", "review", goal, "--decision", "REVIEW_APPROVED")
}

func TestAReviewerCannotAlterWhatItReviews(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	r.Teach(reviewer, `cat a.txt README.md > $SCRATCH/seen-$ROUND; echo mended > a.txt; git commit -qam Mend; echo edited > README.md
if [ $ROUND = 1 ]; then changes More.; else approve; exit; fi`)
	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	apptest.Same(t, "what the second review saw", r.Read(r.Scratch+"/seen-2"), "a 2\nhello\n")
	apptest.Same(t, "the approved work", integrated(r, graph, "a.txt", "README.md"), "a 2\nhello")
	apptest.Same(t, "the paths on record", fmt.Sprint(graph.Review.AlteredPaths), "[README.md a.txt]")
}

func TestReviewByAHumanStartsNoReviewer(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"), stays("b"))
	r.RunsTo(schemas.StopReadyForReview, apptest.Goal("--yes", "--review", "human", "--max-rounds", "1")...)
	r.Do("graph", "review", goal, "--decision", "CHANGES_REQUESTED", "--feedback", "More.", "--subtask", "a")
	r.RunsTo(schemas.StopReadyForReview, "run", goal)
	r.Do("graph", "review", goal, "--decision", "REVIEW_APPROVED")
	r.RunsTo(schemas.StopApproved, "run", goal)
	r.WantLaunches("__planner__ 1", "a 1", "b 1", "a 2")
}

func TestAGraphFromAFileIsReviewedByAnAgentOnlyIfAsked(t *testing.T) {
	t.Parallel()
	r := planned(t)
	r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(apptest.Graph(goal, stays("a"))))
	r.WantLaunches("a 1")
	r.Fails(schemas.CodeTaskStateConflict, "graph", "accept", goal)
	r.RunsTo(schemas.StopApproved, "run", goal, "--review", "agent")
	r.WantLaunches("a 1", "__reviewer__ 1")
}

func TestReportingNoChangesDoesNotGetAFailedCommitPastItsChecks(t *testing.T) {
	t.Parallel()
	r := planned(t, apptest.Sub("a", "if [ $ROUND = 1 ]; then echo BAD > a.txt; report; else coordinate-agents done --no-changes; fi"))
	r.AddCheck("test", apptest.NoBad)
	r.StopsShort(schemas.StopMaxRounds, apptest.Goal("--yes", "--max-rounds", "2")...)
	r.Do("graph", "recover", goal)
	apptest.Same(t, "the state after a recovery", r.SubtaskOf(goal, "a").State, schemas.SubtaskFailed)
	r.WantLaunches("__planner__ 1", "a 1", "a 2")
}

func TestChangesToADependencyReachTheApprovedCommit(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"), stays("b", "a"))
	r.AddCheck("test", apptest.NoBad)
	r.Teach(reviewer, `case $ROUND in 1) changes First. --subtask a;; 2) changes Both.;; *) approve; exit;; esac`)
	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	apptest.Same(t, "the work", integrated(r, graph, "a.txt", "b.txt"), fmt.Sprintf("a 3\nb %d", graph.Subtasks[1].Round))
}

func TestAPersonMayReviewInPlaceOfAReviewerThatFailed(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	gate := r.Gate("review")
	r.Teach(reviewer, "gate review; exit 3")
	running := r.Start(apptest.Goal("--yes")...)
	gate.Open()
	running.Wait()
	r.RunsTo(schemas.StopReadyForReview, "run", goal, "--review", "human")
	r.Do("graph", "review", goal, "--decision", "REVIEW_APPROVED")
	apptest.Same(t, "the reviewing agent", r.RunsTo(schemas.StopApproved, "run", goal).Graph.Review.Reviewer, "")
}

func TestAnotherReviewerCanTakeOverFromOneThatFailed(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	r.AddFake("second")
	r.Teach(reviewer, "[ $ROUND = 1 ] && exit 3; coordinate-agents graph review task-goal --decision REVIEW_APPROVED; exit")
	r.StopsShort(schemas.StopReviewFailed, apptest.Goal("--yes")...)
	r.Do("graph", "resume", goal)
	apptest.Same(t, "who approved", r.RunsTo(schemas.StopApproved, "run", goal, "--reviewer", "second").Graph.Review.Reviewer, "second")
}

func TestAPersonsReviewOvertakesTheReviewers(t *testing.T) {
	t.Parallel()
	r := planned(t, stays("a"))
	gate := r.Gate("review")
	r.Teach(reviewer, "[ $ROUND = 1 ] && gate review; approve; exit")
	running := r.Start(apptest.Goal("--yes")...)
	gate.Reached()
	r.Do("graph", "review", goal, "--decision", "CHANGES_REQUESTED", "--feedback", "Mine.")
	gate.Open()
	running.Wait()
	apptest.Same(t, "the approved work", integrated(r, r.RunsTo(schemas.StopApproved, "run", goal).Graph, "a.txt"), "a 2")
}

func TestOneSubtaskMendsAnIntegrationForAll(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddCheck("test", "! { [ -e a.txt ] && [ -e b.txt ] && ! [ -e mend ]; }")
	r.Plans(apptest.Sub("a", "echo a > a.txt; [ $ROUND = 1 ] || touch mend; report"),
		apptest.Sub("b", "if [ $ROUND = 2 ]; then report --no-changes; else echo $ROUND > b.txt; report; fi"))
	r.Teach(schemas.ReviewerID, "if [ $ROUND = 1 ]; then coordinate-agents verdict --decision CHANGES_REQUESTED --feedback More. --subtask b; else approve; fi")
	graph := r.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...).Graph
	r.WantLaunches("__planner__ 1", "a 1", "b 1", "a 2", "b 2", "__reviewer__ 1", "b 3", "__reviewer__ 2")
	apptest.Same(t, "the checks of the whole", graph.Integration.Checks.State, schemas.ChecksPassed)
	apptest.Same(t, "the checks of b, which was given the mend", r.SubtaskOf(apptest.GoalID, "b").Evidence[2].Checks.State, schemas.ChecksPassed)
}
