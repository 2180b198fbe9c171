//go:build unix

package mcp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// doors makes each call through MCP and through the command line.
type doors struct {
	*host
	succeeded map[string]bool
}

// same requires the same bytes from both doors. A change is made through MCP and
// repeated on the command line under its request ID, which is refused unless both
// doors sent the same input. A read is made again if the state moved between the two.
func (d doors) same(tool string, arguments args, words string, more ...string) apptest.Result {
	d.T.Helper()
	command, attempts := append(append(strings.Fields(words), more...), "--json"), 10
	if !d.tools[tool].Annotations["readOnlyHint"] {
		key := fmt.Sprint("key-", d.lastID)
		arguments["requestId"], command, attempts = key, append(command, "--request-id", key), 1
	}
	for ; ; attempts-- {
		ours, theirs := d.call(tool, arguments), d.Run(command...)
		if ours.Code == theirs.Code && ours.Stdout+"\n" == theirs.Stdout {
			envelope, _ := apptest.Decode[api.None](d.Repo, ours)
			d.succeeded[tool] = d.succeeded[tool] || envelope.OK
			return ours
		}
		if attempts == 1 {
			d.T.Fatalf("%s gives\n%s\nbut %q gives\n%s", tool, ours.Stdout, command, theirs.Stdout)
		}
	}
}

// document gives a value as an argument and as a file with the same bytes.
func (d doors) document(name string, value any) (schemas.Raw, string) {
	text := d.json(value)
	return schemas.Raw(text), d.Write(filepath.Join(d.Scratch, name), text)
}

func TestBothDoorsGiveTheSameEnvelope(t *testing.T) {
	t.Parallel()
	d := doors{serve(apptest.New(t)), map[string]bool{}}
	d.same("setup_configure", args{"agent": "other", "command": "fake-agent", "args": []string{"{prompt}"}, "role": "reviewer"},
		`setup configure other --command fake-agent --args ["{prompt}"] --role reviewer`)
	d.same("setup_discover", args{}, "setup discover")
	d.same("doctor", args{}, "doctor")
	d.compareTask()
	d.compareGraph()
	d.compareSession()
	d.compareGoal()
	d.same("status", args{}, "status")
	d.same("journal_tail", args{"after": 1, "limit": 5}, "journal tail --after 1 --limit 5")
	d.same("task_status", args{"taskId": "task-absent"}, "task status task-absent")
	d.same("task_stop", args{"taskId": "task-one"}, "task stop task-one")
	for tool := range d.tools {
		if !d.succeeded[tool] {
			t.Errorf("%s has no case that succeeds", tool)
		}
	}
}

func (d doors) compareTask() {
	const spec = "RUN: echo hi > file; report; exit"
	one := func() args { return args{"taskId": "task-one"} }
	d.same("task_create", args{"id": "task-one", "title": "One", "implementer": "fake", "worktree": true, "spec": spec},
		"task create One --id task-one --implementer fake --worktree --spec", spec)
	d.same("task_stop", args{"taskId": "task-one", "reason": "Later"}, "task stop task-one --reason Later")
	d.same("recover_inspect", one(), "recover inspect task-one")
	d.same("task_resume", one(), "task resume task-one")
	d.same("task_dispatch", args{"taskId": "task-one", "sessionWaitMs": patient}, "task dispatch task-one")
	for _, verb := range []string{"wait", "status", "inspect", "diff"} {
		d.same("task_"+verb, one(), "task "+verb+" task-one")
	}
	d.same("task_list", args{"status": "REVIEWING", "limit": 1}, "task list --status REVIEWING --limit 1")
	d.same("task_review", args{"taskId": "task-one", "decision": "REVIEW_APPROVED", "evidence": args{"tests": "pass"}},
		`task review task-one --decision REVIEW_APPROVED --evidence {"tests":"pass"}`)
}

func (d doors) compareGraph() {
	spec := apptest.Graph("task-graph", apptest.Writes("a"), apptest.Writes("b", "a"), apptest.Writes("c", "b"))
	intents := schemas.IntentMap{SchemaVersion: 1, ParentTaskID: "task-graph"}
	for _, subtask := range spec.Subtasks {
		intents.Subtasks = append(intents.Subtasks, schemas.SubtaskIntent{ID: subtask.ID, WriteIntent: []string{string(subtask.ID) + ".txt"}})
	}
	graph, graphFile := d.document("graph", spec)
	intentMap, mapFile := d.document("intents", intents)
	for _, verb := range []string{"validate", "create"} {
		d.same("task_graph_"+verb, args{"graph": graph, "intentMap": intentMap}, "graph "+verb, "--input", graphFile, "--intent-map", mapFile)
	}
	step := func(verb string, arguments args, flags string) {
		d.T.Helper()
		arguments["taskId"] = "task-graph"
		d.same("task_graph_"+verb, arguments, "graph "+verb+" task-graph "+flags)
	}
	step("amend", args{"subtaskId": "c", "title": "Third", "dependsOn": []string{"a", "b"}}, "c --title Third --depends-on a,b")
	step("stop", args{"subtaskId": "a", "reason": "Later"}, "a --reason Later")
	step("recover", args{}, "")
	step("resume", args{"subtaskId": "a"}, "a")
	step("plan", args{}, "")
	step("dispatch", args{"subtaskId": "a", "sessionWaitMs": patient}, "a")
	step("run", args{"sessionWaitMs": patient}, "")
	step("advance", args{"maxWaves": 2, "sessionWaitMs": patient}, "--max-waves 2")
	step("wait", args{}, "")
	step("integrate", args{}, "")
	d.same("run", args{"taskId": "task-graph"}, "run task-graph")
	step("status", args{}, "")
	step("diff", args{"subtaskId": "b"}, "b")
	step("review", args{"decision": "REVIEW_APPROVED"}, "--decision REVIEW_APPROVED")
	step("cleanup", args{}, "")
	d.same("task_graph_list", args{}, "graph list")
}

// compareGoal meets a conflict, and a check that fails for want of a file outside the work.
func (d doors) compareGoal() {
	d.cast(apptest.Sub("a", "echo a > shared; report"), apptest.Sub("b", "echo b > shared; report"))
	d.addCheck(`[ "$(cat shared)" != both ] || [ -e "$SCRATCH/mended" ]`)
	d.same("check_list", args{}, "check list")
	goal := func() args { return args{"taskId": "task-goal"} }
	rejoin := func() args { return args{"taskId": "task-goal", "sessionWaitMs": patient} }
	d.do("run", args{"taskId": "task-goal", "goal": "Share a file", "review": "human", "sessionWaitMs": patient})
	d.same("task_graph_reject", args{"taskId": "task-goal", "feedback": "Again"}, "graph reject task-goal --feedback Again")
	d.do("run", rejoin())
	d.same("task_graph_accept", goal(), "graph accept task-goal")
	d.fails(schemas.CodeIntegrationConflict, "run", rejoin())
	d.fails(schemas.CodeCheckFailed, "task_graph_resolve", args{"taskId": "task-goal", "agent": "cast", "sessionWaitMs": patient})
	d.Write(filepath.Join(d.Scratch, "mended"), "")
	d.same("check_run", rejoin(), "check run task-goal")
	d.same("report", goal(), "report task-goal")

	d.do("task_graph_create", args{"graph": apptest.Graph("task-clash", apptest.Sub("a", "echo a > shared; report"), apptest.Sub("b", "echo b > shared; report"))})
	d.fails(schemas.CodeIntegrationConflict, "run", args{"taskId": "task-clash", "sessionWaitMs": patient})
	d.same("task_graph_resolve", args{"taskId": "task-clash", "agent": "cast", "sessionWaitMs": patient}, "graph resolve task-clash --agent cast")
}

func (d doors) compareSession() {
	d.Do("agent", "add", "echo", "--command", "cat")
	_, opened := apptest.Decode[api.SessionOpenResult](d.Repo, d.same("session_open", args{"agent": "echo"}, "session open echo"))
	id := string(opened.Session.ID)
	d.same("session_write", args{"sessionId": id, "input": "hello", "submit": true}, "session write --input hello --submit", id)
	d.same("session_close", args{"sessionId": id, "timeoutMs": 100}, "session close --timeout-ms 100", id)
	d.same("session_status", args{"sessionId": id}, "session status", id)
	d.same("session_inspect", args{"sessionId": id, "maxLines": 5}, "session inspect --max-lines 5", id)
	d.same("session_read", args{"sessionId": id, "cursor": 0}, "session read --cursor 0", id)
	d.same("session_list", args{}, "session list")
}
