package main

import (
	"bytes"
	"context"
	"errors"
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
func prepareColdStart(ctx context.Context, s *sandbox, events uint64) (*coldStart, error) {
	c := &coldStart{sandbox: s, query: []string{"graph", "list", "--limit", "1"}}
	if events > 0 {
		if err := storeGraphs(ctx, s, events); err != nil {
			return nil, err
		}
	}
	return c, errors.Join(s.do(ctx, c.query...), s.shutDown(ctx))
}

func (c *coldStart) trial(ctx context.Context) trial {
	return func() (time.Duration, error) {
		_, took, err := ask[api.None](ctx, c.sandbox, c.query...)
		status, _, statusErr := ask[api.DaemonResult](ctx, c.sandbox, "daemon", "status")
		if pid := status.Daemon.PID; pid != nil {
			c.peakMB, _ = megabytesIn(*pid, "status", "VmHWM:") // Without /proc there is no figure.
		}
		if log, _ := os.ReadFile(c.repo().DaemonLog()); bytes.Contains(log, []byte("snapshot")) {
			err = errors.Join(err, fmt.Errorf("the daemon did not use its snapshot: %s", log))
		}
		return took, errors.Join(err, statusErr, c.shutDown(ctx))
	}
}

// measureColdStart compares a start on one number of events with a start on another.
func measureColdStart(events, baselineEvents uint64) func(context.Context, *sandbox) (result, error) {
	return func(ctx context.Context, s *sandbox) (got result, err error) {
		err = s.nested(ctx, func(other *sandbox) error {
			ours, oursErr := prepareColdStart(ctx, s, events)
			baseline, baselineErr := prepareColdStart(ctx, other, baselineEvents)
			if err := errors.Join(oursErr, baselineErr); err != nil {
				return err
			}
			times, err := interleave(ctx, coldStartRounds, ours.trial(ctx), baseline.trial(ctx))
			got = times.milliseconds()
			got.note = fmt.Sprintf("the daemon's peak memory was %.0f MB, against %.0f MB", ours.peakMB, baseline.peakMB)
			return err
		})
		return got, err
	}
}
