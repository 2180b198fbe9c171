//go:build web && unix

package webtest

import (
	"fmt"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const (
	graphID    = "task-graph"
	graphRoute = "#/graphs/" + graphID
)

func node(id string, state schemas.SubtaskState) string {
	return fmt.Sprintf(".node[data-subtask=%s][data-state=%s]", id, state)
}

// integrated runs a graph as far as its review.
func integrated(r *apptest.Repo, subtasks ...schemas.SubtaskSpec) {
	r.T.Helper()
	r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(apptest.Graph(graphID, subtasks...)))
}

func create(r *apptest.Repo, id, title, spec string) {
	r.T.Helper()
	r.Do("task", "create", "--title="+title, "--id", id, "--implementer", "fake", "--worktree", "--spec="+spec)
}

func openShell(r *apptest.Repo) schemas.SessionID {
	r.T.Helper()
	r.AddShell("shell")
	return apptest.Get[api.SessionOpenResult](r, "session", "open", "shell").Session.ID
}

// everyRoute lists each page there is of a graph with the subtask a, a task, a session and a pair.
func everyRoute(task string, session schemas.SessionID, pair schemas.WorkspaceID) (routes []string) {
	for page, tabs := range map[string][]string{
		"#/": nil, "#/graphs": nil, "#/tasks": nil, "#/pairs": nil, "#/sessions": nil, "#/agents": nil, "#/bus": nil, "#/journal": nil,
		graphRoute:                      {"/timeline", "/changes", "/terminals", "/report", "/events", "?subtask=a"},
		graphRoute + "/subtasks/a":      {"/changes", "/terminal"},
		"#/tasks/" + task:               {"/changes", "/terminal", "/report", "/events"},
		"#/sessions/" + string(session): {"/log", "/events"},
		"#/pairs/" + string(pair):       nil,
	} {
		for _, tab := range append(tabs, "") {
			routes = append(routes, page+tab)
		}
	}
	return routes
}
