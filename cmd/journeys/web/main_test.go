//go:build unix

// Package web_test uses the Inspector and the Workspace as a script does, with no browser.
package web_test

import (
	"net/http"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const graphID = "task-graph"

// site is a server in a test's repository.
type site struct {
	*apptest.Site
	r *apptest.Repo
}

func serve(r *apptest.Repo, mode string) site {
	r.T.Helper()
	return site{r.Serve(mode, "--no-open"), r}
}

// inBothModes runs a scenario on the Inspector and on the Workspace.
func inBothModes(t *testing.T, scenario func(*testing.T, site)) {
	t.Parallel()
	for _, mode := range []string{"inspector", "web"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			scenario(t, serve(apptest.New(t), mode))
		})
	}
}

// decode requires success, in an envelope that fits its command's schema.
func decode[T any](s site, reply apptest.Reply) T {
	s.r.T.Helper()
	if reply.Status != http.StatusOK || !strings.HasPrefix(reply.Header.Get("Content-Type"), "application/json") {
		s.r.T.Fatalf("got %d, %s: %.2000s", reply.Status, reply.Header.Get("Content-Type"), reply.Body)
	}
	_, value := apptest.Decode[T](s.r, apptest.Result{Stdout: reply.Body})
	return value
}

func get[T any](s site, path string) T {
	s.r.T.Helper()
	return decode[T](s, s.Send(http.MethodGet, path, ""))
}

func (s site) act(action, params string) apptest.Reply {
	s.r.T.Helper()
	return s.post(`{"action":"` + action + `","params":` + params + `}`)
}

func (s site) post(body string, headers ...string) apptest.Reply {
	s.r.T.Helper()
	return s.Send(http.MethodPost, "/api/action", body, append([]string{"Content-Type: application/json"}, headers...)...)
}

// refused requires a status, and an error with that code and with a hint.
func (s site) refused(what string, reply apptest.Reply, status int, code schemas.Code) schemas.Error {
	s.r.T.Helper()
	var envelope apptest.Envelope
	err := schemas.Unmarshal([]byte(reply.Body), &envelope)
	if err != nil || reply.Status != status || envelope.OK || envelope.Error == nil || envelope.Error.Code != code || envelope.Error.Hint == "" {
		s.r.T.Errorf("%s: want %d and %s with a hint, got %d: %.600s", what, status, code, reply.Status, reply.Body)
		return schemas.Error{}
	}
	return *envelope.Error
}

func head(r *apptest.Repo) uint64 {
	r.T.Helper()
	return apptest.Get[api.JournalResult](r, "journal", "verify").Sequence
}

func create(r *apptest.Repo, id, spec string) {
	r.T.Helper()
	r.Do("task", "create", "Title of "+id, "--id", id, "--implementer", "fake", "--worktree", "--spec", spec)
}

// reviewable makes a task whose agent has added greeting.txt, and ended.
func reviewable(r *apptest.Repo, id string) {
	r.T.Helper()
	create(r, id, "RUN: echo hello $ROUND > greeting.txt; report; exit")
	r.Do("task", "dispatch", id)
	r.Do("task", "wait", id)
}

// integrated runs a graph of the subtasks a and b as far as its review.
func integrated(r *apptest.Repo) {
	r.T.Helper()
	r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(apptest.Graph(graphID, apptest.Writes("a"), apptest.Writes("b", "a"))))
}

// atRest returns once every session has ended, after which nothing appends by itself.
func atRest(r *apptest.Repo) {
	r.T.Helper()
	for _, session := range apptest.Get[api.SessionListResult](r, "session", "list").Sessions {
		r.Do("session", "close", string(session.ID))
	}
}
