package decide_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// fleet drives two graphs while workers come, drain and fall silent, and reports come late.
type fleet struct {
	*rand.Rand
	state  *projections.State
	graphs []schemas.TaskID
	// attempts are all that were ever handed over, whether or not they still count.
	attempts []schemas.Event
	accepted map[schemas.WorkID]int
}

func TestWorkersAreNeverOverfilledAndNoLateReportCounts(t *testing.T) {
	for seed := range uint64(100) {
		func() {
			defer func() {
				if broken := recover(); broken != nil {
					t.Errorf("seed %d: %v", seed, broken)
				}
			}()
			f := &fleet{Rand: rand.New(rand.NewPCG(seed, 0)), state: projections.New(), graphs: []schemas.TaskID{"task-one", "task-two"}, accepted: map[schemas.WorkID]int{}}
			f.run()
		}()
	}
}

func (f *fleet) run() {
	agents := []schemas.AgentID{"ann", "bob"}
	for _, id := range f.graphs {
		spec := schemas.GraphSpec{SchemaVersion: 1, ParentTask: schemas.ParentTask{ID: id}, MaxConcurrency: 4}
		for n := range 8 {
			spec.Subtasks = append(spec.Subtasks, schemas.SubtaskSpec{ID: schemas.SubtaskID(fmt.Sprint("s", n)), Implementer: agents[f.IntN(2)], Spec: "work"})
		}
		f.commit(decide.CreateGraph(f.state, schemas.TaskGraphCreated{Graph: spec, BaseCommit: "base"}))
	}
	for range 300 {
		worker, g := schemas.WorkerID(fmt.Sprint("w", f.IntN(3))), f.state.Graph(f.graphs[f.IntN(2)])
		switch roll := f.IntN(20); {
		case roll < 3 && !f.state.Workers[worker].Present():
			f.commit(decide.JoinWorker(f.state, schemas.WorkerJoined{Worker: worker, Slots: 1 + f.IntN(3), Agents: agents[f.IntN(2):]}))
		case roll < 4:
			f.commit(decide.LoseWorker(f.state, worker, "fell silent"), nil)
			require(f.state.WorkOn()[worker] == nil, "%s is gone, and has work", worker)
		case roll < 5 && f.IntN(3) == 0:
			f.commit(decide.DrainWorker(f.state, worker))
		case roll < 7:
			f.commit(decide.ResumeGraph(g, ""))
		case roll < 14:
			f.dispatch(g)
		case f.attempts != nil:
			f.report(f.attempts[max(0, len(f.attempts)-1-f.IntN(6))])
		}
	}
	require(len(f.accepted) > 0, "no report was ever accepted")
}

func (f *fleet) commit(events decide.Events, refusal error) decide.Events {
	require(refusal == nil || events == nil, "a refusal came with events")
	for i := range events {
		decide.Stamp(&events[i], f.state.Sequence+1, "id", "2030-01-01T00:00:00.000Z")
		err := f.state.Apply(events[i])
		require(err == nil, "apply: %v", err)
	}
	for id, work := range f.state.WorkOn() {
		require(len(work) <= f.state.Workers[id].Slots, "%s has %d subtasks in %d slots", id, len(work), f.state.Workers[id].Slots)
	}
	return events
}

// dispatch hands over all that a run would send to workers now.
func (f *fleet) dispatch(g *projections.Graph) {
	var orders []decide.Order
	for _, id := range decide.Placeable(f.state, g, g.Schedule().Eligible) {
		if work := g.WorkID(id); decide.Travels(f.state, work) {
			session := schemas.SessionID(fmt.Sprintf("session_%032x", len(f.attempts)+len(orders)))
			orders = append(orders, decide.Order{Work: work, Agent: schemas.AgentRef{ID: g.Subtask(id).Record.Implementer}, NewSession: session, Directory: work.String(), Travels: true})
		}
	}
	events, refusals := decide.Dispatch(f.state, orders)
	require(len(refusals) == 0, "what was placeable is refused: %v", refusals)
	for _, e := range f.commit(events, nil) {
		worker := f.state.Workers[e.Data.(schemas.WorkDispatched).Worker]
		require(worker.State == schemas.WorkerStateActive && slices.Contains(worker.Agents, e.AgentID), "%s went to %+v", e.Work(), worker)
		handover := decide.Handover{Prepared: schemas.WorkPrepared{StartCommit: "base"}, Session: &schemas.SessionRequested{Worker: worker.Worker}}
		f.commit(decide.HandOver(f.state, e.Work(), e.Sequence, handover), nil)
		f.attempts = append(f.attempts, e)
	}
}

func (f *fleet) report(attempt schemas.Event) {
	session := f.state.Session(attempt.SessionID)
	counts := session.Record.State.Live()
	taken := f.commit(decide.Complete(f.state, attempt.Work(), attempt.Sequence, decide.Confirmed{Commit: "work"}), nil) != nil
	require(taken == counts, "a report from a session that is %s: accepted is %t", session.Record.State, taken)
	if taken {
		f.accepted[attempt.Work()]++
		f.commit(decide.EndSession(f.state, attempt.SessionID, decide.Ending{SessionEnded: schemas.SessionEnded{State: schemas.SessionExited}}), nil)
	}
	require(f.accepted[attempt.Work()] <= 1, "%s was accepted twice", attempt.Work())
}

func require(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Sprintf(format, args...))
	}
}
