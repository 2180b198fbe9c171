//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/shape"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/validate"
)

// published reads a committed schema as an outside program would.
func published(t *testing.T, name string) shape.Checker {
	t.Helper()
	var schema shape.Schema
	data, err := os.ReadFile(filepath.Join("..", "..", "schemas", name+shape.Suffix))
	if err == nil {
		err = schemas.Unmarshal(data, &schema)
	}
	checker, resolveErr := shape.NewChecker(&schema)
	if err != nil || resolveErr != nil {
		t.Fatalf("%s: %v, %v", name, err, resolveErr)
	}
	return checker
}

// wantFit also requires that the schema is not one that anything fits.
func wantFit(t *testing.T, name string, values ...schemas.Raw) {
	t.Helper()
	checker := published(t, name)
	if len(values) == 0 || checker.Check([]byte(`{"ok":true,"command":"task.graph-run"}`)) == nil {
		t.Errorf("%s: nothing to check, or nothing is refused", name)
	}
	for _, value := range values {
		if err := checker.Check(value); err != nil {
			t.Errorf("%s: %v\n%s", name, err, value)
		}
	}
}

// parts holds the pieces of an answer that have schemas of their own, as they were printed.
type parts struct {
	Task   schemas.Raw   `json:"task"`
	Graph  schemas.Raw   `json:"graph"`
	Plan   schemas.Raw   `json:"plan"`
	Error  schemas.Raw   `json:"error"`
	Events []schemas.Raw `json:"events"`
}

func TestRealOutputFitsThePublishedSchemas(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	answer := func(schema string, wantOK bool, args ...string) parts {
		t.Helper()
		result := r.Run(append(args, "--json")...)
		envelope, pieces := apptest.Decode[parts](r, result)
		if envelope.OK != wantOK {
			t.Fatalf("%q: %s", args, result.Stdout)
		}
		wantFit(t, "task-graph-v1-"+schema, schemas.Raw(result.Stdout))
		if pieces.Graph != nil {
			wantFit(t, "task-graph-v1-record", pieces.Graph)
		}
		return pieces
	}
	intents := schemas.IntentMap{SchemaVersion: 1, ParentTaskID: "task-shape", Subtasks: []schemas.SubtaskIntent{
		{ID: "a", WriteIntent: []string{"a.txt"}}, {ID: "b", WriteIntent: []string{"elsewhere"}},
	}}
	flaky := apptest.Sub("b", `[ -e "$SCRATCH/again" ] || exit 3; echo b > b.txt; report; exit`, "a")
	r.Do("graph", "create", "--input", r.File(apptest.Graph("task-shape", apptest.Writes("a"), flaky)), "--intent-map", r.File(intents))

	wantFit(t, "task-graph-v1-plan", answer("plan", true, "graph", "plan").Plan)
	wantFit(t, "runtime-error", answer("integrate", false, "graph", "integrate").Error)
	answer("run", true, "graph", "run")
	wantFit(t, "task", apptest.Get[parts](r, "task", "status", "task-shape").Task)
	answer("advance", true, "graph", "advance", "--max-waves", "2")
	answer("recovery", true, "graph", "recover")
	answer("recovery", true, "graph", "stop")
	r.Write(filepath.Join(r.Scratch, "again"), "")
	answer("recovery", true, "graph", "resume")
	answer("advance", true, "graph", "advance", "--max-waves", "2")
	answer("integrate", true, "graph", "integrate")
	answer("review", true, "graph", "review", "--decision", "REVIEW_APPROVED")

	var graph struct {
		Subtasks []struct {
			Evidence   []schemas.Raw `json:"evidence"`
			ScopeAudit schemas.Raw   `json:"scopeAudit"`
		} `json:"subtasks"`
	}
	r.Must(schemas.Unmarshal(answer("recovery", true, "graph", "cleanup", "task-shape").Graph, &graph))
	for _, subtask := range graph.Subtasks {
		wantFit(t, "evidence", subtask.Evidence...)
		wantFit(t, "scope-audit-v1", subtask.ScopeAudit)
	}

	wantFit(t, "task", apptest.Get[parts](r, "task", "create", "One", "--implementer", "fake", "--spec", "RUN: echo 1 > one; report").Task,
		apptest.Get[parts](r, "task", "dispatch", "--session-wait-ms", "60000").Task,
		apptest.Get[parts](r, "task", "review", "--decision", "REVIEW_APPROVED", "--evidence", `{"tests":[1]}`).Task)
	wantFit(t, "event", apptest.Get[parts](r, "journal", "tail", "--after", "0", "--limit", "10000").Events...)
}

const (
	sampleGraph = `{"$schema":"task-graph-v1.schema.json","schemaVersion":1,"baseMode":"graph","maxConcurrency":2,
"parentTask":{"id":"task-notes","title":"Keep notes","planner":"one","reviewer":"one"},
"subtasks":[{"id":"store","implementer":"one","spec":"Store them."},{"id":"find","implementer":"one","spec":"Find them.","dependsOn":["store"]}]}`
	sampleMap = `{"$schema":"intent-map-v1.schema.json","schemaVersion":1,"parentTaskId":"task-notes","scopePolicy":"strict",
"subtasks":[{"id":"store","writeIntent":["store/**"]},{"id":"find","writeIntent":[]}]}`
)

// edit changes a sample, and says whether it stays valid.
type edit struct {
	from, to string
	valid    bool
}

func TestTheSchemasOfFilesAgreeWithTheValidator(t *testing.T) {
	t.Parallel()
	graphOf := func(text string) (schemas.GraphSpec, error) {
		return validate.Graph(schemas.Document{Name: "graph.json", Bytes: []byte(text)}, []schemas.AgentID{"one"})
	}
	agree := func(name, sample string, read func(string) error, edits ...edit) {
		checker := published(t, name)
		for _, e := range edits {
			text := strings.Replace(sample, e.from, e.to, 1)
			if bySchema, byValidator := checker.Check([]byte(text)), read(text); (bySchema == nil) != e.valid || (byValidator == nil) != e.valid {
				t.Errorf("%s with %.60q for %q: the schema says %.200v, the validator %.200v", name, e.to, e.from, bySchema, byValidator)
			}
		}
	}
	agree("task-graph-v1", sampleGraph, func(text string) error {
		_, err := graphOf(text)
		return err
	}, edit{"", "", true}, edit{`"baseMode":"graph",`, "", true}, edit{`:2,`, `:32,`, true},
		edit{`"find"`, `"` + strings.Repeat("f", 64) + `"`, true}, edit{"Keep notes", strings.Repeat("x", schemas.TitleBytesMax), true},
		edit{`:2,`, `:33,`, false}, edit{`:2,`, `:0,`, false}, edit{`:1,`, `:2,`, false}, edit{`"graph",`, `"head",`, false},
		edit{`"find"`, `"` + strings.Repeat("f", 65) + `"`, false}, edit{`"find"`, `"Find"`, false}, edit{"task-notes", "notes", false},
		edit{"Keep notes", strings.Repeat("x", schemas.TitleBytesMax+1), false}, edit{"Store them.", " ", false},
		edit{"dependsOn", "depends", false}, edit{`["store"]`, `["store","store"]`, false}, edit{`,"reviewer":"one"`, "", false})

	graph, _ := graphOf(sampleGraph)
	agree("intent-map-v1", sampleMap, func(text string) error {
		_, err := validate.IntentMap(schemas.Document{Name: "map.json", Bytes: []byte(text)}, graph)
		return err
	}, edit{"", "", true}, edit{`"scopePolicy":"strict",`, "", true},
		edit{"strict", "loose", false}, edit{"store/**", "", false}, edit{`"store/**"`, `"a","a"`, false},
		edit{`,"writeIntent":[]`, "", false}, edit{"store/**", strings.Repeat("x", schemas.PatternBytesMax+1), false})
}
