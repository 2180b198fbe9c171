package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"coordinate-agents/schemas/api"
)

const (
	idleSessions = 32
	// idleSettling is more than a host takes to find its agent at rest.
	idleSettling = 12 * time.Second
	idleWatch    = 20 * time.Second
)

var errNoProc = errors.New("no /proc")

// idleAgent fills some screens, and waits for a line.
const idleAgent = `#!/bin/sh
[ "$1" = --version ] && echo "idle 1.0" && exit
cat "$HOME/greeting"
read -r _
`

// openIdle opens the sessions, and returns them once they have come to rest.
func openIdle(ctx context.Context, s *sandbox) (all []api.Session, err error) {
	if _, err := os.Stat("/proc/self/smaps_rollup"); err != nil {
		return nil, errNoProc
	}
	var greeting strings.Builder
	for n := range 200 {
		logLine(&greeting, n)
	}
	// Pages that other processes share would count for less, so the program runs from a copy.
	program, err := os.ReadFile(s.binary)
	s.binary = s.path("coordinate-agents")
	if err := errors.Join(err, os.WriteFile(s.binary, program, 0o700), s.need("cat"),
		os.WriteFile(s.path("greeting"), []byte(greeting.String()), 0o600), os.WriteFile(s.path("bin/idle"), []byte(idleAgent), 0o700)); err != nil {
		return nil, err
	}
	for i := range idleSessions {
		name := fmt.Sprint("idle", i)
		if err := s.do(ctx, "agent", "add", name, "--command", "idle"); err != nil {
			return nil, err
		}
		opened, _, err := ask[api.SessionOpenResult](ctx, s, "session", "open", name)
		if err != nil {
			return nil, err
		}
		all = append(all, opened.Session)
	}
	return all, rest(ctx, idleSettling)
}

func rest(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(span):
	}
	return ctx.Err()
}

// measureIdleMemory gives the largest proportional set size among the hosts, beside the daemon's.
func measureIdleMemory(ctx context.Context, s *sandbox) (result, error) {
	all, err := openIdle(ctx, s)
	if err != nil {
		return result{}, err
	}
	status, _, err := ask[api.DaemonResult](ctx, s, "daemon", "status")
	if err != nil {
		return result{}, err
	}
	out := result{format: "%.1f MB"}
	out.baseline, err = megabytesIn(*status.Daemon.PID, "smaps_rollup", "Pss:")
	for _, session := range all {
		size, unread := megabytesIn(*session.HostPID, "smaps_rollup", "Pss:")
		out.ours, err = max(out.ours, size), errors.Join(err, unread)
	}
	return out, err
}

// measureIdleCPU gives the share of a core taken by the busiest of the hosts and the daemon, beside the hosts' mean.
func measureIdleCPU(ctx context.Context, s *sandbox) (result, error) {
	all, err := openIdle(ctx, s)
	if err != nil {
		return result{}, err
	}
	status, _, err := ask[api.DaemonResult](ctx, s, "daemon", "status")
	before := map[int]time.Duration{*status.Daemon.PID: 0}
	for _, session := range all {
		before[*session.HostPID] = 0
	}
	for pid := range before {
		before[pid] = cpuTime(pid)
	}
	if err := errors.Join(err, rest(ctx, idleWatch)); err != nil {
		return result{}, err
	}
	out := result{format: "%.3f%%"}
	for pid, used := range before {
		now := cpuTime(pid)
		if now == 0 {
			return result{}, fmt.Errorf("process %d has ended, or the kernel keeps no schedstat", pid)
		}
		percent := 100 * float64(now-used) / float64(idleWatch)
		out.ours = max(out.ours, percent)
		if pid != *status.Daemon.PID {
			out.baseline += percent / idleSessions
		}
	}
	return out, nil
}

// megabytesIn reads a figure that a process's file in /proc gives in kB.
func megabytesIn(pid int, file, key string) (float64, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, figure, _ := strings.Cut(string(data), "\n"+key)
	var kilobytes float64
	if err == nil {
		_, err = fmt.Sscan(figure, &kilobytes)
	}
	return kilobytes / 1024, err
}

// cpuTime adds up the time that a process's threads have run, to the nanosecond.
func cpuTime(pid int) (total time.Duration) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, file := range files {
		var ran int64
		data, _ := os.ReadFile(file)
		_, _ = fmt.Sscan(string(data), &ran)
		total += time.Duration(ran)
	}
	return total
}
