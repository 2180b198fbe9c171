package terminals

import (
	"cmp"
	"strings"

	"github.com/google/uuid"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/decide"
	"coordinate-agents/commands/store"
	"coordinate-agents/commands/work/venue"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// queueInput records that an input is to be typed. question is the one that an answer is meant for.
func queueInput(c *call.Call, id schemas.SessionID, input sessions.Input, question string) (decide.Events, error) {
	input.ID = uuid.NewString()
	return c.Commit(func(s *projections.State) (decide.Events, error) {
		session, err := decide.FindSession(s, id)
		if err := cmp.Or(err, decide.CheckReach(s, c.Actor.SessionID, id)); err != nil {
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

// SessionWrite types into a session, and watches briefly for the delivery. An answer is typed only at its own question.
func SessionWrite(c *call.Call, in api.SessionWriteInput) (out api.SessionWriteResult, err error) {
	if err := schemas.CheckText("the input", in.Input, schemas.TextBytesMax); err != nil {
		return out, err
	}
	in.Answer = in.Answer || in.QuestionID != ""
	if in.Answer {
		if err := c.RefuseInSession("answer another agent's question"); err != nil {
			return out, err
		}
	}
	in.SessionID = sessionMeant(c, in.SessionID)
	before, _ := SessionRecord(c, in.SessionID)
	question := cmp.Or(in.QuestionID, c.LastShown(string(in.SessionID)))
	events, err := c.Once(func() (decide.Events, error) {
		return queueInput(c, in.SessionID, sessions.Input{Text: in.Input, Submit: *cmp.Or(in.Submit, new(true)), Answer: in.Answer}, question)
	})
	if err == nil {
		err = call.AwaitEffectOf[schemas.SessionInputQueued](c.Runtime, events, decide.TypeInput)
	}
	if err != nil {
		return out, err
	}
	e, queued, _ := decide.Find[schemas.SessionInputQueued](events)
	in.SessionID = e.SessionID
	if in.Answer && in.QuestionID == "" {
		c.NoteSession(before) // A repeat means the same question.
	}
	err = c.AwaitFor(store.Subject(in.SessionID), venue.WriteWatch, func(s *projections.State) bool {
		session := s.Session(in.SessionID)
		out.Delivery = session.Delivery(queued.ID)
		return out.Delivery.State != schemas.DeliveryQueued || (session.Record.NeedsInput && !in.Answer)
	})
	if err == nil && in.Answer && before.NeedsInput && out.Delivery.State != schemas.DeliveryFailed {
		// A caller that saw the same question in the result might answer it twice.
		err = c.AwaitFor(store.Subject(in.SessionID), venue.AnswerWatch, func(s *projections.State) bool {
			return s.Session(in.SessionID).Record.QuestionID != before.QuestionID
		})
	}
	if err == nil && out.Delivery.OtherQuestion {
		err = store.View(c.Store, func(s *projections.State) error { return decide.OtherQuestion(s.Session(in.SessionID), question) })
	}
	if err == nil && out.Delivery.State == schemas.DeliveryFailed {
		err = schemas.Errorf(schemas.CodeSessionWriteFailed, "the input was not delivered: %s", out.Delivery.Reason).
			WithHint("look at the session: coordinate-agents session inspect %s", in.SessionID)
	}
	if err != nil {
		return out, err
	}
	out.Session, err = SessionRecord(c, in.SessionID)
	return out, err
}
