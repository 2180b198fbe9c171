//go:build unix

package display_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const detachKey = "\x1d"

// openShell starts a session whose agent is a shell script.
func openShell(r *apptest.Repo, script string) string {
	r.T.Helper()
	r.Write(r.Bin+"/scripted", "#!/bin/sh\n"+script)
	r.Do("agent", "add", "scripted")
	return string(apptest.Get[api.SessionOpenResult](r, "session", "open", "scripted").Session.ID)
}

func screenOf(r *apptest.Repo, id string) api.SessionReadResult {
	r.T.Helper()
	return apptest.Get[api.SessionReadResult](r, "session", "read", id, "--screen")
}

func TestViewersShareASessionAndItsSize(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	id := openShell(r, `printf 'old\033[2J\033[H\033[31mwelcome\033[m\n'; while read -r line; do echo "got $line at $(stty size)."; done`)
	first := onTerminal(r, 100, 25, "session", "attach", id)
	wantTimes(t, first.await("ctrl-] detaches"), "old", 0)
	first.await("welcome")
	first.press("one\r")
	first.await("got one at 25 100.")

	watcher := onTerminal(r, 60, 12, "session", "attach", "--read-only")
	watcher.await("got one")
	watcher.press("intruder\r")
	second := onTerminal(r, 110, 20, "session", "attach", id, "--detach-key", "ctrl-q")
	second.await("got one")
	second.press("two\r")
	for _, viewer := range []*terminal{first, second, watcher} {
		wantTimes(t, viewer.await("got two at 20 100."), "intruder", 0)
	}
	second.press("\x11")
	screen, raw := second.end(0)
	wantAll(t, screen, "Detached from "+id)
	wantTimes(t, screen, "welcome", 0)
	wantAll(t, raw, "\x1b[31mwelcome")

	first.resize(80, 24)
	if !apptest.Eventually(func() bool { return screenOf(r, id).Screen.Columns == 80 }) {
		t.Fatal("the session was not resized")
	}
	r.KillDaemon()
	first.press("three\r")
	first.await("got three at 24 80.")
	first.press(detachKey)
	first.end(0)
	if !apptest.Eventually(func() bool { return screenOf(r, id).Screen.Columns == 120 }) {
		t.Error("the session kept the size of a viewer who has left")
	}

	r.Do("session", "close", id)
	screen, _ = watcher.end(0)
	wantAll(t, screen, "has ended")
	wantAll(t, screenOf(r, id).Output.Output, "welcome\none\ngot one at 25 100.")
	wantAll(t, r.Fails(schemas.CodeSessionNotHealthy, "session", "attach", id).Hint, "--screen")
}

func TestAViewerGetsNoQueryAndNoSecret(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	secret := "ghp_" + strings.Repeat("a1B2c3", 6)
	id := openShell(r, `stty raw -echo; printf '\033[6n'; head -c 6 > /dev/null
printf '\033]52;c;aGk=\a\033[?2004h%100s `+secret+`\r\nready' x; cat > "$SCRATCH/keys"`)
	for range 20 {
		viewer := onTerminal(r, 120, 30, "session", "attach", id)
		viewer.await("ready")
		viewer.press(detachKey)
		_, raw := viewer.end(0)
		for _, leak := range []string{"\x1b[6n", "\x1b]52", "a1B2c3"} {
			wantTimes(t, raw, leak, 0)
		}
		wantAll(t, raw, "\x1b[?2004h", "\x1b[?2004l", "[REDACTED]")
	}
	wantTimes(t, screenOf(r, id).Output.Output, "a1B2c3", 0)
	last := onTerminal(r, 120, 30, "session", "attach", id)
	last.await("ready")
	const keys = "\x03\x1b[Aé\x1b[200~pasted" + detachKey + "\x1b[201~"
	last.press(keys + detachKey + "after")
	last.end(0)
	if !apptest.Eventually(func() bool { return r.Read(r.Scratch+"/keys") == keys }) {
		t.Errorf("the agent received %q", r.Read(r.Scratch+"/keys"))
	}
}

func TestAPersonAnswersASubtaskThatRangTheBell(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("go")
	file := r.File(apptest.Graph("task-ask", apptest.Sub("asks", `gate go; printf 'Delete it? (y/n) '; read -r a; echo $a > answer; gate go; read -r _; report`)))
	run := onTerminal(r, 120, 30, "run", "--no-remind", "--input", file)
	run.await("asks RUNNING")
	gate.Open()
	run.await("asks NEEDS INPUT")
	run.await("session attach session_")
	wantAll(t, r.Fails(schemas.CodeInvalidArgument, "session", "attach", "task-ask").Message, "needs a terminal")

	viewer := onTerminal(r, 80, 24, "session", "attach", "task-ask", "asks")
	viewer.await("Delete it? (y/n)")
	viewer.press("n\r")
	gate.Open()
	run.await("asks NO REPORT")
	viewer.press("\r")
	_, raw := run.end(0)
	wantTimes(t, raw, "\a", 3)
	wantAll(t, r.Git("show", "coordinate-agents/task-ask/asks:answer"), "n")
	viewer.press(detachKey)
	viewer.end(0)
}

func TestTheBellCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("config", "set", "notify.bell", "false")
	gate := r.Gate("go")
	r.Do("task", "create", "Idle", "--implementer", "fake", "--spec", "RUN: gate go")
	r.Do("task", "dispatch", "--session-wait-ms", "0")
	wait := onTerminal(r, 120, 30, "task", "wait")
	gate.Open()
	wait.await("without a report")
	r.Do("task", "stop")
	_, raw := wait.end(0)
	wantTimes(t, raw, "\a", 0)
}
