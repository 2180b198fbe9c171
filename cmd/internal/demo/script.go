package demo

import (
	"bytes"
	"os"
	"path/filepath"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	agentID = "scripted"
	graphID = "task-sales"

	goal = "Show the weekly sales in the README"

	readme = "# The tea shop\n"

	// The project's test compares the chart with this file, which takes nothing but Git.
	expectedFile  = "expected.txt"
	expectedChart = "Assam   ##################\nJasmine ###########\nRooibos ######\n"
	// cutChart is the agent's mistake, which lasts until it is told of it: long bars are cut off.
	cutChart = "Assam   ############\nJasmine ###########\nRooibos ######\n"
	table    = "| Tea     | Cups |\n| ------- | ---: |\n| Assam   |   18 |\n| Jasmine |   11 |\n| Rooibos |    6 |\n"

	// plan is what the scripted agent proposes. Only work that has the chart can pass the test.
	plan = `{
  "schemaVersion": 1, "maxConcurrency": 2,
  "parentTask": {"id": "task-sales", "title": "` + goal + `", "planner": "scripted", "reviewer": "scripted"},
  "subtasks": [
    {"id": "data", "implementer": "scripted", "checks": [],
     "spec": "Record the cups sold in sales.csv."},
    {"id": "chart", "implementer": "scripted", "dependsOn": ["data"], "fixes": ["test"],
     "spec": "Draw sales.csv as bars in chart.txt."},
    {"id": "table", "implementer": "scripted", "dependsOn": ["data"], "checks": [],
     "spec": "Set sales.csv as a table in table.md."},
    {"id": "readme", "implementer": "scripted", "dependsOn": ["chart", "table"],
     "spec": "Add the table and the chart to README.md."}
  ]
}
`
	intents = `{
  "schemaVersion": 1, "parentTaskId": "task-sales",
  "subtasks": [
    {"id": "data", "writeIntent": ["sales.csv"]}, {"id": "chart", "writeIntent": ["chart.txt"]},
    {"id": "table", "writeIntent": ["table.md"]}, {"id": "readme", "writeIntent": ["README.md"]}
  ]
}
`
)

// written is the one file that the scripted agent writes for each subtask. It fails if its worktree lacks one that this needs.
var written = map[string]struct {
	name, content string
	needs         []string
}{
	"data":   {"sales.csv", "Assam,18\nJasmine,11\nRooibos,6\n", nil},
	"chart":  {"chart.txt", expectedChart, []string{"sales.csv"}},
	"table":  {"table.md", table, []string{"sales.csv"}},
	"readme": {"README.md", readme + "\n" + table + "\n```\n" + expectedChart + "```\n", []string{"README.md", "table.md", "chart.txt"}},
}

// implement writes a subtask's file, and returns a summary for the report.
func implement(brief api.Brief) (summary string, err error) {
	file := written[string(brief.SubtaskID)]
	switch {
	case brief.Feedback != "":
		summary = "Long bars are whole now."
	case brief.SubtaskID == "chart":
		summary, file.content = "Done. All tests pass.", cutChart
	default:
		summary = "Wrote " + file.name + "."
	}
	root, err := os.OpenRoot(brief.Directory)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for _, needed := range file.needs {
		if _, err := root.Stat(needed); err != nil {
			return "", err
		}
	}
	return summary, root.WriteFile(file.name, []byte(file.content), 0o644)
}

// judge approves work whose checks have passed, and whose README shows the table and the chart.
func judge(brief api.Brief) api.Verdict {
	changes := api.Verdict{Decision: string(schemas.ChangesRequested)}
	if checks := brief.Review.Checks; checks == nil || checks.State != schemas.ChecksPassed {
		changes.Feedback = "No check has passed on this commit."
		return changes
	}
	shown, _ := os.ReadFile(filepath.Join(brief.Directory, "README.md")) // an unread README shows nothing
	for _, name := range []string{"table.md", "chart.txt"} {
		if part, err := os.ReadFile(filepath.Join(brief.Directory, name)); err != nil || !bytes.Contains(shown, part) {
			changes.Feedback = "The README lacks " + name + "."
			return changes
		}
	}
	return api.Verdict{Decision: string(schemas.ReviewApproved), Feedback: "The README shows the table and the chart, and the test passed."}
}
