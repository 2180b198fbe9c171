//go:build unix

package cluster_test

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
)

// farm is a coordinator on a cluster that others share, under a journal name of its own.
type farm struct {
	*apptest.Repo
	t       *testing.T
	cluster *clustertest.Cluster
	name    string
}

// TestWorkers holds all that harms no server, and so needs only one cluster.
func TestWorkers(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	for name, test := range map[string]func(farm){
		"placed-by-agent-and-slot":  placedByAgentAndSlot,
		"steps-and-goals":           stepsAndGoals,
		"history-travels-once":      historyTravelsOnce,
		"bundles-outlast-a-cut":     bundlesOutlastACut,
		"verified-as-local-work":    verifiedAsLocalWork,
		"claims-are-not-believed":   claimsAreNotBelieved,
		"secrets-stay-off-refs":     secretsStayOffRefs,
		"each-side-runs-its-own":    eachSideRunsItsOwn,
		"commits-outlast-failure":   commitsOutlastFailure,
		"stopped-from-afar":         stoppedFromAfar,
		"read-asked-and-reminded":   readAskedAndReminded,
		"typed-into-from-afar":      typedIntoFromAfar,
		"restarts-launch-nothing":   restartsLaunchNothing,
		"drained-then-resumed-here": drainedThenResumedHere,
		"bad-workers-are-refused":   badWorkersAreRefused,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := farm{apptest.New(t), t, c, name}
			point(f.Repo, c)
			f.Do("config", "set", "journal.name", name)
			f.Do("config", "set", "workers.silence", "5m")
			f.Do("journal", "move", "cluster")
			defer explainFailure(f.Repo)
			test(f)
		})
	}
}

func explainFailure(r *apptest.Repo) {
	if r.T.Failed() {
		for _, failed := range apptest.Recorded[schemas.WorkFailed](r) {
			r.T.Logf("work failed: %s %s", failed.Error.Message, failed.Error.Details)
		}
	}
}

// worker is newWorker for this farm's journal.
func (f farm) worker(id schemas.WorkerID, slots int) *worker {
	f.t.Helper()
	w := newWorker(f.t, f.cluster, id, slots)
	w.where.Name = f.name
	return w
}

func (f farm) joined(id schemas.WorkerID, slots int) *worker {
	f.t.Helper()
	w := f.worker(id, slots)
	join(f.Repo, w)
	return w
}

func (f farm) input(subtasks ...schemas.SubtaskSpec) string {
	f.t.Helper()
	return f.File(apptest.Graph(graph, subtasks...))
}

// begin sets a graph running, with nobody watching.
func (f farm) begin(subtasks ...schemas.SubtaskSpec) {
	f.t.Helper()
	f.Fails(schemas.CodeWaitTimeout, "run", "--input", f.input(subtasks...), "--no-remind", "--session-wait-ms", "0")
}

// finish runs the graph to review, and lists the files that it has then.
func (f farm) finish() string {
	f.t.Helper()
	done := f.RunsTo(schemas.StopReadyForReview, "run", graph)
	return strings.Join(strings.Fields(f.Git("ls-tree", "--name-only", string(done.Graph.Integration.AggregateCommit))), " ")
}

// first waits for a subtask's first event of a type.
func first[T schemas.Payload](f farm, id schemas.SubtaskID) (T, schemas.SessionID) {
	f.t.Helper()
	e := f.Await(func(e schemas.Event) bool { return apptest.Is[T](e) && e.SubtaskID == id })
	return e.Data.(T), e.SessionID
}

func (f farm) eventually(what string, holds func() bool) {
	f.t.Helper()
	if !apptest.Eventually(holds) {
		f.t.Fatalf("it never came about that %s", what)
	}
}

func setUp(r *apptest.Repo, script string) {
	r.T.Helper()
	command, err := schemas.Marshal([]string{"sh", "-c", script})
	r.Must(err)
	r.Do("config", "set", "worktrees.setup", string(command))
	r.AllowScratch()
}

// commits is a script that commits one new file.
func commits(file string) string {
	return "echo " + file + " > " + file + "; git add " + file + "; git commit -qm " + file + "; "
}
