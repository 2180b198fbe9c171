package workdir

import (
	"maps"
	"path/filepath"
	"slices"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// The journal names folders by their absolute paths. So before a daemon acts on any,
// it replaces those that a move has emptied, or that are the original's in a copy.

// movedPathsMax keeps one RepositoryMoved far below the size of a message.
const movedPathsMax = 500

// OpenOwnJournal opens the journal, unless the repository is a copy and the journal on a cluster is the original's.
func OpenOwnJournal(c *call.Call, server *journal.Server) (*journal.Journal, error) {
	if former, copied := c.Repo.Former(); copied && server.Settings().InUse {
		return nil, schemas.Errorf(schemas.CodeLeaseHeld, "this repository is a copy of %s, whose journal is on a cluster", former.Home).
			WithHint("give the copy a journal of its own: coordinate-agents journal move local --from-copy")
	}
	return server.Open(c.Life)
}

// LeaveOriginal gives a copy of the repository worktrees of its own: those that were copied
// with it, or else ones whose folder is gone, which the next round makes from their autosave.
func LeaveOriginal(c *call.Call) {
	former, copied := c.Repo.Former()
	if !copied {
		return
	}
	c.Repo.DropClaim()
	folder, moves := c.Repo.WorktreesFolder(c.UserHome()), map[string]string{}
	disown := func(path string, names ...string) {
		var err error
		if moves[path], err = worktrees.Disown(c.Git(), path, c.Repo.PathAfterMove(former, path), filepath.Join(folder, filepath.Join(names...))); err != nil {
			c.Log.Printf("leave %s to the original: %v", path, err)
		}
	}
	for _, id := range store.View(c.Store, (*projections.State).WorktreesOnDisk) {
		disown(c.WorktreeOf(id).Path, string(id.TaskID), string(id.SubtaskID))
	}
	for _, dir := range store.View(c.Store, func(s *projections.State) []string { return slices.Sorted(maps.Keys(s.CheckDirs)) }) {
		disown(dir, repo.ScratchFolder, filepath.Base(filepath.Dir(dir)), filepath.Base(dir))
	}
	recordMoves(c, moves, true)
}

// FollowMove lets work go on in a repository that has been moved, renamed or copied.
func FollowMove(c *call.Call) {
	r, moves := c.Repo, map[string]string{}
	former, copied := r.Former()
	if former.Common != "" && former.Common != r.Common && !copied {
		closeSessionsOf(c, former)
		moves = relinkWorktrees(c, former)
	}
	hasWork := store.View(c.Store, func(s *projections.State) bool { return s.Tasks.Len+s.Graphs.Len+s.Workspaces.Len > 0 })
	// Of a bare repository, only the user knows where the working trees have gone.
	if hasWork && r.Home != r.Common {
		moves[former.Home] = r.Home
	}
	recordMoves(c, moves, copied)
	if c.Life.Err() == nil {
		_ = r.NotePlace() // Without the note, the next daemon does all this again.
	}
}

// relinkWorktrees makes Git work in the worktrees again, and returns where each now is.
func relinkWorktrees(c *call.Call, former repo.Repo) map[string]string {
	if _, err := judge.ClaimWorktreesFolder(c); err != nil {
		c.Log.Print(err)
	}
	RemoveEmptyWorktreesFolder(c)
	moves := map[string]string{}
	for _, id := range store.View(c.Store, (*projections.State).WorktreesOnDisk) {
		w := c.WorktreeOf(id)
		along := c.Repo.PathAfterMove(former, w.Path)
		err := worktrees.Readopt(c.Life, c.Git(), w.Path, w.Branch, along)
		if err == nil {
			moves[w.Path], err = worktrees.Relink(c.Git(), w.Path, along)
		}
		if err != nil {
			c.Log.Printf("link the worktree of %s: %v", id, err)
		}
	}
	return moves
}

func recordMoves(c *call.Call, moves map[string]string, copied bool) {
	maps.DeleteFunc(moves, func(from, to string) bool { return from == to || from == "" })
	for some := range slices.Chunk(slices.Sorted(maps.Keys(moves)), movedPathsMax) {
		moved := schemas.RepositoryMoved{Copied: copied, Paths: map[string]string{}}
		for _, from := range some {
			moved.Paths[from] = moves[from]
		}
		c.RecordEvents(decide.Note(moved))
	}
}

// closeSessionsOf ends the agents that were started before the repository moved. They cannot
// report from there and count as lost, yet would go on editing the worktrees of their successors.
func closeSessionsOf(c *call.Call, former repo.Repo) {
	hosts := store.View(c.Store, func(s *projections.State) (hosts []sessions.Host) {
		for _, session := range s.Live() {
			if session.Venue() == projections.InTerminal {
				hosts = append(hosts, sessions.Host{Dir: former.SessionDir(session.Record.ID), Handle: session.Host})
			}
		}
		return hosts
	})
	call.InParallel(hosts, func(_ int, host sessions.Host) {
		if _, err := host.Close(c.Life, false, call.CloseTimeoutDefault); err != nil {
			c.Log.Printf("close %s: %v", filepath.Base(host.Dir), err)
		}
	})
}
