package validate

import (
	"cmp"
	"slices"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
)

const subtasksPath document.Path = "subtasks"

// Graph reads and checks a Task Graph. agents are those configured.
func Graph(doc schemas.Document, agents []schemas.AgentID) (schemas.GraphSpec, error) {
	spec, report := document.Decode[schemas.GraphSpec](doc, document.Format{YAML: true, Synonyms: map[string]string{
		"tasks": "subtasks", "steps": "subtasks", "task": "parentTask", "parallelism": "maxConcurrency",
		"deps": "dependsOn", "dependencies": "dependsOn", "needs": "dependsOn", "after": "dependsOn", "requires": "dependsOn",
		"description": "spec", "prompt": "spec", "instructions": "spec", "agent": "implementer", "assignee": "implementer",
		"timeout": "timeLimit", "name": "title", "subtaskid": "id", "taskid": "id",
		"criteria": "acceptanceCriteria", "acceptance": "acceptanceCriteria", "sharedinterfaces": "interfaces",
	}})
	return checker{report}.graph(spec, agents)
}

// MeantAsGraph reports whether a document tries to be a Task Graph at all, as
// another tool's plan or a list in Markdown does not.
func MeantAsGraph(doc schemas.Document) bool {
	text, _ := document.Text(doc.Bytes) // What is no text has a fault that says so.
	text = strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(text))
	has := func(field string) bool { return strings.Contains(text, field) }
	return blank(text) || has("parenttask") || has("subtasks") && (has("schemaversion") || has("implementer"))
}

// GraphSpec checks a graph that came from no file, such as an amended one.
func GraphSpec(spec schemas.GraphSpec, agents []schemas.AgentID) (schemas.GraphSpec, error) {
	c := checker{new(document.Report)}
	textBytes := len(spec.ParentTask.Title) + len(spec.ParentTask.Spec) + spec.ParentTask.TextBytes()
	for _, subtask := range spec.Subtasks {
		textBytes += len(subtask.Title) + len(subtask.Spec)
	}
	c.CheckSize(document.Root, "the graph", textBytes, schemas.DocumentBytesMax)
	return c.graph(spec, agents)
}

func (c checker) graph(spec schemas.GraphSpec, agents []schemas.AgentID) (schemas.GraphSpec, error) {
	c.version("schemaVersion", spec.SchemaVersion)
	c.parent(spec.ParentTask, agents)
	c.subtasks(spec.Subtasks, agents)
	if spec.MaxConcurrency < 1 || spec.MaxConcurrency > schemas.ConcurrencyMax {
		c.Addf("maxConcurrency", "maxConcurrency must be from 1 to %d, not %d", schemas.ConcurrencyMax, spec.MaxConcurrency)
	}
	choice(c, "baseMode", spec.BaseMode, schemas.BaseGraph, schemas.BaseDependencies)
	const hint = "mend what is listed; `coordinate-agents graph validate --input FILE` checks a graph without creating it"
	if err := c.failure(schemas.CodeTaskGraphInvalid, "task graph", schemas.StageGraphValidation, hint); err != nil {
		return schemas.GraphSpec{}, err
	}
	spec.Subtasks = slices.Clone(spec.Subtasks)
	for i := range spec.Subtasks {
		subtask := &spec.Subtasks[i]
		subtask.Checks = slices.Clone(subtask.Checks)
		subtask.DependsOn = append([]schemas.SubtaskID{}, subtask.DependsOn...)
		slices.Sort(subtask.DependsOn)
	}
	slices.SortFunc(spec.Subtasks, func(a, b schemas.SubtaskSpec) int { return cmp.Compare(a.ID, b.ID) })
	return spec, nil
}

func (c checker) parent(parent schemas.ParentTask, agents []schemas.AgentID) {
	const at document.Path = "parentTask"
	if !parent.ID.Valid() {
		advice := ""
		if mended := "task-" + parent.ID; mended.Valid() && !strings.HasPrefix(strings.ToLower(string(parent.ID)), "task-") {
			advice = "; did you mean " + quote(mended) + "?"
		}
		c.Addf(at.Field("id"), `the task ID %s is malformed: it must be "task-" and 2 to 128 letters, digits, _ or -, the first a letter or digit%s`,
			quote(parent.ID), advice)
	}
	c.text(at.Field("title"), "the parent task's title", parent.Title, schemas.TitleBytesMax)
	if parent.Spec != "" {
		c.text(at.Field("spec"), "the parent task's spec", parent.Spec, schemas.TextBytesMax)
	}
	c.CheckSize(at, "the design, with the criteria, interfaces and assumptions,", parent.TextBytes(), schemas.TextBytesMax)
	c.agent(at.Field("planner"), "the planner", parent.Planner, agents)
	if parent.Implementer != "" {
		c.agent(at.Field("implementer"), "the implementer", parent.Implementer, agents)
	}
	c.agent(at.Field("reviewer"), "the reviewer", parent.Reviewer, agents)
}

func (c checker) text(at document.Path, what, text string, bytesMax int) {
	if c.CheckSize(at, what, len(text), bytesMax) && blank(text) {
		c.Addf(at, "%s is empty", what)
	}
}

func (c checker) subtasks(subtasks []schemas.SubtaskSpec, agents []schemas.AgentID) {
	if len(subtasks) == 0 {
		c.Addf(subtasksPath, "the graph has no subtasks; add at least one")
	}
	if len(subtasks) > schemas.SubtasksMax {
		c.Addf(subtasksPath, "%d subtasks are over the limit of %d; split the work into several graphs", len(subtasks), schemas.SubtasksMax)
		return
	}
	positions := map[schemas.SubtaskID]int{}
	for i, subtask := range subtasks {
		at := subtasksPath.Index(i)
		first, repeated := positions[subtask.ID]
		if fault := nameFault(string(subtask.ID)); fault != "" {
			c.Addf(at.Field("id"), "the subtask ID %s %s", quote(subtask.ID), fault)
		} else if repeated {
			c.Addf(at.Field("id"), "duplicate subtask ID %s: %s has it too", quote(subtask.ID), subtasksPath.Index(first))
		}
		if !repeated && subtask.ID != "" {
			positions[subtask.ID] = i
		}
		c.subtask(at, subtask, agents)
	}
	c.cycles(subtasks, c.dependencies(subtasks, positions))
}

func (c checker) subtask(at document.Path, subtask schemas.SubtaskSpec, agents []schemas.AgentID) {
	name := subtaskName(subtask.ID)
	c.CheckSize(at.Field("title"), "the title of "+name, len(subtask.Title), schemas.TitleBytesMax)
	c.agent(at.Field("implementer"), "the implementer of "+name, subtask.Implementer, agents)
	c.text(at.Field("spec"), "the spec of "+name, subtask.Spec, schemas.TextBytesMax)
	c.timeLimit(at.Field("timeLimit"), subtask.TimeLimit)
	if subtask.ChangesTests != "" {
		c.text(at.Field("changesTests"), "the reason why "+name+" changes tests", subtask.ChangesTests, schemas.DetailsBytesMax)
	}
	seen := map[string]bool{}
	for i, check := range subtask.Checks {
		place := at.Field("checks").Index(i)
		if blank(check) {
			c.Addf(place, "%s names a check with no name", name)
		} else if seen[check] {
			c.Addf(place, "%s repeats the check %s", name, quote(check))
		}
		seen[check] = true
	}
}

func (c checker) timeLimit(at document.Path, limit schemas.TimeLimit) {
	if fault := limit.Fault(); fault != "" {
		c.Addf(at, "%s", fault)
	}
}

func subtaskName(id schemas.SubtaskID) string {
	if id == "" {
		return "this subtask"
	}
	return "subtask " + quote(id)
}
