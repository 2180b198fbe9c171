//go:build unix

// Package bus_test uses the Agent Bus as scripts and other programs do.
package bus_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// withDesk returns a repository that also has "desk", an agent that works from the bus.
func withDesk(t *testing.T) *apptest.Repo {
	r := apptest.New(t)
	r.Do("agent", "add", "desk", "--bus-only")
	return r
}

func mail(kind, body string, flags ...string) []string {
	return append([]string{"bus", "send", "--from", "desk", "--to", "codex", "--type", kind, "--subject", "About it", "--body", body}, flags...)
}

func send(r *apptest.Repo, kind, body string, flags ...string) api.BusSendResult {
	r.T.Helper()
	return apptest.Get[api.BusSendResult](r, mail(kind, body, flags...)...)
}

func claim(r *apptest.Repo, agent string, flags ...string) api.Message {
	r.T.Helper()
	return apptest.Get[api.MessageResult](r, append([]string{"bus", "wait", "--agent", agent}, flags...)...).Message
}

func wantEmpty(r *apptest.Repo, agent string) {
	r.T.Helper()
	if result := r.Run("bus", "wait", agent, "--timeout-minutes", "0"); result.Code != 2 || result.Stdout != "TIMEOUT\n" {
		r.T.Fatalf("the inbox of %s is not empty: %+v", agent, result)
	}
}

func busStatus(r *apptest.Repo) api.BusStatusResult {
	r.T.Helper()
	return apptest.Get[api.BusStatusResult](r, "bus", "status")
}

func task(r *apptest.Repo, id string) api.Task {
	r.T.Helper()
	return apptest.Get[api.TaskResult](r, "task", "status", id).Task
}

var wantAll = apptest.WantAll
