package bus

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/verify"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

const (
	keyBytesMax  = 512
	typeBytesMax = 64
)

func checkKey(flag, key string) error {
	if len(key) > keyBytesMax || strings.Trim(key, call.Alphanumeric+"._/@:+-") != "" {
		return call.Invalid("%s takes up to %d letters, digits and ._/@:+-, not %s", flag, keyBytesMax, document.Quote(key))
	}
	return nil
}

// compose checks and redacts a message.
func compose(c *call.Call, in api.BusSendInput) (*verify.Letter, error) {
	kind := strings.ToUpper(strings.TrimSpace(in.Type))
	if kind == "" || len(kind) > typeBytesMax || strings.Trim(kind, call.Alphanumeric+"_.-") != "" {
		return nil, call.Invalid("the type must be one word of up to %d letters, digits and _, such as QUESTION, not %s", typeBytesMax, document.Quote(in.Type))
	}
	_, err := config.ProjectWith(c, in.From, in.To)
	if err := cmp.Or(err, schemas.CheckText("the subject", in.Subject, schemas.TitleBytesMax), schemas.CheckText("the body", in.Body, schemas.TextBytesMax),
		checkKey("--dedupe-key", in.DedupeKey), checkKey("--related-commit", in.RelatedCommit)); err != nil {
		return nil, err
	}
	random := uuid.New()
	p := &verify.Letter{ID: schemas.MessageID(hex.EncodeToString(random[:])), Letter: schemas.Letter{
		From: in.From, To: in.To, Type: kind, Subject: c.Redact(in.Subject), Body: c.Redact(in.Body),
		RelatedCommit: c.Redact(in.RelatedCommit), DedupeKey: c.Redact(in.DedupeKey),
	}}
	if in.DedupeKey != "" {
		p.ID = projections.MessageIDOf(in.From, in.To, in.DedupeKey)
	}
	return p, nil
}

// Send posts a message. One that reports on an assignment is posted only if the report is accepted.
func Send(c *call.Call, in api.BusSendInput) (out api.BusSendResult, err error) {
	p, err := compose(c, in)
	if err != nil {
		return out, err
	}
	if p.IsReport() {
		// Two sends of one report are verified once.
		defer c.Locks.Lock("message " + string(p.ID))()
	}
	events, err := c.Once(func() (decide.Events, error) { return deliver(c, p, in) })
	if err != nil {
		return out, err
	}
	if sent, _, found := decide.Find[schemas.MessageSent](events); found {
		p.ID = sent.MessageID
	}
	if p.Type == schemas.MessageDone && events != nil && events[0].TaskID != "" {
		if p.ID, err = concludedReport(c, events); err != nil {
			return out, schemas.AsError(err).About(events[0].Work())
		}
	}
	out.Duplicate = events == nil
	found, err := messageResult(c, p.ID)
	out.Message = found.Message
	if found.Message.TaskID != "" && p.IsReport() {
		if now := verify.Outcome(c, schemas.WorkID{TaskID: found.Message.TaskID, SubtaskID: found.Message.SubtaskID}); now.Round == found.Message.Round {
			out.Report = &now
		}
	}
	return out, err
}

// deliver returns no events for a message that has been posted before.
func deliver(c *call.Call, p *verify.Letter, in api.BusSendInput) (decide.Events, error) {
	if p.IsReport() {
		if store.View(c.Store, func(s *projections.State) bool { return s.Bus.Messages.Get(p.ID) != nil }) {
			return nil, checkDuplicate(c, p, in)
		}
		if events, err := reportOnBus(c, p, in); events != nil || err != nil {
			return events, err
		}
	}
	return c.Commit(func(s *projections.State) (decide.Events, error) { return decide.Send(s, p.ID, p.Letter), nil })
}

// concludedReport waits for a report's outcome, and returns the message that tells of it: the letter,
// or the notice that stands for one which was lost when the daemon stopped during the commit.
func concludedReport(c *call.Call, events decide.Events) (schemas.MessageID, error) {
	work := events[0].Work()
	if err := verify.AwaitCommit(c, events); err != nil {
		return "", err
	}
	if _, err := verify.ReportResult(c, work); err != nil {
		return "", err
	}
	letters, err := c.LatestEvents(string(work.TaskID), c.Store.Sequence(), 1, func(e schemas.Event) bool {
		_, sent := e.Data.(schemas.MessageSent)
		return sent && e.Work() == work && e.Sequence > events[0].Sequence
	})
	if letters != nil {
		return letters[0].MessageID, nil
	}
	return store.View(c.Store, func(s *projections.State) schemas.MessageID { return s.Report(s.Work(work)).ID }), err
}

// checkDuplicate refuses a report on open work whose key an earlier message has used. Its sender would take it for accepted.
func checkDuplicate(c *call.Call, p *verify.Letter, in api.BusSendInput) error {
	named, report, _ := ReadReport(in)
	w, err := reportedWork(c, p, named, report.Round)
	if report.Round == 0 && named.TaskID != "" && schemas.HasCode(err, schemas.CodeEvidenceInvalid) {
		return err // It does not say whether it is the repeat or the next round's.
	}
	if w.Attempt.Sequence == 0 {
		return nil
	}
	return call.BadEvidence("the dedupe key %s belongs to an earlier message, so round %d of %s is still unreported", document.Quote(p.DedupeKey), w.Record.Round, w.ID).
		WithHint("send it with a key of its own, such as one that ends in :round:%d:done", w.Record.Round).About(w.ID)
}

// reportedWork finds the open assignment that a message reports on, if any.
func reportedWork(c *call.Call, p *verify.Letter, named schemas.WorkID, round int) (call.Work, error) {
	return c.FindWork(func(s *projections.State) (*projections.Work, error) {
		own := s.AssignmentOf(c.Actor.SessionID)
		if own != nil && cmp.Or(named.TaskID, own.ID.TaskID) == own.ID.TaskID {
			named = schemas.WorkID{TaskID: own.ID.TaskID, SubtaskID: cmp.Or(named.SubtaskID, own.ID.SubtaskID)}
		}
		w, err := decide.ReportedWork(s, p.From, named, round)
		if err == nil && w != nil && w != own && c.Actor.SessionID != "" && w.Attempt.Venue != projections.OnBus {
			return nil, schemas.Errorf(schemas.CodeRoleForbidden, "%s is another session's assignment", w.ID).WithHint("report only on your own").About(w.ID)
		}
		return w, err
	})
}

// reportOnBus treats a message as "done" or "fail" would. It returns no events if the message is about no work.
func reportOnBus(c *call.Call, p *verify.Letter, in api.BusSendInput) (decide.Events, error) {
	named, report, err := ReadReport(in)
	if err != nil {
		return nil, err
	}
	w, err := reportedWork(c, p, named, report.Round)
	if err != nil || w.Attempt.Sequence == 0 {
		return nil, err
	}
	if report.Round == 0 {
		if err := verify.CheckTold(c, w); err != nil {
			return nil, err
		}
	}
	if p.Type == schemas.MessageFailed {
		return verify.GiveUp(c, w, cmp.Or(strings.TrimSpace(report.Summary), in.Subject), p)
	}
	report.Summary, report.Round = call.LastBytes(c.Redact(report.Summary), schemas.DetailsBytesMax), w.Record.Round
	events, err := verify.TakeReport(c, w, report, p)
	if err == nil && events == nil {
		_, err = c.StillOpen(w)
	}
	if err != nil {
		return nil, schemas.AsError(err).About(w.ID)
	}
	return events, nil
}

// ReadReport finds the work, the round and the commit that a message names. Of each
// kind of line the first counts, so that a quoted log cannot change them.
func ReadReport(in api.BusSendInput) (named schemas.WorkID, report schemas.Report, err error) {
	report = schemas.Report{
		Commit: in.RelatedCommit, CommitAll: in.CommitAll, Paths: in.Paths, Message: in.CommitMessage, AllowDirty: in.AllowDirty, NoChanges: in.NoChanges,
		AddIgnored: in.AddIgnored, AllowMarkers: in.AllowMarkers, AllowBrokenHook: in.AllowBrokenHook, ChangesTests: in.ChangesTests,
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
		return named, report, call.BadEvidence("%s is no round", document.Quote(round)).WithHint("copy the \"Round:\" line of the assignment")
	}
	return named, report, nil
}
