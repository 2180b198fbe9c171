package simulation

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
)

// This file is the model's account of checks, and of what may rest on them.

// modelChecks is one call for the checks of a commit.
type modelChecks struct {
	commit   schemas.Commit
	names    []string
	finished map[string]bool
	running  bool
}

func (m model) callFor(id schemas.WorkID, commit schemas.Commit, names []string) {
	require(m.runs[id] == nil, "the checks of %s were called for twice", id)
	if len(names) > 0 {
		m.runs[id], m.passed[commit] = &modelChecks{commit: commit, names: names, finished: map[string]bool{}}, map[string]bool{}
	}
}

func (m model) requirePassed(commit schemas.Commit, names []string, yet string) {
	for _, name := range names {
		require(m.passed[commit][name], "%q has not passed %s, yet %s", commit, name, yet)
	}
}

// needs lists the checks that work has to pass.
func (m model) needs(id schemas.WorkID) []string {
	if id.SubtaskID == schemas.ResolverID {
		return nil
	}
	names := slices.DeleteFunc(m.config.CheckNames(), func(name string) bool {
		return slices.Contains(m.inherited[id], name) || slices.Contains(m.inherited[id], schemas.SetupName)
	})
	for _, subtask := range cmp.Or(m.graphs[id.TaskID], &modelGraph{}).spec.Subtasks {
		if subtask.ID == id.SubtaskID && subtask.Checks != nil {
			return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(subtask.Checks, name) })
		}
	}
	return names
}

func (m model) checkChecks(e schemas.Event) {
	id := e.Work()
	w, run := m.of(id), m.runs[id]
	integration, landing := schemas.WorkID{TaskID: e.TaskID, SubtaskID: schemas.IntegrationID}, schemas.WorkID{TaskID: e.TaskID, SubtaskID: schemas.ReleaseID}
	base := schemas.KindBase.Of(e.TaskID)
	switch d := e.Data.(type) {
	case schemas.TaskGraphStopped:
		delete(m.runs, base)
	case schemas.WorkResumed:
		if d.Merge != "" && d.Merge == m.graphs[e.TaskID].integrated {
			m.inherited[id] = nil
			for name, passed := range m.passed[d.Merge] {
				if !passed {
					m.inherited[id] = append(m.inherited[id], name)
				}
			}
		}
	case schemas.ImplementationDone:
		require(slices.Equal(d.Checks, m.needs(id)), "%s is to pass %v, and not %v", id, m.needs(id), d.Checks)
		m.owed[d.Commit] = d.Checks
		m.callFor(id, d.Commit, d.Checks)
	case schemas.IntegrationBuilt:
		m.owed[d.AggregateCommit] = m.config.CheckNames()
		m.callFor(integration, d.AggregateCommit, d.Checks)
	case schemas.ReleaseLandingStarted:
		m.owed[d.To] = m.config.CheckNames()
		m.callFor(landing, d.To, d.Checks)
	case schemas.ChecksRequested:
		if id == base {
			require(m.graphs[e.TaskID].running, "a base is checked outside a run")
			m.callFor(id, "base", d.Names)
			return
		}
		if id == integration {
			m.callFor(id, m.graphs[e.TaskID].integrated, d.Names)
			return
		}
		require(w.halted && w.commit != "", "%s is checked again, and has not failed its checks", id)
		m.callFor(id, w.commit, d.Names)
		*w = modelWork{checking: true, commit: w.commit}
	case schemas.WorkFailed, schemas.WorkStopped:
		delete(m.runs, id)
	case schemas.IntegrationFailed:
		delete(m.runs, integration)
	case schemas.ReleaseLandingFailed:
		delete(m.runs, landing)
	case schemas.IntegrationSucceeded:
		if m.owed[d.AggregateCommit] == nil {
			m.owed[d.AggregateCommit] = m.config.CheckNames()
		}
		m.requirePassed(d.AggregateCommit, m.owed[d.AggregateCommit], "its integration succeeded")
	case schemas.ChecksStarted:
		require(run != nil && !run.running && run.commit == d.Commit, "checks of %s began that were not due", id)
		require(m.checkDirs[d.Directory] == schemas.WorkID{} && len(m.checkDirs) < m.config.Tasks.CheckConcurrency, "%s is checked beside %v", id, m.checkDirs)
		run.running, m.checkDirs[d.Directory] = true, id
	case schemas.CheckFinished:
		require(run != nil && run.running && run.commit == d.Commit && !run.finished[d.Name], "%s ran twice, or unasked, on %s", d.Name, d.Commit)
		require(!d.Excused || m.graphs[e.TaskID].mayExcuse(id.SubtaskID, d.Name), "%s was excused for %s unasked", d.Name, id)
		run.finished[d.Name], m.passed[d.Commit][d.Name] = true, d.Passed || d.Excused
	case schemas.ChecksEnded:
		m.endChecks(id, d)
	}
}

// mayExcuse reports whether a person has excused a check, or the plan leaves it to another subtask.
func (g *modelGraph) mayExcuse(id schemas.SubtaskID, check string) bool {
	return slices.Contains(g.excused, check) || id.Kind() == schemas.KindImplement &&
		slices.ContainsFunc(g.spec.Subtasks, func(s schemas.SubtaskSpec) bool { return s.ID != id && slices.Contains(s.Fixes, check) })
}

func (m model) endChecks(id schemas.WorkID, ended schemas.ChecksEnded) {
	run := m.runs[id]
	require(m.checkDirs[ended.Directory] == id, "checks of %s ended that had not begun", id)
	require((ended.State == schemas.ChecksCancelled) == (run == nil || !run.running), "the checks of %s ended as %s: %+v", id, ended.State, run)
	delete(m.checkDirs, ended.Directory)
	switch {
	case ended.State == schemas.ChecksPending:
		run.running = false
	case ended.State != schemas.ChecksCancelled && id.Kind() == schemas.KindBase:
		delete(m.runs, id)
	case ended.State == schemas.ChecksPassed:
		m.requirePassed(run.commit, run.names, "its checks count as passed")
		*m.of(id) = modelWork{succeeded: true, commit: run.commit}
		delete(m.runs, id)
	}
}

func (m model) checkRelease(e schemas.Event, byPerson bool) {
	id := e.TaskID
	approve := func(decision schemas.Decision, commit schemas.Commit) {
		if decision == schemas.ReviewApproved {
			m.requirePassed(commit, m.owed[commit], "it was approved")
			m.approved[id] = commit
		}
	}
	switch d := e.Data.(type) {
	case schemas.TaskReviewed:
		approve(d.Decision, m.of(e.Work()).commit)
	case schemas.TaskGraphReviewed:
		approve(d.Decision, d.AggregateCommit)
	case schemas.ReleaseApproved:
		require(byPerson && d.Commit != "" && d.Commit == m.approved[id] && m.authorized[id] == "", "the release of %s was authorized unasked, unapproved or twice", id)
		m.authorized[id] = d.Commit
	case schemas.ReleaseLandingStarted:
		require(byPerson && m.authorized[id] != "" && m.landings[id] == schemas.Landing{}, "a landing of %s began unasked, unauthorized or twice", id)
		m.landings[id] = d.Landing
	case schemas.ReleaseLanded:
		if d.From != d.To {
			m.checkMove(id, d.Landing)
		}
		delete(m.landings, id)
	case schemas.ReleaseLandingFailed:
		delete(m.landings, id)
	}
}

// checkMove is asked whenever the user's branch moves.
func (m model) checkMove(id schemas.TaskID, landing schemas.Landing) {
	require(m.landings[id] == landing && cmp.Or(m.merges[landing.To], landing.To) == m.authorized[id], "the branch moved to %s, which nobody authorized", landing.To)
	m.requirePassed(landing.To, m.owed[landing.To], "it was landed")
}
