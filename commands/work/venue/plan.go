package venue

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/checks"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/git"
	"coordinate-agents/commands/git/agentgit"
	"coordinate-agents/commands/prompt"
	"coordinate-agents/commands/work/judge"
	"coordinate-agents/projections"
	"coordinate-agents/schemas"
	"coordinate-agents/sessions"
)

// HostCommand is the hidden command that runs sessions.HostMain.
const HostCommand = "__host"

// conversationSearchMax bounds the search for a conversation to resume.
const conversationSearchMax = 30 * time.Second

// NewSessionID makes up an ID.
func NewSessionID() schemas.SessionID {
	id := uuid.New()
	return schemas.SessionID("session_" + hex.EncodeToString(id[:]))
}

// StartPlan is a session that is about to be started.
type StartPlan struct {
	ID        schemas.SessionID
	Requested schemas.SessionRequested
	Spec      sessions.Spec
}

// PlanStart works out a session's command line and environment, and writes the
// files that its agent is pointed at. What has to be typed gets inputID. isolated
// is true in a worktree of ours. request.Tools, if set, says which tools to offer
// in place of the usual ones, which may be none.
func PlanStart(c *call.Call, id schemas.SessionID, l config.Launcher, request adapters.LaunchRequest, inputID string, isolated bool) (StartPlan, error) {
	base := call.WithoutSession(c.Env)
	root, env := c.Root, base
	if isolated {
		site := checks.Site{Worktree: request.Dir, Copies: judge.CopiesBeside(c, request.Dir)}
		root, env = request.Dir, append(site.AgentEnvironment(base, l.Resolved), git.Ceiling(request.Dir))
		request.Protected = []string{c.Repo.StateDir(), agentgit.Dir(request.Dir)}
	}
	own := []string{call.EnvRoot + "=" + root, call.EnvSession + "=" + string(id), call.EnvBrief + "=" + BriefPath(c, id)}
	shell, err := shellVariables(c, id, env)
	if err != nil {
		return StartPlan{}, err
	}
	request.Agent, request.Env = l.Agent, call.LastOfEach(slices.Concat(env, own, shell, []string{"PWD=" + request.Dir}))
	request.SessionDir, request.PromptFile, request.NewConversation = c.Repo.SessionDir(id), BriefPath(c, id), uuid.NewString()
	request.Tools = cmp.Or(request.Tools, &adapters.ToolServer{Args: []string{"mcp", "--agent"}, Offers: AgentTools})
	if request.Tools.Offers == nil {
		request.Tools = nil
	} else {
		request.Tools.Name, request.Tools.Command, request.Tools.Env = prompt.ToolServerName, c.Executable, own
	}
	launch, err := l.Launch(c.Life, request)
	if err == nil {
		err = os.MkdirAll(request.SessionDir, 0o700)
	}
	if err != nil {
		return StartPlan{}, err
	}
	added, err := l.Adapter.Prepare(request)
	if err != nil {
		return StartPlan{}, err
	}
	plan := StartPlan{
		ID: id,
		Requested: schemas.SessionRequested{
			Adapter: l.Agent.Adapter, Command: l.Agent.Command, ResolvedCommand: l.Resolved, Args: c.RedactArgs(launch.ShownArgs),
			Cwd: request.Dir, Launcher: l.Digest(), Host: sessions.NewHandle(c.SocketDir),
			Conversation: schemas.Conversation{Offered: request.NewConversation, Resumed: request.Resume},
		},
		Spec: sessions.Spec{
			Adapter: l.Adapter.ID, Command: cmp.Or(launch.Command, l.Resolved), Args: launch.Args, Cwd: request.Dir, Env: call.LastOfEach(append(request.Env, added...)),
			StartDaemon: []string{c.Executable, "daemon", "start", "--root", c.Root}, StartDaemonEnv: base,
			Prompted: request.Prompt != "" && launch.Typed == "",
		},
	}
	if launch.Wrapper != nil {
		plan.Spec.Command, plan.Spec.Args = c.Executable, slices.Concat(launch.Wrapper, []string{l.Resolved}, launch.Args)
	}
	if launch.Typed != "" {
		plan.Spec.FirstInput = &sessions.Input{ID: inputID, Text: launch.Typed, Submit: true}
	}
	return plan, nil
}

// conversationToResume returns the conversation of the work's last session, if the
// same agent held it in the same folder about nothing else since, and still has it.
func conversationToResume(c *call.Call, w call.Work, l config.Launcher) string {
	last := c.SessionCopy(w.Record.SessionID)
	record := last.Record
	if w.Fresh || record.State.Live() || last.WorkID() != w.ID || record.Agent != l.Agent.ID || record.Adapter != l.Agent.Adapter || record.Cwd != w.Directory {
		return ""
	}
	ctx, cancel := context.WithTimeout(c.Life, conversationSearchMax)
	defer cancel()
	last.Record.ResolvedCommand = l.Resolved
	return l.Adapter.Conversation(ctx, pastSession(c, last))
}

// pastSession is what an adapter needs to find a session in its agent's own records.
func pastSession(c *call.Call, session projections.Session) adapters.PastSession {
	record := session.Record
	return adapters.PastSession{
		Dir: record.Cwd, SessionDir: c.Repo.SessionDir(record.ID), StartedAt: record.CreatedAt.Std(),
		NewConversation: session.Conversation.Offered, Resume: session.Conversation.Resumed, Command: record.ResolvedCommand, Env: call.WithoutSession(c.Env),
	}
}

// BriefPath is where a session's agent can always read its assignment.
func BriefPath(c *call.Call, id schemas.SessionID) string {
	return filepath.Join(c.Repo.SessionDir(id), "brief.md")
}

// BinDir goes first on an agent's PATH, and holds only a link to this program.
func BinDir(c *call.Call) string {
	if dir := filepath.Join(c.Repo.StateDir(), "bin"); !strings.ContainsRune(dir, os.PathListSeparator) {
		return dir
	}
	sum := sha256.Sum256([]byte(c.Repo.Common))
	return filepath.Join(c.SocketDir, "bin-"+hex.EncodeToString(sum[:8]))
}

// LinkExecutable points BinDir's link at this program, also for the sessions
// that an earlier daemon started.
func LinkExecutable(c *call.Call) error {
	link := filepath.Join(BinDir(c), "coordinate-agents"+platform.ProgramSuffix)
	defer c.Locks.Lock(link)()
	return platform.LinkProgram(c.Executable, link)
}

// AgentTools names the operations that are AgentSide. The table cannot be asked, as it refers to this file.
var AgentTools = []string{"brief", "done", "propose", "verdict", "fail"}

// PairTools names those that are PairSide, as tools.
var PairTools = []string{"workspace_send", "workspace_read"}

// Attachment hands the command line and the environment to the effect that starts the session.
func (p StartPlan) Attachment(e schemas.Event) any {
	if _, requested := e.Data.(schemas.SessionRequested); requested && e.SessionID == p.ID {
		return p.Spec
	}
	return nil
}

// shellVariables puts this program and the session's own "git" first on an agent's PATH. Agents run
// their commands in login shells, whose profiles set PATH anew, so bash and zsh are made to put both back.
func shellVariables(c *call.Call, id schemas.SessionID, env []string) ([]string, error) {
	path := func(first ...string) string {
		return "PATH=" + strings.Join(append(first, adapters.Getenv(env, "PATH")), string(os.PathListSeparator))
	}
	if runtime.GOOS == "windows" {
		return []string{path(BinDir(c))}, nil // few users there may make the links that a private repository has
	}
	dir := privateBinDir(c, id)
	ownGit := schemas.ShellLine(filepath.Join(dir, "git"))
	// The function outlasts what changes PATH later, such as a .bashrc that an agent reads for itself.
	putBack := fmt.Sprintf("PATH=%s:%s:$PATH\nfunction git { %s \"$@\"; }\n", schemas.ShellLine(BinDir(c)), schemas.ShellLine(dir), ownGit)
	asGit := append([]string{filepath.Join(BinDir(c), "coordinate-agents"), agentgit.Command, c.Repo.SessionDir(id)}, agentgit.ConfigVariables(env)...)
	files := map[string]string{
		"git":      fmt.Sprintf("#!/bin/sh\nexec %s -- \"$@\"\n", schemas.ShellLine(asGit...)),
		".bashenv": fmt.Sprintf("if [ -r \"${%[1]s-}\" ]; then . \"$%[1]s\"; fi\nif shopt -q login_shell; then\n%sfi\n", call.UsersOwnPrefix+"BASH_ENV", putBack),
	}
	for _, name := range []string{".zshenv", ".zprofile", ".zshrc", ".zlogin"} {
		files[name] = fmt.Sprintf("ZDOTDIR=${%[1]s:-$HOME}\nif [[ -r $ZDOTDIR/%[2]s ]]; then source $ZDOTDIR/%[2]s; fi\n%[1]s=$ZDOTDIR ZDOTDIR=%[3]s\n%[4]s",
			call.UsersOwnPrefix+"ZDOTDIR", name, schemas.ShellLine(dir), putBack)
	}
	err := os.MkdirAll(dir, 0o700)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	return []string{
		path(BinDir(c), dir), "BASH_ENV=" + filepath.Join(dir, ".bashenv"), "ZDOTDIR=" + dir,
		call.UsersOwnPrefix + "BASH_ENV=" + adapters.Getenv(env, "BASH_ENV"), call.UsersOwnPrefix + "ZDOTDIR=" + adapters.Getenv(env, "ZDOTDIR"),
	}, err
}

func privateBinDir(c *call.Call, id schemas.SessionID) string {
	if dir := c.Repo.SessionDir(id); !strings.ContainsAny(dir, string(os.PathListSeparator)+"$`\\") {
		return filepath.Join(dir, git.PrivateBin)
	}
	return filepath.Join(c.SocketDir, string(id)+"-"+git.PrivateBin)
}

// givePrivateGit has the "git" of the job's session use a private repository.
func givePrivateGit(c *call.Call, w call.Work) error {
	tree, err := w.Tree(c.Git())
	return cmp.Or(err, agentgit.Give(tree, c.Repo.SessionDir(w.Attempt.Session), w.Brief.Branch, w.Brief.StartCommit, call.SavedRefOf(w.ID, w.Attempt.Sequence)+"-git"))
}
