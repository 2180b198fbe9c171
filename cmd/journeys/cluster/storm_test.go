//go:build unix

package cluster_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// layers is four layers of six subtasks. Each file holds those that it depends on, so the tree
// shows what each agent saw. An agent waits at a gate only on a machine that has one for it.
func layers() schemas.GraphSpec {
	name := func(layer, i int) schemas.SubtaskID { return schemas.SubtaskID(fmt.Sprintf("s%d-%d", layer, i%6)) }
	var subtasks []schemas.SubtaskSpec
	for n := range 24 {
		layer, id, sources := n/6, name(n/6, n), "README.md"
		var needs []schemas.SubtaskID
		if layer > 0 {
			needs = []schemas.SubtaskID{name(layer-1, n), name(layer-1, n+1)}
			sources = fmt.Sprintf("%s.txt %s.txt", needs[0], needs[1])
		}
		script := fmt.Sprintf(`if mv "$SCRATCH/hold-%d" "$SCRATCH/held" 2> /dev/null; then gate %[1]d; fi; { echo %s; cat %s; } > %[2]s.txt; report; exit`, layer, id, sources)
		subtasks = append(subtasks, apptest.Sub(id, script, needs...))
	}
	spec := apptest.Graph(graph, subtasks...)
	spec.MaxConcurrency = 6
	return spec
}

// hold stops the first agent that this worker starts in a layer.
func (w *worker) hold(layer int) *apptest.Gate {
	gate := w.Gate(fmt.Sprint(layer))
	w.Write(fmt.Sprint(w.Scratch, "/hold-", layer), "")
	return gate
}

func TestAGraphOutlastsALeaderAWorkerANetworkAndARival(t *testing.T) {
	t.Parallel()
	local := apptest.New(t)
	want := local.Git("rev-parse", string(local.RunsTo(schemas.StopReadyForReview, "run", "--input", local.File(layers())).Graph.Integration.AggregateCommit)+"^{tree}")

	c := startCluster(t)
	r := coordinator(t, c)
	defer explainFailure(r)
	r.Do("config", "set", "workers.silence", "10s")
	steady, killed, cutOff := newWorker(t, c, "steady", 2), newWorker(t, c, "killed", 2), newWorker(t, c, "cut-off", 2)
	network := cutOff.behind(t, c)
	gates := []*apptest.Gate{steady.hold(0), killed.hold(0), cutOff.hold(0)}
	join(r, steady, killed, cutOff)
	writer, before := *r.Daemon().PID, len(r.Events())
	run := r.Start("run", "--no-remind", "--input", r.File(layers()), "--json")
	for _, gate := range gates {
		gate.Reached()
	}

	acknowledged := r.Events()
	leader, err := c.Leader(journalName)
	r.Must(err)
	c.Kill(leader)
	gates[0].Open()
	r.Kill(killed.process.Cmd.Process.Pid)
	killed.KillDaemon()
	network.cut(true)
	gates[2].Open()
	cutOff.Await(apptest.Is[schemas.ImplementationDone])
	awaitWorker(r, "killed", schemas.WorkerStateGone)
	awaitWorker(r, "cut-off", schemas.WorkerStateGone)

	rival := apptest.Empty(t, "rival")
	rival.Git("clone", "--quiet", r.Root, ".")
	point(rival, c)
	rival.Fails(schemas.CodeLeaseHeld, "graph", "resume", graph)

	stopped, _ := apptest.Decode[api.RunResult](r, run.Wait())
	if stopped.OK || stopped.Error.Code != schemas.Code(schemas.StopSubtaskFailed) {
		t.Fatalf("the run ended with %+v", stopped.Error)
	}
	lost := map[schemas.WorkerID][]api.Subtask{}
	for _, subtask := range r.GraphOf(graph).Subtasks {
		if subtask.State == schemas.SubtaskFailed {
			apptest.Same(t, "the stage of "+string(subtask.ID), subtask.LastError.Stage, schemas.StageInterrupted)
			apptest.Contains(t, "its error", subtask.LastError.Message, "has been silent")
			lost[subtask.Dispatch.Worker] = append(lost[subtask.Dispatch.Worker], subtask)
		}
	}
	if len(lost) != 2 || lost["killed"] == nil || lost["cut-off"] == nil {
		t.Fatalf("the interrupted subtasks: %+v", lost)
	}

	network.cut(false)
	late := r.Await(func(e schemas.Event) bool {
		returned, ok := e.Data.(schemas.AttemptReturned)
		return ok && returned.Refusal != ""
	})
	returned := late.Data.(schemas.AttemptReturned)
	apptest.Contains(t, "the refusal", returned.Refusal, "superseded")
	apptest.Same(t, "the kept commit", r.Git("rev-parse", returned.SavedRef), string(returned.Commit))
	apptest.Contains(t, "the kept work", r.Git("show", returned.SavedRef+":"+string(late.SubtaskID)+".txt"), string(late.SubtaskID))
	apptest.Same(t, "the subtask of the refused report", r.SubtaskOf(graph, late.SubtaskID).State, schemas.SubtaskFailed)
	apptest.Same(t, "resumes that nobody asked for", len(apptest.Recorded[schemas.WorkResumed](r)), 0)

	r.Must(c.Revive(leader))
	killed.start()
	awaitWorker(r, "killed", schemas.WorkerStateActive)
	r.Do("graph", "resume", graph)
	done := r.RunsTo(schemas.StopReadyForReview, "run", graph)
	apptest.Same(t, "the integrated tree", r.Git("rev-parse", string(done.Graph.Integration.AggregateCommit)+"^{tree}"), want)

	events := r.Events()
	sameEvent := func(a, b schemas.Event) bool { return a.EventID == b.EventID && a.Sequence == b.Sequence }
	apptest.Same(t, "the acknowledged events are all there", slices.EqualFunc(events[:len(acknowledged)], acknowledged, sameEvent), true)
	accepted := map[schemas.SubtaskID]int{}
	for _, e := range events[before:] {
		if apptest.Is[schemas.ImplementationDone](e) {
			accepted[e.SubtaskID]++
		}
		apptest.Same(t, "a change of writer", apptest.Is[schemas.LeaseTaken](e), false)
	}
	for _, subtask := range layers().Subtasks {
		apptest.Same(t, "accepted reports on "+string(subtask.ID), accepted[subtask.ID], 1)
	}
	apptest.Same(t, "the writer", *r.Daemon().PID, writer)
	apptest.Same(t, "launches on the coordinator", strings.Join(r.Launches(), ", "), "")
	for _, w := range []*worker{steady, killed, cutOff} {
		w.leave(r)
	}
	// This reads the whole chain back from the servers, and compares it with the safety copy.
	r.Do("journal", "verify")
}

// leave drains a worker, which must then have nothing in hand or lying about.
func (w *worker) leave(r *apptest.Repo) {
	r.T.Helper()
	r.Do("worker", "drain", string(w.id))
	if ended := w.process.Wait(); ended.Code != 0 {
		r.T.Errorf("worker %s ended with %+v", w.id, ended)
	}
	awaitWorker(r, w.id, schemas.WorkerStateGone)
	apptest.Same(r.T, "worktrees on "+string(w.id), strings.Count(w.Git("worktree", "list"), "\n"), 0)
	for _, session := range apptest.Get[api.SessionListResult](w.Repo, "session", "list").Sessions {
		apptest.Same(r.T, "a live session on "+string(w.id), session.State.Live(), false)
	}
}
