package web

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
	"coordinate-agents/sessions"
	"coordinate-agents/sessions/redact"
)

// route is a GET that is one query of the table. Its parameters are the input's fields.
type route struct {
	pattern, operation string
	// id names the field that the pattern's {id} fills.
	id string
	// lighter, if set, answers in its place when events=0.
	lighter string
}

func queries() []route {
	return []route{
		{pattern: "/api/status", operation: "status"},
		{pattern: "/api/attention", operation: "attention"},
		{pattern: "/api/tasks", operation: "task.list"},
		{"/api/tasks/{id}", "task.inspect", "taskId", "task.status"},
		{pattern: "/api/tasks/{id}/diff", operation: "task.diff", id: "taskId"},
		{pattern: "/api/tasks/{id}/report", operation: "report", id: "taskId"},
		{pattern: "/api/graphs", operation: "task.graph-list"},
		{"/api/graphs/{id}", "task.graph-inspect", "taskId", "task.graph-status"},
		{pattern: "/api/graphs/{id}/diff", operation: "task.graph-diff", id: "taskId"},
		{pattern: "/api/graphs/{id}/plan", operation: "task.graph-plan", id: "taskId"},
		{pattern: "/api/graphs/{id}/timeline", operation: "task.graph-timeline", id: "taskId"},
		{pattern: "/api/agents", operation: "agent.settings"},
		{pattern: "/api/workers", operation: "worker.list"},
		{pattern: "/api/sessions", operation: "session.list"},
		{pattern: "/api/sessions/{id}", operation: "session.status", id: "sessionId"},
		{pattern: "/api/bus", operation: "bus.status"},
		{pattern: "/api/bus/messages", operation: "bus.list"},
		{pattern: "/api/workspace-tasks", operation: "workspace.list"},
		{pattern: "/api/workspace-tasks/{id}", operation: "workspace.status", id: "workspaceId"},
		{pattern: "/api/events", operation: "journal.tail"},
	}
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for _, query := range queries() {
		mux.HandleFunc("GET "+query.pattern, func(w http.ResponseWriter, r *http.Request) { answer(w, s.query(r, query)) })
	}
	mux.HandleFunc("GET /api/repository", s.repository)
	mux.HandleFunc("GET /api/sessions/{id}/output", s.output)
	mux.HandleFunc("GET /api/sessions/{id}/terminal", s.streaming(s.terminal))
	mux.HandleFunc("GET /api/events/stream", s.streaming(s.stream))
	mux.HandleFunc("POST "+actionPath, s.action)
	mux.HandleFunc("GET /assets/{name}", serveAsset)
	mux.HandleFunc("GET /{$}", s.servePage)
	mux.HandleFunc("GET /", notFound)
	return mux
}

func notFound(w http.ResponseWriter, r *http.Request) {
	refuse(w, http.StatusNotFound, schemas.Errorf(schemas.CodeInvalidArgument, "there is no route %s", document.Quote(r.URL.Path)).
		WithHint("docs/web-api.md lists the routes"))
}

func (s *Server) call(ctx context.Context, operation string, input any) client.Answer {
	return s.client.Do(ctx, client.Call{Operation: commands.Find(operation), Input: input, Root: s.Root})
}

func (s *Server) query(r *http.Request, query route) client.Answer {
	parameters, err := parametersOf(r)
	if err != nil {
		return client.Failed(query.operation, err)
	}
	if query.id != "" {
		parameters[query.id] = r.PathValue("id")
	}
	if events, given := parameters["events"]; given && query.lighter != "" {
		delete(parameters, "events")
		if events == "0" {
			query.operation = query.lighter
		} else if events != "1" {
			return client.Failed(query.operation, schemas.Errorf(schemas.CodeInvalidArgument, "events cannot be %s", document.Quote(events)).
				WithHint("0 leaves the history out, and 1 gives it"))
		}
	}
	input := commands.Find(query.operation).NewInput()
	// Following is what the stream is for.
	if err := fill(input, parameters, "follow"); err != nil {
		return client.Failed(query.operation, err)
	}
	return s.call(r.Context(), query.operation, input)
}

// mapResult passes a successful answer's result through change.
func mapResult[In, Out any](a client.Answer, change func(In) Out) client.Answer {
	result, err := client.Result[In](a)
	if err == nil {
		a.Result, err = schemas.Marshal(change(result))
	}
	a.Error = schemas.AsError(err)
	return a
}

func (s *Server) repository(w http.ResponseWriter, r *http.Request) {
	type served struct {
		api.RepositoryResult
		Mode    string `json:"mode"`
		Version string `json:"version"`
	}
	queried := s.query(r, route{operation: "repository"})
	answer(w, mapResult(queried, func(found api.RepositoryResult) served { return served{found, s.Mode(), wire.Version} }))
}

func (s *Server) output(w http.ResponseWriter, r *http.Request) {
	queried := s.query(r, route{operation: "session.read", id: "sessionId"})
	answer(w, mapResult(queried, func(read api.SessionReadResult) api.SessionReadResult {
		// Stripping can join the parts of a secret.
		read.Output.Output = redact.New(s.Env).String(sessions.PlainText(read.Output.Output))
		return read
	}))
}

func answer(w http.ResponseWriter, a client.Answer) {
	status := http.StatusOK
	if a.Error != nil {
		status = statusOf(a.Error.Code)
	}
	send(w, status, a)
}

func refuse(w http.ResponseWriter, status int, err error) { send(w, status, client.Failed("web", err)) }

func send(w http.ResponseWriter, status int, a client.Answer) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(a.Envelope()) // A reader that has left needs no answer.
}

func statusOf(code schemas.Code) int {
	switch code {
	case schemas.CodeWaitTimeout:
		return http.StatusAccepted
	case schemas.CodeInvalidArgument:
		return http.StatusBadRequest
	case schemas.CodeRoleForbidden:
		return http.StatusForbidden
	case schemas.CodeTaskNotFound, schemas.CodeSessionNotFound, schemas.CodeWorkspaceNotFound:
		return http.StatusNotFound
	case schemas.CodeInputTooLarge:
		return http.StatusRequestEntityTooLarge
	case schemas.CodeDaemonUnavailable, schemas.CodeClusterUnreachable, schemas.CodeLeaseHeld,
		schemas.CodeJournalDamaged, schemas.CodeEventWriteFailed, schemas.CodeUpgradeRequired:
		return http.StatusServiceUnavailable
	case schemas.CodeRuntimeError:
		return http.StatusInternalServerError
	default:
		return http.StatusConflict
	}
}

// parametersOf gives a request's parameters, less the token and any that is empty.
func parametersOf(r *http.Request) (map[string]string, error) {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, schemas.Errorf(schemas.CodeInvalidArgument, "the parameters cannot be read: %.200v", err).WithHint("percent-encode their values")
	}
	values.Del("token")
	parameters := map[string]string{}
	for name, given := range values {
		if len(given) > 1 {
			return nil, schemas.Errorf(schemas.CodeInvalidArgument, "%s is given %d times", document.Quote(name), len(given)).WithHint("give it once")
		}
		if given[0] != "" {
			parameters[name] = given[0]
		}
	}
	return parameters, nil
}

// fill sets an input's fields from the parameters that have their JSON names.
// The fields that are named as withheld take none.
func fill(input any, parameters map[string]string, withheld ...string) error {
	fields := map[string]reflect.Value{}
	value := reflect.ValueOf(input).Elem()
	for _, field := range reflect.VisibleFields(value.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && !slices.Contains(withheld, name) {
			fields[name] = value.FieldByIndex(field.Index)
		}
	}
	for name, text := range parameters {
		var fault string
		switch field := fields[name]; {
		case !field.IsValid():
			fault = "is no parameter of this route"
		case field.Kind() == reflect.String:
			field.SetString(text)
		case text == "null" || schemas.Unmarshal([]byte(text), field.Addr().Interface()) != nil:
			fault = "cannot be " + document.Quote(text)
		}
		if fault != "" {
			return schemas.Errorf(schemas.CodeInvalidArgument, "%s %s", document.Quote(name), fault).
				WithHint("the route takes: %s", strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
	}
	return nil
}
