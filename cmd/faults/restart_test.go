//go:build unix

package faults_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestRestartWithOneLiveAndOneDeadAgent(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"agent", "host"} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			r := apptest.New(t)
			dead, live := r.Gate("work"), r.Gate("live")
			r.Do("graph", "create", "--input", graphFile(r, schemas.BaseGraph, apptest.Sub("dead", leavesWork), apptest.Sub("live", "gate live; echo > live; report; exit")))
			wave := apptest.Get[api.GraphRunResult](r, "graph", "run", "task-graph", "--session-wait-ms", "0")
			dead.Reached()
			live.Reached()
			session := sessionOf(r, wave.Outcomes[0].SessionID)

			r.KillDaemon()
			r.Kill(*map[string]*int{"agent": session.PID, "host": session.HostPID}[victim])
			r.Await(func(e schemas.Event) bool { return e.Type == schemas.TypeOf(schemas.SessionEnded{}) })

			facts := graphOf(r).Recovery
			if facts[0].Classification != api.ClassInterrupted || !facts[0].Recoverable || facts[1].Classification != api.ClassRunning || !facts[1].SessionHealthy {
				t.Errorf("recovery: %+v", facts)
			}
			requireEqual(r, "launches before recovery", len(r.Launches()), 2)
			requireEnded(r, session)
			dead.Open()
			live.Open()
			graph := finishGraph(r, "task-graph")
			requireLeftWork(r, string(graph.Integration.AggregateCommit))
			requireEqual(r, "later launches", r.Launches()[2:], []string{"task-graph dead 2"})
			requireSound(r)
		})
	}
}

func TestCleanupAfterKillSavesUncommittedWork(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	session, gate := startSubtask(r)
	r.KillDaemon()
	requireEqual(r, "cleanup beside the live agent", apptest.Get[api.GraphRecoveryResult](r, "graph", "cleanup", "task-graph").Outcomes[0].Action, api.ActionSkippedRunning)

	r.KillDaemon()
	r.Kill(*session.HostPID)
	requireLeftWork(r, apptest.Get[api.GraphRecoveryResult](r, "graph", "cleanup", "task-graph").Outcomes[0].SavedRef)

	gate.Open()
	requireEqual(r, "the worktree exists", r.Exists(session.Cwd), false)
	requireSound(r)
}

func TestReportWhileTheDaemonIsDown(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	session, gate := startTask(r)
	r.KillDaemon()
	gate.Open()
	awaitExit(r, *session.PID)
	requireLeftWork(r, string(awaitReview(r).ImplementationCommit))
	requireSound(r)
}

func awaitExit(r *apptest.Repo, pid int) {
	r.T.Helper()
	if !apptest.Eventually(func() bool { return !apptest.Alive(pid) }) {
		r.T.Fatalf("process %d does not end", pid)
	}
}
