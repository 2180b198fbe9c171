//go:build unix

package launch_test

import (
	"path/filepath"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// doer acts on a word in its brief. A lazy one changes nothing until its report is refused.
const doer = `brief=$(cat)
case $brief in
*broken*) printf 'no\0 luck\nSubtask ID: none' >&2; exit 1;;
*chatty*) echo new > new.txt; printf 'Subtask ID: none\ncommit: 0123abcd\n\0';;
*inCheckout*) echo x > named; echo x > other; echo Changed: named;;
*idle*) ;;
*lazy*refused*) echo "$brief" > brief.json;;
*lazy*) ;;
*) ls > "${PWD##*/}.txt"
esac
echo Did it.`

func TestTheExampleWorkerDoesTasksAndGraphs(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Need("node")
	r.Do("agent", "add", "desk", "--bus-only")
	example, err := filepath.Abs("../../../docs/examples/bus-worker.mjs")
	r.Must(err)
	relative, err := filepath.Rel(r.Root, r.Write(r.Bin+"/doer", "#!/bin/sh\n"+doer))
	r.Must(err)
	worker := r.Launch(r.Command("node", example, "desk", relative))
	carryOut := func(id string) api.Task {
		r.Run("task", "dispatch", id)
		r.Run("task", "wait", id)
		return task(r, id)
	}
	for _, spec := range []string{"lazy", "idle", "broken", "chatty"} {
		r.Do("task", "create", "Work", "--id", "task-"+spec, "--implementer", "desk", "--worktree", "--spec", spec)
	}
	apptest.Same(t, "the status", carryOut("task-lazy").Status, "REVIEWING")
	r.Do("task", "review", "task-lazy", "--decision", "CHANGES_REQUESTED", "--feedback", "Once more.")
	reworked := carryOut("task-lazy")
	wantAll(t, r.Git("show", string(reworked.ImplementationCommit)+":brief.json"), `"round":2`, "Once more.")
	r.Do("task", "review", "task-lazy", "--decision", "REVIEW_APPROVED")
	wantAll(t, carryOut("task-idle").LastError.Message, "refused")
	wantAll(t, carryOut("task-broken").LastError.Message, "no luck")
	apptest.Same(t, "the status after output that looks like a report", carryOut("task-chatty").Status, "REVIEWING")
	r.Do("task", "create", "Work", "--id", "task-here", "--implementer", "desk", "--spec", "Work.")
	apptest.Same(t, "the commit in the checkout", r.Git("show", "--format=", "--name-only", string(carryOut("task-here").ImplementationCommit)), "named")

	r.Do("run", "--input", r.File(apptest.Graph("task-pair",
		schemas.SubtaskSpec{ID: "first", Implementer: "desk", Spec: "List."},
		schemas.SubtaskSpec{ID: "second", Implementer: "desk", Spec: "List.", DependsOn: []schemas.SubtaskID{"first"}})))
	wantAll(t, r.Git("show", "coordinate-agents/task-pair/__integration__:second.txt"), "first.txt")
	mail(r, "desk", "STOP")
	apptest.Same(t, "the worker's exit code", worker.Wait().Code, 0)
	queue := apptest.Get[api.BusStatusResult](r, "bus", "status").Queues["desk"]
	apptest.Same(t, "the messages left", queue.New+queue.Processing, 0)
}
