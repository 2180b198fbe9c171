// Package git runs the git program, and reads and changes what every use of it needs:
// trees, refs, the index, status, diffs and commits. It passes argument arrays and reads
// NUL-separated output, so that any file name is safe, and it keeps Git's own words in every
// error. Each larger subject, such as landing or saving work, is a package below it.
package git

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/repo"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// Repository is shared by all the Clients of one repository.
type Repository struct {
	Repo repo.Repo
	// lock is the journal's lock file as Open found it, if there was one.
	lock fs.FileInfo
	// WorktreesLock serializes changes to Git's list of worktrees, which race.
	WorktreesLock sync.Mutex
	// LandingLock serializes moves of the user's branches, each of several steps.
	LandingLock sync.Mutex
	// noDaemon is set by OpenAsAgent.
	noDaemon bool
	// SavingLock is shared while work is being saved, and held alone while saved work is dropped.
	SavingLock sync.RWMutex
	// ClaimedBytes is the room on the disk that the saves under way may take.
	ClaimedBytes atomic.Int64
}

// Open prepares to run Git on r.
func Open(r repo.Repo) *Repository {
	lock, _ := os.Stat(lockOf(r))
	return &Repository{Repo: r, lock: lock}
}

// OpenAsAgent is Open in an agent's own process, whose Gits no daemon has to end.
func OpenAsAgent(r repo.Repo) *Repository { return &Repository{Repo: r, noDaemon: true} }

// Client runs Git as one caller would: with that caller's environment, and so
// its identity, signing, filters, umask and limits. It may be used concurrently.
type Client struct {
	*Repository
	Env      []string
	Settings schemas.GitSettings

	// Each of these asks only once. Identity gives the variables that name an author where Git knows none.
	Program      func() (string, error)
	Identity     func() []string
	Signs        func() bool
	UsesRerere   func() bool
	HookSettings func() HookSettings
	version      func() string
}

// Client returns a client for a caller's environment.
func (r *Repository) Client(env []string, settings schemas.GitSettings) *Client {
	c := &Client{Repository: r, Env: WithoutPrivateBin(WithoutLocation(env)), Settings: settings}
	c.Env = append(c.Env, "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_EDITOR=true")
	c.Program = sync.OnceValues(c.findProgram)
	c.Identity = sync.OnceValue(c.fallbackIdentity)
	c.Signs = sync.OnceValue(func() bool { return c.isEnabled("commit.gpgSign") })
	c.UsesRerere = sync.OnceValue(func() bool { return c.isEnabled("rerere.enabled") })
	c.HookSettings = sync.OnceValue(c.readHookSettings)
	c.version = sync.OnceValue(c.readVersion)
	return c
}

// SetMode gives a file that this process has made the mode that the caller would have made it with.
func (c *Client) SetMode(path string, mode fs.FileMode) error {
	return platform.LimitsIn(c.Env).SetMode(path, mode)
}

func (c *Client) findProgram() (string, error) {
	git := api.Agent{AgentRef: schemas.AgentRef{Command: "git"}}
	path, err := adapters.Locate(git, c.Env, c.Repo.Home)
	if err != nil {
		// Tool servers are often started with a bare PATH.
		path, err = exec.LookPath("git")
	}
	if err != nil {
		return "", schemas.Errorf(schemas.CodeGitFailed, "git was not found on PATH").Because(schemas.Cause{Kind: schemas.CauseGitUnfit})
	}
	return path, nil
}

// CheckOwn refuses the working tree in which something was created, if that is not this repository's any more.
func (r *Repository) CheckOwn(created any, checkout string) error {
	if r.Repo.HasTree(checkout) {
		return nil
	}
	return schemas.Errorf(schemas.CodeNotARepository, "%s was created in %s, which has been moved or removed, or belongs to another repository", created, checkout).
		Because(schemas.Cause{Kind: schemas.CauseCheckoutMoved})
}

// CheckInPlace refuses to go on once the repository has been moved. Whatever is at its path then is another's.
func (r *Repository) CheckInPlace() error {
	if now, _ := os.Stat(lockOf(r.Repo)); r.lock == nil || os.SameFile(now, r.lock) {
		return nil
	}
	return schemas.Errorf(schemas.CodeNotARepository, "the repository at %s has just been moved, removed or replaced", r.Repo.Home).
		Because(schemas.Cause{Kind: schemas.CauseRepositoryMoved})
}

func lockOf(r repo.Repo) string { return filepath.Join(r.StateDir(), "lock") }

// WithoutLocation copies env without the variables that point Git at a
// particular repository or index, as are set while a hook runs.
func WithoutLocation(env []string) []string {
	locations := []string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_CEILING_DIRECTORIES",
		"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_DIFF_OPTS",
	}
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locations, key)
	})
}

// Ceiling is the variable that stops Git in dir from finding a repository above it.
func Ceiling(dir string) string { return "GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir) }

// PrivateBin ends the name of the folder that holds a session's "git".
const PrivateBin = "coordinate-agents-git"

// WithoutPrivateBin copies env without any session's "git" on its PATH.
func WithoutPrivateBin(env []string) []string {
	env = slices.Clone(env)
	for i, entry := range env {
		if list, isPath := strings.CutPrefix(entry, "PATH="); isPath {
			others := slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool { return strings.HasSuffix(dir, PrivateBin) })
			env[i] = "PATH=" + strings.Join(others, string(os.PathListSeparator))
		}
	}
	return env
}
