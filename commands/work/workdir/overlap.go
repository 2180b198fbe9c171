package workdir

import (
	"context"
	"maps"
	"slices"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// No event tells of an edit, so this is the one thing that is looked for by the clock.
const (
	overlapPauseLeast = time.Second
	// overlapPauseFactor keeps looking to a twentieth of the time, however large the repository.
	overlapPauseFactor = 20
	overlapPathsMax    = 20
)

// WatchOverlaps compares what a graph's subtasks have changed, until ctx ends.
func WatchOverlaps(ctx context.Context, c *call.Call, id schemas.TaskID) {
	committed := map[[2]schemas.Commit][]string{}
	for pause := overlapPauseLeast; ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		began := time.Now()
		if overlaps := findOverlaps(c.CallerOf(id), begunSubtasks(c, id), committed); overlaps != nil {
			// One that cannot be recorded is found again.
			_, _ = c.AsDaemon("daemon.observe").Commit(func(s *projections.State) (decide.Events, error) {
				return decide.NoticeOverlaps(s.Graph(id), overlaps), nil
			})
		}
		pause = max(overlapPauseLeast, overlapPauseFactor*time.Since(began))
	}
}

// begunSubtasks copies the subtasks that have work to compare, by ID.
func begunSubtasks(c *call.Call, id schemas.TaskID) []call.Work {
	return store.View(c.Store, func(s *projections.State) (works []call.Work) {
		for _, subtask := range s.Graph(id).Subtasks {
			if s.Launched(&subtask.Work) || subtask.Checking() || subtask.Phase == projections.Succeeded {
				works = append(works, call.CopyOf(s, &subtask.Work))
			}
		}
		return works
	})
}

// findOverlaps finds the pairs, one of them still running, that have changed the same
// files with neither building on the other. committed remembers what commits change.
func findOverlaps(c *call.Call, works []call.Work, committed map[[2]schemas.Commit][]string) (overlaps []schemas.Overlap) {
	if len(works) < 2 {
		return nil
	}
	changers, shared := map[string][]int{}, map[[2]int][]string{}
	for i, w := range works {
		for _, path := range changedSoFar(c, w, committed) {
			for _, earlier := range changers[path] {
				if pair := [2]int{earlier, i}; len(shared[pair]) < overlapPathsMax && (w.Phase == projections.Running || works[earlier].Phase == projections.Running) {
					shared[pair] = append(shared[pair], path)
				}
			}
			changers[path] = append(changers[path], i)
		}
	}
	for _, pair := range slices.SortedFunc(maps.Keys(shared), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		if a, b := works[pair[0]], works[pair[1]]; !buildsOn(c, a, b) && !buildsOn(c, b, a) {
			overlaps = append(overlaps, schemas.Overlap{SubtaskIDs: []schemas.SubtaskID{a.ID.SubtaskID, b.ID.SubtaskID}, Paths: shared[pair]})
		}
	}
	return overlaps
}

// changedSoFar lists, in order, what a subtask has changed, committed or not. What cannot be read counts as unchanged.
func changedSoFar(c *call.Call, w call.Work, committed map[[2]schemas.Commit][]string) []string {
	status := git.Status{Head: w.Record.ImplementationCommit}
	if w.Attempt.Prepared {
		tree, err := w.Tree(c.Git())
		if err == nil {
			status, err = tree.Status(c.Serving)
		}
		if err != nil {
			return nil
		}
	}
	span := [2]schemas.Commit{w.BaseCommit, status.Head}
	if _, known := committed[span]; !known && w.BaseCommit != status.Head {
		committed[span], _ = c.Git().ChangedPaths(c.Serving, w.BaseCommit, status.Head)
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(committed[span], git.Paths(status.Entries, nil)))))
}

// buildsOn reports whether a started from all that b has done.
func buildsOn(c *call.Call, a, b call.Work) bool {
	return !b.Attempt.Prepared && c.Git().Holds(c.Serving, a.BaseCommit, b.Record.ImplementationCommit)
}
