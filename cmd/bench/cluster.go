package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"coordinate-agents/journal"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/projections"
)

const (
	clusterReadEvents = 20_000
	clusterReadRounds = 5
	elections         = 5
)

// replicated is a journal on three servers, with a history to fill it from.
type replicated struct {
	*clustertest.Cluster
	*journal.Journal
	dir     journal.Dir
	history *history
}

func onCluster(take func(context.Context, *sandbox, replicated) (result, error)) func(context.Context, *sandbox) (result, error) {
	return func(ctx context.Context, s *sandbox) (result, error) {
		h, err := recordHistory(ctx, s)
		if err != nil {
			return result{}, err
		}
		cluster, err := clustertest.Start(s.home)
		if err != nil {
			return result{}, err
		}
		defer cluster.Stop()
		dir := journal.Dir(s.path("replicated"))
		if err := errors.Join(os.Mkdir(string(dir), 0o700), dir.SaveSettings(cluster.Settings(benchJournal))); err != nil {
			return result{}, err
		}
		return timeJournal(ctx, dir, func(j *journal.Journal) (result, error) { return take(ctx, s, replicated{cluster, j, dir, h}) })
	}
}

func measureClusterAppend(ctx context.Context, _ *sandbox, r replicated) (result, error) {
	return raceAppends(ctx, r.history, r.Journal, r.dir)
}

// measureClusterRead times a reader's start, from connecting to the last event, against a replay of the same events from an embedded journal.
func measureClusterRead(ctx context.Context, s *sandbox, r replicated) (result, error) {
	return timeJournal(ctx, journal.Dir(s.home), func(embedded *journal.Journal) (result, error) {
		for r.history.sequence < clusterReadEvents {
			messages, err := r.history.next()
			for _, events := range messages {
				err = errors.Join(err, r.Append(events), embedded.Append(events))
			}
			if err != nil {
				return result{}, err
			}
		}
		replay := func(j *journal.Journal, since time.Time) (time.Duration, error) {
			state := projections.New()
			err := j.Scan(ctx, journal.Head{}, state.Apply)
			if err == nil && state.Sequence != r.history.sequence {
				err = fmt.Errorf("reading ended at event %d of %d", state.Sequence, r.history.sequence)
			}
			return time.Since(since), err
		}
		times, err := interleave(ctx, clusterReadRounds,
			func() (time.Duration, error) {
				start := time.Now()
				reader, err := journal.Follow(ctx, r.As(clustertest.Reader, benchJournal))
				if err != nil {
					return 0, err
				}
				defer reader.Close()
				return replay(reader, start)
			},
			func() (time.Duration, error) { return replay(embedded, time.Now()) })
		return times.perSecond(int(r.history.sequence)), err
	})
}

// measureElection times the appends of one run just after the stream's leader is killed, against those with all servers up.
func measureElection(ctx context.Context, _ *sandbox, r replicated) (result, error) {
	var stalls []time.Duration
	times, err := interleave(ctx, elections,
		func() (time.Duration, error) {
			leader, err := r.Leader(benchJournal)
			if err != nil {
				return 0, err
			}
			r.Kill(leader)
			took, err := r.history.appendNext(r.Journal)
			stalls = append(stalls, took)
			return took, errors.Join(err, r.Revive(leader), r.AwaitCurrent(benchJournal))
		},
		func() (time.Duration, error) { return r.history.appendNext(r.Journal) })
	if err != nil {
		return result{}, err
	}
	got := times.milliseconds()
	got.note = fmt.Sprintf("%d elections took from %.1f to %.1f s", elections, slices.Min(stalls).Seconds(), slices.Max(stalls).Seconds())
	_, err = r.Verify(ctx)
	return got, err
}
