package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// patience bounds every command and wait.
const patience = 3 * time.Minute

// sandbox is a temporary HOME that holds a repository with one commit.
type sandbox struct {
	binary, home, root string
	// env is almost empty, and its PATH holds only Git and what a measure needs.
	env []string
	// slow gives each program ten times the patience.
	slow bool
}

// withSandbox calls use with a new sandbox, and then ends its processes and deletes it.
func withSandbox(ctx context.Context, binary string, use func(*sandbox) error) (err error) {
	made, err := os.MkdirTemp("", "coordinate-agents-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(made)) }()
	return withSandboxIn(ctx, made, binary, use)
}

// nested calls use with another sandbox, whose files stay until s goes. Deleting
// them between trials would slow the next: ext4 steps over recently freed inodes.
func (s *sandbox) nested(ctx context.Context, use func(*sandbox) error) error {
	dir, err := os.MkdirTemp(s.home, "trial-")
	if err != nil {
		return err
	}
	return withSandboxIn(ctx, dir, s.binary, use)
}

func withSandboxIn(ctx context.Context, dir, binary string, use func(*sandbox) error) error {
	home, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	s := &sandbox{binary: binary, home: home, root: filepath.Join(home, "repo")}
	s.env = []string{"HOME=" + home, "PATH=" + s.path("bin"), "GIT_CONFIG_NOSYSTEM=1"}
	if err := s.createRepository(ctx); err != nil {
		return err
	}
	return errors.Join(use(s), s.shutDown(context.WithoutCancel(ctx)))
}

func (s *sandbox) createRepository(ctx context.Context) error {
	if err := errors.Join(
		os.Mkdir(s.root, 0o700), os.Mkdir(s.path("bin"), 0o700), s.need("git"),
		os.WriteFile(s.path(".gitconfig"), []byte("[user]\nname = Bench\nemail = bench@example.com\n"), 0o600),
		os.WriteFile(filepath.Join(s.root, "README.md"), []byte("hello\n"), 0o600),
	); err != nil {
		return err
	}
	_, _, err := s.shell(ctx, "git init --quiet --initial-branch=main; git add README.md; git commit --quiet --message=Begin")
	return err
}

// need puts one of the machine's programs on PATH.
func (s *sandbox) need(program string) error {
	found, err := exec.LookPath(program)
	if err != nil {
		return err
	}
	return os.Symlink(found, s.path("bin/"+program))
}

// path names a file outside the repository.
func (s *sandbox) path(name string) string { return filepath.Join(s.home, name) }

func (s *sandbox) repo() repo.Repo {
	return repo.Repo{Root: s.root, Home: s.root, Common: filepath.Join(s.root, ".git")}
}

// exec runs a program in the repository, and returns its output and how long it took.
func (s *sandbox) exec(ctx context.Context, program string, args ...string) (string, time.Duration, error) {
	limit := patience
	if s.slow {
		limit *= 10
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = s.root, s.env
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = patience
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if err != nil {
		return "", 0, fmt.Errorf("%s %.80q: %w: %.2000s%.2000s", filepath.Base(program), args, err, &stderr, &stdout)
	}
	return strings.TrimSpace(stdout.String()), took, nil
}

// shell runs a script, which stops at the first command that fails.
func (s *sandbox) shell(ctx context.Context, script string, args ...string) (string, time.Duration, error) {
	return s.exec(ctx, "/bin/sh", append([]string{"-ec", script, "sh"}, args...)...)
}

// do runs the measured program.
func (s *sandbox) do(ctx context.Context, args ...string) error {
	_, _, err := s.exec(ctx, s.binary, args...)
	return err
}

// ask runs the measured program with --json, and returns its result and how long it took.
func ask[T any](ctx context.Context, s *sandbox, args ...string) (value T, took time.Duration, err error) {
	out, took, err := s.exec(ctx, s.binary, append(args[:len(args):len(args)], "--json")...)
	if err == nil {
		err = schemas.Unmarshal([]byte(out), &value)
	}
	return value, took, err
}

// shutDown stops whatever runs in the sandbox, and returns once that is gone.
func (s *sandbox) shutDown(ctx context.Context) error {
	status, _, err := ask[api.DaemonResult](ctx, s, "daemon", "status")
	if status.Daemon.Running {
		err = errors.Join(s.closeSessions(ctx), s.do(ctx, "daemon", "stop"))
	}
	for deadline := time.Now().Add(patience); err == nil && s.hasProcesses(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("a process with HOME=%s is still running", s.home)
		}
	}
	return err
}

func (s *sandbox) closeSessions(ctx context.Context) error {
	listed, _, err := ask[api.SessionListResult](ctx, s, "session", "list")
	for _, session := range listed.Sessions {
		if session.State.Live() {
			err = errors.Join(err, s.do(ctx, "session", "close", string(session.ID), "--no-graceful"))
		}
	}
	return err
}

// hasProcesses finds none on a system without /proc.
func (s *sandbox) hasProcesses() bool {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if env, _ := os.ReadFile(file); bytes.Contains(env, []byte("HOME="+s.home+"\x00")) {
			return true
		}
	}
	return false
}
