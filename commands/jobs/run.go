package jobs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/schemas/validate"
)

// Run puts the daemon in charge of a graph, and watches until that comes to
// rest. The client may leave at any time, and any client may rejoin.
func Run(c *call.Call, in api.RunInput) (out api.RunResult, err error) {
	if err := cmp.Or(checkRunInput(in), checkExcuses(c, in.Excuse)); err != nil {
		return out, err
	}
	ctx, cancel := c.WatchFor(in.Watch, c.GraphWatch())
	defer cancel()
	var id schemas.TaskID
	events, err := c.Once(func() (events decide.Events, err error) {
		id, events, err = graphToRun(c, in)
		return events, withInitHint(c, err)
	})
	if err != nil {
		return out, err
	}
	id = cmp.Or(id, decide.JobOf(events))
	c.RememberCaller(id)
	_, err = c.Commit(func(s *projections.State) (decide.Events, error) {
		return decide.StartRun(s, s.Graph(id), decide.Terms(s.Graph(id), in, schemas.TimeOf(time.Now())), in.Excuse...), nil
	})
	if err != nil {
		return out, err
	}

	if err := c.Watch(ctx, id, func(s *projections.State) bool { return !s.Graph(id).RunActive() }); err != nil {
		return out, err
	}
	out, err = store.Query(c.Store, func(s *projections.State) (api.RunResult, error) { return runResult(s, s.Graph(id)) })
	switch out.Stop.Code {
	case schemas.StopPlanReady:
		plan, err := planOf(c, id)
		out.Plan = &plan
		return out, err
	case schemas.StopMaxTime:
		_ = c.AwaitEffects(func(e decide.Effect) bool { return e.Work.TaskID == id && e.Kind == decide.CloseSession })
	}
	return out, err
}

// withInitHint names init where an agent is missing from a project that nobody has set up.
func withInitHint(c *call.Call, err error) error {
	if !schemas.HasCode(err, schemas.CodeExecutableNotFound) && !schemas.HasCode(err, schemas.CodeInvalidAgentConfig) {
		return err
	}
	p, configErr := config.ReadProject(c)
	if configErr != nil || p.Distrust != nil || config.EverConfigured(c, p) && p.Workflow != schemas.DefaultProjectConfig().Workflow {
		return err
	}
	missing := *schemas.AsError(err)
	return missing.WithHint("`coordinate-agents init` gives the roles to the agents that you have; otherwise %s", missing.Hint)
}

func checkRunInput(in api.RunInput) error {
	switch {
	case in.Review != "" && in.Review != schemas.ReviewByHuman && in.Review != schemas.ReviewByAgent:
		return call.Invalid("--review must be agent or human, not %s", document.Quote(in.Review))
	case in.MaxRounds != nil && (*in.MaxRounds < 1 || *in.MaxRounds > schemas.RoundsMax):
		return call.Invalid("--max-rounds must be from 1 to %d, not %d", schemas.RoundsMax, *in.MaxRounds)
	case in.Graph != nil && in.TaskID != "":
		return call.Invalid("give either --input, to create a graph, or the ID of one that exists, not both")
	case in.Graph != nil && in.Goal != nil:
		return call.Invalid("give either a goal, for a planner to make the graph, or the graph itself with --input, not both")
	case in.Graph == nil && in.IntentMap != nil:
		return call.Invalid("--intent-map goes with --input").WithHint("to give an existing graph one, use \"coordinate-agents graph amend\"")
	case in.Goal == nil && (in.Planner != "" || in.Implementer != ""):
		return call.Invalid("--planner and --implementer go with a new goal").WithHint("to reassign a subtask: coordinate-agents graph amend ID SUBTASK --implementer AGENT")
	case in.TaskID != "" && !strings.HasPrefix(string(in.TaskID), "task-"):
		return call.Invalid("%s is no graph ID: those start with task-", document.Quote(string(in.TaskID))).
			WithHint("to run a graph from a file: coordinate-agents run --input FILE")
	case strings.Contains(string(in.TaskID), " "):
		return schemas.Errorf(schemas.CodeTaskNotFound, "there is no graph %s; whatever starts with task- is taken for an ID", document.Quote(string(in.TaskID))).
			WithHint("if that is a goal, give it with --goal")
	default:
		return call.CheckTimeLimit(in.MaxTime)
	}
}

// checkExcuses refuses the name of a check that the project lacks, and any from an agent.
func checkExcuses(c *call.Call, names []string) error {
	if len(names) == 0 {
		return nil
	}
	p, err := config.ReadProject(c)
	for _, name := range names {
		if err == nil && !slices.Contains(p.CheckNames(), name) {
			err = call.Invalid("there is no check %s to excuse%s", document.Quote(name), document.DidYouMean(name, p.CheckNames())).
				WithHint("\"coordinate-agents check list\" shows them all")
		}
	}
	return cmp.Or(c.RefuseInSession("excuse a check"), err)
}

// graphToRun creates or finds the graph, once its agents are known to be there.
func graphToRun(c *call.Call, in api.RunInput) (schemas.TaskID, decide.Events, error) {
	reviewers := func(own schemas.AgentID) []schemas.AgentID {
		if in.Review == schemas.ReviewByHuman || in.Review == "" && in.Reviewer == "" {
			return nil
		}
		return []schemas.AgentID{cmp.Or(in.Reviewer, own)}
	}
	if in.Goal != nil {
		events, err := setGoal(c, in)
		return decide.JobOf(events), events, err
	}
	if in.Graph != nil {
		events, err := createGraph(c, api.GraphFiles{Graph: in.Graph, IntentMap: in.IntentMap}, schemas.BaseDependencies,
			func(spec schemas.GraphSpec) error {
				return config.CheckAgentsStart(c, implementersOf(spec), reviewers(spec.ParentTask.Reviewer)...)
			})
		if schemas.HasCode(err, schemas.CodeTaskGraphInvalid) && !validate.MeantAsGraph(*in.Graph) {
			err = schemas.Errorf(schemas.CodeTaskGraphInvalid, "%s is not a task graph; to have a planner work from it, give it with --goal-file", document.Quote(in.Graph.Name)).
				At(schemas.StageGraphValidation).WithNext("coordinate-agents run --goal-file FILE")
		}
		return decide.JobOf(events), events, err
	}
	id, err := findGraph(c, in.TaskID)
	if err == nil && (in.Yes || in.MaxRounds != nil || in.MaxTime != "" || in.Remind != nil || reviewers("") != nil) {
		err = c.RefuseOwnAgents(id, "set the terms of its own run")
	} else if err == nil {
		err = c.RefuseUnattended(id, "run its own graph")
	}
	if err != nil {
		return "", nil, err
	}
	var toStart []schemas.AgentID
	reviewer := store.View(c.Store, func(s *projections.State) schemas.AgentID {
		g := s.Graph(id)
		for _, work := range call.WorkIDs(id, decide.NextStep(s, g).Dispatch) {
			if work.Kind() != schemas.KindReview {
				toStart = append(toStart, s.Work(work).Record.Implementer)
			}
		}
		return cmp.Or(g.Terms().Reviewer, g.Parent.Reviewer)
	})
	return id, nil, config.CheckAgentsStart(c, toStart, reviewers(reviewer)...)
}

func runResult(s *projections.State, g *projections.Graph) (api.RunResult, error) {
	out, rest := api.RunResult{Graph: view.Graph(s, g), Stop: view.Stop(g)}, decide.NextStep(s, g).Rest
	if rest == nil && g.Paused() {
		out.Stop.Code, out.Stop.Reason = schemas.StopPaused, g.Run.Stop.Reason
		return out, call.WithResult(call.StoppedShort(g.ID(), out.Stop))
	}
	if g.RunActive() || rest == nil {
		out.Stop.Code = schemas.StopSubtasksRunning
		return out, call.WithResult(call.StillWorking(s, g.ID(), "the time to watch", "rejoin it: coordinate-agents run "+string(g.ID())))
	}
	out.Stop = wording.Stop(g, *rest)
	switch rest.Code {
	case schemas.StopPlanReady, schemas.StopReadyForReview, schemas.StopApproved:
		return out, nil
	default:
		return out, call.WithResult(call.StoppedShort(g.ID(), out.Stop))
	}
}
