// Package client is how every door carries out an operation: it finds the
// repository, reaches or starts its daemon, and sends the call again if that
// daemon goes away.
package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"coordinate-agents/adapters"
	"coordinate-agents/adapters/platform"
	"coordinate-agents/cmd/internal/install"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/commands/call"
	"coordinate-agents/commands/repo"
	"coordinate-agents/commands/work/verify"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions"
)

// attemptsMax bounds how often in quick succession a call follows its daemon to
// a successor, so that one which kills every daemon does not do so for ever.
const attemptsMax = 8

// Client makes calls through one door, with one environment.
type Client struct {
	Door schemas.Door
	Env  []string
	// Links, if set, keeps connections from one call to the next.
	Links *Links
	// Reader, if set, answers in place of any repository's daemon.
	Reader *commands.Server
	// KeepsDaemon leaves a daemon of an older build in place.
	KeepsDaemon bool
}

// Call is one use of an operation.
type Call struct {
	Operation *commands.Operation
	// Input is as Operation.NewInput returns it.
	Input any
	// Root is a folder in the repository. The default is the session's
	// repository for an agent's own commands, else the working directory.
	Root      string
	RequestID string
	// Progress, if set, is told how a graph fares while the call watches it.
	Progress func(api.Progress)
}

// Do carries out a call. If ctx ends first, the answer is DETACHED, and whatever
// work the call began goes on.
func (c Client) Do(ctx context.Context, asked Call) Answer {
	op := asked.Operation
	if c.Reader != nil {
		return c.read(ctx, asked)
	}
	agentSide := op.AgentSide || op.PairSide
	if asked.Root == "" && agentSide {
		asked.Root = c.agentsRoot()
	}
	answer := Answer{Command: op.Name}
	r, err := repo.Find(asked.Root)
	place := op.Place(asked.Input)
	answer.Root = r.Root
	if err != nil {
		answer.Root, _ = filepath.Abs(asked.Root)
		if _, statErr := os.Stat(answer.Root); statErr != nil || place == commands.InDaemon || place == commands.InRepository {
			return answer.failed(err)
		}
	}
	request := commands.Request{
		Operation: op.Name, Root: answer.Root, Env: c.environment(op), RequestID: asked.RequestID,
		Actor: schemas.Actor{Door: c.Door, SessionID: c.session(r, agentSide)},
	}
	request.UnderAgent = op.ForPeople && sessions.Inside(call.EnvCheck+"="+r.Home)
	if request.Input, err = schemas.Marshal(asked.Input); err != nil {
		return answer.failed(err)
	}
	if r.Home == "" || place == commands.InRepository || place == commands.Anywhere {
		answer.Response = c.offline(r).Execute(ctx, request, nil)
		return answer
	}
	if op.Changes {
		request.Actor.User, request.RetryID = c.user(), "retry_"+rand.Text()
	}
	if op.Changes && request.Actor.SessionID == "" && !c.KeepsDaemon {
		if err := stopIfTooLimited(ctx, r); err != nil {
			return answer.failed(err)
		}
	}
	answer.Response = orDetached(ctx, c.send(ctx, r, wire.Call{Request: request, Progress: asked.Progress != nil}, asked.Progress))
	if report, ok := asked.Input.(*api.ReportInput); ok {
		answer.Error = verify.HoldReport(r, request.Actor.SessionID, schemas.Report(*report), answer.Error)
	}
	return answer
}

// environment is Env as a request holds it. This process's umask and
// limits take a child to read, so only a call that changes something has them.
func (c Client) environment(op *commands.Operation) []byte {
	env := c.Env
	if op.Changes && platform.OwnLimits() != "" {
		env = slices.Concat(env, []string{platform.OwnLimits().Variable()})
	}
	return []byte(strings.Join(env, "\x00"))
}

// agentsRoot is the working tree from which this process's agent was started. If that was a
// linked worktree and has been removed, it is empty: the agent's own leads to the same repository.
func (c Client) agentsRoot() string {
	root := adapters.Getenv(c.Env, call.EnvRoot)
	if _, err := os.Stat(root); errors.Is(err, fs.ErrNotExist) {
		if here, err := repo.Find(""); err == nil && inSession(here, c.session(here, true)) {
			return ""
		}
	}
	return root
}

func (c Client) offline(r repo.Repo) *commands.Server {
	return commands.Offline(r, call.Options{Log: log.New(io.Discard, "", 0), TakeJournal: takeJournal(r), CheckAssistants: install.Check})
}

// send makes the call on the daemon. Its request ID makes sending it again safe.
func (c Client) send(ctx context.Context, r repo.Repo, call wire.Call, progress func(api.Progress)) commands.Response {
	for attempt := 1; ; attempt++ {
		conn, release, err := c.Links.borrow(r, func() (*connection, error) { return c.connect(ctx, r, call.Actor.SessionID) })
		if err != nil {
			return commands.Failure(err)
		}
		began := time.Now()
		response := conn.call(ctx, call, progress)
		daemonGone := ctx.Err() == nil && response.Error != nil && response.Error.Code == schemas.CodeDaemonUnavailable
		release(!daemonGone)
		if !daemonGone || attempt == attemptsMax {
			return response
		}
		if time.Since(began) > time.Second {
			attempt = 0
		}
	}
}

// orDetached is DETACHED in place of a response that has no result because ctx has ended.
func orDetached(ctx context.Context, response commands.Response) commands.Response {
	if ctx.Err() == nil || response.Result != nil {
		return response
	}
	return commands.Failure(schemas.Errorf(schemas.CodeDetached, "stopped watching; any work that was begun goes on").WithHint("see how it stands with \"coordinate-agents status\""))
}

// user names who makes a change, for the journal.
func (c Client) user() string {
	name := cmp.Or(adapters.Getenv(c.Env, "USER"), adapters.Getenv(c.Env, "LOGNAME"), adapters.Getenv(c.Env, "USERNAME"))
	if name != "" {
		return name
	}
	if account, err := user.LookupId(strconv.Itoa(os.Getuid())); err == nil {
		return account.Username
	}
	return ""
}

// session returns the session that this process runs in. One of another
// repository is none, except to an agent's own commands, which then say so.
func (c Client) session(r repo.Repo, agentSide bool) schemas.SessionID {
	id := schemas.SessionID(adapters.Getenv(c.Env, call.EnvSession))
	if agentSide || inSession(r, id) {
		return id
	}
	return ""
}

func inSession(r repo.Repo, id schemas.SessionID) bool {
	if !id.Valid() || r.Common == "" {
		return false
	}
	_, err := os.Stat(r.SessionDir(id))
	return err == nil
}
