// Package git is the one place that runs the git program. It passes argument
// arrays and reads NUL-separated output, so that any file name is safe, and it
// keeps Git's own words in every error.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	// commandTimeout is long enough to check out a very large tree.
	commandTimeout = 30 * time.Minute
	outputBytesMax = 256 << 20
)

// Repository is shared by all the Clients of one repository.
type Repository struct {
	repo repo.Repo
	// lock is the journal's lock file as Open found it, if there was one.
	lock fs.FileInfo
	// worktrees serializes changes to Git's list of worktrees, which race.
	worktrees sync.Mutex
	// advancing serializes moves of the user's branches, each of several steps.
	advancing sync.Mutex
	// noDaemon is set by OpenAsAgent.
	noDaemon bool
	// saving is shared while work is being saved, and held alone while saved work is dropped.
	saving sync.RWMutex
	// claimedBytes is the room on the disk that the saves under way may take.
	claimedBytes atomic.Int64
}

// Open prepares to run Git on r.
func Open(r repo.Repo) *Repository {
	lock, _ := os.Stat(lockOf(r))
	return &Repository{repo: r, lock: lock}
}

// OpenAsAgent is Open in an agent's own process, whose Gits no daemon has to end.
func OpenAsAgent(r repo.Repo) *Repository { return &Repository{repo: r, noDaemon: true} }

// Client runs Git as one caller would: with that caller's environment, and so
// its identity, signing, filters, umask and limits. It may be used concurrently.
type Client struct {
	*Repository
	env      []string
	settings schemas.GitSettings

	program      func() (string, error)
	identity     func() []string
	signs        func() bool
	rerere       func() bool
	hookSettings func() hookSettings
	version      func() string
}

// Client returns a client for a caller's environment.
func (r *Repository) Client(env []string, settings schemas.GitSettings) *Client {
	c := &Client{Repository: r, env: WithoutPrivateBin(WithoutLocation(env)), settings: settings}
	c.env = append(c.env, "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_EDITOR=true")
	c.program = sync.OnceValues(c.findProgram)
	c.identity = sync.OnceValue(c.fallbackIdentity)
	c.signs = sync.OnceValue(func() bool { return c.isEnabled("commit.gpgSign") })
	c.rerere = sync.OnceValue(func() bool { return c.isEnabled("rerere.enabled") })
	c.hookSettings = sync.OnceValue(c.readHookSettings)
	c.version = sync.OnceValue(c.readVersion)
	return c
}

// setMode gives a file that this process has made the mode that the caller would have made it with.
func (c *Client) setMode(path string, mode fs.FileMode) error {
	return platform.LimitsIn(c.env).SetMode(path, mode)
}

// WithoutLocation copies env without the variables that point Git at a
// particular repository or index, as are set while a hook runs.
func WithoutLocation(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		switch key, _, _ := strings.Cut(entry, "="); key {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE",
			"GIT_OBJECT_DIRECTORY", "GIT_CEILING_DIRECTORIES",
			"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_DIFF_OPTS":
			return true
		default:
			return false
		}
	})
}

// Ceiling is the variable that stops Git in dir from finding a repository above it.
func Ceiling(dir string) string { return "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir) }

func (c *Client) findProgram() (string, error) {
	git := api.Agent{AgentRef: schemas.AgentRef{Command: "git"}}
	path, err := adapters.Locate(git, c.env, c.repo.Home)
	if err != nil {
		// Tool servers are often started with a bare PATH.
		path, err = exec.LookPath("git")
	}
	if err != nil {
		return "", schemas.Errorf(schemas.CodeGitFailed, "git was not found on PATH").WithHint("install Git 2.38 or later")
	}
	return path, nil
}

// Tree is a working tree that Git can be run in.
type Tree struct {
	*Client
	Dir string
	// gitDir is set for a worktree of ours, once it is known to be ours.
	gitDir string
	// index, if set, is a file that stands in for the tree's index.
	index string
}

// Checkout returns one of the user's own working trees.
func (c *Client) Checkout(dir string) Tree { return Tree{Client: c, Dir: dir} }

func (c *Client) home() Tree { return c.Checkout(c.repo.Home) }

// invocation is one run of git.
type invocation struct {
	args  []string
	stdin string
	// stream is the input where stdin is empty.
	stream io.Reader
	env    []string
	// config holds KEY=VALUE settings for this run.
	config []string
	// hooks lets the repository's hooks run, unconfined.
	hooks bool
	// commits marks a run that is bounded by the settings' commit time-out.
	commits bool
	timeout time.Duration
	// outputMax, if set, ends the run early, without an error, once it has printed more.
	outputMax int
	// output, if set, takes what is printed, however much.
	output io.Writer
}

// git runs a plain command and returns its output less the final newline.
func (t Tree) git(ctx context.Context, args ...string) (string, error) {
	out, err := t.run(ctx, invocation{args: args})
	return strings.TrimSuffix(out, "\n"), err
}

func (t Tree) run(ctx context.Context, in invocation) (string, error) {
	program, err := t.program()
	if err != nil {
		return "", err
	}
	if err := t.CheckInPlace(); err != nil {
		return "", err
	}
	timeout := cmp.Or(in.timeout, commandTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stdout := &cappedBuffer{max: cmp.Or(in.outputMax, outputBytesMax), full: cancel}
	stderr := &cappedBuffer{max: schemas.DetailsBytesMax}
	cmd := exec.CommandContext(ctx, program, in.argv()...)
	cmd.Dir = t.Dir
	cmd.Env = slices.Concat(t.env, in.env, []string{Ceiling(t.Dir)})
	if t.Dir == t.repo.Common {
		// With safe.bareRepository, Git uses a bare repository only if it is named.
		cmd.Env = append(cmd.Env, "GIT_DIR="+t.Dir)
	}
	if t.index != "" {
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+t.index)
	}
	cmd.WaitDelay = 2 * time.Second
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if in.output != nil {
		cmd.Stdout = in.output
	}
	cmd.Stdin = in.stream
	if in.stdin != "" {
		cmd.Stdin = strings.NewReader(in.stdin)
	}
	if t.noDaemon {
		err = cmd.Run()
	} else {
		err = t.runDetached(cmd)
	}
	switch {
	case stdout.overflowed && in.outputMax > 0:
		return stdout.String(), nil
	case stdout.overflowed:
		return "", schemas.Errorf(schemas.CodeGitFailed, "git %s printed more than %d MiB", in.args[0], outputBytesMax>>20)
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a hook may leave a process that holds the pipes
		return stdout.String(), nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", t.timedOut(in, timeout, stderr.String())
	default:
		return stdout.String(), t.failed(in, err, cmp.Or(stderr.String(), stdout.String()))
	}
}

func (in invocation) argv() []string {
	config := append([]string{
		// A monitor or a background gc would outlive the worktree that started it.
		"core.fsmonitor=false", "maintenance.auto=false", "gc.auto=0",
		// These would hide edits, and conflicts that nobody has looked at.
		"core.ignoreStat=false", "rerere.autoUpdate=false",
		"submodule.recurse=false", "core.quotePath=false",
		// All refs share these locks, and Git would wait only 1 and 0.1 seconds for other worktrees.
		"core.packedRefsTimeout=5000", "reftable.lockTimeout=5000",
	}, in.config...)
	if !in.hooks {
		config = append(config, noHooks()...)
	}
	var argv []string
	for _, setting := range config {
		argv = append(argv, "-c", setting)
	}
	return append(argv, in.args...)
}

// fields splits NUL-terminated output.
func fields(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// cappedBuffer keeps one byte more than max, so that a caller can tell.
type cappedBuffer struct {
	kept       bytes.Buffer
	max        int
	overflowed bool
	full       func()
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.kept.Write(p[:min(len(p), b.max+1-b.kept.Len())])
	b.overflowed = b.kept.Len() > b.max
	if b.overflowed && b.full != nil {
		b.full()
	}
	return len(p), nil
}

func (b *cappedBuffer) String() string { return b.kept.String() }
