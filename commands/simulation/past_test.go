package simulation

import (
	"context"
	"fmt"
	"slices"

	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/schemas"
)

// moment is what a state showed after one event.
type moment struct {
	sequence    uint64
	hash, lists string
}

func momentOf(s *projections.State) (moment, error) {
	hash, err := s.Hash()
	lists := fmt.Sprintln(slices.Collect(s.Tasks.Rows()), slices.Collect(s.Graphs.Rows()), slices.Collect(s.Sessions.Rows()),
		slices.Collect(s.Workspaces.Rows()), slices.Collect(s.Bus.Messages.Rows()))
	return moment{s.Sequence, hash, lists}, err
}

func (w *world) rememberMoment() {
	if !w.thorough {
		return
	}
	seen, err := momentOf(w.state)
	require(err == nil, "%v", err)
	w.moments = append(w.moments, seen)
	if slices.ContainsFunc(w.graphs, func(id schemas.TaskID) bool { return !w.state.InMemory(id) }) {
		w.reached["archived job"]++
	}
}

// checkPast requires that a replay gives the live state, and the store's past what was seen at the time.
func (w *world) checkPast() {
	live, sequence, err := w.store.Hash()
	replayed, replayErr := w.store.Replay(context.Background(), sequence)
	require(err == nil && replayErr == nil && live == replayed, "the replay differs from the live state: %v, %v", err, replayErr)
	w.rememberMoment()
	for _, i := range w.Perm(len(w.moments)) {
		then, err := store.At(context.Background(), w.store, w.moments[i].sequence, momentOf)
		require(err == nil && then == w.moments[i], "the past has changed (%v):\n%v\n%v", err, w.moments[i], then)
	}
	if w.thorough {
		w.checkStored()
	}
}

// checkStored folds the stored form of the journal into a state that archives nothing.
func (w *world) checkStored() {
	s := projections.New()
	for _, original := range w.journal.Events {
		data, err := schemas.Marshal(original)
		var e schemas.Event
		require(err == nil && schemas.Unmarshal(data, &e) == nil, "event %d does not survive storage", original.Sequence)
		e.Message = original.Message
		require(s.Apply(e) == nil, "event %d does not replay", e.Sequence)
		lookAt(s, e)
		for _, seen := range w.moments {
			if seen.sequence == s.Sequence {
				whole, err := momentOf(s)
				require(err == nil && whole == seen, "the archive makes a difference (%v):\n%v\n%v", err, seen, whole)
			}
		}
	}
}

// lookAt requires that every view stands after every event, also amid those of one decision.
func lookAt(s *projections.State, e schemas.Event) {
	view.Attention(s, schemas.ListDefault)
	if e.TaskID != "" && len(view.WorkAttention(s, e.TaskID)) > 0 {
		_, task := s.TasksAtIssue[e.TaskID]
		_, graph := s.GraphsAtIssue[e.TaskID]
		require(task || graph, "after event %d, %s needs a person and is not listed", e.Sequence, e.TaskID)
	}
	if pair := s.Workspace(e.WorkspaceID); pair != nil {
		view.Workspace(s, pair)
	}
	if work := s.Work(e.Work()); work != nil {
		view.Brief(s, work)
	}
	if t := s.Task(e.TaskID); t != nil {
		view.Task(s, t)
	}
	if g := s.Graph(e.TaskID); g != nil {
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
	for work := range g.AllWork() {
		require(open["agent "+string(work.ID.SubtaskID)] == (work.Attempt != nil), "the timeline is wrong about %s", work.ID)
	}
	checking := false
	for _, started := range w.state.CheckDirs {
		checking = checking || started.Work.TaskID == g.ID()
	}
	require(len(open) == 0 || checking || !g.AtRest(), "%s is at rest with open spans: %v", g.ID(), open)
}
