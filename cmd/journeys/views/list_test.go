//go:build unix

package views_test

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestSearchAndPaging(t *testing.T) {
	r := begin(t)
	for i, title := range []string{"Fix the Parser", "Übersetzung 世界", "parser tests", "<b>.*</b>", "Fix PARSER errors"} {
		r.Do("task", "create", title, "--id", fmt.Sprint("task-n", i), "--implementer", "fake")
	}
	r.Do("task", "stop", "task-n4")
	tasks := func(flags ...string) string {
		found := apptest.Get[api.TaskListResult](r, append([]string{"task", "list"}, flags...)...)
		var ids string
		for _, task := range found.Tasks {
			ids += strings.TrimPrefix(string(task.ID), "task-n")
		}
		return fmt.Sprint(ids, " of ", found.Total)
	}
	for search, want := range map[string]string{
		"parser": "420 of 3", " PARSER  fix ": "40 of 2", "übers": "1 of 1", "世": "1 of 1", ".*": "3 of 1", "TASK-N2": "2 of 1", "fake": "43210 of 5", " ": "43210 of 5", "none": " of 0",
	} {
		same(r, "a search for "+search, tasks("--search", search), want)
	}
	same(r, "the first page", tasks("--search", "parser", "--limit", "2"), "42 of 3")
	same(r, "the next", tasks("--search", "parser", "--limit", "2", "--after", "task-n2"), "0 of 3")
	same(r, "after one that does not match", tasks("--search", "parser", "--after", "task-n3"), "20 of 3")
	same(r, "with a state", tasks("--search", "parser", "--status", "stopped"), "4 of 1")
	same(r, "with no search", tasks("--limit", "2", "--after", "task-n3"), "21 of 5")
	_ = r.Fails(schemas.CodeInvalidArgument, "task", "list", "--search", "parser", "--after", "task-n9")
	_ = r.Fails(schemas.CodeInputTooLarge, "task", "list", "--search", strings.Repeat("a ", schemas.TitleBytesMax))

	integrate(r, "", apptest.Writes("left"), apptest.Writes("right"))
	r.Do("bus", "send", "--from", "fake", "--to", "codex", "--type", "QUESTION", "--subject", "Which colour?")
	for list, searches := range map[string][2]string{"graph": {"test GRAPH", "parser"}, "session": {"fake left", "codex"}, "bus": {"question colour", "shape"}} {
		for i, search := range searches {
			apptest.Same(t, list+" list for "+search, apptest.Get[struct {
				Total int `json:"total"`
			}](r, list, "list", "--search", search).Total, 1-i)
		}
	}
}
