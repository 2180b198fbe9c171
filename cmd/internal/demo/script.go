package demo

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"coordinate-agents/schemas"
)

const (
	agentID = "scripted"
	graphID = "task-sales"

	readme = "# The tea shop\n"

	graphFile = `{
  "schemaVersion": 1, "maxConcurrency": 2,
  "parentTask": {"id": "task-sales", "title": "Report the week's sales",
                 "planner": "scripted", "reviewer": "scripted"},
  "subtasks": [
    {"id": "data", "implementer": "scripted",
     "spec": "Record the cups sold in sales.csv."},
    {"id": "chart", "implementer": "scripted", "dependsOn": ["data"],
     "spec": "Draw sales.csv as bars in chart.txt."},
    {"id": "table", "implementer": "scripted", "dependsOn": ["data"],
     "spec": "Set sales.csv as a table in table.md."},
    {"id": "report", "implementer": "scripted", "dependsOn": ["chart", "table"],
     "spec": "Add the table and the chart to README.md."}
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

func scriptFor(id schemas.SubtaskID) (script, bool) {
	switch id {
	case "data":
		return script{nil, "sales.csv", func([]string) string { return "Assam,18\nJasmine,11\nRooibos,6\n" }}, true
	case "chart":
		return script{[]string{"sales.csv"}, "chart.txt", func(read []string) string {
			return perSale(read[0], func(tea string, cups int) string { return fmt.Sprintf("%-8s%s\n", tea, strings.Repeat("#", cups)) })
		}}, true
	case "table":
		return script{[]string{"sales.csv"}, "table.md", func(read []string) string {
			return "| Tea     | Cups |\n| ------- | ---: |\n" +
				perSale(read[0], func(tea string, cups int) string { return fmt.Sprintf("| %-7s | %4d |\n", tea, cups) })
		}}, true
	case "report":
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
	return "Wrote " + s.writes, root.WriteFile(s.writes, []byte(s.compose(read)), 0o644)
}
