//go:build unix

package faults_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestAWatchedGoalIsMadeOnceHoweverManyCallsComeBeforeARestart(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("work")
	r.Plans(apptest.Sub("a", "gate work; echo a > a.txt; report"))
	watcher := r.Start("run", "Add a file", "--planner", "fake", "--implementer", "fake", "--reviewer", "fake", "--yes", "--json")
	gate.Reached()
	for n := range 1030 {
		r.Do("bus", "send", "--from", "fake", "--to", "fake", "--type", "NOTE", "--subject", fmt.Sprint(n), "--body", "Hello.")
	}
	stopDaemon(r)
	gate.Open()
	_, result := apptest.Decode[api.RunResult](r, watcher.Wait())
	requireEqual(r, "the stop", result.Stop.Code, schemas.StopApproved)
	requireEqual(r, "graphs", apptest.Get[api.GraphListResult](r, "graph", "list").Total, 1)
}

func TestAStepThatCannotBeRecordedPausesTheRunWithItsReason(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Plans(apptest.Writes("a"))
	armed := r.Write(filepath.Join(r.Scratch, "crash"), refusing+"INTEGRATION_STARTED")
	stopped := r.StopsShort(schemas.StopPaused, apptest.Goal("--yes")...)
	apptest.Contains(t, "the run's error", stopped.Message, "could not be recorded", "the record of this command")
	apptest.Contains(t, "what needs a person", r.Run("attention").Stdout, "is paused", "could not be recorded")

	r.Must(os.Remove(armed))
	r.RunsTo(schemas.StopApproved, "run", apptest.GoalID)
}

func TestLongFeedbackReachesEverySubtaskOfALargeGraph(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	var subtasks []schemas.SubtaskSpec
	for n := range 140 {
		subtasks = append(subtasks, apptest.Sub(schemas.SubtaskID(fmt.Sprint("s", n)), "coordinate-agents done --no-changes --summary Fine.; exit"))
	}
	r.RunsTo(schemas.StopReadyForReview, "run", "--input", graphFile(r, schemas.BaseGraph, subtasks...))
	feedback := strings.Repeat("Say it in fewer words. ", 250_000/23)
	r.Do("graph", "review", "task-graph", "--decision", "CHANGES_REQUESTED", "--feedback-file", r.Write(filepath.Join(r.Scratch, "feedback"), feedback))
	r.Do("graph", "resume", "task-graph")
	requireEqual(r, "subtasks that can start", len(r.GraphOf("task-graph").Frontier.Ready), 140)
	r.Do("graph", "dispatch", "task-graph", "s139")
	if !strings.Contains(r.Brief("s139", 2), strings.TrimSpace(feedback)) {
		t.Error("the second round's brief lacks the feedback")
	}
}

func TestWorkWhoseOutcomeCannotBeRecordedFailsAndCanBeResumed(t *testing.T) {
	t.Parallel()
	for event, stop := range map[string]schemas.StopCode{"WORK_PREPARED": schemas.StopSubtaskFailed, "INTEGRATION_SUCCEEDED": schemas.StopIntegrationFailed} {
		t.Run(event, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			armed := r.Write(filepath.Join(r.Scratch, "crash"), refusing+event)
			r.StopsShort(stop, "run", "--input", graphFile(r, schemas.BaseGraph, apptest.Writes("a")))
			apptest.Contains(t, "the graph", r.Run("graph", "status", "task-graph").Stdout, "could not be recorded")

			r.Must(os.Remove(armed))
			if stop == schemas.StopSubtaskFailed {
				r.Do("graph", "resume", "task-graph")
			} else {
				r.Do("graph", "integrate", "task-graph")
			}
			r.RunsTo(schemas.StopReadyForReview, "run", "task-graph")
		})
	}
}

func TestATimeLimitCutsASetUpCommandShort(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("config", "set", "worktrees.setup", `["sleep", "600"]`)
	slow := apptest.Writes("a")
	slow.TimeLimit = "2s"
	r.StopsShort(schemas.StopSubtaskFailed, "run", "--input", graphFile(r, schemas.BaseGraph, slow))
	requireEqual(r, "the failure", r.GraphOf("task-graph").Subtasks[0].LastError.Code, schemas.CodeAgentTimeout)
	r.Await(apptest.Is[schemas.WorktreeSetupEnded])
}
