//go:build unix

package tasks_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/wire"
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

func TestTheDirectSocketTakesOnlyInstantQueriesAndIsNeverNeeded(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", works)
	path := wire.Endpoint{Socket: socketOf(r)}.DirectSocket()
	appendsNothing(r, func() {
		socket, err := net.Dial("unix", path)
		r.Must(err)
		defer socket.Close()
		var requests string
		for _, operation := range []string{"task.status", "task.status", "task.stop", "task.status"} {
			requests += fmt.Sprintf(`{"operation":%q,"root":%q,"input":{"taskId":"task-one"}}`+"\n", operation, r.Root)
		}
		_, err = io.WriteString(socket, requests)
		r.Must(err)
		answers, _ := io.ReadAll(socket)
		apptest.Same(t, "answers before it hung up", strings.Count(string(answers), `"status":"CREATED"`), 2)
	})
	pid := daemonPID(r)
	r.Must(os.Remove(path))
	ask(r, "task", "status", "task-one").has("task.status=CREATED")
	apptest.Same(t, "the daemon", daemonPID(r), pid)
}
