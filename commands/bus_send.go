package commands

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

const (
	alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	keyBytesMax  = 512
	typeBytesMax = 64
)

// post is a letter on its way, which a report takes along to be recorded with its outcome.
type post struct {
	id schemas.MessageID
	schemas.Letter
}

// after adds the letter to the events that end an assignment. It is nil for a report that came another way.
func (p *post) after(events decide.Events, round int) decide.Events {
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
	sent := decide.OnMessage(p.id, p.From, schemas.MessageSent{Letter: letter, Round: round})
	sent.TaskID, sent.SubtaskID = events[0].TaskID, events[0].SubtaskID
	return append(events, sent)
}

func checkKey(flag, key string) error {
	if len(key) > keyBytesMax || strings.Trim(key, alphanumeric+"._/@:+-") != "" {
		return invalid("%s takes up to %d letters, digits and ._/@:+-, not %s", flag, keyBytesMax, document.Quote(key))
	}
	return nil
}

// compose checks and redacts a message.
func (c *Call) compose(in api.BusSendInput) (*post, error) {
	kind := strings.ToUpper(strings.TrimSpace(in.Type))
	if kind == "" || len(kind) > typeBytesMax || strings.Trim(kind, alphanumeric+"_.-") != "" {
		return nil, invalid("the type must be one word of up to %d letters, digits and _, such as QUESTION, not %s", typeBytesMax, document.Quote(in.Type))
	}
	_, err := c.busProject(in.From, in.To)
	if err := cmp.Or(err, schemas.CheckText("the subject", in.Subject, schemas.TitleBytesMax), schemas.CheckText("the body", in.Body, schemas.TextBytesMax),
		checkKey("--dedupe-key", in.DedupeKey), checkKey("--related-commit", in.RelatedCommit)); err != nil {
		return nil, err
	}
	random := uuid.New()
	p := &post{id: schemas.MessageID(hex.EncodeToString(random[:])), Letter: schemas.Letter{
		From: in.From, To: in.To, Type: kind, Subject: c.redact(in.Subject), Body: c.redact(in.Body),
		RelatedCommit: c.redact(in.RelatedCommit), DedupeKey: c.redact(in.DedupeKey),
	}}
	if in.DedupeKey != "" {
		p.id = projections.MessageIDOf(in.From, in.To, in.DedupeKey)
	} else if request := c.request.ID(); request != "" {
		// A report's letter is posted with its commit, which may come after a restart. This finds it again.
		p.id = projections.MessageIDOf(in.From, in.To, "\x00"+request)[:len(p.id)]
	}
	return p, nil
}

// busSend posts a message. One that reports on an assignment is posted only if the report is accepted.
func busSend(c *Call, in api.BusSendInput) (out api.BusSendResult, err error) {
	p, err := c.compose(in)
	if err != nil {
		return out, err
	}
	if p.isReport() {
		// Two sends of one report are verified once.
		defer c.rt.locks.lock("message " + string(p.id))()
	}
	events, err := c.once(func() (decide.Events, error) { return c.deliver(p, in) })
	if err != nil {
		return out, err
	}
	if p.Type == schemas.MessageDone && events != nil && events[0].TaskID != "" {
		if p.id, err = c.concludedReport(p.id, events); err != nil {
			return out, schemas.AsError(err).About(events[0].Work())
		}
	}
	out.Duplicate = events == nil
	found, err := c.messageResult(p.id)
	out.Message = found.Message
	if found.Message.TaskID != "" && p.isReport() {
		if now := c.rt.outcome(schemas.WorkID{TaskID: found.Message.TaskID, SubtaskID: found.Message.SubtaskID}); now.Round == found.Message.Round {
			out.Report = &now
		}
	}
	return out, err
}

func (p *post) isReport() bool {
	return p.Type == schemas.MessageDone || p.Type == schemas.MessageFailed
}

// deliver returns no events for a message that has been posted before.
func (c *Call) deliver(p *post, in api.BusSendInput) (decide.Events, error) {
	if p.isReport() {
		if store.View(c.rt.store, func(s *projections.State) bool { return s.Bus.Messages.Get(p.id) != nil }) {
			return nil, c.checkDuplicate(p, in)
		}
		if events, err := c.reportOnBus(p, in); events != nil || err != nil {
			return events, err
		}
	}
	return c.commit(func(s *projections.State) (decide.Events, error) { return decide.Send(s, p.id, p.Letter), nil })
}

// concludedReport waits for a report's outcome, and returns the message that tells of it: the letter,
// or the notice that stands for one which was lost when the daemon stopped during the commit.
func (c *Call) concludedReport(letter schemas.MessageID, events decide.Events) (schemas.MessageID, error) {
	if err := c.rt.awaitCommit(events); err != nil {
		return "", err
	}
	if _, err := c.rt.reportResult(events[0].Work()); err != nil {
		return "", err
	}
	return store.View(c.rt.store, func(s *projections.State) schemas.MessageID {
		if s.Bus.Messages.Get(letter) != nil {
			return letter
		}
		return s.Report(s.Work(events[0].Work())).ID
	}), nil
}

// checkDuplicate refuses a report on open work whose key an earlier message has used. Its sender would take it for accepted.
func (c *Call) checkDuplicate(p *post, in api.BusSendInput) error {

	named, report, _ := readReport(in)
	j, err := c.reportedJob(p, named, report.Round)
	if report.Round == 0 && named.TaskID != "" && schemas.HasCode(err, schemas.CodeEvidenceInvalid) {
		return err // It does not say whether it is the repeat or the next round's.
	}
	if j.attempt.Sequence == 0 {
		return nil
	}
	return badEvidence("the dedupe key %s belongs to an earlier message, so round %d of %s is still unreported", document.Quote(p.DedupeKey), j.Record.Round, j.ID).
		WithHint("send it with a key of its own, such as one that ends in :round:%d:done", j.Record.Round).About(j.ID)
}

// reportedJob finds the open assignment that a message reports on, if any.
func (c *Call) reportedJob(p *post, named schemas.WorkID, round int) (job, error) {
	return store.Query(c.rt.store, func(s *projections.State) (job, error) {
		own := s.AssignmentOf(c.actor.SessionID)
		if own != nil && cmp.Or(named.TaskID, own.ID.TaskID) == own.ID.TaskID {
			named = schemas.WorkID{TaskID: own.ID.TaskID, SubtaskID: cmp.Or(named.SubtaskID, own.ID.SubtaskID)}
		}
		w, err := decide.ReportedWork(s, p.From, named, round)
		switch {
		case w == nil || err != nil:
			return job{}, err
		case c.actor.SessionID != "" && w != own && w.Attempt.Venue != projections.OnBus:
			return job{}, schemas.Errorf(schemas.CodeRoleForbidden, "%s is another session's assignment", w.ID).WithHint("report only on your own").About(w.ID)
		default:
			return jobFrom(s, w), nil
		}
	})
}

// reportOnBus treats a message as "done" or "fail" would. It returns no events if the message is about no work.
func (c *Call) reportOnBus(p *post, in api.BusSendInput) (decide.Events, error) {
	named, report, err := readReport(in)
	if err != nil {
		return nil, err
	}
	j, err := c.reportedJob(p, named, report.Round)
	if err != nil || j.attempt.Sequence == 0 {
		return nil, err
	}
	if report.Round == 0 {
		if err := c.checkTold(j); err != nil {
			return nil, err
		}
	}
	if p.Type == schemas.MessageFailed {
		return c.giveUp(j, cmp.Or(strings.TrimSpace(report.Summary), in.Subject), p)
	}
	report.Summary, report.Round = lastBytes(c.redact(report.Summary), schemas.DetailsBytesMax), j.Record.Round
	events, err := c.takeReport(j, report, p)
	if err == nil && events == nil {
		_, err = c.rt.stillOpen(j)
	}
	if err != nil {
		return nil, schemas.AsError(err).About(j.ID)
	}
	return events, nil
}

// readReport finds the work, the round and the commit that a message names. Of each
// kind of line the first counts, so that a quoted log cannot change them.
func readReport(in api.BusSendInput) (named schemas.WorkID, report schemas.Report, err error) {
	report = schemas.Report{
		Commit: in.RelatedCommit, CommitAll: in.CommitAll, Paths: in.Paths, Message: in.CommitMessage, AllowDirty: in.AllowDirty, NoChanges: in.NoChanges,
		AddIgnored: in.AddIgnored, AllowMarkers: in.AllowMarkers, AllowBrokenHook: in.AllowBrokenHook,
	}
	var round string
	var summary strings.Builder
	for line := range strings.Lines(in.Body) {
		label, value, found := strings.Cut(line, ":")
		if !found {
			label, value, _ = strings.Cut(line, "=")
		}
		// Models dress these lines in Markdown.
		label, value = strings.ToLower(strings.Trim(label, " \t-*`\uFEFF")), strings.Trim(value, " \t\r\n*`")
		switch {
		case label == "task id" && named.TaskID == "":
			named.TaskID = schemas.TaskID(value)
		case label == "subtask id" && named.SubtaskID == "":
			named.SubtaskID = schemas.SubtaskID(value)
		case label == "round" && round == "":
			round = value
		default:
			isCommit := slices.Contains([]string{"commit", "implementationcommit", "implementation commit"}, label)
			if isCommit && report.Commit == "" && len(value) >= 7 && len(value) <= 64 && strings.Trim(value, "0123456789abcdefABCDEF") == "" {
				report.Commit = value
			}
			summary.WriteString(line)
		}
	}
	report.Summary = strings.TrimSpace(summary.String())
	// The keys of the Node program's reports are task:ID:round:N:done.
	key := strings.Split(in.DedupeKey, ":")
	for i, part := range key {
		if named.TaskID == "" && schemas.TaskID(part).Valid() {
			named.TaskID = schemas.TaskID(part)
		} else if i > 0 && key[i-1] == "round" {
			round = cmp.Or(round, part)
		}
	}
	report.Round, err = strconv.Atoi(cmp.Or(round, "0"))
	if round != "" && (err != nil || report.Round < 1) {
		return named, report, badEvidence("%s is no round", document.Quote(round)).WithHint("copy the \"Round:\" line of the assignment")
	}
	return named, report, nil
}
