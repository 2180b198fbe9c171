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
	benchJournal      = "bench"
	clusterReadEvents = 20_000
	clusterReadRounds = 5
	elections         = 5
)

// startCluster starts three servers, and makes them the place of the journal in dir.
func startCluster(s *sandbox, dir journal.Dir) *clustertest.Cluster {
	cluster := must(clustertest.Start(s.home))
	s.later(cluster.Stop)
	check(dir.SaveSettings(cluster.Settings(benchJournal)))
	return cluster
}

func measureClusterAppend(s *sandbox) result {
	startCluster(s, journal.Dir(s.home))
	return measureAppend(s)
}

// measureClusterRead times a reader's start, from connecting to the last event, against a replay of the same events from an embedded journal.
func measureClusterRead(s *sandbox) result {
	h, cluster := recordHistory(s), startCluster(s, journal.Dir(s.home))
	replicated := openJournal(s, journal.Dir(s.home))
	embedded := openJournal(s, journal.Dir(must(os.MkdirTemp(s.home, "embedded-"))))
	for h.sequence < clusterReadEvents {
		for _, events := range h.next() {
			check(replicated.Append(events))
			check(embedded.Append(events))
		}
	}
	replay := func(j *journal.Journal, since time.Time) time.Duration {
		state := projections.New()
		check(j.Between(s.ctx, 0, j.Head().Sequence, state.Apply))
		require(state.Sequence == h.sequence, "reading ended at event %d of %d", state.Sequence, h.sequence)
		return time.Since(since)
	}
	follow := func() time.Duration {
		start := time.Now()
		reader := must(journal.Follow(s.ctx, cluster.As(clustertest.Reader, benchJournal)))
		defer reader.Close()
		return replay(reader, start)
	}
	return interleave(s.ctx, clusterReadRounds, follow, func() time.Duration { return replay(embedded, time.Now()) }).perSecond(int(h.sequence))
}

// measureElection times the appends of one run just after the stream's leader is killed, against those with all servers up.
func measureElection(s *sandbox) result {
	h, cluster := recordHistory(s), startCluster(s, journal.Dir(s.home))
	j := openJournal(s, journal.Dir(s.home))
	var stalls []time.Duration
	withoutLeader := func() time.Duration {
		leader := must(cluster.Leader(benchJournal))
		cluster.Kill(leader)
		took := h.appendNext(j)
		stalls = append(stalls, took)
		check(cluster.Revive(leader))
		check(cluster.AwaitCurrent(benchJournal))
		return took
	}
	got := interleave(s.ctx, elections, withoutLeader, func() time.Duration { return h.appendNext(j) }).milliseconds()
	got.note = fmt.Sprintf("%d elections took from %.1f to %.1f s", elections, slices.Min(stalls).Seconds(), slices.Max(stalls).Seconds())
	must(j.Verify(s.ctx))
	return got
}
