package commands

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"coordinate-agents/adapters"
	"coordinate-agents/commands/git"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// The variables that a session starts with.
const (
	EnvRoot    = "COORDINATE_AGENTS_ROOT"
	EnvSession = "COORDINATE_AGENTS_SESSION"
	EnvBrief   = "COORDINATE_AGENTS_BRIEF"
)

// HostCommand is the hidden command that runs sessions.HostMain.
const HostCommand = "__host"

// launcher is an agent whose executable has been found.
type launcher struct {
	agent    schemas.Agent
	adapter  *adapters.Adapter
	resolved string
}

// findLauncher resolves an agent and finds its executable. There is no fallback:
// the strongest source that names a command decides.
func (c *Call) findLauncher(p project, user schemas.UserConfig, id schemas.AgentID) (l launcher, err error) {
	if l.agent, err = adapters.Resolve(p.ProjectConfig, user, id); err != nil {
		return l, err
	}
	if l.adapter, err = adapters.Find(l.agent.Adapter); err != nil {
		return l, err
	}
	l.resolved, err = adapters.Locate(l.agent, c.env, c.root)
	return l, err
}

// digest differs whenever the same agent would be started differently.
func (l launcher) digest() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", l.agent.Adapter, l.resolved, l.agent.Args))
	return hex.EncodeToString(sum[:8])
}

func newSessionID() schemas.SessionID {
	id := uuid.New()
	return schemas.SessionID("session_" + hex.EncodeToString(id[:]))
}

// startPlan is a session that is about to be started.
type startPlan struct {
	id        schemas.SessionID
	requested schemas.SessionRequested
	spec      sessions.Spec
}

// planStart works out a session's command line and environment. What has to be
// typed gets inputID. isolated is true in a worktree of ours.
func (c *Call) planStart(id schemas.SessionID, l launcher, request adapters.LaunchRequest, inputID string, isolated bool) startPlan {
	rt := c.rt
	own := []string{EnvRoot + "=" + c.root, EnvSession + "=" + string(id), EnvBrief + "=" + rt.briefPath(id)}
	request.Agent = l.agent
	request.Tools = &adapters.ToolServer{Name: ToolServerName, Command: rt.options.Executable, Args: []string{"mcp", "--agent"}, Env: own}
	launch := l.adapter.Launch(request)

	base := WithoutSession(c.env)
	env := slices.Concat(base, own, []string{"PWD=" + request.Dir, "PATH=" + rt.binDir() + string(os.PathListSeparator) + adapters.Getenv(c.env, "PATH")})
	if isolated {
		env = append(env, git.Ceiling(request.Dir))
	}
	plan := startPlan{
		id: id,
		requested: schemas.SessionRequested{
			Adapter: l.agent.Adapter, Command: l.agent.Command, ResolvedCommand: l.resolved, Args: c.redactArgs(launch.ShownArgs),
			Cwd: request.Dir, Launcher: l.digest(), Host: sessions.NewHandle(rt.options.SocketDir),
		},
		spec: sessions.Spec{
			Adapter: l.agent.Adapter, Command: l.resolved, Args: launch.Args, Cwd: request.Dir, Env: lastOfEach(env),
			StartDaemon: []string{rt.options.Executable, "daemon", "start", "--root", c.root}, StartDaemonEnv: base,
		},
	}
	if launch.Typed != "" {
		plan.spec.FirstInput = &sessions.Input{ID: inputID, Text: launch.Typed, Submit: true}
	}
	return plan
}

// WithoutSession copies env without what marks a process as part of a session,
// of another agent CLI, or of a running Git command.
func WithoutSession(env []string) []string {
	return slices.DeleteFunc(git.WithoutLocation(adapters.WithoutNestingMarkers(env)), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return key == EnvRoot || key == EnvSession || key == EnvBrief || key == "COORDINATE_AGENTS_INSTANCE"
	})
}

// lastOfEach keeps the last value of each variable, and drops an empty PATH
// entry, which would mean the working directory.
func lastOfEach(env []string) []string {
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

func (rt *Runtime) briefPath(id schemas.SessionID) string {
	return filepath.Join(rt.repo.SessionDir(id), "brief.md")
}

// binDir goes first on an agent's PATH, and holds only a link to this program.
func (rt *Runtime) binDir() string {
	if dir := filepath.Join(rt.repo.StateDir(), "bin"); !strings.ContainsRune(dir, os.PathListSeparator) {
		return dir
	}
	sum := sha256.Sum256([]byte(rt.repo.Common))
	return filepath.Join(rt.options.SocketDir, "bin-"+hex.EncodeToString(sum[:8]))
}

// linkExecutable points binDir's link at this program, also for the sessions
// that an earlier daemon started.
func (rt *Runtime) linkExecutable() error {
	link := filepath.Join(rt.binDir(), "coordinate-agents")
	if target, _ := os.Readlink(link); target == rt.options.Executable {
		return nil
	}
	defer rt.locks.lock(link)()
	_ = os.Remove(link + ".new")
	return cmp.Or(os.MkdirAll(rt.binDir(), 0o700), os.Symlink(rt.options.Executable, link+".new"), os.Rename(link+".new", link))
}
