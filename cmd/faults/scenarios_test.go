//go:build unix

package faults_test

import (
	"path/filepath"
	"slices"
	"strings"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func graphFile(r *apptest.Repo, mode schemas.BaseMode, subtasks ...schemas.SubtaskSpec) string {
	graph := apptest.Graph("task-graph", subtasks...)
	graph.BaseMode = mode
	return r.File(graph)
}

func crashRun(mode schemas.BaseMode) func(*apptest.Repo, point) {
	return func(r *apptest.Repo, p point) {
		file := graphFile(r, mode, apptest.Writes("a"), apptest.Writes("b", "a"))
		p.during(r, func() { r.Do("run", "--input", file) })
		requireIntegrated(r, graphOf(r).Graph)
		requireEqual(r, "launches", r.Launches(), []string{"task-graph a 1", "task-graph b 1"})
	}
}

// With no client to rejoin it, the next daemon settles the run and starts nothing.
func crashUnwatchedRun(r *apptest.Repo, p point) {
	gate := r.Gate("work")
	file := graphFile(r, schemas.BaseDependencies, apptest.Sub("a", "gate work; echo a 1 > a.txt; report; exit"), apptest.Writes("b", "a"))
	_ = r.Fails(schemas.CodeWaitTimeout, "run", "--input", file, "--session-wait-ms", "0")
	p.during(r, gate.Open)
	events := requireSound(r)
	paused := slices.IndexFunc(events, func(e schemas.Event) bool { return e.Type == schemas.TypeOf(schemas.RunEnded{}) })
	requireEqual(r, "why the run ended", events[paused].Data.(schemas.RunEnded).Stop.Code, schemas.StopPaused)
	requireEqual(r, "dispatches by the next daemon", countOf[schemas.WorkDispatched](events[paused:]), 0)
	requireIntegrated(r, finishGraph(r, "task-graph"))
	requireEqual(r, "launches", r.Launches(), []string{"task-graph a 1", "task-graph b 1"})
}

func crashAdvance(r *apptest.Repo, p point) {
	r.Do("graph", "create", "--input", graphFile(r, schemas.BaseGraph, apptest.Writes("a"), apptest.Writes("b", "a")))
	p.during(r, func() {
		advanced := apptest.Get[api.GraphAdvanceResult](r, "graph", "advance", "task-graph", "--max-waves", "2")
		requireEqual(r, "waves", advanced.WavesExecuted, 2)
		requireEqual(r, "why it stopped", advanced.Stop.Code, schemas.StopCompleted)
	})
	requireIntegrated(r, finishGraph(r, "task-graph"))
	requireEqual(r, "launches", r.Launches(), []string{"task-graph a 1", "task-graph b 1"})
}

func runIntoConflict(r *apptest.Repo, mode schemas.BaseMode) {
	file := graphFile(r, mode, apptest.Sub("a", "echo a > shared; report; exit"), apptest.Sub("b", "echo b > shared; report; exit"), apptest.Writes("c"))
	_ = r.Fails(schemas.CodeIntegrationConflict, "run", "--input", file)
}

func resolveConflict(r *apptest.Repo) {
	tree := r.In(graphOf(r).Graph.Integration.WorktreePath)
	tree.Write("shared", "resolved\n")
	tree.Git("add", "shared")
}

func continueIntegration(r *apptest.Repo) {
	commit := string(apptest.Get[api.GraphIntegrateResult](r, "graph", "integrate", "task-graph", "--continue").Integration.AggregateCommit)
	requireEqual(r, "files", r.Git("show", commit+":shared", commit+":c.txt"), "resolved\nc 1")
	r.Do("graph", "review", "task-graph", "--decision", "REVIEW_APPROVED")
}

func crashConflict(r *apptest.Repo, p point) {
	p.during(r, func() { runIntoConflict(r, schemas.BaseGraph) })
	resolveConflict(r)
	continueIntegration(r)
}

func crashContinue(mode schemas.BaseMode) func(*apptest.Repo, point) {
	return func(r *apptest.Repo, p point) {
		runIntoConflict(r, mode)
		resolveConflict(r)
		p.during(r, func() { continueIntegration(r) })
	}
}

func createTask(r *apptest.Repo, script string, flags ...string) {
	r.T.Helper()
	r.Do(append([]string{"task", "create", "Work", "--id", "task-one", "--implementer", "fake", "--spec", "RUN: " + script}, flags...)...)
}

func awaitReview(r *apptest.Repo) api.Task {
	r.T.Helper()
	task := apptest.Get[api.TaskResult](r, "task", "wait", "task-one").Task
	requireEqual(r, "the task's status", task.Status, schemas.TaskStatusReviewing)
	return task
}

func crashTask(flags ...string) func(*apptest.Repo, point) {
	return func(r *apptest.Repo, p point) {
		createTask(r, "echo $ROUND >> rounds; report; exit", flags...)
		r.Write("mine", "the user's\n")
		p.during(r, func() { r.Do("task", "dispatch", "task-one", "--request-id", "once") })
		commit := string(awaitReview(r).ImplementationCommit)
		r.Do("task", "dispatch", "task-one", "--request-id", "once")
		requireEqual(r, "the work", r.Git("show", commit+":rounds"), "1")
		requireEqual(r, "commits", r.Git("rev-list", "--count", commit), "2")
		requireEqual(r, "the user's checkout", r.Git("status", "--porcelain"), "?? mine")
		requireEqual(r, "launches", r.Launches(), []string{"task-one 1"})
	}
}

func crashRework(r *apptest.Repo, p point) {
	createTask(r, "echo $ROUND >> rounds; report")
	r.Do("task", "dispatch", "task-one")
	first := awaitReview(r)
	r.Do("task", "review", "task-one", "--decision", "CHANGES_REQUESTED", "--feedback", "Once more.")
	p.during(r, func() { r.Do("task", "dispatch", "task-one") })
	requireEqual(r, "the session", awaitReview(r).SessionID, first.SessionID)
	requireEqual(r, "the work", r.Git("show", "HEAD:rounds"), "1\n2")
	requireEqual(r, "launches", r.Launches(), []string{"task-one 1", "task-one 2"})
}

// addListener adds an agent that copies each line that is typed to a file.
func addListener(r *apptest.Repo) (heard string) {
	r.T.Helper()
	r.Write(filepath.Join(r.Bin, "listener"), "#!/bin/sh\n[ \"$1\" = --version ] && exit\necho ready\nwhile read -r line; do echo \"$line\" >> \"$SCRATCH/heard\"; done\n")
	r.Do("agent", "add", "listener", "--command", "listener")
	return r.Write(filepath.Join(r.Scratch, "heard"), "")
}

func openListener(r *apptest.Repo) (session api.Session, heard string) {
	r.T.Helper()
	heard = addListener(r)
	return apptest.Get[api.SessionOpenResult](r, "session", "open", "--agent", "listener").Session, heard
}

func crashWrite(r *apptest.Repo, p point) {
	session, heard := openListener(r)
	want := "second\n"
	p.during(r, func() {
		// An input that never reached the host is reported as lost, not typed again.
		write := []string{"session", "write", string(session.ID), "--input", "first"}
		if p.after {
			_ = r.Fails(schemas.CodeSessionWriteFailed, write...)
		} else {
			r.Do(write...)
			want = "first\n" + want
		}
	})
	r.Do("session", "write", string(session.ID), "--input", "second")
	apptest.Eventually(func() bool { return strings.Contains(r.Read(heard), "second\n") })
	requireEqual(r, "what was typed", r.Read(heard), want)
}

func crashClose(r *apptest.Repo, p point) {
	session, _ := openListener(r)
	p.during(r, func() { r.Do("session", "close", string(session.ID)) })
	requireEnded(r, session)
}

func sessionOf(r *apptest.Repo, id schemas.SessionID) api.Session {
	r.T.Helper()
	return apptest.Get[api.SessionResult](r, "session", "status", string(id)).Session
}

// requireEnded takes a session as it was while it lived.
func requireEnded(r *apptest.Repo, was api.Session) {
	r.T.Helper()
	if session := sessionOf(r, was.ID); session.State.Live() || apptest.Alive(*was.PID) {
		r.T.Errorf("the agent is still there: %+v", session)
	}
}

// leavesWork edits a file and adds one in round 1, and then waits at the gate
// "work". A later round reports whatever it finds.
const leavesWork = `[ $ROUND = 1 ] && { echo edited > README.md; echo new > untracked; gate work; }; report; exit`

func requireLeftWork(r *apptest.Repo, rev string) {
	r.T.Helper()
	if rev == "" {
		r.T.Fatal("nothing names the agent's work")
	}
	requireEqual(r, "the agent's work", r.Git("show", rev+":README.md", rev+":untracked"), "edited\nnew")
}

// startSubtask returns once the subtask "a" has left its work, and waits at the gate.
func startSubtask(r *apptest.Repo) (api.Session, *apptest.Gate) {
	r.T.Helper()
	gate := r.Gate("work")
	r.Do("graph", "create", "--input", graphFile(r, schemas.BaseGraph, apptest.Sub("a", leavesWork)))
	subtask := apptest.Get[api.GraphDispatchResult](r, "graph", "dispatch", "task-graph", "a", "--session-wait-ms", "0").Subtask
	gate.Reached()
	return sessionOf(r, subtask.SessionID), gate
}

// startTask is startSubtask for a task in the checkout.
func startTask(r *apptest.Repo) (api.Session, *apptest.Gate) {
	r.T.Helper()
	gate := r.Gate("work")
	createTask(r, leavesWork)
	session := apptest.Get[api.TaskDispatchResult](r, "task", "dispatch", "task-one", "--session-wait-ms", "0").Session
	gate.Reached()
	return session.Session, gate
}

func crashStopGraph(r *apptest.Repo, p point) {
	session, gate := startSubtask(r)
	p.during(r, func() {
		requireLeftWork(r, apptest.Get[api.GraphRecoveryResult](r, "graph", "stop", "task-graph").Outcomes[0].SavedRef)
	})
	requireEnded(r, session)
	gate.Open()
	requireLeftWork(r, string(finishGraph(r, "task-graph").Integration.AggregateCommit))
}

func crashCleanup(r *apptest.Repo, p point) {
	session, gate := startSubtask(r)
	r.Do("session", "close", string(session.ID), "--no-graceful")
	gate.Open()
	p.during(r, func() {
		requireLeftWork(r, apptest.Get[api.GraphRecoveryResult](r, "graph", "cleanup", "task-graph").Outcomes[0].SavedRef)
	})
	requireLeftWork(r, string(finishGraph(r, "task-graph").Integration.AggregateCommit))
}

func crashRequest(r *apptest.Repo, p point) {
	create := []string{"task", "create", "Work", "--implementer", "fake", "--request-id", "once"}
	var first api.Task
	p.during(r, func() { first = apptest.Get[api.TaskCreateResult](r, create...).Task })
	r.Do("task", "stop", string(first.ID))
	r.KillDaemon()
	requireEqual(r, "the repeat's answer", apptest.Get[api.TaskCreateResult](r, create...).Task, first)
	_ = r.Fails(schemas.CodeRequestIDReused, append(create, "--spec", "Other work.")...)
	requireEqual(r, "tasks created", countOf[schemas.TaskCreated](history(r)), 1)
}

// slowOnce waits at the gate "git" the first time that it runs in a worktree
// named as $SCRATCH/slow says. As a filter it changes nothing.
const slowOnce = `#!/bin/sh
if [ "$(basename "$PWD")" = "$(cat "$SCRATCH/slow" 2>/dev/null)" ]; then
	rm "$SCRATCH/slow"
	echo $$ > "$SCRATCH/slow.pid"
	read -r _ < "$SCRATCH/gate-git"
fi
[ "$1" != filter ] || exec cat
`

func addSlowFilter(r *apptest.Repo, direction, pattern string) {
	r.Write(filepath.Join(r.Bin, "slow-once"), slowOnce)
	r.Git("config", "filter.slow."+direction, "slow-once filter")
	r.Write(".git/info/attributes", pattern+" filter=slow\n")
}
