package shape

import (
	"reflect"
	"strings"

	"coordinate-agents/commands"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Suffix ends the name of every published schema.
const Suffix = ".schema.json"

// File is a published schema.
type File struct {
	Name   string
	Schema *Schema
}

// Files returns the schemas that the project publishes. Each stands alone.
func Files() []File {
	return []File{
		file("task", "A single task, or a graph summed up as one.", Record(reflect.TypeFor[api.Task]())),
		file("evidence", "An agent's report, with what Git confirmed of it.", Record(reflect.TypeFor[schemas.Evidence]())),
		file("event", "One event of the journal.", Record(reflect.TypeFor[schemas.Event]())),
		file("runtime-error", "The error of a command, a task or a subtask.", Record(reflect.TypeFor[schemas.Error]())),
		file("scope-audit-v1", "What a subtask wrote, compared with its write intent.", Record(reflect.TypeFor[schemas.ScopeAudit]())),
		file("intent-map-v1", "The paths that each subtask of a graph means to write."+validateNote, intentMap()),
		file("task-graph-v1", "A task graph, as a person or a planner writes it."+validateNote, taskGraph()),
		file("task-graph-v1-record", "A task graph with its state.", Record(reflect.TypeFor[api.Graph]())),
		file("task-graph-v1-plan", "The answer of graph plan, or the plan object in it.", plan()),
		answers("task-graph-v1-run", "run"),
		answers("task-graph-v1-advance", "advance"),
		answers("task-graph-v1-recovery", "recover", "resume", "stop", "cleanup"),
		answers("task-graph-v1-integrate", "integrate"),
		answers("task-graph-v1-review", "review"),
	}
}

const validateNote = " graph validate checks more: unique IDs, references, cycles, patterns, and lengths in bytes."

func file(name, description string, s *Schema) File {
	s.Schema, s.Title, s.Description = "https://json-schema.org/draft/2020-12/schema", name, description
	return File{Name: name + Suffix, Schema: s}
}

// answers describes the envelopes of graph commands that share a result.
func answers(name string, verbs ...string) File {
	b := newBuilder(false)
	return file(name, "The answer of graph "+strings.Join(verbs, ", graph ")+".", b.finish(b.graphEnvelope(verbs...)))
}

func (b *builder) graphEnvelope(verbs ...string) *Schema {
	const prefix = "task.graph-"
	s := b.envelope(commands.Find(prefix + verbs[0]).Output)
	for _, verb := range verbs {
		s.Properties["command"].Enum = append(s.Properties["command"].Enum, prefix+verb)
	}
	return s
}

func plan() *Schema {
	b := newBuilder(false)
	return b.finish(&Schema{Type: "object", If: &Schema{Required: []string{"ok"}}, Then: b.graphEnvelope("plan"), Else: b.of(reflect.TypeFor[api.Plan]())})
}
