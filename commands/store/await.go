package store

import (
	"context"
	"sync"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// Subject is what a waiter wants to hear of: the ID of a job, a session or a pair, or one of these.
// The events of a session also concern its job and its pair.
type Subject string

// The subjects that are no ID.
const (
	Anything Subject = "*"
	Bus      Subject = "bus"
)

// waiters holds, for each subject that somebody waits for, a channel that its next event closes.
type waiters struct {
	sync.Mutex
	next map[Subject]*signal
}

type signal struct {
	changed chan struct{}
	waiters int
}

// Await returns once ready holds. It tries that now, and after each event about the subject.
func (st *Store) Await(ctx context.Context, subject Subject, ready func(*projections.State) bool) error {
	for {
		changed, leave := st.Next(subject)
		if View(st, ready) {
			leave()
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			leave()
			return ctx.Err()
		}
	}
}

// Next returns a channel that the subject's next event closes. Whoever does not wait for that calls leave.
func (st *Store) Next(subject Subject) (changed <-chan struct{}, leave func()) {
	w := &st.waiters
	w.Lock()
	defer w.Unlock()
	if w.next == nil {
		w.next = map[Subject]*signal{}
	}
	if w.next[subject] == nil {
		w.next[subject] = &signal{changed: make(chan struct{})}
	}
	joined := w.next[subject]
	joined.waiters++
	return joined.changed, func() {
		w.Lock()
		defer w.Unlock()
		joined.waiters--
		if joined.waiters == 0 && w.next[subject] == joined {
			delete(w.next, subject)
		}
	}
}

// announce wakes those who wait for the subjects of events, which are in the state.
func (st *Store) announce(events []schemas.Event) {
	subjects := View(st, func(s *projections.State) []Subject {
		subjects := []Subject{Anything}
		if s.Bus.Updated >= events[0].Sequence {
			subjects = append(subjects, Bus)
		}
		for _, e := range events {
			subjects = append(subjects, Subject(e.TaskID), Subject(e.SessionID), Subject(e.WorkspaceID))
			if session := s.Session(e.SessionID); session != nil {
				subjects = append(subjects, Subject(session.Record.TaskID), Subject(session.Record.WorkspaceID))
			}
		}
		return subjects
	})
	if st.options.Changed != nil {
		st.options.Changed(events)
	}
	st.waiters.Lock()
	defer st.waiters.Unlock()
	for _, subject := range subjects {
		if woken := st.waiters.next[subject]; woken != nil {
			close(woken.changed)
			delete(st.waiters.next, subject)
		}
	}
}
