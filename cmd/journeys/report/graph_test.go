//go:build unix

package report_test

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestAGoalReadsTheSameLaterAndElsewhere(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	noBad(r)
	plan := apptest.Graph("task-goal", apptest.Sub("a", "echo fine > a.txt; [ $ROUND = 1 ] && echo BAD > a.txt; report"), apptest.Sub("b", "echo $ROUND > b.txt; report", "a"))
	plan.ParentTask.Title = "Add two files"
	addAgent(r, "planner", "coordinate-agents propose --input "+r.File(plan))
	addAgent(r, "critic", `if [ $ROUND = 1 ]; then echo edit >> a.txt; coordinate-agents verdict --decision CHANGES_REQUESTED --feedback More. --subtask b
else coordinate-agents verdict --decision REVIEW_APPROVED; fi`)
	r.Do("run", "Add two files\n\nKeep them short.", "--id", "task-goal", "--planner", "planner", "--implementer", "fake", "--reviewer", "critic")
	planned, then := report(r), r.Events()
	wantAll(t, planned, "**Not approved:** the plan waits to be accepted.", "> Keep them short.", "planned by `planner`")
	r.Do("graph", "reject", "task-goal", "--feedback", "Think again.")
	r.Do("run", "task-goal", "--yes")
	wantAll(t, report(r), "**Approved** by the agent `critic`", "**Checks passed**", "**Not released.**", "- **Warning:** a reviewer altered", "altered `a.txt` in its own copy",
		"Think again.", "| planning | 2 | `planner` | the plan was sent back |", "| `a` | 2 | `fake` | a check failed |",
		"| `b` | 2 | `fake` | the review asked for changes |", "**Changes requested** by the agent `critic` in `b`")

	r.Commit("other", "main moves\n")
	r.Do("release", "approve", "task-goal", "--confirm", schemas.ReleaseWord)
	wantAll(t, report(r), "**Authorized for release**")
	r.Do("release", "land", "task-goal")
	landed := report(r)
	wantAll(t, landed, "**Landed** on `main`", "by a merge", "| landing |")

	r.Do("graph", "cleanup", "task-goal")
	apptest.Same(t, "after cleanup", report(r), landed)
	apptest.Same(t, "at the plan", report(r, "--at", fmt.Sprint(len(then))), planned)
	r.Shutdown()
	export := r.Scratch + "/export.jsonl"
	r.Do("journal", "export", "--output", export)
	elsewhere := apptest.Empty(t, "elsewhere")
	elsewhere.Git("init", "--quiet")
	elsewhere.Do("journal", "import", "--input", export)
	apptest.Same(t, "elsewhere", report(elsewhere), landed)

	// No moment of the story is one that cannot be told.
	for _, e := range elsewhere.Events() {
		if e.TaskID != "" && !strings.HasPrefix(e.Type, "SESSION_") && !strings.HasPrefix(e.Type, "WORKTREE_") {
			wantAll(t, report(elsewhere, "--at", fmt.Sprint(e.Sequence)), "# Add two files\n\n- **")
		}
	}
}

func TestConflictsAndDriftAreTold(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	addAgent(r, "mender", "echo both > shared; coordinate-agents done --commit-all")
	graph := apptest.Graph("task-clash", apptest.Sub("a", "echo a > shared; report"), apptest.Sub("b", "echo b > shared; report"))
	intents := schemas.IntentMap{SchemaVersion: 1, ParentTaskID: "task-clash", Subtasks: []schemas.SubtaskIntent{
		{ID: "a", WriteIntent: []string{"shared"}}, {ID: "b", WriteIntent: []string{"b.txt"}},
	}}
	r.Run("run", "--input", r.File(graph), "--intent-map", r.File(intents))
	wantAll(t, report(r), "**Not approved:** `b` conflicts with other work in `shared`.", "**not resolved**", "`b` wrote outside what the plan gave it: `shared`.")
	r.Do("graph", "resolve", "task-clash", "--agent", "mender")
	wantAll(t, report(r), "Integrating `b` conflicted in `shared`: resolved by the agent `mender`.", "| resolving | 1 | `mender` | a conflict |", "ready for review")
}

func TestALongHistoryKeepsItsBeginning(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	noBad(r)
	graph := apptest.Graph("task-long", apptest.Sub("a", "echo BAD $ROUND > a.txt; report"))
	// Subtasks that never start add events at a stop and a resume, and cost no process.
	for i := range 255 {
		graph.Subtasks = append(graph.Subtasks, apptest.Writes(schemas.SubtaskID(fmt.Sprint("waits", i)), "a"))
	}
	r.Run("run", "--input", r.File(graph), "--max-rounds", "1")
	r.Do("graph", "stop", "task-long")
	r.Do("graph", "resume", "task-long")
	r.Run("run", "task-long", "--max-rounds", "3")
	if !apptest.Get[api.GraphInspectResult](r, "graph", "inspect", "task-long").EarlierEvents {
		t.Fatal("inspect shows all of the history")
	}
	wantAll(t, report(r), "**Not approved:** no round is left (--max-rounds 3)", "| `a` | 1 | `fake` |", "| `a` | 3 | `fake` | a check failed |")
}
