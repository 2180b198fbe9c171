//go:build unix

package cluster_test

import (
	"crypto/rand"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/journal"
	"coordinate-agents/journal/clustertest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func placedByAgentAndSlot(f farm) {
	f.Do("agent", "add", "rare", "--command", "not-installed-here")
	plain, special := f.worker("plain", 1), f.worker("special", 1)
	special.AddFake("rare")
	special.more = []string{"--agent", "rare"}
	held := plain.Gate("held")
	join(f.Repo, plain, special)

	rare := apptest.Writes("rare")
	rare.Implementer = "rare"
	f.begin(apptest.Sub("a", "gate held; echo > a.txt; report; exit"), rare)
	held.Reached()
	first[schemas.ImplementationDone](f, "rare")
	f.Fails(schemas.CodeWaitTimeout, "run", "--input", f.File(apptest.Graph("task-other", apptest.Writes("b"))), "--session-wait-ms", "0")
	apptest.Contains(f.t, "the refusal", f.Fails(schemas.CodeTaskStateConflict, "graph", "dispatch", "task-other", "b").Message, "free slot")
	var load []string
	for _, w := range apptest.Get[api.WorkerListResult](f.Repo, "worker", "list").Workers {
		load = append(load, fmt.Sprint(w.ID, w.Agents, w.Work))
	}
	apptest.Same(f.t, "the load", strings.Join(load, " "), "plain[fake] [task-graph a] special[rare] []")

	held.Open()
	f.RunsTo(schemas.StopReadyForReview, "run", "task-other")
	apptest.Same(f.t, "the files", f.finish(), "README.md a.txt rare.txt")
	apptest.Same(f.t, "launches here, on plain and on special", fmt.Sprint(len(f.Launches()), len(plain.Launches()), len(special.Launches())), "0 2 1")
}

func stepsAndGoals(f farm) {
	w := f.joined("one", 2)
	f.Do("graph", "create", "--input", f.input(apptest.Writes("a"), apptest.Writes("b"), apptest.Writes("c"), apptest.Writes("d"), apptest.Writes("e")))
	f.Do("graph", "dispatch", graph, "a")
	wave := apptest.Get[api.GraphRunResult](f.Repo, "graph", "run", graph).Wave
	apptest.Same(f.t, "a wave on two slots", fmt.Sprint(wave.Selected, wave.Summary.Succeeded), "[b c] 2")
	apptest.Same(f.t, "the advance", apptest.Get[api.GraphAdvanceResult](f.Repo, "graph", "advance", graph, "--max-waves", "3").Stop.Code, schemas.StopCompleted)

	f.Plans(apptest.Writes("x"), apptest.Writes("y", "x"))
	f.RunsTo(schemas.StopApproved, apptest.Goal("--yes")...)
	f.WantLaunches("__planner__ 1", "__reviewer__ 1")
	apptest.Same(f.t, "launches on the worker", len(w.Launches()), 7)
	apptest.Contains(f.t, "the worker's brief", w.Brief("", 1), "add CSV export")
}

// commitNoise adds a file that cannot be compressed.
func (f farm) commitNoise(bytes int) {
	noise := make([]byte, bytes)
	_, _ = rand.Read(noise)
	f.Commit("noise", string(noise))
}

func bundlesOutlastACut(f farm) {
	const size = 4 << 20
	f.commitNoise(size)
	w := f.worker("one", 1)
	network := w.behind(f.t, f.cluster)
	network.cutAfter.Store(size / 2)
	join(f.Repo, w)
	f.begin(apptest.Writes("a"))
	f.eventually("the network is cut in mid-bundle", func() bool {
		network.mu.Lock()
		defer network.mu.Unlock()
		return network.isCut
	})
	network.cut(false)
	apptest.Same(f.t, "the files", f.finish(), "README.md a.txt noise")
	apptest.Same(f.t, "launches", len(w.Launches()), 1)
}

func historyTravelsOnce(f farm) {
	const size = 8 << 20
	f.commitNoise(size)
	empty, clone := f.worker("empty", 3), f.worker("clone", 1)
	clone.Git("fetch", "--quiet", f.Root, "main:refs/remotes/origin/main")
	toEmpty, toClone := empty.behind(f.t, f.cluster), clone.behind(f.t, f.cluster)
	join(f.Repo, empty, clone)
	f.begin(apptest.Writes("a"), apptest.Writes("b"), apptest.Writes("c"), apptest.Writes("d"), apptest.Writes("e", "a", "b", "c", "d"),
		apptest.Sub("large", "dd if=/dev/urandom of=more bs=1048576 count=3; report; exit", "e"))
	apptest.Same(f.t, "the files", f.finish(), "README.md a.txt b.txt c.txt d.txt e.txt more noise")
	apptest.Same(f.t, "the clone has worked", len(clone.Launches()) > 0, true)
	apptest.Same(f.t, "histories sent to the empty worker", toEmpty.received.Load()/size, 1)
	apptest.Same(f.t, "eighths of it sent to the clone", 8*toClone.received.Load()/size, 0)

	empty.leave(f.Repo)
	clone.leave(f.Repo)
	conn, err := journal.Connect(f.cluster.As(clustertest.Dispatcher, f.name))
	f.Must(err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	f.Must(err)
	f.eventually("the store holds no bundle", func() bool {
		store, err := js.Stream(f.t.Context(), "OBJ_BUNDLES_"+f.name)
		return err == nil && store.CachedInfo().State.Bytes < 16<<10
	})
	for _, r := range []*apptest.Repo{f.Repo, empty.Repo, clone.Repo} {
		bundles, err := filepath.Glob(r.Path(".git/agent-bus/.session_*"))
		f.Must(err)
		apptest.Same(f.t, "bundles and passing refs left", strings.Join(bundles, " ")+r.Git("for-each-ref", "refs/coordinate-agents/sent", "refs/coordinate-agents/saved"), "")
	}
}

func drainedThenResumedHere(f farm) {
	setUp(f.Repo, `echo "${PWD##*/}" >> "$SCRATCH/set-up"`)
	w := f.worker("one", 1)
	held := w.Gate("held")
	join(f.Repo, w)
	f.begin(apptest.Sub("a", `if [ -e left ]; then report; exit; fi; gate held; `+commits("left")+"exit 1"))
	held.Reached()
	draining := apptest.Get[api.WorkerResult](f.Repo, "worker", "drain", "one").Worker
	apptest.Same(f.t, "the worker", fmt.Sprint(draining.State, draining.Work), "DRAINING[task-graph a]")
	held.Open()
	apptest.Same(f.t, "its exit code", w.process.Wait().Code, 0)
	f.StopsShort(schemas.StopSubtaskFailed, "run", graph)
	apptest.Same(f.t, "a set-up for work that was elsewhere", f.Exists(f.Scratch+"/set-up"), false)

	f.Do("graph", "resume", graph)
	apptest.Same(f.t, "the files", f.finish(), "README.md left")
	f.WantLaunches("a 2")
	apptest.Same(f.t, "the set-ups", f.Read(f.Scratch+"/set-up"), "a\n")
	f.Fails(schemas.CodeWorkerNotFound, "worker", "drain", "nobody")
}

func badWorkersAreRefused(f farm) {
	w, twin := f.joined("one", 1), f.worker("one", 1)
	refused := func(r *worker, code schemas.Code, words string, more ...string) {
		f.t.Helper()
		apptest.Contains(f.t, "the refusal", r.Fails(code, append(append([]string{"worker"}, flags(r.where)...), more...)...).Message, words)
	}
	refused(twin, schemas.CodeTaskStateConflict, "another worker is named one", "--id", "one")
	refused(w, schemas.CodeTaskAlreadyRunning, "already", "--id", "two")
	refused(twin, schemas.CodeInvalidArgument, "--slots", "--slots", "257")
	refused(twin, schemas.CodeInvalidArgument, "--id", "--id", "a.b")
	refused(twin, schemas.CodeInvalidAgentConfig, "unheard-of", "--agent", "unheard-of")
	apptest.Contains(f.t, "the refusal", twin.Fails(schemas.CodeInvalidArgument, "worker").Message, "--url")
	twin.where.Credentials = schemas.Path(twin.Write(twin.Scratch+"/wrong", "worker:wrong\n"))
	refused(twin, schemas.CodeClusterUnfit, "refuses the credentials")
	twin.where = f.cluster.As(clustertest.Reader, f.name)
	refused(twin, schemas.CodeClusterUnfit, "may not listen")

	f.begin(apptest.Writes("a"))
	apptest.Same(f.t, "the files", f.finish(), "README.md a.txt")
	apptest.Same(f.t, "launches on the name's holder", len(w.Launches()), 1)
	apptest.Same(f.t, "workers on record", len(apptest.Recorded[schemas.WorkerJoined](f.Repo)), 1)
}
