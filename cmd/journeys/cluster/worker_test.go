//go:build unix

package cluster_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestAGraphRunsOnWorkersAndIsReadFromElsewhere(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	r, one, two := coordinator(t, c), newWorker(t, c, "one", 1), newWorker(t, c, "two", 1)
	join(r, one, two)
	r.RunsTo(schemas.StopReadyForReview, "run", "--input", r.File(apptest.Graph(graph, apptest.Writes("a"), apptest.Writes("b"), apptest.Writes("c"), apptest.Writes("d", "a", "b"))))

	apptest.Same(t, "launches on the coordinator", len(r.Launches()), 0)
	apptest.Same(t, "launches on the workers", len(one.Launches())+len(two.Launches()), 4)
	apptest.Same(t, "the integrated files", r.Git("ls-tree", "--name-only", string(r.GraphOf(graph).Integration.AggregateCommit)), "README.md\na.txt\nb.txt\nc.txt\nd.txt")

	r.Do("worker", "drain", "one")
	apptest.Same(t, "the drained worker's exit code", one.process.Wait().Code, 0)
	awaitWorker(r, "one", schemas.WorkerStateGone)
	r.Do("worker", "drain", "two")
	two.process.Wait()
	awaitWorker(r, "two", schemas.WorkerStateGone)
	for _, w := range []*worker{one, two} {
		for _, made := range apptest.Recorded[schemas.WorktreeRequested](w.Repo) {
			apptest.Same(t, "a worker's folder for worktrees is left", w.Exists(filepath.Dir(made.Path)), false)
		}
	}

	elsewhere := apptest.Empty(t, "nowhere")
	read := apptest.Get[api.JournalResult](elsewhere, append([]string{"journal", "verify"}, flags(c.As(clustertest.Reader, journalName))...)...)
	apptest.Same(t, "the head, read from elsewhere", read, apptest.Get[api.JournalResult](r, "journal", "verify"))
	apptest.Same(t, "the daemon's warnings", fmt.Sprint(r.Daemon().Warnings), "[]")
	apptest.Same(t, "the head, moved back", apptest.Get[api.JournalMoveResult](r, "journal", "move", "local").JournalResult, read)
}
