package commands

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// pastKeptFor is how long past states stay in memory after the last look at one.
	pastKeptFor = 5 * time.Minute
	// Waypoints are at least waypointEventsMin apart, and further once there would be more than waypointsMax.
	waypointsMax      = 64
	waypointEventsMin = 128
)

// past keeps the states that make a look at history quick: the last one that was
// asked for, and waypoints to go on from, which share their unchanged records.
// Only views of the past take its lock, so no command waits for a replay.
type past struct {
	sync.Mutex
	last *projections.State
	// waypoints[i] is the state after (i+1)*stride events.
	waypoints []*projections.State
	stride    uint64
	drop      *time.Timer
}

// queryAt computes a view of the present, or of the moment that at names.
func queryAt[T any](c *Call, at api.Moment, compute func(*projections.State) (T, error)) (none T, err error) {
	if at.At == nil {
		return query(c.rt, compute)
	}
	if err := c.checkSequence(*at.At); err != nil {
		return none, err
	}
	p := &c.rt.past
	p.Lock()
	defer p.Unlock()
	defer p.keep()
	if err := p.reach(c, *at.At); err != nil {
		return none, err
	}
	return compute(p.last)
}

// reach makes p.last the state after an event.
func (p *past) reach(c *Call, sequence uint64) error {
	p.widen(c.rt.journal.Head().Sequence)
	s, passed := p.last, min(sequence/p.stride, uint64(len(p.waypoints)))
	if s == nil || s.Sequence > sequence || s.Sequence < passed*p.stride {
		s = projections.New()
		if passed > 0 {
			s = p.waypoints[passed-1].Fork()
		}
	}
	p.last = nil
	err := c.rt.journal.Between(c.ctx, s.Sequence, sequence, func(e schemas.Event) error {
		if s.Sequence == uint64(len(p.waypoints)+1)*p.stride {
			p.waypoints, s = append(p.waypoints, s), s.Fork()
		}
		return s.Apply(e)
	})
	if err == nil {
		p.last = s
	}
	return err
}

// widen drops every other waypoint until those of a journal of that many events are few enough.
func (p *past) widen(events uint64) {
	for p.stride = max(p.stride, waypointEventsMin); events/p.stride > waypointsMax; p.stride *= 2 {
		p.waypoints = slices.DeleteFunc(p.waypoints, func(s *projections.State) bool { return s.Sequence%(2*p.stride) != 0 })
	}
}

func (p *past) keep() {
	if p.drop != nil {
		p.drop.Stop()
	}
	p.drop = time.AfterFunc(pastKeptFor, func() {
		p.Lock()
		defer p.Unlock()
		p.last, p.waypoints = nil, nil
	})
}

func (c *Call) checkSequence(sequence uint64) error {
	if head := c.rt.journal.Head().Sequence; sequence > head {
		return invalid("there is no event %d: the journal ends at %d", sequence, head).WithHint("\"coordinate-agents journal tail\" shows the sequences")
	}
	return nil
}

// projectAt is readProject, or for the past the configuration as it was recorded then.
func (c *Call) projectAt(at api.Moment) (project, error) {
	if at.At == nil {
		return c.readProject()
	}
	return queryAt(c, at, func(s *projections.State) (project, error) {
		return project{ProjectConfig: *cmp.Or(s.Config.Project, new(schemas.DefaultProjectConfig()))}, nil
	})
}
