package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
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
	// later has a step run when the measure ends, whatever came of it, as Cleanup does in a test.
	later func(step func())
}

// withSandbox calls use with a new sandbox, and then ends its processes and deletes it. It returns all that failed.
func withSandbox(ctx context.Context, binary string, use func(*sandbox)) error {
	var cleanups []func()
	top := &sandbox{ctx: ctx, binary: binary, later: func(step func()) { cleanups = append(cleanups, step) }}
	err := attempt(func() {
		top.home = must(os.MkdirTemp("", "coordinate-agents-bench-"))
		top.later(func() { check(os.RemoveAll(top.home)) })
		use(top.another())
	})
	for _, step := range slices.Backward(cleanups) {
		err = errors.Join(err, attempt(step))
	}
	return err
}

// another makes a sandbox whose files stay until the measure ends. Deleting them
// between trials would slow the next: ext4 steps over recently freed inodes.
func (s *sandbox) another() *sandbox {
	home := must(filepath.EvalSymlinks(must(os.MkdirTemp(s.home, "home-"))))
	made := &sandbox{ctx: s.ctx, binary: s.binary, home: home, root: filepath.Join(home, "repo"), later: s.later}
	made.env = []string{"HOME=" + home, "PATH=" + made.path("bin"), "GIT_CONFIG_NOSYSTEM=1"}
	made.write(".gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n", 0o600)
	made.write("repo/README.md", "hello\n", 0o600)
	check(os.Mkdir(made.path("bin"), 0o700))
	made.need("git")
	made.shell("git init --quiet --initial-branch=main; git add README.md; git commit --quiet --message=Begin")
	s.later(made.shutDown)
	return made
}

// uncancelled is s for the commands that clear up after an interrupt too.
func (s sandbox) uncancelled() *sandbox {
	s.ctx = context.WithoutCancel(s.ctx)
	return &s
}

// write makes a file in the sandbox's home, with its folders.
func (s *sandbox) write(name, text string, mode os.FileMode) {
	check(os.MkdirAll(filepath.Dir(s.path(name)), 0o700))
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

// start runs the measured program beside the measure, and interrupts it when that ends.
func (s *sandbox) start(args ...string) (io.Writer, *bufio.Reader) {
	ctx, cancel := context.WithTimeout(s.ctx, 10*patience)
	s.later(cancel)
	cmd := exec.CommandContext(ctx, s.binary, args...)
	cmd.Dir, cmd.Env = s.root, s.env
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	check(cmd.Start())
	s.later(func() { _ = errors.Join(in.Close(), cmd.Process.Signal(os.Interrupt), cmd.Wait()) })
	return in, bufio.NewReader(out)
}

// await returns once something holds that no event announces.
func await(what string, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		require(time.Now().Before(deadline), "waited in vain for %s", what)
	}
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
	var closing error
	if s.daemon().Running {
		closing = attempt(s.closeSessions)
		s.do("daemon", "stop")
	}
	check(closing)
	ours := sessions.ProcessTree{Marker: "HOME=" + s.home}
	await("the end of all with "+ours.Marker, func() bool { return len(ours.Living()) == 0 })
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
