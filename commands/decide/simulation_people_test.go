package decide_test

import (
	"fmt"
	"slices"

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

// createGraph begins a graph, from a file or from a goal.
func (w *world) createGraph() {
	id, created := schemas.TaskID(fmt.Sprintf("task-g%d", w.next())), schemas.TaskGraphCreated{BaseCommit: "base", Checkout: "/repo"}
	created.Graph, created.IntentMap = w.newPlan(id)
	if w.chance(40) {
		w.ask(decide.CreateGraph(w.state, created))
		return
	}
	created.Graph, created.IntentMap = schemas.GraphSpec{SchemaVersion: 1, ParentTask: created.Graph.ParentTask, MaxConcurrency: 1, BaseMode: schemas.BaseDependencies}, nil
	asked := w.someTerms()
	w.model.ask(id, asked)
	w.ask(decide.SetGoal(w.state, created, asked, w.time()))
	w.watchDeadline(w.state.Graphs[id])
	w.join(id)
}

func (w *world) someTerms() api.RunInput {
	return api.RunInput{
		Yes: w.chance(40), Review: pick(w, []string{"", "", schemas.ReviewByAgent, schemas.ReviewByHuman}), Reviewer: pick(w, []schemas.AgentID{"", "", "", "bob"}),
		MaxRounds: pick(w, []*int{nil, nil, new(1), new(2)}), MaxTime: pick(w, []schemas.TimeLimit{"", "", "1h", schemas.NoTimeLimit}),
		Remind: pick(w, []*bool{nil, nil, new(true), new(false)}),
	}
}

// command is one thing that a person asks for, whether or not it makes sense now.
func (w *world) command() {
	g := w.openGraph()
	subtask := pickSubtask(w, g)
	some := pick(w, []schemas.SubtaskID{"", subtask})
	switch roll := w.IntN(100); {
	case roll < 18:
		w.taskCommand()
	case roll < 26:
		w.startRun(g, w.someTerms())
	case roll < 32 && subtask != "":
		w.dispatch(true, g.WorkID(subtask))
	case roll < 36 && decide.AdvanceStop(g) == nil:
		w.dispatchAll(true, g, g.Schedule().Eligible)
	case roll < 40:
		w.askTwice(func() (decide.Events, error) { return decide.StopGraph(w.state, g, some, "") })
	case roll < 48:
		w.resume(g, some)
	case roll < 53:
		w.askTwice(func() (decide.Events, error) { return decide.Recover(g, some) })
	case roll < 60:
		w.amend(g)
	case roll < 65:
		w.removeWorktree(g.WorkID(pick(w, append(schemas.DutyIDs(), subtask, subtask))))
	case roll < 70:
		w.integrate(true, g, w.chance(50))
	case roll < 77:
		w.reviewGraph(g, pick(w, schemas.Decision("").Values()), some)
	case roll < 80:
		w.askTwice(func() (decide.Events, error) { return decide.AcceptPlan(g) })
	case roll < 85:
		feedback := pick(w, []string{"", "plan it again"})
		w.askTwice(func() (decide.Events, error) { return decide.RejectPlan(w.state, g, feedback) })
	case roll < 89:
		w.recheck(g.WorkID(some))
	case roll < 93:
		w.resolve(g, some)
	case roll < 95:
		w.authorize(g.ID())
	case roll < 97:
		w.land(g.ID())
	case len(w.state.Graphs) < 3:
		w.createGraph()
	}
}

// pickSubtask returns "" for a goal that has no plan yet.
func pickSubtask(w *world, g *projections.Graph) schemas.SubtaskID {
	return pick(w, g.Spec().Subtasks).ID
}

func (w *world) resume(g *projections.Graph, id schemas.SubtaskID) {
	stopped := g.Stopped
	w.askTwice(func() (decide.Events, error) { return decide.ResumeGraph(g, id) })
	if stopped {
		w.watchDeadline(g)
	}
}

func (w *world) reviewGraph(g *projections.Graph, decision schemas.Decision, about schemas.SubtaskID) {
	review := schemas.TaskGraphReviewed{Decision: decision, Feedback: "mend it"}
	if about != "" {
		review.SubtaskIDs = []schemas.SubtaskID{about}
	}
	if owner := pickSubtask(w, g); owner != "" && decision == schemas.ChangesRequested && w.chance(30) {
		review.Comments = []schemas.RoutedComment{{Path: "file", Line: 1, Body: "this too", SubtaskIDs: []schemas.SubtaskID{owner}}}
	}
	if g.Integration != nil {
		review.AggregateCommit = g.Integration.AggregateCommit
	}
	w.askTwice(func() (decide.Events, error) { return decide.ReviewGraph(w.state, g, review) })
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
		w.askTwice(func() (decide.Events, error) { return decide.Amend(w.state, g, spec, intents) })
	}
}

func (w *world) taskCommand() {
	t := w.state.Tasks[pick(w, w.tasks())]
	switch roll := w.IntN(13); {
	case t == nil || (roll == 0 && len(w.state.Tasks) < 3):
		task := schemas.TaskCreated{Title: "task", Spec: "do it", Implementer: pick(w, agents), Checkout: "/repo", Isolated: w.chance(50)}
		w.ask(decide.CreateTask(w.state, schemas.TaskID(fmt.Sprintf("task-t%d", w.next())), task))
	case roll < 5:
		w.dispatch(true, t.ID)
	case roll == 5:
		w.askTwice(func() (decide.Events, error) { return decide.StopTask(w.state, t, "") })
	case roll == 6:
		w.askTwice(func() (decide.Events, error) { return decide.FailTask(w.state, t, schemas.Errorf("NO", "no")) })
	case roll == 7:
		w.askTwice(func() (decide.Events, error) { return decide.ResumeTask(w.state, t) })
	case roll == 8:
		w.recheck(t.ID)
	case roll == 9:
		w.authorize(t.ID.TaskID)
	case roll == 10:
		w.land(t.ID.TaskID)
	default:
		w.ask(decide.ReviewTask(w.state, t, schemas.TaskReviewed{Decision: pick(w, schemas.Decision("").Values()), Feedback: "mend it"}))
	}
}
