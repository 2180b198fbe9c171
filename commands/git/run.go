package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/running"
	"coordinate-agents/schemas"
)

const (
	// commandTimeout is long enough to check out a very large tree.
	commandTimeout = 30 * time.Minute
	outputBytesMax = 256 << 20
)

// Command is one run of git. One without Args does nothing.
type Command struct {
	Args  []string
	Stdin string
	// Stream is the input where Stdin is empty.
	Stream io.Reader
	Env    []string
	// Config holds KEY=VALUE settings for this run.
	Config []string
	// Hooks lets the repository's hooks run, unconfined.
	Hooks bool
	// commits marks a run that is bounded by the settings' commit time-out.
	commits bool
	Timeout time.Duration
	// OutputMax, if set, ends the run early, without an error, once it has printed more.
	OutputMax int
	// Output, if set, takes what is printed, however much.
	Output io.Writer
}

// Cmd is a plain command.
func Cmd(args ...string) Command { return Command{Args: args} }

// Git runs a plain command and returns its output less the final newline.
func (t Tree) Git(ctx context.Context, args ...string) (string, error) {
	out, err := t.Run(ctx, Cmd(args...))
	return strings.TrimSuffix(out, "\n"), err
}

// Do runs a command for its effect.
func (t Tree) Do(ctx context.Context, in Command) error {
	_, err := t.Run(ctx, in)
	return err
}

// List runs a plain command whose output is NUL-terminated.
func (t Tree) List(ctx context.Context, args ...string) ([]string, error) {
	out, err := t.Run(ctx, Cmd(args...))
	return Fields(out), err
}

// Run runs a command in the tree and returns its output. An error keeps Git's own words.
func (t Tree) Run(ctx context.Context, in Command) (string, error) {
	if in.Args == nil {
		return "", nil
	}
	program, err := t.Program()
	if err != nil {
		return "", err
	}
	if err := t.CheckInPlace(); err != nil {
		return "", err
	}
	timeout := cmp.Or(in.Timeout, commandTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stdout := &cappedBuffer{max: cmp.Or(in.OutputMax, outputBytesMax), full: cancel}
	stderr := &cappedBuffer{max: schemas.DetailsBytesMax}
	cmd := exec.CommandContext(ctx, program, in.argv(t.config)...)
	cmd.Dir = t.Dir
	cmd.Env = slices.Concat(t.Env, in.Env, []string{Ceiling(t.Dir)})
	if t.Dir == t.Repo.Common {
		// With safe.bareRepository, Git uses a bare repository only if it is named.
		cmd.Env = append(cmd.Env, "GIT_DIR="+t.Dir)
	}
	if t.Index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+t.Index)
	}
	cmd.WaitDelay = 2 * time.Second
	cmd.Stdout, cmd.Stderr = cmp.Or[io.Writer](in.Output, stdout), stderr
	cmd.Stdin = in.Stream
	if in.Stdin != "" {
		cmd.Stdin = strings.NewReader(in.Stdin)
	}
	if t.noDaemon {
		err = cmd.Run()
	} else {
		err = t.runDetached(cmd)
	}
	switch {
	case stdout.overflowed() && in.OutputMax > 0:
		return stdout.String(), nil
	case stdout.overflowed():
		return "", schemas.Errorf(schemas.CodeGitFailed, "git %s printed more than %d MiB", in.Args[0], outputBytesMax>>20)
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a hook may leave a process that holds the pipes
		return stdout.String(), nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", t.timedOut(in, timeout, stderr.String())
	default:
		return stdout.String(), t.failed(in, err, cmp.Or(stderr.String(), stdout.String()))
	}
}

func (in Command) argv(ofTree []string) []string {
	config := slices.Concat([]string{
		// A monitor or a background gc would outlive the worktree that started it.
		"core.fsmonitor=false", "maintenance.auto=false", "gc.auto=0",
		// These would hide edits, and conflicts that nobody has looked at.
		"core.ignoreStat=false", "rerere.autoUpdate=false",
		"submodule.recurse=false", "core.quotePath=false",
		// All refs share these locks, and Git would wait only 1 and 0.1 seconds for other worktrees.
		"core.packedRefsTimeout=5000", "reftable.lockTimeout=5000",
	}, ofTree, in.Config)
	if !in.Hooks {
		config = append(config, noHooks()...)
	}
	var argv []string
	for _, setting := range config {
		argv = append(argv, "-c", setting)
	}
	return append(argv, in.Args...)
}

// Fields splits NUL-terminated output.
func Fields(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// cappedBuffer keeps one byte more than max, so that a caller can tell.
type cappedBuffer struct {
	kept bytes.Buffer
	max  int
	full func()
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.kept.Write(p[:min(len(p), b.max+1-b.kept.Len())])
	if b.overflowed() && b.full != nil {
		b.full()
	}
	return len(p), nil
}

func (b *cappedBuffer) String() string { return b.kept.String() }

func (b *cappedBuffer) overflowed() bool { return b.kept.Len() > b.max }

// runDetached runs cmd with no terminal, so that nothing can prompt on one, and ends its whole
// process group or job if it is cancelled. On Unix, Git gets SIGTERM first, on which it removes its lock files.
func (r *Repository) runDetached(cmd *exec.Cmd) error {
	if runtime.GOOS == "windows" {
		// A worktree lies deep, and Git stops at 260 characters unless it is told otherwise.
		cmd.Args = slices.Insert(cmd.Args, 1, "-c", "core.longpaths=true")
	}
	// No marker: what Git or a hook detaches on purpose, such as maintenance, is the user's.
	note, err := running.Start(cmd, r.runningDir(), "")
	if err != nil {
		return err
	}
	defer note.Remove()
	return cmd.Wait()
}

// runningDir has a note for each Git that is running.
func (r *Repository) runningDir() string { return filepath.Join(r.Repo.StateDir(), "git") }

// EndLeftovers ends the Gits, hooks and filters that a killed daemon left
// running, so that none works on while its effect is being settled. It must be
// called before this process runs Git.
//
// They first get a moment to finish: a signal that meets Git just as it takes a
// lock leaves that lock behind, and some locks are shared with the user.
func (r *Repository) EndLeftovers() { running.EndLeftovers(r.runningDir(), 2*time.Second) }
