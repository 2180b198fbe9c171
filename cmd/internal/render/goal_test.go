package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func planned(id schemas.SubtaskID, dependsOn ...schemas.SubtaskID) api.Subtask {
	return api.Subtask{ID: id, DependsOn: dependsOn, WorkRecord: api.WorkRecord{Work: schemas.Work{Implementer: "codex"}}}
}

func TestATreeShowsEachSubtaskOnceBeneathItsLongestChain(t *testing.T) {
	pg := &page{}
	pg.tree(api.Graph{Subtasks: []api.Subtask{planned("api", "db"), planned("app", "api", "css"), planned("css"), planned("db")}})
	want := `  ├─ css
  │    by codex
  └─ db
     │ by codex
     └─ api
        │ by codex; after db
        └─ app
             by codex; after api, css
`
	if pg.out.String() != want {
		t.Errorf("got:\n%s", &pg.out)
	}
}

func TestALongChainFitsTheTerminal(t *testing.T) {
	subtasks := []api.Subtask{planned("s0")}
	for i := 1; i < 256; i++ {
		subtasks = append(subtasks, planned(schemas.SubtaskID(fmt.Sprint("s", i)), subtasks[i-1].ID))
		subtasks[i].Title, subtasks[i].Spec = strings.Repeat("検索", 40), strings.Repeat("検索 ", 90)
	}
	pg := &page{width: 80}
	pg.tree(api.Graph{Subtasks: subtasks})
	wantAll(t, pg.out.String(), "└─ s255")
	for line := range strings.Lines(pg.out.String()) {
		if ansi.StringWidth(line) > 80 {
			t.Fatalf("too wide: %q", line)
		}
	}
}

func TestSuggestionsAreCommandsToPaste(t *testing.T) {
	stdout, _ := printed(60, "setup", &api.DiscoverResult{
		SuggestedChecks: []api.SuggestedCheck{{Check: schemas.Check{Name: "test", Command: []string{"go", "test", "./..."}}, Because: "go.mod"}},
		SuggestedSetup:  []string{"npm", "ci"},
	})
	wantAll(t, stdout, "coordinate-agents check add test -- go test ./...\n", `coordinate-agents config set worktrees.setup '["npm","ci"]'`+"\n")
}

func TestAClaimAndTheChecksStandApart(t *testing.T) {
	result := schemas.CheckResult{Name: "test", Command: []string{"make"}, ExitCode: new(2), DurationMs: 1500, Output: strings.Repeat("ok\n", 99) + "FAIL", LogPath: "/log"}
	failure := schemas.Errorf(schemas.CodeCheckFailed, "the check test failed")
	failure.Details = result.Output
	stdout, _ := printed(80, "task.status", &api.TaskResult{Task: api.Task{ID: "task-a", Status: schemas.TaskStatusError, WorkRecord: api.WorkRecord{Work: schemas.Work{
		Implementer: "codex", Round: 1, LastError: failure, Evidence: []schemas.Evidence{{
			Round: 1, RelatedCommit: "abc", Details: "tests pass",
			Checks: &schemas.CheckRun{State: schemas.ChecksFailed, Commit: "abc", Names: []string{"test"}, Results: []schemas.CheckResult{result}},
		}},
	}}}})
	wantAll(t, stdout, "by codex, on commit abc\n  │ tests pass\n\nChecks run by coordinate-agents on commit abc: failed\n  test  exited with code 2  1.5s  make\n  … 85 earlier lines\n", "│ FAIL\n  Log  /log\n")
	if strings.Count(stdout, "FAIL\n") != 1 {
		t.Errorf("the output comes twice:\n%s", stdout)
	}
}
