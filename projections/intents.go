package projections

import (
	"maps"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// OpenIntents are the effects whose outcome only facts from outside can tell.
type OpenIntents struct {
	// Commits were being made for agents, and Worktrees made or removed.
	Commits, Worktrees []schemas.WorkID
	// InWorktrees were being integrated, or readied for a new agent.
	InWorktrees []schemas.WorkID
	// Sessions are copies of those not known to have ended.
	Sessions []Session
	// OnBus are the assignments that have no session.
	OnBus []schemas.WorkID
	// CheckDirs are the worktrees in which checks ran.
	CheckDirs []string
	// Unchecked have checks that are due or were running, and Landings a branch that was to be moved.
	Unchecked, Landings []schemas.TaskID
	// Graphs are those in which agents may be at work.
	Graphs []schemas.TaskID
	// Workspaces were being started.
	Workspaces []schemas.WorkspaceID
}

// OpenIntents lists what a new daemon has to settle.
func (s *State) OpenIntents() (open OpenIntents) {
	note := func(id schemas.WorkID, w *Worktree) {
		if w.State == WorktreeCreating || w.State == WorktreeRemoving {
			open.Worktrees = append(open.Worktrees, id)
		}
	}
	noteRelease := func(release *api.Release) {
		if release != nil && release.State == schemas.ReleaseStateLanding {
			open.Landings = append(open.Landings, release.TaskID)
		}
	}
	for w := range s.AllWork() {
		if w.Checking() {
			open.Unchecked = append(open.Unchecked, w.ID.TaskID)
		}
		if w.ID.SubtaskID == "" {
			noteRelease(s.Tasks[w.ID.TaskID].Release)
		}
		note(w.ID, &w.Worktree)
		if w.Assignment != nil && w.Assignment.Committing != nil {
			open.Commits = append(open.Commits, w.ID)
		} else if w.Assignment != nil && !w.Assignment.Prepared && !w.Record.Dispatch.ReusedSession {
			open.InWorktrees = append(open.InWorktrees, w.ID)
		}
	}
	for id := range s.GraphOrder.Latest("") {
		g := s.Graphs[id]
		noteRelease(g.Release)
		if g.RunActive() || g.Paused() || g.InPhase(Running) != nil {
			open.Graphs = append(open.Graphs, id)
		}
		if g.Integrating() && g.Integration.Checks.Open() {
			open.Unchecked = append(open.Unchecked, id)
		} else if g.Integrating() {
			open.InWorktrees = append(open.InWorktrees, g.WorkID(schemas.IntegrationID))
		}
		for _, other := range slices.Sorted(maps.Keys(g.OtherWorktrees)) {
			note(g.WorkID(other), g.OtherWorktrees[other])
		}
	}
	open.Workspaces = slices.DeleteFunc(slices.Clone(s.WorkspaceOrder), func(id schemas.WorkspaceID) bool { return !s.Workspaces[id].Starting() })
	for _, id := range s.LiveSessions {
		open.Sessions = append(open.Sessions, *s.Sessions[id])
	}
	open.OnBus, open.CheckDirs, open.Unchecked = slices.Clone(s.BusAssignments), slices.Sorted(maps.Keys(s.CheckDirs)), slices.Compact(open.Unchecked)
	return open
}
