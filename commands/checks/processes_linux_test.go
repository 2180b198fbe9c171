package checks

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"coordinate-agents/sessions"
)

// strays starts children that try to outlive a command, and lists them in "pids".
// Each says when it is in place. All keep the output's pipe open.
const strays = `mkfifo up; exec 8<>up
stay='echo $$ >>pids; echo >up; exec sleep 1000'
placed() { read x <&8; }
sh -c "$stay" & placed
nohup sh -c "$stay" & placed
(setsid sh -c "$stay" 3>&- &); placed
(env -i /bin/sh -c "$stay" 3>&- &); placed
(setsid sh -c "trap '' TERM; $stay" &); placed
(env -i setsid /bin/sh -c "trap '' TERM; $stay" & wait) & placed
sh -c "$stay" & placed; kill -STOP $!
echo $$ >>pids
`

const strayCount = 8

// gateIn makes the FIFO "gate", and returns a wait for a script's write to it.
func gateIn(t *testing.T, dir string) (reached func()) {
	t.Helper()
	path := filepath.Join(dir, "gate")
	must(t, syscall.Mkfifo(path, 0o600))
	return func() { _, _ = os.ReadFile(path) }
}

func living(t *testing.T, dir string) (pids []int) {
	t.Helper()
	for word := range strings.FieldsSeq(read(t, dir, "pids")) {
		if pid, _ := strconv.Atoi(word); alive(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func wantNothingLeft(t *testing.T, dir string) {
	t.Helper()
	for _, pid := range living(t, dir) {
		t.Errorf("process %d of %q is left", pid, read(t, dir, "pids"))
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	if notes, err := os.ReadDir(filepath.Join(dir, "notes")); err != nil || len(notes) > 0 {
		t.Errorf("the notes are %v: %v", notes, err)
	}
}

func TestAnExitEndsAllThatWasStarted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if outcome := Run(t.Context(), shellIn(dir, strays+"echo done")); !outcome.Passed() || outcome.Output != "done\n" {
		t.Errorf("%+v", outcome)
	}
	wantNothingLeft(t, dir)
}

func TestCancellingEndsAllThatWasStartedAndNoOtherCheck(t *testing.T) {
	t.Parallel()
	var dirs []string
	var stops []func() Outcome
	for range 2 {
		dir := t.TempDir()
		reached, outcomes := gateIn(t, dir), make(chan Outcome)
		ctx, cancel := context.WithCancel(t.Context())
		go func() { outcomes <- Run(ctx, shellIn(dir, strays+"trap 'echo tidied; exit 0' TERM; echo >gate; wait")) }()
		reached()
		dirs, stops = append(dirs, dir), append(stops, func() Outcome { cancel(); return <-outcomes })
	}
	for i, dir := range dirs {
		if pids := living(t, dir); len(pids) != strayCount {
			t.Errorf("before check %d is cancelled, it has only %v", i, pids)
		}
		if outcome := stops[i](); !outcome.Cancelled || outcome.TimedOut || outcome.Passed() || !strings.HasSuffix(outcome.Output, "tidied\n") {
			t.Errorf("%+v", outcome)
		}
		wantNothingLeft(t, dir)
	}
}

func TestTheTimeLimitEndsAFlood(t *testing.T) {
	t.Parallel()
	c := shellIn(t.TempDir(), "exec yes")
	c.TimeLimit = 200 * time.Millisecond
	outcome := Run(t.Context(), c)
	if !outcome.TimedOut || outcome.Cancelled || outcome.Signal == nil || *outcome.Signal != int(syscall.SIGTERM) || outcome.Duration < c.TimeLimit {
		t.Errorf("%.300v", outcome)
	}
}

func TestAChildOutOfSightCannotHangARun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	outcome := Run(t.Context(), shellIn(dir, `mkfifo up; (env -i setsid /bin/sh -c 'echo $$ >pids; echo >up; exec sleep 1000' &); read x <up; echo done`))
	for _, pid := range living(t, dir) {
		must(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	if !outcome.Passed() || outcome.Output != "done\n" {
		t.Errorf("%+v", outcome)
	}
}

func TestEndLeftoversEndsOnlyWhatItsOwnDaemonLeft(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	self, err := os.Executable()
	must(t, err)
	reached, daemon := gateIn(t, dir), begin(t, self, "daemon", dir, strays+"(echo scribble >&3) 2>&-; echo >gate; wait")
	reached()
	must(t, daemon.Process.Kill())
	_ = daemon.Wait()

	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(filepath.Join(dir, "notes"))))
	EndLeftovers(copied)
	if pids := living(t, dir); len(pids) != strayCount {
		t.Errorf("a copy of the notes left only %v", pids)
	}
	EndLeftovers(filepath.Join(dir, "notes"))
	wantNothingLeft(t, dir)
}

func TestEndLeftoversSparesAProcessThatGotANotedID(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	Run(t.Context(), shellIn(dir, `ln notes/* kept; basename notes/* >name`))
	_, rest, _ := strings.Cut(read(t, dir, "kept"), " ")
	// Births are told apart by the clock's tick, within which no ID is really used twice.
	var stranger int
	for stranger == 0 || strings.HasSuffix(rest, " "+sessions.BirthOf(stranger)) {
		stranger = begin(t, "setsid", "sleep", "1000").Process.Pid
	}
	notes := filepath.Join(dir, "notes")
	for name, text := range map[string]string{strings.TrimSpace(read(t, dir, "name")): strconv.Itoa(stranger) + " " + rest, "bare": strconv.Itoa(stranger), "empty": ""} {
		must(t, os.WriteFile(filepath.Join(notes, name), []byte(text), 0o600))
	}
	EndLeftovers(notes)
	if left, _ := os.ReadDir(notes); !alive(stranger) || len(left) > 0 {
		t.Errorf("the stranger lives: %t; the notes are %v", alive(stranger), left)
	}
}

// alive is false for a process that only waits to be reaped.
func alive(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

// begin starts a process that ends with the test.
func begin(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}
