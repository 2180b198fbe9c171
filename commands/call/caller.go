package call

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/git"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions/redact"
)

// Caller is who asks for something. It never changes.
type Caller struct {
	Actor schemas.Actor
	// Root is the working tree that the client is in.
	Root string
	Env  []string
	// UnderAgent is true if a session, or a check of this repository, is among the client's ancestors.
	UnderAgent bool
	redactor   func() *redact.Redactor
}

// NewCaller returns a caller whose text is redacted by the secrets in env.
func NewCaller(actor schemas.Actor, root string, env []string, underAgent bool) Caller {
	redactor := sync.OnceValue(func() *redact.Redactor { return redact.New(env) })
	return Caller{Actor: actor, Root: root, Env: env, UnderAgent: underAgent, redactor: redactor}
}

// Redact masks secrets in text that is about to be recorded.
func (c Caller) Redact(text string) string {
	if text == "" {
		return ""
	}
	return c.redactor().String(text)
}

// RedactError gives nil for no error.
func (c Caller) RedactError(err error) *schemas.Error {
	known := wording.Failure(schemas.AsError(err))
	if known != nil {
		known.Message, known.Details = c.Redact(known.Message), c.Redact(known.Details)
	}
	return known
}

// RedactArgs masks secrets in arguments, also where a flag names the secret and
// the next argument is its value.
func (c Caller) RedactArgs(args []string) []string {
	masked := slices.Clone(args)
	for i, arg := range args {
		masked[i] = c.Redact(arg)
		if i > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && !strings.HasPrefix(arg, "{") {
			if pair := args[i-1] + "=" + arg; masked[i] == arg && c.Redact(pair) != pair {
				masked[i] = "[REDACTED]"
			}
		}
	}
	return masked
}

// Limits are the caller's umask and resource limits.
func (c Caller) Limits() platform.Limits { return platform.LimitsIn(c.Env) }

// FromRoot makes whole a path that starts at the caller's working tree.
func (c Caller) FromRoot(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Root, path)
}

// UserHome is the caller's home, not the daemon's.
func (c Caller) UserHome() string {
	home := cmp.Or(adapters.Getenv(c.Env, "COORDINATE_AGENTS_HOME"), adapters.Getenv(c.Env, "HOME"))
	if home == "" {
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	return c.FromRoot(home)
}

// callers holds the latest client to have started work on each open job. Git and checks are run for the job in its environment.
type callers struct {
	sync.Mutex
	calls map[schemas.TaskID]*Call
	// since gives the sequence at which each came.
	since map[schemas.TaskID]uint64
}

// RememberCaller makes the call a job's caller, unless it comes from one of the job's own agents.
func (c *Call) RememberCaller(id schemas.TaskID) {
	if c.isOwnAgent(id) {
		return
	}
	c.keepLimits(id)
	sequence, known := c.Store.Sequence(), &c.callers
	known.Lock()
	defer known.Unlock()
	if known.calls == nil {
		known.calls, known.since = map[schemas.TaskID]*Call{}, map[schemas.TaskID]uint64{}
	}
	known.calls[id], known.since[id] = c.Detached(), sequence
	c.Engine.Wake() // The checks of a paused run have waited for this.
}

// ForgetCaller drops a job's caller, unless another has come since.
func (rt *Runtime) ForgetCaller(id schemas.TaskID, since uint64) {
	rt.callers.Lock()
	defer rt.callers.Unlock()
	if rt.callers.since[id] == since {
		delete(rt.callers.calls, id)
		delete(rt.callers.since, id)
		_ = os.Remove(rt.limitsPath(id))
	}
}

// KnownCallers gives the jobs that have a caller, and the sequence since which each has.
func (rt *Runtime) KnownCallers() map[schemas.TaskID]uint64 {
	rt.callers.Lock()
	defer rt.callers.Unlock()
	return maps.Clone(rt.callers.since)
}

// CallerOf returns the last call to start work on a job, or the daemon's own
// under that call's limits if it was made to an earlier daemon.
func (rt *Runtime) CallerOf(id schemas.TaskID) *Call {
	rt.callers.Lock()
	c := rt.callers.calls[id]
	rt.callers.Unlock()
	if c != nil {
		return c
	}
	c = rt.AsDaemon("daemon.observe")
	if limits := rt.keptLimits(id); limits != "" {
		c.Env = append(c.Env, limits.Variable())
	}
	return c
}

// limitsPath keeps a caller's umask and limits, which hold no secret, for the next daemon.
// That would otherwise commit and check under those of whoever started it.
func (rt *Runtime) limitsPath(id schemas.TaskID) string {
	return filepath.Join(rt.Repo.StateDir(), "limits", string(id))
}

func (rt *Runtime) keptLimits(id schemas.TaskID) platform.Limits {
	text, _ := os.ReadFile(rt.limitsPath(id))
	return platform.Limits(text)
}

// keepLimits does what it can: a full disk is no reason to refuse the work.
func (c *Call) keepLimits(id schemas.TaskID) {
	if path, limits := c.limitsPath(id), c.Limits(); limits != "" && limits != c.keptLimits(id) {
		_ = platform.MkdirPrivate(filepath.Dir(path))
		_ = platform.WriteFile(path, []byte(limits), false)
	}
}

// Alphanumeric has the letters and digits that names and keys may have.
const Alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// UsersOwnPrefix begins the variable that keeps the user's value of one that shellVariables replaces.
const UsersOwnPrefix = "COORDINATE_AGENTS_USERS_"

// withoutSessionsShell undoes shellVariables.
func withoutSessionsShell(env []string) []string {
	restored := git.WithoutPrivateBin(env)
	for _, entry := range env {
		users, kept := strings.CutPrefix(entry, UsersOwnPrefix)
		if !kept {
			continue
		}
		name, value, _ := strings.Cut(users, "=")
		restored = slices.DeleteFunc(restored, func(other string) bool { return other == entry || strings.HasPrefix(other, name+"=") })
		if value != "" {
			restored = append(restored, users)
		}
	}
	return restored
}

// The variables that a session starts with.
const (
	EnvRoot    = "COORDINATE_AGENTS_ROOT"
	EnvSession = "COORDINATE_AGENTS_SESSION"
	EnvBrief   = "COORDINATE_AGENTS_BRIEF"
)

// EnvCheck marks a check or a set-up command, and names the repository's main working tree.
const EnvCheck = "COORDINATE_AGENTS_CHECK"

// WithoutSession copies env without what marks a process as part of a session,
// of another agent CLI, or of a running Git command.
func WithoutSession(env []string) []string {
	return slices.DeleteFunc(git.WithoutLocation(adapters.WithoutNestingMarkers(withoutSessionsShell(env))), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return key == EnvRoot || key == EnvSession || key == EnvBrief || key == "COORDINATE_AGENTS_INSTANCE"
	})
}

// LastOfEach keeps the last value of each variable, and drops an empty PATH
// entry, which would mean the working directory.
func LastOfEach(env []string) []string {
	seen := map[string]bool{}
	var kept []string
	for _, entry := range slices.Backward(env) {
		if key, _, _ := strings.Cut(entry, "="); !seen[key] {
			if key == "PATH" {
				entry = strings.TrimSuffix(entry, string(os.PathListSeparator))
			}
			seen[key], kept = true, append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
