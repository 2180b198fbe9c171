//go:build web && unix

package webtest

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

func TestWebStopsAndResumes(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	const script = `[ $ROUND = 1 ] && sleep 600; echo $ROUND > work.txt; report; exit`
	r.Do("graph", "create", "--input", r.File(apptest.Graph(graphID, apptest.Sub("a", script))))
	create(r, "task-single", "A single task", "RUN: "+script)
	p := Open(r, "web", "#/")
	for i, c := range []struct{ route, start string }{{graphRoute, "run"}, {"#/tasks/task-single", "dispatch"}} {
		visit(p, c.route)
		p.Click("button[data-action=" + c.start + "]")
		if !apptest.Eventually(func() bool { return len(r.Launches()) == 2*i+1 }) {
			t.Fatalf("%s launched nothing", c.route)
		}
		p.Settles() // A start that is still watching would tell of the stop as its failure.
		p.Act("stop", "reason", "Not so fast.")
		p.InState("STOPPED")
		p.Shows("main", "Not so fast.")
		p.Click("button[data-action=resume]")
		p.InState("REVIEWING")
	}
	r.WantLaunches("a 1", "a 2", "1", "2")
}

// A new daemon starts no agent until somebody rejoins the run.
func TestWebRejoinsARunAfterADaemonRestart(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("first")
	r.Do("graph", "create", "--input", r.File(apptest.Graph(graphID, gated("first"), apptest.Writes("second", "first"))))
	p := Open(r, "web", graphRoute)
	p.Click("button[data-action=run]")
	gate.Reached()
	p.Shows(node("first", schemas.SubtaskRunning))
	p.Settles()
	r.KillDaemon()
	gate.Open()
	p.Shows(node("first", schemas.SubtaskSucceeded))
	p.Click("button[data-action=run]")
	p.InState(schemas.GraphReviewing)
	r.WantLaunches("first 1", "second 1")
}

func TestWebShowsAWriteConflict(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	intents := r.Write(r.Scratch+"/intents.json", `{"schemaVersion": 1, "parentTaskId": "`+graphID+`",
		"subtasks": [{"id": "wide", "writeIntent": ["src/**"]}, {"id": "narrow", "writeIntent": ["src/a.go"]}]}`)
	r.Do("graph", "create", "--input", r.File(apptest.Graph(graphID, apptest.Writes("wide"), apptest.Writes("narrow"))), "--intent-map", intents)
	p := Open(r, "inspector", graphRoute)
	p.Shows(".node[data-subtask=narrow][data-frontier=true]")
	p.Shows(".node[data-subtask=wide]:not([data-frontier=true]) small", "narrow")
	apptest.Same(t, "the conflicts drawn", p.Count("path.clash"), 1)
}
