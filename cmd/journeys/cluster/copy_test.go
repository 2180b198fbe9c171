//go:build unix

package cluster_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestACopyDoesNotWriteToTheOriginalsJournal(t *testing.T) {
	t.Parallel()
	r := coordinator(t, startCluster(t))
	r.Do("task", "create", "Work", "--implementer", "fake")
	before := len(r.Events())
	r.Do("daemon", "stop")
	apptest.Same(t, "cp", r.Launch(r.Command("cp", "-a", r.Root, r.Root+"-copy")).Wait(), apptest.Result{})
	copied := r.In(r.Root + "-copy")

	copied.Fails(schemas.CodeLeaseHeld, "task", "stop")
	copied.Do("journal", "move", "local", "--from-copy")
	copied.Do("task", "stop")
	apptest.Same(t, "the original's events", len(r.Events()), before)
}
