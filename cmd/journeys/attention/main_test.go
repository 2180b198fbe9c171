//go:build unix

// Package attention_test follows what needs a person: how it is shown, told and bounded.
package attention_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// begin dispatches a task, in a worktree of its own, whose agent runs script.
func begin(r *apptest.Repo, id, script string, flags ...string) schemas.SessionID {
	r.T.Helper()
	r.Do(append([]string{"task", "create", id, "--id", id, "--implementer", "fake", "--worktree", "--spec", "RUN: " + script}, flags...)...)
	return apptest.Get[api.TaskDispatchResult](r, "task", "dispatch", id, "--session-wait-ms", "0").Session.ID
}

func awaitState(r *apptest.Repo, id schemas.SessionID, is func(schemas.SessionStateChanged) bool) {
	r.T.Helper()
	r.Await(func(e schemas.Event) bool {
		changed, ok := e.Data.(schemas.SessionStateChanged)
		return ok && e.SessionID == id && is(changed)
	})
}

func asks(s schemas.SessionStateChanged) bool  { return s.NeedsInput }
func rests(s schemas.SessionStateChanged) bool { return s.TurnEnded }

var wantAll = apptest.WantAll
