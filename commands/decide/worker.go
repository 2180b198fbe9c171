package decide

import (
	"fmt"
	"maps"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Placer gives subtasks to workers, and counts the slots that it has given out.
type Placer struct {
	s    *projections.State
	used map[schemas.WorkerID]int
}

// NewPlacer begins with the workers' present load.
func NewPlacer(s *projections.State) Placer {
	p := Placer{s, map[schemas.WorkerID]int{}}
	for worker, work := range s.WorkOn() {
		p.used[worker] = len(work)
	}
	return p
}

// Travels reports whether work goes to a worker: it is a subtask that has not been
// begun here, and some worker offers its agent.
func Travels(s *projections.State, id schemas.WorkID) bool {
	w := s.Work(id)
	return w != nil && id.SubtaskID != "" && !id.IsDuty() && !w.WorkedHere && s.Offered(w.Record.Implementer)
}

// Place takes a slot on the worker that has most free among those with the agent. It gives "" if all are full.
func (p Placer) Place(agent schemas.AgentID) (chosen schemas.WorkerID) {
	most := 0
	for _, id := range slices.Sorted(maps.Keys(p.s.Workers)) {
		if w := p.s.Workers[id]; w.Takes(agent) && w.Slots-p.used[id] > most {
			chosen, most = id, w.Slots-p.used[id]
		}
	}
	p.used[chosen]++
	return chosen
}

// Placeable keeps those of a graph's subtasks that need no worker, or for which one has room.
func Placeable(s *projections.State, g *projections.Graph, ids []schemas.SubtaskID) (fitting []schemas.SubtaskID) {
	if len(s.Workers) == 0 {
		return ids
	}
	placer := NewPlacer(s)
	for _, id := range ids {
		if !Travels(s, g.WorkID(id)) || placer.Place(g.Subtask(id).Record.Implementer) != "" {
			fitting = append(fitting, id)
		}
	}
	return fitting
}

// place picks the worker for an order that was prepared for one.
func (p Placer) place(order *Order) error {
	again := schemas.Optional("the same command again")
	switch {
	case order.Travels != Travels(p.s, order.Work):
		return conflict(order.Work, again, "the workers for %s have changed meanwhile", order.Work)
	case !order.Travels:
		return nil
	}
	order.Worker = p.Place(order.Agent.ID)
	if order.Worker == "" {
		return conflict(order.Work, "coordinate-agents worker list", "cannot dispatch %s: no worker with %s has a free slot", order.Work, order.Agent.ID)
	}
	return nil
}

// JoinWorker records a worker that is new or has changed its offer. A name is refused while another worker has it.
func JoinWorker(s *projections.State, offer schemas.WorkerJoined) (Events, error) {
	switch known := s.Workers[offer.Worker]; {
	case !known.Present():
		return Events{Note(offer)}, nil
	case known.Instance != offer.Instance:
		return nil, schemas.Errorf(schemas.CodeTaskStateConflict, "another worker is named %s", offer.Worker).WithHint("give this one a name of its own with --id")
	case known.State == schemas.WorkerStateActive && (known.Slots != offer.Slots || !slices.Equal(known.Agents, offer.Agents)):
		return Events{Note(offer)}, nil
	default:
		return nil, nil
	}
}

// DrainWorker lets a worker finish what it has, and gives it no more.
func DrainWorker(s *projections.State, id schemas.WorkerID) (Events, error) {
	switch known := s.Workers[id]; known.State {
	case "":
		return nil, schemas.Errorf(schemas.CodeWorkerNotFound, "there is no worker %q", id).WithHint("\"coordinate-agents worker list\" shows them all")
	case schemas.WorkerStateActive:
		return Events{Note(schemas.WorkerDraining{Worker: id})}, nil
	default:
		return nil, nil
	}
}

// LoseWorker records that a worker is gone. What it had in hand is interrupted, and is not started again unasked.
func LoseWorker(s *projections.State, id schemas.WorkerID, reason string) Events {
	if !s.Workers[id].Present() {
		return nil
	}
	events := Events{Note(schemas.WorkerLeft{Worker: id, Reason: reason})}
	for _, session := range s.LiveSessions {
		if s.Session(session).Record.Worker == id {
			events = append(events, Interrupt(s, session, reason)...)
		}
	}
	return events
}

// Interrupt ends a session of whose worker nothing more is to be expected.
func Interrupt(s *projections.State, id schemas.SessionID, reason string) Events {
	record := s.Session(id).Record
	why := fmt.Sprintf("worker %s %s", record.Worker, reason)
	end := Ending{
		SessionEnded: schemas.SessionEnded{State: schemas.SessionFailed, Error: why}, Lost: true,
		StartError: schemas.Errorf(schemas.CodeAgentNoReport, "%s was interrupted: %s", record.Agent, why).At(schemas.StageInterrupted),
	}
	if w := s.Work(s.Session(id).WorkID()); w != nil {
		end.Left = w.Left
	}
	return EndSession(s, id, end)
}
