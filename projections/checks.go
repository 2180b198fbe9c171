package projections

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
)

// Checks returns the latest checks of a task, a subtask, an integration, a base or a
// landing, or nil if its latest commit had none.
func (s *State) Checks(id schemas.WorkID) *schemas.CheckRun {
	switch g, w := s.Graph(id.TaskID), s.Work(id); {
	case id.Kind() == schemas.KindLand && s.Release(id.TaskID) != nil:
		return s.Release(id.TaskID).Checks
	case id.Kind() == schemas.KindIntegrate && g != nil && g.Integration != nil:
		return g.Integration.Checks
	case id.Kind() == schemas.KindBase && g != nil:
		return g.BaseChecks
	case w != nil:
		return w.LatestChecks()
	default:
		return nil
	}
}

// ResultChecks returns the checks of a task's latest report or of a graph's current integration, or nil.
func (s *State) ResultChecks(id schemas.TaskID) *schemas.CheckRun {
	if g := s.Graph(id); g != nil {
		return cmp.Or(g.CurrentIntegration(), &schemas.Integration{}).Checks
	}
	return s.Checks(schemas.WorkID{TaskID: id})
}

// LatestChecks returns the checks of w's latest report, or nil if it had none.
func (w *Work) LatestChecks() *schemas.CheckRun {
	if n := len(w.Record.Evidence); n > 0 {
		return w.Record.Evidence[n-1].Checks
	}
	return nil
}

func (w *Work) setChecks(run *schemas.CheckRun) {
	w.Record.Evidence = slices.Clone(w.Record.Evidence)
	w.Record.Evidence[len(w.Record.Evidence)-1].Checks = run
}

func (s *State) setChecks(id schemas.WorkID, run *schemas.CheckRun) {
	switch id.Kind() {
	case schemas.KindLand:
		release := *s.Release(id.TaskID)
		release.Checks = run
		s.setRelease(release)
	case schemas.KindIntegrate:
		g := s.Graph(id.TaskID)
		g.Integration = new(*g.Integration)
		g.Integration.Checks = run
	case schemas.KindBase:
		s.Graph(id.TaskID).BaseChecks = run
	default:
		s.Work(id).setChecks(run)
	}
}

// Checking reports whether the checks of w's report are due or run. Its phase is
// then Running, and it has no assignment.
func (w *Work) Checking() bool { return w.LatestChecks().Open() }

// FailedChecks returns the checks by which w failed, or nil if it has not, or did otherwise.
func (w *Work) FailedChecks() *schemas.CheckRun {
	if run := w.LatestChecks(); run != nil && run.State == schemas.ChecksFailed && w.Phase == Failed && w.Record.LastError.Code == schemas.CodeCheckFailed &&
		w.Record.Evidence[len(w.Record.Evidence)-1].Round == w.Record.Round {
		return run
	}
	return nil
}

// FailedChecks returns the checks by which the current integration failed, or nil.
func (g *Graph) FailedChecks() *schemas.CheckRun {
	if i := g.Integration; i != nil && i.Checks != nil && i.Checks.State == schemas.ChecksFailed && g.CurrentIntegration() != nil {
		return i.Checks
	}
	return nil
}

// due makes the run that e calls for, or nil where no check applies.
func due(e schemas.Event, commit schemas.Commit, names []string) *schemas.CheckRun {
	if len(names) == 0 {
		return nil
	}
	return &schemas.CheckRun{State: schemas.ChecksPending, Commit: commit, Names: names, Sequence: e.Sequence}
}

// cancelled returns run as it is once e has ended what it was for.
func cancelled(run *schemas.CheckRun, e schemas.Event) *schemas.CheckRun {
	if run.Open() {
		run = new(*run)
		run.State, run.FinishedAt = schemas.ChecksCancelled, e.Timestamp
	}
	return run
}

func (s *State) foldChecks(e schemas.Event) bool {
	id, last := e.Work(), s.Checks(e.Work())
	if g := s.Graph(id.TaskID); last == nil && g != nil && id.Kind() == schemas.KindBase {
		last = &schemas.CheckRun{Commit: g.BaseCommit}
	}
	if d, ended := e.Data.(schemas.ChecksEnded); ended {
		delete(s.CheckDirs, d.Directory)
		if d.State == schemas.ChecksCancelled {
			return s.Exists(e.TaskID)
		}
	}
	if _, again := e.Data.(schemas.ChecksRequested); last == nil || last.Open() == again {
		return false
	}
	run, w := *last, s.Work(id)
	switch d := e.Data.(type) {
	case schemas.ChecksRequested:
		run = schemas.CheckRun{State: schemas.ChecksPending, Commit: run.Commit, Names: d.Names, Sequence: e.Sequence}
	case schemas.ChecksStarted:
		run.State, run.StartedAt, s.CheckDirs[d.Directory] = schemas.ChecksRunning, cmp.Or(run.StartedAt, e.Timestamp), StartedChecks{id, e.Sequence}
	case schemas.CheckFinished:
		run.Results = with(run.Results, d.CheckResult)
	case schemas.ChecksEnded:
		run.State, run.Suspects = d.State, d.Suspects
		if !run.Open() {
			run.FinishedAt = e.Timestamp
		}
	}
	// A run again after its checks were removed lets the work go on, but proves nothing.
	s.setChecks(id, &run)
	if run.State == schemas.ChecksPassed && len(run.Names) == 0 {
		s.setChecks(id, nil)
	}
	switch {
	case run.State == schemas.ChecksPassed && w != nil:
		w.Phase, w.Record.FinishedAt = Succeeded, e.Timestamp
		s.announceReport(e, w)
	case run.State == schemas.ChecksFailed && w != nil:
		w.Record.FinishedAt = e.Timestamp
	case run.Sequence != e.Sequence:
	case w != nil:
		w.Phase, w.Record.LastError, w.Record.FinishedAt = Running, nil, ""
	case id.Kind() == schemas.KindIntegrate:
		g := s.Graph(id.TaskID)
		g.Integration.State, g.Integration.LastError, g.Integration.FinishedAt = schemas.IntegrationStateRunning, nil, ""
	}
	return true
}

// Applicable picks the checks that work has to pass: all, unless it is a subtask that names its own.
func (s *State) Applicable(id schemas.WorkID, checks []schemas.Check) []schemas.Check {
	if g := s.Graph(id.TaskID); g != nil {
		if subtask := g.Subtask(id.SubtaskID); subtask != nil && subtask.Checks != nil {
			return slices.DeleteFunc(slices.Clone(checks), func(check schemas.Check) bool { return !slices.Contains(subtask.Checks, check.Name) })
		}
	}
	return checks
}

// StartedChecks are those of one commit, in their worktree.
type StartedChecks struct {
	Work     schemas.WorkID
	Sequence uint64
}

// Checking reports whether any work of a job, or its integration, has checks that are due or run.
func (s *State) Checking(id schemas.TaskID) bool {
	return slices.ContainsFunc(s.WorkOf(id), (*Work).Checking) || s.Checks(schemas.KindIntegrate.Of(id)).Open()
}
