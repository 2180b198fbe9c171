package commands

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/agentgit"
	"coordinate-agents/commands/store"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// The variables that a session starts with.
const (
	EnvRoot    = "COORDINATE_AGENTS_ROOT"
	EnvSession = "COORDINATE_AGENTS_SESSION"
	EnvBrief   = "COORDINATE_AGENTS_BRIEF"
)

// EnvCheck marks a check or a set-up command, and names the repository's main working tree.
const EnvCheck = "COORDINATE_AGENTS_CHECK"

// HostCommand is the hidden command that runs sessions.HostMain.
const HostCommand = "__host"

// conversationSearchMax bounds the search for a conversation to resume.
const conversationSearchMax = 30 * time.Second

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

// planStart works out a session's command line and environment, and writes the
// files that its agent is pointed at. What has to be typed gets inputID. isolated
// is true in a worktree of ours. request.Tools, if set, says which tools to offer
// in place of the usual ones, which may be none.
func (c *Call) planStart(id schemas.SessionID, l launcher, request adapters.LaunchRequest, inputID string, isolated bool) (startPlan, error) {
	rt := c.rt
	base := WithoutSession(c.env)
	root, env := c.root, base
	if isolated {
		site := checks.Site{Worktree: request.Dir, Copies: c.copiesBeside(request.Dir)}
		root, env = request.Dir, append(site.AgentEnvironment(base, l.resolved), git.Ceiling(request.Dir))
		request.Protected = []string{rt.repo.StateDir(), agentgit.Dir(request.Dir)}
	}
	own := []string{EnvRoot + "=" + root, EnvSession + "=" + string(id), EnvBrief + "=" + rt.briefPath(id)}
	shell, err := rt.shellVariables(id, env)
	if err != nil {
		return startPlan{}, err
	}
	request.Agent, request.Env = l.agent, lastOfEach(slices.Concat(env, own, shell, []string{"PWD=" + request.Dir}))
	request.SessionDir, request.PromptFile, request.NewConversation = rt.repo.SessionDir(id), rt.briefPath(id), uuid.NewString()
	request.Tools = cmp.Or(request.Tools, &adapters.ToolServer{Args: []string{"mcp", "--agent"}, Offers: agentTools})
	if request.Tools.Offers == nil {
		request.Tools = nil
	} else {
		request.Tools.Name, request.Tools.Command, request.Tools.Env = ToolServerName, rt.options.Executable, own
	}
	launch, err := l.launch(rt.life, request)
	if err == nil {
		err = os.MkdirAll(request.SessionDir, 0o700)
	}
	if err != nil {
		return startPlan{}, err
	}
	added, err := l.adapter.Prepare(request)
	if err != nil {
		return startPlan{}, err
	}
	plan := startPlan{
		id: id,
		requested: schemas.SessionRequested{
			Adapter: l.agent.Adapter, Command: l.agent.Command, ResolvedCommand: l.resolved, Args: c.redactArgs(launch.ShownArgs),
			Cwd: request.Dir, Launcher: l.digest(), Host: sessions.NewHandle(rt.options.SocketDir),
			Conversation: schemas.Conversation{Offered: request.NewConversation, Resumed: request.Resume},
		},
		spec: sessions.Spec{
			Adapter: l.adapter.ID, Command: cmp.Or(launch.Command, l.resolved), Args: launch.Args, Cwd: request.Dir, Env: lastOfEach(append(request.Env, added...)),
			StartDaemon: []string{rt.options.Executable, "daemon", "start", "--root", c.root}, StartDaemonEnv: base,
			Prompted: request.Prompt != "" && launch.Typed == "",
		},
	}
	if launch.Wrapper != nil {
		plan.spec.Command, plan.spec.Args = rt.options.Executable, slices.Concat(launch.Wrapper, []string{l.resolved}, launch.Args)
	}
	if launch.Typed != "" {
		plan.spec.FirstInput = &sessions.Input{ID: inputID, Text: launch.Typed, Submit: true}
	}
	return plan, nil
}

// conversationToResume returns the conversation of the work's last session, if the
// same agent held it in the same folder about nothing else since, and still has it.
func (c *Call) conversationToResume(j job, l launcher) string {
	last := store.View(c.rt.store, func(s *projections.State) projections.Session {
		if session := s.Session(j.Record.SessionID); session != nil {
			return *session
		}
		return projections.Session{}
	})
	record := last.Record
	if j.Fresh || record.State.Live() || last.WorkID() != j.ID || record.Agent != l.agent.ID || record.Adapter != l.agent.Adapter || record.Cwd != j.Directory {
		return ""
	}
	ctx, cancel := context.WithTimeout(c.rt.life, conversationSearchMax)
	defer cancel()
	last.Record.ResolvedCommand = l.resolved
	return l.adapter.Conversation(ctx, c.pastSession(last))
}

// pastSession is what an adapter needs to find a session in its agent's own records.
func (c *Call) pastSession(session projections.Session) adapters.PastSession {
	record := session.Record
	return adapters.PastSession{
		ID: record.ID, Dir: record.Cwd, SessionDir: c.rt.repo.SessionDir(record.ID), StartedAt: record.CreatedAt.Std(),
		NewConversation: session.Conversation.Offered, Resume: session.Conversation.Resumed, Command: record.ResolvedCommand, Env: WithoutSession(c.env),
	}
}

// WithoutSession copies env without what marks a process as part of a session,
// of another agent CLI, or of a running Git command.
func WithoutSession(env []string) []string {
	return slices.DeleteFunc(git.WithoutLocation(adapters.WithoutNestingMarkers(withoutSessionsShell(env))), func(entry string) bool {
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
	link := filepath.Join(rt.binDir(), "coordinate-agents"+platform.ProgramSuffix)
	defer rt.locks.lock(link)()
	return platform.LinkProgram(rt.options.Executable, link)
}

// agentTools names the operations that are AgentSide. The table cannot be asked, as it refers to this file.
var agentTools = []string{"brief", "done", "propose", "verdict", "fail"}

// pairTools names those that are PairSide, as tools.
var pairTools = []string{"workspace_send", "workspace_read"}

// attachment hands the command line and the environment to the effect that starts the session.
func (p startPlan) attachment(e schemas.Event) any {
	if _, requested := e.Data.(schemas.SessionRequested); requested && e.SessionID == p.id {
		return p.spec
	}
	return nil
}
