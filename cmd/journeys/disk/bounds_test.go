//go:build unix

package disk_test

import (
	"strings"
	"testing"
	"time"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/cmd/internal/wire"
	"coordinate-agents/schemas/api"
)

func TestTheOldestLogsGoWhenTheyOutgrowTheirRoom(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.AddShell("shell")
	r.Do("agent", "add", "other", "--command", "shell-agent")
	r.Do("config", "set", "logs.megabytes", "1") // room for four small logs
	live := string(apptest.Get[api.SessionOpenResult](r, "session", "open", "other").Session.ID)
	var folders []string
	for i := range 5 {
		id := openShell(r)
		r.Do("session", "close", id, "--no-graceful")
		folders = append(folders, inState("sessions", id))
		if i < 4 {
			age(r, folders[i], time.Duration(10-i)*time.Minute)
		}
	}
	apptest.Same(t, "the two oldest go", apptest.Eventually(func() bool { return !r.Exists(folders[0]) && !r.Exists(folders[1]) }), true)
	for _, folder := range append(folders[2:], inState("sessions", live)) {
		apptest.Same(t, folder+" is there", r.Exists(folder), true)
	}
}

func TestARunningDaemonKeepsItsLogShort(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("status")
	log := r.Write(inState("daemon.log"), strings.Repeat("x", wire.LogBytesMax)+"last\n")
	apptest.Same(t, "the log is emptied", apptest.Eventually(func() bool { return r.Exists(log+".1") && r.Read(log) == "" }), true)
	apptest.Same(t, "its end is kept", strings.HasSuffix(r.Read(log+".1"), "last\n"), true)
}
