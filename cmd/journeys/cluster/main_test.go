//go:build unix

// Package cluster_test puts journals on three real nats-server processes, and work on worker processes.
package cluster_test

import (
	"fmt"
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const (
	journalName = "shop"
	graph       = "task-graph"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// startCluster gives servers that outlast the repositories which the test makes afterwards.
func startCluster(t *testing.T) *clustertest.Cluster {
	t.Helper()
	c, err := clustertest.Start(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Stop)
	return c
}

// point names the cluster in a repository's settings, and moves nothing.
func point(r *apptest.Repo, c *clustertest.Cluster) {
	r.T.Helper()
	s := c.Settings(journalName)
	for _, setting := range [][2]string{
		{"journal.name", s.Name}, {"journal.credentials", string(s.Credentials)}, {"workers.credentials", string(s.WorkerCredentials)},
		{"journal.tlsCa", string(s.TLSCA)}, {"journal.url", s.URL},
	} {
		r.Do("config", "set", setting[0], setting[1])
	}
}

// coordinator is a repository whose journal is on the cluster.
func coordinator(t *testing.T, c *clustertest.Cluster) *apptest.Repo {
	t.Helper()
	r := apptest.New(t)
	point(r, c)
	r.Do("journal", "move", "cluster")
	return r
}

func flags(where schemas.Cluster) []string {
	return []string{"--url", where.URL, "--name", where.Name, "--credentials", string(where.Credentials), "--tls-ca", string(where.TLSCA)}
}

// worker is a machine of its own: another folder, HOME and PATH, and a repository with no commit.
type worker struct {
	*apptest.Repo
	id      schemas.WorkerID
	where   schemas.Cluster
	slots   int
	more    []string
	process *apptest.Process
}

func newWorker(t *testing.T, c *clustertest.Cluster, id schemas.WorkerID, slots int) *worker {
	t.Helper()
	r := apptest.Empty(t, string(id))
	r.Git("init", "--quiet")
	r.AddFake("fake")
	return &worker{Repo: r, id: id, where: c.As(clustertest.Worker, journalName), slots: slots}
}

func (w *worker) start() {
	w.T.Helper()
	w.process = w.Start(slices.Concat([]string{"worker", "--id", string(w.id), "--slots", fmt.Sprint(w.slots)}, flags(w.where), w.more)...)
}

// join starts workers, and returns once the coordinator has them all.
func join(r *apptest.Repo, workers ...*worker) {
	r.T.Helper()
	for _, w := range workers {
		w.start()
	}
	for _, w := range workers {
		awaitWorker(r, w.id, schemas.WorkerStateActive)
	}
}

func awaitWorker(r *apptest.Repo, id schemas.WorkerID, state schemas.WorkerState) {
	r.T.Helper()
	var workers []api.Worker
	if !apptest.Eventually(func() bool {
		workers = apptest.Get[api.WorkerListResult](r, "worker", "list").Workers
		return slices.ContainsFunc(workers, func(w api.Worker) bool { return w.ID == id && w.State == state })
	}) {
		r.T.Fatalf("worker %s never became %s: %+v", id, state, workers)
	}
}
