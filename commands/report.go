package commands

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

func brief(c *Call, _ api.None) (api.BriefResult, error) {
	j, err := c.rt.jobOf(c.actor.SessionID, 0)
	if err == nil {
		err = c.rt.callerOf(j.ID.TaskID).addDiff(&j.brief)
	}
	return api.BriefResult{Brief: j.brief, Instructions: instructions(j.brief)}, err
}

func done(c *Call, in api.ReportInput) (api.ReportResult, error) {
	report := schemas.Report(in)
	var id schemas.WorkID
	events, err := c.once(func() (decide.Events, error) {
		j, err := c.assignmentFor(report)
		id = j.ID
		if err != nil {
			return nil, err
		}
		report.Round = j.Record.Round
		events, err := c.takeReport(j, report, nil)
		if store.JournalFault(err) {
			return nil, c.holdReport(c.actor.SessionID, c.secretsOf(j).maskReport(report), err)
		}
		return events, err
	})
	if events != nil {
		id = events[0].Work()
		err = c.rt.awaitCommit(events)
	}
	if err != nil && id.TaskID != "" {
		err = schemas.AsError(err).About(id)
	}
	if err != nil {
		return api.ReportResult{}, err
	}
	return c.rt.reportResult(id)
}

// assignmentFor checks a report's form, and finds the work that it is on.
func (c *Call) assignmentFor(report schemas.Report) (job, error) {
	if err := schemas.CheckText("the summary", report.Summary, schemas.TextBytesMax); err != nil {
		return job{}, err
	}
	if err := schemas.CheckText("the commit message", report.Message, schemas.DetailsBytesMax); err != nil {
		return job{}, err
	}
	if err := c.checkRole(schemas.Implementer); err != nil {
		return job{}, err
	}
	j, err := c.rt.jobOf(c.actor.SessionID, report.Round)
	// A report that names its task and round cannot be a late one for another assignment.
	if err == nil && (report.TaskID == "" || report.Round == 0) {
		err = c.checkTold(j)
	}
	return j, err
}

func fail(c *Call, in api.FailInput) (out api.ReportResult, err error) {
	if strings.TrimSpace(in.Reason) == "" {
		return out, invalid("a reason is needed, so that the user knows what to mend")
	}
	events, err := c.once(func() (decide.Events, error) {
		j, err := c.rt.jobOf(c.actor.SessionID, 0)
		if err := cmp.Or(err, schemas.CheckText("the reason", in.Reason, schemas.TextBytesMax)); err != nil {
			return nil, err
		}
		if err := c.checkTold(j); err != nil {
			return nil, err
		}
		return c.giveUp(j, in.Reason, nil)
	})
	if err != nil {
		return out, err
	}
	return c.rt.outcome(events[0].Work()), nil
}

// takeAnswer has take deal with an agent's answer, while nothing else is done to the work.
// A refusal leaves the attempt open, and is kept to be told if the agent then exits.
func (c *Call) takeAnswer(j job, take func(job) (decide.Events, error)) (decide.Events, error) {
	defer c.rt.holdWork(j.ID)()
	j, err := c.rt.stillOpen(j)
	if err != nil {
		return nil, err
	}
	events, err := take(j)
	c.noteRefusal(j, err)
	return events, err
}

// giveUp fails an attempt on its agent's word.
func (c *Call) giveUp(j job, reason string, letter *post) (decide.Events, error) {
	return c.takeAnswer(j, func(j job) (decide.Events, error) {
		reason = lastBytes(c.secretsOf(j).mask(reason), schemas.DetailsBytesMax)
		failure := schemas.Errorf(schemas.CodeAgentGaveUp, "%s gave up: %s", j.Record.Implementer, reason)
		left := c.rt.leftBehind(j)
		return c.commit(func(s *projections.State) (decide.Events, error) {
			if _, err := decide.StillOpen(s, j.ID, j.attempt.Sequence); err != nil {
				return nil, err
			}
			return letter.after(decide.Fail(s, j.ID, j.attempt.Sequence, failure, left), j.Record.Round), nil
		})
	})
}

func (c *Call) checkRole(role schemas.Role) error {
	return store.View(c.rt.store, func(s *projections.State) error { return decide.CheckRole(s, c.actor.SessionID, role) })
}

// checkTold refuses the word of a reused session that has not been told of its
// new assignment yet: it is about the one before. A quick agent can speak before
// its host has confirmed the delivery, so that is given a moment.
func (c *Call) checkTold(j job) error {
	if !j.Record.Dispatch.ReusedSession {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, 5*time.Second)
	defer cancel()
	err := c.rt.store.Await(ctx, store.Subject(j.ID.TaskID), func(s *projections.State) bool {
		w := s.Work(j.ID)
		delivery := s.Session(j.attempt.Session).Delivery(decide.PromptID(j.attempt.Sequence))
		return !w.Holds(j.attempt.Sequence) || (w.Attempt.Prepared && delivery.State != schemas.DeliveryQueued)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return badEvidence("your last assignment is over, and you have not been told of the next one (%s, round %d) yet", j.ID, j.Record.Round).
			WithHint("end your turn to be told; a report on that assignment names it with --task and --round")
	}
	return err
}

func (rt *Runtime) outcome(id schemas.WorkID) api.ReportResult {
	return store.View(rt.store, func(s *projections.State) api.ReportResult {
		out := api.ReportResult{WorkID: id}
		if w := s.Work(id); w != nil {
			out.Round, out.State, out.ScopeAudit = w.Record.Round, decide.StateOf(s, w), w.ScopeAudit
			if n := len(w.Record.Evidence); n > 0 && w.Phase != projections.Failed && w.Phase != projections.Stopped {
				out.Commit, out.Evidence = w.Record.ImplementationCommit, new(w.Record.Evidence[n-1])
			}
			if w.Checking() {
				out.Note = "Your report is accepted, and the project's checks now run on its commit. End your turn; if one fails, you will be told."
			}
		}
		return out
	})
}

// reportResult tells an agent what became of its report.
func (rt *Runtime) reportResult(id schemas.WorkID) (api.ReportResult, error) {
	out := rt.outcome(id)
	if j, found := rt.job(id); found && j.Phase == projections.Failed {
		return out, j.Record.LastError
	}
	if out.Evidence == nil {
		return out, schemas.Errorf(schemas.CodeTaskStateConflict, "%s is %s, so the report does not count", id, out.State).WithHint("do no more work").About(id)
	}
	return out, nil
}

// takeReport verifies a report. If a commit has to be made for it, its events only ask for that: see awaitCommit.
func (c *Call) takeReport(j job, report schemas.Report, letter *post) (decide.Events, error) {
	return c.takeAnswer(j, func(j job) (decide.Events, error) { return c.verifyReport(j, report, letter) })
}

// awaitCommit waits for the commit that a report's events ask for, if they do, and returns why that was refused.
func (rt *Runtime) awaitCommit(events decide.Events) error {
	intent, _, asked := decide.Find[schemas.CommitRequested](events)
	if !asked {
		return nil
	}
	if err := awaitEffectOf[schemas.CommitRequested](rt, events, decide.Commit, decide.SettleCommit); err != nil {
		return err
	}
	if j, _ := rt.job(intent.Work()); j.attempt.CommitSequence == intent.Sequence && j.attempt.Refusal != nil {
		refusal := *j.attempt.Refusal // An earlier daemon recorded it.
		return refusal.WithHint("mend that, and report again")
	}
	return nil
}

// verifyReport checks a report against Git and records it, with the letter that it came
// in, if any. A refusal leaves the assignment open. The caller holds the work's queue.
func (c *Call) verifyReport(j job, report schemas.Report, letter *post) (decide.Events, error) {
	if j.ID.Role() != schemas.Implementer {
		return nil, store.View(c.rt.store, func(s *projections.State) error {
			return decide.CheckRole(s, j.attempt.Session, schemas.Implementer)
		})
	}
	if report.TaskID != "" && report.TaskID != j.ID.TaskID {
		return nil, badEvidence("the report is for %s, but your assignment is %s", document.Quote(string(report.TaskID)), j.ID).
			WithHint("read the current assignment with \"coordinate-agents brief\", and report on that")
	}
	if !j.attempt.Prepared {
		return nil, notHandedOver(j)
	}
	if err := c.rt.journal.Writable(); err != nil {
		return nil, err
	}
	// Git runs as the person who dispatched the work, not as the agent would have it.
	tree, err := j.tree(c.rt.callerOf(j.ID.TaskID).git())
	if err != nil {
		return nil, err
	}
	check := &secretsCheck{jobSecrets: c.secretsOf(j)}
	report = check.maskReport(report)
	v := &verifier{Call: c, job: j, tree: tree, report: report, letter: letter, secrets: check}
	for _, check := range []func() error{v.look, v.checkCommittedSecrets, v.checkNames, v.findHiddenFiles, v.checkUncommittedSecrets, v.gatherChanges} {
		if err := check(); err != nil {
			return nil, err
		}
	}
	if v.toCommit != nil {
		return v.requestCommit()
	}
	return v.conclude(nil)
}

// lastBytes keeps the end of text, where a summary or a log has its conclusion.
func lastBytes(text string, bytesMax int) string {
	if len(text) <= bytesMax {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-bytesMax:], "")
}
