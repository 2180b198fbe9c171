package decide

import (
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func openDuty(g *projections.Graph, id schemas.SubtaskID, opened schemas.DutyOpened) schemas.Event {
	opened.Round = 1
	if g.Duties[id] != nil {
		opened.Round = nextRound(&g.Duties[id].Work)
	}
	e := On(g.WorkID(id), opened)
	e.AgentID, e.Role = opened.Agent, e.Work().Role()
	return e
}

// SetGoal begins a graph that a planner is to make, with the run that carries it.
func SetGoal(s *projections.State, created schemas.TaskGraphCreated, asked api.RunInput, now schemas.Time) (Events, error) {
	created.Goal = true
	events, err := CreateGraph(s, created)
	if err != nil {
		return nil, err
	}
	g := &projections.Graph{Parent: created.Graph.ParentTask, Goal: true}
	planner := openDuty(g, schemas.PlannerID, schemas.DutyOpened{Agent: g.Parent.Planner, Commit: created.BaseCommit})
	return append(events, planner, onGraph(g, schemas.RunStarted{RunTerms: Terms(g, asked, now), Excused: newlyExcused(g, asked.Excuse)})), nil
}

// Propose takes a validated graph from the planner. A planner gives the work its
// title and outline, but neither rewords the goal nor picks its own reviewer.
func Propose(s *projections.State, id schemas.WorkID, assignment uint64, plan schemas.PlanProposed) (Events, error) {
	w, err := StillOpen(s, id, assignment)
	if err != nil {
		return nil, err
	}
	g := s.Graph(id.TaskID)
	plan.Graph = orderOverlaps(plan.Graph, plan.IntentMap)
	plan.Graph.ParentTask = plannedParent(g.Parent, plan.Graph.ParentTask)
	if plan.IntentMap != nil {
		plan.IntentMap.ParentTaskID = g.ID()
	}
	return Events{forGraph(w, plan), OnWork(w, schemas.DutyDone{Round: w.Record.Round})}, nil
}

// forGraph makes an event about a graph that names the agent of one of its duties.
func forGraph(duty *projections.Work, data schemas.Payload) schemas.Event {
	e := OnWork(duty, data)
	e.SubtaskID = ""
	return e
}

// AcceptPlan lets a goal's subtasks start. It launches nothing.
func AcceptPlan(g *projections.Graph) (Events, error) {
	switch {
	case !g.Goal:
		return nil, noPlan(g)
	case !g.Unaccepted:
		return nil, nil
	case g.Unplanned || g.Stopped:
		return nil, graphConflict(g, "accept a plan for")
	default:
		return Events{onGraph(g, schemas.PlanAccepted{})}, nil
	}
}

// RejectPlan has the planner try again with the feedback. With none, it stops
// the graph, whose plan is there again if it is resumed.
func RejectPlan(s *projections.State, g *projections.Graph, feedback string) (Events, error) {
	switch {
	case !g.Goal:
		return nil, noPlan(g)
	case g.Unaccepted && g.Stopped && feedback == "":
		return nil, nil
	case !g.Unaccepted || g.Unplanned || g.Stopped:
		return nil, graphConflict(g, "reject the plan of")
	case feedback == "":
		return StopGraph(s, g, "", "its plan was rejected")
	default:
		return replan(g, schemas.PlanRejected{Feedback: feedback}), nil
	}
}

func replan(g *projections.Graph, rejected schemas.PlanRejected) Events {
	again := openDuty(g, schemas.PlannerID, schemas.DutyOpened{Agent: g.Parent.Planner, Commit: g.BaseCommit, Feedback: rejected.Feedback})
	return Events{onGraph(g, rejected), again}
}

// CheckAccepted refuses to start subtasks of a plan that has not been accepted.
func CheckAccepted(g *projections.Graph) error {
	if g.Unaccepted {
		return graphConflict(g, "start subtasks in")
	}
	return nil
}

func noPlan(g *projections.Graph) error {
	return conflict(g.WorkID(""), schemas.Optional("coordinate-agents run "+g.ID()), "%s was not planned from a goal, so it has no plan to decide on", g.ID())
}

// Verdict is ReviewGraph for the run's own reviewer, whose assignment it ends.
func Verdict(s *projections.State, id schemas.WorkID, assignment uint64, review schemas.TaskGraphReviewed) (Events, error) {
	w, err := StillOpen(s, id, assignment)
	if err != nil {
		return nil, err
	}
	g := s.Graph(id.TaskID)
	review.Reviewer, review.AggregateCommit = w.Record.Implementer, g.Duties[id.SubtaskID].Commit
	events, err := ReviewGraph(s, g, review)
	if err != nil {
		return nil, err
	}
	events[0] = forGraph(w, events[0].Data)
	return append(events, OnWork(w, schemas.DutyDone{Round: w.Record.Round})), nil
}

// ConflictTarget finds what has a conflict to resolve: the named subtask, or else
// the integration, or the first subtask whose dependencies do not merge.
func ConflictTarget(g *projections.Graph, named schemas.SubtaskID) (schemas.SubtaskID, error) {
	subtasks, err := Select(g, named)
	if err != nil {
		return "", err
	}
	if g.Stopped || g.Approved() || g.Held() {
		return "", graphConflict(g, "resolve a conflict in")
	}
	if i := g.CurrentIntegration(); i != nil && i.Conflict != nil && (named == "" || named == i.Conflict.SubtaskID) {
		return schemas.IntegrationID, nil
	}
	for _, subtask := range subtasks {
		if subtask.Conflicted() {
			return subtask.ID.SubtaskID, nil
		}
	}
	return "", conflict(g.WorkID(named), wording.Command(g.Standing().Next), "%s has no conflict to resolve", g.WorkID(named))
}

// Resolve gives an agent the conflict that the caller has found at target.
func Resolve(g *projections.Graph, target schemas.SubtaskID, agent schemas.AgentID, found schemas.Conflict) (Events, error) {
	named := target
	if target.Kind() == schemas.KindIntegrate {
		named = ""
	}
	now, err := ConflictTarget(g, named)
	if err != nil {
		return nil, err
	}
	if now != target || target.Kind() == schemas.KindIntegrate && (g.Integration.Conflict.Commit != found.Commit || g.Integration.Conflict.Onto != found.Onto) {
		return nil, conflict(g.WorkID(""), "the same command again", "the conflict in %s changed meanwhile", g.ID())
	}
	return Events{openDuty(g, schemas.ResolverID, schemas.DutyOpened{Agent: agent, Commit: found.Onto, Conflict: &found, Target: target})}, nil
}

// takeResolution has the integration go on from a resolver's commit, or has the
// subtask that met the conflict start from it.
func takeResolution(g *projections.Graph, commit schemas.Commit) Events {
	duty := g.Duties[schemas.ResolverID]
	if duty.Target.Kind() != schemas.KindIntegrate {
		subtask := g.Subtask(duty.Target)
		if !subtask.Conflicted() {
			return nil
		}
		// No agent had the round that met the conflict, so it is not used up.
		return Events{On(subtask.ID, schemas.WorkResumed{Round: subtask.Record.Round, Merge: commit})}
	}
	sources, fingerprint := g.Sources()
	applied := g.Integration.Applied
	applied.AppliedCommits = append(slices.Clone(applied.AppliedCommits), duty.Conflict.Commit)
	return Events{
		onGraph(g, schemas.IntegrationStarted{SourceFingerprint: fingerprint, SourceRefs: sources, Continued: true}),
		onGraph(g, schemas.IntegrationResolved{Applied: applied, Head: commit}),
	}
}

// haltWholeGraphWork ends whatever works on a graph as a whole, as the graph is stopped.
func haltWholeGraphWork(s *projections.State, g *projections.Graph, reason string) Events {
	var events Events
	if duty := g.RunningDuty(); duty != nil {
		events = halt(s, &duty.Work, schemas.WorkStopped{Reason: reason}, "the graph was stopped")
	}
	if g.Integrating() && g.Integration.Checks.Open() {
		events = append(events, interruptIntegration(g, "the graph was stopped"))
	}
	return events
}

// resumeDuties gives a planner or a reviewer that has halted a new round, if its answer is still wanted.
func resumeDuties(g *projections.Graph) (events Events) {
	for _, kind := range []schemas.Kind{schemas.KindPlan, schemas.KindReview} {
		if duty := g.Duty(kind); duty.Halted() {
			events = append(events, On(duty.ID, schemas.WorkResumed{Round: nextRound(&duty.Work)}))
		}
	}
	return events
}
