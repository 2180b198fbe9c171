package commands

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"coordinate-agents/commands/call"
	"coordinate-agents/commands/config"
	"coordinate-agents/commands/migrate"
	"coordinate-agents/commands/store"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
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

// Execute carries out a request. If ctx ends, a query stops waiting; a change
// goes on. progress may be nil.
func (server *Server) Execute(ctx context.Context, request Request, progress func(api.Progress)) (response Response) {
	d, op := server.daemon, Find(request.Operation)
	if op == nil {
		return Failure(schemas.Errorf(schemas.CodeInvalidArgument, "there is no operation %q", request.Operation).
			WithHint("if this client is newer than the daemon, run \"coordinate-agents daemon stop\""))
	}
	input := op.NewInput()
	if err := schemas.UnmarshalStrict(request.Input, input); err != nil {
		return Failure(call.Invalid("bad input for %s: %v", op.Name, err))
	}
	if err := cmp.Or(server.checkServes(op), checkWatch(input)); err != nil {
		return Failure(err)
	}
	if !op.AgentSide {
		defer func() { response.Notice = migrate.Unmigrated(d) }()
	}
	env := strings.FieldsFunc(string(request.Env), func(r rune) bool { return r == 0 })
	c := d.NewCall(op.Name, call.NewCaller(request.Actor, request.Root, env, request.UnderAgent))
	if progress != nil {
		c.Progress = func(now api.Progress) {
			now.Silent = len(now.Attention) > 0 && !config.BellIsOn(c)
			progress(now)
		}
	}
	c.Client = ctx
	c.Attended = func() bool { return ctx.Err() == nil && (request.Attended == nil || request.Attended()) }
	if op.Changes && d.Journal != nil {
		return change(c, op, input, request)
	}
	var cancel context.CancelFunc
	c.Ctx, cancel = context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(d.Serving, cancel)()
	return responseOf(perform(c, op, input))
}

func (server *Server) checkServes(op *Operation) error {
	switch d := server.daemon; {
	case d.Unusable != nil && !op.diagnoses:
		return d.Unusable
	case d.Serving.Err() != nil:
		return store.ErrStopping()
	case d.IsReader():
		return server.checkReadable(op)
	default:
		return nil
	}
}

// checkWatch refuses a time to watch that is out of bounds, whichever operation it is for.
func checkWatch(input any) error {
	watching, watches := input.(interface{ WaitMs() int })
	if watches && (watching.WaitMs() < 0 || watching.WaitMs() > 7*24*60*60*1000) {
		return call.Invalid("--session-wait-ms must be from 0 to a week, not %d", watching.WaitMs())
	}
	return nil
}

// change runs a changing operation apart from its client, and at most once for its request ID.
func change(c *call.Call, op *Operation, input any, request Request) Response {
	if err := c.Repository.CheckInPlace(); err != nil {
		return Failure(err)
	}
	mark, err := markOf(op, input, request)
	if err != nil {
		return Failure(err)
	}
	origin := store.Origin{Command: c.Command, Actor: c.Actor}
	return responseOf(c.Store.Do(origin, mark, c.Calls.Go, func(r *store.Request) store.Answer {
		c.Request = r
		return perform(c, op, input)
	}))
}

func responseOf(answer store.Answer) Response {
	return Response{Result: answer.Result, Error: answer.Error}
}

func perform(c *call.Call, op *Operation, input any) store.Answer {
	output, err := op.run(c, input)
	if err != nil && c.Serving.Err() != nil && (errors.Is(err, context.Canceled) || c.Life.Err() != nil) {
		return store.Answer{Error: schemas.AsError(store.ErrStopping())}
	}
	answer := store.Answer{Error: c.RedactError(err)}
	if call.HasResult(err) {
		c.NoteResult(output)
		if answer.Result, err = schemas.Marshal(output); err != nil {
			return store.Answer{Error: schemas.AsError(err)}
		}
	}
	return answer
}

func markOf(op *Operation, input any, request Request) (schemas.RequestMark, error) {
	if request.RequestID == "" {
		return schemas.RequestMark{ID: request.RetryID}, nil
	}
	if len(request.RequestID) > schemas.RequestIDMax {
		return schemas.RequestMark{}, call.Invalid("--request-id is over the limit of %d bytes", schemas.RequestIDMax)
	}
	arguments, err := schemas.Marshal(comparableInput(input))
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", op.Name, request.Actor.SessionID, arguments))
	return schemas.RequestMark{ID: request.RequestID, Fingerprint: hex.EncodeToString(digest[:16])}, err
}

// comparableInput leaves out what does not change what a call does: how long
// it watches, and the names of the files that its documents came from.
func comparableInput(input any) any {
	value := reflect.New(reflect.TypeOf(input).Elem()).Elem()
	value.Set(reflect.ValueOf(input).Elem())
	for _, field := range reflect.VisibleFields(value.Type()) {
		switch content := value.FieldByIndex(field.Index); known := content.Interface().(type) {
		case api.Watch:
			content.SetZero()
		case *schemas.Document:
			if known != nil {
				content.Set(reflect.ValueOf(&schemas.Document{Bytes: known.Bytes}))
			}
		}
	}
	return value.Interface()
}
