package mcp

import (
	"testing"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestProgressNamesChecksAndDuties(t *testing.T) {
	t.Parallel()
	planned := api.ProgressRow{ID: schemas.PlannerID, State: schemas.SubtaskSucceeded}
	for want, now := range map[string]api.Progress{
		"task-csv: working; planner RUNNING":    {Duties: []api.ProgressRow{{ID: schemas.PlannerID, State: schemas.SubtaskRunning}}},
		"task-csv: working; checks are running": {Checking: true},
		"task-csv: 0 of 1 succeeded; a being checked": {
			Subtasks: []api.ProgressRow{{ID: "a", State: schemas.SubtaskRunning, Checking: true}}, Duties: []api.ProgressRow{planned},
		},
	} {
		now.TaskID = "task-csv"
		if summarize(now) != want {
			t.Errorf("got %q, want %q", summarize(now), want)
		}
	}
}
