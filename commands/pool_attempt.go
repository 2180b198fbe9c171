package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/bundle"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/remote"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// A subtask on a worker has its worktree and branch here as any other, and a
// session that stands for the worker's. Its commits are brought into that
// worktree, and its report is then verified as a local one is.

// askTimeout is how long a worker has for one answer.
const askTimeout = 3 * time.Second

// workerVenue is the venue of the sessions that are placed on workers.
type workerVenue struct{}

// Request asks for a session that stands for the worker's own, which picks the command.
func (workerVenue) Request(_ *Call, j job, l launcher, _ prepared) (h handover, err error) {
	h.Session = &schemas.SessionRequested{Adapter: l.agent.Adapter, Cwd: j.Directory, Launcher: "worker", Worker: j.Record.Dispatch.Worker}
	h.attachments = []attachment{attach[schemas.SessionRequested](j)}
	return h, nil
}

// Start offers the attempt to its worker.
func (workerVenue) Start(ctx context.Context, c *Call, id schemas.SessionID, attached any) error {
	j := attached.(job)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.rt.serving, cancel)()
	c.rt.pool().claim(id)
	defer c.rt.pool().release(id)
	// Once ctx has ended, whatever ended it records how; after a stop of the daemon, the worker's beats tell.
	if err := c.offer(ctx, j, j.Record.Dispatch.Worker); err != nil && ctx.Err() == nil {
		return fromWorker(j.Record.Dispatch.Worker, err)
	}
	return nil
}

// offer sends the commits that the worker lacks, and then the assignment.
func (c *Call) offer(ctx context.Context, j job, worker schemas.WorkerID) error {
	link, id := c.rt.pool().link, j.attempt.Session
	insist := func(ask remote.Ask) (answer remote.Answer, err error) {
		for err = remote.ErrSilent; errors.Is(err, remote.ErrSilent) && ctx.Err() == nil; {
			answer, err = link.Ask(ctx, c.rt.offerOf(worker), ask, askTimeout)
			if errors.Is(err, remote.ErrSilent) {
				time.Sleep(remote.BeatInterval / 10)
			}
		}
		return answer, err
	}
	// One at a time, so that a new worker is sent the history once, and not once for each slot.
	defer c.rt.locks.lock("worker " + string(worker))()
	if err := link.MakeStore(ctx); err != nil {
		return err
	}
	head, err := c.git().Ref(ctx, "refs/heads/"+j.brief.Branch)
	if err != nil {
		return err
	}
	has, err := insist(remote.Ask{Tips: true})
	if err != nil {
		return err
	}
	assignment := remote.Assignment{Agent: j.Record.Implementer, Title: j.ID.String() + ": " + j.brief.Title, Spec: specForWorker(j.brief), StartCommit: j.brief.StartCommit, Head: head}
	err = c.rt.withBundleFile(remote.Outward(id), func(path string) (err error) {
		assignment.Bundled, err = bundle.Create(ctx, c.git(), path, "refs/heads/"+j.brief.Branch, has.Tips)
		if !assignment.Bundled {
			return err
		}
		return link.Upload(ctx, remote.Outward(id), path)
	})
	if err == nil {
		_, err = insist(remote.Ask{Attempt: id, Take: &assignment})
	}
	return err
}

// withBundleFile lends the name of a file that is gone afterwards. One that a crash leaves is a leftover for gc.
func (rt *Runtime) withBundleFile(name string, use func(path string) error) error {
	path := filepath.Join(rt.repo.StateDir(), fmt.Sprintf(".%s.%d", name, os.Getpid()))
	defer os.Remove(path)
	return use(path)
}

// specForWorker is all of a brief that is not about the machine. The worker adds its own folder, checks and way to report.
func specForWorker(b api.Brief) string {
	var text promptText
	text.WriteString(b.Spec + "\n")
	text.section("The larger goal, which other agents share", b.Goal)
	text.section("What to mend in this round", b.Feedback)
	if b.WriteIntent != nil {
		text.section("The only paths that you may change", cmp.Or(strings.Join(*b.WriteIntent, ", "), "None: this subtask declared that it writes no file."))
	}
	return strings.TrimSpace(text.String())
}

func fromWorker(worker schemas.WorkerID, err error) *schemas.Error {
	known := *schemas.AsError(err)
	known.Message = fmt.Sprintf("on worker %s: %s", worker, known.Message)
	return &known
}

// receive deals with all that came of an attempt. If the commits cannot be had
// or the daemon stops, it records nothing, and the next beat brings it up again.
func (c *Call) receive(session projections.Session, outcome remote.Outcome) {
	id, work := session.Record.ID, session.WorkID()
	c = c.actingFor(work.TaskID)
	fault := c.fetch(id, outcome.Commit)
	if fault == nil {
		outcome, fault = c.withoutLeaks(work, outcome)
	}
	if fault != nil && !schemas.HasCode(fault, schemas.CodeGitFailed) && !schemas.HasCode(fault, schemas.CodeEvidenceInvalid) {
		c.rt.pool().Lock()
		defer c.rt.pool().Unlock()
		c.rt.pool().resend[id] = errors.Is(fault, remote.ErrMissing)
		return
	}
	if fault != nil {
		outcome.Commit = ""
	}
	defer c.rt.holdWork(work)()
	returned := schemas.AttemptReturned{Commit: outcome.Commit}
	end := decide.Ending{SessionEnded: schemas.SessionEnded{State: schemas.SessionExited}}
	j, superseded := c.rt.jobOf(id, 0)
	if superseded == nil {
		if fault == nil {
			fault = c.takeOutcome(j, outcome)
		}
		if fault != nil {
			end.StartError = c.redactError(fromWorker(session.Record.Worker, fault))
		}
	}
	now, found := c.rt.job(work)
	// An agent that was stopped or cut off leaves its commits to the next round, as it does here, unless that has begun.
	awaited := found && now.Record.SessionID == id && now.Phase != projections.Running && now.Phase != projections.Succeeded
	if superseded != nil && awaited && outcome.Commit != "" {
		_ = c.bringBranchTo(now, outcome.Commit) // Failing that, they are kept under a ref.
	}
	if found {
		end.Left = c.rt.leftBehind(now)
	}
	returned.Accepted = store.View(c.rt.store, func(s *projections.State) bool { return s.Session(id).Reported })
	if !returned.Accepted && outcome.Error == nil {
		returned.Refusal = "the attempt was superseded"
		if end.StartError != nil {
			returned.Refusal = end.StartError.Message
		} else if superseded == nil && now.Record.LastError != nil {
			returned.Refusal = now.Record.LastError.Message
		}
	}
	if !returned.Accepted && outcome.Commit != "" && (outcome.Commit != end.Left.Commit || superseded != nil && outcome.Error == nil) && outcome.Commit != j.StartCommit {
		returned.SavedRef = savedRefsOf(work) + string(id)
		if c.git().SetRef(c.rt.life, returned.SavedRef, outcome.Commit) != nil {
			return
		}
	}
	if store.JournalFault(fault) || c.rt.life.Err() != nil {
		return
	}
	c.record(func(s *projections.State) decide.Events {
		if s.Session(id).Returned {
			return nil
		}
		events := decide.EndSession(s, id, end)
		if w := s.Work(work); events == nil && awaited && w != nil && w.Phase != projections.Running {
			events = decide.Leave(w, end.Left)
		}
		return append(events, decide.OnSession(s.Session(id), returned))
	})
	c.rt.watchers.Go(func() { c.rt.pool().link.Discard(c.rt.serving, id) })
}

// actingFor returns the daemon's call, with the environment in which Git is run for a graph.
func (c *Call) actingFor(id schemas.TaskID) *Call {
	acting := *c.rt.callerOf(id)
	acting.command, acting.actor = c.command, c.actor
	return &acting
}

// fetch makes sure that a worker's commit is here, whole.
func (c *Call) fetch(attempt schemas.SessionID, commit schemas.Commit) error {
	if commit == "" {
		return nil
	}
	if err := bundle.CheckComplete(c.rt.life, c.git(), commit); !schemas.HasCode(err, schemas.CodeGitFailed) {
		return err
	}
	return c.rt.withBundleFile(remote.Homeward(attempt), func(path string) error {
		if err := c.rt.pool().link.Download(c.rt.serving, remote.Homeward(attempt), path); err != nil {
			return err
		}
		if err := bundle.Unpack(c.rt.life, c.git(), path); err != nil {
			return err
		}
		return bundle.CheckComplete(c.rt.life, c.git(), commit)
	})
}

// bringBranchTo moves a subtask's branch to a worker's commit, with its worktree if it has one. The caller holds the work's queue.
func (c *Call) bringBranchTo(j job, commit schemas.Commit) error {
	ctx, branch := c.rt.life, "refs/heads/"+j.Worktree.Branch
	if descends, err := c.git().IsAncestor(ctx, j.StartCommit, commit); !descends {
		return cmp.Or[error](err, badEvidence("commit %s does not descend from %s, where this round began", commit.Short(), j.StartCommit.Short()))
	}
	onTop, err := c.git().IsAncestor(ctx, schemas.Commit(branch), commit)
	if err == nil && onTop && j.Worktree.State != projections.WorktreePresent {
		return c.git().SetRef(ctx, branch, commit)
	}
	tree, treeErr := j.tree(c.git())
	switch {
	case err != nil || treeErr != nil:
		return cmp.Or(err, treeErr)
	case onTop || j.attempt.Sequence == 0:
		return merge.FastForward(ctx, tree, commit)
	default:
		// The agent has rewritten what an earlier attempt left.
		return saving.StartOver(ctx, tree, j.Worktree.Branch, commit, j.checkout, savedRefOf(j.ID, j.attempt.Sequence))
	}
}

// takeOutcome brings an open assignment's worktree to the worker's commit, and verifies
// the report. It returns why the assignment has failed. The caller holds the work's queue.
func (c *Call) takeOutcome(j job, outcome remote.Outcome) (err error) {
	if outcome.Commit != "" {
		err = c.bringBranchTo(j, outcome.Commit)
	}
	switch failed := outcome.Error; {
	case failed != nil:
		// Only the words are taken over: its hint and its IDs are about the worker's own task.
		failure := schemas.Errorf(schemas.Code(schemas.ClusterName(string(failed.Code))), "%s", c.workersText(failed.Message))
		failure.Details, failure.ExitCode, failure.Signal = c.workersText(failed.Details), failed.ExitCode, failed.Signal
		if failed.Stage == schemas.StageInterrupted {
			failure.Stage = failed.Stage
		}
		return failure
	case err != nil:
		return err
	case outcome.Commit == "":
		return badEvidence("the report names no commit")
	}
	report := schemas.Report{
		Summary: lastBytes(c.redact(outcome.Summary), schemas.DetailsBytesMax), Commit: string(outcome.Commit), Round: j.Record.Round,
		NoChanges: outcome.NoChanges, AllowMarkers: outcome.AllowMarkers,
	}
	return c.rt.store.Persist(func() error {
		_, err := c.verifyReport(j, report, nil)
		return err
	})
}
