package projections

import (
	"cmp"
	"fmt"
	"strings"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/pattern"
)

// Schedule is where each subtask of a graph stands, and which can start now.
type Schedule struct {
	api.Frontier
	States map[schemas.SubtaskID]schemas.SubtaskState
	// Conflicts says why each of ConflictDeferred waits.
	Conflicts map[schemas.SubtaskID]*api.IntentConflict
}

// Schedule takes READY subtasks by ID while slots last, passing over any that
// may write where a running or chosen one does. The caller owns the result.
func (g *Graph) Schedule() Schedule {
	s := Schedule{
		Frontier:  api.Frontier{Reasons: make(map[schemas.SubtaskID]string, len(g.Subtasks))},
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
	s.Capacity = api.Capacity{
		MaxConcurrency: g.MaxConcurrency, RunningCount: len(s.Running), AvailableSlots: max(0, g.MaxConcurrency-len(s.Running)),
	}
	s.choose(g)
	return s
}

// derive works out a subtask's state, and those of its dependencies first.
func (s *Schedule) derive(g *Graph, subtask *Subtask) schemas.SubtaskState {
	id := subtask.ID.SubtaskID
	if state, known := s.States[id]; known {
		return state
	}
	var state schemas.SubtaskState
	var reason string
	switch subtask.Phase {
	case Running:
		state = schemas.SubtaskRunning
		if subtask.Checking() {
			reason = checkingReason(subtask.checks())
		} else if subtask.Worktree.SettingUp {
			reason = "running the set-up command"
		}
	case Succeeded:
		state = schemas.SubtaskSucceeded
	case Failed:
		state, reason = schemas.SubtaskFailed, subtask.Record.LastError.Message
	case Stopped:
		state, reason = schemas.SubtaskStopped, cmp.Or(subtask.StopReason, "stopped on request")
	case Pending:
		s.States[id] = schemas.SubtaskWaiting // ends the walk, should a journal hold a cycle
		state, reason = s.derivePending(g, subtask)
	}
	s.States[id] = state
	if reason != "" {
		s.Reasons[id] = reason
	}
	return state
}

func (s *Schedule) derivePending(g *Graph, subtask *Subtask) (schemas.SubtaskState, string) {
	var blockers, awaited []string
	for _, id := range subtask.DependsOn {
		switch state := s.derive(g, g.Subtask(id)); state {
		case schemas.SubtaskSucceeded:
		case schemas.SubtaskFailed, schemas.SubtaskStopped, schemas.SubtaskBlocked:
			blockers = append(blockers, fmt.Sprintf("%s (%s)", id, state))
		default:
			awaited = append(awaited, string(id))
		}
	}
	switch {
	case len(blockers) > 0:
		return schemas.SubtaskBlocked, "blocked by " + strings.Join(blockers, ", ")
	case len(awaited) > 0:
		return schemas.SubtaskWaiting, "waits for " + strings.Join(awaited, ", ")
	default:
		return schemas.SubtaskReady, ""
	}
}

func (s *Schedule) choose(g *Graph) {
	active := s.Running[:len(s.Running):len(s.Running)]
	noSlot := fmt.Sprintf("waits for a slot (at most %d at once)", g.MaxConcurrency)
	for _, id := range s.Ready {
		if len(s.Eligible) >= s.AvailableSlots {
			s.CapacityLimited = append(s.CapacityLimited, id)
			s.Reasons[id] = noSlot
		} else if conflict := g.IntentConflict(id, active); conflict != nil {
			s.ConflictDeferred, s.Conflicts[id] = append(s.ConflictDeferred, id), conflict
			s.Reasons[id] = ConflictReason(conflict)
		} else {
			s.Eligible, active = append(s.Eligible, id), append(active, id)
			s.Reasons[id] = "can start now"
		}
	}
}

// IntentConflict returns the first of others that may write where id does, or nil.
func (g *Graph) IntentConflict(id schemas.SubtaskID, others []schemas.SubtaskID) *api.IntentConflict {
	own := g.Intent(id)
	if own == nil {
		return nil
	}
	for _, other := range others {
		if ours, theirs, found := pattern.FirstOverlap(*own, *g.Intent(other)); found {
			return &api.IntentConflict{SubtaskID: id, Pattern: ours, OtherSubtaskID: other, OtherPattern: theirs}
		}
	}
	return nil
}

// ConflictReason words a conflict for people.
func ConflictReason(c *api.IntentConflict) string {
	return fmt.Sprintf("%s (%s) may write where %s (%s) does", c.SubtaskID, c.Pattern, c.OtherSubtaskID, c.OtherPattern)
}

// List joins IDs for people, cutting a long list short.
func List[ID ~string](ids []ID) string {
	const shownMax = 8
	shown := make([]string, 0, shownMax+1)
	for _, id := range ids[:min(len(ids), shownMax)] {
		shown = append(shown, string(id))
	}
	if len(ids) > shownMax {
		shown = append(shown, fmt.Sprintf("and %d more", len(ids)-shownMax))
	}
	return strings.Join(shown, ", ")
}
