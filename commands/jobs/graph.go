package jobs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/dispatch"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/validate"
)

// readGraph parses and checks a graph with its intent map.
func readGraph(p config.Project, files api.GraphFiles, mode schemas.BaseMode) (spec schemas.GraphSpec, intents *schemas.IntentMap, err error) {
	if files.Graph == nil {
		return spec, nil, call.Invalid("a graph is needed").WithHint("name its file with --input")
	}
	spec, err = validate.Graph(*files.Graph, p.AgentIDs())
	if err == nil {
		err = validate.CheckNames(spec, p.CheckNames())
	}
	if err != nil {
		return spec, nil, err
	}
	spec.BaseMode = cmp.Or(spec.BaseMode, mode)
	if files.IntentMap == nil {
		return spec, nil, nil
	}
	intentMap, err := validate.IntentMap(*files.IntentMap, spec)
	return spec, &intentMap, err
}

// redactTitles masks secrets in a graph's titles. Specs stay exact.
func redactTitles(c *call.Call, spec *schemas.GraphSpec) {
	spec.ParentTask.Title = c.Redact(spec.ParentTask.Title)
	for i := range spec.Subtasks {
		spec.Subtasks[i].Title = c.Redact(spec.Subtasks[i].Title)
	}
}

// GraphValidate checks a graph's files, and records nothing.
func GraphValidate(c *call.Call, in api.GraphFiles) (out api.GraphValidateResult, err error) {
	p, err := config.ReadProject(c)
	if err != nil {
		return out, err
	}
	spec, intents, err := readGraph(p, in, "")
	out.Validation = api.Validation{Valid: true, ParentTaskID: spec.ParentTask.ID, SubtaskCount: len(spec.Subtasks), Graph: spec, IntentMap: intents}
	return out, err
}

// GraphCreate records a graph at HEAD, and starts nothing.
func GraphCreate(c *call.Call, in api.GraphFiles) (out api.GraphResult, err error) {
	accept := func(schemas.GraphSpec) error { return nil }
	events, err := c.Once(func() (decide.Events, error) { return createGraph(c, in, schemas.BaseGraph, accept) })
	if err != nil {
		return out, err
	}
	return graphRecord(c, decide.JobOf(events)), nil
}

// graphBase is the commit that a new graph starts from. An old Git is refused here,
// since it would otherwise fail at the first merge, after agents have done their work.
func graphBase(c *call.Call) (schemas.Commit, error) {
	if _, err := c.Git().Version(c.Life); err != nil {
		return "", err
	}
	return c.Git().Checkout(c.Root).Head(c.Life)
}

// createGraph validates a graph and records it at HEAD. check may refuse it first.
func createGraph(c *call.Call, files api.GraphFiles, mode schemas.BaseMode, check func(schemas.GraphSpec) error) (decide.Events, error) {
	p, err := config.ReadProject(c)
	if err != nil {
		return nil, err
	}
	created := schemas.TaskGraphCreated{Checkout: c.Root}
	if created.Graph, created.IntentMap, err = readGraph(p, files, mode); err != nil {
		return nil, err
	}
	id := created.Graph.ParentTask.ID
	if err := store.View(c.Store, func(s *projections.State) error { return decide.CheckNewID(s, id) }); err != nil {
		return nil, err
	}
	if created.BaseCommit, err = graphBase(c); err != nil {
		return nil, err
	}
	if err := checkBranchesFree(c, id); err != nil {
		return nil, err
	}
	if err := check(created.Graph); err != nil {
		return nil, err
	}
	if err := config.KeepProject(c, p); err != nil {
		return nil, err
	}
	redactTitles(c, &created.Graph)
	return c.Commit(func(s *projections.State) (decide.Events, error) { return decide.CreateGraph(s, created) })
}

// checkBranchesFree refuses an ID whose branches Git could not make.
func checkBranchesFree(c *call.Call, id schemas.TaskID) error {
	top, own := strings.TrimSuffix(repo.BranchPrefix, "/"), call.BranchOf(schemas.WorkID{TaskID: id})
	tips, err := c.Git().Branches(c.Life, top)
	for _, branch := range slices.Sorted(maps.Keys(tips)) {
		if branch == top || branch == own || strings.HasPrefix(branch, own+"/") {
			return schemas.Errorf(schemas.CodeWorktreeConflict, "the branch %s exists, and is in the way of the branches of %s", branch, id).
				WithHint("rename that branch with \"git branch -m\", or choose another ID")
		}
	}
	return err
}

// planOf explains a graph's next wave.
func planOf(c *call.Call, id schemas.TaskID) (api.Plan, error) {
	out, err := GraphPlan(c, api.ViewInput{TaskRef: api.TaskRef{TaskID: id}})
	return out.Plan, err
}

// GraphPlan explains a graph's next wave, and says which of its agents could not be started.
func GraphPlan(c *call.Call, in api.ViewInput) (out api.GraphPlanResult, err error) {
	spec, err := queryGraph(c, in.TaskID, in.Moment, func(_ *projections.State, g *projections.Graph) (schemas.GraphSpec, error) { return g.Spec(), nil })
	if err != nil {
		return out, err
	}
	p, user, err := config.ReadAt(c, in.Moment)
	if err != nil {
		return out, err
	}
	agents := map[schemas.AgentID]view.AgentCheck{}
	for _, subtask := range spec.Subtasks {
		if _, checked := agents[subtask.Implementer]; !checked {
			agents[subtask.Implementer] = checkImplementer(c, p, user, subtask.Implementer, in.Moment)
		}
	}
	proposed := false
	out, err = call.QueryAt(c, in.Moment, func(s *projections.State) (api.GraphPlanResult, error) {
		g := s.Graph(spec.ParentTask.ID)
		proposed = g.Standing().Code == schemas.StopPlanReady
		return api.GraphPlanResult{GraphID: g.ID(), ParentTaskID: g.ID(), Plan: view.Plan(s, g, agents), PlanID: g.WaitingPlan()}, nil
	})
	if proposed && in.At == nil && !c.IsReader() {
		out.Plan.Preflight.Risks = append(out.Plan.Preflight.Risks, unseenChanges(c, spec.ParentTask.ID)...)
	}
	return out, err
}

// unseenChanges tells whoever accepts a plan of the edits that it was made without.
func unseenChanges(c *call.Call, id schemas.TaskID) []api.Risk {
	status, err := c.Git().Checkout(c.CheckoutOf(id)).Status(c.Ctx)
	if err != nil || status.Entries == nil {
		return nil
	}
	paths := git.Paths(status.Entries, nil)
	return []api.Risk{{Code: "UNCOMMITTED_CHANGES", Severity: api.SeverityWarning, Message: "The agents start from a commit, and do not see your uncommitted changes in " + wording.List(paths) + "."}}
}

// checkImplementer says why an agent could not be started. What was installed in
// the past is not known, and a page that is looked at runs no external adapter.
func checkImplementer(c *call.Call, p config.Project, user schemas.UserConfig, id schemas.AgentID, at api.Moment) view.AgentCheck {
	agent, err := adapters.Resolve(p.ProjectConfig, user, id)
	_, registration, _ := adapters.Lookup(user, agent.Adapter) // FindLauncher reports its fault
	elsewhere := c.IsReader() || store.View(c.Store, func(s *projections.State) bool { return s.Offered(id) })
	if at.At == nil && !elsewhere && (registration == nil || c.Actor.Door != schemas.DoorWeb) {
		_, err = config.FindLauncher(c, p, user, id)
	}
	return view.AgentCheck{Agent: adapters.Planned(p.ProjectConfig, user, id), Fault: schemas.AsError(cmp.Or(p.Distrust, err))}
}

// GraphDispatch hands one subtask to its agent, and watches it.
func GraphDispatch(c *call.Call, in api.GraphDispatchInput) (out api.GraphDispatchResult, err error) {
	find := func() (schemas.TaskID, error) {
		return queryGraph(c, in.TaskID, api.Moment{}, func(_ *projections.State, g *projections.Graph) (schemas.TaskID, error) {
			_, err := decide.FindSubtask(g, in.SubtaskID)
			return g.ID(), err
		})
	}
	id, _, err := dispatch.OneAndWatch(c, find, decide.Order{Work: schemas.WorkID{SubtaskID: in.SubtaskID}, Spec: in.Spec}, in.Watch, c.GraphWatch())
	if err != nil {
		return out, err
	}
	out.GraphResult = graphRecord(c, id)
	out.Subtask = subtaskOf(out.Graph, in.SubtaskID)
	return out, nil
}

func subtaskOf(graph api.Graph, id schemas.SubtaskID) api.Subtask {
	if i := slices.IndexFunc(graph.Subtasks, func(s api.Subtask) bool { return s.ID == id }); i >= 0 {
		return graph.Subtasks[i]
	}
	return api.Subtask{ID: id, SubtaskID: id, ParentTaskID: graph.ID, State: schemas.SubtaskStopped, Status: schemas.SubtaskStopped, Reason: "dropped"}
}
