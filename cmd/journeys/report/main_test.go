//go:build unix

// Package report_test reads the reports of work that was really done.
package report_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

var wantAll = apptest.WantAll

// report returns a report, having required that nothing of this machine is in it.
func report(r *apptest.Repo, args ...string) string {
	r.T.Helper()
	text := apptest.Get[api.AccountResult](r, append([]string{"report"}, args...)...).Markdown
	wantNone(r.T, text, r.Root, r.Home, r.Scratch, r.Bin, "session_", ".agent-bus", ".worktrees", "__planner__", "__integration__", "%!")
	return text
}

func wantNone(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

// section is the text under a heading.
func section(text, heading string) string {
	_, text, _ = strings.Cut(text, "\n## "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

func create(r *apptest.Repo, id, spec string) {
	r.T.Helper()
	r.Do("task", "create", "Small change", "--id", id, "--implementer", "fake", "--worktree", "--spec", spec)
}

// work has the task's agent take a round, however that ends.
func work(r *apptest.Repo, id string) {
	r.Run("task", "dispatch", id, "--session-wait-ms", "0")
	r.Run("task", "wait", id)
}

// addAgent registers an agent that runs script for each assignment, with $ROUND set.
func addAgent(r *apptest.Repo, name, script string) {
	r.T.Helper()
	path := r.Write(r.Scratch+"/"+name, `#!/bin/sh
[ "$1" = --version ] && echo 1.0 && exit
while :; do
ROUND=$(sed -n 's/^Round: //p' "$COORDINATE_AGENTS_BRIEF")
`+script+"\nread -r _ || exit 0\ndone\n")
	r.Do("agent", "add", name, "--command", path, "--args", `["{prompt}"]`)
}

// noBad is a check that fails, and says where it ran, while a .txt file holds BAD.
func noBad(r *apptest.Repo) {
	r.T.Helper()
	addCheck(r, "test", "sh", "-c", `echo "in $PWD/src, for $HOME/notes"; ! git grep BAD -- '*.txt'`)
}

func addCheck(r *apptest.Repo, name string, command ...string) {
	r.T.Helper()
	if result := r.Run(append([]string{"check", "add", name, "--"}, command...)...); result.Code != 0 {
		r.T.Fatalf("%+v", result)
	}
}
