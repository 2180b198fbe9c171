package shape

import (
	"reflect"

	"coordinate-agents/schemas"
)

// The files that people write have rules beyond their types. A schema counts
// characters where the limits count bytes, so it never refuses a valid length.

// document describes what all such files share.
func document(t reflect.Type) *Schema {
	type header struct {
		Schema string `json:"$schema,omitzero" help:"This schema's address, for editors."`
	}
	s := Input(reflect.TypeFor[header](), t)
	s.Properties["schemaVersion"].Const = new(any(1))
	subtasks := s.Properties["subtasks"]
	subtasks.MinItems, subtasks.MaxItems = new(1), new(schemas.SubtasksMax)
	return s
}

func taskGraph() *Schema {
	s := document(reflect.TypeFor[schemas.GraphSpec]())
	concurrency := described(s, "maxConcurrency", "How many subtasks may run at once.")
	concurrency.Minimum, concurrency.Maximum = new(1.0), new(float64(schemas.ConcurrencyMax))
	described(s, "baseMode", "Where a subtask starts: at the graph's base commit, or at a merge of its dependencies' work.")

	parent := s.Defs["ParentTask"]
	described(parent, "id", "The graph's ID.").Pattern = schemas.TaskIDPattern
	needsText(described(parent, "title", "The goal, in a line."), schemas.TitleBytesMax)
	described(parent, "spec", "The goal in full, which every subtask's agent is shown.").MaxLength = new(schemas.TextBytesMax)
	described(parent, "design", "The design that the subtasks share.").MaxLength = new(schemas.TextBytesMax)
	described(parent, "acceptanceCriteria", "What has to hold of the finished work, which the reviewer checks.")
	described(parent, "interfaces", "The names, signatures and formats that several subtasks rely on.")
	described(parent, "assumptions", "What the plan takes the goal to mean where that is unclear.")
	for _, role := range []string{"planner", "implementer", "reviewer"} {
		described(parent, role, "A configured agent.").Pattern = schemas.NamePattern
	}

	subtask := s.Defs["SubtaskSpec"]
	described(subtask, "id", "Unique within the graph.").Pattern = schemas.NamePattern
	described(subtask, "title", "The subtask, in a line.").MaxLength = new(schemas.TitleBytesMax)
	described(subtask, "implementer", "A configured agent.").Pattern = schemas.NamePattern
	needsText(described(subtask, "spec", "What the implementer is to do."), schemas.TextBytesMax)
	described(subtask, "timeLimit", "How long one round may take, such as 45m, or none (default: the project's tasks.timeLimit).")
	dependsOn := described(subtask, "dependsOn", "The subtasks that must succeed first.")
	dependsOn.UniqueItems, dependsOn.Items.Pattern = true, schemas.NamePattern
	checks := described(subtask, "checks", "The project's checks that apply (default: all).")
	checks.UniqueItems, checks.Items.Pattern = true, notBlank
	return s
}

func intentMap() *Schema {
	s := document(reflect.TypeFor[schemas.IntentMap]())
	described(s, "parentTaskId", "The graph's ID.").Pattern = schemas.TaskIDPattern
	described(s, "scopePolicy", "What follows when a subtask writes outside its intent (default warn).")
	described(s, "subtasks", "Exactly one entry for each subtask of the graph.")

	entry := s.Defs["SubtaskIntent"]
	described(entry, "id", "The subtask's ID.").Pattern = schemas.NamePattern
	patterns := described(entry, "writeIntent", "Paths or globs within the repository; a folder covers what is in it.")
	patterns.UniqueItems, patterns.MaxItems = true, new(schemas.PatternsMax)
	needsText(patterns.Items, schemas.PatternBytesMax)
	return s
}

const notBlank = `\S`

func described(object *Schema, property, description string) *Schema {
	s := object.Properties[property]
	s.Description = description
	return s
}

func needsText(s *Schema, lengthMax int) { s.Pattern, s.MaxLength = notBlank, &lengthMax }
