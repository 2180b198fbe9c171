package projections

import (
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/pattern"
)

// Schedule is where each subtask of a graph stands, and which can start now.
type Schedule struct {
	States map[schemas.SubtaskID]schemas.SubtaskState
	// These list the subtasks in each state, by ID.
	Ready, Waiting, Blocked, Running, Succeeded, Failed, Stopped []schemas.SubtaskID
	// These divide Ready: what can start, what waits for a slot, and what waits for another's paths.
	Eligible, CapacityLimited, ConflictDeferred []schemas.SubtaskID
	// Conflicts says why each of ConflictDeferred waits.
	Conflicts      map[schemas.SubtaskID]*api.IntentConflict
	AvailableSlots int
}

// Schedule takes READY subtasks by ID while slots last, passing over any that
// may write where a running or chosen one does. The caller owns the result.
func (g *Graph) Schedule() Schedule {
	s := Schedule{
		States:    make(map[schemas.SubtaskID]schemas.SubtaskState, len(g.Subtasks)),
		Conflicts: map[schemas.SubtaskID]*api.IntentConflict{},
	}
	lists := map[schemas.SubtaskState]*[]schemas.SubtaskID{
		schemas.SubtaskReady: &s.Ready, schemas.SubtaskWaiting: &s.Waiting, schemas.SubtaskBlocked: &s.Blocked,
		schemas.SubtaskRunning: &s.Running, schemas.SubtaskSucceeded: &s.Succeeded,
		schemas.SubtaskFailed: &s.Failed, schemas.SubtaskStopped: &s.Stopped,
	}
	for _, subtask := range g.Subtasks {
		list := lists[s.derive(g, subtask)]
		*list = append(*list, subtask.ID.SubtaskID)
	}
	s.AvailableSlots = max(0, g.MaxConcurrency-len(s.Running))
	s.choose(g)
	return s
}

// derive works out a subtask's state, and those of its dependencies first.
func (s *Schedule) derive(g *Graph, subtask *Subtask) schemas.SubtaskState {
	id := subtask.ID.SubtaskID
	if state, known := s.States[id]; known {
		return state
	}
	s.States[id] = schemas.SubtaskWaiting // ends the walk, should a journal hold a cycle
	state := subtask.State()
	if subtask.Phase == Pending {
		for _, other := range subtask.DependsOn {
			switch dependency := s.derive(g, g.Subtask(other)); {
			case Blocks(dependency):
				state = schemas.SubtaskBlocked
			case dependency != schemas.SubtaskSucceeded && state != schemas.SubtaskBlocked:
				state = schemas.SubtaskWaiting
			}
		}
	}
	s.States[id] = state
	return state
}

// State is w's phase as a public state, leaving aside that pending work may wait for other work.
func (w *Work) State() schemas.SubtaskState {
	switch w.Phase {
	case Running:
		return schemas.SubtaskRunning
	case Succeeded:
		return schemas.SubtaskSucceeded
	case Failed:
		return schemas.SubtaskFailed
	case Stopped:
		return schemas.SubtaskStopped
	default:
		return schemas.SubtaskReady
	}
}

// Blocks reports whether a subtask in this state holds up its dependents until a person acts.
func Blocks(state schemas.SubtaskState) bool {
	return state == schemas.SubtaskFailed || state == schemas.SubtaskStopped || state == schemas.SubtaskBlocked
}

func (s *Schedule) choose(g *Graph) {
	active := slices.Clone(s.Running)
	prover := pattern.NewProver(g.IntentMap)
	for _, id := range s.Ready {
		if len(s.Eligible) >= s.AvailableSlots {
			s.CapacityLimited = append(s.CapacityLimited, id)
		} else if conflict := prover.Conflict(id, active); conflict != nil {
			s.ConflictDeferred = append(s.ConflictDeferred, id)
			s.Conflicts[id] = conflict
		} else {
			s.Eligible = append(s.Eligible, id)
			active = append(active, id)
		}
	}
}
