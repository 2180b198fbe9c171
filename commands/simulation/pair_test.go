package simulation

import (
	"fmt"
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// usePair opens, restarts or closes a terminal pair.
func (w *world) usePair() {
	switch id, roll := pick(w, w.pairs), w.IntN(100); {
	case id == "" && roll < 85:
	case id == "" || roll < 3:
		w.openPair(schemas.WorkspaceID(fmt.Sprint("workspace-", w.next())))
	case roll < 10:
		w.openPair(id)
	case roll < 25:
		w.closePair(id)
	}
}

func (w *world) openPair(id schemas.WorkspaceID) {
	var members [2]decide.Member
	for i := range members {
		members[i] = decide.Member{Session: w.newSession(), Agent: agents[i], Requested: schemas.SessionRequested{Cwd: "/repo"}}
	}
	events, err := decide.OpenWorkspace(w.state, id, schemas.WorkspaceOpened{Checkout: "/repo", Shared: w.chance(20)}, members)
	if !w.refused(err) {
		w.commit(true, events, input{id: decide.RolePromptID, first: true})
		w.pairs = append(w.pairs, id)
	}
}

func (w *world) closePair(id schemas.WorkspaceID) {
	w.askTwice(func() (decide.Events, error) { return decide.CloseWorkspace(w.state, w.state.Workspace(id)), nil })
}

// checkPairs requires that a pair which is over keeps no agent.
func (w *world) checkPairs() {
	for _, id := range w.state.LiveSessions {
		session := w.state.Session(id)
		if pair := w.state.Workspace(session.Record.WorkspaceID); pair != nil {
			require(slices.Contains(pair.SessionIDs, id), "%s lives on from an earlier start of %s", id, pair.ID)
			require(session.Closing || !pair.Closed && pair.Error == nil, "%s outlives its pair", id)
		}
	}
}

type modelPair struct {
	starting bool
	members  []schemas.SessionID
	// live and told are the members that have not ended, and those that have had their role.
	live, told map[schemas.SessionID]bool
}

func (m model) checkPair(e schemas.Event, byPerson bool) {
	pair := m.pairs[e.WorkspaceID]
	switch d := e.Data.(type) {
	case schemas.WorkspaceOpened:
		require(byPerson && (pair == nil || len(pair.live) == 0), "%s was started unasked, or over its own agents", e.WorkspaceID)
		require(d.Shared || !m.pairAtWork(), "%s was started beside another pair", e.WorkspaceID)
		for id, work := range m.work {
			require(d.Shared || !m.shared[id.TaskID] || work.assignment == 0, "%s was started beside %s", e.WorkspaceID, id)
		}
		m.pairs[e.WorkspaceID] = &modelPair{true, d.SessionIDs, map[schemas.SessionID]bool{d.SessionIDs[0]: true, d.SessionIDs[1]: true}, map[schemas.SessionID]bool{}}
	case schemas.WorkspaceReady:
		require(pair.starting && len(pair.live) == 2 && pair.told[pair.members[0]] && pair.told[pair.members[1]], "%s is called ready as %+v", e.WorkspaceID, pair)
		pair.starting = false
	case schemas.WorkspaceFailed:
		require(pair.starting && wording.Failure(d.Error).Hint != "", "%s failed with no start under way, or no way on", e.WorkspaceID)
		pair.starting = false
	case schemas.WorkspaceClosed:
		require(byPerson, "%s was closed unasked", e.WorkspaceID)
		pair.starting = false
	case schemas.SessionInputSettled:
		if pair != nil {
			pair.told[e.SessionID] = d.State == schemas.DeliveryDelivered
		}
	case schemas.SessionEnded:
		if pair != nil {
			delete(pair.live, e.SessionID)
		}
	case schemas.WorkDispatched:
		require(!m.shared[e.TaskID] || !m.pairAtWork(), "%s was given the checkout beside a pair", e.TaskID)
	}
}

func (m model) pairAtWork() bool {
	for _, pair := range m.pairs {
		if len(pair.live) > 0 {
			return true
		}
	}
	return false
}
