package simulation

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// job is one run of an effect.
type job struct {
	decide.Effect
	ctx      context.Context
	attached any
}

// effectKinds are all that there are. The seeds have to reach each.
var effectKinds = []decide.EffectKind{
	decide.Launch, decide.Commit, decide.NoteLeft, decide.AbandonWorktree, decide.RemoveWorktree, decide.RunChecks, decide.Integrate,
	decide.Land, decide.StartSession, decide.TypeInput, decide.CloseSession, decide.SettlePair, decide.TakeStep,
	decide.EndAttempt, decide.EndRunInTime, decide.WatchSession, decide.WatchOverlaps, decide.Autosave, decide.CountTokens,
	decide.CloseSpare, decide.ForgetCaller, decide.WithdrawLaunch, decide.SettleCommit, decide.DiscardWorktree,
	decide.SettleChecks, decide.SettleIntegrate, decide.SettleLanding, decide.AdoptSession, decide.PauseRun,
}

// carryOut stands in for the daemon's table of effects. Each does to the fake world what the real one does to Git and hosts.
func (w *world) carryOut(j job) error {
	switch j.Kind {
	case decide.Launch:
		w.launch(j)
	case decide.Commit, decide.SettleCommit:
		return w.commitReport(j)
	case decide.NoteLeft:
		if work := w.state.Work(j.Work); work != nil && work.CutOff != 0 {
			w.record(decide.On(j.Work, w.leftBehind()))
		}
	case decide.AbandonWorktree, decide.DiscardWorktree:
		w.record(decide.On(j.Work, schemas.WorktreeAbandoned{}))
	case decide.RemoveWorktree:
		return w.finishRemoval(j)
	case decide.RunChecks:
		return w.runChecks(j)
	case decide.SettleChecks:
		w.record(decide.EndChecks(w.state, j.Dir, decide.Checked{Interrupted: true})...)
	case decide.Integrate:
		w.integrate(j)
	case decide.Land:
		w.land(j)
	case decide.SettleLanding:
		w.settleLanding(j)
	case decide.StartSession:
		return w.startSession(j)
	case decide.TypeInput:
		return w.typeInput(j)
	case decide.CloseSession:
		return w.closeSession(j)
	case decide.WatchSession:
		w.watchSession(j)
	case decide.AdoptSession:
		w.adoptSession(j)
	case decide.CountTokens:
		w.record(decide.ReportTokens(w.state, w.state.Session(j.Session), string(j.Session), w.hosts[j.Session].tokens)...)
	case decide.SettlePair:
		if pair := w.state.Workspace(j.Pair); pair.Opened == j.Sequence {
			w.record(decide.SettleWorkspace(w.state, pair, "")...)
		}
	case decide.TakeStep:
		w.takeStep(j)
	case decide.WatchOverlaps:
		w.watchOverlaps(j)
	case decide.ForgetCaller:
		if w.known.Callers[j.Work.TaskID] == j.Sequence {
			delete(w.known.Callers, j.Work.TaskID)
		}
	default:
		w.record(decide.Conclude(w.state, j.Effect, w.time())...)
	}
	return nil
}

// record commits an effect's outcome, and pauses.
func (w *world) record(events ...schemas.Event) decide.Events { return w.recordWith(nil, events) }

func (w *world) recordWith(attached any, events decide.Events) decide.Events {
	events = w.commit(false, events, attached)
	w.pause()
	return events
}

func (w *world) launch(j job) {
	work := w.state.Work(j.Work)
	if !work.Holds(j.Sequence) {
		return
	}
	handover := decide.Handover{Prepared: schemas.WorkPrepared{StartCommit: "start", BaseCommit: "base"}}
	told := input{work: j.Work, round: work.Record.Round, attempt: j.Sequence}
	reused := work.Record.Dispatch.ReusedSession
	if work.Attempt.Venue != projections.OnBus {
		if !reused {
			handover.Session, told.first = &schemas.SessionRequested{Cwd: work.Directory}, true
		}
		if reused || w.chance(30) {
			told.id = decide.PromptID(j.Sequence)
			handover.Input = &schemas.SessionInputQueued{ID: told.id, Prompt: true}
		}
	}
	g := w.state.Graph(j.Work.TaskID)
	merges := g != nil && g.BaseMode == schemas.BaseDependencies && !j.Work.SubtaskID.IsDuty() && g.Subtask(j.Work.SubtaskID).DependsOn != nil
	var outcome decide.Events
	var failed *schemas.Error
	if work.Worktree.State == projections.WorktreeCreating {
		outcome, failed = w.makeWorktree(j.Work)
	}
	if failed == nil && merges && w.mishap(2*w.flakiness) {
		failed = failure(schemas.CodeIntegrationConflict)
	}
	w.pause()
	if failed != nil {
		w.record(append(outcome, decide.Fail(w.state, j.Work, j.Sequence, failed, schemas.WorkLeft{})...)...)
	} else {
		w.recordWith(told, append(outcome, decide.HandOver(w.state, j.Work, j.Sequence, handover)...))
	}
}

// makeWorktree runs the project's set-up command, and returns the outcome for its caller to record.
func (w *world) makeWorktree(id schemas.WorkID) (decide.Events, *schemas.Error) {
	made := !w.mishap(4)
	if setup := w.config.Worktrees.Setup; made && setup != nil && id.SubtaskID != schemas.IntegrationID {
		w.record(decide.On(id, schemas.WorktreeSetupStarted{Command: setup}))
		result := w.execute(schemas.SetupName, 8)
		w.record(decide.On(id, schemas.WorktreeSetupEnded{CheckResult: result}))
		made = result.Passed
	}
	if !made {
		return decide.Events{decide.On(id, schemas.WorktreeAbandoned{})}, failure(schemas.CodeGitFailed)
	}
	return decide.Events{decide.On(id, schemas.WorktreeCreated{})}, nil
}

func removing(worktree *projections.Worktree) bool {
	return worktree != nil && worktree.State == projections.WorktreeRemoving
}

func (w *world) finishRemoval(j job) error {
	worktree := w.state.Worktree(j.Work)
	require(removing(worktree) && w.state.SessionsIn(worktree.Path) == nil, "%s is removed unasked, or under an agent", worktree.Path)
	if w.mishap(25) {
		kept := failure(schemas.CodeGitFailed)
		w.record(decide.On(j.Work, schemas.WorktreeKept{Error: kept}))
		return kept
	}
	w.record(decide.On(j.Work, schemas.WorktreeRemoved{SavedRef: pick(w, []string{"", worktree.SaveTo})}))
	return nil
}

func (w *world) commitReport(j job) error {
	require(j.attached != nil || j.Kind == decide.SettleCommit, "%s has lost its report", j.Effect)
	work := w.state.Work(j.Work)
	if work == nil || work.Attempt == nil || work.Attempt.CommitSequence != j.Sequence {
		return nil
	}
	if w.mishap(15) {
		refusal := failure(schemas.CodeGitFailed)
		w.record(decide.OnWork(work, schemas.CommitRefused{Error: refusal}))
		return refusal
	}
	w.confirm(j.Work, work.Attempt.Sequence)
	return nil
}

// confirm has Git vouch for a report's commit.
func (w *world) confirm(id schemas.WorkID, attempt uint64) {
	w.pause()
	report := decide.Confirmed{Commit: w.newCommit("commit"), Checks: w.config.Checks}
	if w.mishap(15) {
		report.Written = []string{"elsewhere/file"}
	}
	w.model.confirmed[report.Commit] = attempt
	w.record(decide.Complete(w.state, id, attempt, report)...)
}

func (w *world) leftBehind() schemas.WorkLeft {
	return schemas.WorkLeft{Commit: pick(w, []schemas.Commit{"", "", "unreported"})}
}

func (w *world) watchOverlaps(j job) {
	if g := w.state.Graph(j.Work.TaskID); len(g.InPhase(projections.Running)) > 1 && w.chance(50) {
		overlaps := []schemas.Overlap{{SubtaskIDs: g.InPhase(projections.Running)[:2], Paths: folders[:1+w.IntN(2)]}}
		w.commit(false, decide.NoticeOverlaps(g, overlaps), nil)
		require(decide.NoticeOverlaps(w.state.Graph(g.ID()), overlaps) == nil, "an overlap is noticed twice")
	}
	w.await(func() bool { return j.ctx.Err() != nil })
}

func (w *world) runChecks(j job) error {
	dir, run := "/checks/"+j.Work.String(), *cmp.Or(w.state.Checks(j.Work), &schemas.CheckRun{})
	if w.record(decide.StartChecks(w.state, j.Work, j.Sequence, dir)...) == nil {
		return errors.New("other checks have taken the room")
	}
	hasResult := func(name string) bool {
		return slices.ContainsFunc(run.Results, func(result schemas.CheckResult) bool { return result.Name == name })
	}
	var checked decide.Checked
	for _, name := range run.Names {
		if hasResult(name) || hasResult(schemas.SetupName) || j.ctx.Err() != nil {
			continue
		}
		if w.mishap(4) {
			checked.Fault = failure(schemas.CodeExecutableNotFound)
			break
		}
		result := w.execute(name, w.flakiness)
		if w.config.Worktrees.Setup != nil && w.mishap(4) {
			result = w.execute(schemas.SetupName, 100)
		}
		if g := w.state.Graph(j.Work.TaskID); g != nil && j.Work.Kind() != schemas.KindBase {
			result.Excused = g.FailsOnBase(result) && g.Excuses(j.Work.SubtaskID, result.Name)
		}
		run.Results = append(slices.Clone(run.Results), result)
		w.record(decide.FinishCheck(w.state, j.Work, j.Sequence, result)...)
	}
	checked.Interrupted = j.ctx.Err() != nil
	if j.Work.SubtaskID == schemas.IntegrationID && !checked.Interrupted && w.chance(50) {
		checked.Suspects = []schemas.SubtaskID{w.pickSubtask(j.Work.TaskID)}
	}
	w.pause()
	w.record(decide.EndChecks(w.state, dir, checked)...)
	return nil
}

func (w *world) execute(name string, failurePercent int) schemas.CheckResult {
	if w.mishap(failurePercent) {
		symptoms := schemas.SymptomsOf(pick(w, [][]string{nil, {"old"}, {"old"}, {"new"}}))
		return schemas.CheckResult{Name: name, Command: []string{name}, ExitCode: new(1), Output: "no", Symptoms: symptoms}
	}
	return schemas.CheckResult{Name: name, Command: []string{name}, ExitCode: new(0), Passed: true}
}

// takeStep requires that a run's step changes something, where the daemon would pause the run.
func (w *world) takeStep(j job) {
	id, before := j.Work.TaskID, w.state.Sequence
	step := decide.NextStep(w.state, w.state.Graph(id))
	if !w.state.Graph(id).RunActive() || step.Waits() {
		return
	}
	w.pause()
	switch g := w.state.Graph(id); {
	case step.Events != nil:
		w.record(decide.NextStep(w.state, g).Events...)
	case step.Remind != nil:
		attempt := cmp.Or(cmp.Or(w.state.Work(*step.Remind), &projections.Work{}).Attempt, &projections.Attempt{}).Sequence
		w.recordWith(input{id: decide.ReminderID(attempt)}, decide.Remind(w.state, *step.Remind, attempt, 1))
	case step.Dispatch != nil && w.mishap(3):
		w.record(decide.FailToStart(w.state, g, step.Dispatch[0], failure(schemas.CodeExecutableNotFound))...)
	case step.Dispatch != nil:
		w.dispatch(false, id, step.Dispatch...)
	case step.Integrate && w.mishap(5):
		w.record(decide.FailToIntegrate(w.state, g, failure(schemas.CodeGitFailed))...)
	case step.Integrate:
		w.beginIntegration(false, id, false)
	case w.commit(false, decide.EndRun(w.state, g), nil) != nil:
		w.checkRestIsSeen(w.state.Graph(id))
	}
	require(w.state.Sequence > before, "the run of %s spins on %+v", id, step)
}

// dispatch opens attempts on subtasks or duties, or with an empty ID on a task. It holds their queues while it looks at Git.
func (w *world) dispatch(byPerson bool, jobID schemas.TaskID, subtasks ...schemas.SubtaskID) {
	var orders []decide.Order
	var releases []func()
	for _, subtask := range subtasks {
		id := schemas.WorkID{TaskID: jobID, SubtaskID: subtask}
		if w.refused(decide.CheckOrder(w.state, decide.Order{Work: id}, nil)) {
			continue
		}
		w.await(func() bool { return !removing(w.state.Worktree(id)) })
		releases = append(releases, w.hold(decide.WorkQueue(w.state, id)))
		if work := w.state.Work(id); work != nil {
			orders = append(orders, w.orderFor(work))
		}
	}
	w.pause()
	events, refusals := decide.Dispatch(w.state, orders)
	for _, err := range refusals {
		w.refused(err)
	}
	if w.commit(byPerson, events, nil) != nil {
		w.join(jobID)
	}
	for _, release := range releases {
		release()
	}
}

func (w *world) orderFor(work *projections.Work) decide.Order {
	order := decide.Order{Work: work.ID, Agent: schemas.AgentRef{ID: work.Record.Implementer}, Directory: "/repo", TimeLimit: w.config.Tasks.TimeLimit}
	if order.Agent.ID != onBus {
		order.NewSession = w.newSession()
	}
	if !w.state.InCheckout(work.ID) {
		order.Directory = "/worktrees/" + work.ID.String()
		if work.Worktree.State == projections.WorktreeAbsent {
			order.NewWorktree = work.ID.String()
		}
	}
	return order
}

func (w *world) beginIntegration(byPerson bool, id schemas.TaskID, continued bool) {
	release := w.hold(decide.WorkQueue(w.state, schemas.WorkID{TaskID: id, SubtaskID: schemas.IntegrationID}))
	events, err := w.integrationStart(w.state.Graph(id), continued)
	if !w.refused(err) {
		w.commit(byPerson, events, nil)
	}
	release()
}

func (w *world) integrationStart(g *projections.Graph, continued bool) (decide.Events, error) {
	if err := decide.CheckIntegrate(g); err != nil {
		return nil, err
	}
	_, fingerprint := g.Sources()
	switch current := g.CurrentIntegration(); {
	case g.Built() != nil && continued && w.chance(50): // A person has committed on top of it.
		events, err := decide.StartIntegration(g, fingerprint, true, schemas.HandMade{})
		return append(events, decide.Integrated(g, current.Applied, w.newCommit("adopted"), w.config.CheckNames())...), err
	case g.Built() != nil && current.State != schemas.IntegrationStateSucceeded:
		return decide.Recheck(w.state, g.WorkID(""), w.config.Checks)
	case g.Built() != nil, current != nil && current.Conflict != nil && !continued, current == nil && continued:
		return nil, nil
	default:
		return decide.StartIntegration(g, fingerprint, current != nil && g.Checkpoint != "", schemas.HandMade{})
	}
}

func (w *world) integrate(j job) {
	whole := schemas.WorkID{TaskID: j.Work.TaskID}
	var failed *schemas.Error
	if g := w.state.Graph(whole.TaskID); g.Checkpoint != "" && g.Integration.Conflict != nil {
		w.record(decide.On(whole, schemas.IntegrationResolved{Head: w.newCommit("resolved")}))
	} else {
		failed = w.replaceWorktree(j)
	}
	switch {
	case failed != nil:
		w.record(decide.On(whole, schemas.IntegrationFailed{Error: failed}))
	case w.mishap(25):
		conflict := w.newConflict(whole.TaskID)
		w.record(decide.On(whole, schemas.IntegrationFailed{Conflict: &conflict, Error: failure(schemas.CodeIntegrationConflict)}))
	default:
		w.record(decide.Integrated(w.state.Graph(whole.TaskID), schemas.Applied{}, w.newCommit("aggregate"), w.config.CheckNames())...)
	}
}

// replaceWorktree carries out its own requests, since the integration has the queue in which they would wait.
func (w *world) replaceWorktree(j job) *schemas.Error {
	w.record(decide.RequestRemoval(w.state, j.Work, "saved", decide.Removal{ForIntegration: true})...)
	if removing(w.state.Worktree(j.Work)) {
		if err := w.finishRemoval(j); err != nil {
			return schemas.AsError(err)
		}
	}
	w.record(decide.On(j.Work, schemas.WorktreeRequested{Path: "/worktrees/" + j.Work.String(), Branch: j.Work.String()}))
	outcome, failed := w.makeWorktree(j.Work)
	w.record(outcome...)
	return failed
}

func (w *world) newConflict(id schemas.TaskID) schemas.Conflict {
	return schemas.Conflict{SubtaskID: w.pickSubtask(id), Paths: []string{"api/file"}, Commit: w.newCommit("theirs"), Onto: w.newCommit("onto")}
}

// land moves the user's branch, and records that a moment later.
func (w *world) land(j job) {
	id := j.Work.TaskID
	release := w.state.Release(id)
	var failed *schemas.Error
	if err := decide.CheckLandingTested(release, w.config.Checks); err != nil {
		failed = schemas.AsError(err)
	} else if w.tip != release.Landing.From || w.mishap(20) {
		failed = failure(schemas.CodeGitFailed)
	} else {
		w.model.checkMove(id, *release.Landing)
		w.tip = release.Landing.To
		w.landed[w.tip], w.landed[release.Commit] = true, true
	}
	w.pause()
	w.record(decide.EndLanding(w.state, id, failed)...)
}

func (w *world) settleLanding(j job) {
	failed := failure(schemas.CodeRuntimeError).At(schemas.StageInterrupted)
	if release := w.state.Release(j.Work.TaskID); w.landed[release.Landing.To] && decide.MayLand(release) {
		failed = nil
	}
	w.record(decide.EndLanding(w.state, j.Work.TaskID, failed)...)
}
