//go:build unix

package cluster_test

import (
	"strings"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestAnAgentWorksThroughAnOutageAndItsReportCounts(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]int{"all servers": 3, "two of three": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t)
			r := coordinator(t, c)
			work, reported := r.Gate("work"), r.Gate("reported")
			r.Do(newTask("task-one", "--worktree", "--spec", "RUN: gate work; echo done > work.txt; ask report done --commit-all --summary done; gate reported")...)
			r.Do("task", "dispatch", "task-one", "--session-wait-ms", "0")
			work.Reached()
			// A leader that is left alone takes a write which it cannot settle, and the daemon must then make way for a new one.
			leader, err := c.Leader(journalName)
			r.Must(err)
			down := []int{(leader + 1) % 3, (leader + 2) % 3, leader}[:lost]
			for _, i := range down {
				c.Kill(i)
			}
			for range 2 {
				began := time.Now()
				refusal := r.Fails(schemas.CodeClusterUnreachable, newTask("task-refused")...)
				apptest.Contains(t, "the refusal", refusal.Message, c.Addresses[0])
				t.Logf("after %s: %s", time.Since(began), refusal.Message)
			}
			work.Open()
			reported.Reached()
			apptest.Contains(t, "the answer to the report", r.Answer("report").Hint, "your report is kept")
			apptest.Contains(t, "the warnings", strings.Join(r.Daemon().Warnings, "\n"), "does not answer")
			apptest.Same(t, "the last known status", apptest.Get[api.TaskResult](r, "task", "status", "task-one").Task.Status, schemas.TaskStatusWaiting)

			// No command helps it along: only a reader watches.
			for _, i := range down {
				r.Must(c.Revive(i))
			}
			elsewhere := apptest.Empty(t, "elsewhere")
			if !apptest.Eventually(func() bool {
				return strings.Contains(elsewhere.Run(asReader(c, "journal", "tail", "--json")...).Stdout, schemas.TypeOf(schemas.ImplementationDone{}))
			}) {
				t.Fatal("the held report never counted")
			}
			task := apptest.Get[api.TaskResult](r, "task", "wait", "task-one").Task
			apptest.Same(t, "the work", r.Git("show", string(task.ImplementationCommit)+":work.txt"), "done")
			r.Do(newTask("task-after")...)
			// A command that was refused with its write on the way may have been recorded, but never twice.
			apptest.Same(t, "the tasks", strings.Replace(tasksMade(r), " task-refused", "", 1), "task-one task-after")
			apptest.Same(t, "the launches", len(r.Launches()), 1)

			r.Shutdown()
			r.Must(c.AwaitCurrent(journalName))
			for _, i := range down {
				c.Kill(i)
			}
			began := time.Now()
			r.Fails(schemas.CodeClusterUnreachable, "status")
			t.Logf("with no daemon, after %s", time.Since(began))
			r.Do("journal", "move", "local", "--from-copy")
			apptest.Contains(t, "the tasks, from the copy", tasksMade(r), "task-after")
		})
	}
}

func asReader(c *clustertest.Cluster, args ...string) []string {
	return append(args, flags(c.As(clustertest.Reader, journalName))...)
}
