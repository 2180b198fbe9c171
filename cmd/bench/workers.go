package main

import (
	"fmt"
	"time"

	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas/api"
)

const (
	sleepers     = 8
	sleepSeconds = 5
	slotsEach    = 1
)

// workerTimes holds the time on each number of workers, since the rows share those runs.
var workerTimes = map[int]time.Duration{}

// measureWorkers runs a graph of sleeping agents on so many workers.
// One worker stands beside the sleep alone, and more beside that many times one.
func measureWorkers(count int) taker {
	return func(s *sandbox) result {
		for _, needed := range []int{1, count} {
			if workerTimes[needed] == 0 {
				check(withSandbox(s.ctx, s.binary, func(fresh *sandbox) { workerTimes[needed] = runOnWorkers(fresh, needed) }))
			}
		}
		perMinute := func(took time.Duration) float64 { return sleepers / took.Minutes() }
		linear := perMinute(workerTimes[1]) * float64(count)
		if count == 1 {
			linear = perMinute(sleepers * sleepSeconds * time.Second / slotsEach)
		}
		note := fmt.Sprintf("%d subtasks of %d s took %.1f s", sleepers, sleepSeconds, workerTimes[count].Seconds())
		return result{ours: perMinute(workerTimes[count]), baseline: linear, format: "%.1f/min", note: note}
	}
}

// runOnWorkers times "run --input" through integration, on three servers, once the workers have joined.
// Only they have "sleep", so no agent can succeed in s itself.
func runOnWorkers(s *sandbox, count int) time.Duration {
	check(s.repo().MakeStateDir())
	cluster := startCluster(s, s.repo().Journal()).As(clustertest.Worker, benchJournal)
	s.later(s.shutDown) // while the servers still run
	s.prepareGraph(fmt.Sprintf("#!/bin/sh\nsleep %d || exit\n", sleepSeconds)+agentScript, independent(sleepers))
	for i := range count {
		worker := s.another()
		worker.need("sleep")
		worker.do("agent", "add", graphAgent, "--command", s.path("agent"), "--args", `["{prompt}"]`)
		worker.start("worker", "--id", fmt.Sprint("worker-", i), "--slots", fmt.Sprint(slotsEach),
			"--url", cluster.URL, "--name", cluster.Name, "--credentials", string(cluster.Credentials), "--tls-ca", string(cluster.TLSCA))
	}
	await("the workers to join", func() bool {
		listed, _ := ask[api.WorkerListResult](s, "worker", "list")
		return len(listed.Workers) == count
	})
	commit, took := runPrepared(s)
	s.wantAdded(commit, sleepers)
	return took
}
