//go:build unix

package launch_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestOnPipesTheEnvelopeStandsAlone(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, `cat; echo aside >&2`)
	cmd := r.Command("coordinate-agents", "launch", "--agent", "impl", "--json")
	cmd.Stdin = strings.NewReader("piped\n")
	result := r.Launch(cmd).Wait()
	envelope, launched := apptest.Decode[api.LaunchResult](r, result)
	if !envelope.OK || envelope.Command != "launch" || envelope.Root != r.Root || launched.Adapter != "generic-cli" || launched.Supervised || *launched.ExitCode != 0 {
		t.Errorf("%+v", result)
	}
	wantAll(t, result.Stderr, "piped\n", "aside\n")
	apptest.Same(t, "the plain launch", r.Run("launch", "impl"), apptest.Result{Stderr: "aside\n"})

	r.Write(".agent-bus/launch/impl.txt", strings.Repeat("long ", 40000))
	r.Write(r.Bin+"/impl", preamble+`case $1 in *"$COORDINATE_AGENTS_BRIEF"*) wc -c < "$COORDINATE_AGENTS_BRIEF"; esac`)
	wantAll(t, r.Run("launch", "impl").Stdout, "200000")
}

func TestAFailureIsRecordedAndNeverRetried(t *testing.T) {
	t.Parallel()
	r := apptest.New(t).With("SERVICE_TOKEN=made-up-value-123456")
	addAgent(r, "impl", `printf '%s' "$PROMPT" > "$SCRATCH/prompt"; yes noise | head -n 100000; printf "key made-up-"; echo "value-123456 last words"; exit 7`, "--adapter", "antigravity-cli")
	r.Do("task", "create", "One", "--id", "task-one", "--implementer", "impl", "--spec", awkward)
	planner := r.Start("bus", "wait", "codex", "--json")
	failure := r.Fails(schemas.CodeAgentExitNonzero, "launch", "impl", "--id", "task-one")
	apptest.Same(t, "the exit code", *failure.ExitCode, 7)
	wantAll(t, r.Read(r.Scratch+"/prompt"), "Task ID: task-one", awkward)
	state := implState(r)
	if state.State != schemas.BusError || len(state.Details) > schemas.DetailsBytesMax || runs(r, "impl") != 1 {
		t.Errorf("%d runs, %+v", runs(r, "impl"), state)
	}
	wantAll(t, state.Details, "AGENT_EXIT_NONZERO", "key [REDACTED] last words")
	apptest.Same(t, "the task's error", task(r, "task-one").LastError.Code, schemas.CodeAgentExitNonzero)
	wantAll(t, planner.Wait().Stdout, "impl is in ERROR")
	r.Fails(schemas.CodeAgentRuntimeError, "bus", "wait", "codex", "--timeout-minutes", "0")
	apptest.Same(t, "whether the journal has the secret", strings.Contains(r.Run("journal", "tail", "--json").Stdout, "value-123456"), false)

	r.Do("quickstart", "--implementer", "impl")
	for _, fault := range []struct {
		script string
		code   schemas.Code
	}{{preamble + "echo Not logged in; exit 1", schemas.CodeAuthRequired}, {preamble + "kill -9 $$", schemas.CodeAgentExitNonzero}} {
		r.Write(r.Bin+"/impl", fault.script)
		r.Fails(fault.code, "launch", "impl")
		wantAll(t, implState(r).Details, string(fault.code))
	}
	r.Must(os.WriteFile(r.Bin+"/impl", []byte("\x7fELF no program"), 0o700))
	r.Fails(schemas.CodeSpawnFailed, "launch", "impl")
	r.Must(os.Remove(r.Bin + "/impl"))
	r.Fails(schemas.CodeExecutableNotFound, "launch", "impl")
	wantAll(t, implState(r).Details, "EXECUTABLE_NOT_FOUND")
	r.Write(r.Bin+"/impl", preamble)
	r.Do("launch", "impl", "--once")
	apptest.Same(t, "the state after a new launch", implState(r).State, schemas.BusIdle)
}

const stubborn = `trap '' INT HUP TERM
env -i "$(command -v perl)" -MPOSIX -e 'setsid; sleep 600' & echo $! >> "$SCRATCH/pids"
(nohup sleep 600 > /dev/null 2>&1 & echo $! >> "$SCRATCH/pids")
echo $$ >> "$SCRATCH/pids"; gate up; wait`

func TestNoProcessOutlivesALaunch(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			r := withImplementer(t, stubborn)
			r.Need("perl") // macOS has no setsid command.
			gate := r.Gate("up")
			launch := r.Start("launch", "impl", "--json")
			gate.Open()
			r.Must(launch.Cmd.Process.Signal(signal))
			result := launch.Wait()
			if signal == syscall.SIGKILL {
				apptest.Eventually(func() bool { return len(r.Processes()) <= 1 })
			} else {
				apptest.Same(t, "the exit code", result.Code, code)
				wantAll(t, result.Stdout, "INTERRUPTED")
			}
			wantGone(r, 3)
			apptest.Same(t, "the state", implState(r).State, "")
		})
	}
}

func TestATimeOutEndsTheAgent(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, "sleep 600 & sleep 600")
	r.Fails(schemas.CodeAgentTimeout, "launch", "impl", "--timeout", "300")
	wantAll(t, implState(r).Details, "AGENT_TIMEOUT")
	if left := r.Processes(); len(left) > 1 {
		t.Errorf("more than the daemon is left: %v", left)
	}
}

func TestADaemonThatTheAgentStartedIsSpared(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, `gate up; coordinate-agents bus status > /dev/null; gate up2`)
	up, again := r.Gate("up"), r.Gate("up2")
	launch := r.Start("launch", "impl")
	up.Reached()
	r.Do("daemon", "stop")
	up.Open()
	again.Reached()
	pid := *r.Daemon().PID
	again.Open()
	apptest.Same(t, "the launch", launch.Wait(), apptest.Result{})
	apptest.Same(t, "the daemon", *r.Daemon().PID, pid)
}

func TestWorkThatALaunchLeavesOpenFails(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, `coordinate-agents task dispatch task-one --session-wait-ms 0 && echo half > half.txt`)
	r.Do("task", "create", "One", "--id", "task-one", "--spec", "Do it.")
	r.Fails(schemas.CodeAgentNoReport, "launch", "impl", "--id", "task-one")
	apptest.Same(t, "the task's status", task(r, "task-one").Status, "ERROR")
	apptest.Same(t, "the agent's edit", r.Read("half.txt"), "half\n")

	r.Write(r.Bin+"/impl", preamble+"cat")
	r.Do("task", "resume", "task-one")
	r.Do("task", "dispatch", "task-one", "--session-wait-ms", "0")
	r.Fails(schemas.CodeTaskAlreadyRunning, "launch", "impl", "--id", "task-one")
}

func TestSupervisionFollowsTheMail(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, `[ -e "$SCRATCH/reads" ] && coordinate-agents bus wait impl --timeout-minutes 0; echo "ran $(wc -l < "$SCRATCH/runs-impl" | tr -d ' ')"`, "--adapter", "antigravity-cli")
	mail(r, "impl", "FIRST")
	term := onTerminal(r, "launch", "impl")
	// It leaves its mail unread, and is not started for that again, even by a new daemon.
	term.await("ran 1", "starts again")
	r.KillDaemon()
	r.Do("bus", "state", "impl", "WAITING")
	apptest.Same(t, "the runs", runs(r, "impl"), 1)
	r.Write(r.Scratch+"/reads", "")
	mail(r, "impl", "SECOND")
	term.await("FIRST", "ran 2", "SECOND", "ran 3", "starts again")
	r.Do("bus", "state", "impl", "STOPPED")
	term.await("STOPPED, after 3 runs")
	apptest.Same(t, "the exit code", term.process.Wait().Code, 0)

	term = onTerminal(r, "launch", "impl")
	term.await("ran 4", "starts again")
	term.press("\x03")
	apptest.Same(t, "the exit code", term.process.Wait().Code, 130)

	term = onTerminal(r, "launch", "impl")
	term.await("ran 5", "starts again")
	r.Do("config", "set", "agent.impl.args", `["--unconfined"]`)
	mail(r, "impl", "THIRD")
	term.await("CONFIG_UNTRUSTED")
	apptest.Same(t, "the runs", runs(r, "impl"), 5)
}

func TestAnExternalAdapterIsLaunched(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Need("node")
	r.Do("adapter", "register", r.Write(r.Scratch+"/odd.mjs", `export default {
  contractVersion: 1, id: "odd", capabilities: {detection: false, configuration: false, oneShotLaunch: true, persistentSession: false},
  create: ({command}) => ({
    launchPolicy: () => ({mode: "bus-supervised"}),
    resolveLaunch: ({root, prompt, language}) => ({command, prefix: [], args: [language, prompt], cwd: root, resolvedCommand: command}),
  }),
};`))
	r.Write(r.Bin+"/impl", preamble+`echo "in $1"; coordinate-agents bus state impl STOPPED`)
	r.Do("agent", "add", "impl", "--adapter", "odd", "--command", r.Bin+"/impl")
	r.Do("quickstart", "--implementer", "impl")
	result := r.Run("launch", "impl", "--lang", "zh-CN", "--json")
	wantAll(t, result.Stdout, `"ok":true`, `"adapter":"odd"`, `"supervised":true`, `"stopped":true`)
	wantAll(t, result.Stderr, "in zh-CN")
}

func TestALaunchedAgentsEditToTheConfigurationIsNotTrusted(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, "echo >> .agent-bus/config.json; gate edited")
	r.Write(".agent-bus/config.json", r.Read(".agent-bus/config.json")+" ") // the user's own edit
	gate := r.Gate("edited")
	launch := r.Start("launch", "impl")
	gate.Reached()
	r.Fails(schemas.CodeConfigUntrusted, "quickstart")
	gate.Open()
	apptest.Same(t, "the exit code", launch.Wait().Code, 0)
	r.Fails(schemas.CodeConfigUntrusted, "quickstart")
	r.Do("config", "trust")
	r.Do("quickstart")
}

func TestAFailingLaunchAndTheCloseOfItsTasksSessionBothReturn(t *testing.T) {
	t.Parallel()
	r := withImplementer(t, `trap '' INT HUP TERM; gate slow; while :; do sleep 1; done`)
	addAgent(r, "b", "exit 3")
	slow := r.Gate("slow")
	r.Do("task", "create", "One", "--id", "task-one", "--spec", "Do it.", "--planner", "b")
	r.Do("task", "dispatch", "task-one", "--session-wait-ms", "0")
	slow.Reached()
	slow.Open()
	closing := r.Start("session", "close", string(task(r, "task-one").SessionID), "--timeout-ms", "3000")
	r.Await(apptest.Is[schemas.SessionCloseRequested])
	r.Fails(schemas.CodeAgentExitNonzero, "launch", "b", "--id", "task-one", "--once")
	apptest.Same(t, "the exit code of the close", closing.Wait().Code, 0)
	apptest.Same(t, "the task's status", task(r, "task-one").Status, "ERROR")
	r.Do("daemon", "stop")
}
