package simulation

import (
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// checkIdle requires that an engine with nothing to do has left nothing undone. With no effect under way, none may be blocked.
func (w *world) checkIdle() {
	for _, t := range w.threads {
		require(t.due.Kind.Watches(), "a call, or %q, waits for ever", t.due.Effect)
	}
	for _, due := range decide.Pending(w.state, w.known) {
		watched := slices.ContainsFunc(w.threads, func(t *thread) bool { return t.due.Effect == due.Effect })
		// No event says that these are done, or only the host's later word does.
		lingers := due.Kind.Is(decide.AdoptSession, decide.Autosave, decide.CountTokens, decide.TypeInput, decide.EndRunInTime)
		require(watched || due.At > w.time() || lingers && w.outcomes[due.Effect], "the engine is idle, and %s is pending", due.Effect)
	}
	require(len(w.state.CheckDirs) == 0, "checks run with nobody to run them")
	for _, session := range w.state.Live() {
		id, h := session.Record.ID, w.hosts[session.Record.ID]
		require(h != nil && h.ending == nil && session.Usable() && session.Record.State != schemas.SessionStarting, "%s is neither started nor ended", id)
		require(len(session.Queued) == len(h.queued), "%s has inputs that its host knows nothing of", id)
		if pair := w.state.Workspace(session.Record.WorkspaceID); pair != nil && pair.Starting() {
			require(len(w.hosts[pair.SessionIDs[0]].queued)+len(w.hosts[pair.SessionIDs[1]].queued) > 0, "the start of %s has no end", pair.ID)
		}
	}
	for id, h := range w.hosts {
		require(h.ending != nil || w.state.Session(id).Usable(), "the agent of %s lives on unseen", id)
	}
	for _, id := range slices.Concat(w.graphs, w.tasks) {
		w.checkNoOpenIntent(id)
	}
}

// checkNoOpenIntent reads a job's records, and not Pending, which may have overlooked something.
func (w *world) checkNoOpenIntent(id schemas.TaskID) {
	g := w.state.Graph(id)
	_, joined := w.known.Callers[id]
	awaitsClient := g != nil && g.Paused() && !joined
	require(!w.state.Job(id).Landing(), "the landing of %s has no end", id)
	atWork := false
	for _, work := range w.state.WorkOf(id) {
		require(settled(&work.Worktree), "the worktree of %s is %s", work.ID, work.Worktree.State)
		if attempt := work.Attempt; attempt != nil {
			h := w.hosts[attempt.Session]
			told := h != nil && h.ending == nil && (h.told.attempt == attempt.Sequence || len(h.queued) > 0)
			require(attempt.Prepared && (told || attempt.Venue == projections.OnBus), "%s is running, and no agent knows of it", work.ID)
			require(attempt.Committing == nil, "the commit for %s is never made", work.ID)
			atWork = true
		} else {
			require(work.Phase != projections.Running || awaitsClient, "the checks of %s never run", work.ID)
		}
	}
	if g == nil {
		return
	}
	for name, worktree := range g.OtherWorktrees {
		require(settled(worktree), "the worktree of %s is %s", g.WorkID(name), worktree.State)
	}
	require(!g.Integrating() || awaitsClient && g.Integration.Checks.Open(), "the integration of %s has no end", id)
	require(atWork || !g.RunActive() && (g.AtRest() || awaitsClient), "%s waits with nothing under way: %s", id, g.Standing().Reason)
	deadline := g.Terms().Deadline
	require(deadline == "" || deadline > w.time() || !g.RunActive(), "the run of %s goes on past its deadline", id)
}

func settled(worktree *projections.Worktree) bool {
	return worktree.State == projections.WorktreeAbsent || worktree.State == projections.WorktreePresent
}
