package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/term"

	"coordinate-agents/adapters"
	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/launch"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// keeperCommand is the hidden command that runs sessions.KeeperMain.
const keeperCommand = "__keeper"

// exitSignalled plus a signal's number is the exit code of an interrupted launch.
const exitSignalled = 128

func runKeeper(_ context.Context, in *invocation) int {
	return sessions.KeeperMain(func(dir string) int {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		status, _ := client.Result[api.DaemonResult](in.client.Daemon(ctx, wire.DaemonStatus, dir))
		return *cmp.Or(status.Daemon.PID, new(0))
	})
}

// launcher is one use of the command, which may run its agent many times.
type launcher struct {
	*invocation
	request api.LaunchPlanInput
	root    string
	result  api.LaunchResult
	// lock says that the agent is launched. It is held from the first run on.
	lock *flock.Flock
	// failure is set if the agent itself is at fault.
	failure *schemas.Error
}

// interrupt is a signal as an error.
type interrupt syscall.Signal

func (i interrupt) Error() string { return syscall.Signal(i).String() }

func runLaunch(outer context.Context, in *invocation) int {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(outer))
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	defer signal.Stop(signals)
	go func() {
		select {
		case received := <-signals:
			cancel(interrupt(received.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	if outer.Err() != nil {
		cancel(interrupt(syscall.SIGINT))
	}
	l := &launcher{invocation: in, root: in.Root, request: api.LaunchPlanInput{LaunchInput: *in.input.(*api.LaunchInput)}}
	err := l.supervise(ctx)
	number, interrupted := errors.AsType[interrupt](cmp.Or(context.Cause(ctx), err))
	if interrupted {
		l.failure = nil
		err = schemas.Errorf(schemas.CodeInterrupted, "the launch of %s was interrupted", l.request.Agent).
			WithHint("see how its work stands with \"coordinate-agents status\"")
	}
	answer := client.Answer{Command: in.command.name, Root: l.root}
	failure := l.end()
	answer.Error = schemas.AsError(cmp.Or(err, failure))
	if l.result.Agent != "" {
		answer.Result, _ = schemas.Marshal(l.result)
	}
	code := in.print(answer, &api.LaunchResult{})
	if !interrupted {
		return code
	}
	return exitSignalled + int(number)
}

// step calls one of the launch's operations.
func (l *launcher) step(ctx context.Context, name string, input, result any) error {
	answer := l.client.Do(ctx, client.Call{Operation: commands.Find(name), Input: input, Root: l.root})
	l.root = answer.Root
	if answer.Error != nil {
		return answer.Error
	}
	return schemas.Unmarshal(answer.Result, result)
}

// supervise runs the agent once, or whenever it has mail. It sets l.failure rather than return it.
func (l *launcher) supervise(ctx context.Context) error {
	mail := api.LaunchMail{Agent: l.request.Agent}
	for {
		if err := l.run(ctx, &mail); err != nil || l.failure != nil || !l.result.Supervised {
			return err
		}
		l.note("%[1]s has exited, and starts again on new mail. To end this: coordinate-agents bus state %[1]s STOPPED", mail.Agent)
		var next api.LaunchMail
		if err := l.step(ctx, launch.AwaitStep, &mail, &next); err != nil || next.Stopped {
			l.result.Stopped = next.Stopped
			return err
		}
		mail = next
	}
}

func (l *launcher) note(format string, args ...any) {
	if !l.JSON {
		l.printer.Notice(fmt.Sprintf(format, args...))
	}
}

// run runs the agent once. The first run fills in mail.
func (l *launcher) run(ctx context.Context, mail *api.LaunchMail) error {
	var plan api.LaunchPlan
	if err := l.step(ctx, launch.PlanStep, &l.request, &plan); err != nil {
		return err
	}
	plan.Result.Runs = l.result.Runs
	l.result = plan.Result
	l.request.Launcher = plan.Launcher
	l.failure = plan.Failure
	if l.failure != nil {
		return nil
	}
	defer os.RemoveAll(plan.Scratch)
	if l.lock == nil {
		if err := l.begin(ctx, mail); err != nil {
			return err
		}
	}
	if plan.Unprompted {
		l.note("the arguments of %s have no {prompt}, so it has to read the file named by %s", mail.Agent, call.EnvBrief)
	}
	agent := sessions.Foreground{Argv: plan.Argv, Secrets: plan.Secrets, Cwd: l.root, Env: append(call.WithoutSession(l.Env), plan.Env...)}
	if ms := l.request.TimeoutMs; ms != nil {
		agent.Timeout = time.Duration(*ms) * time.Millisecond
	}

	restore := keepModes(descriptor(l.Stdin))
	ending, err := agent.Run(ctx, []string{plan.Program, keeperCommand}, l.Stdin, l.screen(), l.Stderr)
	if err != nil {
		restore() // The keeper, which made the terminal raw, was lost.
	}
	l.result.ExitCode = ending.ExitCode
	if ending.StartError == nil {
		l.result.Runs++
	}
	if ending.Interrupt != 0 {
		return interrupt(ending.Interrupt)
	}
	l.failure = cmp.Or(schemas.AsError(err), ending.StartError, failureOf(l.result, ending, agent.Timeout))
	return nil
}

// keepModes returns a function that puts a terminal's modes back, if they have changed.
func keepModes(fd int) (restore func()) {
	before, _ := term.GetState(fd)
	return func() {
		if now, err := term.GetState(fd); err == nil && before != nil && *now != *before {
			_ = term.Restore(fd, before)
		}
	}
}

func (l *launcher) begin(ctx context.Context, mail *api.LaunchMail) error {
	r, err := repo.Find(l.root)
	if err != nil {
		return err
	}
	l.lock, err = call.HoldLaunch(r, mail.Agent)
	if err != nil {
		return err
	}
	return l.step(ctx, launch.BeginStep, mail, mail)
}

// failureOf is nil for a clean exit.
func failureOf(agent api.LaunchResult, ending sessions.Ending, timeout time.Duration) (failure *schemas.Error) {
	const again = "nothing is retried: mend the cause, then launch it again"
	switch {
	case ending.TimedOut:
		failure = schemas.Errorf(schemas.CodeAgentTimeout, "%s was still running after %s, and was ended", agent.Agent, timeout).
			Because(schemas.Cause{Kind: schemas.CauseLaunchTimeLimit})
	case ending.Signal != nil:
		failure = schemas.Errorf(schemas.CodeAgentExitNonzero, "%s was killed by signal %d", agent.Agent, *ending.Signal).WithHint(again)
	case ending.ExitCode == nil || *ending.ExitCode == 0:
		return nil
	case adapters.NeedsLogin(ending.LastOutput):
		failure = schemas.Errorf(schemas.CodeAuthRequired, "%s is not logged in", agent.Agent).
			Because(schemas.Cause{Kind: schemas.CauseNotLoggedIn, Program: agent.Executable}).
			WithHint("log in to %s, then launch it again", agent.Executable)
	default:
		failure = schemas.Errorf(schemas.CodeAgentExitNonzero, "%s exited with code %d", agent.Agent, *ending.ExitCode).WithHint(again)
	}
	failure.Details, failure.ExitCode, failure.Signal = ending.LastOutput, ending.ExitCode, ending.Signal
	return failure
}

// end records how the launch ended, and returns its failure.
func (l *launcher) end() error {
	if l.lock != nil {
		_ = l.lock.Close()
	} else if l.failure == nil {
		return nil
	}
	if f := l.failure; f != nil {
		f.TaskID = l.request.TaskID
		f.Agent, f.Adapter = l.result.Agent, l.result.Adapter
		f.Command, f.ResolvedCommand = l.result.Executable, l.result.ResolvedCommand
	}
	// The end of a launch is recorded even after a signal, so only time bounds this call.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	end := api.LaunchEnd{Agent: l.request.Agent, TaskID: l.request.TaskID, Failure: l.failure}
	err := l.step(ctx, launch.EndStep, &end, &end)
	if end.Failure == nil {
		return err
	}
	if err != nil {
		end.Failure.Message += "; this could not be recorded: " + schemas.AsError(err).Message
	}
	return end.Failure
}
