//go:build unix

package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// routes lists a GET of each kind that answers in one piece.
func routes(session schemas.SessionID) []string {
	return strings.Fields(strings.NewReplacer("TASK", "task-one", "GRAPH", graphID, "SESSION", string(session)).Replace(`
		/api/repository /api/status /api/attention /api/agents /api/events /api/bus /api/bus/messages /api/workspace-tasks
		/api/tasks /api/tasks/TASK /api/tasks/TASK/diff /api/tasks/TASK/report
		/api/graphs /api/graphs/GRAPH /api/graphs/GRAPH/diff /api/graphs/GRAPH/plan /api/graphs/GRAPH/timeline
		/api/sessions /api/sessions/SESSION /api/sessions/SESSION/output`))
}

// busy returns a repository with a task and a graph in review, and mail, and one of its sessions.
func busy(t *testing.T) (*apptest.Repo, schemas.SessionID) {
	r := apptest.New(t)
	reviewable(r, "task-one")
	integrated(r)
	r.AddFake("other")
	r.Do("bus", "send", "--from", "fake", "--to", "other", "--type", "NOTE", "--subject", "Hello", "--body", "There.")
	atRest(r)
	return r, apptest.Get[api.SessionListResult](r, "session", "list").Sessions[0].ID
}

func TestRoutesAnswerAsTheCommandsDo(t *testing.T) {
	t.Parallel()
	r, session := busy(t)
	s := serve(r, "inspector")
	for path, command := range map[string]string{
		"/api/tasks":                                    "task list",
		"/api/tasks?status=reviewing&limit=1":           "task list --status reviewing --limit 1",
		"/api/tasks?search=nothing":                     "task list --search nothing",
		"/api/tasks/task-one":                           "task inspect task-one",
		"/api/tasks/task-one?events=0":                  "task status task-one",
		"/api/tasks/task-one/diff":                      "task diff task-one",
		"/api/tasks/task-one/report":                    "report task-one",
		"/api/graphs":                                   "graph list",
		"/api/graphs/task-graph":                        "graph inspect task-graph",
		"/api/graphs/task-graph?events=0":               "graph status task-graph",
		"/api/graphs/task-graph/plan":                   "graph plan task-graph",
		"/api/graphs/task-graph/diff?subtaskId=b":       "graph diff task-graph b",
		"/api/graphs/task-graph/diff?path=a.txt":        "graph diff task-graph --path a.txt",
		"/api/agents":                                   "agent settings",
		"/api/sessions":                                 "session list",
		"/api/sessions/" + string(session):              "session status " + string(session),
		"/api/bus/messages?agent=other":                 "bus list other",
		"/api/workspace-tasks":                          "workspace list",
		"/api/events?after=2&limit=3":                   "journal tail --after 2 --limit 3",
		"/api/events?taskId=task-one&type=task_created": "journal tail --task task-one --type task_created",
	} {
		if diff := cmp.Diff(apptest.Get[map[string]any](r, strings.Fields(command)...), get[map[string]any](s, path)); diff != "" {
			t.Errorf("%s differs from %q:\n%s", path, command, diff)
		}
	}
	apptest.Contains(t, "the diff", get[api.DiffResult](s, "/api/tasks/task-one/diff").Patch, "+hello 1")
	apptest.Same(t, "what needs me", len(get[api.StatusResult](s, "/api/status").Attention), 2)

	for mode, server := range map[string]site{"inspector": s, "workspace": serve(r, "web")} {
		var got struct {
			api.RepositoryResult
			Mode string `json:"mode"`
		}
		r.Must(schemas.Unmarshal([]byte(server.Send(http.MethodGet, "/api/repository", "").Body), &got))
		if found := got.Repository; got.Mode != mode || found.Root != r.Root || string(found.Head) != r.Git("rev-parse", "HEAD") || found.LastSequence != head(r) {
			t.Errorf("the %s says %+v", mode, got)
		}
	}
}

func TestNoGetStartsOrChangesAnything(t *testing.T) {
	t.Parallel()
	r, session := busy(t)
	create(r, "task-ready", "RUN: report")
	r.Do("graph", "create", "--input", r.File(apptest.Graph("task-unstarted", apptest.Writes("a"))))
	facts := func() string {
		return fmt.Sprint(head(r), r.Launches(), r.Git("for-each-ref"), r.Git("worktree", "list"), r.Git("status", "--porcelain"), r.Read(".agent-bus/config.json"))
	}
	before := facts()
	for _, mode := range []string{"inspector", "web"} {
		s := serve(r, mode)
		r.Do("daemon", "stop")
		for _, path := range append(routes(session), "/", "/api/tasks/task-ready", "/api/graphs/task-unstarted", "/api/graphs/task-unstarted/plan") {
			if reply := s.Send(http.MethodGet, path, ""); reply.Status != http.StatusOK {
				t.Errorf("%s: %d %s", path, reply.Status, reply.Body)
			}
		}
		s.Send(http.MethodGet, "/api/action?action=task.dispatch&taskId=task-ready", "")
		s.attach(session, "").ends()
		s.listen("?after=0").through(1)
	}
	apptest.Same(t, "the repository", facts(), before)
}

func TestReadingANewRepositoryWritesNoEventAndNoSetting(t *testing.T) {
	t.Parallel()
	r := apptest.Empty(t, "new")
	r.Git("init", "--quiet")
	s := serve(r, "inspector")
	if r.Daemon().Running {
		t.Error("a daemon runs before any request")
	}
	for _, path := range routes("session_a") {
		if strings.Contains(path, "/task-") || strings.Contains(path, "/session_") {
			continue
		}
		if reply := s.Send(http.MethodGet, path, ""); reply.Status != http.StatusOK {
			t.Errorf("%s: %d %s", path, reply.Status, reply.Body)
		}
	}
	if head(r) != 0 || r.Exists(".agent-bus") {
		t.Errorf("reading left %d events, or .agent-bus", head(r))
	}
}

func TestAtGivesThePast(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	s := serve(r, "inspector")
	reviewable(r, "task-one")
	integrated(r)
	atRest(r)
	then := head(r)
	at := fmt.Sprint("?at=", then)
	paths := []string{"/api/tasks", "/api/tasks/task-one", "/api/tasks/task-one/diff", "/api/graphs", "/api/graphs/task-graph/diff", "/api/sessions", "/api/events", "/api/workspace-tasks"}
	seen := map[string]map[string]any{}
	for _, path := range paths {
		seen[path] = get[map[string]any](s, path)
	}

	r.Do("task", "review", "task-one", "--decision", "CHANGES_REQUESTED", "--feedback", "Again.")
	r.Do("task", "dispatch", "task-one")
	r.Do("task", "wait", "task-one")
	r.Do("graph", "review", graphID, "--decision", "REVIEW_APPROVED")
	create(r, "task-later", "Nothing.")
	for _, path := range paths {
		if diff := cmp.Diff(seen[path], get[map[string]any](s, path+at)); diff != "" {
			t.Errorf("%s is not as it was:\n%s", path+at, diff)
		}
	}
	apptest.Same(t, "the graph then", get[api.GraphStatusResult](s, "/api/graphs/task-graph"+at).Graph.State, schemas.GraphReviewing)
	apptest.Same(t, "the graph now", get[api.GraphStatusResult](s, "/api/graphs/task-graph").Graph.State, schemas.GraphApproved)
	apptest.Same(t, "the tasks at first", get[api.TaskListResult](s, "/api/tasks?at=0").Total, 0)
	s.refused("a later task", s.Send(http.MethodGet, "/api/tasks/task-later"+at, ""), http.StatusNotFound, schemas.CodeTaskNotFound)
	session := get[api.SessionListResult](s, "/api/sessions"+at).Sessions[0].ID
	for _, path := range routes(session) {
		if reply := s.Send(http.MethodGet, path+at, ""); reply.Status != http.StatusOK {
			t.Errorf("%s has no past: %d %s", path, reply.Status, reply.Body)
		}
	}
}

func TestBadParametersAreExplained(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", "Nothing.")
	s := serve(r, "inspector")
	for path, says := range map[string]string{
		"/api/tasks?at=soon": "soon", "/api/tasks?at=-1": "-1", "/api/tasks?at=999": "999", "/api/tasks?at=null": "null", "/api/tasks?limit=0": "limit",
		"/api/tasks?colour=red": "colour", "/api/tasks?status=asleep": "asleep", "/api/tasks?limit=1&limit=2": "limit", "/api/tasks?search=%zz": "%zz",
		"/api/tasks?root=/": "root", "/api/events?follow=true": "follow", "/api/events?type=NONE": "NONE", "/api/tasks/task-one?events=some": "some",
		"/api/events/stream?after=last": "last", "/api/events/stream?after=999": "999", "/api/events/stream?at=1": "at",
		"/api/sessions/session_a/terminal?columns=wide": "wide",
	} {
		refusal := s.refused(path, s.Send(http.MethodGet, path, ""), http.StatusBadRequest, schemas.CodeInvalidArgument)
		apptest.Contains(t, path, refusal.Message, says)
	}
	for path, code := range map[string]schemas.Code{
		"/api/tasks/task-none": schemas.CodeTaskNotFound, "/api/graphs/task-none": schemas.CodeTaskNotFound,
		"/api/sessions/session_none": schemas.CodeSessionNotFound, "/api/sessions/session_none/terminal": schemas.CodeSessionNotFound,
		"/api/sessions/task-one/terminal": schemas.CodeSessionNotFound, "/api/workspace-tasks/workspace-none": schemas.CodeWorkspaceNotFound,
	} {
		s.refused(path, s.Send(http.MethodGet, path, ""), http.StatusNotFound, code)
	}
	for _, path := range []string{"/api/tasks/task-one?events=1", "/api/tasks?at=&limit=&search=", "/api/tasks?search=%ff"} {
		apptest.Same(t, path, s.Send(http.MethodGet, path, "").Status, http.StatusOK)
	}
}
