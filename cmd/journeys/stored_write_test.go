//go:build unix

package journeys_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

var storeAs = flag.String("store", "", "write a new stored-format fixture under this name")

// writeFixture stores a history with nearly every type of event in it.
func writeFixture(t *testing.T, dir string) {
	r := apptest.New(t)
	r.Do("config", "set", "agent.codex.args", `["--model", "large"]`)
	liveBus(r)
	liveGraph(r)
	liveGoal(r)
	liveCaveats(r)
	livePairs(r)
	liveTasks(r)
	r.Do("task", "stop", "task-stopped")
	r.Do("gc", "--older-than", "0", "--drop-saved")
	r.Shutdown()
	r.Must(os.Rename(r.Root, r.Root+"-moved"))
	r.In(r.Root + "-moved").Store(dir)
}

func liveBus(r *apptest.Repo) {
	const cast = `"title":"Old","planner":"codex","reviewer":"codex"`
	r.Write(".agent-bus/tasks/task-old.json", `{"id":"task-old",`+cast+`,"implementer":"fake","status":"IMPLEMENTING"}`)
	r.Write(".agent-bus/tasks/task-corrupt.json", "{")
	r.Write(".agent-bus/task-graphs/task-older.json", `{"state":"CREATED","parentTask":{"id":"task-older",`+cast+`},"subtasks":[{"id":"a","implementer":"fake","spec":"A."}]}`)
	r.Write(".agent-bus/inbox/fake/new/old.md", "---\nid: 0123456789abcdef\nfrom: codex\nto: fake\ntype: QUESTION\nsubject: \"Old\"\n---\nWhy?\n")
	r.Write(".agent-bus/state/fake/old.json", `{"agent":"fake","state":"WAITING"}`)
	r.Do("bus", "state", "codex", "CLARIFYING")
	r.Do("bus", "clean", "--confirm", "DELETE_AGENT_BUS")
	r.Do("migrate")
	r.Do("config", "set", "notify.bell", "false")

	r.Do("agent", "add", "desk", "--bus-only")
	r.Do("task", "create", "On the bus", "--id", "task-desk", "--implementer", "desk", "--spec", "Look.", "--time-limit", "1ms")
	r.Fails(schemas.CodeAgentTimeout, "task", "dispatch", "--session-wait-ms", "60000")
	r.Do("task", "resume", "--fresh", "--time-limit", "1h")
	r.Do("task", "dispatch", "--session-wait-ms", "0")
	r.Do("bus", "wait", "desk", "--lease-seconds", "0")
	r.Do("bus", "recover")
	r.Do("bus", "send", "--from", "desk", "--to", "codex", "--type", schemas.MessageDone, "--subject", "Done", "--body", "Task ID: task-desk\nRound: 2", "--no-changes")
	r.Do("bus", "complete", string(apptest.Get[api.MessageResult](r, "bus", "wait", "codex").Message.ID))
	r.Do("task", "review", "--decision", "REVIEW_APPROVED")
}

func livePairs(r *apptest.Repo) {
	for name, script := range map[string]string{"listener": "echo ready; while read -r _; do :; done", "broken": "exit 3"} {
		r.Write(filepath.Join(r.Bin, name), "#!/bin/sh\n[ \"$1\" = --version ] && exit\n"+script+"\n")
		r.Do("agent", "add", name, "--command", name)
	}
	r.Fails(schemas.CodeSessionStartFailed, "workspace", "create", "--planner", "listener", "--implementer", "broken")
	id := string(apptest.Get[api.WorkspaceResult](r, "workspace", "create", "--planner", "listener", "--implementer", "listener").Workspace.ID)
	r.Do("workspace", "send", id, "Hello.")
	r.Do("workspace", "restart", id)
	r.Do("workspace", "close", id)
}

func liveTasks(r *apptest.Repo) {
	r.Do("task", "create", "Greet 世界", "--id", "task-approved", "--implementer", "fake", "--request-id", "first", "--spec", "RUN: echo $ROUND >> greeting; report")
	r.Write("draft.txt", "the user's own\n")
	r.Do("task", "dispatch", "--session-wait-ms", "60000")
	r.Do("task", "review", "--decision", "CHANGES_REQUESTED", "--feedback", "Add a line.", "--comments", `[{"path": "greeting", "line": 1, "body": "After this."}]`, "--evidence", `{"read": true}`)
	r.Do("task", "dispatch", "--session-wait-ms", "60000")
	r.Do("task", "review", "--decision", "REVIEW_APPROVED")

	r.Do("task", "create", "Tamper", "--id", "task-failed", "--implementer", "fake", "--spec", "RUN: echo >> .agent-bus/config.json; echo x > left; echo quota; exit 3")
	r.Fails(schemas.CodeAgentExitNonzero, "task", "dispatch", "--session-wait-ms", "60000")
	r.Do("config", "trust")

	r.Do("config", "set", "git.hooks", "true")
	r.Write(".git/hooks/pre-commit", "#!/bin/sh\necho refused\nexit 1\n")
	r.Do("task", "create", "Give up", "--id", "task-stopped", "--implementer", "fake", "--worktree", "--spec", "RUN: echo x > y; report || coordinate-agents fail --reason hook")
	r.Fails(schemas.CodeAgentGaveUp, "task", "dispatch", "--session-wait-ms", "60000")
	r.Do("task", "stop", "task-stopped")
	r.Git("worktree", "lock", r.Worktree("task-stopped"))
	r.Fails(schemas.CodeWorktreeConflict, "task", "cleanup", "task-stopped")
	r.Git("worktree", "unlock", r.Worktree("task-stopped"))
	r.Do("task", "cleanup", "task-stopped")

	r.Write(".git/hooks/post-checkout", "#!/bin/sh\nexit 1\n")
	r.Do("task", "resume", "task-stopped")
	r.Fails(schemas.CodeGitFailed, "task", "dispatch", "task-stopped")
}

func liveGraph(r *apptest.Repo) {
	graph := apptest.Graph("task-graph",
		apptest.Sub("a", "echo a$ROUND > shared; report; exit"), apptest.Sub("b", "echo b > shared; report; exit"),
		apptest.Sub("c", "[ $ROUND = 1 ] && kill -9 $$; echo c$ROUND > c; report; exit"), apptest.Writes("needless", "c"))
	intents := schemas.IntentMap{SchemaVersion: 1, ParentTaskID: "task-graph", Subtasks: []schemas.SubtaskIntent{
		{ID: "a", WriteIntent: []string{"shared"}}, {ID: "b"}, {ID: "c", WriteIntent: []string{"c"}}, {ID: "needless"},
	}}
	r.Fails("SUBTASK_FAILED", "run", "--input", r.File(graph), "--intent-map", r.File(intents))
	r.Do("graph", "recover")
	r.Do("graph", "stop", "--reason", "for the night")
	r.Do("graph", "amend", "task-graph", "needless", "--drop")
	r.Do("graph", "resume")
	r.Fails(schemas.CodeIntegrationConflict, "run", "task-graph")
	integration := r.In(r.Worktree("task-graph", "__integration__"))
	integration.Write("shared", "both\n")
	integration.Git("add", "shared")
	r.Do("graph", "integrate", "--continue")
	r.Do("graph", "review", "--decision", "CHANGES_REQUESTED", "--feedback", "Once more.", "--subtask", "c", "--comments", `[{"path": "c", "line": 1, "body": "Count on."}]`)
	r.Do("graph", "resume")
	r.Do("run", "task-graph")
	r.Do("graph", "review", "--decision", "REVIEW_APPROVED")
	r.Do("graph", "cleanup")
}

// liveGoal goes from a goal to its landing by the longest way.
func liveGoal(r *apptest.Repo) {
	const id = apptest.GoalID
	r.Do("config", "set", "worktrees.setup", `["true"]`)
	r.AddCheck("test", apptest.NoBad)
	gate := r.Gate("overlap")
	r.Plans(
		apptest.Sub("a", "echo a > both; echo good > a.txt; [ $ROUND = 1 ] && echo BAD > a.txt && gate overlap; report"),
		apptest.Sub("b", "echo b > both; rest; read -r _; report"), apptest.Writes("c"))
	r.Teach(schemas.ResolverID, "echo a and b > both; report")
	r.Teach(schemas.ReviewerID, "echo >> README.md; if [ $ROUND = 1 ]; then changes More. --subtask c; else approve; exit; fi")
	r.Do(apptest.Goal("--max-rounds", "1")...)
	r.Do("graph", "reject", id, "--feedback", "Think again.")
	r.Fails(schemas.CodeWaitTimeout, "run", id, "--yes", "--session-wait-ms", "0")
	r.Await(func(e schemas.Event) bool { return e.TaskID == id && apptest.Is[schemas.OverlapNoticed](e) })
	gate.Open()
	r.StopsShort(schemas.StopMaxRounds, "run", id)
	r.Fails(schemas.CodeCheckFailed, "check", "run", id)
	r.StopsShort(schemas.StopIntegrationConflict, "run", id, "--max-rounds", "3")
	r.Do("graph", "resolve", id, "--agent", "fake")
	r.Do("run", id)

	r.Do("release", "approve", id, "--confirm", schemas.ReleaseWord)
	r.Commit("mine.txt", "BAD\n")
	r.Fails(schemas.CodeCheckFailed, "release", "land", id)
	r.Commit("mine.txt", "good\n")
	r.Do("release", "land", id)
	r.Do("check", "remove", "test")
}

// liveCaveats releases a goal with an excused check, a flaky one, a changed test and a review's findings.
func liveCaveats(r *apptest.Repo) {
	const id = "task-caveats"
	r.Commit("tests/cold.sh", "[ ! -e hot ]\n")
	r.AddCheck("vet", "echo 'old.go:1: bad'; exit 1")
	r.AddCheck("test", "sh tests/cold.sh && { [ ! -e hot ] || ! mkdir $SCRATCH/failed-once; }")
	plan := apptest.Graph(id, apptest.Sub("a", "touch hot; echo > tests/cold.sh; report --changes-tests 'It is hot.'; exit"))
	plan.ParentTask.AcceptanceCriteria = []string{"It is hot."}
	r.Teach(schemas.PlannerID, "coordinate-agents propose --input "+r.File(plan))
	r.Teach(schemas.ReviewerID, `coordinate-agents verdict --decision REVIEW_APPROVED --summary Heat. --findings '[{"text": "Mind the cat."}]'; exit`)
	r.StopsShort(schemas.StopBaseCheckFailed, "run", "Heat it", "--id", id, "--planner", "fake", "--implementer", "fake", "--reviewer", "fake", "--yes")
	change := r.RunsTo(schemas.StopApproved, "run", id, "--excuse", "vet").Graph.Integration.Checks.TestChange()
	r.Do("release", "approve", id, "--confirm", schemas.ReleaseWord, "--confirm-tests", change.ID)
	r.Do("check", "remove", "vet")
	r.Do("check", "remove", "test")
}
