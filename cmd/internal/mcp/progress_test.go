package mcp

import (
	"testing"

	"coordinate-agents/schemas"
)

func TestProgressNamesChecksAndDuties(t *testing.T) {
	t.Parallel()
	planned := schemas.ProgressRow{ID: schemas.PlannerID, State: schemas.SubtaskSucceeded}
	for want, now := range map[string]schemas.Progress{
		"task-csv: working; planner RUNNING":    {Duties: []schemas.ProgressRow{{ID: schemas.PlannerID, State: schemas.SubtaskRunning}}},
		"task-csv: working; checks are running": {Checking: true},
		"task-csv: 0 of 1 succeeded; a being checked": {
			Subtasks: []schemas.ProgressRow{{ID: "a", State: schemas.SubtaskRunning, Checking: true}}, Duties: []schemas.ProgressRow{planned},
		},
	} {
		now.TaskID = "task-csv"
		if summarize(now) != want {
			t.Errorf("got %q, want %q", summarize(now), want)
		}
	}
}
