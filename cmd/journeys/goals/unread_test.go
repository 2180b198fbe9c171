//go:build unix

package goals_test

import (
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// elsewhere runs a command in another terminal.
func elsewhere(r *apptest.Repo, args ...string) {
	r.T.Helper()
	cmd := r.Command("coordinate-agents", args...)
	cmd.Env = append(cmd.Env, "TMUX_PANE=%2")
	if output, err := cmd.CombinedOutput(); err != nil {
		r.T.Fatalf("%v: %s", args, output)
	}
}

func TestADecisionIsRefusedForAnyOtherPlan(t *testing.T) {
	t.Parallel()
	r := planned(t, apptest.Writes("a"))
	read := r.RunsTo(schemas.StopPlanReady, apptest.Goal()...)
	apptest.Contains(t, "the next step", string(read.Stop.Next), "--plan "+read.Graph.PlanID)
	elsewhere(r, "graph", "amend", goal, "a", "--title", "Something else")

	named := []string{"--plan", read.Graph.PlanID}
	for _, decision := range [][]string{{"accept", goal}, {"reject", goal}, {"reject", goal, "--feedback", "No."}, {"amend", goal, "a", "--title", "Mine"}} {
		r.Fails(schemas.CodeStalePlan, slices.Concat([]string{"graph"}, decision, named)...)
		r.Fails(schemas.CodeStalePlan, slices.Concat([]string{"graph"}, decision)...)
	}
	latest := r.GraphOf(goal)
	apptest.Same(t, "the state", latest.State, schemas.GraphPlanReady)
	follow(r, latest.Next)
	follow(r, latest.Next)
	r.Fails(schemas.CodeStalePlan, slices.Concat([]string{"graph", "accept", goal}, named)...)
	apptest.Same(t, "acceptances", len(apptest.Recorded[schemas.PlanAccepted](r)), 1)
}

func TestAReviewIsRefusedForAnyOtherCommit(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	read := r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(apptest.Graph(goal, apptest.Writes("a"))))
	apptest.Contains(t, "the next step", string(read.Stop.Next), "--commit "+read.Graph.Integration.AggregateCommit.Short())
	r.Do("graph", "diff", goal)
	elsewhere(r, "graph", "review", goal, "--decision", "CHANGES_REQUESTED", "--feedback", "Again.")
	r.Do("graph", "resume", goal)
	r.RunsTo(schemas.StopReadyForReview, "run", goal)

	approve := []string{"graph", "review", goal, "--decision", "REVIEW_APPROVED"}
	r.Fails(schemas.CodeStaleIntegration, approve...)
	r.Do("graph", "diff", goal)
	r.Do(approve...)
}
