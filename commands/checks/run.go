// Package checks runs a project's check and set-up commands, and suggests them
// from the project's files.
package checks

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/confine"
	"coordinate-agents/commands/running"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions/redact"
)

// Marker is the variable that is set for a command and all that it starts.
const Marker = "COORDINATE_AGENTS_CHECK_RUN"

// drainLimit bounds the wait for output once every known process has ended.
const drainLimit = 2 * time.Second

// Command is a program to run with no shell, no terminal and no input.
type Command struct {
	// Argv starts with a name on Env's PATH, or with a path, which may start at Dir.
	Argv []string
	Dir  string
	// Prefix, if set, is a command line that starts Argv in a sandbox.
	Prefix []string
	// Env is the whole environment, but for PWD and Marker. Its secrets are masked in the output.
	Env []string
	// Secrets are more KEY=VALUE entries to mask, which the command is not given.
	Secrets []string
	// TimeLimit is 0 for none.
	TimeLimit time.Duration
	// LogPath, if set, is a file to replace with the output. Failing to write it is no failure.
	LogPath string
	// NotesDir, if set, is where EndLeftovers finds the command after a crash.
	NotesDir string
}

// Outcome is what came of a Command.
type Outcome struct {
	// At most one of ExitCode and Signal is set. A command that was cut short may still exit with 0.
	ExitCode, Signal    *int
	TimedOut, Cancelled bool
	// StartError is a *schemas.Error that says why nothing ran.
	StartError error
	Duration   time.Duration
	// Output is the standard output and error in order, as redacted plain text of at most
	// OutputBytesMax. Truncated is true if its middle is left out.
	Output    string
	Truncated bool
}

// Passed reports whether the command ran to its end and exited with 0.
func (o Outcome) Passed() bool {
	return o.ExitCode != nil && *o.ExitCode == 0 && !o.TimedOut && !o.Cancelled
}

// Run runs c until it exits, its time is up or ctx ends. In each case it then ends
// all that c started, before it returns.
func Run(ctx context.Context, c Command) Outcome {
	if ctx.Err() != nil {
		return Outcome{Cancelled: true}
	}
	out := newOutput(redact.New(slices.Concat(c.Env, c.Secrets)), c.LogPath)
	outcome := run(ctx, c, out)
	outcome.Output, outcome.Truncated = out.finish()
	if reason, failed := confine.NotStarted(outcome.ExitCode, outcome.Output); failed {
		return Outcome{StartError: c.notStarted(errors.New(reason))}
	}
	return outcome
}

// EndLeftovers ends the commands that a killed daemon left running, with all that
// they started. It must be called before this process runs any with that NotesDir.
func EndLeftovers(notesDir string) { running.EndLeftovers(notesDir, 0) }

func run(ctx context.Context, c Command, out io.Writer) Outcome {
	cmd, err := c.resolve()
	if err != nil {
		return Outcome{StartError: err}
	}
	// With one pipe for both streams, the system keeps their order.
	source, sink, err := os.Pipe()
	if err != nil {
		return Outcome{StartError: c.notStarted(err)}
	}
	defer source.Close()
	cmd.Stdout, cmd.Stderr = sink, sink
	_ = os.MkdirAll(c.NotesDir, 0o700)
	note, err := running.Start(cmd, c.NotesDir, Marker)
	_ = sink.Close()
	if err != nil {
		return Outcome{StartError: c.notStarted(err)}
	}
	defer note.Remove()

	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(out, source)
	}()
	outcome := supervise(ctx, cmd, note, c.TimeLimit)
	platform.Expire(source, drainLimit)
	<-drained
	return outcome
}

// supervise waits for the first reason to end a started command, and ends it.
func supervise(ctx context.Context, cmd *exec.Cmd, note *running.Note, limit time.Duration) (outcome Outcome) {
	began := time.Now()
	exited := make(chan struct{})
	go func() { // Ends with the command, which it reaps.
		defer close(exited)
		_ = cmd.Wait()
	}()
	var overdue <-chan time.Time
	if limit > 0 {
		overdue = time.After(limit)
	}
	select {
	case <-exited:
	case <-overdue:
		outcome.TimedOut = true
	case <-ctx.Done():
		outcome.Cancelled = true
	}
	outcome.Duration = time.Since(began)
	note.End()
	select {
	case <-exited:
		outcome.ExitCode, outcome.Signal = ending(cmd.ProcessState)
	case <-time.After(drainLimit): // KILL does not end a process that is stuck in the kernel.
	}
	return outcome
}

func ending(state *os.ProcessState) (exitCode, signal *int) {
	if state == nil {
		return nil, nil
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return nil, new(int(status.Signal()))
	}
	return new(state.ExitCode()), nil
}

// resolve finds the program, and runs nothing.
func (c Command) resolve() (*exec.Cmd, error) {
	if len(c.Argv) == 0 {
		return nil, schemas.Errorf(schemas.CodeExecutableNotFound, "the command is empty").WithHint("name a program and its arguments")
	}
	dir, err := filepath.Abs(c.Dir)
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return nil, c.notStarted(err)
	}
	path, err := adapters.Locate(api.Agent{AgentRef: schemas.AgentRef{Command: c.Argv[0]}}, c.Env, dir)
	if refusal, ok := errors.AsType[*schemas.Error](err); ok {
		return nil, refusal.WithHint("name a program that is on the PATH or committed as executable; no shell reads the command, so for shell syntax use `sh -c '...'`")
	} else if err != nil {
		return nil, c.notStarted(err)
	}
	argv := slices.Concat(c.Prefix, []string{path}, c.Argv[1:])
	return &exec.Cmd{Path: argv[0], Args: argv, Dir: dir, Env: slices.Concat(c.Env, []string{"PWD=" + dir})}, nil
}

func (c Command) notStarted(cause error) error {
	return schemas.Errorf(schemas.CodeSpawnFailed, "%q could not be started in %q: %v", c.Argv[0], c.Dir, cause).
		WithHint("check that the command runs there in a terminal; a script needs a #! line")
}
