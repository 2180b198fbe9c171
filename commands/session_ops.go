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
		var ids []schemas.SessionID
		ids, out.Total, err = lister[schemas.SessionID, schemas.SessionState]{
			from: newestFirst(s.SessionOrder), size: len(s.Sessions), states: schemas.SessionState("").Values(),
			exists:  func(id schemas.SessionID) bool { return s.Sessions[id] != nil },
			stateOf: func(id schemas.SessionID) schemas.SessionState { return s.Sessions[id].Record.State },
			words: func(id schemas.SessionID) string {
				record := s.Sessions[id].Record
				return strings.Join([]string{string(record.Agent), string(record.Role), string(record.TaskID), string(record.SubtaskID), string(record.WorkspaceID)}, " ")
			},
		}.page(in.Page)
		for _, id := range ids {
			out.Sessions = append(out.Sessions, s.Sessions[id].Record)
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
	id, err := query(c.rt, func(s *projections.State) (schemas.SessionID, error) {
		session, err := decide.SessionToAttach(s, in.Target, in.SubtaskID)
		if err != nil {
			return "", err
		}
		return session.Record.ID, decide.CheckReach(s, c.actor.SessionID, session.Record.ID)
	})
	if err != nil {
		return api.SessionResult{}, err
	}
	c.rt.locks.lock(string(id))() // wait for a start that is under way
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
	var id schemas.SessionID
	if c.earlier != nil {
		id = c.earlier[len(c.earlier)-1].SessionID
		_, _, fresh := findEvent[schemas.SessionRequested](c.earlier)
		out.Reused = !fresh
		// An agent that provably never ran is still to be started. A folder that is gone proves nothing.
		if status, err := c.rt.host(id).Status(c.ctx); err == nil && status.NeverStarted && !c.rt.logGone(id) {
			c.earlier = nil
		}
	}
	if c.earlier == nil {
		if id, out.Reused, err = c.openSession(in); err != nil {
			return out, err
		}
	}
	out.Session, err = c.session(id)
	return out, err
}

func (c *Call) openSession(in api.SessionOpenInput) (id schemas.SessionID, reused bool, err error) {
	p, err := c.trustedProject()
	if err := cmp.Or(schemas.CheckText("the initial prompt", in.InitialPrompt, schemas.TextBytesMax), err); err != nil {
		return "", false, err
	}
	user, err := c.readUser()
	if err != nil {
		return "", false, err
	}
	l, err := c.findLauncher(p, user, in.Agent)
	if err == nil && l.agent.Adapter == schemas.BusAdapter {
		err = schemas.Errorf(schemas.CodeUnsupportedCapability, "%s works from the bus, and has no terminal", in.Agent).WithHint("write to it with \"coordinate-agents bus send\"")
	}
	if err == nil {
		err = c.keepProject(p)
	}
	if err != nil {
		return "", false, err
	}
	// Two calls at once get one session.
	defer c.rt.locks.lock("open " + string(in.Agent))()
	id = read(c.rt, func(s *projections.State) schemas.SessionID {
		return decide.Reusable(s, in.Agent, l.digest(), c.root, "")
	})
	if id != "" {
		if in.InitialPrompt != "" {
			_, err = c.write(id, sessions.Input{Text: in.InitialPrompt, Submit: true}, "")
		}
		return id, true, err
	}
	request := adapters.LaunchRequest{Dir: c.root, Language: cmp.Or(in.Language, "en"), Prompt: in.InitialPrompt}
	plan, err := c.planStart(newSessionID(), l, request, uuid.NewString(), false)
	if err != nil {
		return "", false, err
	}
	plan.spec.Secrets = secrets.Entries(c.usersSecrets(c.root))
	defer c.rt.locks.lock(string(plan.id))()
	_, err = c.commit(func(s *projections.State) (decide.Events, error) {
		session := &projections.Session{Record: api.Session{ID: plan.id, Agent: in.Agent}}
		events := append(c.changeEvents(s, p, "file"), decide.OnSession(session, plan.requested))
		if first := plan.spec.FirstInput; first != nil {
			events = append(events, decide.OnSession(session, schemas.SessionInputQueued{ID: first.ID, Bytes: len(first.Text)}))
		}
		return events, nil
	})
	if err != nil {
		return "", false, err
	}
	return plan.id, false, c.startHost(plan)
}

// write queues an input, and returns its ID. question is the one that an answer is meant for.
func (c *Call) write(id schemas.SessionID, input sessions.Input, question string) (string, error) {
	input.ID = uuid.NewString()
	// The lock waits out a start, and keeps the inputs in their recorded order.
	defer c.rt.locks.lock(string(id))()
	events, err := c.act(func(s *projections.State) (decide.Events, error) {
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
	})
	_, queued, _ := findEvent[schemas.SessionInputQueued](events)
	if err != nil || c.earlier != nil {
		return queued.ID, err
	}
	return input.ID, c.send(id, input)
}

// sessionMeant is decide.SessionMeant for a change, whose repeat means the session that it meant then.
func (c *Call) sessionMeant(id schemas.SessionID) schemas.SessionID {
	if c.earlier != nil && strings.HasPrefix(string(id), "task-") {
		return cmp.Or(c.earlier[0].SessionID, id)
	}
	return read(c.rt, func(s *projections.State) schemas.SessionID { return decide.SessionMeant(s, id) })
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
	inputID, err := c.write(in.SessionID, sessions.Input{Text: in.Input, Submit: *cmp.Or(in.Submit, new(true)), Answer: in.Answer}, question)
	if err != nil {
		return out, err
	}
	if in.Answer && in.QuestionID == "" {
		c.noteSession(before) // A repeat means the same question.
	}
	err = c.awaitFor(writeWatch, func(s *projections.State) bool {
		session := s.Sessions[in.SessionID]
		out.Delivery = session.Delivery(inputID)
		return out.Delivery.State != schemas.DeliveryQueued || (session.Record.NeedsInput && !in.Answer)
	})
	if err == nil && in.Answer && before.NeedsInput && out.Delivery.State != schemas.DeliveryFailed {
		// A caller that saw the same question in the result might answer it twice.
		err = c.awaitFor(answerWatch, func(s *projections.State) bool {
			return s.Sessions[in.SessionID].Record.QuestionID != before.QuestionID
		})
	}
	if err == nil && out.Delivery.Reason == sessions.ErrOtherQuestion.Error() {
		err = read(c.rt, func(s *projections.State) error { return decide.OtherQuestion(s.Sessions[in.SessionID], question) })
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
	timeout, err := closeTimeout(in.CloseTimeout)
	if err != nil {
		return out, err
	}
	in.SessionID = c.sessionMeant(in.SessionID)
	_, err = c.commit(func(s *projections.State) (decide.Events, error) {
		session, err := decide.FindSession(s, in.SessionID)
		if err := cmp.Or(err, decide.CheckReach(s, c.actor.SessionID, in.SessionID)); err != nil {
			return nil, err
		}
		return decide.CloseSession(session, "closed on request"), nil
	})
	if err == nil {
		err = c.closeHost(in.SessionID, *cmp.Or(in.Graceful, new(true)), timeout)
	}
	if err != nil {
		return out, err
	}
	return sessionStatus(c, api.SessionViewInput{SessionRef: in.SessionRef})
}
