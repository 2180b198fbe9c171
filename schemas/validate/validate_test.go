package validate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coordinate-agents/schemas"
)

const graphJSON = `{"schemaVersion": 1,
"parentTask": {"id": "task-search", "title": "Add search", "planner": "codex", "reviewer": "codex"},
"subtasks": [
{"id": "query", "implementer": "codex", "spec": "Query it.", "dependsOn": ["index", "docs"], "checks": []},
{"id": "index", "implementer": "claude", "spec": "Build it."},
{"id": "docs", "implementer": "claude", "spec": "Tell.", "dependsOn": null}],
"maxConcurrency": 2}`

const mapJSON = `{"schemaVersion": 1, "parentTaskId": "task-search",
"subtasks": [{"id": "query", "writeIntent": []},
{"id": "index", "writeIntent": ["src\\b", "./src//a/"]},
{"id": "docs", "writeIntent": ["*.md"]}]}`

const projectJSON = `{"version": 1,
"agents": [{"id": "codex", "adapter": "codex-cli"},
{"id": "fake", "adapter": "mine", "command": "run it", "args": []}],
"workflow": {"implementer": "fake"}, "sessions": {"keep": 0}}`

var agents = []schemas.AgentID{"codex", "claude"}

func file(text string) schemas.Document {
	return schemas.Document{Name: "in.json", Bytes: []byte(text)}
}

func wantGraph() schemas.GraphSpec {
	return schemas.GraphSpec{
		SchemaVersion: 1, MaxConcurrency: 2,
		ParentTask: schemas.ParentTask{ID: "task-search", Title: "Add search", Planner: "codex", Reviewer: "codex"},
		Subtasks: []schemas.SubtaskSpec{
			{ID: "docs", Implementer: "claude", Spec: "Tell.", DependsOn: []schemas.SubtaskID{}},
			{ID: "index", Implementer: "claude", Spec: "Build it.", DependsOn: []schemas.SubtaskID{}},
			{ID: "query", Implementer: "codex", Spec: "Query it.", DependsOn: []schemas.SubtaskID{"docs", "index"}, Checks: []string{}},
		},
	}
}

func same[T any](t *testing.T, want, got T, err error) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("error %v; difference:\n%s", err, diff)
	}
}

// edit spoils a valid file. Each wanted fault is "LINE PATH WORDS".
type edit struct{ old, new, faults string }

func checkFaults(t *testing.T, err error, code schemas.Code, stage, faults string) {
	t.Helper()
	got, want := schemas.AsError(err), strings.Split(faults, "\n")
	if got == nil || got.Code != code || got.Stage != stage || got.Hint == "" || len(got.Faults) != len(want) {
		t.Errorf("got %#v\nwant %s with %s", got, code, faults)
		return
	}
	for i, fault := range got.Faults {
		words, placed := strings.CutPrefix(want[i], fmt.Sprintf("%d %s ", fault.Line, fault.Path))
		listed := fault.Message
		if fault.Line > 0 && fault.Path != "" {
			listed = fmt.Sprintf("in.json, line %d: %s: %s", fault.Line, fault.Path, listed)
		}
		if !placed || !strings.Contains(fault.Message, words) || !strings.Contains(got.Message, listed) {
			t.Errorf("got %+v\nwant %s", fault, want[i])
		}
	}
}

func (e edit) on(text string) schemas.Document { return file(strings.Replace(text, e.old, e.new, 1)) }

func TestGraphIsNormalized(t *testing.T) {
	got, err := Graph(file(graphJSON), agents)
	same(t, wantGraph(), got, err)
	got, err = Graph(file("---\n"+graphJSON), agents)
	same(t, wantGraph(), got, err)

	shuffled := wantGraph()
	slices.Reverse(shuffled.Subtasks)
	slices.Reverse(shuffled.Subtasks[0].DependsOn)
	got, err = GraphSpec(shuffled, agents)
	same(t, wantGraph(), got, err)
	same(t, []schemas.SubtaskID{"index", "docs"}, shuffled.Subtasks[0].DependsOn, nil)
}

func TestGraphFaults(t *testing.T) {
	for _, e := range []edit{
		{`"schemaVersion": 1`, `"schemaVersion": 2`, "1 schemaVersion upgrade"},
		{`"schemaVersion": 1`, `"schemaVersion": 0`, "1 schemaVersion must be 1"},
		{`"schemaVersion": 1`, `"baseMode": "dependency"`, "1 schemaVersion missing\n" + `1 baseMode did you mean "dependencies"?`},
		{`"task-search"`, `"search"`, `2 parentTask.id did you mean "task-search"?`},
		{`"Add search"`, `" ", "spec": "\n"`, "2 parentTask.title empty\n2 parentTask.spec empty"},
		{`"planner": "codex", "reviewer": "codex"`, `"planner": "x", "implementer": "y", "reviewer": "z"`,
			`2 parentTask.planner (configured: "codex", "claude")` + "\n2 parentTask.implementer \"y\"\n2 parentTask.reviewer \"z\""},
		{`"claude"`, `"cluade"`, `5 subtasks[1].implementer did you mean "claude"?`},
		{`"id": "query"`, `"id": "My Query"`, `4 subtasks[0].id did you mean "my-query"?`},
		{`"id": "query"`, `"id": "nul"`, "4 subtasks[0].id device name"},
		{`"id": "query", `, ``, "4 subtasks[0].id missing"},
		{`"id": "docs"`, `"id": "index"`, "4 subtasks[0].dependsOn[1] unknown subtask \"docs\"\n6 subtasks[2].id duplicate subtask ID \"index\": subtasks[1]"},
		{`["index", "docs"]`, `["indx", "query", "docs", "docs"]`,
			"4 subtasks[0].dependsOn[0] did you mean \"index\"?\n4 subtasks[0].dependsOn[1] itself\n4 subtasks[0].dependsOn[3] repeats"},
		{`null`, `["query"]`, "4 subtasks[0].dependsOn[1] query -> docs -> query"},
		{`"dependsOn": null`, `"needs": []`, `6 subtasks[2].needs did you mean "dependsOn"?`},
		{`"dependsOn": null`, `"depends_on": ["x"]`, "6 subtasks[2].depends_on \"dependsOn\"\n6 subtasks[2].dependsOn[0] unknown"},
		{`"Tell."`, `" \t\u200b"`, `6 subtasks[2].spec the spec of subtask "docs" is empty`},
		{`"checks": []`, `"checks": ["a", "", "a"]`, "4 subtasks[0].checks[1] no name\n4 subtasks[0].checks[2] repeats"},
		{graphJSON[strings.Index(graphJSON, "[\n"):strings.LastIndex(graphJSON, "]")], "[", "3 subtasks no subtasks"},
		{`: 2}`, `: 0}`, "7 maxConcurrency from 1 to 32"},
		{`: 2}`, `: 33}`, "7 maxConcurrency not 33"},
		{`"maxConcurrency": 2`, ``, "1 maxConcurrency missing"},
	} {
		_, err := Graph(e.on(graphJSON), agents)
		checkFaults(t, err, schemas.CodeTaskGraphInvalid, schemas.StageGraphValidation, e.faults)
	}
}

func TestEveryCycleIsSpelledOut(t *testing.T) {
	spec := wantGraph()
	spec.Subtasks = nil
	for _, pair := range []string{"ab", "bc", "ca", "da", "ef", "fe"} {
		spec.Subtasks = append(spec.Subtasks, schemas.SubtaskSpec{
			ID: schemas.SubtaskID(pair[:1]), Implementer: "codex", Spec: "x", DependsOn: []schemas.SubtaskID{schemas.SubtaskID(pair[1:])},
		})
	}
	_, err := GraphSpec(spec, agents)
	checkFaults(t, err, schemas.CodeTaskGraphInvalid, schemas.StageGraphValidation,
		"0 subtasks[0].dependsOn[0] a -> b -> c -> a;\n0 subtasks[4].dependsOn[0] e -> f -> e;")
}

func TestGraphLimits(t *testing.T) {
	spec, ids := wantGraph(), []schemas.SubtaskID{}
	spec.Subtasks = nil
	for i := range schemas.SubtasksMax {
		id := schemas.SubtaskID(fmt.Sprintf("s%03d", i))
		spec.Subtasks, ids = append(spec.Subtasks, schemas.SubtaskSpec{ID: id, Implementer: "codex", Spec: "x", DependsOn: ids}), append(ids, id)
	}
	spec.Subtasks[0].Spec, spec.Subtasks[0].Title = strings.Repeat("x", schemas.TextBytesMax), strings.Repeat("x", schemas.TitleBytesMax)
	saved, _ := schemas.Marshal(spec)
	for _, prefix := range []string{"", "---\n"} {
		if got, err := Graph(file(prefix+string(saved)), agents); err != nil || !slices.Equal(got.Subtasks[255].DependsOn, ids[:255]) {
			t.Errorf("the largest graph was not read: %v", err)
		}
	}

	spec.Subtasks[0].Spec += "x"
	spec.Subtasks[0].Title += "x"
	_, err := GraphSpec(spec, agents)
	checkFaults(t, err, schemas.CodeInputTooLarge, schemas.StageGraphValidation,
		"0 subtasks[0].title 1 KiB\n0 subtasks[0].spec \"s000\" is over the limit of 256 KiB")
	spec.Subtasks = append(spec.Subtasks, spec.Subtasks[1])
	_, err = GraphSpec(spec, agents)
	checkFaults(t, err, schemas.CodeTaskGraphInvalid, schemas.StageGraphValidation, "0 subtasks limit of 256")
}

func TestIntentMapIsNormalized(t *testing.T) {
	want := schemas.IntentMap{SchemaVersion: 1, ParentTaskID: "task-search", ScopePolicy: schemas.ScopeWarn, Subtasks: []schemas.SubtaskIntent{
		{ID: "docs", WriteIntent: []string{"*.md"}}, {ID: "index", WriteIntent: []string{"src/a", "src/b"}}, {ID: "query", WriteIntent: []string{}},
	}}
	got, err := IntentMap(file(mapJSON), wantGraph())
	same(t, want, got, err)
	got.Subtasks[2].WriteIntent = nil
	got, err = IntentMapValue(got, wantGraph())
	same(t, want, got, err)
}

func TestIntentMapFaults(t *testing.T) {
	for _, e := range []edit{
		{`"task-search"`, `"task-other", "scopePolicy": "Strict"`, "1 parentTaskId \"task-other\"\n1 scopePolicy did you mean \"strict\"?"},
		{`"docs"`, `"doc"`, "2 subtasks \"docs\" has no entry\n4 subtasks[2].id did you mean \"docs\"?"},
		{`"docs"`, `"index"`, "2 subtasks \"docs\" has no entry\n4 subtasks[2].id duplicate"},
		{`, "writeIntent": []`, ``, "2 subtasks[0].writeIntent missing"},
		{`"*.md"`, `"../a", "a", "./a", 1`, "4 subtasks[2].writeIntent[3] expected text\n4 subtasks[2].writeIntent[0] \"../a\"\n4 subtasks[2].writeIntent[2] duplicate"},
		{`"*.md"`, strings.Repeat(`"a",`, 257), "4 subtasks[2].writeIntent limit of 256"},
	} {
		_, err := IntentMap(e.on(mapJSON), wantGraph())
		checkFaults(t, err, schemas.CodeTaskGraphInvalid, schemas.StageIntentValidation, e.faults)
	}
	_, err := IntentMap(edit{old: "*.md", new: strings.Repeat("a", 1025)}.on(mapJSON), wantGraph())
	checkFaults(t, err, schemas.CodeInputTooLarge, schemas.StageIntentValidation, "4 subtasks[2].writeIntent[0] 1 KiB")
}

func TestProjectConfig(t *testing.T) {
	got, err := ProjectConfig(file(projectJSON))
	same(t, schemas.ProjectConfig{
		Version: 1, Workflow: schemas.Workflow{Implementer: "fake"}, Sessions: schemas.SessionSettings{Keep: new(0)},
		Agents: []schemas.AgentConfig{
			{ID: "codex", Adapter: "codex-cli"},
			{ID: "fake", Adapter: "mine", AgentCommand: schemas.AgentCommand{Command: "run it", Args: []string{}}},
		},
	}, got, err)
	saved, _ := schemas.MarshalIndent(schemas.DefaultProjectConfig())
	got, err = ProjectConfig(file(string(saved)))
	same(t, schemas.DefaultProjectConfig(), got, err)

	for _, e := range []edit{
		{projectJSON, "", "1  the file is empty"},
		{projectJSON, "version: 1", "1  must be JSON"},
		{`"version": 1`, `"version": 2, "novelty": 1`, "1 version upgrade"},
		{`"codex"`, `"com1"`, "2 agents[0].id device name"},
		{`"codex"`, `"fake"`, "3 agents[1].id duplicate"},
		{`"mine"`, `""`, "3 agents[1].adapter empty"},
		{`"run it"`, `"C:\tools"`, "3 agents[1].command control character"},
		{`"run it"`, `"run "`, `3 agents[1].command did you mean "run"?`},
		{`[]`, `"-p x"`, `3 agents[1].args ["-p", "x"]`},
		{`[]`, `["\u0000"]`, "3 agents[1].args[0] NUL"},
		{`"implementer": "fake"`, `"reviewer": "faek"`, `4 workflow.reviewer did you mean "fake"?`},
		{`0}`, `-1}, "git": {"commitTimeoutSeconds": -1}, "worktrees": {"dir": " "}`,
			"4 worktrees.dir blank\n4 git.commitTimeoutSeconds not -1\n4 sessions.keep not -1"},
	} {
		_, err := ProjectConfig(e.on(projectJSON))
		checkFaults(t, err, schemas.CodeInvalidAgentConfig, "", e.faults)
	}
}

func TestUserConfig(t *testing.T) {
	got, err := UserConfig(file(`{"version": 1}`))
	same(t, schemas.UserConfig{Version: 1, Agents: map[schemas.AgentID]schemas.AgentCommand{}}, got, err)
	got, err = UserConfig(file(`{"version": 1, "agents": {"a": {"command": "x"}, "b": {"args": []}, "c": null}}`))
	same(t, map[schemas.AgentID]schemas.AgentCommand{"a": {Command: "x"}, "b": {Args: []string{}}}, got.Agents, err)
	_, err = UserConfig(file("{\"agents\": {\n\"My.Agent\": {},\n\"a\": {\"cmd\": \"x\"}}}"))
	checkFaults(t, err, schemas.CodeInvalidAgentConfig, "",
		"1 version missing\n2 agents[\"My.Agent\"] \"my-agent\"\n3 agents.a.cmd did you mean \"command\"?")
}
