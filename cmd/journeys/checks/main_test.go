//go:build unix

// Package checks_test runs a project's checks and set-up command on agents' work.
package checks_test

import (
	"strconv"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestMain(m *testing.M) { apptest.Main(m) }

const (
	taskID  = "task-one"
	graphID = "task-graph"
	// badAtFirst fails apptest.NoBad in round 1 only.
	badAtFirst = "echo good > a.txt; [ $ROUND = 1 ] && echo BAD > a.txt; report"
)

var (
	dispatch = []string{"task", "dispatch", taskID, "--session-wait-ms", "60000"}
	approve  = []string{"task", "review", taskID, "--decision", "REVIEW_APPROVED"}
)

func createTask(r *apptest.Repo, script string, flags ...string) {
	r.T.Helper()
	r.Do(append([]string{"task", "create", "Work", "--id", taskID, "--implementer", "fake", "--spec", "RUN: " + script}, flags...)...)
}

func createGraph(r *apptest.Repo, subtasks ...schemas.SubtaskSpec) {
	r.T.Helper()
	r.Do("graph", "create", "--input", r.File(apptest.Graph(graphID, subtasks...)))
}

func task(r *apptest.Repo) api.Task {
	r.T.Helper()
	return apptest.Get[api.TaskResult](r, "task", "status", taskID).Task
}

// checksOf returns the checks of the latest report.
func checksOf(r *apptest.Repo, work schemas.Work) schemas.CheckRun {
	r.T.Helper()
	if len(work.Evidence) == 0 || work.Evidence[len(work.Evidence)-1].Checks == nil {
		r.T.Fatalf("no checks in the evidence of %+v", work)
	}
	return *work.Evidence[len(work.Evidence)-1].Checks
}

// notesChild is a script that starts a child which never ends, and notes its ID.
const notesChild = "nohup sleep 1000 > /dev/null 2>&1 & echo $! > $SCRATCH/child; "

func wantChildGone(r *apptest.Repo) {
	r.T.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(r.Read(r.Scratch + "/child")))
	r.Must(err)
	apptest.Same(r.T, "the child has ended", apptest.Eventually(func() bool { return !apptest.Alive(pid) }), true)
}
