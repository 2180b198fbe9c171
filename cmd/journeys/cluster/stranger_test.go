//go:build unix

package cluster_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestAnotherCheckoutHarmsNothingUnasked(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	r := coordinator(t, c)
	gate := r.Gate("work")
	r.Do("task", "create", "Work", "--id", "task-one", "--implementer", "fake", "--worktree", "--spec", "RUN: gate work; echo done > a.txt; report; exit")
	r.Do("task", "dispatch", "task-one", "--session-wait-ms", "0")
	gate.Reached()
	r.Do("daemon", "stop")

	unrelated := apptest.Empty(t, "unrelated")
	unrelated.Git("init", "--quiet")
	unrelated.Commit("other.txt", "another project\n")
	point(unrelated, c)
	apptest.Contains(t, "the hint", unrelated.Fails(schemas.CodeJournalNotEmpty, "status").Hint, "journal.name")
	unrelated.Do("config", "set", "journal.name", "its-own")
	apptest.Same(t, "its tasks under a name of its own", apptest.Get[api.TaskListResult](unrelated, "task", "list").Total, 0)
	apptest.Contains(t, "its settings", unrelated.Run("config", "list").Stdout, "its-own")
	unrelated.Do("config", "unset", "journal.url")

	clone := apptest.Empty(t, "clone")
	clone.Git("clone", "--quiet", r.Root, ".")
	point(clone, c)
	apptest.Contains(t, "the hint", clone.Fails(schemas.CodeLeaseHeld, "status").Hint, "--take-over")
	status := func(r *apptest.Repo) schemas.TaskStatus {
		return apptest.Get[api.TaskResult](r, "task", "status", "task-one").Task.Status
	}
	apptest.Same(t, "the task, where it runs", status(r), schemas.TaskStatusWaiting)

	r.Do("daemon", "stop")
	clone.Do("journal", "move", "cluster", "--take-over")
	apptest.Same(t, "the task, once taken over", status(clone), schemas.TaskStatusError)
	clone.Do("daemon", "stop")
	// The journal no longer knows the agent, so it has to end by itself.
	r.Do("status")
	gate.Open()
	if !apptest.Eventually(func() bool { return len(r.Processes()) <= 1 }) {
		t.Error("the agent did not end")
	}
}

func TestWorkOnAWorkerIsNeitherMovedNorTakenAway(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	r, one := coordinator(t, c), newWorker(t, c, "one", 1)
	gate := one.Gate("work")
	join(r, one)
	r.Do("graph", "create", "--input", r.File(apptest.Graph(graph, apptest.Sub("a", "gate work; echo a > a.txt; report; exit"))))
	r.Do("graph", "dispatch", graph, "a", "--session-wait-ms", "0")
	gate.Reached()
	apptest.Contains(t, "the graph", r.Run("graph", "status", graph).Stdout, "fake@one")
	r.Fails(schemas.CodeTaskAlreadyRunning, "journal", "move", "local")
	r.Do("daemon", "stop")

	clone := apptest.Empty(t, "clone")
	clone.Git("clone", "--quiet", r.Root, ".")
	point(clone, c)
	gate.Open()
	clone.Fails(schemas.CodeLeaseHeld, "status")
	r.Do("graph", "wait", graph)
	apptest.Same(t, "the subtask", r.SubtaskOf(graph, "a").State, schemas.SubtaskSucceeded)
}
