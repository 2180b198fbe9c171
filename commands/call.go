package commands

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"coordinate-agents/commands/git"
	"coordinate-agents/projections"
	"coordinate-agents/projections/view"
	"coordinate-agents/projections/wording"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/sessions/redact"
)

// Request asks for one operation. It is what every door sends.
type Request struct {
	Operation string      `json:"operation"`
	Input     schemas.Raw `json:"input"`
	// Root is the working tree that the client is in.
	Root string `json:"root"`
	// Env is the client's environment, separated by NUL, with its platform.Limits. Only those are ever stored.
	Env   []byte        `json:"env"`
	Actor schemas.Actor `json:"actor"`
	// RequestID is the user's key for the call. RetryID is one that the client
	// made up, so that it can safely send the call again.
	RequestID string `json:"requestId,omitzero"`
	RetryID   string `json:"retryId,omitzero"`
	// UnderAgent is true if a session, or a check of this repository, is among the client's
	// ancestors. The client looks only for an operation that is ForPeople.
	UnderAgent bool `json:"underAgent,omitzero"`
	// Attended, if set, reports whether the client is still there to be answered.
	Attended func() bool `json:"-"`
}

// Response is a result or an error. A run that stops short has both.
type Response struct {
	Result schemas.Raw    `json:"result,omitzero"`
	Error  *schemas.Error `json:"error,omitzero"`
	// Notice is something about the repository that the caller should know, whatever it asked.
	Notice string `json:"notice,omitzero"`
}

// Failure is the response for an error.
func Failure(err error) Response { return Response{Error: schemas.AsError(err)} }

// Call is one operation being carried out for one client.
type Call struct {
	rt *Runtime
	// ctx bounds waiting. Effects use rt.life, so that no client can cut one short.
	ctx context.Context
	// client ends when the client cancels, and attended also sees one that was killed.
	client     context.Context
	attended   func() bool
	command    string
	actor      schemas.Actor
	underAgent bool
	root       string
	env        []string
	progress   func(api.Progress)
	redactor   func() *redact.Redactor
	clients    *sync.Map // gitKey to *git.Client
	// besidePair lets the task that it dispatches into a checkout that a terminal pair has.
	besidePair bool
	// request is nil for a call that cannot be repeated.
	request *requestState
	// earlier is set when the call repeats one that was cut short: it holds the
	// first events of that one. The operation must then not act a second time.
	earlier []schemas.Event
}

func (rt *Runtime) newCall(ctx context.Context, command string, actor schemas.Actor, root string, env []string) *Call {
	return &Call{
		rt: rt, ctx: ctx, command: command, actor: actor, root: root, env: env, clients: &sync.Map{},
		redactor: sync.OnceValue(func() *redact.Redactor { return redact.New(env) }),
	}
}

// own returns a call in which the daemon acts by itself, on what it has observed.
func (rt *Runtime) own(command string) *Call {
	return rt.newCall(rt.serving, command, schemas.Actor{Door: schemas.DoorDaemon}, rt.repo.Home, os.Environ())
}

// Execute carries out a request. If ctx ends, a query stops waiting; a change
// goes on. progress may be nil.
func (rt *Runtime) Execute(ctx context.Context, request Request, progress func(api.Progress)) (response Response) {
	op := Find(request.Operation)
	if op == nil {
		return Failure(schemas.Errorf(schemas.CodeInvalidArgument, "there is no operation %q", request.Operation).
			WithHint("if this client is newer than the daemon, run \"coordinate-agents daemon stop\""))
	}
	input := op.NewInput()
	if err := schemas.UnmarshalStrict(request.Input, input); err != nil {
		return Failure(invalid("bad input for %s: %v", op.Name, err))
	}
	if rt.unusable != nil && !op.diagnoses {
		return Failure(rt.unusable)
	}
	if rt.serving.Err() != nil {
		return Failure(errStopping())
	}
	if err := rt.checkReadable(op); err != nil {
		return Failure(err)
	}
	if !op.AgentSide {
		defer func() { response.Notice = rt.unmigrated() }()
	}
	c := rt.newCall(rt.serving, op.Name, request.Actor, request.Root, strings.FieldsFunc(string(request.Env), func(r rune) bool { return r == 0 }))
	c.progress, c.client, c.underAgent = progress, ctx, request.UnderAgent
	c.attended = func() bool { return ctx.Err() == nil && (request.Attended == nil || request.Attended()) }
	if op.Changes && rt.journal != nil {
		if err := rt.git.CheckInPlace(); err != nil {
			return Failure(err)
		}
		return c.change(op, input, request)
	}
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(rt.serving, cancel)()
	return c.perform(op, input)
}

func (c *Call) perform(op *Operation, input any) Response {
	output, err := op.run(c, input)
	if err != nil && c.rt.serving.Err() != nil && (errors.Is(err, context.Canceled) || c.rt.life.Err() != nil) {
		return Failure(errStopping())
	}
	response := Response{Error: c.redactError(err)}
	if _, partial := errors.AsType[withResult](err); err == nil || partial {
		c.noteResult(output)
		if response.Result, err = schemas.Marshal(output); err != nil {
			return Failure(err)
		}
	}
	return response
}

// withResult marks an error that comes with the operation's result.
type withResult struct{ error }

func (w withResult) Unwrap() error { return w.error }

// detached returns the call as its effects see it: free of the client's
// connection and of its request ID.
func (c *Call) detached() *Call {
	d := *c
	d.ctx, d.progress, d.request, d.earlier = c.rt.serving, nil, nil, nil
	return &d
}

// watchFor bounds the call's waiting by a number of milliseconds. A negative
// default means no bound.
func (c *Call) watchFor(watch api.Watch, byDefault time.Duration) (context.Context, context.CancelFunc, error) {
	if ms := watch.SessionWaitMs; ms != nil {
		if *ms < 0 || *ms > 7*24*60*60*1000 {
			return nil, nil, invalid("--session-wait-ms must be from 0 to a week, not %d", *ms)
		}
		byDefault = time.Duration(*ms) * time.Millisecond
	}
	if byDefault < 0 {
		ctx, cancel := context.WithCancel(c.ctx)
		return ctx, cancel, nil
	}
	ctx, cancel := context.WithTimeout(c.ctx, byDefault)
	return ctx, cancel, nil
}

const unbounded = -1

// awaitFor waits until ready holds or the time is over, which is no error.
func (c *Call) awaitFor(limit time.Duration, ready func(*projections.State) bool) error {
	ctx, cancel := context.WithTimeout(c.ctx, limit)
	defer cancel()
	if err := c.rt.await(ctx, ready); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return nil
}

// progressRestPerRow spaces a graph's progress by its size. Each message holds every
// subtask, so one for each event would cost the square of their number.
const progressRestPerRow = time.Millisecond

// watch waits until ready holds or a bounded watch is over, which is no error.
// Meanwhile the client is sent the progress of the task or graph.
func (c *Call) watch(ctx context.Context, id schemas.TaskID, ready func(*projections.State) bool) error {
	var sent, now api.Progress
	for {
		done := false
		err := c.rt.await(ctx, func(s *projections.State) bool {
			if c.progress != nil {
				now = view.Progress(s, id)
			}
			done = ready(s)
			return done || !now.Equal(sent)
		})
		if !now.Equal(sent) {
			now.Silent = len(now.Attention) > 0 && !c.bellIsOn()
			c.progress(now)
			sent = now
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return nil
		}
		if done || err != nil {
			return err
		}
		rest, cancel := context.WithTimeout(ctx, time.Duration(len(sent.Subtasks))*progressRestPerRow)
		_ = c.rt.await(rest, ready) // The next look finds whatever ended this.
		cancel()
	}
}

// gitKey is what a Git client uses of the settings.
type gitKey struct {
	hooksOnLanding bool
	timeoutSeconds int
}

// git returns a Git client with the caller's environment and the trusted settings.
func (c *Call) git() *git.Client {
	settings := c.rt.settings().Git
	key := gitKey{settings.HooksOnLanding(), settings.CommitTimeoutSeconds}
	client, found := c.clients.Load(key)
	if !found {
		client, _ = c.clients.LoadOrStore(key, c.rt.git.Client(c.env, settings))
	}
	return client.(*git.Client)
}

// redact masks secrets in text that is about to be recorded.
func (c *Call) redact(text string) string {
	if text == "" {
		return ""
	}
	return c.redactor().String(text)
}

func (c *Call) redactError(err error) *schemas.Error {
	known := wording.Failure(schemas.AsError(err))
	if known != nil {
		known.Message, known.Details = c.redact(known.Message), c.redact(known.Details)
	}
	return known
}

// rememberCaller keeps the call as the one in whose environment Git is later
// run for a task or graph, and its checks too. So it is never one of its own agents'.
func (c *Call) rememberCaller(id schemas.TaskID) {
	if c.isOwnAgent(id) {
		return
	}
	c.keepLimits(id)
	c.rt.memory.Lock()
	defer c.rt.memory.Unlock()
	c.rt.memory.callers[id] = c.detached()
}

// forgetCallerLater drops the caller of reviewed work once the sessions that are
// to end have done so, since their agents' records are found by its environment.
func (c *Call) forgetCallerLater(id schemas.TaskID) {
	rt, caller := c.rt, c.rt.callerOf(id)
	rt.watchers.Go(func() {
		_ = c.detached().awaitFor(2*partingTime, func(s *projections.State) bool {
			return !slices.ContainsFunc(s.LiveSessions, func(session schemas.SessionID) bool { return s.Sessions[session].Record.TaskID == id })
		})
		rt.memory.Lock()
		defer rt.memory.Unlock()
		if rt.memory.callers[id] == caller {
			delete(rt.memory.callers, id)
			_ = os.Remove(rt.limitsPath(id))
		}
	})
}

func (rt *Runtime) knowsCaller(id schemas.TaskID) bool {
	rt.memory.Lock()
	defer rt.memory.Unlock()
	return rt.memory.callers[id] != nil
}

// callerOf returns the last call to start work on id, or the daemon's own
// under that call's limits if it was made to an earlier daemon.
func (rt *Runtime) callerOf(id schemas.TaskID) *Call {
	rt.memory.Lock()
	c := rt.memory.callers[id]
	rt.memory.Unlock()
	if c != nil {
		return c
	}
	c = rt.own("daemon.observe")
	if limits := rt.keptLimits(id); limits != "" {
		c.env = append(c.env, limits.Variable())
	}
	return c
}

func invalid(format string, args ...any) *schemas.Error {
	return schemas.Errorf(schemas.CodeInvalidArgument, format, args...).WithHint("correct the argument; --help describes each")
}
