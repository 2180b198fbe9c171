//go:build unix

package repositories_test

import (
	"os"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestEditsInsideASubmoduleAreNoCommit(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Must(os.Mkdir(r.Path("../library"), 0o755))
	library := r.In("../library")
	library.Git("init", "--quiet")
	library.Commit("lib.txt", "library\n")
	r.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Root, "lib")
	r.Git("commit", "--quiet", "--message=Add the library")
	head := r.Git("rev-parse", "HEAD")

	r.Do("task", "create", "Edit", "--implementer", "fake", "--spec", "RUN: echo edit > lib/lib.txt; report; report --allow-dirty; exit 0")
	failure := r.Fails(schemas.CodeAgentNoReport, "task", "dispatch", "--session-wait-ms", "60000")

	if !strings.Contains(failure.Details, "the submodule lib has uncommitted changes") || !strings.Contains(failure.Details, "no new commit") {
		t.Errorf("the agent was told: %s", failure.Details)
	}
	if r.Git("rev-parse", "HEAD") != head || r.Read("lib/lib.txt") != "edit\n" {
		t.Error("a commit was made, or the edit was lost")
	}
}

func TestARunGoesOnInARenamedRepository(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	graph := apptest.Graph("task-graph", apptest.Sub("a", "[ $ROUND = 1 ] && echo edit > kept && exit 1; report; exit"))
	r.Fails("SUBTASK_FAILED", "run", "--input", r.File(graph))
	r.Shutdown()
	r.Must(os.Rename(r.Root, r.Root+"-moved"))
	moved := r.In(r.Root + "-moved")
	moved.Do("graph", "resume")
	moved.Do("run", "task-graph")
	if got := moved.Git("show", "coordinate-agents/task-graph/__integration__:kept"); got != "edit" {
		t.Errorf("the edit became %q", got)
	}
}
