package cluster

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/git/disk"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// JournalMove moves the journal to a cluster or back, with the daemon stopped.
func JournalMove(c *call.Call, in api.JournalMoveInput) (out api.JournalMoveResult, err error) {
	settings, err := c.Repo.Journal().Settings()
	err = cmp.Or(err, c.RefuseInAnySession("move the journal"))
	switch {
	case err != nil:
		return out, err
	case in.To != "cluster" && in.To != "local":
		return out, call.Invalid("a journal moves to cluster or to local, not to %s", document.Quote(in.To))
	case in.To == "cluster" && settings.URL == "":
		return out, call.Invalid("no cluster has been named").WithHint("name one: coordinate-agents config set journal.url tls://HOST:PORT")
	case in.To == "cluster" && in.FromCopy, in.To == "local" && in.TakeOver:
		return out, call.Invalid("--from-copy is for a move to local, and --take-over for one to cluster")
	case in.To == "local" && settings.InUse && !in.FromCopy:
		state := projections.New()
		_ = c.Repo.Journal().ScanCopy(state.Apply) // The move itself reports a copy that is not whole.
		if len(state.Remote) > 0 {
			return out, schemas.Errorf(schemas.CodeTaskAlreadyRunning, "workers have %s in hand, and could not hand it back to an embedded journal", state.Remote[0]).
				WithHint("wait for them, or use \"coordinate-agents worker drain\" or \"graph stop\"; if the cluster is gone for good, add --from-copy")
		}
	}
	lock, err := c.TakeJournal(c.Ctx)
	if err != nil {
		return out, err
	}
	defer func() { _ = lock.Release() }()
	settings.Repository = ""
	if in.TakeOver {
		if err := c.Repo.Journal().SaveSettings(settings); err != nil {
			return out, err
		}
	}
	var head journal.Head
	if in.To == "cluster" {
		head, err = lock.MoveToCluster(c.Ctx, c.Log)
	} else {
		head, err = lock.MoveToLocal(c.Ctx, in.FromCopy, c.Log)
	}
	if err == nil && in.TakeOver {
		err = os.WriteFile(takeOverPath(c), []byte(head.Hash), 0o600)
	}
	return api.JournalMoveResult{JournalResult: JournalResult(head, ""), To: in.To}, err
}

// takeOverPath holds the head hash at which a person has let this checkout take the journal over.
func takeOverPath(c *call.Call) string { return filepath.Join(c.Repo.StateDir(), "take-over") }

// CheckCoordinator refuses a shared journal in which another checkout has agents at work.
// They are not to be found from here, so settling would take them for dead.
func CheckCoordinator(c *call.Call, j *journal.Journal, st *store.Store) error {
	if allowed, err := os.ReadFile(takeOverPath(c)); !j.Replicated() || err == nil && string(allowed) == j.Head().Hash {
		return nil
	}
	client := c.AsDaemon("daemon.settle").Git()
	foreignSession := func(session *projections.Session) bool {
		if session.Venue() == projections.InTerminal {
			return disk.Missing(c.Repo.SessionDir(session.Record.ID))
		}
		_, err := client.Worktree(session.Record.Cwd)
		return err != nil
	}
	foreign := store.View(st, func(s *projections.State) bool {
		foreignChecks := func(id schemas.TaskID) bool {
			owner, _ := repo.Find(s.Job(id).Checkout)
			return s.Checking(id) && owner.Common != c.Repo.Common
		}
		return slices.ContainsFunc(s.Live(), foreignSession) || slices.ContainsFunc(s.ActiveJobs(), foreignChecks)
	})
	if !foreign {
		return nil
	}
	return schemas.Errorf(schemas.CodeLeaseHeld, "another checkout has agents or checks at work on the journal %s", j.Cluster().Name).
		WithHint("go on there, or only read it with \"inspector --url\"; if that machine is gone for good, run \"coordinate-agents journal move cluster --take-over\"")
}

// JournalResult describes a journal by its head, and the file that it was read from or written to, if any.
func JournalResult(head journal.Head, path schemas.Path) api.JournalResult {
	return api.JournalResult{Sequence: head.Sequence, HeadHash: head.Hash, Path: string(path)}
}
