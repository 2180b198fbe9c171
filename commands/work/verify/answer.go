package verify

import (
	"cmp"
	"context"
	"errors"
	"time"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/workdir"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

// takeAnswer has take deal with an agent's answer, while nothing else is done to the work.
// A refusal leaves the attempt open, and is kept to be told if the agent then exits.
func takeAnswer(c *call.Call, w call.Work, take func(call.Work) (decide.Events, error)) (decide.Events, error) {
	defer c.HoldWork(w.ID)()
	w, err := c.StillOpen(w)
	if err != nil {
		return nil, err
	}
	events, err := take(w)
	noteRefusal(c, w, err)
	return events, err
}

// GiveUp fails an attempt on its agent's word.
func GiveUp(c *call.Call, w call.Work, reason string, letter *Letter) (decide.Events, error) {
	return takeAnswer(c, w, func(w call.Work) (decide.Events, error) {
		reason = call.LastBytes(workdir.SecretsOf(c, w).Mask(reason), schemas.DetailsBytesMax)
		failure := schemas.Errorf(schemas.CodeAgentGaveUp, "%s gave up: %s", w.Record.Implementer, reason)
		left := workdir.LeftBehind(c, w)
		return c.Commit(func(s *projections.State) (decide.Events, error) {
			if _, err := decide.StillOpen(s, w.ID, w.Attempt.Sequence); err != nil {
				return nil, err
			}
			return letter.after(decide.Fail(s, w.ID, w.Attempt.Sequence, failure, left), w.Record.Round), nil
		})
	})
}

// CheckTold refuses the word of a reused session that has not been told of its
// new assignment yet: it is about the one before. A quick agent can speak before
// its host has confirmed the delivery, so that is given a moment.
func CheckTold(c *call.Call, work call.Work) error {
	if !work.Record.Dispatch.ReusedSession {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.Ctx, 5*time.Second)
	defer cancel()
	err := c.Store.Await(ctx, store.Subject(work.ID.TaskID), func(s *projections.State) bool {
		w := s.Work(work.ID)
		delivery := s.Session(work.Attempt.Session).Delivery(decide.PromptID(work.Attempt.Sequence))
		return !w.Holds(work.Attempt.Sequence) || (w.Attempt.Prepared && delivery.State != schemas.DeliveryQueued)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return call.BadEvidence("your last assignment is over, and you have not been told of the next one (%s, round %d) yet", work.ID, work.Record.Round).
			WithHint("end your turn to be told; a report on that assignment names it with --task and --round")
	}
	return err
}

// Outcome says how a piece of work stands after a report.
func Outcome(c *call.Call, id schemas.WorkID) api.ReportResult {
	return store.View(c.Store, func(s *projections.State) api.ReportResult {
		out := api.ReportResult{WorkID: id}
		if w := s.Work(id); w != nil {
			out.Round, out.State, out.ScopeAudit = w.Record.Round, decide.StateOf(s, w), w.ScopeAudit
			if n := len(w.Record.Evidence); n > 0 && w.Phase != projections.Failed && w.Phase != projections.Stopped {
				out.Commit, out.Evidence = w.Record.ImplementationCommit, new(w.Record.Evidence[n-1])
			}
			if w.Checking() {
				out.Note = "Your report is accepted, and the project's checks now run on its commit. End your turn; if one fails, you will be told in a new message."
			}
		}
		return out
	})
}

// ReportResult tells an agent what became of its report.
func ReportResult(c *call.Call, id schemas.WorkID) (api.ReportResult, error) {
	out := Outcome(c, id)
	if w, found := c.WorkCopy(id); found && w.Phase == projections.Failed {
		return out, w.Record.LastError
	}
	if out.Evidence == nil {
		return out, schemas.Errorf(schemas.CodeTaskStateConflict, "%s is %s, so the report does not count", id, out.State).WithHint("do no more work").About(id)
	}
	return out, nil
}

// TakeReport verifies a report. If a commit has to be made for it, its events only ask for that: see AwaitCommit.
func TakeReport(c *call.Call, w call.Work, report schemas.Report, letter *Letter) (decide.Events, error) {
	return takeAnswer(c, w, func(w call.Work) (decide.Events, error) { return Report(c, w, report, letter) })
}

// AwaitCommit waits for the commit that a report's events ask for, if they do, and returns why that was refused.
func AwaitCommit(c *call.Call, events decide.Events) error {
	intent, _, asked := decide.Find[schemas.CommitRequested](events)
	if !asked {
		return nil
	}
	if err := call.AwaitEffectOf[schemas.CommitRequested](c.Runtime, events, decide.Commit, decide.SettleCommit); err != nil {
		return err
	}
	if w, _ := c.WorkCopy(intent.Work()); w.Attempt.CommitSequence == intent.Sequence && w.Attempt.Refusal != nil {
		refusal := *w.Attempt.Refusal // An earlier daemon recorded it.
		return refusal.WithHint("mend that, and report again")
	}
	return nil
}

// Report checks a report against Git and records it, with the letter that it came
// in, if any. A refusal leaves the assignment open. The caller holds the work's queue.
func Report(c *call.Call, w call.Work, report schemas.Report, letter *Letter) (decide.Events, error) {
	if w.ID.Role() != schemas.Implementer {
		return nil, store.View(c.Store, func(s *projections.State) error {
			return decide.CheckRole(s, w.Attempt.Session, schemas.Implementer)
		})
	}
	if report.TaskID != "" && report.TaskID != w.ID.TaskID {
		return nil, call.BadEvidence("the report is for %s, but your assignment is %s", document.Quote(string(report.TaskID)), w.ID).
			WithHint("read the current assignment with \"coordinate-agents brief\", and report on that")
	}
	if !w.Attempt.Prepared {
		return nil, notHandedOver(w)
	}
	if err := c.Journal.Writable(); err != nil {
		return nil, err
	}
	// Git runs as the person who dispatched the work, not as the agent would have it.
	tree, err := w.Tree(c.CallerOf(w.ID.TaskID).Git())
	if err != nil {
		return nil, err
	}
	check := &secretsCheck{WorkSecrets: workdir.SecretsOf(c, w)}
	report = check.MaskReport(report)
	v := &verifier{Call: c, work: w, tree: tree, report: report, letter: letter, secrets: check}
	if err := inOrder(v.look, v.checkCommittedSecrets, v.checkNames, v.findHiddenFiles, v.checkUncommittedSecrets, v.gatherChanges); err != nil {
		return nil, err
	}
	if v.toCommit != nil {
		return v.requestCommit()
	}
	return v.conclude(nil)
}

// Answer has give deal with a planner's or a reviewer's answer to its assignment, and returns the events.
func Answer(c *call.Call, role schemas.Role, round int, give func(call.Work) (decide.Events, error)) (decide.Events, error) {
	return c.Once(func() (decide.Events, error) {
		w, err := c.WorkOf(c.Actor.SessionID, round)
		if err := cmp.Or(c.CheckRole(role), err); err != nil {
			return nil, err
		}
		if round == 0 {
			if err := CheckTold(c, w); err != nil {
				return nil, err
			}
		}
		return takeAnswer(c, w, func(w call.Work) (decide.Events, error) {
			if !w.Attempt.Prepared {
				return nil, notHandedOver(w)
			}
			return give(w)
		})
	})
}

func notHandedOver(w call.Work) error {
	return call.BadEvidence("round %d has not been handed to you yet", w.Record.Round).WithHint("wait until you are told of it")
}

// Letter is a message on its way, which a report takes along to be recorded with its outcome.
type Letter struct {
	ID schemas.MessageID
	schemas.Letter
}

// after adds the letter to the events that end an assignment. It is nil for a report that came another way.
func (p *Letter) after(events decide.Events, round int) decide.Events {
	if p == nil || events == nil {
		return events
	}
	if _, failed := events[0].Data.(schemas.WorkFailed); failed && p.Type == schemas.MessageDone {
		return events
	}
	letter := p.Letter
	if done, ok := events[0].Data.(schemas.ImplementationDone); ok {
		letter.RelatedCommit = string(done.Commit)
	}
	sent := decide.OnMessage(p.ID, p.From, schemas.MessageSent{Letter: letter, Round: round})
	sent.TaskID, sent.SubtaskID = events[0].TaskID, events[0].SubtaskID
	return append(events, sent)
}

// IsReport reports whether the letter's type is one that ends an assignment.
func (p *Letter) IsReport() bool {
	return p.Type == schemas.MessageDone || p.Type == schemas.MessageFailed
}
