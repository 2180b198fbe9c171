package store

import (
	"cmp"
	"fmt"
	"sync"

	"coordinate-agents/commands/decide"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Answer is what a request came to: a result, an error, or both.
type Answer struct {
	Result schemas.Raw
	Error  *schemas.Error
}

func refused(err error) Answer { return Answer{Error: schemas.AsError(err)} }

// Request is one call that a client may send again under the same ID.
type Request struct {
	mark schemas.RequestMark
	// recorded is true once the journal holds the mark. Store.writing guards it.
	recorded bool
	// earlier holds the first events of a call with this ID that was cut short.
	earlier decide.Events
}

// Once runs an operation's decisive step, which returns the events that it committed. If an earlier
// call with this ID has taken that step, it returns that call's events instead. r may be nil.
func (r *Request) Once(act func() (decide.Events, error)) (decide.Events, error) {
	if r != nil && r.earlier != nil {
		return r.earlier, nil
	}
	return act()
}

// requests holds the calls under way.
type requests struct {
	sync.Mutex
	flights map[string]*flight
	stall   *Stall
}

// flight is one call under way. Others with its ID join it.
type flight struct {
	fingerprint string
	over        chan struct{}
	answer      Answer
}

// Do answers a request: by joining the call with its ID that is under way, from the journal if that has been
// answered, and otherwise by perform. spawn runs that in a goroutine, which goes on if Do returns at a Stall.
func (st *Store) Do(origin Origin, mark schemas.RequestMark, spawn func(func()), perform func(*Request) Answer) Answer {
	stall := st.NextStall()
	f, first := st.requests.join(mark)
	if f.fingerprint != mark.Fingerprint {
		return refused(idReused(mark.ID))
	}
	if first {
		spawn(func() {
			defer st.requests.end(mark.ID, f)
			f.answer = st.answer(origin, mark, perform)
		})
	}
	select {
	case <-f.over:
		return f.answer
	case <-stall.Happened:
		return refused(stall.Err)
	}
}

func (r *requests) join(mark schemas.RequestMark) (f *flight, first bool) {
	r.Lock()
	defer r.Unlock()
	f = r.flights[mark.ID]
	if f != nil {
		return f, false
	}
	if r.flights == nil {
		r.flights = map[string]*flight{}
	}
	f = &flight{fingerprint: mark.Fingerprint, over: make(chan struct{})}
	if mark.ID != "" {
		r.flights[mark.ID] = f
	}
	return f, true
}

func (r *requests) end(id string, f *flight) {
	r.Lock()
	defer r.Unlock()
	delete(r.flights, id)
	close(f.over)
}

func (st *Store) answer(origin Origin, mark schemas.RequestMark, perform func(*Request) Answer) Answer {
	if mark.ID == "" {
		return perform(nil)
	}
	request, err := st.request(mark)
	if err != nil {
		return refused(err)
	}
	if _, kept, found := decide.Find[schemas.RequestCompleted](request.earlier); found {
		return Answer{kept.Result, kept.Error}
	}
	answer := perform(request)
	if mark.Fingerprint != "" {
		origin.Request = request
		st.keep(origin, answer)
	}
	return answer
}

// request reads what the journal has of a request: its answer, or else its first events, or nothing.
func (st *Store) request(mark schemas.RequestMark) (*Request, error) {
	before := View(st, func(s *projections.State) projections.Request {
		return *cmp.Or(s.Requests.Get(mark.ID), &projections.Request{})
	})
	if before.First == 0 {
		return &Request{mark: mark}, nil
	}
	if before.Fingerprint != mark.Fingerprint {
		return nil, idReused(mark.ID)
	}
	earlier, err := st.journal.Message(st.life, cmp.Or(before.Answer, before.First))
	return &Request{mark: mark, recorded: true, earlier: earlier}, err
}

// Step gives the request for the nth of an operation's decisive steps, counted from 1, so that each is taken once. r may be nil.
func (st *Store) Step(r *Request, n int) (*Request, error) {
	if r == nil || n == 1 {
		return r, nil
	}
	return st.request(schemas.RequestMark{ID: fmt.Sprintf("%s (step %d)", r.mark.ID, n)})
}

// keep records the answer to a request whose ID a user chose. A refusal that did nothing is not kept, so the
// same ID can be used once its cause is mended. Nor is a watch that ran out, so a repeat watches again.
func (st *Store) keep(origin Origin, answer Answer) {
	if err := answer.Error; err != nil && (err.Code == schemas.CodeDaemonUnavailable || err.Code == schemas.CodeEventWriteFailed || err.Code == schemas.CodeWaitTimeout) {
		return
	}
	// Should this fail, a repeat is answered from the call's first events instead.
	_, _ = st.Commit(origin, func(*projections.State) (decide.Events, error) {
		if answer.Error != nil && !origin.Request.recorded {
			return nil, nil
		}
		return decide.Events{decide.Note(schemas.RequestCompleted{ID: origin.Request.mark.ID, Result: answer.Result, Error: answer.Error})}, nil
	})
}

func idReused(id string) error {
	return schemas.Errorf(schemas.CodeRequestIDReused, "the request ID %q was already used with other arguments", id).
		WithHint("use a new ID for a new request")
}
