package simulation

import (
	"cmp"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// This file is the model's account of what the daemon may do with no person's word.

// modelTerms are what people have asked of a graph's runs so far.
type modelTerms struct {
	maxRounds       int
	yes, noReminder bool
}

// cause is why an integration goes back to its subtasks.
type cause int

const (
	byChecks cause = iota + 1
	byReviewer
	byUser
)

func (m model) ask(id schemas.TaskID, asked api.RunInput) {
	last := cmp.Or(m.terms[id], &modelTerms{maxRounds: 3})
	m.terms[id] = &modelTerms{
		maxRounds: *cmp.Or(asked.MaxRounds, &last.maxRounds), yes: last.yes || asked.Yes, noReminder: !*cmp.Or(asked.Remind, new(!last.noReminder)),
	}
}

func (m model) checkAutonomy(e schemas.Event, byPerson bool) {
	w, g, terms := m.of(e.Work()), m.graphs[e.TaskID], m.terms[e.TaskID]
	switch d := e.Data.(type) {
	case schemas.RunStarted:
		require(byPerson, "a run began unasked")
		g.running, g.excused = true, append(g.excused, d.Excused...)
	case schemas.RunEnded:
		require(g.running, "a run ended twice")
		g.running = false
	case schemas.PlanAccepted:
		require(byPerson || g.running && terms.yes, "a plan was accepted unasked")
	case schemas.PlanRejected:
		require(byPerson || g.running && !g.told, "a plan was sent back unasked")
		g.told = g.told || !byPerson
	case schemas.TaskGraphResumed, schemas.TaskGraphAmended:
		require(byPerson, "%s came unasked", e.Type)
	case schemas.TaskGraphStopped:
		require(byPerson || d.Code == schemas.StopMaxTime, "a graph was stopped unasked")
	case schemas.WorkDispatched:
		require(byPerson || g.running, "%s was started outside a run", e.Work())
		require(e.SubtaskID != schemas.ResolverID || g.resolving != "", "a resolver was started on a conflict that nobody gave it")
	case schemas.WorkReminded:
		require(w.assignment != 0 && !w.reminded && g.running && !terms.noReminder, "%s was reminded twice, or against the terms", e.Work())
		w.reminded = true
	case schemas.DutyOpened:
		require(byPerson || g.running && (e.SubtaskID == schemas.ReviewerID || e.SubtaskID == schemas.PlannerID && g.told && w.succeeded), "%s was called for unasked", e.Work())
		require(byPerson || !w.halted || g.reviewing != d.Commit, "a reviewer that failed was replaced unasked")
		if e.SubtaskID == schemas.ReviewerID {
			g.reviewing = d.Commit
		}
		g.resolving = d.Target
	case schemas.IntegrationStarted:
		g.sentBack = 0
	case schemas.IntegrationFailed:
		if d.Error.Code == schemas.CodeCheckFailed && d.Error.Stage != schemas.StageCheckStart {
			g.sentBack = cmp.Or(g.sentBack, byChecks)
		}
	case schemas.TaskGraphReviewed:
		require(byPerson || m.of(schemas.WorkID{TaskID: e.TaskID, SubtaskID: schemas.ReviewerID}).assignment != 0, "nobody gave the review")
		g.sentBack = byUser
		if !byPerson {
			g.sentBack, g.agentReviews = byReviewer, g.agentReviews+1
		}
	case schemas.WorkResumed:
		if g != nil && g.resolving == e.SubtaskID && m.of(schemas.WorkID{TaskID: e.TaskID, SubtaskID: schemas.ResolverID}).assignment == 0 {
			g.resolving = ""
		}
		if g != nil && w.succeeded && g.sentBack >= byReviewer {
			g.reviewed[e.SubtaskID] = d.Round - 1
		}
		if !byPerson {
			m.checkRework(e.Work(), d)
		}
	}
}

// checkRework allows a round that no person has resumed only after failed checks, a review or a resolution.
func (m model) checkRework(id schemas.WorkID, resumed schemas.WorkResumed) {
	w, g, terms := m.of(id), m.graphs[id.TaskID], m.terms[id.TaskID]
	if w.failure == schemas.CodeIntegrationConflict && m.confirmed[resumed.Merge] != 0 {
		return
	}
	require(g != nil && g.running && !g.stopped && !id.SubtaskID.IsDuty(), "%s was retried outside a run", id)
	require(w.failure == schemas.CodeCheckFailed || w.succeeded && g.sentBack != 0, "%s was retried unasked after %+v", id, *w)
	require(resumed.Feedback != "" || resumed.Reviewed && g.sentBack >= byReviewer, "%s was sent back, and not told why", id)
	if w.succeeded && g.sentBack == byUser {
		return
	}
	require(resumed.Round-g.reviewed[id.SubtaskID] <= terms.maxRounds, "%s was given round %d of %d", id, resumed.Round, terms.maxRounds)
	require(!w.succeeded || g.sentBack != byReviewer || g.agentReviews < terms.maxRounds, "%s is reworked for review %d of %d", id, g.agentReviews+1, terms.maxRounds)
}
