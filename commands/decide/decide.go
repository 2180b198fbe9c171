// Package decide holds the rules. Each function reads the state and facts that
// its caller has gathered, and returns the events to append or the reason why
// not. None does I/O, reads a clock or makes up an ID, so the rules can be run
// in a simulation exactly as they run in the daemon.
//
// No events and no error means that there is nothing to change.
package decide

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/lists"
)

// Events are what a decision returns. Only their subject and data are set.
type Events = []schemas.Event

// On makes an event about a task, a subtask or a graph.
func On(work schemas.WorkID, data schemas.Payload) schemas.Event {
	return schemas.Event{EventHeader: schemas.EventHeader{TaskID: work.TaskID, SubtaskID: work.SubtaskID}, Data: data}
}

// Note makes an event about the repository as a whole.
func Note(data schemas.Payload) schemas.Event { return schemas.Event{Data: data} }

// OnWork makes an event about work, naming the agent and session that have it in hand.
func OnWork(w *projections.Work, data schemas.Payload) schemas.Event {
	e := On(w.ID, data)
	if w.Attempt != nil {
		e.SessionID, e.AgentID, e.Role = w.Attempt.Session, w.Record.Implementer, w.ID.Role()
	}
	return e
}

// OnSession makes an event about a session, naming the work it was last given.
func OnSession(session *projections.Session, data schemas.Payload) schemas.Event {
	e := On(session.WorkID(), data)
	e.SessionID, e.AgentID, e.Role, e.WorkspaceID = session.Record.ID, session.Record.Agent, session.Record.Role, session.Record.WorkspaceID
	return e
}

func onGraph(g *projections.Graph, data schemas.Payload) schemas.Event { return On(g.WorkID(""), data) }

// Stamp completes an event as number sequence of the journal, and takes any hint out of it.
func Stamp(e *schemas.Event, sequence uint64, id string, at schemas.Time) {
	e.SchemaVersion, e.EventID, e.Sequence, e.Timestamp, e.Type = schemas.EventVersion, "evt_"+id, sequence, at, schemas.TypeOf(e.Data)
	e.Data = schemas.WithoutHints(e.Data)
}

// FindTask finds a single task. An empty ID means the latest one still open.
func FindTask(s *projections.State, id schemas.TaskID) (*projections.Task, error) {
	if id == "" {
		id = latestOpen(s.Tasks.Rows(), string(schemas.TaskStatusApproved), string(schemas.TaskStatusStopped))
	}
	if task := s.Task(id); task != nil {
		return task, nil
	}
	if s.Graph(id) != nil {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "%s is a task graph, not a single task", id).
			WithHint("use the graph commands; \"coordinate-agents graph status %s\" names the next one", id)
	}
	return nil, notFound(s, "task", id)
}

// FindGraph finds a graph. An empty ID means the latest one still open.
func FindGraph(s *projections.State, id schemas.TaskID) (*projections.Graph, error) {
	if id == "" {
		id = latestOpen(s.Graphs.Rows(), string(schemas.GraphApproved), string(schemas.GraphStopped))
	}
	if g := s.Graph(id); g != nil {
		return g, nil
	}
	if s.Task(id) != nil {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "%s is a single task, not a task graph", id).
			WithHint("use the task commands; \"coordinate-agents task status %s\" names the next one", id)
	}
	return nil, notFound(s, "graph", id)
}

// LatestUnapprovedGraph returns the last updated graph that is not final, or else the last updated.
func LatestUnapprovedGraph(s *projections.State) schemas.TaskID {
	return latestOpen(s.Graphs.Rows(), string(schemas.GraphApproved))
}

// FindSubtask finds one of g's subtasks.
func FindSubtask(g *projections.Graph, id schemas.SubtaskID) (*projections.Subtask, error) {
	if subtask := g.Subtask(id); subtask != nil {
		return subtask, nil
	}
	known := lists.Map(g.Subtasks, func(subtask *projections.Subtask) schemas.SubtaskID { return subtask.ID.SubtaskID })
	if known == nil {
		return nil, schemas.Errorf(schemas.CodeTaskNotFound, "%s has no subtasks, as it is not planned yet", g.ID()).
			WithHint("see where it stands: coordinate-agents graph status %s", g.ID()).About(g.WorkID(""))
	}
	if id == "" {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "a subtask is needed").WithHint("name one of: %s", wording.List(known))
	}
	return nil, schemas.Errorf(schemas.CodeTaskNotFound, "%s has no subtask %s", g.ID(), document.Quote(string(id))).
		WithHint("its subtasks are: %s", wording.List(known)).About(g.WorkID(""))
}

// FindSession finds a session.
func FindSession(s *projections.State, id schemas.SessionID) (*projections.Session, error) {
	if session := s.Session(id); session != nil {
		return session, nil
	}
	err := schemas.Errorf(schemas.CodeSessionNotFound, "there is no session %s", document.Quote(string(id)))
	if work := schemas.TaskID(id); s.Task(work) != nil || s.Graph(work) != nil {
		return nil, err.WithHint("that is the ID of work; to find its sessions: coordinate-agents session list --search %s", work)
	}
	return nil, err.WithHint("\"coordinate-agents session list\" shows them all")
}

// latestOpen returns the last updated job that has none of the closed states, or else the last updated.
func latestOpen(rows iter.Seq[projections.Row], closed ...string) (first schemas.TaskID) {
	for row := range rows {
		if !slices.Contains(closed, row.Status) {
			return schemas.TaskID(row.ID)
		}
		first = cmp.Or(first, schemas.TaskID(row.ID))
	}
	return first
}

func notFound(s *projections.State, kind string, id schemas.TaskID) error {
	if id == "" {
		return schemas.Errorf(schemas.CodeTaskNotFound, "there is no %s yet", kind).WithHint("make one with \"coordinate-agents %s create\"", kind)
	}
	err := schemas.Errorf(schemas.CodeTaskNotFound, "there is no %s %s%s", kind, document.Quote(string(id)), nearID(s, id)).
		WithHint("\"coordinate-agents %s list\" shows them all, and \"coordinate-agents status\" the latest tasks and graphs", kind)
	if id.Valid() {
		err.TaskID = id
	}
	return err
}

// nearID guesses among the latest tasks and graphs. The prefix that all share would make any two short IDs alike.
func nearID(s *projections.State, id schemas.TaskID) string {
	const prefix, latestMax = "task-", 500
	var known []string
	for _, ids := range []iter.Seq[schemas.TaskID]{s.Graphs.IDs(), s.Tasks.IDs()} {
		limit := len(known) + latestMax
		for other := range ids {
			known = append(known, strings.TrimPrefix(string(other), prefix))
			if len(known) == limit {
				break
			}
		}
	}
	if meant := document.Suggest(strings.TrimPrefix(string(id), prefix), known); meant != "" {
		return "; did you mean " + document.Quote(prefix+meant) + "?"
	}
	return ""
}

// conflict refuses a command that the state does not allow, naming one that it does.
func conflict(work schemas.WorkID, next schemas.Optional, format string, args ...any) *schemas.Error {
	err := schemas.Errorf(schemas.CodeTaskStateConflict, format, args...).About(work)
	if next == "" {
		err.Recoverable = false
		return err.WithHint("approved work is final; make a new task for further changes")
	}
	return err.WithNext("%s", next)
}

func taskConflict(s *projections.State, t *projections.Task, verb string) error {
	return conflict(t.ID, wording.Command(s.NextForTask(t)), "cannot %s %s: it is %s", verb, t.ID, s.Status(t))
}

func graphConflict(g *projections.Graph, verb string) error {
	standing := g.Standing()
	return conflict(g.WorkID(""), wording.Command(standing.Next), "cannot %s %s: %s", verb, g.ID(), wording.AdvisedReason(g, standing))
}

// CheckNewID refuses an ID that a task or graph already has.
func CheckNewID(s *projections.State, id schemas.TaskID) error {
	if !s.Exists(id) {
		return nil
	}
	hint := "choose another ID, or look at that one with \"coordinate-agents task status %s\""
	if s.Graph(id) != nil {
		hint = "choose another ID, or go on with that graph: coordinate-agents run %s"
	}
	return schemas.Errorf(schemas.CodeTaskStateConflict, "%s already exists", id).WithHint(hint, id).About(schemas.WorkID{TaskID: id})
}

// Find returns the first of events whose data is a T.
func Find[T schemas.Payload](events Events) (schemas.Event, T, bool) {
	for _, e := range events {
		if data, ok := e.Data.(T); ok {
			return e, data, true
		}
	}
	var none T
	return schemas.Event{}, none, false
}

// JobOf returns the first task or graph that events name, if any.
func JobOf(events Events) (id schemas.TaskID) {
	for _, e := range events {
		id = cmp.Or(id, e.TaskID)
	}
	return id
}

// SessionOf returns the first session that events name, if any.
func SessionOf(events Events) (id schemas.SessionID) {
	for _, e := range events {
		id = cmp.Or(id, e.SessionID)
	}
	return id
}
