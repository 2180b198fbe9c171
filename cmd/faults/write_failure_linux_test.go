package faults_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// limitFiles has the daemon's next append fail part of the way through, in the
// store, while the disk has room. The next daemon has no such limit.
func limitFiles(r *apptest.Repo) {
	daemon := r.Daemon()
	limit := len(r.Read(storeFile(r, daemon.JournalDir, "1.blk"))) + 100
	if output, err := exec.Command("prlimit", "--pid", fmt.Sprint(*daemon.PID), fmt.Sprint("--fsize=", limit)).CombinedOutput(); err != nil {
		r.T.Fatalf("prlimit: %v: %s", err, output)
	}
}

func TestWriteFailsInsideTheStore(t *testing.T) {
	t.Parallel()
	r := withHistory(t)
	acknowledged, pid := history(r), *r.Daemon().PID
	limitFiles(r)
	if message := r.Fails(schemas.CodeEventWriteFailed, newTask("refused")...).Message; !strings.Contains(message, "file too large") {
		t.Errorf("the error does not name the cause: %s", message)
	}
	awaitExit(r, pid)
	r.Do(newTask("accepted")...)
	requireKept(r, acknowledged)
	requireEqual(r, "events", len(requireSound(r)), len(acknowledged)+1)
}

func TestReportWhoseWriteFailsInsideTheStore(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	session, gate := startTask(r)
	acknowledged, pid := history(r), *r.Daemon().PID
	limitFiles(r)
	gate.Open()
	awaitExit(r, *session.PID)
	awaitExit(r, pid)
	requireLeftWork(r, string(awaitReview(r).ImplementationCommit))
	requireKept(r, acknowledged)
	requireSound(r)
}
