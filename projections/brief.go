package projections

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"coordinate-agents/schemas"
)

// Brief is the assignment that w's implementer has, or last had.
func (s *State) Brief(w *Work) schemas.Brief {
	brief := schemas.Brief{
		Role: schemas.Implementer, TaskID: w.ID.TaskID, SubtaskID: schemas.Optional(w.ID.SubtaskID), Round: w.Record.Round,
		Spec: w.Record.Spec, Feedback: w.Feedback, StartCommit: w.StartCommit, Directory: w.Directory, Branch: w.Branch,
	}
	if task := s.Tasks[w.ID.TaskID]; task != nil {
		brief.Title, brief.UserChanges = task.Title, SomePaths(w.UserChanges)
		return brief
	}
	g := s.Graphs[w.ID.TaskID]
	brief.Title = cmp.Or(g.Subtask(w.ID.SubtaskID).Title, string(w.ID.SubtaskID))
	brief.Goal = strings.TrimSpace(g.Parent.Title + "\n\n" + g.Parent.Spec)
	brief.WriteIntent = g.Intent(w.ID.SubtaskID)
	return brief
}

// SomePaths lists the first of the paths that have changes, or nil if none has.
func SomePaths(changes schemas.Changes) []string {
	paths := slices.Sorted(maps.Keys(changes.Stamps))
	return paths[:min(len(paths), schemas.ListDefault)]
}
