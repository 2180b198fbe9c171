package main

import (
	"bytes"
	"fmt"
	"os"
	"time"

	"coordinate-agents/schemas/api"
)

const (
	coldStartEvents = 100_000
	coldStartRounds = 9
)

// coldStart is a trial of a query that has to start the daemon. The files are in the system's cache.
type coldStart struct {
	*sandbox
	query []string
	// peakMB is the most memory that the last daemon had held when it had answered.
	peakMB float64
}

// prepareColdStart gives s that many events, or none, and the snapshot that a daemon leaves when it stops.
func prepareColdStart(s *sandbox, events uint64) *coldStart {
	c := &coldStart{sandbox: s, query: []string{"graph", "list", "--limit", "1"}}
	if events > 0 {
		storeGraphs(s, events)
	}
	s.do(c.query...)
	s.shutDown()
	return c
}

func (c *coldStart) trial() time.Duration {
	_, took := ask[api.None](c.sandbox, c.query...)
	if pid := c.daemon().PID; pid != nil {
		c.peakMB, _ = megabytesIn(*pid, "status", "VmHWM:") // Without /proc there is no figure.
	}
	log, _ := os.ReadFile(c.repo().DaemonLog())
	require(!bytes.Contains(log, []byte("snapshot")), "the daemon did not use its snapshot: %s", log)
	c.shutDown()
	return took
}

// measureColdStart compares a start on one number of events with a start on another.
func measureColdStart(events, baselineEvents uint64) taker {
	return func(s *sandbox) (got result) {
		s.nested(func(other *sandbox) {
			ours := prepareColdStart(s, events)
			baseline := prepareColdStart(other, baselineEvents)
			got = interleave(s.ctx, coldStartRounds, ours.trial, baseline.trial).milliseconds()
			got.note = fmt.Sprintf("the daemon's peak memory was %.0f MB, against %.0f MB", ours.peakMB, baseline.peakMB)
		})
		return got
	}
}
