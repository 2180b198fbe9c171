//go:build unix

package faults_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// In the user's checkout, a crash must not confuse whose changes are whose.
func TestCrashInTheCheckout(t *testing.T) {
	playAll(t, []scenario{
		{"open", crashOpen, around(schemas.SessionRequested{}, schemas.SessionStarted{})},
		{"stop-task", crashStopTask, around(schemas.WorkStopped{}, schemas.SessionEnded{})},
		{"configure", crashConfigure("sessions.keep", "3"), both(schemas.ConfigChanged{})},
		{"configure-user", crashConfigure("agent.other.command", "sh"), both(schemas.UserConfigChanged{})},
		{"configure-beside-agent", crashConfigureBesideAgent, both(schemas.ConfigChanged{})},
	})
}

func crashOpen(r *apptest.Repo, p point) {
	addListener(r)
	var opened apptest.Result
	p.during(r, func() { opened = r.Run("session", "open", "--agent", "listener", "--json") })
	// The call may fail, but must not pass off a session that never ran as open.
	if envelope, result := apptest.Decode[api.SessionOpenResult](r, opened); envelope.OK && !result.Session.State.Live() {
		r.T.Errorf("the answer: %s", opened.Stdout)
	}
	r.Do("session", "open", "--agent", "listener")
	requireEqual(r, "agents started", countOf[schemas.SessionStarted](history(r)), 1)
}

func crashStopTask(r *apptest.Repo, p point) {
	session, gate := startTask(r)
	p.during(r, func() { r.Do("task", "stop", "task-one") })
	requireEnded(r, session)
	gate.Open()
	r.Do("task", "resume", "task-one")
	r.Do("task", "dispatch", "task-one")
	requireLeftWork(r, string(awaitReview(r).ImplementationCommit))
}

func crashConfigure(key, value string) func(*apptest.Repo, point) {
	return func(r *apptest.Repo, p point) {
		recorded := len(r.Events("--type", p.eventType))
		p.during(r, func() { r.Do("config", "set", key, value) })
		requireEqual(r, key, strings.Trim(string(apptest.Get[api.ConfigValueResult](r, "config", "get", key).Value), `"`), value)
		requireEqual(r, "events that record the change", len(r.Events("--type", p.eventType))-recorded, 1)
	}
}

// The user's own change must not be taken for one by the agent in the checkout.
func crashConfigureBesideAgent(r *apptest.Repo, p point) {
	openListener(r)
	crashConfigure("sessions.keep", "3")(r, p)
}
