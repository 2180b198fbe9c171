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

// measureColdStart compares a start on one number of events with a start on another.
func measureColdStart(events, baselineEvents uint64) taker {
	return func(s *sandbox) result {
		var ourMB, baselineMB float64
		got := interleave(s.ctx, coldStartRounds, coldStart(s, events, &ourMB), coldStart(s.another(), baselineEvents, &baselineMB)).milliseconds()
		got.note = fmt.Sprintf("the daemon's peak memory was %.0f MB, against %.0f MB", ourMB, baselineMB)
		return got
	}
}

// coldStart is a trial of a query that has to start the daemon, on that many events and their snapshot.
// The files are in the system's cache. peakMB takes the most memory that the daemon had held when it had answered.
func coldStart(s *sandbox, events uint64, peakMB *float64) trial {
	query := []string{"graph", "list", "--limit", "1"}
	if events > 0 {
		storeGraphs(s, events)
	}
	s.do(query...)
	s.shutDown()
	return func() time.Duration {
		_, took := ask[api.None](s, query...)
		*peakMB, _ = megabytesIn(*s.daemon().PID, "status", "VmHWM:") // Without /proc there is no figure.
		log, _ := os.ReadFile(s.repo().DaemonLog())
		require(!bytes.Contains(log, []byte("snapshot")), "the daemon did not use its snapshot: %s", log)
		s.shutDown()
		return took
	}
}
