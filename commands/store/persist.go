package store

import (
	"slices"
	"time"

	"coordinate-agents/schemas"
)

// JournalFault reports whether err says that the journal takes no write at present, whatever is written.
func JournalFault(err error) bool {
	return err != nil && slices.Contains([]schemas.Code{
		schemas.CodeEventWriteFailed, schemas.CodeJournalDamaged, schemas.CodeDaemonUnavailable, schemas.CodeUpgradeRequired,
		schemas.CodeClusterUnreachable, schemas.CodeClusterUnfit, schemas.CodeLeaseHeld,
	}, schemas.AsError(err).Code)
}

// Persist repeats try for as long as it fails through a fault of the journal, or until the store's life ends.
// It is for the outcome of an effect, which has happened whatever the disk says.
func (st *Store) Persist(try func() error) error {
	const pauseMax = 2 * time.Second
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, pauseMax) {
		err := try()
		if !JournalFault(err) || st.life.Err() != nil {
			return err
		}
		st.requests.announceStall(err)
		select {
		case <-time.After(pause):
		case <-st.life.Done():
		}
	}
}

// Stall is the next time that Persist has to wait.
type Stall struct {
	// Happened is closed then, and Err says why.
	Happened chan struct{}
	Err      error
}

// NextStall lets whoever waits for an outcome hear at once that it cannot be recorded.
func (st *Store) NextStall() *Stall {
	st.requests.Lock()
	defer st.requests.Unlock()
	if st.requests.stall == nil {
		st.requests.stall = &Stall{Happened: make(chan struct{})}
	}
	return st.requests.stall
}

func (r *requests) announceStall(err error) {
	r.Lock()
	defer r.Unlock()
	if r.stall != nil {
		r.stall.Err = err
		close(r.stall.Happened)
		r.stall = nil
	}
}
