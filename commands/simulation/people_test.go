package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/validate"
)

var (
	agents  = []schemas.AgentID{"ann", "bob", "ann", "bob", onBus}
	folders = []string{"api", "api/v1", "docs", "web", "web/ui"}
)

func (w *world) newSubtask(earlier []schemas.SubtaskSpec) (schemas.SubtaskSpec, schemas.SubtaskIntent) {
	subtask := schemas.SubtaskSpec{ID: schemas.SubtaskID(fmt.Sprintf("%c%d", 'a'+w.IntN(26), w.next())), Implementer: pick(w, agents), Spec: "do it"}
	if w.chance(15) {
		subtask.Checks = pick(w, [][]string{{}, {"build"}})
	}
	if w.chance(8) {
		subtask.Fixes = []string{"build"}
	}
	for _, other := range earlier {
		if w.chance(45) {
			subtask.DependsOn = append(subtask.DependsOn, other.ID)
		}
	}
	return subtask, schemas.SubtaskIntent{ID: subtask.ID, WriteIntent: []string{pick(w, folders)}}
}

func validated(spec schemas.GraphSpec, intents *schemas.IntentMap) (schemas.GraphSpec, *schemas.IntentMap, error) {
	spec, err := validate.GraphSpec(spec, agents)
	if err != nil || intents == nil {
		return spec, nil, err
	}
	checked, err := validate.IntentMapValue(*intents, spec)
	return spec, &checked, err
}

func (w *world) newPlan(id schemas.TaskID) (schemas.GraphSpec, *schemas.IntentMap) {
	spec := schemas.GraphSpec{
		SchemaVersion: 1, ParentTask: schemas.ParentTask{ID: id, Title: "goal", Planner: "ann", Reviewer: "ann"},
		MaxConcurrency: 1 + w.IntN(3), BaseMode: pick(w, schemas.BaseMode("").Values()),
	}
	intents := &schemas.IntentMap{SchemaVersion: 1, ParentTaskID: id, ScopePolicy: pick(w, schemas.ScopePolicy("").Values())}
	for range 1 + w.IntN(4) {
		subtask, intent := w.newSubtask(spec.Subtasks)
		spec.Subtasks, intents.Subtasks = append(spec.Subtasks, subtask), append(intents.Subtasks, intent)
	}
	if w.chance(40) {
		intents = nil
	}
	spec, intents, err := validated(spec, intents)
	require(err == nil, "%v", err)
	return spec, intents
}

// refused reports whether there is an error, which has to name a way on.
func (w *world) refused(err error) bool {
	if err == nil {
		return false
	}
	refusal := schemas.AsError(err)
	require(refusal.Hint != "" && !strings.HasSuffix(refusal.Hint, " ") && refusal.Code != schemas.CodeRuntimeError, "a refusal with no way on: %v", err)
	require(!strings.HasPrefix(refusal.Hint, "approved work is final") || w.model.approved[refusal.TaskID] != "", "unapproved work is called final: %v", err)
	return true
}

// ask is a person's command. It may be refused, and then appends nothing.
func (w *world) ask(events decide.Events, err error) decide.Events {
	if w.refused(err) {
		return nil
	}
	return w.commit(true, events, nil)
}

// askTwice is ask for a command that changes nothing when it is repeated.
func (w *world) askTwice(command func() (decide.Events, error)) {
	w.ask(command())
	again, err := command()
	require(err != nil || again == nil, "a repeat changed something: %+v", again)
}

func (w *world) addCheck() {
	names := []string{"build", "test", "lint"}
	if n := len(w.config.Checks); n < len(names) {
		w.config.Checks = append(slices.Clone(w.config.Checks), schemas.Check{Name: names[n], Command: names[n : n+1]})
		w.ask(decide.Events{decide.Note(schemas.ConfigChanged{Config: w.config})}, nil)
	}
}

// createGraph begins a graph, from a file or from a goal.
func (w *world) createGraph() {
	id, created := schemas.TaskID(fmt.Sprintf("task-g%d", w.next())), schemas.TaskGraphCreated{BaseCommit: "base", Checkout: "/repo"}
	created.Graph, created.IntentMap = w.newPlan(id)
	w.graphs = append(w.graphs, id)
	if w.chance(40) {
		w.ask(decide.CreateGraph(w.state, created))
		return
	}
	created.Graph, created.IntentMap = schemas.GraphSpec{SchemaVersion: 1, ParentTask: created.Graph.ParentTask, MaxConcurrency: 1, BaseMode: schemas.BaseDependencies}, nil
	asked := w.someTerms()
	w.model.ask(id, asked)
	w.ask(decide.SetGoal(w.state, created, asked, w.time()))
	w.join(id)
}

func (w *world) someTerms() api.RunInput {
	return api.RunInput{
		Yes: w.chance(40), Review: pick(w, []string{"", "", schemas.ReviewByAgent, schemas.ReviewByHuman}), Reviewer: pick(w, []schemas.AgentID{"", "", "", "bob"}),
		MaxRounds: pick(w, []*int{nil, nil, new(1), new(2)}), MaxTime: pick(w, []schemas.TimeLimit{"", "", "1h", schemas.NoTimeLimit}),
		Remind: pick(w, []*bool{nil, nil, new(true), new(false)}), Excuse: pick(w, [][]string{nil, nil, nil, nil, {"build"}}),
	}
}

// command is one thing that a person asks for, whether or not it makes sense now.
func (w *world) command() {
	id := decide.LatestUnapprovedGraph(w.state)
	if w.chance(20) {
		id = pick(w, w.graphs)
	}
	g := func() *projections.Graph { return w.state.Graph(id) }
	subtask := w.pickSubtask(id)
	some := pick(w, []schemas.SubtaskID{"", subtask})
	switch roll := w.IntN(100); {
	case roll < 18:
		w.taskCommand()
	case roll < 26:
		w.startRun(id, w.someTerms())
	case roll < 32 && subtask != "":
		w.spawn(func() { w.dispatch(true, id, subtask) })
	case roll < 36 && decide.AdvanceStop(g()) == nil:
		w.spawn(func() { w.dispatch(true, id, g().Schedule().Eligible...) })
	case roll < 40:
		w.askTwice(func() (decide.Events, error) { return decide.StopGraph(w.state, g(), some, "") })
	case roll < 48:
		w.askTwice(func() (decide.Events, error) { return decide.ResumeGraph(g(), some) })
	case roll < 53:
		w.askTwice(func() (decide.Events, error) { return decide.Recover(g(), some) })
	case roll < 60:
		w.amend(g())
	case roll < 64:
		w.removeWorktree(g().WorkID(pick(w, append(schemas.DutyIDs(), schemas.IntegrationID, subtask, subtask))))
	case roll < 65:
		w.ask(decide.DropSavedWork(w.state, []string{"saved"}), nil)
	case roll < 70:
		w.askToIntegrate(id, w.chance(50))
	case roll < 77:
		w.reviewGraph(id, pick(w, schemas.Decision("").Values()), some)
	case roll < 80:
		w.askTwice(func() (decide.Events, error) { return decide.AcceptPlan(g()) })
	case roll < 85:
		feedback := pick(w, []string{"", "plan it again"})
		w.askTwice(func() (decide.Events, error) { return decide.RejectPlan(w.state, g(), feedback) })
	case roll < 89:
		w.recheck(g().WorkID(some))
	case roll < 93:
		w.resolve(id, some)
	case roll < 95:
		w.authorize(id)
	case roll < 97:
		w.askToLand(id)
	case len(w.graphs) < 3:
		w.createGraph()
	}
}

// pickSubtask returns "" for a goal that has no plan yet.
func (w *world) pickSubtask(id schemas.TaskID) schemas.SubtaskID {
	return cmp.Or(pick(w, w.state.Graph(id).Subtasks), &projections.Subtask{}).ID.SubtaskID
}

func (w *world) startRun(id schemas.TaskID, asked api.RunInput) {
	start := func() decide.Events {
		return decide.StartRun(w.state, w.state.Graph(id), decide.Terms(w.state.Graph(id), asked, w.time()), asked.Excuse...)
	}
	w.join(id)
	if w.ask(start(), nil) != nil {
		w.model.ask(id, asked)
	}
	require(start() == nil, "asking for the same terms again changed them")
}

func (w *world) removeWorktree(id schemas.WorkID) {
	w.ask(decide.RequestRemoval(w.state, id, "saved", decide.Removal{}), nil)
}

func (w *world) recheck(id schemas.WorkID) {
	w.join(id.TaskID)
	w.ask(decide.Recheck(w.state, id, w.config.Checks))
}

func (w *world) askToIntegrate(id schemas.TaskID, continued bool) {
	w.join(id)
	if !w.state.Checks(schemas.WorkID{TaskID: id, SubtaskID: schemas.IntegrationID}).Open() {
		w.spawn(func() { w.beginIntegration(true, id, continued) })
	}
}

// resolve gives a conflict to an agent. Anything may happen while Git finds it, and before the agent starts.
func (w *world) resolve(id schemas.TaskID, named schemas.SubtaskID) {
	target, err := decide.ConflictTarget(w.state.Graph(id), named)
	if w.refused(err) {
		return
	}
	found := w.newConflict(id)
	if target == schemas.IntegrationID {
		found = *w.state.Graph(id).Integration.Conflict
	}
	w.join(id)
	w.spawn(func() {
		w.pause()
		if w.ask(decide.Resolve(w.state.Graph(id), target, pick(w, agents[:2]), found)) != nil {
			w.dispatch(true, id, schemas.ResolverID)
		}
	})
}

func (w *world) reviewGraph(id schemas.TaskID, decision schemas.Decision, about schemas.SubtaskID) {
	review := schemas.TaskGraphReviewed{Decision: decision, Feedback: "mend it"}
	if about != "" {
		review.SubtaskIDs = []schemas.SubtaskID{about}
	}
	if owner := w.pickSubtask(id); owner != "" && decision == schemas.ChangesRequested && w.chance(30) {
		review.Comments = []schemas.RoutedComment{{Path: "file", Line: 1, Body: "this too", SubtaskIDs: []schemas.SubtaskID{owner}}}
	}
	review.AggregateCommit = cmp.Or(w.state.Graph(id).Integration, &schemas.Integration{}).AggregateCommit
	w.askTwice(func() (decide.Events, error) { return decide.ReviewGraph(w.state, w.state.Graph(id), review) })
}

func (w *world) authorize(id schemas.TaskID) {
	w.askTwice(func() (decide.Events, error) { return decide.AuthorizeRelease(w.state, id, "") })
}

// askToLand begins a landing, which the person at times calls off.
func (w *world) askToLand(id schemas.TaskID) {
	approval, err := decide.FindAuthorized(w.state, id)
	if w.refused(err) {
		return
	}
	if w.mishap(40) {
		w.tip = w.newCommit("own")
	}
	if w.mishap(5) {
		w.landed[approval.Commit] = true // merged by hand
	}
	landing := schemas.Landing{Branch: "main", From: w.tip, To: approval.Commit}
	if w.landed[approval.Commit] {
		landing.To = w.tip
	} else if w.tip != approval.Base {
		landing.To, landing.Merged = w.newCommit("merge"), true
		w.model.merges[landing.To] = approval.Commit
	}
	w.join(id)
	if w.ask(decide.StartLanding(w.state, id, landing, w.config.Checks)) != nil && w.mishap(10) {
		w.spawn(func() {
			w.await(nil)
			release := w.hold(decide.LandingQueue)
			w.record(decide.EndLanding(w.state, id, failure(schemas.CodeRuntimeError).At(schemas.StageInterrupted))...)
			release()
		})
	}
}

func (w *world) amend(g *projections.Graph) {
	spec, intents := g.Spec(), &schemas.IntentMap{}
	if g.IntentMap != nil {
		*intents = *g.IntentMap
		intents.Subtasks = slices.Clone(intents.Subtasks)
	}
	change := w.IntN(6)
	if spec.Subtasks == nil {
		change = 0
	}
	i := w.IntN(max(1, len(spec.Subtasks)))
	switch change {
	case 0:
		subtask, intent := w.newSubtask(spec.Subtasks)
		spec.Subtasks, intents.Subtasks = append(spec.Subtasks, subtask), append(intents.Subtasks, intent)
	case 1:
		intents.Subtasks = slices.DeleteFunc(intents.Subtasks, func(e schemas.SubtaskIntent) bool { return e.ID == spec.Subtasks[i].ID })
		spec.Subtasks = slices.Delete(spec.Subtasks, i, i+1)
	case 2:
		spec.Subtasks[i].Spec += "!"
	case 3:
		spec.Subtasks[i].Implementer = pick(w, agents)
	case 4:
		spec.Subtasks[i].DependsOn = []schemas.SubtaskID{pick(w, spec.Subtasks).ID}
	default:
		spec.MaxConcurrency = 1 + w.IntN(3)
	}
	if g.IntentMap == nil {
		intents = nil
	}
	if spec, intents, err := validated(spec, intents); err == nil {
		w.askTwice(func() (decide.Events, error) { return decide.Amend(w.state, w.state.Graph(g.ID()), spec, intents) })
	}
}

func (w *world) taskCommand() {
	id := pick(w, w.tasks)
	t := func() *projections.Task { return w.state.Task(id) }
	switch roll := w.IntN(14); {
	case id == "" || roll == 0 && len(w.tasks) < 3:
		id = schemas.TaskID(fmt.Sprintf("task-t%d", w.next()))
		w.tasks = append(w.tasks, id)
		w.ask(decide.CreateTask(w.state, id, schemas.TaskCreated{Title: "task", Spec: "do it", Implementer: pick(w, agents), Checkout: "/repo", Isolated: w.chance(50)}))
	case roll < 5:
		w.spawn(func() { w.dispatch(true, id, "") })
	case roll == 5:
		w.askTwice(func() (decide.Events, error) { return decide.StopTask(w.state, t(), "") })
	case roll == 6:
		w.askTwice(func() (decide.Events, error) { return decide.FailTask(w.state, t(), schemas.Errorf("NO", "no")) })
	case roll == 7:
		w.askTwice(func() (decide.Events, error) { return decide.ResumeTask(w.state, t()) })
	case roll == 8:
		w.recheck(t().ID)
	case roll == 9:
		w.authorize(id)
	case roll == 10:
		w.askToLand(id)
	case roll == 11:
		w.removeWorktree(t().ID)
	default:
		w.ask(decide.ReviewTask(w.state, t(), schemas.TaskReviewed{Decision: pick(w, schemas.Decision("").Values()), Feedback: "mend it"}))
	}
}
