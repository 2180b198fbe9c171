package main

import (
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

func onCluster(take func(*sandbox, replicated) result) taker {
	return func(s *sandbox) result {
		h := recordHistory(s)
		cluster := must(clustertest.Start(s.home))
		defer cluster.Stop()
		dir := journal.Dir(s.path("replicated"))
		check(os.Mkdir(string(dir), 0o700))
		check(dir.SaveSettings(cluster.Settings(benchJournal)))
		return timeJournal(s.ctx, dir, func(j *journal.Journal) result { return take(s, replicated{cluster, j, dir, h}) })
	}
}

func measureClusterAppend(s *sandbox, r replicated) result {
	return raceAppends(s.ctx, r.history, r.Journal, r.dir)
}

// measureClusterRead times a reader's start, from connecting to the last event, against a replay of the same events from an embedded journal.
func measureClusterRead(s *sandbox, r replicated) result {
	return timeJournal(s.ctx, journal.Dir(s.home), func(embedded *journal.Journal) result {
		for r.history.sequence < clusterReadEvents {
			for _, events := range r.history.next() {
				check(r.Append(events))
				check(embedded.Append(events))
			}
		}
		replay := func(j *journal.Journal, since time.Time) time.Duration {
			state := projections.New()
			check(j.Between(s.ctx, 0, j.Head().Sequence, state.Apply))
			require(state.Sequence == r.history.sequence, "reading ended at event %d of %d", state.Sequence, r.history.sequence)
			return time.Since(since)
		}
		times := interleave(s.ctx, clusterReadRounds,
			func() time.Duration {
				start := time.Now()
				reader := must(journal.Follow(s.ctx, r.As(clustertest.Reader, benchJournal)))
				defer reader.Close()
				return replay(reader, start)
			},
			func() time.Duration { return replay(embedded, time.Now()) })
		return times.perSecond(int(r.history.sequence))
	})
}

// measureElection times the appends of one run just after the stream's leader is killed, against those with all servers up.
func measureElection(s *sandbox, r replicated) result {
	var stalls []time.Duration
	got := interleave(s.ctx, elections,
		func() time.Duration {
			leader := must(r.Leader(benchJournal))
			r.Kill(leader)
			took := r.history.appendNext(r.Journal)
			stalls = append(stalls, took)
			check(r.Revive(leader))
			check(r.AwaitCurrent(benchJournal))
			return took
		},
		func() time.Duration { return r.history.appendNext(r.Journal) }).milliseconds()
	got.note = fmt.Sprintf("%d elections took from %.1f to %.1f s", elections, slices.Min(stalls).Seconds(), slices.Max(stalls).Seconds())
	must(r.Verify(s.ctx))
	return got
}
