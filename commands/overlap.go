package commands

import (
	"maps"
	"slices"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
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

// watchOverlaps compares what a graph's subtasks have changed, for as long as any of them runs.
func (rt *Runtime) watchOverlaps(id schemas.TaskID) {
	rt.memory.Lock()
	defer rt.memory.Unlock()
	if rt.memory.compared[id] || !read(rt, func(s *projections.State) bool { return s.Graphs[id] != nil && len(s.Graphs[id].Subtasks) > 1 }) {
		return
	}
	rt.memory.compared[id] = true
	rt.watchers.Go(func() {
		committed := map[[2]schemas.Commit][]string{}
		for pause := overlapPauseLeast; ; {
			select {
			case <-time.After(pause):
			case <-rt.serving.Done():
				return
			}
			jobs, began := rt.comparable(id), time.Now()
			if jobs == nil {
				return
			}
			if overlaps := rt.callerOf(id).overlaps(jobs, committed); overlaps != nil {
				// One that cannot be recorded is found again.
				_, _ = rt.own("daemon.observe").commit(func(s *projections.State) (decide.Events, error) {
					return decide.NoticeOverlaps(s.Graphs[id], overlaps), nil
				})
			}
			pause = max(overlapPauseLeast, overlapPauseFactor*time.Since(began))
		}
	})
}

// comparable copies the subtasks that have work, by ID. Once none runs it ends the watch, and returns nil.
func (rt *Runtime) comparable(id schemas.TaskID) []job {
	rt.memory.Lock()
	defer rt.memory.Unlock()
	return read(rt, func(s *projections.State) []job {
		g, jobs := s.Graphs[id], []job{}
		if g.InPhase(projections.Running) == nil {
			delete(rt.memory.compared, id)
			return nil
		}
		for _, subtask := range g.Subtasks {
			if s.Launched(&subtask.Work) || subtask.Checking() || subtask.Phase == projections.Succeeded {
				jobs = append(jobs, jobFrom(s, &subtask.Work))
			}
		}
		return jobs
	})
}

// overlaps finds the pairs, one of them still running, that have changed the same
// files with neither building on the other. committed remembers what commits change.
func (c *Call) overlaps(jobs []job, committed map[[2]schemas.Commit][]string) (overlaps []schemas.Overlap) {
	if len(jobs) < 2 {
		return nil
	}
	changers, shared := map[string][]int{}, map[[2]int][]string{}
	for i, j := range jobs {
		for _, path := range c.changedSoFar(j, committed) {
			for _, earlier := range changers[path] {
				if pair := [2]int{earlier, i}; len(shared[pair]) < overlapPathsMax && (j.Phase == projections.Running || jobs[earlier].Phase == projections.Running) {
					shared[pair] = append(shared[pair], path)
				}
			}
			changers[path] = append(changers[path], i)
		}
	}
	for _, pair := range slices.SortedFunc(maps.Keys(shared), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		if a, b := jobs[pair[0]], jobs[pair[1]]; !c.buildsOn(a, b) && !c.buildsOn(b, a) {
			overlaps = append(overlaps, schemas.Overlap{SubtaskIDs: []schemas.SubtaskID{a.ID.SubtaskID, b.ID.SubtaskID}, Paths: shared[pair]})
		}
	}
	return overlaps
}

// changedSoFar lists, in order, what a subtask has changed, committed or not. What cannot be read counts as unchanged.
func (c *Call) changedSoFar(j job, committed map[[2]schemas.Commit][]string) []string {
	status := git.Status{Head: j.Record.ImplementationCommit}
	if j.assignment.Prepared {
		tree, err := j.tree(c.git())
		if err == nil {
			status, err = tree.Status(c.rt.serving)
		}
		if err != nil {
			return nil
		}
	}
	span := [2]schemas.Commit{j.BaseCommit, status.Head}
	if _, known := committed[span]; !known && j.BaseCommit != status.Head {
		committed[span], _ = c.git().ChangedPaths(c.rt.serving, j.BaseCommit, status.Head)
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(committed[span], git.Paths(status.Entries, nil)))))
}

// buildsOn reports whether a started from all that b has done.
func (c *Call) buildsOn(a, b job) bool {
	if b.assignment.Prepared {
		return false
	}
	holds, _ := c.git().IsAncestor(c.rt.serving, b.Record.ImplementationCommit, a.BaseCommit)
	return holds
}
