package simulation

import (
	"slices"

	"coordinate-agents/commands/decide"
	"coordinate-agents/schemas"
)

// host is a session's process, with its agent.
type host struct {
	// ending is nil for as long as it lives.
	ending *decide.Ending
	// queued are the inputs that it has yet to type, and deliveries the fate of all that it was sent.
	queued     []input
	deliveries []schemas.Delivery
	// told is the latest prompt that the agent has had.
	told      input
	turnEnded bool
	tokens    schemas.Tokens
	// unseen is true while it has news for its watcher.
	unseen bool
}

// input is what the journal does not hold of a launch, or of text to type.
type input struct {
	// id is empty for a prompt that is an argument of the agent's command.
	id string
	// first is true if it goes with the start of its session.
	first bool
	// These are set for a prompt.
	work    schemas.WorkID
	round   int
	attempt uint64
}

func (h *host) delivery(id string) int {
	return slices.IndexFunc(h.deliveries, func(d schemas.Delivery) bool { return d.ID == id })
}

func (h *host) take(in input) {
	require(h.delivery(in.id) < 0, "%s was typed twice", in.id)
	h.queued = append(h.queued, in)
	h.deliveries = append(h.deliveries, schemas.Delivery{ID: in.id, State: schemas.DeliveryQueued})
}

func (w *world) tell(h *host, in input) {
	h.turnEnded = false
	if in.attempt != 0 {
		h.told = in
		w.model.tell(in.work, in.round)
	}
}

func (w *world) exit(h *host) {
	h.ending = &decide.Ending{SessionEnded: schemas.SessionEnded{State: schemas.SessionFailed}, Lost: w.chance(35)}
	if !h.ending.Lost && w.chance(70) {
		h.ending.ExitCode = new(0)
	}
}

func (w *world) startSession(j job) error {
	first, attached := j.attached.(input)
	require(attached && w.hosts[j.Session] == nil, "%s was launched twice, or with no command", j.Session)
	if w.mishap(3) {
		failed := failure(schemas.CodeSessionStartFailed)
		w.record(decide.FailToStartSession(w.state, j.Session, failed)...)
		return failed
	}
	h := &host{}
	w.hosts[j.Session] = h
	if first.id == "" {
		w.tell(h, first)
	} else {
		h.take(first)
	}
	w.pause()
	w.observe(j.Session)
	return nil
}

func (w *world) typeInput(j job) error {
	in, attached := j.attached.(input)
	require(attached, "%s has lost its text", j.Effect)
	h := w.hosts[j.Session]
	if in.first {
		return nil
	}
	// An agent that does one assignment and exits may be winding down.
	if h.ending == nil && in.attempt != 0 && w.mishap(30) {
		w.exit(h)
	}
	if h.ending != nil {
		return failure(schemas.CodeSessionNotHealthy)
	}
	h.take(in)
	w.pause()
	return nil
}

func (w *world) closeSession(j job) error {
	h := w.hosts[j.Session]
	if h == nil {
		return nil // It failed to start, and that is recorded.
	}
	if w.mishap(5) {
		return failure(schemas.CodeSessionNotHealthy)
	}
	if h.ending == nil {
		h.ending = &decide.Ending{SessionEnded: schemas.SessionEnded{State: schemas.SessionExited}, Closed: true}
	}
	w.sessionEnded(j.Session)
	return nil
}

func (w *world) watchSession(j job) {
	h := w.hosts[j.Session]
	require(h != nil, "%s is watched before it is started", j.Session)
	for h.ending == nil {
		w.observe(j.Session)
		w.await(func() bool { return h.unseen || h.ending != nil })
	}
	w.sessionEnded(j.Session)
}

func (w *world) adoptSession(j job) {
	if w.hosts[j.Session] == nil {
		w.hosts[j.Session] = &host{ending: &decide.Ending{SessionEnded: schemas.SessionEnded{State: schemas.SessionFailed}, Lost: true, NeverStarted: true}}
	}
	switch {
	case w.mishap(15): // The host does not answer in time, so its watcher hears from it first.
	case w.hosts[j.Session].ending != nil:
		w.sessionEnded(j.Session)
	default:
		w.observe(j.Session)
	}
}

func (w *world) observe(id schemas.SessionID) {
	h := w.hosts[id]
	seen := decide.Observation{Deliveries: h.deliveries, Opened: w.store.Opened}
	seen.State, seen.TurnEnded, seen.AtPrompt = schemas.SessionRunning, h.turnEnded, h.turnEnded
	if h.turnEnded || w.chance(3) {
		seen.State = schemas.SessionIdle
	}
	h.unseen = false
	w.record(decide.Observe(w.state, id, seen)...)
}

// sessionEnded lets a report that is being verified or committed come first.
func (w *world) sessionEnded(id schemas.SessionID) {
	w.pause()
	release := func() {}
	if session := w.state.Session(id); session.Close.MidRound || w.state.AssignmentOf(id) != nil {
		release = w.hold(decide.WorkQueue(w.state, session.WorkID()))
	}
	w.pause()
	end := *w.hosts[id].ending
	end.Deliveries, end.Left, end.Successor, end.Opened = w.hosts[id].deliveries, w.leftBehind(), w.newSession(), w.store.Opened
	w.commit(false, decide.EndSession(w.state, id, end), nil)
	require(w.state.AssignmentOf(id) == nil, "work goes on in a session that has ended")
	release()
}

// act lets a session's agent, or its host, do something.
func (w *world) act(id schemas.SessionID) {
	h := w.hosts[id]
	if h == nil || h.ending != nil {
		return
	}
	h.tokens.Input += w.Int64N(2)
	h.tokens.Output += w.Int64N(2)
	switch {
	case w.mishap(3):
		w.exit(h)
	case len(h.queued) > 0:
		in, state := h.queued[0], schemas.DeliveryFailed
		if !w.mishap(10) {
			state = schemas.DeliveryDelivered
			w.tell(h, in)
		}
		h.queued, h.deliveries[h.delivery(in.id)].State, h.unseen = h.queued[1:], state, true
	case !w.state.Work(h.told.work).Holds(h.told.attempt):
		late := decide.Complete(w.state, h.told.work, h.told.attempt, decide.Confirmed{Commit: "late"})
		require(late == nil, "a report was accepted that came late, or for another round")
		h.turnEnded, h.unseen = h.turnEnded || w.chance(30), true
	case w.mishap(15), h.turnEnded && w.mishap(85):
		h.turnEnded, h.unseen = true, true
	default:
		w.spawn(func() { w.answer(h.told.work, h.told.attempt) })
	}
}

// answer is an agent's call at the end of an attempt.
func (w *world) answer(id schemas.WorkID, attempt uint64) {
	release := w.hold(decide.WorkQueue(w.state, id))
	switch work := w.state.Work(id); {
	case !work.Holds(attempt):
	case w.mishap(3):
		w.record(decide.Fail(w.state, id, attempt, failure(schemas.CodeAgentGaveUp), w.leftBehind())...)
	case id.SubtaskID == schemas.PlannerID:
		var plan schemas.PlanProposed
		plan.Graph, plan.IntentMap = w.newPlan(id.TaskID)
		plan.Graph.ParentTask.Reviewer = "bob" // which is not for a planner to choose
		events, err := decide.Propose(w.state, id, attempt, plan)
		require(err == nil, "a valid plan was refused: %v", err)
		w.record(events...)
	case id.SubtaskID == schemas.ReviewerID:
		review := schemas.TaskGraphReviewed{Decision: schemas.ReviewApproved}
		if w.mishap(55) {
			review = schemas.TaskGraphReviewed{Decision: schemas.ChangesRequested, Feedback: "mend it"}
			review.SubtaskIDs = pick(w, [][]schemas.SubtaskID{nil, {w.pickSubtask(id.TaskID)}})
		}
		events, err := decide.Verdict(w.state, id, attempt, review)
		require(err == nil, "a reviewer at work cannot give its verdict: %v", err)
		w.record(events...)
	case w.chance(50):
		w.recordWith("the report", decide.Events{decide.OnWork(work, schemas.CommitRequested{})})
	default:
		w.confirm(id, attempt)
	}
	release()
}
