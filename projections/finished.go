package projections

import (
	"maps"
	"slices"

	"coordinate-agents/schemas"
)

// FinishedAt reports whether a task or graph is approved or stopped, with nothing
// under way, and when it last changed.
func (s *State) FinishedAt(id schemas.TaskID) (at schemas.Time, finished bool) {
	if release := s.Release(id); release != nil && release.State == schemas.ReleaseStateLanding {
		return "", false
	}
	if g := s.Graphs[id]; g != nil {
		return g.UpdatedAt, (g.Approved() || g.Stopped) && g.AtRest() && !g.Integrating()
	}
	if t := s.Tasks[id]; t != nil {
		return t.Record.UpdatedAt, t.Approved || t.Phase == Stopped
	}
	return "", false
}

// PresentWorktrees lists the work that has a worktree, by task or graph.
func (s *State) PresentWorktrees() []schemas.WorkID {
	return s.Worktrees(func(w *Worktree) bool { return w.State == WorktreePresent })
}

// Worktrees lists the work whose worktree keep accepts, by task or graph.
func (s *State) Worktrees(keep func(*Worktree) bool) (ids []schemas.WorkID) {
	add := func(id schemas.WorkID) {
		if w := s.Worktree(id); w != nil && keep(w) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for id := range s.TaskOrder.Latest("") {
		add(schemas.WorkID{TaskID: id})
	}
	for id := range s.GraphOrder.Latest("") {
		g := s.Graphs[id]
		for _, subtask := range g.Subtasks {
			add(subtask.ID)
		}
		for duty := range g.AllDuties() {
			add(duty.ID)
		}
		for _, other := range slices.Sorted(maps.Keys(g.OtherWorktrees)) {
			add(g.WorkID(other))
		}
	}
	return ids
}
