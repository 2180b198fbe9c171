package decide_test

import (
	"fmt"
	"slices"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/validate"
)

var (
	agents  = []schemas.AgentID{"ann", "bob", "ann", "bob", onBus}
	folders = []string{"api", "api/v1", "docs", "web", "web/ui"}
)

func (w *world) newSubtask(earlier []schemas.SubtaskSpec) (schemas.SubtaskSpec, schemas.SubtaskIntent) {
	subtask := schemas.SubtaskSpec{ID: schemas.SubtaskID(fmt.Sprintf("%c%d", 'a'+w.IntN(26), w.next())), Implementer: pick(w, agents), Spec: "do it"}
	for _, other := range earlier {
		if w.chance(30) {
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

func (w *world) createGraph() {
	id := schemas.TaskID(fmt.Sprintf("task-g%d", w.next()))
	spec := schemas.GraphSpec{
		SchemaVersion: 1, ParentTask: schemas.ParentTask{ID: id, Title: "goal", Planner: "ann", Reviewer: "ann"},
		MaxConcurrency: 1 + w.IntN(3), BaseMode: pick(w, schemas.BaseMode("").Values()),
	}
	intents := &schemas.IntentMap{SchemaVersion: 1, ParentTaskID: id, ScopePolicy: pick(w, schemas.ScopePolicy("").Values())}
	for range 1 + w.IntN(5) {
		subtask, intent := w.newSubtask(spec.Subtasks)
		spec.Subtasks, intents.Subtasks = append(spec.Subtasks, subtask), append(intents.Subtasks, intent)
	}
	if w.chance(40) {
		intents = nil
	}
	spec, intents, err := validated(spec, intents)
	require(err == nil, "%v", err)
	w.ask(decide.CreateGraph(w.state, schemas.TaskGraphCreated{Graph: spec, IntentMap: intents, BaseCommit: "base", Checkout: "/repo"}))
}

// command is one thing that a person asks for, whether or not it makes sense now.
func (w *world) command() {
	g := w.state.Graphs[pick(w, w.graphs())]
	subtask := pick(w, g.Subtasks).ID
	some := pick(w, []schemas.SubtaskID{"", subtask.SubtaskID})
	switch roll := w.IntN(100); {
	case roll < 25:
		w.taskCommand()
	case roll < 45:
		w.follow(g.Standing(g.Schedule()).Next)
	case roll < 55:
		w.dispatch(true, subtask)
	case roll < 60 && decide.AdvanceStop(g) == nil:
		w.dispatchAll(true, g, g.Schedule().Eligible)
	case roll < 65:
		w.askTwice(func() (decide.Events, error) { return decide.StopGraph(w.state, g, some, "") })
	case roll < 72:
		w.askTwice(func() (decide.Events, error) { return decide.ResumeGraph(g, some) })
	case roll < 76:
		w.askTwice(func() (decide.Events, error) { return decide.Recover(g, some) })
	case roll < 83:
		w.amend(g)
	case roll < 88:
		w.removeWorktree(subtask)
	case roll < 91:
		w.integrate(g)
	case roll < 97:
		w.reviewGraph(g, pick(w, schemas.Decision("").Values()), some)
	case len(w.state.Graphs) < 3:
		w.createGraph()
	}
}

func (w *world) reviewGraph(g *projections.Graph, decision schemas.Decision, about schemas.SubtaskID) {
	review := schemas.TaskGraphReviewed{Decision: decision, Feedback: "mend it"}
	if about != "" {
		review.SubtaskIDs = []schemas.SubtaskID{about}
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
	switch i := w.IntN(len(spec.Subtasks)); w.IntN(6) {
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
	switch roll := w.IntN(10); {
	case t == nil || (roll == 0 && len(w.state.Tasks) < 3):
		task := schemas.TaskCreated{Title: "task", Spec: "do it", Implementer: pick(w, agents), Checkout: "/repo", Isolated: w.chance(30)}
		w.ask(decide.CreateTask(w.state, schemas.TaskID(fmt.Sprintf("task-t%d", w.next())), task))
	case roll < 5:
		w.dispatch(true, t.ID)
	case roll == 5:
		w.askTwice(func() (decide.Events, error) { return decide.StopTask(w.state, t, "") })
	case roll == 6:
		w.askTwice(func() (decide.Events, error) { return decide.FailTask(w.state, t, schemas.Errorf("NO", "no")) })
	case roll == 7:
		w.askTwice(func() (decide.Events, error) { return decide.ResumeTask(w.state, t) })
	default:
		w.ask(decide.ReviewTask(w.state, t, schemas.TaskReviewed{Decision: pick(w, schemas.Decision("").Values()), Feedback: "mend it"}))
	}
}

// follow does what a record's next command says.
func (w *world) follow(next schemas.Optional) {
	words := strings.Fields(string(next))
	at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "task-") })
	if at < 0 {
		return
	}
	g, t := w.state.Graphs[schemas.TaskID(words[at])], w.state.Tasks[schemas.TaskID(words[at])]
	switch verb := strings.Join(words[1:at], " "); verb {
	case "run":
		w.commit(true, decide.StartRun(w.state, g, decide.Terms(g, schemas.RunInput{}, "")))
	case "graph resume":
		w.ask(decide.ResumeGraph(g, ""))
	case "graph integrate":
		w.integrate(g)
	case "graph review":
		w.reviewGraph(g, schemas.ReviewApproved, "")
	case "task dispatch":
		w.dispatch(true, t.ID)
	case "task resume":
		w.ask(decide.ResumeTask(w.state, t))
	case "task review":
		w.ask(decide.ReviewTask(w.state, t, schemas.TaskReviewed{Decision: schemas.ReviewApproved}))
	default:
		require(strings.HasSuffix(verb, " wait"), "unknown next command %q", next)
	}
}

// finishEverything shows that there is no dead end: from any state, agents that
// do their work and a person who only follows the next command reach approval.
func (w *world) finishEverything() {
	w.calm = true
	for range 200 {
		open := false
		for _, id := range w.graphs() {
			g := w.state.Graphs[id]
			open = open || !g.Approved()
			w.follow(g.Standing(g.Schedule()).Next)
			w.takeStep(g)
		}
		for _, id := range w.tasks() {
			open = open || !w.state.Tasks[id].Approved
			w.follow(w.state.NextForTask(w.state.Tasks[id]))
		}
		if !open {
			return
		}
		for len(w.effects) > 0 {
			w.finishEffect()
		}
		for _, id := range slices.Clone(w.state.LiveSessions) {
			w.act(id)
		}
		w.drainInbox()
	}
	require(false, "following the next commands does not end in approval")
}
