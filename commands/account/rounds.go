package account

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"coordinate-agents/schemas"
)

const changesAsked = "the review asked for changes"

// round is one turn of an agent at a task, a subtask or a duty.
type round struct {
	work   schemas.SubtaskID
	number int
	agent  schemas.AgentID
	// target is the subtask, or the integration, whose conflict a resolver was given.
	target schemas.SubtaskID
	// why it was needed, which is empty for a first round.
	why          string
	began, ended schemas.Time
	reminded     bool
	// qualified is true if a check let it through that was no plain pass.
	qualified bool
	// waived is true once the checks that it failed have all been removed.
	waived bool

	// An answered round ended with a plan, a verdict, or a commit and a claim about it.
	answered, imported, unchanged bool
	commit                        schemas.Commit
	claim                         string
	hooksNotRun                   []string
	credentials                   []schemas.Credential
	checks                        schemas.CheckState
	failure                       *schemas.Error
	stopped                       *schemas.WorkStopped
}

func (r *round) open() bool { return !r.answered && r.failure == nil && r.stopped == nil }

func (r *round) took() time.Duration {
	if r.began == "" || r.ended == "" {
		return 0
	}
	return r.ended.Std().Sub(r.began.Std())
}

func (h *history) begin(r *round) *round {
	h.rounds = append(h.rounds, r)
	h.latest[r.work] = r
	return r
}

// readRound takes in what begins or ends a round, and reports whether e does.
func (h *history) readRound(e schemas.Event) bool {
	id := e.SubtaskID
	r := cmp.Or(h.latest[id], &round{answered: true})
	switch d := e.Data.(type) {
	case schemas.TaskImported:
		h.importRounds("", d.Work.Record.Work)
		if len(d.Reviews) > 0 {
			h.owed[""] = changesAsked
		}
		return false
	case schemas.TaskGraphImported:
		for _, id := range slices.Sorted(maps.Keys(d.Subtasks)) {
			h.importRounds(id, d.Subtasks[id].Record.Work)
		}
		if d.Review != nil {
			h.sentBack = changesAsked
		}
		return false
	case schemas.DutyOpened:
		if d.Conflict != nil {
			h.owed[id], h.resolving = "a conflict", d.Target
		}
	case schemas.WorkResumed:
		h.owed[id] = cmp.Or(h.owed[id], h.sentBack, "it was reopened")
	case schemas.WorkDispatched:
		h.begin(&round{work: id, number: d.Round, agent: d.Agent.ID, target: h.resolving, why: h.owed[id], began: e.Timestamp})
		delete(h.owed, id)
	case schemas.WorkWithdrawn:
		h.rounds = slices.DeleteFunc(h.rounds, func(other *round) bool { return other == r })
		h.owed[id] = r.why
		delete(h.latest, id)
	case schemas.WorkReminded:
		r.reminded = true
	case schemas.DutyDone:
		r.answered, r.ended = true, e.Timestamp
	case schemas.ImplementationDone:
		r.answered, r.ended = true, e.Timestamp
		r.commit, r.claim, r.unchanged, r.hooksNotRun = d.Commit, d.Summary, d.NoChanges, d.HooksNotRun
		r.credentials = d.Credentials
		if len(d.Checks) > 0 {
			r.checks = schemas.ChecksPending
		}
	case schemas.ChecksRequested:
		r.checks, r.failure, r.waived = schemas.ChecksPending, nil, len(d.Names) == 0
		delete(h.owed, id)
	case schemas.CheckFinished:
		r.qualified = r.qualified || d.Qualified()
		return false
	case schemas.ChecksEnded:
		if r.checks == schemas.ChecksPending && d.State != schemas.ChecksCancelled {
			r.checks = d.State
		}
		return id != schemas.ReleaseID
	case schemas.WorkFailed:
		if !r.open() && r.checks != schemas.ChecksPending && d.Error.Code != schemas.CodeCheckFailed {
			r = h.begin(&round{work: id, why: h.owed[id]}) // no agent could be started
		}
		r.failure = d.Error
		r.ended = cmp.Or(r.ended, e.Timestamp)
		h.owed[id] = cause(d.Error)
	case schemas.WorkStopped:
		if r.open() || r.checks == schemas.ChecksPending && r.failure == nil {
			r.stopped, r.ended = &d, cmp.Or(r.ended, e.Timestamp)
		}
		h.owed[id] = cmp.Or(h.owed[id], "it had been stopped")
	default:
		return false
	}
	return true
}

func (h *history) importRounds(id schemas.SubtaskID, work schemas.Work) {
	for _, evidence := range work.Evidence {
		h.begin(&round{work: id, number: evidence.Round, agent: work.Implementer, answered: true, imported: true, commit: evidence.RelatedCommit, claim: evidence.Details})
	}
	if work.LastError != nil {
		h.owed[id] = cause(work.LastError)
	}
}

// cause words a failure as the reason for another round.
func cause(failure *schemas.Error) string {
	byStage := map[string]string{schemas.StageInterrupted: "the agent was interrupted", schemas.StageCheckStart: "a check could not be run"}
	byCode := map[schemas.Code]string{
		schemas.CodeCheckFailed:         "a check failed",
		schemas.CodeIntegrationConflict: "its dependencies conflicted",
		schemas.CodeIntentScopeDrift:    "it wrote outside its scope",
		schemas.CodeSetupFailed:         "the set-up command failed",
		schemas.CodeAgentExitNonzero:    "the agent crashed",
		schemas.CodeAgentNoReport:       "the agent gave no report",
		schemas.CodeAgentGaveUp:         "the agent gave up",
		schemas.CodeAgentTimeout:        "the agent ran out of time",
	}
	return cmp.Or(byStage[failure.Stage], byCode[failure.Code], "the last attempt failed")
}
