package demo

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/render"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// exitTimeout bounds an interrupted command's time to leave, and clearTimeout all the clearing up.
	exitTimeout  = 10 * time.Second
	clearTimeout = 2 * time.Minute
	// exitDetached is the exit code of a command that was interrupted.
	exitDetached = 130

	programName = "coordinate-agents"

	gitConfig = "[user]\n\tname = Demo\n\temail = demo@example.com\n[maintenance]\n\tauto = false\n"
)

// stage is the temporary folder in which the demo plays, with settings of its
// own for Git and for this program.
type stage struct {
	World
	printer *render.Printer
	// dir holds everything, and root in it is the repository.
	dir, root string
	client    client.Client
	// served is true once a daemon may run.
	served bool
}

func newStage(world World) (*stage, error) {
	dir, err := os.MkdirTemp(adapters.Getenv(world.Env, "TMPDIR"), "coordinate-agents-demo-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, schemas.Errorf(schemas.CodeRuntimeError, "cannot make a temporary folder: %v", err).WithHint("set TMPDIR to a folder that you can write")
	}
	env := slices.DeleteFunc(call.WithoutSession(world.Env), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_EXEC_PATH=")
	})
	// HOME stays, because a Git that a version manager provides needs it.
	env = append(env, "COORDINATE_AGENTS_HOME="+dir, "XDG_CONFIG_HOME="+dir, "XDG_CACHE_HOME="+dir,
		"GIT_CONFIG_GLOBAL="+filepath.Join(dir, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_PAGER=",
		"PATH="+filepath.Join(dir, "bin")+string(os.PathListSeparator)+adapters.Getenv(env, "PATH"))
	return &stage{
		World: world, printer: render.New(world.Stdout, world.Stderr, world.Env),
		dir: dir, root: filepath.Join(dir, "tea-shop"), client: client.Client{Door: schemas.DoorCLI, Env: env},
	}, nil
}

func (s *stage) program() string {
	return filepath.Join(s.dir, "bin", programName+platform.ProgramSuffix)
}

// build makes the repository, and starts its daemon.
func (s *stage) build(ctx context.Context) error {
	executable, _ := wire.Executable()
	if err := errors.Join(
		os.Mkdir(s.root, 0o700), platform.LinkProgram(executable, s.program()),
		os.WriteFile(filepath.Join(s.dir, "gitconfig"), []byte(gitConfig), 0o600),
		os.WriteFile(filepath.Join(s.root, "README.md"), []byte(readme), 0o644),
		os.WriteFile(filepath.Join(s.root, expectedFile), []byte(expectedChart), 0o644),
	); err != nil {
		return err
	}
	for _, args := range [][]string{{"init", "--template=", "--initial-branch=main"}, {"add", "."}, {"commit", "--message=Open the shop"}} {
		if err := s.git(ctx, args); err != nil {
			return err
		}
	}
	r, err := repo.Find(s.root)
	if err != nil {
		return err
	}
	// A start that was given up halfway would leave a daemon that nobody knows of.
	s.served = true
	return s.client.Start(context.WithoutCancel(ctx), r)
}

func (s *stage) git(ctx context.Context, args []string) error {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env = s.root, s.client.Env
	output, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	failure := schemas.Errorf(schemas.CodeGitFailed, "git %s failed: %v", args[0], err).WithHint("the demo needs Git 2.38 or later on PATH")
	failure.Details = string(output)
	return failure
}

// show types a command of this program's or of Git's, and runs it on the demo's own streams.
func (s *stage) show(ctx context.Context, words []string) error {
	line, path := schemas.ShellLine(words...), words[0]
	if path == programName {
		path = s.program()
	}
	s.printer.Typed(line)
	cmd := exec.CommandContext(ctx, path, words[1:]...)
	cmd.Dir, cmd.Env = s.root, s.client.Env
	cmd.Stdout, cmd.Stderr = s.Stdout, s.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = exitTimeout
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && (exit.ExitCode() == exitDetached || !exit.Exited()) {
		return schemas.Errorf(schemas.CodeDetached, "%s: %v", line, err)
	} else if err != nil {
		return schemas.Errorf(schemas.CodeRuntimeError, "the demo stopped at %s: %v", line, err)
	}
	return nil
}

// ask carries out an operation without showing it.
func ask[Out any](ctx context.Context, s *stage, operation string, input any) (Out, error) {
	return client.Result[Out](s.client.Do(ctx, client.Call{Operation: commands.Find(operation), Input: input, Root: s.root}))
}

// clear ends every process of the demo, and removes its folder unless that is to be kept.
func (s *stage) clear(ctx context.Context, cutShort, keep bool) error {
	ctx, cancel := context.WithTimeout(ctx, clearTimeout)
	defer cancel()
	var err error
	if s.served {
		if cutShort {
			// The next daemon starts no agent until a client rejoins the run, so its list of sessions is final.
			err = s.stopDaemon(ctx)
		}
		closeErr := s.closeSessions(ctx)
		stopErr := s.stopDaemon(ctx)
		err = cmp.Or(err, closeErr, stopErr)
	}
	if !keep {
		err = cmp.Or(err, s.remove(ctx))
	}
	if err != nil {
		return schemas.Errorf(schemas.CodeRuntimeError, "the demo could not clear up: %v", err).WithHint("see what is left of %s", s.dir)
	}
	return nil
}

// remove deletes the demo's folder. It tries again while a process that is ending still writes there.
func (s *stage) remove(ctx context.Context) error {
	for {
		if err := os.RemoveAll(s.dir); !platform.InUse(err) || !pause(ctx, 50*time.Millisecond) {
			return err
		}
	}
}

func (s *stage) closeSessions(ctx context.Context) error {
	listed, err := ask[api.SessionListResult](ctx, s, "session.list", &api.Page{})
	failures := make([]error, len(listed.Sessions))
	call.InParallel(listed.Sessions, func(i int, session api.Session) {
		if session.State.Live() {
			_, failures[i] = ask[api.SessionResult](ctx, s, "session.close", &api.SessionCloseInput{SessionRef: api.SessionRef{SessionID: session.ID}})
		}
	})
	return cmp.Or(err, cmp.Or(failures...))
}

func (s *stage) stopDaemon(ctx context.Context) error {
	_, err := client.Result[api.DaemonResult](s.client.Daemon(ctx, wire.DaemonStop, s.root))
	return err
}
