// Package storetest has a journal in memory, for tests of what lies above the journal.
package storetest

import (
	"context"
	"slices"

	"coordinate-agents/journal"
	"coordinate-agents/schemas"
)

// Journal is a store.Journal for one goroutine at a time. The zero value is empty.
type Journal struct {
	Events []schemas.Event
	// Fault, while it is set, is the error of every append.
	Fault error
}

// Append adds one message.
func (j *Journal) Append(events []schemas.Event) error {
	if j.Fault == nil {
		j.Events = append(j.Events, events...)
	}
	return j.Fault
}

// Head has the last event's ID for a hash.
func (j *Journal) Head() journal.Head { return j.headAt(uint64(len(j.Events))) }

func (j *Journal) headAt(sequence uint64) journal.Head {
	if sequence == 0 {
		return journal.Head{}
	}
	last := j.Events[sequence-1]
	return journal.Head{Sequence: sequence, Message: last.Message, Hash: last.EventID}
}

// Holds reports whether head is a point of this history.
func (j *Journal) Holds(_ context.Context, head journal.Head) bool {
	return head.Sequence <= j.Head().Sequence && j.headAt(head.Sequence) == head
}

// Between visits the events above after, up to and including through.
func (j *Journal) Between(_ context.Context, after, through uint64, visit func(schemas.Event) error) error {
	for _, e := range j.Events[min(after, through):through] {
		if err := visit(e); err != nil {
			return err
		}
	}
	return nil
}

// Message returns the events of one append.
func (j *Journal) Message(_ context.Context, number uint64) ([]schemas.Event, error) {
	return slices.DeleteFunc(slices.Clone(j.Events), func(e schemas.Event) bool { return e.Message != number }), nil
}

// Writable is always nil, so that Fault comes as a surprise.
func (j *Journal) Writable() error { return nil }
