package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/bundle"
	"coordinate-agents/commands/git/merge"
	"coordinate-agents/commands/git/saving"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/commands/remote"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/commands/work/verify"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// A subtask on a worker has its worktree and branch here as any other, and a
// session that stands for the worker's. Its commits are brought into that
// worktree, and its report is then verified as a local one is.

// askTimeout is how long a worker has for one answer.
const askTimeout = 3 * time.Second

// Venue is the venue of the sessions that are placed on workers.
type Venue struct{}

// Request asks for a session that stands for the worker's own, which picks the command.
func (Venue) Request(_ *call.Call, w call.Work, l config.Launcher, _ workdir.Prepared) (h venue.Handover, err error) {
	h.Session = &schemas.SessionRequested{Adapter: l.Agent.Adapter, Cwd: w.Directory, Launcher: "worker", Worker: w.Record.Dispatch.Worker}
	h.Attachments = []call.Attachment{call.Attach[schemas.SessionRequested](w)}
	return h, nil
}

// Start offers the attempt to its worker.
func (Venue) Start(ctx context.Context, c *call.Call, id schemas.SessionID, attached any) error {
	w := attached.(call.Work)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.Serving, cancel)()
	poolOf(c).claim(id)
	defer poolOf(c).release(id)
	// Once ctx has ended, whatever ended it records how; after a stop of the daemon, the worker's beats tell.
	if err := sendOffer(ctx, c, w, w.Record.Dispatch.Worker); err != nil && ctx.Err() == nil {
		return fromWorker(w.Record.Dispatch.Worker, err)
	}
	return nil
}

// sendOffer sends the commits that the worker lacks, and then the assignment.
func sendOffer(ctx context.Context, c *call.Call, w call.Work, worker schemas.WorkerID) error {
	link, id := poolOf(c).link, w.Attempt.Session
	insist := func(ask remote.Ask) (answer remote.Answer, err error) {
		for err = remote.ErrSilent; errors.Is(err, remote.ErrSilent) && ctx.Err() == nil; {
			answer, err = link.Ask(ctx, offerOf(c, worker), ask, askTimeout)
			if errors.Is(err, remote.ErrSilent) {
				time.Sleep(remote.BeatInterval / 10)
			}
		}
		return answer, err
	}
	// One at a time, so that a new worker is sent the history once, and not once for each slot.
	defer c.Locks.Lock("worker " + string(worker))()
	if err := link.MakeStore(ctx); err != nil {
		return err
	}
	head, err := c.Git().Ref(ctx, "refs/heads/"+w.Brief.Branch)
	if err != nil {
		return err
	}
	has, err := insist(remote.Ask{Tips: true})
	if err != nil {
		return err
	}
	if err := workdir.CompleteBrief(c, &w); err != nil {
		return err
	}
	assignment := remote.Assignment{Agent: w.Record.Implementer, Title: w.ID.String() + ": " + w.Brief.Title, Spec: prompt.SpecForWorker(w.Brief), StartCommit: w.Brief.StartCommit, Head: head}
	err = withBundleFile(c, remote.Outward(id), func(path string) (err error) {
		assignment.Bundled, err = bundle.Create(ctx, c.Git(), path, "refs/heads/"+w.Brief.Branch, has.Tips)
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
func withBundleFile(c *call.Call, name string, use func(path string) error) error {
	path := filepath.Join(c.Repo.StateDir(), fmt.Sprintf(".%s.%d", name, os.Getpid()))
	defer os.Remove(path)
	return use(path)
}

func fromWorker(worker schemas.WorkerID, err error) *schemas.Error {
	known := *schemas.AsError(err)
	known.Message = fmt.Sprintf("on worker %s: %s", worker, known.Message)
	return &known
}

// receive deals with all that came of an attempt. If the commits cannot be had
// or the daemon stops, it records nothing, and the next beat brings it up again.
func receive(c *call.Call, session projections.Session, outcome remote.Outcome) {
	id, workID := session.Record.ID, session.WorkID()
	c = actingFor(c, workID.TaskID)
	fault := fetch(c, id, outcome.Commit)
	if fault == nil {
		outcome, fault = withoutLeaks(c, workID, outcome)
	}
	if fault != nil && !schemas.HasCode(fault, schemas.CodeGitFailed) && !schemas.HasCode(fault, schemas.CodeEvidenceInvalid) {
		poolOf(c).Lock()
		defer poolOf(c).Unlock()
		poolOf(c).resend[id] = errors.Is(fault, remote.ErrMissing)
		return
	}
	if fault != nil {
		outcome.Commit = ""
	}
	defer c.HoldWork(workID)()
	returned := schemas.AttemptReturned{Commit: outcome.Commit}
	end := decide.Ending{SessionEnded: schemas.SessionEnded{State: schemas.SessionExited}}
	work, superseded := c.WorkOf(id, 0)
	if superseded == nil {
		if fault == nil {
			fault = takeOutcome(c, work, outcome)
		}
		if fault != nil {
			end.StartError = c.RedactError(fromWorker(session.Record.Worker, fault))
		}
	}
	now, found := c.WorkCopy(workID)
	// An agent that was stopped or cut off leaves its commits to the next round, as it does here, unless that has begun.
	awaited := found && now.Record.SessionID == id && now.Phase != projections.Running && now.Phase != projections.Succeeded
	if superseded != nil && awaited && outcome.Commit != "" {
		_ = bringBranchTo(c, now, outcome.Commit) // Failing that, they are kept under a ref.
	}
	if found {
		end.Left = workdir.LeftBehind(c, now)
	}
	returned.Accepted = store.View(c.Store, func(s *projections.State) bool { return s.Session(id).Reported })
	if !returned.Accepted && outcome.Error == nil {
		returned.Refusal = "the attempt was superseded"
		if end.StartError != nil {
			returned.Refusal = end.StartError.Message
		} else if superseded == nil && now.Record.LastError != nil {
			returned.Refusal = now.Record.LastError.Message
		}
	}
	if !returned.Accepted && outcome.Commit != "" && (outcome.Commit != end.Left.Commit || superseded != nil && outcome.Error == nil) && outcome.Commit != work.StartCommit {
		returned.SavedRef = call.SavedRefsOf(workID) + string(id)
		if c.Git().SetRef(c.Life, returned.SavedRef, outcome.Commit) != nil {
			return
		}
	}
	if store.JournalFault(fault) || c.Life.Err() != nil {
		return
	}
	c.Record(func(s *projections.State) decide.Events {
		if s.Session(id).Returned {
			return nil
		}
		events := decide.EndSession(s, id, end)
		if w := s.Work(workID); events == nil && awaited && w != nil && w.Phase != projections.Running {
			events = decide.Leave(w, end.Left)
		}
		return append(events, decide.OnSession(s.Session(id), returned))
	})
	c.Watchers.Go(func() { poolOf(c).link.Discard(c.Serving, id) })
}

// actingFor returns the daemon's call, with the environment in which Git is run for a graph.
func actingFor(c *call.Call, id schemas.TaskID) *call.Call {
	acting := *c.CallerOf(id)
	acting.Command, acting.Actor = c.Command, c.Actor
	return &acting
}

// fetch makes sure that a worker's commit is here, whole.
func fetch(c *call.Call, attempt schemas.SessionID, commit schemas.Commit) error {
	if commit == "" {
		return nil
	}
	if err := bundle.CheckComplete(c.Life, c.Git(), commit); !schemas.HasCode(err, schemas.CodeGitFailed) {
		return err
	}
	return withBundleFile(c, remote.Homeward(attempt), func(path string) error {
		if err := poolOf(c).link.Download(c.Serving, remote.Homeward(attempt), path); err != nil {
			return err
		}
		return unbundle(c.Life, c.Git(), path, commit)
	})
}

// unbundle takes in a bundle's objects, and checks that they complete a commit.
func unbundle(ctx context.Context, client *git.Client, path string, commit schemas.Commit) error {
	if err := bundle.Unpack(ctx, client, path); err != nil {
		return err
	}
	return bundle.CheckComplete(ctx, client, commit)
}

// bringBranchTo moves a subtask's branch to a worker's commit, with its worktree if it has one. The caller holds the work's queue.
func bringBranchTo(c *call.Call, w call.Work, commit schemas.Commit) error {
	ctx, branch := c.Life, "refs/heads/"+w.Worktree.Branch
	if descends, err := c.Git().IsAncestor(ctx, w.StartCommit, commit); !descends {
		return cmp.Or[error](err, call.BadEvidence("commit %s does not descend from %s, where this round began", commit.Short(), w.StartCommit.Short()))
	}
	onTop, err := c.Git().IsAncestor(ctx, schemas.Commit(branch), commit)
	if err == nil && onTop && w.Worktree.State != projections.WorktreePresent {
		return c.Git().SetRef(ctx, branch, commit)
	}
	tree, treeErr := w.Tree(c.Git())
	switch {
	case err != nil || treeErr != nil:
		return cmp.Or(err, treeErr)
	case onTop || w.Attempt.Sequence == 0:
		return merge.FastForward(ctx, tree, commit)
	default:
		// The agent has rewritten what an earlier attempt left.
		return saving.StartOver(ctx, tree, w.Worktree.Branch, commit, w.Checkout, call.SavedRefOf(w.ID, w.Attempt.Sequence))
	}
}

// takeOutcome brings an open assignment's worktree to the worker's commit, and verifies
// the report. It returns why the assignment has failed. The caller holds the work's queue.
func takeOutcome(c *call.Call, w call.Work, outcome remote.Outcome) (err error) {
	if outcome.Commit != "" {
		err = bringBranchTo(c, w, outcome.Commit)
	}
	switch failed := outcome.Error; {
	case failed != nil:
		// Only the words are taken over: its hint and its IDs are about the worker's own task.
		failure := schemas.Errorf(schemas.Code(schemas.ClusterName(string(failed.Code))), "%s", workersText(c, failed.Message))
		failure.Details, failure.ExitCode, failure.Signal = workersText(c, failed.Details), failed.ExitCode, failed.Signal
		if failed.Stage == schemas.StageInterrupted {
			failure.Stage = failed.Stage
		}
		return failure
	case err != nil:
		return err
	case outcome.Commit == "":
		return call.BadEvidence("the report names no commit")
	}
	report := schemas.Report{
		Summary: call.LastBytes(c.Redact(outcome.Summary), schemas.DetailsBytesMax), Commit: string(outcome.Commit), Round: w.Record.Round,
		NoChanges: outcome.NoChanges, AllowMarkers: outcome.AllowMarkers, ChangesTests: outcome.ChangesTests,
	}
	return c.Store.Persist(func() error {
		_, err := verify.Report(c, w, report, nil)
		return err
	})
}

// withoutLeaks fails a worker's outcome whose commits hold a secret of this machine's,
// and leaves only those before them, so that no ref here comes to hold it.
func withoutLeaks(c *call.Call, id schemas.WorkID, outcome remote.Outcome) (remote.Outcome, error) {
	w, found := c.WorkCopy(id)
	if !found || outcome.Commit == "" || w.StartCommit == "" {
		return outcome, nil
	}
	known := workdir.SecretsOf(c, w).Known
	findings, err := workdir.SearchWork(c, w, known, w.StartCommit, outcome.Commit)
	if err == nil && len(findings.Leaks) > 0 {
		outcome = remote.Outcome{Commit: findings.Clean(), Error: verify.LeakError("its commits stay there, because they hold", known, findings.Leaks)}
	}
	return outcome, err
}
