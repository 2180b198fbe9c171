package decide

import (
	"slices"
	"strings"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
)

// SessionMeant gives a single task's session for its ID, until that session gets other work. Any other ID stays as it is.
func SessionMeant(s *projections.State, id schemas.SessionID) schemas.SessionID {
	if t := s.Task(schemas.TaskID(id)); t != nil {
		if session := s.Session(t.Record.SessionID); session != nil && session.WorkID() == t.ID {
			return session.Record.ID
		}
	}
	return id
}

// SessionToAttach finds the live session that a session, task or graph ID leads
// to. Of several, it is the only one that waits for a person.
func SessionToAttach(s *projections.State, target string, subtask schemas.SubtaskID) (*projections.Session, error) {
	session, err := namedSession(s, target, subtask)
	if err != nil {
		return nil, err
	}
	if session == nil {
		return onlySession(s, schemas.TaskID(target))
	}
	id := session.Record.ID
	if !session.Record.State.Live() {
		err := schemas.Errorf(schemas.CodeSessionNotHealthy, "%s has ended", id).WithHint("see what it last showed: coordinate-agents session read %s --screen", id)
		err.SessionID = id
		return nil, err
	}
	return session, nil
}

// namedSession gives nil and no error where the target is a whole graph, or nothing.
func namedSession(s *projections.State, target string, subtask schemas.SubtaskID) (*projections.Session, error) {
	id := schemas.TaskID(target)
	var w *projections.Work
	switch {
	case subtask != "":
		g, err := FindGraph(s, id)
		if err != nil {
			return nil, err
		}
		if duty := g.Duties["__"+subtask+"__"]; duty != nil && g.Subtask(subtask) == nil {
			w = &duty.Work
			break
		}
		found, err := FindSubtask(g, subtask)
		if err != nil {
			return nil, err
		}
		w = &found.Work
	case target == "" || s.Graph(id) != nil:
		return nil, nil
	case !strings.HasPrefix(target, "task-"):
		return FindSession(s, schemas.SessionID(target))
	case s.Task(id) == nil:
		return nil, notFound(s, "task", id)
	default:
		w = &s.Task(id).Work
	}
	if session := s.Session(w.Record.SessionID); session != nil {
		return session, nil
	}
	return nil, schemas.Errorf(schemas.CodeSessionNotFound, "%s has no session yet", w.ID).WithHint("a dispatch starts one").About(w.ID)
}

// onlySession picks among the live sessions of a graph, or of the repository.
func onlySession(s *projections.State, graph schemas.TaskID) (*projections.Session, error) {
	live := slices.DeleteFunc(slices.Clone(s.LiveSessions), func(id schemas.SessionID) bool {
		return graph != "" && s.Session(id).Record.TaskID != graph
	})
	working := slices.DeleteFunc(slices.Clone(live), func(id schemas.SessionID) bool { return s.AssignmentOf(id) == nil })
	waiting := slices.DeleteFunc(slices.Clone(live), func(id schemas.SessionID) bool { return s.SessionAwaits(id) == "" })
	for _, candidates := range [][]schemas.SessionID{waiting, working, live} {
		if len(candidates) == 1 {
			return s.Session(candidates[0]), nil
		}
		var names []string
		for _, id := range candidates {
			if w := s.AssignmentOf(id); w != nil && !w.ID.IsDuty() {
				names = append(names, w.ID.String())
			} else {
				names = append(names, string(id))
			}
		}
		if names != nil {
			return nil, schemas.Errorf(schemas.CodeInvalidArgument, "%d sessions could be meant", len(names)).WithHint("name one of: %s", wording.List(names))
		}
	}
	return nil, schemas.Errorf(schemas.CodeSessionNotFound, "there is no live session to attach to").WithHint("\"coordinate-agents session list\" shows those that have ended")
}
