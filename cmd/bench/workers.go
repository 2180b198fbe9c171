package main

import (
	"context"
	"errors"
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
func measureWorkers() func(count int) func(context.Context, *sandbox) (result, error) {
	times := map[int]time.Duration{}
	return func(count int) func(context.Context, *sandbox) (result, error) {
		return func(ctx context.Context, s *sandbox) (_ result, err error) {
			for _, needed := range []int{1, count} {
				if times[needed] == 0 && err == nil {
					err = s.nested(ctx, func(fresh *sandbox) (err error) {
						times[needed], err = runOnWorkers(ctx, fresh, needed)
						return err
					})
				}
			}
			perMinute := func(took time.Duration) float64 { return sleepers / took.Minutes() }
			linear := perMinute(times[1]) * float64(count)
			if count == 1 {
				linear = perMinute(sleepers * sleepSeconds * time.Second / slotsEach)
			}
			note := fmt.Sprintf("%d subtasks of %d s took %.1f s", sleepers, sleepSeconds, times[count].Seconds())
			return result{ours: perMinute(times[count]), baseline: linear, format: "%.1f/min", note: note}, err
		}
	}
}

// runOnWorkers times "run --input" through integration, on three servers, once the workers have joined.
func runOnWorkers(ctx context.Context, s *sandbox, count int) (took time.Duration, err error) {
	cluster, err := clustertest.Start(s.home)
	if err != nil {
		return 0, err
	}
	defer cluster.Stop()
	var subtasks []schemas.SubtaskSpec
	for _, name := range subtaskNames(sleepers) {
		subtasks = append(subtasks, subtask(name))
	}
	script := append(fmt.Appendf(nil, "#!/bin/sh\nsleep %d || exit\n", sleepSeconds), agentScript...)
	if err := errors.Join(s.repo().MakeStateDir(), s.repo().Journal().SaveSettings(cluster.Settings(benchJournal)), s.prepareGraph(ctx, script, subtasks)); err != nil {
		return 0, err
	}
	err = s.withWorkers(ctx, cluster.As(clustertest.Worker, benchJournal), count, func() error {
		var commit, added string
		commit, took, err = runPrepared(ctx, s)
		if err == nil {
			added, _, err = s.shell(ctx, `git diff --name-only main "$1"`, commit)
		}
		if err == nil && len(strings.Fields(added)) != sleepers {
			err = fmt.Errorf("%d subtasks added only %q", sleepers, added)
		}
		return err
	})
	return took, errors.Join(err, s.shutDown(context.WithoutCancel(ctx)))
}

// withWorkers calls use once that many workers have joined. Only they have "sleep", so no agent can succeed in s itself.
func (s *sandbox) withWorkers(ctx context.Context, cluster schemas.Cluster, count int, use func() error) error {
	if count == 0 {
		return use()
	}
	return s.nested(ctx, func(w *sandbox) error {
		id := fmt.Sprint("worker-", count)
		if err := errors.Join(w.need("sleep"), w.do(ctx, "agent", "add", graphAgent, "--command", s.path("agent"), "--args", `["{prompt}"]`)); err != nil {
			return err
		}
		worker := exec.CommandContext(ctx, w.binary, "worker", "--id", id, "--slots", fmt.Sprint(slotsEach),
			"--url", cluster.URL, "--name", cluster.Name, "--credentials", string(cluster.Credentials), "--tls-ca", string(cluster.TLSCA))
		worker.Dir, worker.Env = w.root, w.env
		if err := worker.Start(); err != nil {
			return err
		}
		defer func() { _, _ = worker.Process.Signal(os.Interrupt), worker.Wait() }()
		for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
			listed, _, err := s.exec(ctx, s.binary, "worker", "list", "--json")
			switch {
			case err != nil:
				return err
			case strings.Contains(listed, `"`+id+`"`):
				return s.withWorkers(ctx, cluster, count-1, use)
			case time.Now().After(deadline):
				return fmt.Errorf("%s did not join", id)
			}
		}
	})
}
