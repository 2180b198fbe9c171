//go:build web && unix

package webtest

import (
	"fmt"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

const (
	goalRoute = "#/graphs/" + apptest.GoalID
	clash     = "echo $WORK > shared.txt; report; exit"
)

func TestWebGoesOnFromAConflictResolvedByHand(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Plans(apptest.Sub("a", clash), apptest.Sub("b", clash))
	r.StopsShort(schemas.StopIntegrationConflict, apptest.Goal("--yes")...)
	tree := r.In(r.GraphOf(apptest.GoalID).Integration.WorktreePath)
	tree.Write("shared.txt", "both\n")
	tree.Git("add", "shared.txt")
	p := Open(r, "web", goalRoute)
	p.Shows("button[data-action=resolve]")
	p.Click("button[data-action=integrate]")
	p.InState(schemas.GraphApproved)
	apptest.Same(t, "the resolution", r.Git("show", string(r.GraphOf(apptest.GoalID).Review.AggregateCommit)+":shared.txt"), "both")
}

func TestWebGoesOnOnceAnAgentHasResolvedDependencies(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Plans(apptest.Sub("a", clash), apptest.Sub("b", clash), apptest.Writes("c", "a", "b"))
	r.Teach(schemas.ResolverID, "echo both > shared.txt; report; exit")
	r.StopsShort(schemas.StopSubtaskFailed, apptest.Goal("--yes")...)
	p := Open(r, "web", goalRoute)
	p.Click("button[data-action=resolve]")
	p.Shows("dialog", "shared.txt")
	p.Until(`() => document.querySelector("dialog [name=resolver]").value === "fake"`)
	p.Click("dialog button[type=submit]")
	p.InState(schemas.GraphApproved)
	p.Shows("td a", "resolver")
}

func TestWebTakesInCommitsThatStoppedAReview(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Plans(apptest.Writes("a"))
	made := r.RunsTo(schemas.StopReadyForReview, apptest.Goal("--yes", "--review", "human")...).Graph.Integration
	mine := r.In(made.WorktreePath).Commit("mine.txt", "mine\n")
	r.StopsShort(schemas.StopReviewFailed, "run", apptest.GoalID, "--review", "agent")
	p := Open(r, "web", goalRoute)
	p.Click("button[data-action=integrate]")
	p.InState(schemas.GraphApproved)
	apptest.Same(t, "the approved commit", string(r.GraphOf(apptest.GoalID).Review.AggregateCommit), mine)
}

func TestWebGivesUpOrOverrulesAtTheLastRound(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Plans(apptest.Sub("a", `printf 'ok%600shidden()\n' '' > wide.txt; report; exit`))
	r.Teach(schemas.ReviewerID, "changes Never.; exit")
	r.StopsShort(schemas.StopMaxRounds, apptest.Goal("--yes", "--max-rounds", "1")...)
	p := Open(r, "web", "#/")
	p.Shows("[data-kind=failed]", "round")
	p.Go(goalRoute)
	p.Click(`a.button[href$="/changes"]`)
	p.Shows("button[value=REVIEW_APPROVED]", "Approve anyway")
	p.Shows(`.file[data-path="wide.txt"] .line.added`, "ok‹600 × ␣›hidden()")
	p.Shows("button[data-action=stop]")
	p.Click("button[value=REVIEW_APPROVED]")
	p.InState(schemas.GraphApproved)
}

func TestWebShowsAGoalWhosePlannerFailsAtOnce(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Teach(schemas.PlannerID, "exit 3")
	p := Open(r, "web", "#/")
	p.ExpectRefusals("/api/action")
	p.Act("goal", "goal", "add CSV export", "planner", "fake", "implementer", "fake", "reviewer", "fake")
	p.Shows("button[data-action=resume]")
}

func TestWebCancelCallsALandingOff(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	base := r.Git("rev-parse", "main")
	r.Plans(apptest.Writes("a"))
	r.RunsTo(schemas.StopReadyForReview, apptest.Goal("--yes", "--review", "human")...)
	r.Do("graph", "review", apptest.GoalID, "--decision", "REVIEW_APPROVED")
	r.Do("release", "approve", apptest.GoalID, "--confirm", schemas.ReleaseWord)
	gate := r.Gate("check")
	r.AddCheck("test", "gate check")
	p := Open(r, "web", goalRoute)
	p.ExpectRefusals("/api/action")
	p.Shows("button[data-action=land]")
	p.Act("land", "into", "main")
	gate.Reached()
	p.Shows("dialog .notice", "Cancel calls off")
	p.Click("dialog form[data-form=land] .actions button[type=button]")
	r.Await(apptest.Is[schemas.ReleaseLandingFailed])
	apptest.Same(t, "main", r.Git("rev-parse", "main"), base)
	p.Go("#/")
	p.Shows("[data-kind=ready-for-release]", "called off")
}

func TestWebTerminalAsksForNoSessionThatIsOnlyPlanned(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("setup")
	r.Do("config", "set", "worktrees.setup", `["sh", "-c", "read -r _ < $SCRATCH/gate-setup; exit 4"]`)
	create(r, "task-slow", "It takes long to set up", "RUN: report")
	p := Open(r, "web", "#/tasks/task-slow/terminal")
	p.ExpectRefusals("/api/action") // The dispatch may still be watching when the set-up fails.
	p.Click("button[data-action=dispatch]")
	gate.Reached()
	p.Shows(".empty", "Starting…")
	p.Shows("main", "is being set up")
	gate.Open()
	p.Shows(".badge[data-state=ERROR]")
	p.Shows(".empty", "No agent has started on this yet.")
}

func TestWebTellsWhatATaskDoesBesideItsAgentsTurn(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("check")
	r.AddCheck("test", "gate check")
	create(r, "task-checked", "It has a slow check", "RUN: echo a > a.txt; report; exit")
	r.Do("task", "dispatch", "task-checked")
	gate.Reached()
	p := Open(r, "inspector", "#/tasks/task-checked")
	p.Shows("main", "its checks are running")
	p.ExpectRefusals("/api/sessions/")
	p.Go(fmt.Sprintf("#/tasks/task-checked/terminal?at=%d", r.Await(apptest.Is[schemas.WorkPrepared]).Sequence))
	p.Shows(".empty", "Starting…")
	gate.Open()
}
