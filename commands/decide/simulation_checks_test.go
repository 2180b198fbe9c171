package decide_test

import (
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/schemas"
)

// This file stands in for the running of checks, and for landings.

var checkNames = []string{"build", "test", "lint"}

func (w *world) addCheck() {
	if n := len(w.config.Checks); n < len(checkNames) {
		w.config.Checks = append(slices.Clone(w.config.Checks), schemas.Check{Name: checkNames[n], Command: checkNames[n : n+1]})
		w.commit(true, decide.Events{decide.Note(schemas.ConfigChanged{Config: w.config})})
	}
}

func (w *world) startChecks(id schemas.TaskID) {
	if g := w.state.Graphs[id]; g != nil && g.Paused() && !w.joined[id] {
		return
	}
	for _, work := range w.state.PendingChecks(id) {
		sequence, dir := w.state.Checks(work).Sequence, "/checks/"+work.String()
		start := func() decide.Events {
			return decide.StartChecks(w.state, work, sequence, dir, w.config.Tasks.CheckConcurrency)
		}
		w.jobs = append(w.jobs, job{
			about: work,
			ready: func() bool { return !decide.ChecksWanted(w.state, work, sequence) || start() != nil },
			do: func() {
				if w.commit(false, start()) != nil {
					run := *w.state.Checks(work)
					w.later(work, func() { w.runCheck(work, dir, run) })
				}
			},
		})
	}
}

// runCheck runs the next of run's checks that has no result yet, or ends them.
func (w *world) runCheck(id schemas.WorkID, dir string, run schemas.CheckRun) {
	hasResult := func(name string) bool {
		return slices.ContainsFunc(run.Results, func(result schemas.CheckResult) bool { return result.Name == name })
	}
	left := slices.DeleteFunc(slices.Clone(run.Names), hasResult)
	checked := decide.Checked{Interrupted: !decide.ChecksWanted(w.state, id, run.Sequence)}
	switch {
	case checked.Interrupted || len(left) == 0 || hasResult(schemas.SetupName):
		if id.SubtaskID == schemas.IntegrationID && !checked.Interrupted && w.chance(50) {
			checked.Suspects = []schemas.SubtaskID{pickSubtask(w, w.state.Graphs[id.TaskID])}
		}
	case w.mishap(4):
		checked.Fault = schemas.Errorf(schemas.CodeExecutableNotFound, "no").WithHint("install it")
	default:
		result := w.execute(left[0], w.flakiness)
		if w.config.Worktrees.Setup != nil && w.mishap(4) {
			result = w.execute(schemas.SetupName, 100)
		}
		w.commit(false, decide.FinishCheck(w.state, id, run.Sequence, result))
		run.Results = append(slices.Clone(run.Results), result)
		w.later(id, func() { w.runCheck(id, dir, run) })
		return
	}
	// Removing the worktree takes a while.
	w.later(id, func() { w.commit(false, decide.EndChecks(w.state, dir, checked)) })
}

func (w *world) execute(name string, failurePercent int) schemas.CheckResult {
	if w.mishap(failurePercent) {
		return schemas.CheckResult{Name: name, Command: []string{name}, ExitCode: new(1), Output: "no"}
	}
	return schemas.CheckResult{Name: name, Command: []string{name}, ExitCode: new(0), Passed: true}
}

func (w *world) recheck(id schemas.WorkID) {
	if w.ask(decide.Recheck(w.state, id, w.config.Checks)) != nil {
		w.join(id.TaskID)
	}
}

func (w *world) authorize(id schemas.TaskID) {
	w.askTwice(func() (decide.Events, error) { return decide.AuthorizeRelease(w.state, id) })
}

func (w *world) land(id schemas.TaskID) {
	approval, err := decide.FindAuthorized(w.state, id)
	w.ask(nil, err)
	if err != nil || w.landing {
		return
	}
	if w.chance(40) {
		w.tip = w.newCommit("own")
	}
	if w.mishap(5) {
		w.landed[approval.Commit] = true // merged by hand
	}
	landing := schemas.Landing{Branch: "main", From: w.tip, To: approval.Commit}
	if w.landed[approval.Commit] {
		landing.To = w.tip
	} else if w.tip != approval.Base {
		landing.To, landing.Merged = w.newCommit("merge"), true
		w.model.merges[landing.To] = approval.Commit
	}
	w.ask(decide.StartLanding(w.state, id, landing, w.config.Checks))
	if landing.From == landing.To {
		return
	}
	w.landing = true
	w.join(id)
	w.jobs = append(w.jobs, job{
		about: schemas.WorkID{TaskID: id},
		ready: func() bool { return !w.state.Release(id).Checks.Open() },
		do:    func() { w.advance(approval, landing) },
	})
}

// advance moves the user's branch, and records that a moment later.
func (w *world) advance(approval decide.Approval, landing schemas.Landing) {
	w.landing = decide.MayLand(w.state.Release(approval.ID))
	if !w.landing {
		return
	}
	var failure *schemas.Error
	if w.mishap(20) {
		failure = schemas.Errorf(schemas.CodeGitFailed, "no")
	} else {
		w.model.checkMove(approval.ID, landing)
		w.tip, w.landed[landing.To], w.landed[approval.Commit] = landing.To, true, true
	}
	w.later(schemas.WorkID{TaskID: approval.ID}, func() {
		w.commit(false, decide.EndLanding(w.state, approval.ID, failure))
		w.landing = false
	})
}

func (w *world) settleLanding(id schemas.TaskID) {
	failure := schemas.Errorf(schemas.CodeRuntimeError, "no").At(schemas.StageInterrupted)
	if release := w.state.Release(id); w.landed[release.Landing.To] && decide.MayLand(release) {
		failure = nil
	}
	w.commit(false, decide.EndLanding(w.state, id, failure))
}
