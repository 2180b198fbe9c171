package validate

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/pattern"
)

// IntentMap reads an Intent Map and checks it against its valid graph.
func IntentMap(doc schemas.Document, graph schemas.GraphSpec) (schemas.IntentMap, error) {
	m, report := document.Decode[schemas.IntentMap](doc, document.Format{YAML: true, Synonyms: map[string]string{
		"tasks": "subtasks", "subtaskid": "id", "paths": "writeIntent", "files": "writeIntent",
		"patterns": "writeIntent", "writes": "writeIntent",
	}})
	return checker{report}.intentMap(m, graph)
}

// IntentMapValue checks a map that came from no file. A nil write intent is an
// empty one.
func IntentMapValue(m schemas.IntentMap, graph schemas.GraphSpec) (schemas.IntentMap, error) {
	return checker{new(document.Report)}.intentMap(m, graph)
}

func (c checker) intentMap(m schemas.IntentMap, graph schemas.GraphSpec) (schemas.IntentMap, error) {
	c.version("schemaVersion", m.SchemaVersion)
	if m.ParentTaskID != graph.ParentTask.ID {
		c.Addf("parentTaskId", "the map is for %s, but the graph is %s", quote(m.ParentTaskID), quote(graph.ParentTask.ID))
	}
	choice(c, "scopePolicy", m.ScopePolicy, schemas.ScopeObserve, schemas.ScopeWarn, schemas.ScopeStrict)
	m.ScopePolicy = cmp.Or(m.ScopePolicy, schemas.ScopeWarn)
	m.Subtasks = c.intents(m.Subtasks, subtaskIDs(graph.Subtasks))
	const hint = "mend what is listed; `coordinate-agents graph validate --input FILE --intent-map FILE` checks a map without creating anything"
	if err := c.failure(schemas.CodeTaskGraphInvalid, "intent map", schemas.StageIntentValidation, hint); err != nil {
		return schemas.IntentMap{}, err
	}
	return m, nil
}

func (c checker) intents(entries []schemas.SubtaskIntent, ids []schemas.SubtaskID) []schemas.SubtaskIntent {
	if len(entries) > schemas.SubtasksMax {
		c.Addf(subtasksPath, "%d entries are over the limit of %d subtasks", len(entries), schemas.SubtasksMax)
		return nil
	}
	normalized := make([]schemas.SubtaskIntent, len(entries))
	positions := map[schemas.SubtaskID]int{}
	for i, entry := range entries {
		at := subtasksPath.Index(i)
		first, repeated := positions[entry.ID]
		switch {
		case !slices.Contains(ids, entry.ID):
			c.Addf(at.Field("id"), "the graph has no subtask %s%s", quote(entry.ID), didYouMean(c, entry.ID, ids))
		case repeated:
			c.Addf(at.Field("id"), "duplicate entry for subtask %s: merge it with %s", quote(entry.ID), subtasksPath.Index(first))
		default:
			positions[entry.ID] = i
		}
		normalized[i] = schemas.SubtaskIntent{ID: entry.ID, WriteIntent: c.patterns(at.Field("writeIntent"), entry)}
	}
	for _, id := range ids {
		if _, found := positions[id]; !found {
			c.Addf(subtasksPath, "subtask %s has no entry; add one, with an empty writeIntent if it writes nothing", quote(id))
		}
	}
	slices.SortFunc(normalized, func(a, b schemas.SubtaskIntent) int { return cmp.Compare(a.ID, b.ID) })
	return normalized
}

func (c checker) patterns(at document.Path, entry schemas.SubtaskIntent) []string {
	name := subtaskName(entry.ID)
	if len(entry.WriteIntent) > schemas.PatternsMax {
		c.Addf(at, "%s has %d patterns, over the limit of %d; name their folders instead", name, len(entry.WriteIntent), schemas.PatternsMax)
		return nil
	}
	patterns := make([]string, 0, len(entry.WriteIntent))
	positions := map[string]int{}
	what := "a pattern of " + name
	for i, written := range entry.WriteIntent {
		if !c.CheckSize(at.Index(i), what, len(written), schemas.PatternBytesMax) {
			continue
		}
		normal, err := pattern.Normalize(written)
		first, repeated := positions[normal]
		switch {
		case err != nil:
			c.Addf(at.Index(i), "%s in %s: %v", quote(written), name, err)
		case repeated:
			c.Addf(at.Index(i), "%s in %s: the pattern is a duplicate of %s; remove one", quote(written), name, at.Index(first))
		default:
			positions[normal] = i
			patterns = append(patterns, normal)
		}
	}
	slices.Sort(patterns)
	return patterns
}
