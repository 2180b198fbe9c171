package commands

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"reflect"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// requestState ties a call to its request ID. rt.writing guards recorded.
type requestState struct {
	mark schemas.RequestMark
	// recorded is true once the journal holds the mark.
	recorded bool
}

// flight is a changing call under way. Others with its request ID join it.
type flight struct {
	fingerprint string
	landed      chan struct{}
	response    Response
}

// change runs a changing operation as an effect of the runtime, at most once
// for its request ID.
func (c *Call) change(op *Operation, input any, request Request) Response {
	mark, err := markOf(op, input, request)
	if err != nil {
		return Failure(err)
	}
	stalled := c.rt.nextStall()
	f, first := c.rt.join(mark)
	if f.fingerprint != mark.Fingerprint {
		return Failure(requestIDReused(mark.ID))
	}
	if first {
		c.rt.effects.Go(func() {
			f.response = c.once(op, input, mark)
			c.rt.land(mark.ID, f)
		})
	}
	select {
	case <-f.landed:
		return f.response
	case <-stalled.happened:
		return Failure(stalled.err)
	}
}

func markOf(op *Operation, input any, request Request) (schemas.RequestMark, error) {
	if request.RequestID == "" {
		return schemas.RequestMark{ID: request.RetryID}, nil
	}
	if len(request.RequestID) > schemas.RequestIDMax {
		return schemas.RequestMark{}, invalid("--request-id is over the limit of %d bytes", schemas.RequestIDMax)
	}
	arguments, err := schemas.Marshal(comparableInput(input))
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", op.Name, request.Actor.SessionID, arguments))
	return schemas.RequestMark{ID: request.RequestID, Fingerprint: hex.EncodeToString(digest[:16])}, err
}

// comparableInput leaves out what does not change what a call does: how long
// it watches, and the names of the files that its documents came from.
func comparableInput(input any) any {
	value := reflect.New(reflect.TypeOf(input).Elem()).Elem()
	value.Set(reflect.ValueOf(input).Elem())
	for _, field := range reflect.VisibleFields(value.Type()) {
		switch content := value.FieldByIndex(field.Index); known := content.Interface().(type) {
		case api.Watch:
			content.SetZero()
		case *schemas.Document:
			if known != nil {
				content.Set(reflect.ValueOf(&schemas.Document{Bytes: known.Bytes}))
			}
		}
	}
	return value.Interface()
}

func (rt *Runtime) join(mark schemas.RequestMark) (f *flight, first bool) {
	rt.memory.Lock()
	defer rt.memory.Unlock()
	f = rt.memory.flights[mark.ID]
	if f != nil {
		return f, false
	}
	f = &flight{fingerprint: mark.Fingerprint, landed: make(chan struct{})}
	if mark.ID != "" {
		rt.memory.flights[mark.ID] = f
	}
	return f, true
}

func (rt *Runtime) land(id string, f *flight) {
	rt.memory.Lock()
	defer rt.memory.Unlock()
	delete(rt.memory.flights, id)
	close(f.landed)
}

// once answers from the journal if the call has been made before, and performs
// it otherwise.
func (c *Call) once(op *Operation, input any, mark schemas.RequestMark) Response {
	if mark.ID == "" {
		return c.perform(op, input)
	}
	before := read(c.rt, func(s *projections.State) projections.Request { return s.Requests.ByID[mark.ID] })
	c.request = &requestState{mark: mark, recorded: before.First != 0}
	if before.First != 0 {
		if before.Fingerprint != mark.Fingerprint {
			return Failure(requestIDReused(mark.ID))
		}
		var err error
		if c.earlier, err = c.rt.journal.Message(c.ctx, cmp.Or(before.Answer, before.First)); err != nil {
			return Failure(err)
		}
		if _, answer, found := findEvent[schemas.RequestCompleted](c.earlier); found {
			return Response{Result: answer.Result, Error: answer.Error}
		}
	}
	response := c.perform(op, input)
	if mark.Fingerprint != "" {
		c.keepAnswer(response)
	}
	return response
}

// keepAnswer records the response for repeats. A refusal that did nothing is
// not kept, so the same ID can be used once its cause is mended. Nor is a watch
// that ran out, so a repeat watches again.
func (c *Call) keepAnswer(response Response) {
	if err := response.Error; err != nil && (err.Code == schemas.CodeDaemonUnavailable || err.Code == schemas.CodeEventWriteFailed || err.Code == schemas.CodeWaitTimeout) {
		return
	}
	// Should this fail, a repeat is answered from the call's first events instead.
	_, _ = c.commit(func(*projections.State) (decide.Events, error) {
		if response.Error != nil && !c.request.recorded {
			return nil, nil
		}
		return decide.Events{decide.Note(schemas.RequestCompleted{ID: c.request.mark.ID, Result: response.Result, Error: response.Error})}, nil
	})
}

// act commits a call's one decisive step. In a repeat it appends nothing, and
// returns the events that the first call appended.
func (c *Call) act(choose decision) (decide.Events, error) {
	if c.earlier != nil {
		return c.earlier, nil
	}
	return c.commit(choose)
}

// findEvent returns the first of events whose data is a T.
func findEvent[T schemas.Payload](events []schemas.Event) (schemas.Event, T, bool) {
	for _, e := range events {
		if data, ok := e.Data.(T); ok {
			return e, data, true
		}
	}
	var none T
	return schemas.Event{}, none, false
}

func requestIDReused(id string) error {
	return schemas.Errorf(schemas.CodeRequestIDReused, "the request ID %q was already used with other arguments", id).
		WithHint("use a new ID for a new request")
}
