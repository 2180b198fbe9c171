//go:build unix

package attention_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestStatusBeginsWithWhatNeedsAPerson(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	busy := r.Gate("busy")
	working := begin(r, "task-working", "gate busy")
	asking := begin(r, "task-asking", `printf 'Drop the table? (y/n) '; read -r _`)
	resting := begin(r, "task-resting", `echo thinking; read -r _; echo x > x; report`)
	begin(r, "task-ready", "echo x > x; report")
	r.Do("task", "create", "Fails", "--id", "task-failing", "--implementer", "fake")
	r.Do("task", "error", "task-failing")
	busy.Reached()
	awaitState(r, working, func(s schemas.SessionStateChanged) bool { return s.State == schemas.SessionIdle })
	awaitState(r, asking, asks)
	awaitState(r, resting, rests)
	r.Do("task", "wait", "task-ready")
	wantAll(t, r.Fails(schemas.CodeWaitTimeout, "task", "wait", "task-asking", "--timeout", "1ms").Hint, "needs input", "session attach "+string(asking))

	var got []string
	for _, item := range apptest.Get[api.StatusResult](r, "status").Attention {
		got = append(got, fmt.Sprint(item.Kind, " ", item.TaskID, ": ", strings.TrimPrefix(string(item.Next), "coordinate-agents ")))
	}
	if want := []string{
		"needs-input task-asking: session attach " + string(asking), "no-report task-resting: session attach " + string(resting),
		"failed task-failing: task resume task-failing", "ready-for-review task-ready: task diff task-ready",
	}; !slices.Equal(got, want) {
		t.Errorf("attention:\n%q, want\n%q", got, want)
	}
	first, _, _ := strings.Cut(r.Run("status").Stdout, "TASK ")
	wantAll(t, first, "Needs you", "Drop the table? (y/n)", "ended its turn on task-resting without a report", "│ thinking", "task resume task-failing")
	if task := apptest.Get[api.TaskResult](r, "task", "status", "task-resting").Task; task.Status != schemas.TaskStatusWaiting || task.Attention != schemas.AttentionNoReport {
		t.Errorf("%+v", task)
	}

	r.Do("session", "write", string(resting), "go on")
	if task := apptest.Get[api.TaskResult](r, "task", "wait", "task-resting").Task; task.Status != schemas.TaskStatusReviewing || task.Attention != "" {
		t.Errorf("%+v", task)
	}
	r.With("COORDINATE_AGENTS_SESSION="+string(working)).Fails(schemas.CodeRoleForbidden, "session", "attach", string(asking))
}

func TestTheNotifyCommandIsToldOnceOfEachThing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Write(r.Bin+"/tell", "#!/bin/sh\ncat >> \"$SCRATCH/input\"; echo \"$1 $COORDINATE_AGENTS_MESSAGE\" >> \"$SCRATCH/told\"\n")
	r.Fails(schemas.CodeExecutableNotFound, "config", "set", "notify.command", "tell me")
	r.Do("config", "set", "notify.command", `["tell", "{kind}"]`)
	var want string
	told := func(line string) {
		t.Helper()
		want += line + "\n"
		var got []byte
		if !apptest.Eventually(func() bool {
			got, _ = os.ReadFile(r.Scratch + "/told")
			return len(got) >= len(want)
		}) || string(got) != want {
			t.Fatalf("told:\n%s\nwant:\n%s", got, want)
		}
	}

	session := string(begin(r, "task-one", `printf 'Run $(touch x)? (y/n) '; read -r _; echo; echo fine; read -r _; echo x > y; report`))
	told("needs-input fake needs input on task-one")
	wantAll(t, r.Read(r.Scratch+"/input"), `"details":"Run $(touch x)? (y/n)"`, `"root":"`+r.Root)
	r.KillDaemon()
	r.Do("session", "write", session, "n", "--answer")
	told("no-report fake ended its turn on task-one without a report")
	r.Do("session", "write", session, "go on")
	told("ready-for-review task-one is ready for review")

	r.Run("run", "--input", r.File(apptest.Graph("task-two", apptest.Sub("bad", "exit 3"))))
	told("failed task-two bad failed with AGENT_EXIT_NONZERO")
	r.Do("graph", "amend", "task-two", "bad", "--spec", "RUN: echo z > z; report; exit")
	r.Do("graph", "resume", "task-two")
	r.Do("run", "task-two")
	told("ready-for-review task-two is ready for review")

	r.Write(r.Bin+"/tell", "#!/bin/sh\necho no display >&2; exit 1\n")
	r.Do("task", "error", "task-one")
	if !apptest.Eventually(func() bool {
		return strings.Contains(strings.Join(apptest.Get[api.StatusResult](r, "status").Warnings, ""), "no display")
	}) {
		t.Error("status does not say that the notify command failed")
	}
}

func TestAFailureNamesTheReportThatWasRefused(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	begin(r, "task-quiet", "coordinate-agents done > /dev/null 2>&1; echo bye; exit")
	wantAll(t, r.Fails(schemas.CodeAgentNoReport, "task", "wait").Message, "bye", "refused: there is no new commit")
}
