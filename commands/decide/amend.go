package decide

import (
	"reflect"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Amend replaces a graph's definition with a validated one. What is running
// cannot change; a succeeded subtask whose spec or dependencies do is reopened.
func Amend(s *projections.State, g *projections.Graph, spec schemas.GraphSpec, intents *schemas.IntentMap) (Events, error) {
	if g.Approved() || g.Held() {
		return nil, graphConflict(g, "amend")
	}
	if spec.ParentTask.ID != g.ID() || spec.BaseMode != g.BaseMode {
		return nil, schemas.Errorf(schemas.CodeTaskGraphInvalid, "an amended graph keeps its parentTask.id (%s) and baseMode (%s)", g.ID(), g.BaseMode).
			At(schemas.StageGraphValidation).WithHint("change those back, or create a new graph")
	}
	amended, rework, err := compare(g, spec, intents)
	if err != nil {
		return nil, err
	}
	for _, id := range slices.Concat(amended.Changed, amended.Dropped) {
		if g.Subtask(id).Phase == projections.Running {
			return nil, conflict(g.WorkID(id), schemas.Optional("coordinate-agents graph stop "+g.WorkID(id).String()), "cannot amend %s while it is running", id)
		}
	}
	if i := slices.IndexFunc(amended.Dropped, func(id schemas.SubtaskID) bool { return g.Subtask(id).Record.ImplementationCommit != "" }); i >= 0 && g.MergedBack {
		return nil, schemas.Errorf(schemas.CodeTaskGraphInvalid, "%s cannot be dropped: its work was merged into other subtasks' branches, to mend a failed check", amended.Dropped[i]).
			At(schemas.StageGraphValidation).WithHint("give it a spec that undoes its work instead")
	}
	if !g.Unplanned && amended.Added == nil && amended.Changed == nil && amended.Dropped == nil && sameParent(spec.ParentTask, g.Parent) &&
		spec.MaxConcurrency == g.MaxConcurrency && policyOf(intents) == policyOf(g.IntentMap) {
		return nil, nil
	}
	// Reopening goes first: it follows the dependencies that the work was built on.
	events, err := reopen(g, rework)
	if err != nil {
		return nil, err
	}
	for _, id := range amended.Dropped {
		events = append(events, CloseSessionsIn(s, g.Subtask(id).Worktree.Path, "the subtask was dropped")...)
	}
	return append(events, onGraph(g, amended)), nil
}

// compare finds what an amendment adds, changes and drops, and what it reopens.
func compare(g *projections.Graph, spec schemas.GraphSpec, intents *schemas.IntentMap) (schemas.TaskGraphAmended, map[schemas.SubtaskID]schemas.WorkResumed, error) {
	amended := schemas.TaskGraphAmended{Graph: spec, IntentMap: intents}
	rework := map[schemas.SubtaskID]schemas.WorkResumed{}
	wanted := projections.Graph{IntentMap: intents}
	for _, next := range spec.Subtasks {
		subtask := g.Subtask(next.ID)
		if subtask == nil {
			if g.OtherWorktrees[next.ID] != nil {
				return amended, nil, schemas.Errorf(schemas.CodeTaskGraphInvalid, "the branch of the dropped subtask %s still holds its work, so that ID cannot be used again", next.ID).
					At(schemas.StageGraphValidation).WithHint("give the new subtask another ID")
			}
			amended.Added = append(amended.Added, next.ID)
			continue
		}
		if err := checkDependenciesKept(g, subtask, next); err != nil {
			return amended, nil, err
		}
		respecified := subtask.Record.Spec != next.Spec || !slices.Equal(subtask.DependsOn, next.DependsOn)
		if respecified || subtask.Title != next.Title || subtask.Record.Implementer != next.Implementer || subtask.Record.TimeLimit != next.TimeLimit ||
			!reflect.DeepEqual(subtask.Checks, next.Checks) || !slices.Equal(subtask.Fixes, next.Fixes) || subtask.ChangesTests != next.ChangesTests ||
			!sameIntent(g.Intent(next.ID), wanted.Intent(next.ID)) {
			amended.Changed = append(amended.Changed, next.ID)
		}
		if respecified && subtask.Phase == projections.Succeeded {
			rework[next.ID] = schemas.WorkResumed{Feedback: "The spec or the dependencies have changed since your last round. Bring your work in line with them."}
		}
	}
	for _, subtask := range g.Subtasks {
		if !slices.ContainsFunc(spec.Subtasks, func(next schemas.SubtaskSpec) bool { return next.ID == subtask.ID.SubtaskID }) {
			amended.Dropped = append(amended.Dropped, subtask.ID.SubtaskID)
		}
	}
	return amended, rework, nil
}

// checkDependenciesKept refuses to take a dependency from a subtask whose branch
// already holds its work, which would then be integrated with nothing to say so.
func checkDependenciesKept(g *projections.Graph, subtask *projections.Subtask, next schemas.SubtaskSpec) error {
	for _, id := range subtask.DependsOn {
		merged := g.BaseMode == schemas.BaseDependencies && subtask.Worktree.OwnsBranch && g.Subtask(id).Record.ImplementationCommit != ""
		if merged && !slices.Contains(next.DependsOn, id) {
			return schemas.Errorf(schemas.CodeTaskGraphInvalid, "%s has to keep depending on %s, whose work is merged into its branch", next.ID, id).
				At(schemas.StageGraphValidation).WithHint("drop %s too, and add it again under a new ID", next.ID)
		}
	}
	return nil
}

// sameParent compares two parent tasks as they are stored, where an empty list is none.
func sameParent(a, b schemas.ParentTask) bool {
	first, _ := schemas.Marshal(a)
	second, _ := schemas.Marshal(b)
	return string(first) == string(second)
}

func sameIntent(a, b *[]string) bool {
	return (a == nil) == (b == nil) && (a == nil || slices.Equal(*a, *b))
}

func policyOf(intents *schemas.IntentMap) schemas.ScopePolicy {
	if intents == nil {
		return ""
	}
	return intents.ScopePolicy
}
