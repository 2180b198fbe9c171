package commands

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// run puts the daemon in charge of a graph, and watches until that comes to
// rest. The client may leave at any time, and any client may rejoin.
func run(c *Call, in api.RunInput) (out api.RunResult, err error) {
	if err := checkRunInput(in); err != nil {
		return out, err
	}
	ctx, cancel, err := c.watchFor(in.Watch, c.graphWatch())
	if err != nil {
		return out, err
	}
	defer cancel()
	var id schemas.TaskID
	events, err := c.once(func() (events decide.Events, err error) {
		id, events, err = c.graphToRun(in)
		return events, err
	})
	if err != nil {
		return out, err
	}
	id = cmp.Or(id, decide.JobOf(events))
	c.rememberCaller(id)
	_, err = c.commit(func(s *projections.State) (decide.Events, error) {
		return decide.StartRun(s, s.Graph(id), decide.Terms(s.Graph(id), in, schemas.TimeOf(time.Now()))), nil
	})

	if err != nil {
		return out, err
	}

	if err := c.watch(ctx, id, func(s *projections.State) bool { return !s.Graph(id).RunActive() }); err != nil {
		return out, err
	}
	out, err = store.Query(c.rt.store, func(s *projections.State) (api.RunResult, error) { return runResult(s, s.Graph(id)) })
	switch out.Stop.Code {
	case schemas.StopPlanReady:
		plan, err := c.plan(id)
		out.Plan = &plan
		return out, err
	case schemas.StopMaxTime:
		_ = c.rt.awaitEffects(func(e decide.Effect) bool { return e.Work.TaskID == id && e.Kind == decide.CloseSession })
	}
	return out, err
}

func checkRunInput(in api.RunInput) error {
	switch {
	case in.Review != "" && in.Review != schemas.ReviewByHuman && in.Review != schemas.ReviewByAgent:
		return invalid("--review must be agent or human, not %s", document.Quote(in.Review))
	case in.MaxRounds != nil && (*in.MaxRounds < 1 || *in.MaxRounds > schemas.RoundsMax):
		return invalid("--max-rounds must be from 1 to %d, not %d", schemas.RoundsMax, *in.MaxRounds)
	case in.Graph != nil && in.TaskID != "":
		return invalid("give either --input, to create a graph, or the ID of one that exists, not both")
	case in.Graph != nil && in.Goal != nil:
		return invalid("give either a goal, for a planner to make the graph, or the graph itself with --input, not both")
	case in.Graph == nil && in.IntentMap != nil:
		return invalid("--intent-map goes with --input").WithHint("to give an existing graph one, use \"coordinate-agents graph amend\"")
	case in.Goal == nil && (in.Planner != "" || in.Implementer != ""):
		return invalid("--planner and --implementer go with a new goal").WithHint("to reassign a subtask: coordinate-agents graph amend ID SUBTASK --implementer AGENT")
	case in.TaskID != "" && !strings.HasPrefix(string(in.TaskID), "task-"):
		return invalid("%s is no graph ID: those start with task-", document.Quote(string(in.TaskID))).
			WithHint("to run a graph from a file: coordinate-agents run --input FILE")
	case strings.Contains(string(in.TaskID), " "):
		return schemas.Errorf(schemas.CodeTaskNotFound, "there is no graph %s; whatever starts with task- is taken for an ID", document.Quote(string(in.TaskID))).
			WithHint("if that is a goal, give it with --goal")
	default:
		return checkTimeLimit(in.MaxTime)
	}
}

// graphToRun creates or finds the graph, once its agents are known to be there.
func (c *Call) graphToRun(in api.RunInput) (schemas.TaskID, decide.Events, error) {
	reviewers := func(own schemas.AgentID) []schemas.AgentID {
		if in.Review == schemas.ReviewByHuman || in.Review == "" && in.Reviewer == "" {
			return nil
		}
		return []schemas.AgentID{cmp.Or(in.Reviewer, own)}
	}
	if in.Goal != nil {
		events, err := c.setGoal(in)
		return decide.JobOf(events), events, err
	}
	if in.Graph != nil {
		events, err := c.createGraph(api.GraphFiles{Graph: in.Graph, IntentMap: in.IntentMap}, schemas.BaseDependencies,
			func(spec schemas.GraphSpec) error {
				return c.checkAgentsStart(implementersOf(spec), reviewers(spec.ParentTask.Reviewer)...)
			})
		return decide.JobOf(events), events, err
	}
	id, err := c.findGraph(in.TaskID)
	if err == nil && (in.Yes || in.MaxRounds != nil || in.MaxTime != "" || in.Remind != nil || reviewers("") != nil) {
		err = c.refuseOwnAgents(id, "set the terms of its own run")
	} else if err == nil {
		err = c.refuseUnattended(id, "run its own graph")
	}
	if err != nil {
		return "", nil, err
	}
	var toStart, duties []schemas.AgentID
	store.View(c.rt.store, func(s *projections.State) bool {
		g := s.Graph(id)
		for _, work := range workIDs(id, decide.NextStep(s, g).Dispatch) {
			if work.SubtaskID != schemas.ReviewerID {
				toStart = append(toStart, s.Work(work).Record.Implementer)
			}
		}
		duties = reviewers(cmp.Or(g.Terms().Reviewer, g.Parent.Reviewer))
		return true
	})
	return id, nil, c.checkAgentsStart(toStart, duties...)
}

// checkAgentsStart refuses implementers that cannot be started, and agents that cannot take a duty.
func (c *Call) checkAgentsStart(implementers []schemas.AgentID, duties ...schemas.AgentID) error {
	if len(implementers)+len(duties) == 0 {
		return nil
	}
	p, projectErr := c.trustedProject()
	user, err := c.readUser()
	if err := cmp.Or(projectErr, err); err != nil {
		return err
	}
	find := c.launcherFinder(p, user)
	for i, id := range slices.Concat(duties, implementers) {
		if _, registered := p.Agent(id); registered && i >= len(duties) && store.View(c.rt.store, func(s *projections.State) bool { return s.Offered(id) }) {
			continue
		}
		l, err := find(id)
		if err == nil && i < len(duties) {
			err = l.checkTakesDuties()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func runResult(s *projections.State, g *projections.Graph) (api.RunResult, error) {
	out, rest := api.RunResult{Graph: view.Graph(s, g), Stop: view.Stop(g)}, decide.NextStep(s, g).Rest
	if rest == nil && g.Paused() {
		out.Stop.Code, out.Stop.Reason = schemas.StopPaused, g.Run.Stop.Reason
		return out, withResult{stoppedShort(g.ID(), out.Stop)}
	}
	if g.RunActive() || rest == nil {
		out.Stop.Code = schemas.StopSubtasksRunning
		return out, withResult{stillWorking(s, g.ID(), "the time to watch", "rejoin it: coordinate-agents run "+string(g.ID()))}
	}
	out.Stop = wording.Stop(g, *rest)
	switch rest.Code {
	case schemas.StopPlanReady, schemas.StopReadyForReview, schemas.StopApproved:
		return out, nil
	default:
		return out, withResult{stoppedShort(g.ID(), out.Stop)}
	}
}

func stoppedShort(id schemas.TaskID, stop schemas.Stop) error {
	goal := "review"
	if stop.Code == schemas.StopMaxRounds || stop.Code == schemas.StopReviewFailed || stop.Code == schemas.StopMaxTime {
		goal = "approval"
	}
	return schemas.Errorf(schemas.Code(stop.Code), "%s stopped short of %s: %s", id, goal, stop.Reason).WithNext("%s", stop.Next).About(schemas.WorkID{TaskID: id})
}
