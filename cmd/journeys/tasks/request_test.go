//go:build unix

package tasks_test

import (
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestARepeatGivesTheFirstResultAndDoesNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	session := open(r, "echoer", echoes)
	commands := [][]string{{"task", "create", "T", "--implementer", "fake", "--worktree", "--spec", "RUN: " + works}}
	for command := range strings.SplitSeq("task dispatch --session-wait-ms 80000,task review --decision CHANGES_REQUESTED --feedback More.,task error,task resume,"+
		"task stop,task cleanup,session open echoer,session write ID hello,session close ID,config set sessions.keep 1,config set sessions.keep 2,"+
		"config set agent.mine.command a,config set agent.mine.command b,agent add new,setup configure other --command echoer,config trust", ",") {
		commands = append(commands, strings.Fields(strings.Replace(command, "ID", session, 1)))
	}
	first := make([]string, len(commands))
	for i := range commands {
		commands[i] = append(commands[i], "--request-id", "key "+strconv.Itoa(i))
		first[i] = ask(r, commands[i]...).raw
	}
	files := r.Read(projectConfig) + r.Read(userConfig(r))
	create(r, "task-later", works)
	for range 2 {
		appendsNothing(r, func() {
			for i, command := range commands {
				apptest.Same(t, strings.Join(command, " "), ask(r, command...).raw, first[i])
				apptest.Same(t, "the configuration", r.Read(projectConfig)+r.Read(userConfig(r)), files)
			}
		})
		r.KillDaemon()
	}
	apptest.Same(t, "launches", len(r.Launches()), 1)
}

func TestARepeatWithNoDaemonRunningDoesNothing(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("config", "set", "agent.mine.command", "a", "--request-id", "first")
	r.Do("config", "set", "agent.mine.command", "b")
	r.Do("daemon", "stop")
	r.Do("config", "set", "agent.mine.command", "a", "--request-id", "first")
	ask(r, "config", "get", "agent.mine.command").has("value=b")
}

func TestAKeyServesOneRequest(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("task", "create", "T", "--request-id", "a.*.>")
	for range 2 {
		appendsNothing(r, func() {
			refused(r, schemas.CodeRequestIDReused, "task", "create", "Other", "--request-id", "a.*.>")
			refused(r, schemas.CodeRequestIDReused, "task", "stop", "--request-id", "a.*.>")
			r.Do("task", "create", "--request-id", "a.*.>", "--title", "T")
		})
		r.Do("daemon", "stop")
	}
}

func TestAFailedDispatchIsNotTriedAgainByItsRepeat(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "exit 3")
	for range 2 {
		refused(r, schemas.CodeAgentExitNonzero, "task", "dispatch", "--session-wait-ms", "80000", "--request-id", "once")
		ask(r, "task", "resume").has("task.round=2")
	}
	apptest.Same(t, "launches", launches(r), "task-one 1")
}

func TestRepeatsAtOnceActOnce(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	for _, command := range [][]string{
		{"task", "create", "T", "--implementer", "fake", "--spec", "RUN: " + works, "--request-id", "create"},
		{"task", "dispatch", "--session-wait-ms", "80000", "--request-id", "dispatch"},
	} {
		answers := together(r, 6, command...)
		for _, a := range answers {
			apptest.Same(t, command[1], a.has("ok=true").raw, answers[0].raw)
		}
	}
	ask(r, "task", "list").has("total=1")
	apptest.Same(t, "launches", len(r.Launches()), 1)
}

func TestDispatchesAtOnceStartOneAgent(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "true")
	started := 0
	for _, a := range together(r, 6, "task", "dispatch", "--session-wait-ms", "0") {
		if a.text("ok") == "true" {
			started++
		} else {
			a.has("error.code=TASK_ALREADY_RUNNING")
		}
	}
	apptest.Same(t, "dispatches that succeeded", started, 1)
	together(r, 6, "session", "open", "fake")
	ask(r, "session", "list").has("total=2")
}

func TestARepeatJoinsTheCallOfAKilledClient(t *testing.T) {
	t.Parallel()
	for _, victims := range []string{"client", "client and daemon"} {
		t.Run(victims, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			gate := r.Gate("work")
			create(r, "task-one", "gate work; "+works)
			dispatch := []string{"task", "dispatch", "--session-wait-ms", "80000", "--request-id", "once", "--json"}
			first := r.Start(dispatch...)
			gate.Reached()
			r.Kill(first.Cmd.Process.Pid)
			if victims != "client" {
				r.KillDaemon()
			}
			refused(r, schemas.CodeRequestIDReused, "task", "stop", "--request-id", "once")
			repeat := r.Start(dispatch...)
			gate.Open()
			answer{r, repeat.Wait().Stdout}.has("ok=true", "task.status=REVIEWING")
			apptest.Same(t, "launches", launches(r), "task-one 1")
		})
	}
}
