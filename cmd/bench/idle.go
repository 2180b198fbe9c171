package main

import (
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

// openIdle opens the sessions, and returns the process IDs of their hosts once they have come to rest.
func openIdle(s *sandbox) (hosts []int) {
	needProc("smaps_rollup")
	var greeting strings.Builder
	for n := range 200 {
		logLine(&greeting, n)
	}
	// Pages that other processes share would count for less, so the program runs from a copy.
	s.write("coordinate-agents", string(must(os.ReadFile(s.binary))), 0o700)
	s.binary = s.path("coordinate-agents")
	s.need("cat")
	s.write("greeting", greeting.String(), 0o600)
	s.write("bin/idle", idleAgent, 0o700)
	for i := range idleSessions {
		name := fmt.Sprint("idle", i)
		s.do("agent", "add", name, "--command", "idle")
		opened, _ := ask[api.SessionOpenResult](s, "session", "open", name)
		hosts = append(hosts, *opened.Session.HostPID)
	}
	s.rest(idleSettling)
	return hosts
}

// needProc skips a measure on a system whose /proc lacks that file.
func needProc(file string) {
	_, err := os.Stat("/proc/self/" + file)
	require(err == nil, "%w", errNoProc)
}

func (s *sandbox) rest(span time.Duration) {
	select {
	case <-s.ctx.Done():
	case <-time.After(span):
	}
	check(s.ctx.Err())
}

// measureIdleMemory gives the largest proportional set size among the hosts, beside the daemon's.
func measureIdleMemory(s *sandbox) result {
	hosts := openIdle(s)
	out := result{format: "%.1f MB", baseline: must(megabytesIn(*s.daemon().PID, "smaps_rollup", "Pss:"))}
	for _, pid := range hosts {
		out.ours = max(out.ours, must(megabytesIn(pid, "smaps_rollup", "Pss:")))
	}
	return out
}

// measureIdleCPU gives the share of a core taken by the busiest of the hosts and the daemon, beside the hosts' mean.
func measureIdleCPU(s *sandbox) result {
	hosts := openIdle(s)
	daemon := *s.daemon().PID
	before := map[int]time.Duration{daemon: cpuTime(daemon)}
	for _, pid := range hosts {
		before[pid] = cpuTime(pid)
	}
	s.rest(idleWatch)
	out := result{format: "%.3f%%"}
	for pid, used := range before {
		now := cpuTime(pid)
		require(now != 0, "process %d has ended, or the kernel keeps no schedstat", pid)
		percent := 100 * float64(now-used) / float64(idleWatch)
		out.ours = max(out.ours, percent)
		if pid != daemon {
			out.baseline += percent / idleSessions
		}
	}
	return out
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
