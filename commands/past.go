package commands

import (
	"sync"
	"time"

	"coordinate-agents/journal"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
)

// pastKeptFor is how long a past state stays in memory after it was last looked at.
const pastKeptFor = time.Minute

// past keeps the last past state that was asked for. One who steps through
// history looks at each moment several times, and mostly goes forward.
type past struct {
	sync.Mutex
	state *projections.State
	drop  *time.Timer
}

// queryAt computes a view of the present, or of the moment that at names.
func queryAt[T any](c *Call, at schemas.Moment, compute func(*projections.State) (T, error)) (T, error) {
	if at.At == nil {
		return query(c.rt, compute)
	}
	p := &c.rt.past
	p.Lock()
	defer p.Unlock()
	from := p.state
	if from == nil || from.Sequence > *at.At {
		from = projections.New()
	}
	if p.state = nil; p.drop == nil {
		p.drop = time.AfterFunc(pastKeptFor, func() {
			p.Lock()
			defer p.Unlock()
			p.state = nil
		})
	}
	p.drop.Reset(pastKeptFor)
	if err := c.replay(from, *at.At); err != nil {
		var none T
		return none, err
	}
	p.state = from
	return compute(from)
}

// replay folds the journal into s through sequence. It uses no snapshot and performs no effect.
func (c *Call) replay(s *projections.State, sequence uint64) error {
	if head := c.rt.journal.Head().Sequence; sequence > head {
		return invalid("there is no event %d: the journal ends at %d", sequence, head).WithHint("\"coordinate-agents journal tail\" shows the sequences")
	}
	if s.Sequence == sequence {
		return nil
	}
	from, err := c.rt.journal.HeadAt(c.ctx, s.Sequence)
	if err != nil {
		return err
	}
	return c.rt.journal.Scan(c.ctx, from, func(e schemas.Event) error {
		switch {
		case e.Sequence > sequence:
			return journal.Stop
		case e.Sequence <= s.Sequence:
			return nil
		default:
			return s.Apply(e)
		}
	})
}
