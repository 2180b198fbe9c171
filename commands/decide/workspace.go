package decide

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// RolePromptID is the ID of the input that gives an agent of a pair its role.
const RolePromptID = "role"

func onWorkspace(id schemas.WorkspaceID, data schemas.Payload) schemas.Event {
	return schemas.Event{EventHeader: schemas.EventHeader{WorkspaceID: id}, Data: data}
}

// FindWorkspace finds a pair.
func FindWorkspace(s *projections.State, id schemas.WorkspaceID) (*projections.Workspace, error) {
	if w := s.Workspace(id); w != nil {
		return w, nil
	}
	return nil, schemas.Errorf(schemas.CodeWorkspaceNotFound, "there is no terminal pair %s", document.Quote(string(id))).WithHint("\"coordinate-agents workspace list\" shows them all")
}

// CheckCheckoutFree refuses a pair in a checkout where a task or another pair is at work.
func CheckCheckoutFree(s *projections.State, id schemas.WorkspaceID, checkout string) error {
	holder := cmp.Or(string(s.CheckoutHolders[checkout]), string(s.WorkspaceIn(checkout, id)))
	if holder == "" {
		return nil
	}
	return schemas.Errorf(schemas.CodeWorktreeConflict, "%s is at work in the checkout, and two that edit the same files can undo each other's work", holder).
		WithHint("wait for it or close it; to start beside it all the same, add --share-checkout")
}

// Member is one agent of a pair that is about to be started.
type Member struct {
	Session   schemas.SessionID
	Agent     schemas.AgentID
	Requested schemas.SessionRequested
	// PromptBytes is the length of its role prompt.
	PromptBytes int
}

// OpenWorkspace records the intent to start two fresh sessions, the planner's first, and to give each its role.
func OpenWorkspace(s *projections.State, id schemas.WorkspaceID, opened schemas.WorkspaceOpened, members [2]Member) (Events, error) {
	if err := CheckCheckoutFree(s, id, opened.Checkout); err != nil && !opened.Shared {
		return nil, err
	}
	if w := s.Workspace(id); w != nil && slices.ContainsFunc(w.SessionIDs, func(id schemas.SessionID) bool { return s.Session(id).Record.State.Live() }) {
		return nil, schemas.Errorf(schemas.CodeSessionStateConflict, "%s still has a live terminal", id).WithHint("run the command again")
	}
	opened.SessionIDs = []schemas.SessionID{members[0].Session, members[1].Session}
	events := Events{onWorkspace(id, opened)}
	for i, role := range []schemas.Role{schemas.Planner, schemas.Implementer} {
		session := &projections.Session{Record: api.Session{ID: members[i].Session, Agent: members[i].Agent, Role: role, WorkspaceID: id}}
		events = append(events, OnSession(session, members[i].Requested), OnSession(session, schemas.SessionInputQueued{ID: RolePromptID, Bytes: members[i].PromptBytes}))
	}
	return events, nil
}

// FailedMember returns the agent of a starting pair that has ended or could not be given its role, or nil.
func FailedMember(s *projections.State, w *projections.Workspace) *projections.Session {
	// Only the latest deliveries are remembered, so one that is not among them has not failed.
	refused := func(d schemas.Delivery) bool { return d.ID == RolePromptID && d.State == schemas.DeliveryFailed }
	for _, id := range w.SessionIDs {
		if session := s.Session(id); w.Starting() && (!session.Record.State.Live() || slices.ContainsFunc(session.Settled, refused)) {
			return session
		}
	}
	return nil
}

// SettleWorkspace ends a start, if it can be ended: with both agents in their
// roles, or with both closed because one has failed, whose last output is given.
func SettleWorkspace(s *projections.State, w *projections.Workspace, lastOutput string) Events {
	if session := FailedMember(s, w); session != nil {
		return append(Events{onWorkspace(w.ID, schemas.WorkspaceFailed{Error: startFailure(w, session, lastOutput)})}, closePair(s, w, "the pair did not start")...)
	}
	if !w.Starting() || slices.ContainsFunc(w.SessionIDs, func(id schemas.SessionID) bool {
		return s.Session(id).Delivery(RolePromptID).State == schemas.DeliveryQueued
	}) {
		return nil
	}
	return Events{onWorkspace(w.ID, schemas.WorkspaceReady{})}
}

func startFailure(w *projections.Workspace, session *projections.Session, lastOutput string) *schemas.Error {
	record, why := session.Record, session.Delivery(RolePromptID).Reason
	switch {
	case record.Error != "":
		why = string(record.Error)
	case record.ExitCode != nil:
		why = fmt.Sprintf("it exited with code %d%s", *record.ExitCode, lastWords(lastOutput))
	case !record.State.Live():
		why = "it was ended" + lastWords(lastOutput)
	}
	err := schemas.Errorf(schemas.CodeSessionStartFailed, "%s did not start, so both terminals were closed: %s", record.Agent, why).
		Because(schemas.Cause{Kind: schemas.CausePairNotStarted, Program: record.Command, WorkspaceID: w.ID})
	err.Agent, err.SessionID, err.ExitCode, err.Signal, err.Details = record.Agent, record.ID, record.ExitCode, record.Signal, lastOutput
	return err
}

// CloseWorkspace ends a pair's sessions. What they did to the checkout stays.
func CloseWorkspace(s *projections.State, w *projections.Workspace) Events {
	if w.Closed {
		return nil
	}
	return append(Events{onWorkspace(w.ID, schemas.WorkspaceClosed{})}, closePair(s, w, "the pair was closed")...)
}

func closePair(s *projections.State, w *projections.Workspace, why string) Events {
	return append(RequestClose(s.Session(w.SessionIDs[0]), why), RequestClose(s.Session(w.SessionIDs[1]), why)...)
}

// Partner returns the implementer of a pair to a person, or to that pair's own first agent.
func Partner(s *projections.State, id schemas.WorkspaceID, asker schemas.SessionID) (schemas.SessionID, error) {
	w, err := FindWorkspace(s, id)
	if err != nil {
		return "", err
	}
	if asker == "" || asker == w.SessionIDs[0] {
		return w.Implementer(), nil
	}
	hint := "write what you have to say on your own screen"
	if own := s.Session(asker); own != nil && own.Record.WorkspaceID != "" && own.Record.Role == schemas.Planner {
		hint = "your own pair is " + string(own.Record.WorkspaceID)
	}
	return "", schemas.Errorf(schemas.CodeRoleForbidden, "only the first agent of %s may talk to its implementer", id).WithHint("%s", hint)
}

// CheckReach keeps an agent of a pair from every session but its own and, for the first, its partner's.
func CheckReach(s *projections.State, asker, target schemas.SessionID) error {
	own := s.Session(asker)
	if own == nil || own.Record.WorkspaceID == "" || asker == target {
		return nil
	}
	if partner, _ := Partner(s, own.Record.WorkspaceID, asker); partner == target {
		return nil
	}
	return schemas.Errorf(schemas.CodeRoleForbidden, "an agent of a pair can reach no session but its own partner's").WithHint("the first agent uses \"coordinate-agents workspace send\" and \"workspace read\"")
}
