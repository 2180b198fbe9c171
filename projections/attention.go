package projections

import (
	"cmp"
	"fmt"
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// awaits says what the agent that has w in hand wants of a person, if anything.
func (s *State) awaits(w *Work) schemas.AttentionKind {
	if s.OwedReminder(w) {
		return ""
	}
	return s.waitsFor(w)
}

// OwedReminder reports whether w's agent has ended its turn without a report, and a run is to tell it so.
// One that is not known to be at its prompt needs a person, as the reminder might answer a question.
func (s *State) OwedReminder(w *Work) bool {
	g := s.Graphs[w.ID.TaskID]
	return g != nil && g.RunActive() && !g.Run.NoReminder && s.waitsFor(w) == schemas.AttentionNoReport &&
		!w.Assignment.Reminded && s.Sessions[w.Assignment.Session].AtPrompt
}

func (s *State) waitsFor(w *Work) schemas.AttentionKind {
	if !s.Launched(w) || w.Assignment.OnBus() {
		return ""
	}
	switch session := s.Sessions[w.Assignment.Session]; {
	case session.Closing:
		return ""
	case session.Record.NeedsInput:
		return schemas.AttentionNeedsInput
	case session.Record.TurnEnded && len(session.Queued) == 0 && w.Assignment.Committing == nil:
		return schemas.AttentionNoReport
	default:
		return ""
	}
}

// Attention lists what waits for a person, most pressing first, and then latest
// first. Of the tasks and graphs that are at rest it names at most limit.
func (s *State) Attention(limit int) []api.Attention {
	items := s.SessionAttention()
	limit += len(items)
	for _, order := range []*Recency{&s.GraphsAtIssue, &s.TasksAtIssue} {
		for id := range order.Latest("") {
			if len(items) >= limit {
				break
			}
			items = append(items, s.WorkAttention(id)...)
		}
	}
	kinds := schemas.AttentionKind("").Values()
	slices.SortStableFunc(items, func(a, b api.Attention) int {
		return cmp.Or(cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind)), cmp.Compare(b.Since, a.Since))
	})
	items = items[:min(len(items), limit)]
	for i, item := range items {
		if t := s.Tasks[item.TaskID]; t != nil {
			items[i].Title = t.Title
		} else if g := s.Graphs[item.TaskID]; g != nil {
			items[i].Title = g.Parent.Title
		} else if pair := s.Workspaces[item.WorkspaceID]; pair != nil {
			items[i].Title = pair.Title
		}
	}
	return items
}

// SessionAttention lists the live agents that wait for a person.
func (s *State) SessionAttention() (items []api.Attention) {
	for _, id := range s.LiveSessions {
		session, w := s.Sessions[id], s.AssignmentOf(id)
		item, wording := api.Attention{Kind: schemas.AttentionNeedsInput, SessionID: id, Since: session.WaitsSince, Details: session.Record.Question}, "%s needs input %s"
		if w != nil && s.awaits(w) == schemas.AttentionNoReport {
			item.Kind, item.Details, wording = schemas.AttentionNoReport, session.LastWords, "%s ended its turn %s without a report"
		} else if !session.Usable() || !session.Record.NeedsInput {
			continue
		}
		item.AgentID, item.WorkspaceID, item.QuestionID = session.Record.Agent, session.Record.WorkspaceID, session.Record.QuestionID
		about := "in " + string(id)
		if w != nil {
			item.TaskID, item.SubtaskID, about = w.ID.TaskID, w.ID.SubtaskID, "on "+w.ID.String()
		}
		item.Message, item.Next = fmt.Sprintf(wording, session.Record.Agent, about), command("session attach %s", id)
		items = append(items, item)
	}
	return items
}

// atIssue is false only where WorkAttention is sure to list nothing.
func (t *Task) atIssue() bool {
	return t != nil && t.Hosting == nil && (t.Phase == Failed || t.Phase == Succeeded && !t.Approved)
}

func (g *Graph) atIssue() bool {
	return g.awaitsRelease() || !g.Approved() && (!g.Stopped || g.StopCode != "")
}

func (g *Graph) awaitsRelease() bool {
	release := cmp.Or(g.Release, &api.Release{})
	return g.Approved() && (g.Review.Reviewer != "" || release.Landing != nil) && release.State != schemas.ReleaseStateLanded
}

// WorkAttention lists what of a task or graph has come to rest, and waits for a person.
func (s *State) WorkAttention(id schemas.TaskID) (items []api.Attention) {
	// What comes of a coordinator's task is for that coordinator's user.
	if t := s.Tasks[id]; t != nil && t.Hosting == nil {
		switch {
		case t.Phase == Failed:
			return append(items, t.failure(command("task resume %s", id)))
		case t.Phase == Succeeded && !t.Approved:
			return append(items, readyForReview(id, "task", t.Record.FinishedAt))
		}
	}
	switch g := s.Graphs[id]; {
	case g == nil || !g.atIssue():
		return nil
	case g.awaitsRelease():
		return append(items, g.releaseAttention(s.NextForRelease(id)))
	default:
		return g.attention()
	}
}

func (g *Graph) releaseAttention(next schemas.Optional) api.Attention {
	item, how := api.Attention{Kind: schemas.AttentionRelease, TaskID: g.ID(), Since: g.Review.DecidedAt, Next: next}, "and ready for release"
	switch release := g.Release; {
	case release == nil:
	case release.State == schemas.ReleaseStateLanding:
		how, item.Details, item.Next = "and is being landed", release.Landing.Branch+" moves once the checks have passed", command("graph status %s", g.ID())
	case release.LastError != nil:
		how, item.Details = "but its landing failed", release.LastError.Message
	}
	item.Message = fmt.Sprintf("%s is approved, %s", g.ID(), how)
	return item
}

// attention leaves out whatever a run is about to deal with by itself.
func (g *Graph) attention() (items []api.Attention) {
	id, unfinished := g.ID(), 0
	for _, subtask := range g.Subtasks {
		switch subtask.Phase {
		case Failed:
			if !g.RunActive() || subtask.FailedChecks() == nil {
				items = append(items, subtask.failure(command("graph resume %s", subtask.ID)))
			}
		case Pending, Running:
			unfinished++
		}
	}
	if g.RunActive() || (unfinished > 0 || g.Integration == nil) && !g.Paused() && !g.Unaccepted && !g.Stopped {
		return items
	}
	standing := g.Standing(g.Schedule())
	item := api.Attention{TaskID: id, Details: standing.Reason, Since: g.RunEndedAt, Next: standing.Next}
	if g.Integration != nil {
		item.Since = max(item.Since, g.Integration.FinishedAt)
	}
	switch code := standing.Code; {
	case g.Paused() && (unfinished > 0 && !g.Stopped && code != schemas.StopPlanReady || standing.Next == command("run %s", id)):
		item.Kind, item.Message, item.Details, item.Next = schemas.AttentionPaused, fmt.Sprintf("the run of %s is paused", id), g.Run.Stop.Reason, command("run %s", id)
	case code == schemas.StopReadyForReview:
		item = readyForReview(id, "graph", g.Integration.FinishedAt)
	case code == schemas.StopPlanReady:
		item.Kind, item.Message, item.Since, item.Next = schemas.AttentionPlan, fmt.Sprintf("the plan of %s is ready", id), g.PlannedAt, command("run %s", id)
	case code == schemas.StopChangesRequested && g.Review.Reviewer != "":
		item.Kind, item.Message = schemas.AttentionFailed, fmt.Sprintf("%s failed with %s", id, schemas.StopMaxRounds)
		if g.runStoppedWith(schemas.StopMaxRounds) {
			item.Details = g.Run.Stop.Reason
		}
	case code == schemas.StopIntegrationConflict, code == schemas.StopIntegrationFailed, code == schemas.StopCheckFailed,
		code == schemas.StopPlanningFailed, code == schemas.StopReviewFailed, code == schemas.StopMaxTime:
		item.Kind, item.Message = schemas.AttentionFailed, fmt.Sprintf("%s failed with %s", id, code)
	default:
		return items
	}
	return append(items, item)
}

// AttentionOf lists all of a task or graph that waits for a person.
func (s *State) AttentionOf(id schemas.TaskID) []api.Attention {
	agents := slices.DeleteFunc(s.SessionAttention(), func(item api.Attention) bool { return item.TaskID != id })
	return append(agents, s.WorkAttention(id)...)
}

func (w *Work) failure(next schemas.Optional) api.Attention {
	err := w.Record.LastError
	return api.Attention{
		Kind: schemas.AttentionFailed, TaskID: w.ID.TaskID, SubtaskID: w.ID.SubtaskID, SessionID: err.SessionID,
		Message: fmt.Sprintf("%s failed with %s", w.ID, err.Code), Details: err.Message, Since: w.FailedAt, Next: next,
	}
}

func readyForReview(id schemas.TaskID, group string, since schemas.Time) api.Attention {
	return api.Attention{
		Kind: schemas.AttentionReview, TaskID: id, Message: fmt.Sprintf("%s is ready for review", id), Since: since, Next: command("%s diff %s", group, id),
	}
}
