//go:build unix

package apptest

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// Daemon describes the repository's daemon, and starts none.
func (r *Repo) Daemon() api.Daemon {
	r.T.Helper()
	return Get[api.DaemonResult](r, "daemon", "status").Daemon
}

// KillDaemon ends the daemon as "kill -9" does, and returns once it is gone.
func (r *Repo) KillDaemon() {
	r.T.Helper()
	pid := r.Daemon().PID
	if pid == nil {
		r.T.Fatal("no daemon runs")
	}
	r.Kill(*pid)
}

// Kill ends one of the test's own processes at once, and returns when it is gone.
func (r *Repo) Kill(pid int) {
	r.T.Helper()
	r.Must(syscall.Kill(pid, syscall.SIGKILL))
	if !Eventually(func() bool { return !Alive(pid) }) {
		r.T.Fatalf("process %d outlived SIGKILL", pid)
	}
}

// Alive reports whether a process runs. A zombie does not, once all its threads are gone.
func Alive(pid int) bool {
	dir := filepath.Join("/proc", strconv.Itoa(pid))
	if stat, err := os.ReadFile(filepath.Join(dir, "stat")); err == nil {
		threads, _ := os.ReadDir(filepath.Join(dir, "task"))
		return !strings.Contains(string(stat), ") Z ") || len(threads) > 1
	}
	return syscall.Kill(pid, 0) == nil
}

// Eventually waits for something that no event announces, such as the end of
// another parent's process.
func Eventually(holds func() bool) bool {
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Processes lists the live processes that stem from the test's environment.
func (r *Repo) Processes() (pids []int) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return sessions.ProcessTree{Marker: "SCRATCH=" + r.Scratch}.Living()
	}
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		env, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "environ"))
		if slices.Contains(strings.Split(string(env), "\x00"), "SCRATCH="+r.Scratch) && Alive(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Shutdown closes every session and stops the daemon, as far as they can be reached.
func (r *Repo) Shutdown() {
	var listed api.SessionListResult
	if r.Processes() != nil {
		_ = schemas.Unmarshal([]byte(r.Run("session", "list", "--limit", "10000", "--json").Stdout), &listed)
	}
	for _, session := range listed.Sessions {
		if session.State.Live() {
			r.Run("session", "close", string(session.ID), "--no-graceful", "--timeout-ms", "100")
		}
	}
	r.Run("daemon", "stop")
}

func (r *Repo) tearDown() {
	if r.Exists(".") {
		r.Shutdown()
	}
	if !Eventually(func() bool { return r.Processes() == nil }) {
		for _, pid := range r.Processes() {
			line, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "cmdline"))
			r.T.Errorf("process %d was left behind: %q", pid, line)
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
	races, _ := filepath.Glob(filepath.Join(filepath.Dir(r.Scratch), "race.*"))
	for _, report := range races {
		r.T.Errorf("data race:\n%s", r.Read(report))
	}
	log, _ := os.ReadFile(r.Path(".git/agent-bus/daemon.log"))
	if strings.Contains(string(log), "\ngoroutine ") {
		r.T.Error("the daemon crashed")
	}
	if r.T.Failed() && len(log) > 0 {
		r.T.Logf("daemon.log:\n%s", log)
	}
}
