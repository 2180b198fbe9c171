package view

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/projections"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Attention lists what waits for a person, most pressing first, and then latest
// first. Of the tasks and graphs that are at rest it names at most limit.
func Attention(s *projections.State, limit int) []api.Attention {
	items := SessionAttention(s)
	limit += len(items)
	for _, id := range s.AtIssue() {
		if len(items) >= limit {
			break
		}
		items = append(items, WorkAttention(s, id)...)
	}
	kinds := schemas.AttentionKind("").Values()
	slices.SortStableFunc(items, func(a, b api.Attention) int {
		return cmp.Or(cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)), cmp.Compare(b.Since, a.Since))
	})
	items = items[:min(len(items), limit)]
	for i, item := range items {
		if item.Kind == schemas.AttentionReview || item.Kind == schemas.AttentionRelease {
			items[i].Caveats = Caveats(s, item.TaskID)
		}
		if t := s.Task(item.TaskID); t != nil {
			items[i].Title = t.Title
		} else if g := s.Graph(item.TaskID); g != nil {
			items[i].Title = g.Parent.Title
		} else if pair := s.Workspace(item.WorkspaceID); pair != nil {
			items[i].Title = pair.Title
		}
	}
	return items
}

// SessionAttention lists the live agents that wait for a person.
func SessionAttention(s *projections.State) (items []api.Attention) {
	for _, id := range s.LiveSessions {
		kind, session := s.SessionAwaits(id), s.Session(id)
		if kind == "" {
			continue
		}
		item := api.Attention{
			Kind: kind, SessionID: id, AgentID: session.Record.Agent, WorkspaceID: session.Record.WorkspaceID,
			QuestionID: session.Record.QuestionID, Since: session.WaitsSince,
		}
		about := "in " + string(id)
		if w := s.AssignmentOf(id); w != nil {
			item.TaskID, item.SubtaskID = w.ID.TaskID, w.ID.SubtaskID
			about = "on " + w.ID.String()
		}
		if kind == schemas.AttentionNoReport {
			item.Message = fmt.Sprintf("%s ended its turn %s without a report", item.AgentID, about)
			item.Details = session.LastWords
		} else {
			item.Message = fmt.Sprintf("%s needs input %s", item.AgentID, about)
			item.Details = session.Record.Question
		}
		items = append(items, withNext(item, schemas.UserAction{Kind: schemas.ActionAttach, SessionID: id}))
	}
	return items
}

// WorkAttention lists what of a task or graph has come to rest, and waits for a person.
func WorkAttention(s *projections.State, id schemas.TaskID) (items []api.Attention) {
	// What comes of a coordinator's task is for that coordinator's user.
	if t := s.Task(id); t != nil && t.Hosting == nil {
		switch {
		case t.Phase == projections.Failed:
			return append(items, withNext(failed(&t.Work), schemas.ActionTaskResume.On(t.ID)))
		case t.Phase == projections.Succeeded && !t.Approved:
			return append(items, withNext(readyForReview(id, t.Record.FinishedAt), schemas.ActionTaskDiff.On(t.ID)))
		}
	}
	switch g := s.Graph(id); {
	case g == nil || !g.AtIssue():
		return nil
	case g.AwaitsRelease():
		return append(items, releaseAttention(g, s.NextForRelease(id)))
	default:
		return graphAttention(g)
	}
}

func releaseAttention(g *projections.Graph, next schemas.UserAction) api.Attention {
	item := api.Attention{Kind: schemas.AttentionRelease, TaskID: g.ID(), Since: g.Review.DecidedAt}
	how := "and ready for release"
	switch release := g.Release; {
	case release == nil:
	case release.State == schemas.ReleaseStateLanding:
		how = "and is being landed"
		item.Details = release.Landing.Branch + " moves once the checks have passed"
		next = schemas.ActionGraphStatus.On(g.WorkID(""))
	case release.LastError != nil:
		how = "but its landing failed"
		item.Details = release.LastError.Message
	}
	item.Message = fmt.Sprintf("%s is approved, %s", g.ID(), how)
	return withNext(item, next)
}

// graphAttention leaves out whatever a run is about to deal with by itself.
func graphAttention(g *projections.Graph) (items []api.Attention) {
	if !g.RunActive() && g.Unexcused() != nil && g.Standing().Code == schemas.StopBaseCheckFailed {
		item, _ := standingAttention(g, false)
		return append(items, item)
	}
	unfinished := false
	for _, subtask := range g.Subtasks {
		switch subtask.Phase {
		case projections.Failed:
			if !g.RunActive() || subtask.FailedChecks() == nil {
				items = append(items, withNext(failed(&subtask.Work), schemas.ActionGraphResume.On(subtask.ID)))
			}
		case projections.Pending, projections.Running:
			unfinished = true
		}
	}
	if g.RunActive() || (unfinished || g.Integration == nil) && !g.Paused() && !g.Unaccepted && !g.Stopped {
		return items
	}
	if item, waits := standingAttention(g, unfinished); waits {
		items = append(items, item)
	}
	return items
}

// standingAttention says whether, and why, a graph that no run carries waits for a person as a whole.
func standingAttention(g *projections.Graph, unfinished bool) (item api.Attention, waits bool) {
	id, standing := g.ID(), g.Standing()
	item = api.Attention{TaskID: id, Details: wording.AdvisedReason(g, standing), Since: g.RunEndedAt}
	if g.Integration != nil {
		item.Since = max(item.Since, g.Integration.FinishedAt)
	}
	run := schemas.ActionRun.On(g.WorkID(""))
	if g.Paused() && (standing.Next == run || unfinished && !g.Stopped && standing.Code != schemas.StopPlanReady) {
		item.Kind = schemas.AttentionPaused
		item.Message = fmt.Sprintf("the run of %s is paused", id)
		item.Details = g.Run.Stop.Reason
		return withNext(item, run), true
	}
	switch standing.Code {
	case schemas.StopReadyForReview:
		return withNext(readyForReview(id, g.Integration.FinishedAt), schemas.ActionGraphDiff.On(g.WorkID(""))), true
	case schemas.StopPlanReady:
		item.Kind = schemas.AttentionPlan
		item.Message = fmt.Sprintf("the plan of %s is ready", id)
		item.Since = g.PlannedAt
		return withNext(item, run), true
	case schemas.StopChangesRequested:
		if g.Review.Reviewer == "" {
			return item, false
		}
		standing.Code = schemas.StopMaxRounds
		if g.RunStoppedWith(schemas.StopMaxRounds) {
			item.Details = g.Run.Stop.Reason
		}
	case schemas.StopIntegrationConflict, schemas.StopIntegrationFailed, schemas.StopCheckFailed, schemas.StopBaseCheckFailed,
		schemas.StopPlanningFailed, schemas.StopReviewFailed, schemas.StopMaxTime:
	default:
		return item, false
	}
	item.Kind = schemas.AttentionFailed
	item.Message = fmt.Sprintf("%s failed with %s", id, standing.Code)
	return withNext(item, standing.Next), true
}

// AttentionOf lists all of a task or graph that waits for a person.
func AttentionOf(s *projections.State, id schemas.TaskID) []api.Attention {
	agents := slices.DeleteFunc(SessionAttention(s), func(item api.Attention) bool { return item.TaskID != id })
	return append(agents, WorkAttention(s, id)...)
}

func failed(w *projections.Work) api.Attention {
	err := w.Record.LastError
	return api.Attention{
		Kind: schemas.AttentionFailed, TaskID: w.ID.TaskID, SubtaskID: w.ID.SubtaskID, SessionID: err.SessionID,
		Message: fmt.Sprintf("%s failed with %s", w.ID, err.Code), Details: err.Message, Since: w.FailedAt,
	}
}

func readyForReview(id schemas.TaskID, since schemas.Time) api.Attention {
	return api.Attention{Kind: schemas.AttentionReview, TaskID: id, Message: fmt.Sprintf("%s is ready for review", id), Since: since}
}

func withNext(item api.Attention, next schemas.UserAction) api.Attention {
	item.Action = next
	item.Next = wording.Command(next)
	return item
}
