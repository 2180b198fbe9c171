package commands

import (
	"maps"
	"path/filepath"
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git/worktrees"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// The journal names folders by their absolute paths. So before a daemon acts on any,
// it replaces those that a move has emptied, or that are the original's in a copy.

// movedPathsMax keeps one RepositoryMoved far below the size of a message.
const movedPathsMax = 500

// openOwnJournal refuses a copy the journal on a cluster, which is the original's, before it takes the lease.
func (rt *Runtime) openOwnJournal(server *journal.Server) (*journal.Journal, error) {
	if former, copied := rt.repo.Former(); copied && server.Settings().InUse {
		return nil, schemas.Errorf(schemas.CodeLeaseHeld, "this repository is a copy of %s, whose journal is on a cluster", former.Home).
			WithHint("give the copy a journal of its own: coordinate-agents journal move local --from-copy")
	}
	return server.Open(rt.life)
}

// leaveOriginal gives a copy of the repository worktrees of its own: those that were copied
// with it, or else ones whose folder is gone, which the next round makes from their autosave.
func (c *Call) leaveOriginal() {
	former, copied := c.rt.repo.Former()
	if !copied {
		return
	}
	c.rt.repo.DropClaim()
	folder, moves := c.rt.repo.WorktreesFolder(c.userHome()), map[string]string{}
	disown := func(path string, names ...string) {
		var err error
		if moves[path], err = worktrees.Disown(c.git(), path, c.rt.repo.PathAfterMove(former, path), filepath.Join(folder, filepath.Join(names...))); err != nil {
			c.rt.options.Log.Printf("leave %s to the original: %v", path, err)
		}
	}
	for _, id := range store.View(c.rt.store, (*projections.State).WorktreesOnDisk) {
		disown(c.rt.worktree(id).Path, string(id.TaskID), string(id.SubtaskID))
	}
	for _, dir := range store.View(c.rt.store, func(s *projections.State) []string { return slices.Sorted(maps.Keys(s.CheckDirs)) }) {
		disown(dir, repo.ScratchFolder, filepath.Base(filepath.Dir(dir)), filepath.Base(dir))
	}
	c.recordMoves(moves, true)
}

// followMove lets work go on in a repository that has been moved, renamed or copied.
func (c *Call) followMove() {
	r, moves := c.rt.repo, map[string]string{}
	former, copied := r.Former()
	if former.Common != "" && former.Common != r.Common && !copied {
		c.rt.closeSessionsOf(former)
		moves = c.relinkWorktrees(former)
	}
	hasWork := store.View(c.rt.store, func(s *projections.State) bool { return s.Tasks.Len+s.Graphs.Len+s.Workspaces.Len > 0 })
	// Of a bare repository, only the user knows where the working trees have gone.
	if hasWork && r.Home != r.Common {
		moves[former.Home] = r.Home
	}
	c.recordMoves(moves, copied)
	if c.rt.life.Err() == nil {
		_ = r.NotePlace() // Without the note, the next daemon does all this again.
	}
}

// relinkWorktrees makes Git work in the worktrees again, and returns where each now is.
func (c *Call) relinkWorktrees(former repo.Repo) map[string]string {
	if _, err := c.claimWorktreesFolder(); err != nil {
		c.rt.options.Log.Print(err)
	}
	c.rt.removeEmptyWorktreesFolder()
	moves := map[string]string{}
	for _, id := range store.View(c.rt.store, (*projections.State).WorktreesOnDisk) {
		w := c.rt.worktree(id)
		along := c.rt.repo.PathAfterMove(former, w.Path)
		err := worktrees.Readopt(c.rt.life, c.git(), w.Path, w.Branch, along)
		if err == nil {
			moves[w.Path], err = worktrees.Relink(c.git(), w.Path, along)
		}
		if err != nil {
			c.rt.options.Log.Printf("link the worktree of %s: %v", id, err)
		}
	}
	return moves
}

func (c *Call) recordMoves(moves map[string]string, copied bool) {
	maps.DeleteFunc(moves, func(from, to string) bool { return from == to || from == "" })
	for some := range slices.Chunk(slices.Sorted(maps.Keys(moves)), movedPathsMax) {
		moved := schemas.RepositoryMoved{Copied: copied, Paths: map[string]string{}}
		for _, from := range some {
			moved.Paths[from] = moves[from]
		}
		c.recordEvents(decide.Note(moved))
	}
}

// closeSessionsOf ends the agents that were started before the repository moved. They cannot
// report from there and count as lost, yet would go on editing the worktrees of their successors.
func (rt *Runtime) closeSessionsOf(former repo.Repo) {
	hosts := store.View(rt.store, func(s *projections.State) (hosts []sessions.Host) {
		for _, session := range s.Live() {
			if session.Venue() == projections.InTerminal {
				hosts = append(hosts, sessions.Host{Dir: former.SessionDir(session.Record.ID), Handle: session.Host})
			}
		}
		return hosts
	})
	inParallel(hosts, func(_ int, host sessions.Host) {
		if _, err := host.Close(rt.life, false, closeTimeoutDefault); err != nil {
			rt.options.Log.Printf("close %s: %v", filepath.Base(host.Dir), err)
		}
	})
}
