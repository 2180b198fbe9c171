//go:build unix

package sessions

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"coordinate-agents/schemas"
)

// stubborn leaves processes that ignore signals, leave the terminal or drop the marker, and lists them.
const stubborn = `trap '' INT HUP TERM
	echo $$ >> pids
	nohup sleep 600 >/dev/null 2>&1 & echo $! >> pids
	env -i sleep 600 & echo $! >> pids
	(setsid sleep 600 & echo $! >> pids)
	until [ -e detached ]; do sleep 0.01; done
	echo planted
`

// withSetsid gives a script the setsid command, which not every system has.
func withSetsid(spec Spec) Spec {
	spec.Args[1] = `setsid() { exec "$SELF" agent own-session /bin/sh -c "trap '' HUP TERM; : > detached; exec $*"; }; ` + spec.Args[1]
	spec.Env = append(spec.Env, "SELF="+self())
	return spec
}

func (f *fixture) pids(name string) []int {
	f.t.Helper()
	var pids []int
	for _, word := range strings.Fields(f.file(name)) {
		pid, err := strconv.Atoi(word)
		must(f.t, err)
		pids = append(pids, pid)
	}
	if len(pids) == 0 {
		f.t.Fatalf("%s lists no process", name)
	}
	return pids
}

func (f *fixture) wantAllGone() {
	f.t.Helper()
	for _, pid := range f.pids("pids") {
		if alive(pid) {
			f.t.Errorf("process %d survives", pid)
			signalAll([]int{pid}, killSignal)
		}
	}
}

func TestTheEndIsRecordedForLaterWatchers(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]Status{
		"printf '\\033[1mbye\\033[0m\\n'": {State: schemas.SessionExited, ExitCode: new(0), LastOutput: "bye"},
		"echo 'usage limit' >&2; exit 3":  {State: schemas.SessionFailed, ExitCode: new(3), LastOutput: "usage limit"},
		"kill -9 $$":                      {State: schemas.SessionFailed, Signal: new(9)},
	} {
		f := start(t, shell(script))
		first := f.ended()
		want.PID, want.HostPID, want.LastActivity = f.started.PID, f.started.HostPID, first.LastActivity
		f.eventually("the host reaped", func() bool { return errors.Is(unix.Kill(want.HostPID, 0), unix.ESRCH) })
		looked, _ := f.Status(f.ctx)
		closed, _ := f.Close(f.ctx, true, time.Second)
		for _, got := range []Status{first, f.ended(), looked, closed} {
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s:\n%s", script, diff)
			}
		}
		if _, err := os.Lstat(f.Handle.Socket); err == nil {
			t.Error("the socket is left behind")
		}
	}
}

func TestAFailedSpawnNeverStarted(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	_, err := f.Start(f.ctx, []string{self(), "host"}, f.complete(Spec{Command: "/no/such/agent"}))
	if final := f.ended(); !schemas.HasCode(err, schemas.CodeSpawnFailed) || !final.NeverStarted {
		t.Fatalf("%v, %+v", err, final)
	}
	f = prepare(t)
	_, err = f.Start(f.ctx, []string{"/no/such/host"}, f.complete(shell("true")))
	if final := f.ended(); !schemas.HasCode(err, schemas.CodeSessionStartFailed) || !final.NeverStarted {
		t.Fatalf("%v, %+v", err, final)
	}
}

func TestAFolderStartsOneAgent(t *testing.T) {
	t.Parallel()
	f := start(t, shell("echo ran >> runs"))
	f.ended()
	if _, err := f.Start(f.ctx, []string{self(), "host"}, f.complete(shell("echo ran >> runs"))); err == nil {
		t.Error("started twice")
	}
	f.wantFile("runs", "ran\n")
}

// The death of a starter is the closing of its descriptors, so each step of Start is cut short that way.
func TestAStartCutShortTellsTheTruth(t *testing.T) {
	t.Parallel()
	if final := prepare(t).ended(); !final.Lost || !final.NeverStarted {
		t.Errorf("no folder: %+v", final)
	}
	for _, percent := range []int{0, 50, 99, 100} {
		f := prepare(t)
		var whole bytes.Buffer
		must(t, gob.NewEncoder(&whole).Encode(handover{Host: f.Host, Spec: f.complete(shell("echo ran > runs"))}))
		whole.Truncate(whole.Len() * percent / 100)
		resultPipe, err := f.spawnHost([]string{self(), "host"}, &whole)
		must(t, err)
		must(t, resultPipe.Close())
		final, ran := f.ended(), f.file("runs") != ""
		if ran != (percent == 100) || final.NeverStarted == ran || final.Lost == ran {
			t.Errorf("%d%% handed over: ran %v, %+v", percent, ran, final)
		}
	}
}

func TestCloseEndsEveryDescendantAndNoSibling(t *testing.T) {
	t.Parallel()
	for _, graceful := range []bool{true, false} {
		sibling, f := start(t, shell("cat")), start(t, withSetsid(shell(stubborn+"while :; do sleep 1; done")))
		f.printed("planted")
		final, err := f.Close(f.ctx, graceful, 200*time.Millisecond)
		must(t, err)
		f.wantAllGone()
		if again, _ := f.Close(f.ctx, graceful, 0); !final.Closed || final.State != schemas.SessionExited || *final.Signal != 9 || !cmp.Equal(final, again) {
			t.Errorf("%+v, then %+v", final, again)
		}
		sibling.send("ping", "ping")
		sibling.delivered("ping")
	}
}

func TestGracefulCloseBeginsWithCtrlC(t *testing.T) {
	t.Parallel()
	f := start(t, shell(`trap 'echo interrupted; exit 7' INT; echo up; while :; do sleep 0.05; done`))
	f.printed("up")
	final, err := f.Close(f.ctx, true, patience)
	if err != nil || final.State != schemas.SessionExited || *final.ExitCode != 7 || !strings.Contains(final.LastOutput, "interrupted") {
		t.Fatalf("%v, %+v", err, final)
	}
}

func TestTheAgentsExitEndsItsLeftovers(t *testing.T) {
	t.Parallel()
	f := start(t, withSetsid(shell(stubborn+`(env -i "$SELF" agent own-session /bin/sleep 600 & echo $! >> pids)`)))
	if final := f.ended(); final.Closed || final.State != schemas.SessionExited {
		t.Errorf("%+v", final)
	}
	f.wantAllGone()
}

func TestAKilledHostIsLostAndItsProcessesEnd(t *testing.T) {
	t.Parallel()
	for _, settle := range []string{"watch", "close"} {
		f := start(t, withSetsid(shell(stubborn+"exec sleep 600")))
		f.printed("planted")
		f.signalHost(killSignal)
		f.eventually("the loss", func() bool { status, _ := f.Status(f.ctx); return status.Lost })
		if !alive(f.started.PID) {
			t.Error("a look ended the agent")
		}
		var final Status
		if settle == "watch" {
			final = f.ended()
		} else {
			final, _ = f.Close(f.ctx, true, time.Second)
		}
		if !final.Lost || final.NeverStarted || final.State != schemas.SessionFailed || final.LastOutput != "planted" {
			t.Errorf("%s: %+v", settle, final)
		}
		f.wantAllGone()
	}
}

func TestALostHostsProcessIDsAreNotTrusted(t *testing.T) {
	t.Parallel()
	stranger, f := start(t, shell("cat")), prepare(t)
	must(t, os.MkdirAll(f.Dir, 0o700))
	must(t, writeRecord(f.Dir, spawnFile, spawnRecord{HostPID: stranger.started.HostPID, PID: stranger.started.PID, Birth: "earlier"}, false))
	f.Handle.Socket = filepath.Join(filepath.Dir(f.Handle.Socket), "link")
	must(t, os.Symlink(stranger.Handle.Socket, f.Handle.Socket))
	if final, err := f.Close(f.ctx, false, 0); err != nil || !final.Lost {
		t.Fatalf("%v, %+v", err, final)
	}
	stranger.send("ping", "ping")
	stranger.delivered("ping")
}

func TestAStoppedHostIsNotLostAndCanBeClosed(t *testing.T) {
	t.Parallel()
	f := start(t, shell("echo $$ > pids; echo up; exec sleep 600"))
	f.printed("up")
	f.signalHost(stopSignal)
	brief, cancel := context.WithTimeout(f.ctx, 300*time.Millisecond)
	defer cancel()
	if final, err := f.Watch(brief, nil); err == nil {
		t.Errorf("the watch ended with %+v", final)
	}
	if status, err := f.Status(f.ctx); err != nil || !status.State.Live() || status.PID != f.started.PID {
		t.Errorf("%v, %+v", err, status)
	}
	if final, err := f.Close(f.ctx, false, time.Second); err != nil || !final.Closed {
		t.Errorf("%v, %+v", err, final)
	}
	f.wantAllGone()
}

func TestAHostThatWillNotCloseIsReplaced(t *testing.T) {
	t.Parallel()
	f := start(t, withSetsid(shell(stubborn+"exec sleep 600")))
	f.printed("planted")
	_, err := f.closeByForce(f.ctx)
	must(t, err)
	f.wantAllGone()
	if final := f.ended(); !final.Closed || final.Lost {
		t.Errorf("%+v", final)
	}
	f.eventually("the host gone", func() bool { return !alive(f.started.HostPID) })
}

func TestARemovedSocketComesBack(t *testing.T) {
	t.Parallel()
	f := start(t, shell("cat > got"))
	must(t, os.RemoveAll(filepath.Dir(f.Handle.Socket)))
	if status, _ := f.Status(f.ctx); !status.State.Live() {
		t.Fatalf("%+v", status)
	}
	f.send("hello", "hello")
	f.delivered("hello")
	f.wantFile("got", "hello\n")
}

func TestAHostWhoseFolderIsDeletedCloses(t *testing.T) {
	t.Parallel()
	f := start(t, shell("echo $$ > pids; echo up; exec sleep 600"))
	f.printed("up")
	must(t, os.RemoveAll(f.Dir))
	f.eventually("the host gone", func() bool { return !alive(f.started.HostPID) })
	f.wantAllGone()
	if _, err := os.Stat(f.Dir); err == nil {
		t.Error("the folder came back")
	}
}

func TestTheAgentGetsExactlyItsArgumentsAndEnvironment(t *testing.T) {
	t.Parallel()
	spec := shell(`printf '%s|%s|%s|%s|' "$1" "$ODD" "$TERM" "${GOMAXPROCS-unset}" > got; stty size >> got`)
	spec.Args, spec.Env = append(spec.Args, "sh", "- $$ \xff\x1b"), []string{"ODD=\xfe\xff", "TERM=dumb"}
	f := start(t, spec)
	f.ended()
	f.wantFile("got", "- $$ \xff\x1b|\xfe\xff|xterm-256color|unset|30 120\n")
}

func TestADaemonStartedThroughTheHostOutlivesTheSession(t *testing.T) {
	t.Parallel()
	f := prepare(t)
	spec := f.complete(withSetsid(shell("read -r go; " + stubborn + "exec sleep 600")))
	spec.StartDaemon = []string{self(), "agent", "daemon-starter", filepath.Join(f.work, "daemon")}
	spec.StartDaemonEnv = []string{"GORACE=atexit_sleep_ms=0", agentMarker + "=" + f.identity()}
	_, err := f.Start(f.ctx, []string{self(), "host"}, spec)
	must(t, err)
	must(t, StartDaemon(f.ctx, f.Dir))
	daemon := f.pids("daemon")
	defer signalAll(daemon, killSignal)
	f.send("go", "go")
	f.printed("planted")
	_, err = f.Close(f.ctx, false, 0)
	must(t, err)
	f.wantAllGone()
	if !alive(daemon[0]) {
		t.Error("the daemon ended with the session")
	}
}

func TestAFailedDaemonStarterIsQuoted(t *testing.T) {
	t.Parallel()
	spec := shell("cat")
	spec.StartDaemon = []string{"/bin/sh", "-c", "echo the disk is full >&2; exit 1"}
	f := start(t, spec)
	if err := StartDaemon(f.ctx, f.Dir); !schemas.HasCode(err, schemas.CodeDaemonUnavailable) || !strings.Contains(err.Error(), "the disk is full") {
		t.Fatal(err)
	}
}
