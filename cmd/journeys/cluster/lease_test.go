//go:build unix

package cluster_test

import (
	"strings"
	"syscall"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func newTask(id string, flags ...string) []string {
	return append([]string{"task", "create", id, "--id", id, "--implementer", "fake"}, flags...)
}

// tasksMade lists the tasks of a journal that verifies, oldest first.
func tasksMade(r *apptest.Repo) string {
	r.T.Helper()
	r.Do("journal", "verify")
	var ids []string
	for _, e := range r.Events("--type", "TASK_CREATED") {
		ids = append(ids, string(e.TaskID))
	}
	return strings.Join(ids, " ")
}

// wantHeldBy requires that r may not write, and is told who does.
func wantHeldBy(r, holder *apptest.Repo) {
	r.T.Helper()
	refusal := r.Fails(schemas.CodeLeaseHeld, newTask("task-refused")...)
	apptest.Contains(r.T, "the refusal", refusal.Message+refusal.Hint, holder.Root, "daemon stop")
}

func TestOneCoordinatorWritesAtATime(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	first, second := coordinator(t, c), apptest.Empty(t, "second")
	second.Git("clone", "--quiet", first.Root, ".")
	point(second, c)
	first.Do(newTask("task-aa")...)
	wantHeldBy(second, first)

	first.Do("daemon", "stop")
	apptest.Same(t, "the history in a fresh clone", tasksMade(second), "task-aa")
	second.AddFake("fake")
	second.Do(newTask("task-bb")...)
	apptest.Same(t, "leases taken after a stop", len(apptest.Recorded[schemas.LeaseTaken](second)), 0)
	wantHeldBy(first, second)

	second.KillDaemon()
	second.Do(newTask("task-cc")...)
	second.KillDaemon()
	first.Do(newTask("task-dd")...)

	frozen := *first.Daemon().PID
	first.Must(syscall.Kill(frozen, syscall.SIGSTOP))
	t.Cleanup(func() { _ = syscall.Kill(frozen, syscall.SIGCONT) })
	second.Do(newTask("task-ee")...)
	first.Must(syscall.Kill(frozen, syscall.SIGCONT))
	if answer, _ := apptest.Decode[struct{}](first, first.Run(newTask("task-deposed", "--json")...)); answer.OK {
		t.Error("the deposed daemon took a command")
	}
	apptest.Same(t, "the deposed daemon ends", apptest.Eventually(func() bool { return !apptest.Alive(frozen) }), true)
	wantHeldBy(first, second)

	apptest.Same(t, "the tasks", tasksMade(second), "task-aa task-bb task-cc task-dd task-ee")
	taken := apptest.Recorded[schemas.LeaseTaken](second)
	apptest.Same(t, "leases taken", len(taken), 3)
	for i, from := range []*apptest.Repo{second, second, first} {
		apptest.Contains(t, "who was deposed", taken[i].From, from.Root)
	}
}
