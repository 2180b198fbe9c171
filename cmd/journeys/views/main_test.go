//go:build unix

// Package views_test uses the queries and the line comments that the web pages rest on.
package views_test

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	graph = "task-graph"
	task  = "task-one"
)

func TestMain(m *testing.M) { apptest.Main(m) }

func begin(t *testing.T) *apptest.Repo {
	t.Helper()
	t.Parallel()
	return apptest.New(t)
}

// numbered gives a text whose lines are "WORD 1" to "WORD n".
func numbered(word string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintln(&text, word, i+1)
	}
	return text.String()
}

// once is a script that does its work in round 1, and nothing in later ones.
func once(work string) string {
	return fmt.Sprintf("if [ $ROUND = 1 ]; then %s; report; else coordinate-agents done --no-changes --summary same; fi; exit", work)
}

// edit changes a file with sed, which has no portable way to do so in place.
func edit(file, script string) string {
	return fmt.Sprintf("sed '%s' %s > edited && mv edited %[2]s", script, file)
}

func implement(r *apptest.Repo, work string, flags ...string) {
	r.T.Helper()
	r.Do(append([]string{"task", "create", "Work", "--id", task, "--implementer", "fake", "--spec", "RUN: " + once(work)}, flags...)...)
	dispatch(r)
}

func dispatch(r *apptest.Repo) {
	r.T.Helper()
	r.Do("task", "dispatch", task, "--session-wait-ms", "90000")
}

func integrate(r *apptest.Repo, mode schemas.BaseMode, subtasks ...schemas.SubtaskSpec) {
	r.T.Helper()
	spec := apptest.Graph(graph, subtasks...)
	spec.BaseMode = mode
	r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(spec))
}

func sequence(r *apptest.Repo) string {
	r.T.Helper()
	return fmt.Sprint(apptest.Get[api.RepositoryResult](r, "repository").Repository.Sequence)
}

func same(r *apptest.Repo, what string, got any, want string) {
	r.T.Helper()
	apptest.Same(r.T, what, fmt.Sprint(got), want)
}
