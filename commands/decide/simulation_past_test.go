package decide_test

import (
	"maps"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
)

// checkPast folds the journal through forks, as views of the past do. No later
// event may show in an earlier state, and every view must stand after every
// event, also amid those of one decision.
func (w *world) checkPast() {
	s, left := projections.New(), map[*projections.State]string{}
	for _, e := range w.journal {
		if w.chance(2) {
			left[s], _ = s.Hash()
			s = s.Fork()
		}
		require(s.Apply(e) == nil, "event %d does not apply to a fork", e.Sequence)
		lookAt(s, e)
	}
	left[s], _ = w.state.Hash()
	for state, want := range left {
		got, _ := state.Hash()
		require(got == want, "a fork has changed the state after event %d", state.Sequence)
	}
}

func lookAt(s *projections.State, e schemas.Event) {
	view.Attention(s, schemas.ListDefault)
	if pair := s.Workspaces[e.WorkspaceID]; pair != nil {
		view.Workspace(s, pair)
	}
	if work := s.Work(e.Work()); work != nil {
		view.Brief(s, work)
	}
	if t := s.Tasks[e.TaskID]; t != nil {
		view.Task(s, t)
	}
	if g := s.Graphs[e.TaskID]; g != nil {
		view.GraphAsTask(s, g)
		view.Plan(s, g, nil)
		path := view.Timeline(g, s.Time).CriticalPath
		for i := 1; i < len(path); i++ {
			require(slices.Contains(g.Subtask(path[i]).DependsOn, path[i-1]), "the critical path %v is no chain", path)
		}
	}
}

// checkSpans requires that a timeline shows agents at work exactly while they are, and at rest nothing else.
func (w *world) checkSpans(g *projections.Graph) {
	open := map[string]bool{}
	for _, span := range g.Spans {
		key := span.Kind + " " + string(span.SubtaskID)
		if span.EndedAt == "" {
			require(!open[key], "%s has two open spans of %s", g.ID(), key)
			open[key] = true
		}
	}
	for work := range w.state.AllWork() {
		if work.ID.TaskID == g.ID() {
			require(open["agent "+string(work.ID.SubtaskID)] == (work.Assignment != nil), "the timeline is wrong about %s", work.ID)
		}
	}
	checking := slices.ContainsFunc(slices.Collect(maps.Values(w.state.CheckDirs)), func(id schemas.WorkID) bool { return id.TaskID == g.ID() })
	require(len(open) == 0 || checking || !g.AtRest(), "%s is at rest with open spans: %v", g.ID(), open)
}
