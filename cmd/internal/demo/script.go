package demo

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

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

	// plan is what the scripted agent proposes. Only work that has the chart can pass the test.
	plan = `{
  "schemaVersion": 1, "maxConcurrency": 2,
  "parentTask": {"id": "task-sales", "title": "` + goal + `", "planner": "scripted", "reviewer": "scripted"},
  "subtasks": [
    {"id": "data", "implementer": "scripted", "checks": [],
     "spec": "Record the cups sold in sales.csv."},
    {"id": "chart", "implementer": "scripted", "dependsOn": ["data"],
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

// script is what the scripted agent does for one subtask: it makes one file out
// of others, and fails if one of those is missing from its worktree.
type script struct {
	reads   []string
	writes  string
	compose func(read []string) string
}

func scriptFor(brief api.Brief) (script, bool) {
	switch brief.SubtaskID {
	case "data":
		return script{nil, "sales.csv", func([]string) string { return "Assam,18\nJasmine,11\nRooibos,6\n" }}, true
	case "chart":
		return script{[]string{"sales.csv"}, "chart.txt", func(read []string) string {
			return perSale(read[0], func(tea string, cups int) string {
				// The mistake, which lasts until the agent is told of it: long bars are cut off.
				if brief.Feedback == "" {
					cups = min(cups, 12)
				}
				return fmt.Sprintf("%-8s%s\n", tea, strings.Repeat("#", cups))
			})
		}}, true
	case "table":
		return script{[]string{"sales.csv"}, "table.md", func(read []string) string {
			return "| Tea     | Cups |\n| ------- | ---: |\n" +
				perSale(read[0], func(tea string, cups int) string { return fmt.Sprintf("| %-7s | %4d |\n", tea, cups) })
		}}, true
	case "readme":
		return script{[]string{"README.md", "table.md", "chart.txt"}, "README.md", func(read []string) string {
			return read[0] + "\n" + read[1] + "\n```\n" + read[2] + "```\n"
		}}, true
	default:
		return script{}, false
	}
}

func perSale(csv string, line func(tea string, cups int) string) string {
	var out strings.Builder
	for record := range strings.FieldsSeq(csv) {
		tea, number, _ := strings.Cut(record, ",")
		cups, _ := strconv.ParseUint(number, 10, 8)
		out.WriteString(line(tea, int(cups)))
	}
	return out.String()
}

// follow carries the script out in dir, and returns a summary for the report.
func (s script) follow(dir string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	var read []string
	for _, name := range s.reads {
		content, err := root.ReadFile(name)
		if err != nil {
			return "", err
		}
		read = append(read, string(content))
	}
	return "Wrote " + s.writes + ".", root.WriteFile(s.writes, []byte(s.compose(read)), 0o644)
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
