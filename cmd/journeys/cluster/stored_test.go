//go:build unix

package cluster_test

import (
	"flag"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

var storeAs = flag.String("store", "", "keep both journals in ../testdata/stored, under this name")

func TestStoredHistoryOfWorkersOpensWithoutTheCluster(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	r, w := coordinator(t, c), newWorker(t, c, "one", 2)
	for _, side := range []*apptest.Repo{r, w.Repo} {
		side.Do("task", "create", "First", "--implementer", "fake", "--request-id", "first")
	}
	r.KillDaemon()
	join(r, w)
	spec := apptest.Graph(graph, apptest.Writes("a"), apptest.Sub("b", commits("left")+"exit 1"))
	r.StopsShort(schemas.StopSubtaskFailed, "run", "--input", r.File(spec))
	w.leave(r)
	r.Do("journal", "move", "local")
	c.Stop()

	apptest.Same(t, "the replay matches", apptest.Get[api.JournalReplayResult](r, "journal", "replay").MatchesLive, true)
	apptest.Same(t, "who worked on a", r.SubtaskOf(graph, "a").Dispatch.Worker, w.id)
	apptest.Same(t, "returned attempts", len(apptest.Recorded[schemas.AttemptReturned](r)), 2)
	if *storeAs != "" {
		r.Store("../testdata/stored/" + *storeAs)
		w.Store("../testdata/stored/" + *storeAs + "-worker")
	}
}
