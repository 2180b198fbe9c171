//go:build unix

package goals_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestDutiesAreNamedAsPeopleKnowThem(t *testing.T) {
	t.Parallel()
	r := planned(t, apptest.Writes("a"))
	r.Teach(planner, "coordinate-agents propose --input "+r.File(api.None{})+"; exit 1")
	failure := r.StopsShort(schemas.StopPlanningFailed, apptest.Goal()...)
	apptest.Contains(t, "the failure", failure.Message, "before it reported; its last report was refused")
	apptest.Contains(t, "the refusal", r.Fails(schemas.CodeTaskNotFound, "graph", "diff", goal, "a").Message, "not planned yet")
	ended := r.Fails(schemas.CodeSessionNotHealthy, "session", "attach", goal, "planner")
	_, search, _ := strings.Cut(r.Fails(schemas.CodeSessionNotFound, "session", "read", goal).Hint, ": coordinate-agents ")

	for _, command := range []string{search, "session status " + string(ended.SessionID), "graph timeline " + goal, "journal tail"} {
		page := strings.ReplaceAll(r.Run(strings.Fields(command)...).Stdout, "/__planner__", "/FOLDER")
		if !strings.Contains(page, "(planner)") || strings.Contains(page, "__planner__") {
			t.Errorf("%s:\n%s", command, page)
		}
	}
}

func TestAResultThatChangesNothingSaysSo(t *testing.T) {
	t.Parallel()
	const idle, warning = "coordinate-agents done --no-changes; exit", "ends at the commit that it began from"
	for name, c := range map[string]struct {
		last  schemas.SubtaskSpec
		empty bool
	}{"empty": {apptest.Sub("b", idle), true}, "changed": {apptest.Writes("b"), false}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := planned(t, apptest.Sub("a", idle), c.last)
			for _, command := range [][]string{apptest.Goal("--yes", "--review", "human"), {"run", goal, "--review", "agent"}, {"report", goal}} {
				page := r.Run(command...)
				if page.Code != 0 || strings.Contains(page.Stdout, warning) != c.empty {
					t.Errorf("%v: %+v", command, page)
				}
			}
		})
	}
}
