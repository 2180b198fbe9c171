//go:build unix

package tasks_test

import (
	"os"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
)

func TestStatusAndStopFindADaemonWithoutItsSocket(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	pid := daemonPID(r)
	r.Must(os.Remove(socketOf(r)))
	apptest.Same(t, "the daemon", daemonPID(r), pid)
	r.Must(os.Remove(socketOf(r)))
	r.Do("daemon", "stop")
	awaitExit(t, pid)
}
