package decide_test

import (
	"slices"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// This file stands in for the driver of a run, and for what it sets going: duties and integrations.

func (w *world) startRun(g *projections.Graph, asked api.RunInput) {
	if w.commit(true, decide.StartRun(w.state, g, decide.Terms(g, asked, w.time()))) != nil {
		w.model.ask(g.ID(), asked)
		w.watchDeadline(g)
	}
	require(decide.StartRun(w.state, g, decide.Terms(g, asked, w.time())) == nil, "asking for the same terms again changed them")
	w.join(g.ID())
}

// join is what a client does that starts or rejoins work.
func (w *world) join(id schemas.TaskID) {
	w.joined[id] = true
	w.startChecks(id)
}

func (w *world) watchDeadline(g *projections.Graph) {
	if deadline := g.Terms().Deadline; deadline != "" {
		w.deadlines[g.ID()] = append(w.deadlines[g.ID()], deadline)
	}
}

// dropDeadlines ends the watch on those that no longer bind. At times the watcher is slow to notice.
func (w *world) dropDeadlines(id schemas.TaskID) {
	w.deadlines[id] = slices.DeleteFunc(w.deadlines[id], func(deadline schemas.Time) bool {
		return !decide.HasDeadline(w.state.Graphs[id], deadline) && w.chance(70)
	})
}

// passTime lets deadlines come, those of earlier terms too.
func (w *world) passTime() {
	w.now = w.now.Add(pick(w, []time.Duration{20 * time.Minute, 45 * time.Minute, 8 * time.Hour}))
	for _, id := range w.graphs() {
		g := w.state.Graphs[id]
		for _, deadline := range slices.Clone(w.deadlines[id]) {
			if deadline <= w.time() {
				w.commit(false, decide.TimeUp(w.state, g, deadline))
			}
		}
		late := g.Terms().Deadline != "" && g.Terms().Deadline <= w.time()
		require(!late || !g.RunActive() || g.Stopped || g.Approved(), "the run of %s goes on past its deadline", id)
	}
}

// drive takes a run's next step. At times it only chooses the step, which is then stale when it is taken.
func (w *world) drive(g *projections.Graph) {
	step, stale := w.steps[g.ID()]
	delete(w.steps, g.ID())
	if stale {
		w.takeStep(g, step)
		return
	}
	step = decide.NextStep(w.state, g)
	if !g.RunActive() || step.Waits() {
		return
	}
	if w.mishap(20) {
		w.steps[g.ID()] = step
		return
	}
	locked := slices.ContainsFunc(step.Dispatch, func(id schemas.SubtaskID) bool { return w.effects[g.WorkID(id)] != nil })
	before := w.message
	w.takeStep(g, step)
	require(w.message > before || locked, "the run of %s spins on %+v", g.ID(), step)
}

func (w *world) takeStep(g *projections.Graph, step decide.Step) {
	failure := schemas.Errorf(schemas.CodeExecutableNotFound, "no").WithHint("install it")
	switch {
	case step.Events != nil:
		w.commit(false, decide.NextStep(w.state, g).Events)
	case step.Remind != nil:
		w.remind(*step.Remind)
	case step.Dispatch != nil && w.mishap(3):
		w.commit(false, decide.FailToStart(w.state, g, step.Dispatch[0], failure))
	case step.Dispatch != nil:
		w.dispatchAll(false, g, step.Dispatch)
	case step.Integrate && w.mishap(5):
		w.commit(false, decide.FailToIntegrate(w.state, g, failure))
	case step.Integrate:
		w.integrate(false, g, false)
		w.startChecks(g.ID())
	default:
		if w.commit(false, decide.EndRun(w.state, g)) != nil {
			w.checkRestIsSeen(g)
		}
	}
}

func (w *world) remind(id schemas.WorkID) {
	var assignment uint64
	if work := w.state.Work(id); work != nil && work.Assignment != nil {
		assignment = work.Assignment.Sequence
	}
	for _, e := range w.commit(false, decide.Remind(w.state, id, assignment, 1)) {
		if input, queued := e.Data.(schemas.SessionInputQueued); queued {
			w.later(id, func() {
				h, delivery := w.hosts[e.SessionID], schemas.Delivery{ID: input.ID, State: schemas.DeliveryDelivered}
				h.turnEnded = w.mishap(10)
				if h.turnEnded {
					delivery.State = schemas.DeliveryFailed
				}
				h.deliveries = append(h.deliveries, delivery)
				w.observe(e.SessionID, nil)
			})
		}
	}
}

func (w *world) propose(id schemas.WorkID, assignment uint64) {
	var plan schemas.PlanProposed
	plan.Graph, plan.IntentMap = w.newPlan(id.TaskID)
	plan.Graph.ParentTask.Reviewer = "bob" // which is not for a planner to choose
	events, err := decide.Propose(w.state, id, assignment, plan)
	require(err == nil, "a valid plan was refused: %v", err)
	w.commit(false, events)
}

func (w *world) giveVerdict(id schemas.WorkID, assignment uint64) {
	review := schemas.TaskGraphReviewed{Decision: schemas.ReviewApproved}
	if w.mishap(55) {
		review = schemas.TaskGraphReviewed{Decision: schemas.ChangesRequested, Feedback: "mend it"}
		review.SubtaskIDs = pick(w, [][]schemas.SubtaskID{nil, {pickSubtask(w, w.state.Graphs[id.TaskID])}})
	}
	events, err := decide.Verdict(w.state, id, assignment, review)
	require(err == nil, "a reviewer at work cannot give its verdict: %v", err)
	w.commit(false, events)
}

func (w *world) noticeOverlap() {
	g := w.state.Graphs[pick(w, w.graphs())]
	if running := g.InPhase(projections.Running); len(running) > 1 {
		overlaps := []schemas.Overlap{{SubtaskIDs: running[:2], Paths: folders[:1+w.IntN(2)]}}
		w.commit(false, decide.NoticeOverlaps(g, overlaps))
		require(decide.NoticeOverlaps(g, overlaps) == nil, "an overlap is noticed twice")
	}
}

func (w *world) integrate(byPerson bool, g *projections.Graph, continued bool) {
	if byPerson && w.state.Checks(g.WorkID(schemas.IntegrationID)).Open() {
		w.join(g.ID())
		return
	}
	if err := decide.CheckIntegrate(g); err != nil {
		w.checkRefusal(err)
		return
	}
	_, fingerprint := g.Sources()
	current := g.CurrentIntegration()
	conflicted := current != nil && current.Conflict != nil
	switch {
	case g.Built() != nil && continued && w.chance(50):
		// A person has committed on top of it.
		events, err := decide.StartIntegration(g, fingerprint, true, schemas.HandMade{})
		w.ask(append(events, decide.Integrated(g, current.Applied, w.newCommit("adopted"), w.config.CheckNames())...), err)
		w.join(g.ID())
	case g.Built() != nil:
		if current.State != schemas.IntegrationStateSucceeded {
			w.recheck(g.WorkID(""))
		}
	case conflicted && !continued, current == nil && continued:
	default:
		events, err := decide.StartIntegration(g, fingerprint, current != nil && g.Checkpoint != "", schemas.HandMade{})
		require(err == nil, "%v", err)
		w.commit(byPerson, events)
		if !conflicted {
			w.attemptIntegration(g, byPerson)
			return
		}
		w.effects[g.WorkID(schemas.IntegrationID)] = func() {
			w.commit(false, decide.Events{decide.On(g.WorkID(""), schemas.IntegrationResolved{Head: w.newCommit("resolved")})})
			w.attemptIntegration(g, byPerson)
		}
	}
}

// attemptIntegration carries out an IntegrationStarted.
func (w *world) attemptIntegration(g *projections.Graph, byPerson bool) {
	id := g.WorkID(schemas.IntegrationID)
	require(w.effects[id] == nil, "%s is integrated twice at once", g.ID())
	w.effects[id] = func() {
		if w.mishap(30) {
			conflict := w.newConflict(pickSubtask(w, g))
			failed := schemas.IntegrationFailed{Conflict: pick(w, []*schemas.Conflict{nil, &conflict, &conflict}), Error: schemas.Errorf(schemas.CodeGitFailed, "no")}
			w.commit(false, decide.Events{decide.On(g.WorkID(""), failed)})
			return
		}
		w.commit(false, decide.Integrated(g, schemas.Applied{}, w.newCommit("aggregate"), w.config.CheckNames()))
		w.joined[g.ID()] = w.joined[g.ID()] || byPerson
		w.startChecks(g.ID())
	}
}

func (w *world) newConflict(with schemas.SubtaskID) schemas.Conflict {
	return schemas.Conflict{SubtaskID: with, Paths: []string{"api/file"}, Commit: w.newCommit("theirs"), Onto: w.newCommit("onto")}
}

// resolve gives a conflict to an agent. Anything may happen while Git finds it, and before the agent starts.
func (w *world) resolve(g *projections.Graph, named schemas.SubtaskID) {
	target, err := decide.ConflictTarget(g, named)
	if err != nil {
		w.checkRefusal(err)
		return
	}
	found := w.newConflict(pickSubtask(w, g))
	if target == schemas.IntegrationID {
		found = *g.Integration.Conflict
	}
	w.later(g.WorkID(""), func() {
		if w.ask(decide.Resolve(g, target, pick(w, agents[:2]), found)) != nil {
			w.join(g.ID())
			w.later(g.WorkID(""), func() { w.dispatch(true, g.WorkID(schemas.ResolverID)) })
		}
	})
}
