package journal

import (
	"cmp"
	"sync"
	"time"
)

// latestFault remembers the last fault of one kind, and when that was noted. It may be used concurrently.
type latestFault struct {
	mu  sync.Mutex
	err error
	at  time.Time
}

// note returns err, which may be nil for a fault that is over.
func (f *latestFault) note(err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err, f.at = err, time.Now()
	return err
}

// noteFirst is note that keeps any earlier fault.
func (f *latestFault) noteFirst(err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.err = cmp.Or(f.err, err)
	return err
}

// since returns the fault, unless that is older than moment.
func (f *latestFault) since(moment time.Time) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.at.Before(moment) {
		return nil
	}
	return f.err
}

func (f *latestFault) get() error { return f.since(time.Time{}) }
