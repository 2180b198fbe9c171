package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
)

const (
	sleepers     = 8
	sleepSeconds = 5
	slotsEach    = 1
	benchJournal = "bench"
)

// measureWorkers runs a graph of sleeping agents on one worker, and again on two and on four. The rows
// share those runs. One worker stands beside the sleep alone, and more beside that many times one.
func measureWorkers() func(count int) taker {
	times := map[int]time.Duration{}
	return func(count int) taker {
		return func(s *sandbox) result {
			for _, needed := range []int{1, count} {
				if times[needed] == 0 {
					s.nested(func(fresh *sandbox) { times[needed] = runOnWorkers(fresh, needed) })
				}
			}
			perMinute := func(took time.Duration) float64 { return sleepers / took.Minutes() }
			linear := perMinute(times[1]) * float64(count)
			if count == 1 {
				linear = perMinute(sleepers * sleepSeconds * time.Second / slotsEach)
			}
			note := fmt.Sprintf("%d subtasks of %d s took %.1f s", sleepers, sleepSeconds, times[count].Seconds())
			return result{ours: perMinute(times[count]), baseline: linear, format: "%.1f/min", note: note}
		}
	}
}

// runOnWorkers times "run --input" through integration, on three servers, once the workers have joined.
func runOnWorkers(s *sandbox, count int) (took time.Duration) {
	cluster := must(clustertest.Start(s.home))
	defer cluster.Stop()
	check(s.repo().MakeStateDir())
	check(s.repo().Journal().SaveSettings(cluster.Settings(benchJournal)))
	s.prepareGraph(fmt.Sprintf("#!/bin/sh\nsleep %d || exit\n", sleepSeconds)+agentScript, independent(subtaskNames(sleepers)))
	run := func() {
		var commit string
		commit, took = runPrepared(s)
		s.wantAdded(commit, sleepers)
	}
	finally(func() { s.withWorkers(cluster.As(clustertest.Worker, benchJournal), count, run) }, s.shutDown)
	return took
}

// withWorkers calls use once that many workers have joined. Only they have "sleep", so no agent can succeed in s itself.
func (s *sandbox) withWorkers(cluster schemas.Cluster, count int, use func()) {
	if count == 0 {
		use()
		return
	}
	s.nested(func(w *sandbox) {
		id := fmt.Sprint("worker-", count)
		w.need("sleep")
		w.do("agent", "add", graphAgent, "--command", s.path("agent"), "--args", `["{prompt}"]`)
		worker := exec.CommandContext(s.ctx, w.binary, "worker", "--id", id, "--slots", fmt.Sprint(slotsEach),
			"--url", cluster.URL, "--name", cluster.Name, "--credentials", string(cluster.Credentials), "--tls-ca", string(cluster.TLSCA))
		worker.Dir, worker.Env = w.root, w.env
		check(worker.Start())
		defer func() { _, _ = worker.Process.Signal(os.Interrupt), worker.Wait() }()
		for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
			if listed, _ := s.exec(s.binary, "worker", "list", "--json"); strings.Contains(listed, `"`+id+`"`) {
				break
			}
			require(time.Now().Before(deadline), "%s did not join", id)
		}
		s.withWorkers(cluster, count-1, use)
	})
}
