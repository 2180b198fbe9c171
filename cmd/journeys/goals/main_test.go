//go:build unix

// Package goals_test carries goals through planning, review, rework and conflicts.
package goals_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const (
	goal     = apptest.GoalID
	planner  = schemas.PlannerID
	reviewer = schemas.ReviewerID
	resolver = schemas.ResolverID
)

// planned returns a repository whose planner proposes the given subtasks, and whose reviewer approves.
func planned(t *testing.T, subtasks ...schemas.SubtaskSpec) *apptest.Repo {
	t.Helper()
	r := apptest.New(t)
	r.Plans(subtasks...)
	return r
}

// stays is apptest.Writes for an agent that waits for its next round.
func stays(id schemas.SubtaskID, dependsOn ...schemas.SubtaskID) schemas.SubtaskSpec {
	return apptest.Sub(id, "echo $WORK $ROUND > $WORK.txt; report", dependsOn...)
}

// integrated returns the content of files in a graph's integrated commit.
func integrated(r *apptest.Repo, graph api.Graph, paths ...string) string {
	r.T.Helper()
	args := []string{"show"}
	for _, path := range paths {
		args = append(args, string(graph.Integration.AggregateCommit)+":"+path)
	}
	return r.Git(args...)
}

// follow runs the command that an answer gives as the next step.
func follow(r *apptest.Repo, next schemas.Optional) {
	r.T.Helper()
	r.Do(strings.Fields(string(next))[1:]...)
}
