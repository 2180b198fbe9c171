package decide_test

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// This file shows that there is always a way on, and that the views name it.

func (w *world) checkRefusal(err error) {
	refusal := schemas.AsError(err)
	require(refusal.Hint != "" && !strings.HasSuffix(refusal.Hint, " ") && refusal.Code != schemas.CodeRuntimeError, "a refusal with no way on: %v", err)
	require(!strings.HasPrefix(refusal.Hint, "approved work is final") || w.model.approved[refusal.TaskID] != "", "unapproved work is called final: %v", err)
}

// checkViews derives all that is shown of a task or graph.
func (w *world) checkViews(id schemas.TaskID) {
	s := w.state
	if !s.Exists(id) {
		return
	}
	for _, item := range slices.Concat(s.Progress(id).Attention, s.Attention(1)) {
		require(item.Next != "" && item.Message != "", "this asks for attention, and names no way on: %+v", item)
	}
	for work := range s.AllWork() {
		if work.ID.TaskID == id {
			require(s.Brief(work).Round == work.Record.Round, "the brief of %s is for another round", work.ID)
		}
	}
	if t := s.Tasks[id]; t != nil {
		require((s.TaskView(t).Next == "") == t.Approved, "%s is %s, and has next %q", id, s.Status(t), s.NextForTask(t))
		return
	}
	g := s.Graphs[id]
	w.checkSpans(g)
	view := s.GraphAsTask(g).Graph
	require(view.Reason != "" && (view.Next == "") == g.Approved(), "%s is %s (%s), and has next %q", id, view.State, view.Reason, view.Next)
	if rest := decide.NextStep(s, g).Rest; rest != nil {
		require(rest.Code != "" && rest.Reason != "" && (rest.Next == "") == g.Approved(), "a run of %s would rest with no account: %+v", id, rest)
	}
}

// checkRestIsSeen requires that a run which has ended asks for attention, unless a person's own word ended it.
func (w *world) checkRestIsSeen(g *projections.Graph) {
	code := g.Run.Stop.Code
	own := code == schemas.StopGraphStopped || code == schemas.StopSubtaskStopped || g.Review != nil && g.Review.Reviewer == ""
	require(own || g.Release != nil || len(w.state.AttentionOf(g.ID())) > 0, "the run of %s ended with %s, and nobody is told", g.ID(), code)
}

// checkRunsMove requires that whatever is waited for is under way.
func (w *world) checkRunsMove() {
	for _, id := range w.graphs() {
		g := w.state.Graphs[id]
		waits := g.RunActive() && decide.NextStep(w.state, g).Waits() || !g.RunActive() && !g.AtRest()
		require(!waits || w.underWay(id), "%s waits with nothing under way: %s", id, g.Standing(g.Schedule()).Reason)
	}
	for _, id := range w.tasks() {
		require(w.state.Tasks[id].Phase != projections.Running || w.underWay(id), "%s waits with nothing under way", id)
	}
	require(len(w.jobs) == 0 || slices.ContainsFunc(w.jobs, func(j job) bool { return !j.waits() }), "every job waits for another")
}

func (w *world) underWay(id schemas.TaskID) bool {
	for work := range w.state.AllWork() {
		if work.ID.TaskID == id && work.Assignment != nil {
			return true
		}
	}
	return w.effects[schemas.WorkID{TaskID: id, SubtaskID: schemas.IntegrationID}] != nil ||
		slices.ContainsFunc(w.jobs, func(j job) bool { return j.about.TaskID == id })
}

// nextFor is the command that the records name for a task or graph, or "" once it is released.
func (w *world) nextFor(id schemas.TaskID) schemas.Optional {
	if g := w.state.Graphs[id]; g != nil {
		return cmp.Or(g.Standing(g.Schedule()).Next, w.state.NextForRelease(id))
	}
	return cmp.Or(w.state.NextForTask(w.state.Tasks[id]), w.state.NextForRelease(id))
}

// followAny is a person who does one of the things that are suggested.
func (w *world) followAny() {
	id := pick(w, slices.Concat(w.graphs(), w.graphs(), w.tasks()))
	g := w.state.Graphs[id]
	if g == nil {
		w.follow(w.nextFor(id))
		return
	}
	_, unconflicted := decide.ConflictTarget(g, "")
	switch rest := decide.NextStep(w.state, g).Rest; {
	case unconflicted == nil && w.chance(70):
		w.resolve(g, "")
	case g.RunActive():
	case g.Release != nil && g.Release.Next == "" && w.state.Graphs[decide.LatestUnapprovedGraph(w.state)].Approved():
		w.createGraph()
	case g.Built() != nil && !g.Approved() && w.chance(40):
		w.reviewGraph(g, pick(w, schemas.Decision("").Values()), pick(w, []schemas.SubtaskID{"", pickSubtask(w, g)}))
	case rest != nil && (rest.Code == schemas.StopMaxRounds || rest.Code == schemas.StopSubtaskFailed) && w.chance(30):
		w.recheck(g.WorkID(""))
	case g.InPhase(projections.Failed) != nil && w.chance(30):
		w.askTwice(func() (decide.Events, error) { return decide.Recover(g, "") })
	case rest != nil && rest.Code == schemas.StopPlanReady && w.chance(30):
		w.ask(decide.RejectPlan(w.state, g, "plan it again"))
	case rest != nil && rest.Code == schemas.StopMaxRounds:
		w.follow(rest.Next)
		require(g.RunActive() && decide.NextStep(w.state, g).Rest == nil, "%q does not give %s another round", rest.Next, id)
	case rest == nil && w.chance(50):
		w.startRun(g, api.RunInput{})
	default:
		w.follow(w.nextFor(id))
	}
}

// follow does what a record's next command says.
func (w *world) follow(next schemas.Optional) {
	words := strings.Fields(string(next))
	at := slices.IndexFunc(words, func(word string) bool { return strings.HasPrefix(word, "task-") })
	if at < 0 {
		return
	}
	id, flags := schemas.TaskID(words[at]), words[at+1:]
	g, t := w.state.Graphs[id], w.state.Tasks[id]
	switch verb := strings.Join(words[1:at], " "); verb {
	case "run":
		var asked api.RunInput
		if len(flags) > 0 {
			rounds, err := strconv.Atoi(flags[1])
			require(flags[0] == "--max-rounds" && err == nil, "unknown next command %q", next)
			asked.MaxRounds = &rounds
		}
		w.startRun(g, asked)
	case "graph accept":
		w.ask(decide.AcceptPlan(g))
	case "graph resume":
		w.resume(g, "")
	case "graph integrate":
		w.integrate(true, g, slices.Contains(flags, "--continue"))
	case "graph resolve":
		w.resolve(g, schemas.SubtaskID(flags[0]))
	case "graph review":
		w.reviewGraph(g, schemas.ReviewApproved, "")
	case "check run":
		w.recheck(schemas.WorkID{TaskID: id})
	case "release approve":
		w.authorize(id)
	case "release land":
		w.land(id)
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
// do their work and a person who only follows the next command reach a release.
func (w *world) finishEverything() {
	w.calm = true
	for _, id := range w.state.WorkspaceOrder {
		w.closePair(w.state.Workspaces[id])
	}
	for range 200 {
		open := false
		for _, id := range slices.Concat(w.graphs(), w.tasks()) {
			g, next, before := w.state.Graphs[id], w.nextFor(id), w.message
			resting := g != nil && !g.Approved() && g.AtRest() && !w.underWay(id) && len(w.effects) == 0
			open = open || next != ""
			w.follow(next)
			require(!resting || w.message > before || w.underWay(id), "%q does nothing", next)
			if g != nil {
				w.drive(g)
			}
		}
		if !open {
			return
		}
		for w.finishJob() || len(w.effects) > 0 {
			w.finishEffect()
		}
		for _, id := range slices.Clone(w.state.LiveSessions) {
			w.act(id)
		}
		w.drainInbox()
		w.checkRunsMove()
	}
	require(false, "following the next commands does not end in a release")
}
