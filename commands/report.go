package commands

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"coordinate-agents/commands/decide"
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
	if err := schemas.CheckText("the summary", report.Summary, schemas.TextBytesMax); err != nil {
		return api.ReportResult{}, err
	}
	if err := schemas.CheckText("the commit message", report.Message, schemas.DetailsBytesMax); err != nil {
		return api.ReportResult{}, err
	}
	session := c.actor.SessionID
	if err := c.checkRole(schemas.Implementer); err != nil {
		return api.ReportResult{}, err
	}
	j, err := c.rt.jobOf(session, report.Round)
	if c.earlier != nil && (err != nil || j.assignment.Sequence > c.earlier[0].Sequence) {
		return c.rt.reportResult(c.earlier[0].Work())
	}
	if err != nil {
		return api.ReportResult{}, err
	}
	// A report that names its task and round cannot be a late one for another assignment.
	if report.TaskID == "" || report.Round == 0 {
		if err := c.checkTold(j); err != nil {
			return api.ReportResult{}, err
		}
	}
	report.Round = j.Record.Round
	unlock := c.rt.lockWork(j.ID)
	defer unlock()
	if err := c.accept(session, report); journalFault(err) {
		return api.ReportResult{}, c.holdReport(session, c.secretsOf(j).maskReport(report), err)
	} else if err != nil {
		return api.ReportResult{}, schemas.AsError(err).About(j.ID)
	}
	return c.rt.reportResult(j.ID)
}

func fail(c *Call, in api.FailInput) (out api.ReportResult, err error) {
	if c.earlier != nil {
		return c.rt.outcome(c.earlier[0].Work()), nil
	}
	if strings.TrimSpace(in.Reason) == "" {
		return out, invalid("a reason is needed, so that the user knows what to mend")
	}
	j, err := c.rt.jobOf(c.actor.SessionID, 0)
	if err := cmp.Or(err, schemas.CheckText("the reason", in.Reason, schemas.TextBytesMax)); err != nil {
		return out, err
	}
	if err := c.checkTold(j); err != nil {
		return out, err
	}
	defer c.rt.lockWork(j.ID)()
	if j, err = c.rt.jobOf(c.actor.SessionID, j.Record.Round); err != nil {
		return out, err
	}
	err = c.giveUp(j, in.Reason, nil)
	return c.rt.outcome(j.ID), err
}

// giveUp fails an assignment on its agent's word. The caller holds the work's lock.
func (c *Call) giveUp(j job, reason string, letter *post) error {
	failure := schemas.Errorf(schemas.CodeAgentGaveUp, "%s gave up: %s", j.Record.Implementer, lastBytes(c.secretsOf(j).mask(reason), schemas.DetailsBytesMax))
	left := c.rt.leftBehind(j)
	_, err := c.commit(func(s *projections.State) (decide.Events, error) {
		return letter.after(decide.Fail(s, j.ID, j.assignment.Sequence, failure, left), j.Record.Round), nil
	})
	c.trimSessions()
	return err
}

func (c *Call) checkRole(role schemas.Role) error {
	return read(c.rt, func(s *projections.State) error { return decide.CheckRole(s, c.actor.SessionID, role) })
}

// noteRefusal keeps why an agent's answer was refused, to be told if it then exits.
func (c *Call) noteRefusal(j job, err error) {
	if err != nil && !j.assignment.OnBus() && !journalFault(err) {
		c.rt.memory.Lock()
		defer c.rt.memory.Unlock()
		c.rt.memory.refusals[j.assignment.Session] = c.redactError(err).Message
	}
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
	err := c.rt.await(ctx, func(s *projections.State) bool {
		w := s.Work(j.ID)
		delivery := s.Sessions[j.assignment.Session].Delivery(decide.PromptID(j.assignment.Sequence))
		return !w.Holds(j.assignment.Sequence) || (w.Assignment.Prepared && delivery.State != schemas.DeliveryQueued)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return badEvidence("your last assignment is over, and you have not been told of the next one (%s, round %d) yet", j.ID, j.Record.Round).
			WithHint("end your turn to be told; a report on that assignment names it with --task and --round")
	}
	return err
}

func (rt *Runtime) outcome(id schemas.WorkID) api.ReportResult {
	return read(rt, func(s *projections.State) api.ReportResult {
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

// accept is verifyReport for the assignment that a session has.
func (c *Call) accept(session schemas.SessionID, report schemas.Report) error {
	j, err := c.rt.jobOf(session, report.Round)
	if err != nil {
		return err
	}
	return c.verifyReport(j, report, nil)
}

// verifyReport checks a report against Git and records it, with the letter that it came
// in, if any. A refusal leaves the assignment open. The caller holds the work's lock.
func (c *Call) verifyReport(j job, report schemas.Report, letter *post) (err error) {
	defer func() { c.noteRefusal(j, err) }()
	if j.ID.Role() != schemas.Implementer {
		return read(c.rt, func(s *projections.State) error {
			return decide.CheckRole(s, j.assignment.Session, schemas.Implementer)
		})
	}
	if report.TaskID != "" && report.TaskID != j.ID.TaskID {
		return badEvidence("the report is for %s, but your assignment is %s", document.Quote(string(report.TaskID)), j.ID).
			WithHint("read the current assignment with \"coordinate-agents brief\", and report on that")
	}
	if !j.assignment.Prepared {
		return schemas.Errorf(schemas.CodeEvidenceInvalid, "round %d has not been handed to you yet", j.Record.Round).WithHint("wait until you are told of it")
	}
	if err := c.rt.journal.Writable(); err != nil {
		return err
	}
	// Git runs as the person who dispatched the work, not as the agent would have it.
	tree, err := j.tree(c.rt.callerOf(j.ID.TaskID).git())
	if err != nil {
		return err
	}
	check := &secretsCheck{jobSecrets: c.secretsOf(j)}
	report = check.maskReport(report)
	v := verifier{Call: c, job: j, tree: tree, report: report, letter: letter, secrets: check}
	if err := v.look(); err != nil {
		return err
	}
	if err := v.checkCommittedSecrets(); err != nil {
		return err
	}
	if err := v.checkNames(); err != nil {
		return err
	}
	if err := v.findHiddenFiles(); err != nil {
		return err
	}
	if err := v.checkUncommittedSecrets(); err != nil {
		return err
	}
	if v.report.CommitAll {
		err = v.commitForAgent()
	}
	return v.conclude(err)
}

// lastBytes keeps the end of text, where a summary or a log has its conclusion.
func lastBytes(text string, bytesMax int) string {
	if len(text) <= bytesMax {
		return text
	}
	return strings.ToValidUTF8(text[len(text)-bytesMax:], "")
}
