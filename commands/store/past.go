package store

import (
	"context"
	"sync"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// past keeps the state that was last asked for, since one page asks for the same moment many times.
// Only views of the past take its lock, so no command waits for a replay.
type past struct {
	sync.Mutex
	last *projections.State
}

// At is Query for the state after the event with the given sequence. It replays from the checkpoint before that.
func At[T any](ctx context.Context, st *Store, sequence uint64, compute func(*projections.State) (T, error)) (none T, err error) {
	if err := st.CheckSequence(sequence); err != nil {
		return none, err
	}
	st.past.Lock()
	defer st.past.Unlock()
	s := st.past.last
	st.past.last = nil
	if s == nil || s.Sequence > sequence || sequence-s.Sequence > st.snapshot.interval {
		if s, err = st.snapshot.stateBefore(sequence); err != nil {
			return none, err
		}
	}
	if err := st.journal.Between(ctx, s.Sequence, sequence, s.Apply); err != nil {
		return none, err
	}
	st.past.last = s
	return compute(s)
}

// CheckSequence refuses a sequence that lies in the future.
func (st *Store) CheckSequence(sequence uint64) error {
	if head := st.journal.Head().Sequence; sequence > head {
		return schemas.Errorf(schemas.CodeInvalidArgument, "there is no event %d: the journal ends at %d", sequence, head).
			WithHint("\"coordinate-agents journal tail\" shows the sequences")
	}
	return nil
}

// Replay folds the journal from its first event through a sequence, apart from the live state, and returns the hash of the result.
func (st *Store) Replay(ctx context.Context, through uint64) (string, error) {
	if err := st.CheckSequence(through); err != nil {
		return "", err
	}
	s, apart := projections.New(), newSnapshot(Options{Log: st.options.Log, CheckpointEvents: st.options.CheckpointEvents})
	defer apart.discard()
	err := st.journal.Between(ctx, 0, through, func(e schemas.Event) (err error) {
		s, err = apart.apply(s, e)
		return err
	})
	if err != nil {
		return "", err
	}
	return s.Hash()
}

// Hash digests the live state. It works on a copy, so that no command waits for it.
func (st *Store) Hash() (hash string, sequence uint64, err error) {
	st.writing.Lock()
	s, err := Query(st, st.snapshot.clone)
	st.writing.Unlock()
	if err != nil {
		return "", 0, err
	}
	hash, err = s.Hash()
	return hash, s.Sequence, err
}
