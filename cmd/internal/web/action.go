package web

import (
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"coordinate-agents/cmd/internal/client"
	"coordinate-agents/commands"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
	"coordinate-agents/schemas/document"
)

const (
	actionPath     = "/api/action"
	actionBytesMax = 1 << 20
)

// actions is the allow-list. Nothing in it sets a check, trusts a configuration or opens a file that the caller names.
func actions() []string {
	return []string{
		"run", "check.run", "task.dispatch", "task.review", "task.resume", "task.stop", "task.cleanup",
		"task.graph-accept", "task.graph-reject", "task.graph-resume", "task.graph-stop",
		"task.graph-integrate", "task.graph-resolve", "task.graph-review", "task.graph-cleanup",
		"release.approve", "release.land", "session.write", "session.close", "workspace.create",
		"workspace.restart", "workspace.close", "config.set", "config.unset",
	}
}

func (s *Server) action(w http.ResponseWriter, r *http.Request) {
	// A form on another site cannot send application/json.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		refuse(w, http.StatusUnsupportedMediaType, schemas.Errorf(schemas.CodeInvalidArgument, "an action is JSON").
			WithHint("send Content-Type: application/json"))
		return
	}
	deadlines := http.NewResponseController(w)
	_ = deadlines.SetReadDeadline(time.Now().Add(headerTimeout))
	call, err := readAction(r.Body)
	if err != nil {
		answer(w, client.Failed("web", err))
		return
	}
	_ = deadlines.SetReadDeadline(time.Time{})
	call.Root = s.Root
	answer(w, s.client.Do(r.Context(), call))
}

func readAction(body io.Reader) (call client.Call, err error) {
	var asked struct {
		Action    string      `json:"action"`
		Params    schemas.Raw `json:"params"`
		RequestID string      `json:"requestId"`
	}
	const form = `send {"action": NAME, "params": {…}}; the actions are: %s`
	bad := func(format string, args ...any) (client.Call, error) {
		return call, schemas.Errorf(schemas.CodeInvalidArgument, format, args...).WithHint(form, strings.Join(actions(), ", "))
	}
	data, err := document.ReadLimited(body, "the action", actionBytesMax)
	if err != nil {
		return call, err
	}
	if err := schemas.UnmarshalStrict(data, &asked); err != nil {
		return bad("the action cannot be read: %.300v", err)
	}
	if !slices.Contains(actions(), asked.Action) {
		return bad("there is no action %s", document.Quote(asked.Action))
	}
	op := commands.Find(asked.Action)
	call = client.Call{Operation: op, Input: op.NewInput(), RequestID: asked.RequestID}
	if len(asked.Params) > 0 {
		if err := schemas.UnmarshalStrict(asked.Params, call.Input); err != nil {
			return bad("bad params for %s: %.300v", op.Name, err)
		}
	}
	key := "agent."
	switch setting := call.Input.(type) {
	case *api.ConfigSetInput:
		key = setting.Key
	case *api.ConfigUnsetInput:
		key = setting.Key
	}
	if !strings.HasPrefix(key, "agent.") {
		return call, schemas.Errorf(schemas.CodeRoleForbidden, "only agents' commands are set from here").
			WithHint("use \"coordinate-agents config set\" in a terminal")
	}
	return call, nil
}
