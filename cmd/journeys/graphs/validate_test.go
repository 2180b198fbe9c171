//go:build unix

package graphs_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	graphText = `{"schemaVersion": 1,
 "parentTask": {"id": "task-graph", "title": "Süche", "planner": "fake", "reviewer": "fake"},
 "subtasks": [{"id": "index", "implementer": "fake", "spec": "Build it.", "dependsOn": []},
              {"id": "query", "implementer": "fake", "spec": "Query it.", "dependsOn": ["index"]}],
 "maxConcurrency": 2}`
	mapText = `{"schemaVersion": 1, "parentTaskId": "task-graph", "scopePolicy": "warn",
 "subtasks": [{"id": "index", "writeIntent": ["index/**"]}, {"id": "query", "writeIntent": []}]}`
)

// flaw spoils a valid document. Its refusal must name path, and say words.
type flaw struct{ old, new, path, words string }

func (p project) spoil(text string, f flaw) string {
	p.T.Helper()
	p.mentions("the valid document", text, f.old)
	return p.Write(p.Scratch+"/spoilt.json", strings.Replace(text, f.old, f.new, 1))
}

func (p project) refusedAt(f flaw, stage string, args ...string) {
	p.T.Helper()
	for _, command := range [][]string{{"graph", "validate"}, {"graph", "create"}, {"run"}} {
		err := p.fails(schemas.CodeTaskGraphInvalid, append(command, args...)...)
		placed := slices.ContainsFunc(err.Faults, func(fault schemas.Fault) bool { return fault.Path == f.path && fault.Line > 0 })
		if err.Stage != stage || !placed || !strings.Contains(err.Message, f.words) {
			p.T.Errorf("%s with %.60s: want %s and %q at stage %s, got %+v", command, f.new, f.path, f.words, stage, err)
		}
	}
}

func TestInvalidGraphsAreRefusedWithTheirPlace(t *testing.T) {
	p := begin(t)
	p.changesNothing(func() {
		for _, f := range []flaw{
			{`"id": "query"`, `"id": "index"`, "subtasks[1].id", "duplicate"},
			{`"id": "query"`, `"id": "Query"`, "subtasks[1].id", "Query"},
			{`"id": "query"`, `"id": "../query"`, "subtasks[1].id", "../query"},
			{`"id": "query"`, `"id": "__integration__"`, "subtasks[1].id", "__integration__"},
			{`"id": "query"`, `"id": "` + strings.Repeat("q", 65) + `"`, "subtasks[1].id", "malformed"},
			{`"task-graph"`, `"graph"`, "parentTask.id", "task-"},
			{`["index"]`, `["indx"]`, "subtasks[1].dependsOn[0]", "indx"},
			{`["index"]`, `["index", "index"]`, "subtasks[1].dependsOn[1]", "repeats"},
			{`["index"]`, `["query"]`, "subtasks[1].dependsOn[0]", "itself"},
			{`[]`, `["query"]`, "subtasks[0].dependsOn[0]", "index -> query -> index"},
			{`"implementer": "fake"`, `"implementer": "nobody"`, "subtasks[0].implementer", "nobody"},
			{`"reviewer": "fake"`, `"reviewer": "nobody"`, "parentTask.reviewer", "nobody"},
			{`"Query it."`, `" \n"`, "subtasks[1].spec", "empty"},
			{`: 2}`, `: 0}`, "maxConcurrency", "32"},
			{`: 2}`, `: 33}`, "maxConcurrency", "32"},
			{`: 2}`, `: 1.5}`, "maxConcurrency", "1.5"},
			{`: 2}`, `: 2, "baseMode": "head"}`, "baseMode", "dependencies"},
			{`: 2}`, `: 2, "maxConcurrency": 3}`, "maxConcurrency", "line 5"},
			{`: 1,`, `: 2,`, "schemaVersion", "1"},
			{`"dependsOn": ["index"]`, `"dependOn": ["index"]`, "subtasks[1].dependOn", "dependsOn"},
		} {
			p.refusedAt(f, schemas.StageGraphValidation, "--input", p.spoil(graphText, f))
		}
	})
	p.is("worktrees exist", p.Exists(p.Worktree()), false)
}

func TestInvalidIntentMapsAreRefusedWithTheirPlace(t *testing.T) {
	p := begin(t)
	graph := p.Write(p.Scratch+"/graph.json", graphText)
	flaws := []flaw{
		{`"task-graph"`, `"task-other"`, "parentTaskId", "task-other"},
		{`"warn"`, `"lax"`, "scopePolicy", "strict"},
		{`, {"id": "query", "writeIntent": []}`, ``, "subtasks", "query"},
		{`"id": "query"`, `"id": "index"`, "subtasks[1].id", "duplicate"},
		{`"id": "query"`, `"id": "other"`, "subtasks[1].id", "other"},
		{`"index/**"`, `"a/b", ".\\a//b"`, "subtasks[0].writeIntent[1]", "duplicate"},
	}
	for _, pattern := range []string{`/src`, `C:\\src`, `\\\\server\\share`, `a/../b`, `a\u0007b`, `!a`, ``} {
		flaws = append(flaws, flaw{`index/**`, pattern, "subtasks[0].writeIntent[0]", "index"})
	}
	p.changesNothing(func() {
		for _, f := range flaws {
			p.refusedAt(f, schemas.StageIntentValidation, "--input", graph, "--intent-map", p.spoil(mapText, f))
		}
	})
}

func TestEveryFaultIsNamedAtOnce(t *testing.T) {
	p := begin(t)
	text := strings.NewReplacer(`"Build it."`, `""`, `["index"]`, `["gone"]`, `: 2}`, `: 99, "colour": 1}`).Replace(graphText)
	err := p.fails(schemas.CodeTaskGraphInvalid, "graph", "validate", "--input", p.Write(p.Scratch+"/graph.json", text))
	p.is("faults", len(err.Faults), 4)
	p.mentions("the message", err.Message, "subtasks[0].spec", "gone", "99", "colour")
}

func TestGraphLimits(t *testing.T) {
	p := begin(t)
	var many specs
	for i := range 257 {
		many = append(many, writes(schemas.SubtaskID(fmt.Sprint("s", i))))
	}
	long := writes("a")
	long.Spec = strings.Repeat("x", 256<<10)
	p.Do("graph", "validate", "--input", p.input("", many[:256]...))
	p.Do("graph", "validate", "--input", p.input("", long))
	long.Spec += "x"
	for limit, subtasks := range map[string]specs{"256": many, "256 KiB": {long}, "at least one": {}} {
		result := p.Run("graph", "validate", "--json", "--input", p.input("", subtasks...))
		p.is("exit code", result.Code, 1)
		p.mentions("the refusal", result.Stdout, limit)
	}
}

func TestValidateLeavesNoTrace(t *testing.T) {
	t.Parallel()
	p := project{apptest.Empty(t, "repo")}
	p.Git("init", "--quiet")
	p.Commit("README.md", "hello\n")
	valid := p.Write(p.Scratch+"/graph.json", strings.ReplaceAll(graphText, "fake", "codex"))
	intents := p.Write(p.Scratch+"/map.json", mapText)
	record := func() string { return p.contents(p.Root) + p.contents(p.Home) + p.contents(p.Scratch) }
	before := record()

	validation := apptest.Get[api.GraphValidateResult](p.Repo, "graph", "validate", "--input", valid, "--intent-map", intents).Validation
	p.fails(schemas.CodeTaskGraphInvalid, "graph", "validate", "--input", intents)

	p.is("side effects", validation.SideEffects, false)
	p.is("files", record(), before)
	p.is("a daemon runs", p.Daemon().Running, false)
}

func TestCreateIsOneEventAndPlanIsNone(t *testing.T) {
	p := begin(t)
	base, before := p.Git("rev-parse", "HEAD"), len(p.Events())
	input := p.input("", writes("b", "a"), writes("a"))
	graph := apptest.Get[api.GraphResult](p.Repo, "graph", "create", "--input", input).Graph
	events := p.Events()[before:]
	if len(events) != 1 || events[0].Type != "TASK_GRAPH_CREATED" {
		t.Errorf("events: %+v", events)
	}
	p.is("states", states(graph), "CREATED a:READY b:WAITING")
	p.is("base", []any{graph.BaseCommit, graph.BaseMode}, []any{base, "graph"})

	files := p.contents(p.Root, "agent-bus")
	p.changesNothing(func() {
		p.is("a second plan", p.Run("graph", "plan", id, "--json").Stdout, p.Run("graph", "plan", id, "--json").Stdout)
		p.is("a second create", p.Run("graph", "create", "--input", input).Code, 1)
	})
	p.is("files", p.contents(p.Root, "agent-bus"), files)
	p.is("launches", p.launched(), "")
}

func TestThreeSpellingsAreOneCommand(t *testing.T) {
	p := begin(t)
	p.create("", writes("a"))
	for _, verb := range []string{"status", "inspect", "plan", "wait", "recover", "resume", "cleanup"} {
		want := p.Run("graph", verb, id, "--json")
		envelope, _ := apptest.Decode[api.None](p.Repo, want)
		p.is("envelope", envelope, apptest.Envelope{OK: true, Command: "task.graph-" + verb, Root: p.Root})
		p.is("task graph "+verb, p.Run("task", "graph", verb, "--id", id, "--json"), want)
		p.is("task graph-"+verb, p.Run("task", "graph-"+verb, id, "--json"), want)
	}
}
