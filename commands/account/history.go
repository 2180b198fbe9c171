package account

import (
	"cmp"
	"slices"

	"coordinate-agents/schemas"
)

// history is what the events say and the current view no longer does.
type history struct {
	rounds []*round
	latest map[schemas.SubtaskID]*round
	// owed is why each piece of work needs its next round, and sentBack why finished subtasks may be reopened.
	owed      map[schemas.SubtaskID]string
	sentBack  string
	checks    []check
	conflicts []*conflict
	// resolving is the subtask, or the integration, whose conflict the resolver was last given.
	resolving schemas.SubtaskID
	// plans are the decisions on a plan and its amendments, reviews those on the work, and releases the steps of a release.
	plans, reviews, releases []schemas.Event
	// stop is why the latest run came to rest, while nothing has happened since.
	stop     *schemas.Stop
	tokens   map[schemas.AgentID]schemas.Tokens
	sessions map[schemas.SessionID]schemas.AgentID
	// began and ended enclose the work and its review. Clearing up and releasing lie outside.
	began, ended schemas.Time
}

// check is one command that the runtime ran.
type check struct {
	work   schemas.SubtaskID
	round  int
	commit schemas.Commit
	schemas.CheckResult
}

// conflict is a merge that failed: of subtask into the integration, or of its dependencies into it.
type conflict struct {
	target, subtask schemas.SubtaskID
	paths           []string
	// end says how it ended, and is empty while it lasts. resolver is set where an agent resolved it.
	end      string
	resolver schemas.AgentID
}

func readHistory(events []schemas.Event) *history {
	h := &history{
		latest: map[schemas.SubtaskID]*round{}, owed: map[schemas.SubtaskID]string{},
		tokens: map[schemas.AgentID]schemas.Tokens{}, sessions: map[schemas.SessionID]schemas.AgentID{},
	}
	for _, e := range events {
		h.readConflict(e)
		h.readAside(e)
		ofRound := h.readRound(e)
		ofWhole := h.readWhole(e)
		if ofRound || ofWhole {
			h.ended, h.stop = e.Timestamp, nil
			h.began = cmp.Or(h.began, e.Timestamp)
		}
	}
	return h
}

// readWhole takes in what moves a task or graph as a whole, and reports whether e does.
func (h *history) readWhole(e schemas.Event) bool {
	switch d := e.Data.(type) {
	case schemas.TaskCreated, schemas.TaskGraphCreated, schemas.TaskGraphStopped, schemas.TaskGraphResumed, schemas.RunStarted, schemas.IntegrationSucceeded:
	case schemas.PlanAccepted, schemas.TaskGraphAmended:
		h.plans = append(h.plans, e)
	case schemas.PlanRejected:
		h.plans = append(h.plans, e)
		h.owed[schemas.PlannerID] = "the plan was sent back"
	case schemas.TaskReviewed:
		h.reviews = append(h.reviews, e)
		h.owed[""] = changesAsked
	case schemas.TaskGraphReviewed:
		h.reviews = append(h.reviews, e)
		h.sentBack = changesAsked
		h.owed[schemas.ReviewerID] = "the work was changed"
	case schemas.IntegrationStarted:
		h.sentBack = ""
	case schemas.IntegrationFailed:
		if d.Conflict != nil {
			h.sentBack = "a conflict in the integration"
		} else if d.Error.Code == schemas.CodeCheckFailed {
			h.sentBack = "the integration failed a check"
		}
	default:
		return false
	}
	return true
}

// readAside takes in what does not count towards the work's time.
func (h *history) readAside(e schemas.Event) {
	switch d := e.Data.(type) {
	case schemas.CheckFinished:
		h.addCheck(e.SubtaskID, d.Commit, d.CheckResult)
	case schemas.WorktreeSetupEnded:
		if !d.Passed && !d.Stopped {
			h.addCheck(e.SubtaskID, "", d.CheckResult)
		}
	case schemas.RunEnded:
		h.stop = &d.Stop
	case schemas.ReleaseApproved, schemas.ReleaseLanded, schemas.ReleaseLandingFailed:
		h.releases = append(h.releases, e)
	case schemas.SessionRequested:
		h.sessions[e.SessionID] = e.AgentID
	case schemas.TokensReported:
		sum := h.tokens[e.AgentID]
		h.tokens[e.AgentID] = schemas.Tokens{Input: sum.Input + d.Added.Input, CachedInput: sum.CachedInput + d.Added.CachedInput, Output: sum.Output + d.Added.Output}
	}
}

func (h *history) addCheck(work schemas.SubtaskID, commit schemas.Commit, result schemas.CheckResult) {
	if (result.Name == schemas.SetupName || work == schemas.BaseID) && result.Passed && !result.Flaky {
		return
	}
	latest := cmp.Or(h.latest[work], &round{})
	h.checks = append(h.checks, check{work: work, round: latest.number, commit: commit, CheckResult: result})
}

func (h *history) readConflict(e schemas.Event) {
	switch d := e.Data.(type) {
	case schemas.IntegrationFailed:
		if d.Conflict != nil {
			h.addConflict(conflict{target: schemas.IntegrationID, subtask: d.Conflict.SubtaskID, paths: d.Conflict.Paths})
		}
	case schemas.WorkFailed:
		if d.Error.Code == schemas.CodeIntegrationConflict {
			h.addConflict(conflict{target: e.SubtaskID, subtask: e.SubtaskID, paths: d.Error.Paths})
		}
	case schemas.ImplementationDone:
		if r := h.latest[e.SubtaskID]; e.SubtaskID == schemas.ResolverID && r != nil {
			h.endConflicts(r.target, "resolved by the agent", r.agent)
		}
	case schemas.IntegrationResolved:
		h.endConflicts(schemas.IntegrationID, "resolved by hand", "")
	case schemas.WorkPrepared:
		h.endConflicts(e.SubtaskID, "resolved by hand", "")
	case schemas.IntegrationBuilt, schemas.IntegrationSucceeded:
		h.endConflicts(schemas.IntegrationID, "gone in a later integration", "")
	}
}

func (h *history) addConflict(met conflict) {
	same := func(c *conflict) bool {
		return c.end == "" && c.target == met.target && c.subtask == met.subtask && slices.Equal(c.paths, met.paths)
	}
	if !slices.ContainsFunc(h.conflicts, same) {
		h.conflicts = append(h.conflicts, &met)
	}
}

func (h *history) endConflicts(target schemas.SubtaskID, end string, resolver schemas.AgentID) {
	for _, c := range h.conflicts {
		if c.target == target && c.end == "" {
			c.end, c.resolver = end, resolver
		}
	}
}
