package cluster

import (
	"context"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/bundle"
	"coordinate-agents/commands/remote"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/dispatch"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// hostedRoundsMax is how often an agent may try the worker's own checks before the attempt fails.
const hostedRoundsMax = 3

// taskFor names the worker's own task for a coordinator's session.
func taskFor(attempt schemas.SessionID) schemas.WorkID {
	return schemas.WorkID{TaskID: schemas.TaskID("task-" + strings.TrimPrefix(string(attempt), "session_"))}
}

// receivedRef keeps the latest commit that came from the coordinator, so that the next bundle can leave its history out.
const receivedRef = "refs/coordinate-agents/received"

// take accepts an assignment at once, and fetches and starts it in the background.
func (w *worker) take(id schemas.SessionID, a remote.Assignment) error {
	if !git.IsCommitID(a.StartCommit) || !git.IsCommitID(a.Head) {
		return call.Invalid("the assignment names no commit")
	}
	if !slices.Contains(w.offer.Agents, a.Agent) {
		return schemas.Errorf(schemas.CodeInvalidAgentConfig, "the agent %.80q is not offered", a.Agent)
	}
	if _, known := w.WorkCopy(taskFor(id)); known {
		return nil
	}
	w.fetching.RLock()
	begun := w.begin(id, func() {
		err := w.unpack(id, a)
		w.fetching.RUnlock()
		if err == nil {
			err = w.createTask(id, a)
		}
		if err == nil {
			w.start(id)
		} else if w.Ctx.Err() == nil {
			w.setOutcome(id, &remote.Outcome{Error: w.RedactError(err)})
		}
	})
	if !begun {
		w.fetching.RUnlock()
	}
	return nil
}

// createTask records the worker's own task for an assignment, unless it has one.
func (w *worker) createTask(id schemas.SessionID, a remote.Assignment) error {
	w.say("Taking %s", a.Title)
	_, err := w.Commit(func(s *projections.State) (decide.Events, error) {
		if s.Exists(taskFor(id).TaskID) {
			return nil, nil
		}
		return decide.CreateTask(s, taskFor(id).TaskID, schemas.TaskCreated{
			Title: a.Title, Spec: a.Spec, Planner: a.Agent, Implementer: a.Agent, Reviewer: a.Agent, Checkout: w.Root, Isolated: true,
			Hosting: &schemas.Hosting{Journal: w.journal, Attempt: id, StartCommit: a.StartCommit, Head: a.Head},
		})
	})
	return err
}

func (w *worker) unpack(id schemas.SessionID, a remote.Assignment) error {
	if !a.Bundled {
		return nil
	}
	return withBundleFile(w.Call, remote.Outward(id), func(path string) error {
		if err := w.link.Download(w.Ctx, remote.Outward(id), path); err != nil {
			return err
		}
		if err := unbundle(w.Ctx, w.Git(), path, a.Head); err != nil {
			return err
		}
		defer w.Locks.Lock(receivedRef)()
		return w.Git().SetRef(w.Ctx, receivedRef, a.Head)
	})
}

// start dispatches a task that no agent has. If it cannot be, that is its outcome.
func (w *worker) start(id schemas.SessionID) {
	work := taskFor(id)
	_, err := dispatch.One(w.Call, decide.Order{Work: work})
	if failure := w.RedactError(err); failure != nil && !call.LostRace(failure) && !store.JournalFault(failure) && w.Ctx.Err() == nil {
		w.decideOn(work, func(s *projections.State, t *projections.Task) (decide.Events, error) {
			return decide.FailTask(s, t, failure)
		})
	}
}

// decideOn applies a decision to a hosted task. One that is refused or not stored comes up again with the next beat.
func (w *worker) decideOn(work schemas.WorkID, choose func(*projections.State, *projections.Task) (decide.Events, error)) {
	_, _ = w.Commit(func(s *projections.State) (decide.Events, error) { return choose(s, s.Task(work.TaskID)) })
}

// tend begins an attempt's next step, and says how its terminal stands meanwhile.
func (w *worker) tend(id schemas.SessionID) sessions.Status {
	work, created := w.WorkCopy(taskFor(id))
	switch {
	case !created, work.Phase == projections.Running:
	case work.Phase == projections.Pending:
		w.begin(id, func() { w.start(id) })
	case work.Phase == projections.Failed && work.FailedChecks() != nil && work.Record.LastError.Stage != schemas.StageCheckStart && work.Record.Round < hostedRoundsMax:
		w.begin(id, func() {
			w.decideOn(work.ID, decide.ResumeTask)
			w.start(id)
		})
	default:
		w.begin(id, func() { w.pack(id) })
	}
	unknown := sessions.Status{State: schemas.SessionStarting} // It changes nothing of what the coordinator knows.
	if work.Record.SessionID == "" || w.SessionCopy(work.Record.SessionID).Record.State == schemas.SessionStarting {
		return unknown
	}
	ctx, cancel := context.WithTimeout(w.Ctx, 250*time.Millisecond)
	defer cancel()
	status, err := w.Host(work.Record.SessionID).Status(ctx)
	if err != nil {
		return unknown
	}
	// An agent that has reported is owed no reminder, and the attempt lives until its outcome is told.
	status.LastOutput = ""
	if work.Attempt.Sequence == 0 || !status.State.Live() {
		status.State, status.TurnEnded, status.NeedsInput, status.Question = schemas.SessionRunning, false, false, ""
		status.Asked, status.AtPrompt = 0, false
	}
	return status
}

// pack puts what a task has committed in the store, and makes its outcome known.
func (w *worker) pack(id schemas.SessionID) {
	workID := taskFor(id)
	if w.AwaitHalt(workID) != nil {
		return
	}
	defer w.HoldWork(workID)()
	work, _ := w.WorkCopy(workID)
	if work.Phase == projections.Running || !slices.Contains(store.View(w.Store, w.hosted), id) {
		return
	}
	var outcome remote.Outcome
	if work.Worktree.OwnsBranch {
		outcome.Commit, _ = w.Git().Ref(w.Ctx, "refs/heads/"+work.Worktree.Branch) // A branch that is gone has nothing to send.
	}
	switch work.Phase {
	case projections.Succeeded:
		report := work.Record.Evidence[len(work.Record.Evidence)-1]
		outcome = remote.Outcome{Commit: work.Record.ImplementationCommit, Summary: report.Details, NoChanges: report.NoChanges, AllowMarkers: len(report.MarkedPaths) > 0}
		outcome.ChangesTests = report.ChangesTests
	case projections.Failed:
		outcome.Error = work.Record.LastError
	default:
		outcome.Error = schemas.Errorf(schemas.CodeAgentNoReport, "its task was stopped: %s", work.StopReason)
	}
	if outcome.Error != nil && outcome.Commit == work.GraphBase {
		outcome.Commit = ""
	}
	err := withBundleFile(w.Call, remote.Homeward(id), func(path string) error {
		if outcome.Commit == "" || outcome.Commit == work.GraphBase {
			return nil
		}
		// The branch may have moved on from what was reported.
		ref := "refs/coordinate-agents/sent/" + string(id)
		defer func() { _ = w.Git().DropRef(w.Life, ref) }()
		if err := w.Git().SetRef(w.Ctx, ref, outcome.Commit); err != nil {
			return err
		}
		if written, err := bundle.Create(w.Ctx, w.Git(), path, ref, []schemas.Commit{work.GraphBase}); !written {
			return err
		}
		return w.link.Upload(w.Ctx, remote.Homeward(id), path)
	})
	if schemas.HasCode(err, schemas.CodeGitFailed) && w.Ctx.Err() == nil {
		outcome, err = remote.Outcome{Error: w.RedactError(err)}, nil
	}
	if err == nil {
		w.setOutcome(id, &outcome)
	}
}

// halt stops an attempt whose agent is still at work, and returns once that can do nothing more.
func (w *worker) halt(id schemas.SessionID) error {
	work := taskFor(id)
	if _, created := w.WorkCopy(work); !created {
		return nil
	}
	w.decideOn(work, func(s *projections.State, t *projections.Task) (decide.Events, error) {
		if t.Phase != projections.Running && t.Phase != projections.Pending {
			return nil, nil
		}
		return decide.StopTask(s, t, "the coordinator no longer wants it")
	})
	return w.AwaitHalt(work)
}

// retire ends the agent and removes the worktree of an attempt that the coordinator
// has settled. The branch stays, and what was uncommitted is saved here.
func (w *worker) retire(id schemas.SessionID, accepted bool) {
	workID := taskFor(id)
	if work, created := w.WorkCopy(workID); created && slices.Contains(store.View(w.Store, w.hosted), id) {
		w.decideOn(workID, func(s *projections.State, t *projections.Task) (decide.Events, error) {
			if accepted {
				return decide.ReviewTask(s, t, schemas.TaskReviewed{Decision: schemas.ReviewApproved, Feedback: "The coordinator has accepted the report."})
			}
			return decide.StopTask(s, t, "handed back to the coordinator")
		})
		saved, err := workdir.RemoveWorktree(w.Call, workID, decide.Removal{})
		workdir.RemoveEmptyWorktreesFolder(w.Call)
		w.RecordEvents(decide.On(workID, schemas.HostingEnded{}))
		switch {
		case err != nil:
			w.say("Handed back %s; its worktree stays: %v", work.Brief.Title, err)
		case saved != "":
			w.say("Handed back %s; what it left uncommitted is in %s", work.Brief.Title, saved)
		default:
			w.say("Handed back %s", work.Brief.Title)
		}
	}
	w.setOutcome(id, nil)
}
