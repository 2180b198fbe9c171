package simulation

import (
	"cmp"
	"slices"
	"strings"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// This file shows that there is always a way on, and that the views name it.

// checkViews derives all that is shown of a task or graph.
func (w *world) checkViews(id schemas.TaskID) {
	s := w.state
	if !s.Exists(id) {
		return
	}
	for _, item := range slices.Concat(view.Progress(s, id).Attention, view.Attention(s, 1)) {
		require(item.Next != "" && item.Message != "", "this asks for attention, and names no way on: %+v", item)
	}
	for _, work := range s.WorkOf(id) {
		require(view.Brief(s, work).Round == work.Record.Round, "the brief of %s is for another round", work.ID)
		checkFailure(work.Record.LastError)
	}
	if t := s.Task(id); t != nil {
		require((view.Task(s, t).Next == "") == t.Approved, "%s is %s, and has next %+v", id, s.Status(t), s.NextForTask(t))
		return
	}
	g := s.Graph(id)
	w.checkSpans(g)
	if g.Integration != nil {
		checkFailure(g.Integration.LastError)
	}
	if g.Release != nil {
		checkFailure(g.Release.LastError)
	}
	require(g.Run == nil || g.Run.Stop == nil || g.Run.Stop.Next == "", "the run of %s has stored its next command", id)
	record := view.GraphAsTask(s, g).Graph
	require(record.Reason != "" && (record.Next == "") == g.Approved(), "%s is %s (%s), and has next %q", id, record.State, record.Reason, record.Next)
	if rest := decide.NextStep(s, g).Rest; rest != nil {
		require(rest.Code != "" && wording.Stop(g, *rest).Reason != "" && rest.Next.IsZero() == g.Approved(), "a run of %s would rest with no account: %+v", id, rest)
	}
}

// checkFailure requires that a stored error has no hint, and is shown with one.
func checkFailure(err *schemas.Error) {
	require(err == nil || err.Hint == "" && wording.Failure(err).Hint != "", "a hint is stored, or none is shown: %#v", err)
}

// checkRestIsSeen requires that a run which has ended asks for attention, unless a person's own word ended it.
func (w *world) checkRestIsSeen(g *projections.Graph) {
	code := g.Run.Stop.Code
	own := code == schemas.StopGraphStopped || code == schemas.StopSubtaskStopped || g.Review != nil && g.Review.Reviewer == ""
	require(own || g.Release != nil || len(view.AttentionOf(w.state, g.ID())) > 0, "the run of %s ended with %s, and nobody is told", g.ID(), code)
}

// nextFor is the step that the records name for a task or graph, or none once it is released.
func (w *world) nextFor(id schemas.TaskID) schemas.UserAction {
	if g := w.state.Graph(id); g != nil {
		return cmp.Or(g.Standing().Next, w.state.NextForRelease(id))
	}
	return cmp.Or(w.state.NextForTask(w.state.Task(id)), w.state.NextForRelease(id))
}

// followAny is a person who does one of the things that are suggested.
func (w *world) followAny() {
	id := pick(w, slices.Concat(w.graphs, w.graphs, w.tasks))
	g := w.state.Graph(id)
	if g == nil {
		w.follow(w.nextFor(id))
		return
	}
	_, unconflicted := decide.ConflictTarget(g, "")
	switch rest := decide.NextStep(w.state, g).Rest; {
	case unconflicted == nil && w.chance(70):
		w.resolve(id, "")
	case g.RunActive():
	case g.Release != nil && w.state.NextForRelease(id).IsZero() && w.state.Graph(decide.LatestUnapprovedGraph(w.state)).Approved():
		w.createGraph()
	case g.Built() != nil && !g.Approved() && w.chance(40):
		w.reviewGraph(id, pick(w, schemas.Decision("").Values()), pick(w, []schemas.SubtaskID{"", w.pickSubtask(id)}))
	case rest != nil && (rest.Code == schemas.StopMaxRounds || rest.Code == schemas.StopSubtaskFailed) && w.chance(30):
		w.recheck(g.WorkID(""))
	case g.InPhase(projections.Failed) != nil && w.chance(30):
		w.askTwice(func() (decide.Events, error) { return decide.Recover(w.state.Graph(id), "") })
	case rest != nil && rest.Code == schemas.StopPlanReady && w.chance(30):
		w.ask(decide.RejectPlan(w.state, g, "plan it again"))
	case rest != nil && rest.Code == schemas.StopMaxRounds:
		w.follow(rest.Next)
		g = w.state.Graph(id)
		require(g.RunActive() && decide.NextStep(w.state, g).Rest == nil, "%+v does not give %s another round", rest.Next, id)
	case rest == nil && w.chance(50):
		w.startRun(id, api.RunInput{})
	default:
		w.follow(w.nextFor(id))
	}
}

// follow takes the step that a record names.
func (w *world) follow(next schemas.UserAction) {
	id := next.TaskID
	if id == "" {
		return
	}
	g, t := w.state.Graph(id), w.state.Task(id)
	switch next.Kind {
	case schemas.ActionRun:
		asked := api.RunInput{Excuse: strings.FieldsFunc(next.Excuse, func(r rune) bool { return r == ',' })}
		if next.MaxRounds != 0 {
			asked.MaxRounds = &next.MaxRounds
		}
		w.startRun(id, asked)
	case schemas.ActionGraphAccept:
		w.ask(decide.AcceptPlan(g))
	case schemas.ActionGraphResume:
		w.ask(decide.ResumeGraph(g, ""))
	case schemas.ActionGraphIntegrate:
		w.askToIntegrate(id, next.Continue)
	case schemas.ActionGraphResolve:
		w.resolve(id, next.SubtaskID)
	case schemas.ActionGraphReview:
		w.reviewGraph(id, schemas.ReviewApproved, "")
	case schemas.ActionCheck:
		w.recheck(schemas.WorkID{TaskID: id})
	case schemas.ActionReleaseApprove:
		w.authorize(id)
	case schemas.ActionReleaseLand:
		w.askToLand(id)
	case schemas.ActionTaskDispatch:
		w.spawn(func() { w.dispatch(true, id, "") })
	case schemas.ActionTaskResume:
		w.ask(decide.ResumeTask(w.state, t))
	case schemas.ActionTaskReview:
		w.ask(decide.ReviewTask(w.state, t, schemas.TaskReviewed{Decision: schemas.ReviewApproved}))
	default:
		require(next.Kind == schemas.ActionTaskWait || next.Kind == schemas.ActionGraphWait, "unknown next step %+v", next)
	}
}

// finishEverything shows that there is no dead end: from any state, agents that
// do their work and a person who only follows the next command reach a release.
func (w *world) finishEverything() {
	w.calm = true
	w.runUntilIdle()
	for _, id := range w.pairs {
		w.closePair(id)
	}
	for range 200 {
		open := false
		for _, id := range slices.Concat(w.graphs, w.tasks) {
			w.runUntilIdle()
			g, next, before := w.state.Graph(id), w.nextFor(id), w.state.Sequence
			resting := g != nil && !g.Approved() && g.AtRest()
			open = open || !next.IsZero()
			w.follow(next)
			w.runUntilIdle()
			require(!resting || w.state.Sequence > before, "%+v does nothing", next)
		}
		if !open {
			return
		}
		for _, id := range slices.Clone(w.state.LiveSessions) {
			w.act(id)
		}
		w.drainInbox()
	}
	require(false, "following the next commands does not end in a release")
}
