package projections

import (
	"slices"

	"coordinate-agents/schemas"
)

// Worker is a machine that offers its agents.
type Worker struct {
	schemas.WorkerJoined
	State  schemas.WorkerState
	Since  schemas.Time
	Reason string `json:",omitzero"`
}

// Present reports whether the worker has joined, and not left since.
func (w Worker) Present() bool { return w.State != "" && w.State != schemas.WorkerStateGone }

func (s *State) foldWorker(e schemas.Event) bool {
	move := func(id schemas.WorkerID, state schemas.WorkerState, reason string) bool {
		w, known := s.Workers[id]
		w.State, w.Since, w.Reason = state, e.Timestamp, reason
		s.Workers[id] = w
		return known
	}
	switch d := e.Data.(type) {
	case schemas.WorkerJoined:
		s.Workers[d.Worker] = Worker{WorkerJoined: d, State: schemas.WorkerStateActive, Since: e.Timestamp}
		return true
	case schemas.WorkerDraining:
		return move(d.Worker, schemas.WorkerStateDraining, "")
	case schemas.WorkerLeft:
		return move(d.Worker, schemas.WorkerStateGone, d.Reason)
	case schemas.AttemptReturned:
		session := s.Session(e.SessionID)
		if session == nil || session.Returned {
			return false
		}
		session.Returned = true
		return true
	default:
		s.Hosted = slices.DeleteFunc(slices.Clone(s.Hosted), func(id schemas.TaskID) bool { return id == e.TaskID })
		return true
	}
}

// WorkOn lists what each worker has in hand.
func (s *State) WorkOn() map[schemas.WorkerID][]schemas.WorkID {
	work := map[schemas.WorkerID][]schemas.WorkID{}
	for _, w := range s.Remote {
		worker := s.Work(w).Record.Dispatch.Worker
		work[worker] = append(work[worker], w)
	}
	return work
}

// Offered reports whether some worker takes work for an agent, now or once it has a free slot.
func (s *State) Offered(agent schemas.AgentID) bool {
	for _, w := range s.Workers {
		if w.Takes(agent) {
			return true
		}
	}
	return false
}

// Takes reports whether the worker is given work for an agent.
func (w Worker) Takes(agent schemas.AgentID) bool {
	return w.State == schemas.WorkerStateActive && slices.Contains(w.Agents, agent)
}
