package simulation

import (
	"fmt"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// onBus is the agent that has no session, and knows only what its inbox tells it.
const onBus schemas.AgentID = "cat"

func (w *world) useBus() {
	agent := pick(w, agents)
	switch roll := w.IntN(100); {
	case roll < 55:
		w.spawn(w.readInbox)
	case roll < 70:
		id := schemas.MessageID(fmt.Sprint("message", w.IntN(5)))
		w.askTwice(func() (decide.Events, error) {
			return decide.Send(w.state, id, schemas.Letter{From: "ann", To: agent, Type: "QUESTION"}), nil
		})
	case roll < 80:
		w.ask(decide.Claim(w.state, agent, schemas.Lease{}), nil) // by a consumer that then dies
	case roll < 90:
		w.askTwice(func() (decide.Events, error) { return decide.RecoverMessages(w.state, agent, "now", ""), nil })
	case roll < 96:
		set := schemas.AgentStateSet{State: pick(w, []schemas.BusState{schemas.BusIdle, schemas.BusError})}
		w.askTwice(func() (decide.Events, error) { return decide.SetState(w.state, agent, set), nil })
	default:
		w.askTwice(func() (decide.Events, error) {
			events, _ := decide.ClearBus(w.state)
			return events, nil
		})
	}
}

// readInbox lets the agent on the bus deal with one message.
func (w *world) readInbox() {
	for _, claim := range w.ask(decide.Claim(w.state, onBus, schemas.Lease{Token: "mine"}), nil) {
		m := w.state.Bus.Messages.Get(claim.MessageID)
		if m.Record.Type == schemas.MessageImplement {
			work, err := decide.ReportedWork(w.state, onBus, schemas.WorkID{TaskID: m.Record.TaskID, SubtaskID: m.Record.SubtaskID}, m.Record.Round)
			require(err == nil && work == w.state.Ordered(m), "an order was handed out that cannot be reported on: %v", err)
			w.answer(work.ID, work.Attempt.Sequence)
			w.await(func() bool { return !w.busy(decide.WorkQueue(w.state, work.ID)) })
		}
		// An agent whose report was refused dies with the order in hand.
		m = w.state.Bus.Messages.Get(claim.MessageID)
		if m != nil && w.state.Ordered(m) == nil {
			w.askTwice(func() (decide.Events, error) {
				return decide.CompleteMessage(w.state.Bus.Messages.Get(claim.MessageID), "mine")
			})
		}
	}
}

func (w *world) drainInbox() {
	w.ask(decide.RecoverMessages(w.state, onBus, "now", ""), nil)
	for range len(w.state.Bus.Inbox(onBus).New) {
		w.spawn(w.readInbox)
	}
}

// checkBus requires that no work on the bus is without its order.
func (w *world) checkBus() {
	for _, work := range w.state.OnBus() {
		require(work.Phase == projections.Running, "%s is on the bus, and not running", work.ID)
		order := w.state.Bus.Messages.Get(w.state.Order(work, work.Record.Round).ID)
		require(!work.Attempt.Prepared || order != nil && order.Record.Stage != schemas.StageProcessed, "%s has no open order", work.ID)
	}
}
