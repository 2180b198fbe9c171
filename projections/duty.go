package projections

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"

	"coordinate-agents/schemas"
)

// Duty is planning, resolving or reviewing: work for a graph as a whole, which
// is dispatched, watched and recovered as a subtask is.
type Duty struct {
	Work
	Commit   schemas.Commit
	Conflict *schemas.Conflict `json:",omitzero"`
	Target   schemas.SubtaskID `json:",omitzero"`
	// Integration is the graph's IntegrationSequence when the duty was opened.
	Integration uint64 `json:",omitzero"`
}

// Duty returns a duty for as long as its answer is wanted, and otherwise nil.
func (g *Graph) Duty(kind schemas.Kind) *Duty {
	duty := g.Duties[schemas.SubtaskID(kind)]
	switch {
	case duty == nil || duty.Phase == Succeeded:
		return nil
	case duty.Phase == Running, kind == schemas.KindPlan && g.Unplanned:
		return duty
	case kind == schemas.KindResolve && duty.Target.Kind() != schemas.KindIntegrate:
		if subtask := g.Subtask(duty.Target); subtask != nil && subtask.Conflicted() {
			return duty
		}
	case kind != schemas.KindPlan && duty.Integration == g.IntegrationSequence && g.Review == nil && g.CurrentIntegration() != nil:
		return duty
	}
	return nil
}

// RunningDuty returns the duty that an agent has in hand, or nil. There is never more than one.
func (g *Graph) RunningDuty() *Duty {
	for duty := range g.AllDuties() {
		if duty.Phase == Running {
			return duty
		}
	}
	return nil
}

// AllDuties yields the duties that have ever been opened, in the order of schemas.DutyIDs.
func (g *Graph) AllDuties() iter.Seq[*Duty] {
	return func(yield func(*Duty) bool) {
		for _, id := range schemas.DutyIDs() {
			if duty := g.Duties[id]; duty != nil && !yield(duty) {
				return
			}
		}
	}
}

// Conflicted reports whether w has failed because its dependencies' work does not merge.
func (w *Work) Conflicted() bool {
	return w.Phase == Failed && w.Record.LastError.Code == schemas.CodeIntegrationConflict
}

// passOverResolver ends the call for a resolver that is not at work, as its subtask
// goes on without it. Any conflict that the subtask meets later may be another one.
func (g *Graph) passOverResolver(id schemas.SubtaskID) {
	if duty := g.Duties[schemas.ResolverID]; duty != nil && duty.Target == id && duty.Phase != Running && duty.Phase != Succeeded {
		duty.Target = ""
	}
}

func (g *Graph) openDuty(e schemas.Event, d schemas.DutyOpened) bool {
	duty := g.Duties[e.SubtaskID]
	if duty == nil {
		duty = &Duty{Work: newWork(e.Work(), d.Agent, "", e.Timestamp)}
	}
	if !e.SubtaskID.IsDuty() || duty.Phase == Running {
		return false
	}
	if g.Duties == nil {
		g.Duties = map[schemas.SubtaskID]*Duty{}
	}
	duty.reopen(schemas.WorkResumed{Round: d.Round})
	duty.Record.Implementer, duty.Feedback, duty.StartCommit = d.Agent, d.Feedback, ""
	duty.Commit, duty.Conflict, duty.Target, duty.Integration = d.Commit, d.Conflict, d.Target, g.IntegrationSequence
	g.Duties[e.SubtaskID] = duty
	return true
}

// foldPlan follows a goal from its planner to the acceptance of a plan.
func (g *Graph) foldPlan(e schemas.Event) bool {
	switch d := e.Data.(type) {
	case schemas.PlanProposed:
		g.Subtasks, g.BaseMode, g.Unplanned, g.PlannedAt = nil, d.Graph.BaseMode, false, e.Timestamp
		g.define(d.Graph, d.IntentMap, e.Timestamp)
	case schemas.PlanAccepted:
		g.Unaccepted = false
	case schemas.PlanRejected:
		g.Unplanned = true
		if d.Automatic {
			g.PlanID = "" // Nobody can mean a plan that nobody saw.
		} else {
			g.askAboutPlan()
		}
	}
	return g.Goal
}

func (g *Graph) namePlan(spec schemas.GraphSpec, intents *schemas.IntentMap) {
	data, _ := schemas.Marshal(schemas.PlanProposed{Graph: spec, IntentMap: intents}) // An event has held the same.
	sum := sha256.Sum256(data)
	id := "p" + hex.EncodeToString(sum[:5])
	g.PlanID, g.Replanned = id, g.Replanned || g.PlanID != "" && g.PlanID != id
}

// WaitingPlan is the ID of the plan that waits for a decision, if one does.
func (g *Graph) WaitingPlan() string {
	if !g.Unaccepted || g.Unplanned {
		return ""
	}
	return g.PlanID
}

// askAboutPlan withdraws a run's leave to accept plans unseen, once one has been turned down.
func (g *Graph) askAboutPlan() {
	if g.Terms().AcceptPlan {
		g.Run = new(*g.Run)
		g.Run.AcceptPlan = false
	}
}

// Halted reports whether d failed or was stopped. It is false for nil.
func (d *Duty) Halted() bool { return d != nil && (d.Phase == Failed || d.Phase == Stopped) }
