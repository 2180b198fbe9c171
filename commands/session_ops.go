package commands

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/secrets"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// The bounds of one page of output, and how long a write waits to be typed.
const (
	readLinesDefault    = 100
	readLinesMax        = 200
	inspectBytesDefault = 16 << 10
	readBytesMax        = 32 << 10
	writeWatch          = 10 * time.Second
	answerWatch         = 3 * time.Second
)

// session returns a session's record.
func (c *Call) session(id schemas.SessionID) (api.Session, error) {
	found, err := sessionStatus(c, api.SessionViewInput{SessionRef: api.SessionRef{SessionID: id}})
	return found.Session, err
}

// askActivity brings the times of live sessions' last output up to date. They come
// from the hosts: recording them would take an event for every line.
func (c *Call) askActivity(records []api.Session, at api.Moment) {
	if at.At != nil || c.rt.isReader() {
		return
	}
	ctx, cancel := context.WithTimeout(c.ctx, 250*time.Millisecond)
	defer cancel()
	inParallel(records, func(i int, record api.Session) {
		if record.State.Live() && record.State != schemas.SessionStarting && record.Worker == "" {
			if status, err := c.rt.host(record.ID).Status(ctx); err == nil && !status.LastActivity.IsZero() {
				records[i].LastActivityAt = schemas.TimeOf(status.LastActivity)
			}
		}
	})
}

func sessionStatus(c *Call, in api.SessionViewInput) (api.SessionResult, error) {
	found, err := queryAt(c, in.Moment, func(s *projections.State) ([]api.Session, error) {
		session, err := decide.FindSession(s, decide.SessionMeant(s, in.SessionID))
		if err != nil {
			return nil, err
		}
		return []api.Session{session.Record}, nil
	})
	if err != nil {
		return api.SessionResult{}, err
	}
	c.askActivity(found, in.Moment)
	return api.SessionResult{Session: found[0]}, nil
}

func sessionList(c *Call, in api.ListInput) (api.SessionListResult, error) {
	out, err := queryAt(c, in.Moment, func(s *projections.State) (out api.SessionListResult, err error) {
		var ids []string
		ids, out.Total, err = listing[schemas.SessionState]{
			rows: s.Sessions.Rows(), size: s.Sessions.Len, states: schemas.SessionState("").Values(),
		}.page(in.Page)
		for _, id := range ids {
			out.Sessions = append(out.Sessions, s.Session(schemas.SessionID(id)).Record)
		}
		return out, err
	})
	c.askActivity(out.Sessions, in.Moment)
	return out, err
}

func sessionRead(c *Call, in api.SessionReadInput) (out api.SessionReadResult, err error) {
	if lines, bytes := readBounds(in); lines < 1 || bytes < 1 || (in.Cursor != nil && *in.Cursor < 0) {
		return out, invalid("--max-lines and --max-bytes must be at least 1, and --cursor at least 0")
	}
	if in.Screen && in.Cursor != nil {
		return out, invalid("--screen gives the screen as it is now, so it takes no --cursor")
	}
	found, err := sessionStatus(c, api.SessionViewInput{SessionRef: in.SessionRef, Moment: in.Moment})
	out.Session, in.SessionID = found.Session, found.Session.ID
	if err == nil {
		err = c.checkReach(in.SessionID)
	}
	if err != nil {
		return out, err
	}
	until, err := c.outputUntil(out.Session, in.Moment)
	if err != nil {
		return out, err
	}
	out.State, out.LastActivityAt = out.Session.State, out.Session.LastActivityAt
	if out.Session.Worker != "" {
		return c.readRemote(out, in, until)
	}
	err = c.readHere(&out, in, until)
	return out, err
}

func readBounds(in api.SessionReadInput) (lines, bytes int) {
	return *cmp.Or(in.MaxLines, new(readLinesDefault)), *cmp.Or(in.MaxBytes, new(readBytesMax))
}

// readHere fills in the output of a session on this machine, up to a time unless that is zero.
func (c *Call) readHere(out *api.SessionReadResult, in api.SessionReadInput, until time.Time) (err error) {
	lines, bytes := readBounds(in)
	out.LogGone = c.rt.logGone(in.SessionID)
	if in.Screen {
		var frame sessions.Frame
		if until.IsZero() {
			frame, err = c.rt.host(in.SessionID).Screen(c.ctx)
		} else {
			frame, err = c.rt.host(in.SessionID).ScreenAt(until)
		}
		out.Screen = &api.Screen{Columns: frame.Columns, Rows: frame.Rows, CursorColumn: frame.CursorColumn, CursorRow: frame.CursorRow}
		text := frame.Text()
		out.Output.Output = lastBytes(text, min(bytes, readBytesMax))
		out.Truncated = len(out.Output.Output) < len(text)
		return err
	}
	out.Output, err = c.rt.host(in.SessionID).Read(sessions.ReadOptions{Cursor: in.Cursor, MaxLines: min(lines, readLinesMax), MaxBytes: min(bytes, readBytesMax), Until: until})
	return err
}

// outputUntil gives the time up to which a session's output belongs to a moment of the past, and zero for the present.
func (c *Call) outputUntil(session api.Session, at api.Moment) (time.Time, error) {
	switch {
	case at.At == nil:
		return time.Time{}, nil
	case !session.State.Live():
		return time.Now(), nil
	default:
		return queryAt(c, at, func(s *projections.State) (time.Time, error) { return s.Time.Std(), nil })
	}
}

// sessionAttach finds the session, and says whether the caller may attach. The
// door then connects to its host, so that a viewer outlasts the daemon.
func sessionAttach(c *Call, in api.SessionAttachInput) (api.SessionResult, error) {
	if err := c.refuseInSession("type into another agent's terminal"); err != nil && !in.ReadOnly {
		return api.SessionResult{}, err
	}
	id, err := store.Query(c.rt.store, func(s *projections.State) (schemas.SessionID, error) {
		session, err := decide.SessionToAttach(s, in.Target, in.SubtaskID)
		if err != nil {
			return "", err
		}
		return session.Record.ID, decide.CheckReach(s, c.actor.SessionID, session.Record.ID)
	})
	if err != nil {
		return api.SessionResult{}, err
	}
	// A start that fails shows in the session's record.
	_ = c.rt.awaitEffects(func(e decide.Effect) bool { return e.Session == id && e.Kind == decide.StartSession })
	return sessionStatus(c, api.SessionViewInput{SessionRef: api.SessionRef{SessionID: id}})
}

func sessionInspect(c *Call, in api.SessionInspectInput) (api.SessionInspectResult, error) {
	in.MaxBytes = cmp.Or(in.MaxBytes, new(inspectBytesDefault))
	shown, err := sessionRead(c, api.SessionReadInput{SessionInspectInput: in})
	return api.SessionInspectResult{Session: shown.Session, Output: shown.SessionOutput}, err
}

// sessionOpen starts an agent in the checkout, with no assignment, or returns
// one that is free there.
func sessionOpen(c *Call, in api.SessionOpenInput) (out api.SessionOpenResult, err error) {
	// Two calls at once get one session.
	defer c.rt.locks.lock("open " + string(in.Agent))()
	var id schemas.SessionID
	open := func() (events decide.Events, err error) {
		id, events, err = c.openSession(in)
		return events, err
	}
	events, err := c.once(open)
	id = cmp.Or(id, decide.SessionOf(events))
	if err == nil && c.rt.lostBeforeItsStart(id) {
		events, err = open()
	}
	if err != nil {
		return out, err
	}
	if err := c.rt.awaitEffects(func(e decide.Effect) bool { return e.Session == id && e.Kind == decide.StartSession }); err != nil {
		return out, err
	}
	if err := awaitEffectOf[schemas.SessionInputQueued](c.rt, events, decide.TypeInput); err != nil {
		return out, err
	}
	_, _, started := decide.Find[schemas.SessionRequested](events)
	out.Reused = !started
	out.Session, err = c.session(id)
	return out, err
}

// lostBeforeItsStart reports whether an earlier daemon asked for a session whose agent provably never ran.
func (rt *Runtime) lostBeforeItsStart(id schemas.SessionID) bool {
	// A folder that is gone proves nothing.
	if rt.sessionCopy(id).Sequence > rt.store.Opened || rt.logGone(id) {
		return false
	}
	status, err := rt.host(id).Status(rt.life)
	return err == nil && status.NeverStarted
}

func (c *Call) openSession(in api.SessionOpenInput) (id schemas.SessionID, events decide.Events, err error) {
	p, err := c.trustedProject()
	if err := cmp.Or(schemas.CheckText("the initial prompt", in.InitialPrompt, schemas.TextBytesMax), err); err != nil {
		return "", nil, err
	}
	user, err := c.readUser()
	if err != nil {
		return "", nil, err
	}
	l, err := c.findLauncher(p, user, in.Agent)
	if err != nil {
		return "", nil, err
	}
	if l.agent.Adapter == schemas.BusAdapter {
		return "", nil, schemas.Errorf(schemas.CodeUnsupportedCapability, "%s works from the bus, and has no terminal", in.Agent).
			WithHint("write to it with \"coordinate-agents bus send\"")
	}
	if err := c.keepProject(p); err != nil {
		return "", nil, err
	}
	id = store.View(c.rt.store, func(s *projections.State) schemas.SessionID {
		return decide.Reusable(s, in.Agent, l.digest(), c.root, "")
	})
	if id != "" {
		if in.InitialPrompt != "" {
			events, err = c.queueInput(id, sessions.Input{Text: in.InitialPrompt, Submit: true}, "")
		}
		return id, events, err
	}
	request := adapters.LaunchRequest{Dir: c.root, Language: cmp.Or(in.Language, "en"), Prompt: in.InitialPrompt}
	plan, err := c.planStart(newSessionID(), l, request, uuid.NewString(), false)
	if err != nil {
		return "", nil, err
	}
	plan.spec.Secrets = secrets.Entries(c.usersSecrets(c.root))
	events, err = c.commit(func(s *projections.State) (decide.Events, error) {
		session := &projections.Session{Record: api.Session{ID: plan.id, Agent: in.Agent}}
		events := append(c.changeEvents(s, p, "file"), decide.OnSession(session, plan.requested))
		if first := plan.spec.FirstInput; first != nil {
			events = append(events, decide.OnSession(session, schemas.SessionInputQueued{ID: first.ID, Bytes: len(first.Text)}))
		}
		return events, nil
	}, plan.attachment)
	return plan.id, events, err
}

// queueInput records that an input is to be typed. question is the one that an answer is meant for.
func (c *Call) queueInput(id schemas.SessionID, input sessions.Input, question string) (decide.Events, error) {
	input.ID = uuid.NewString()
	return c.commit(func(s *projections.State) (decide.Events, error) {
		session, err := decide.FindSession(s, id)
		if err := cmp.Or(err, decide.CheckReach(s, c.actor.SessionID, id)); err != nil {
			return nil, err
		}
		if !session.Usable() {
			err := schemas.Errorf(schemas.CodeSessionNotHealthy, "%s has ended or is closing, and takes no input", id).
				WithHint("its output is kept: coordinate-agents session read %s", id)
			err.SessionID = id
			return nil, err
		}
		queued := schemas.SessionInputQueued{ID: input.ID, Bytes: len(input.Text)}
		if input.Answer {
			if err := decide.CheckQuestion(session, question); err != nil {
				return nil, err
			}
			// The host checks again as it types. One too old for that gets a single answer to each question.
			input.Question = new(session.Asked)
			if session.Asked == 0 && (input.Submit || strings.ContainsAny(input.Text, "\r\n")) {
				queued.Answers = session.Record.QuestionID
			}
		}
		return decide.Events{decide.OnSession(session, queued)}, nil
	}, func(schemas.Event) any { return input })
}

func (c *Call) sessionMeant(id schemas.SessionID) schemas.SessionID {
	return store.View(c.rt.store, func(s *projections.State) schemas.SessionID { return decide.SessionMeant(s, id) })
}

func sessionWrite(c *Call, in api.SessionWriteInput) (out api.SessionWriteResult, err error) {
	if err := schemas.CheckText("the input", in.Input, schemas.TextBytesMax); err != nil {
		return out, err
	}
	in.Answer = in.Answer || in.QuestionID != ""
	if in.Answer {
		if err := c.refuseInSession("answer another agent's question"); err != nil {
			return out, err
		}
	}
	in.SessionID = c.sessionMeant(in.SessionID)
	before, _ := c.session(in.SessionID)
	question := cmp.Or(in.QuestionID, c.lastShown(string(in.SessionID)))
	events, err := c.once(func() (decide.Events, error) {
		return c.queueInput(in.SessionID, sessions.Input{Text: in.Input, Submit: *cmp.Or(in.Submit, new(true)), Answer: in.Answer}, question)
	})
	if err == nil {
		err = awaitEffectOf[schemas.SessionInputQueued](c.rt, events, decide.TypeInput)
	}
	if err != nil {
		return out, err
	}
	e, queued, _ := decide.Find[schemas.SessionInputQueued](events)
	in.SessionID = e.SessionID
	if in.Answer && in.QuestionID == "" {
		c.noteSession(before) // A repeat means the same question.
	}
	err = c.awaitFor(store.Subject(in.SessionID), writeWatch, func(s *projections.State) bool {
		session := s.Session(in.SessionID)
		out.Delivery = session.Delivery(queued.ID)
		return out.Delivery.State != schemas.DeliveryQueued || (session.Record.NeedsInput && !in.Answer)
	})
	if err == nil && in.Answer && before.NeedsInput && out.Delivery.State != schemas.DeliveryFailed {
		// A caller that saw the same question in the result might answer it twice.
		err = c.awaitFor(store.Subject(in.SessionID), answerWatch, func(s *projections.State) bool {
			return s.Session(in.SessionID).Record.QuestionID != before.QuestionID
		})
	}
	if err == nil && out.Delivery.Reason == sessions.ErrOtherQuestion.Error() {
		err = store.View(c.rt.store, func(s *projections.State) error { return decide.OtherQuestion(s.Session(in.SessionID), question) })
	}
	if err == nil && out.Delivery.State == schemas.DeliveryFailed {
		err = schemas.Errorf(schemas.CodeSessionWriteFailed, "the input was not delivered: %s", out.Delivery.Reason).
			WithHint("look at the session: coordinate-agents session inspect %s", in.SessionID)
	}
	if err != nil {
		return out, err
	}
	out.Session, err = c.session(in.SessionID)
	return out, err
}

func sessionClose(c *Call, in api.SessionCloseInput) (out api.SessionResult, err error) {
	terms, err := closeTerms(in.CloseTimeout)
	if err != nil {
		return out, err
	}
	terms.Graceful = *cmp.Or(in.Graceful, new(true))
	id := c.sessionMeant(in.SessionID)
	events, err := c.commitOnce(func(s *projections.State) (decide.Events, error) {
		session, err := decide.FindSession(s, id)
		if err := cmp.Or(err, decide.CheckReach(s, c.actor.SessionID, id)); err != nil {
			return nil, err
		}
		return terms.Apply(decide.RequestClose(session, "closed on request")), nil
	})
	if err != nil {
		return out, err
	}
	id = cmp.Or(decide.SessionOf(events), id)
	if err := c.rt.awaitEffects(func(e decide.Effect) bool { return e.Session == id && e.Kind == decide.CloseSession }); err != nil {
		return out, err
	}
	out.Session, err = c.session(id)
	return out, err
}
