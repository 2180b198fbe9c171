//go:build unix

package journeys_test

import (
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestReworkReusesTheSession(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("task", "create", "Greet", "--id", "task-greet", "--implementer", "fake", "--spec", "RUN: echo $ROUND >> greeting; report")

	first := apptest.Get[api.TaskDispatchResult](r, "task", "dispatch", "--session-wait-ms", "60000")
	r.Do("task", "review", "--decision", "CHANGES_REQUESTED", "--feedback", "Add a line.")
	second := apptest.Get[api.TaskDispatchResult](r, "task", "dispatch", "--session-wait-ms", "60000")
	task := apptest.Get[api.TaskReviewResult](r, "task", "review", "--decision", "REVIEW_APPROVED").Task

	if first.Session.Reused || !second.Session.Reused || first.Session.ID != second.Session.ID {
		t.Errorf("sessions: first %+v, second %+v", first.Launch, second.Launch)
	}
	if task.Status != schemas.TaskStatusApproved || task.Round != 2 || string(task.ImplementationCommit) != r.Git("rev-parse", "HEAD") {
		t.Errorf("task: %+v", task)
	}
	if got, want := r.Launches(), []string{"task-greet 1", "task-greet 2"}; !slices.Equal(got, want) {
		t.Errorf("launches: got %q, want %q", got, want)
	}
	if !apptest.Get[api.JournalReplayResult](r, "journal", "replay").MatchesLive {
		t.Error("the replay differs from the live state")
	}
}
