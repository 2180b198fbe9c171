package decide

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/pattern"
)

// plannedParent is the user's parent task with a planner's title and outline.
// A spec that the planner wrote there is part of its design, since the goal stays the user's.
func plannedParent(parent, proposed schemas.ParentTask) schemas.ParentTask {
	parent.Title, parent.Outline = cmp.Or(proposed.Title, parent.Title), proposed.Outline
	if spec := strings.TrimSpace(proposed.Spec); spec != parent.Spec {
		parent.Design = strings.TrimSpace(spec + "\n\n" + parent.Design)
	}
	return parent
}

// orderOverlaps makes the later of two subtasks that may write the same file build on the
// earlier, so that they cannot conflict. Later means by their dependencies, and then by ID.
func orderOverlaps(plan schemas.GraphSpec, intents *schemas.IntentMap) schemas.GraphSpec {
	var g projections.Graph
	for _, spec := range plan.Subtasks {
		g.Subtasks = append(g.Subtasks, &projections.Subtask{Work: projections.Work{ID: schemas.WorkID{SubtaskID: spec.ID}}, DependsOn: spec.DependsOn})
	}
	ordered, prover := g.DependenciesFirst(), pattern.NewProver(intents)
	for i, subtask := range ordered {
		id := subtask.ID.SubtaskID
		buildsOn := g.AllDependencies(id)
		// The nearest comes first, since it may build on the others already.
		for _, earlier := range slices.Backward(ordered[:i]) {
			other := []schemas.SubtaskID{earlier.ID.SubtaskID}
			if buildsOn[other[0]] || prover.Conflict(id, other) == nil {
				continue
			}
			subtask.DependsOn = slices.Sorted(slices.Values(slices.Concat(subtask.DependsOn, other)))
			maps.Copy(buildsOn, g.AllDependencies(other[0]))
			plan.BaseMode = schemas.BaseDependencies
		}
	}
	plan.Subtasks = slices.Clone(plan.Subtasks)
	for i, subtask := range g.Subtasks {
		plan.Subtasks[i].DependsOn = subtask.DependsOn
	}
	return plan
}
