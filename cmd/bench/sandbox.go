package main

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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
	// ctx ends at an interrupt, and with it every command.
	ctx context.Context

	binary, home, root string
	// env is almost empty, and its PATH holds only Git and what a measure needs.
	env []string
	// slow gives each program ten times the patience.
	slow bool
}

// withSandbox calls use with a new sandbox, and then ends its processes and deletes it.
func withSandbox(ctx context.Context, binary string, use func(*sandbox)) {
	made := must(os.MkdirTemp("", "coordinate-agents-bench-"))
	finally(func() { withSandboxIn(ctx, made, binary, use) }, func() { check(os.RemoveAll(made)) })
}

// nested calls use with another sandbox, whose files stay until s goes. Deleting
// them between trials would slow the next: ext4 steps over recently freed inodes.
func (s *sandbox) nested(use func(*sandbox)) {
	withSandboxIn(s.ctx, must(os.MkdirTemp(s.home, "trial-")), s.binary, use)
}

func withSandboxIn(ctx context.Context, dir, binary string, use func(*sandbox)) {
	home := must(filepath.EvalSymlinks(dir))
	s := &sandbox{ctx: ctx, binary: binary, home: home, root: filepath.Join(home, "repo")}
	s.env = []string{"HOME=" + home, "PATH=" + s.path("bin"), "GIT_CONFIG_NOSYSTEM=1"}
	check(os.Mkdir(s.root, 0o700))
	check(os.Mkdir(s.path("bin"), 0o700))
	s.need("git")
	s.write(".gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n", 0o600)
	s.write("repo/README.md", "hello\n", 0o600)
	s.shell("git init --quiet --initial-branch=main; git add README.md; git commit --quiet --message=Begin")
	finally(func() { use(s) }, s.shutDown)
}

// uncancelled is s for the commands that clear up after an interrupt too.
func (s sandbox) uncancelled() *sandbox {
	s.ctx = context.WithoutCancel(s.ctx)
	return &s
}

// write makes a file in the sandbox's home.
func (s *sandbox) write(name, text string, mode os.FileMode) {
	check(os.WriteFile(s.path(name), []byte(text), mode))
}

// addAgent adds the script as graphAgent, which starts the daemon.
func (s *sandbox) addAgent(script string) {
	s.write("agent", script, 0o700)
	s.do("agent", "add", graphAgent, "--command", s.path("agent"), "--args", `["{prompt}"]`)
}

// need puts one of the machine's programs on PATH.
func (s *sandbox) need(program string) {
	check(os.Symlink(must(exec.LookPath(program)), s.path("bin/"+program)))
}

// path names a file outside the repository.
func (s *sandbox) path(name string) string { return filepath.Join(s.home, name) }

func (s *sandbox) repo() repo.Repo {
	return repo.Repo{Root: s.root, Home: s.root, Common: filepath.Join(s.root, ".git")}
}

// exec runs a program in the repository, and returns its output and how long it took.
func (s *sandbox) exec(program string, args ...string) (string, time.Duration) {
	limit := patience
	if s.slow {
		limit *= 10
	}
	ctx, cancel := context.WithTimeout(s.ctx, limit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = s.root, s.env
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = patience
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	require(err == nil, "%s %.80q: %w: %.2000s%.2000s", filepath.Base(program), args, err, &stderr, &stdout)
	return strings.TrimSpace(stdout.String()), took
}

// printing is a trial of a whole process, whose output must have the wanted text.
func (s *sandbox) printing(want, program string, args ...string) trial {
	return func() time.Duration {
		out, took := s.exec(program, args...)
		require(strings.Contains(out, want), "%q printed %.200q, without %q", args, out, want)
		return took
	}
}

// shell runs a script, which stops at the first command that fails.
func (s *sandbox) shell(script string, args ...string) (string, time.Duration) {
	return s.exec("/bin/sh", append([]string{"-ec", script, "sh"}, args...)...)
}

// do runs the measured program.
func (s *sandbox) do(args ...string) { s.exec(s.binary, args...) }

// ask runs the measured program with --json, and returns its result and how long it took.
func ask[T any](s *sandbox, args ...string) (value T, took time.Duration) {
	out, took := s.exec(s.binary, append(slices.Clip(args), "--json")...)
	check(schemas.Unmarshal([]byte(out), &value))
	return value, took
}

func (s *sandbox) daemon() api.Daemon {
	status, _ := ask[api.DaemonResult](s, "daemon", "status")
	return status.Daemon
}

// shutDown stops whatever runs in the sandbox, and returns once that is gone.
func (s *sandbox) shutDown() {
	s = s.uncancelled()
	if s.daemon().Running {
		finally(s.closeSessions, func() { s.do("daemon", "stop") })
	}
	for deadline := time.Now().Add(patience); s.hasProcesses(); time.Sleep(10 * time.Millisecond) {
		require(time.Now().Before(deadline), "a process with HOME=%s is still running", s.home)
	}
}

// closeSessions goes on past a session that does not close.
func (s *sandbox) closeSessions() {
	listed, _ := ask[api.SessionListResult](s, "session", "list")
	var failures []error
	for _, session := range listed.Sessions {
		if session.State.Live() {
			failures = append(failures, attempt(func() { s.do("session", "close", string(session.ID), "--no-graceful") }))
		}
	}
	check(errors.Join(failures...))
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
