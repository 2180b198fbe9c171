package projections

import (
	"fmt"
	"maps"
	"slices"

	"coordinate-agents/schemas"
)

// Fork returns a state that goes on from s, and shares each record with it until
// an event changes that record. From then on s may be read and forked, but takes no event.
func (s *State) Fork() *State {
	s.origin = nil
	f := *s
	f.origin = s
	f.Tasks, f.Graphs, f.Sessions, f.Workspaces = maps.Clone(s.Tasks), maps.Clone(s.Graphs), maps.Clone(s.Sessions), maps.Clone(s.Workspaces)
	f.TaskOrder, f.GraphOrder = s.TaskOrder.clone(), s.GraphOrder.clone()
	f.TasksAtIssue, f.GraphsAtIssue = s.TasksAtIssue.clone(), s.GraphsAtIssue.clone()
	f.SessionOrder, f.WorkspaceOrder = slices.Clip(s.SessionOrder), slices.Clip(s.WorkspaceOrder)
	f.LiveSessions, f.BusAssignments = slices.Clone(s.LiveSessions), slices.Clone(s.BusAssignments)
	f.Workers, f.Remote = maps.Clone(s.Workers), slices.Clone(s.Remote)
	f.CheckoutHolders, f.CheckDirs = maps.Clone(s.CheckoutHolders), maps.Clone(s.CheckDirs)
	f.Tokens, f.Imports, f.Messages = maps.Clone(s.Tokens), maps.Clone(s.Imports), maps.Clone(s.Messages)
	f.Requests = Requests{ByID: maps.Clone(s.Requests.ByID), RetryIDs: slices.Clip(s.Requests.RetryIDs)}
	f.Bus = Bus{Messages: maps.Clone(s.Bus.Messages), Inboxes: map[schemas.AgentID]*Inbox{}}
	for agent, inbox := range s.Bus.Inboxes {
		own := *inbox
		own.New, own.Processing = slices.Clone(inbox.New), slices.Clone(inbox.Processing)
		f.Bus.Inboxes[agent] = &own
	}
	return &f
}

// unshare gives a fork its own copy of each record that e may change.
func (s *State) unshare(e schemas.Event) error {
	from := s.origin
	errs := []error{
		unshared(s.Tasks, from.Tasks, e.TaskID), unshared(s.Graphs, from.Graphs, e.TaskID),
		unshared(s.Sessions, from.Sessions, e.SessionID), unshared(s.Workspaces, from.Workspaces, e.WorkspaceID),
	}
	if w := s.Work(e.Work()); w != nil && w.Assignment != nil {
		errs = append(errs, unshared(s.Sessions, from.Sessions, w.Assignment.Session))
	}
	if _, moved := e.Data.(schemas.RepositoryMoved); moved {
		errs = slices.Concat(errs, allUnshared(s.Tasks, from.Tasks), allUnshared(s.Graphs, from.Graphs), allUnshared(s.Workspaces, from.Workspaces))
	}
	for _, id := range []string{string(e.TaskID), string(e.SessionID)} {
		if list := s.Messages[id]; len(list) > 0 && len(list) == len(from.Messages[id]) {
			s.Messages[id] = slices.Clip(list)
		}
	}
	for _, err := range errs {
		if err != nil {
			return fmt.Errorf("copy a record for event %d: %w", e.Sequence, err)
		}
	}
	return nil
}

func allUnshared[ID comparable, Record any](own, origin map[ID]*Record) (errs []error) {
	for id := range own {
		errs = append(errs, unshared(own, origin, id))
	}
	return errs
}

// unshared copies a record as a snapshot would, if own still has it from origin.
func unshared[ID comparable, Record any](own, origin map[ID]*Record, id ID) error {
	if own[id] == nil || own[id] != origin[id] {
		return nil
	}
	data, err := schemas.Marshal(own[id])
	if err != nil {
		return err
	}
	own[id] = new(Record)
	return schemas.Unmarshal(data, own[id])
}
