//go:build unix

package mcp_test

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestAPingIsAnsweredBesideADispatchAndManyWaits(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	gate := h.Gate("work")
	h.createTask("task-slow", "gate work; echo hi > file; report; exit")
	tools := map[int]string{h.send("tools/call", h.params("task_dispatch", args{"taskId": "task-slow", "sessionWaitMs": patient})): "task_dispatch"}
	gate.Reached()
	for range 120 {
		tools[h.send("tools/call", h.params("task_wait", args{"taskId": "task-slow", "timeout": "90s"}))] = "task_wait"
	}
	if h.ask("ping", "{}").Result == nil || get[api.TaskListResult](h, "task_list", args{}).Total != 1 {
		t.Error("no answer beside the waits")
	}
	h.fails(schemas.CodeWaitTimeout, "task_wait", args{"taskId": "task-slow", "timeout": "1ms"})
	gate.Open()
	for len(tools) > 0 {
		answer := h.receive()
		if got := h.envelope(tools[answer.ID], answer).Stdout; !strings.Contains(got, `"status":"REVIEWING"`) {
			t.Fatalf("%s: %s", tools[answer.ID], got)
		}
		delete(tools, answer.ID)
	}
}

func TestCancellingEndsTheCallAndNotTheWork(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	gate := h.Gate("work")
	h.createTask("task-slow", "gate work; echo hi > file; report; exit")
	dispatch := h.send("tools/call", h.params("task_dispatch", args{"taskId": "task-slow", "sessionWaitMs": patient}))
	gate.Reached()
	h.cancel(dispatch)
	h.cancel(h.send("tools/call", h.params("task_wait", args{"taskId": "task-slow", "timeout": "1h"})))
	h.ask("ping", "{}")
	h.hangUp() // Neither call is answered.
	gate.Open()
	if task := apptest.Get[api.TaskResult](h.Repo, "task", "wait", "task-slow").Task; task.Status != "REVIEWING" {
		t.Errorf("the task is %s", task.Status)
	}
}

func TestProgressComesBeforeTheAnswer(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	gate := h.Gate("second")
	graph := apptest.Graph("task-pair", apptest.Writes("first"), apptest.Sub("second", "gate second; echo 2 > two; report; exit", "first"))
	params := h.params("run", args{"graph": graph, "sessionWaitMs": patient})
	id := h.send("tools/call", `{"_meta":{"progressToken":"mine"},`+params[1:])
	count, opened, m := 0, false, h.receive()
	for ; m.ID != id; m = h.receive() {
		count++
		if m.Method != "notifications/progress" || m.Params.Token != "mine" || m.Params.Progress != count {
			t.Fatalf("notification %d is %+v", count, m)
		}
		if m.Params.Message == "task-pair: 1 of 2 succeeded; second RUNNING" && !opened {
			gate.Open()
			opened = true
		}
	}
	if _, got := apptest.Decode[api.RunResult](h.Repo, h.envelope("run", m)); got.Stop.Code != schemas.StopReadyForReview {
		t.Errorf("the run stopped with %+v", got.Stop)
	}
	h.hangUp()
}

func TestOneServerServesSeveralRepositories(t *testing.T) {
	t.Parallel()
	first, second := apptest.New(t), apptest.New(t)
	h := serve(first)
	for _, r := range []*apptest.Repo{first, second} {
		h.do("task_create", args{"root": r.Root, "id": "task-same", "title": r.Root, "implementer": "fake"})
	}
	for _, r := range []*apptest.Repo{first, second} {
		inside := filepath.Dir(r.Write("folder/file", ""))
		if got := get[api.TaskListResult](h, "task_list", args{"root": inside}); got.Total != 1 || got.Tasks[0].Title != r.Root {
			t.Errorf("%s has %+v", r.Root, got)
		}
	}
}

func TestACallFollowsADaemonThatRestarts(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	gate := h.Gate("work")
	h.createTask("task-slow", "gate work; echo hi > file; report; exit")
	h.Do("daemon", "stop")
	h.do("task_dispatch", args{"taskId": "task-slow", "sessionWaitMs": 0})
	gate.Reached()
	h.send("tools/call", h.params("task_wait", args{"taskId": "task-slow", "timeout": "90s"}))
	h.do("task_status", args{"taskId": "task-slow"})
	h.Must(syscall.Kill(*apptest.Get[api.DaemonResult](h.Repo, "daemon", "status").Daemon.PID, syscall.SIGKILL))
	gate.Open()
	_, got := apptest.Decode[api.TaskResult](h.Repo, h.envelope("task_wait", h.receive()))
	if got.Task.Status != "REVIEWING" || !slices.Equal(h.Launches(), []string{"task-slow 1"}) {
		t.Errorf("the task is %s, after %q", got.Task.Status, h.Launches())
	}
}

func TestAnAgentGetsTheServersEnvironment(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.With("ONLY_IN_SHELL=yes").Do("daemon", "stop")
	r.With("ONLY_IN_SHELL=yes").Do("status")
	h := serve(r.With("ONLY_IN_HOST=yes"))
	h.createTask("task-env", `echo "shell:$ONLY_IN_SHELL host:$ONLY_IN_HOST" > seen; report; exit`)
	h.do("task_dispatch", args{"taskId": "task-env", "sessionWaitMs": patient})
	if patch := get[api.DiffResult](h, "task_diff", args{"taskId": "task-env"}).Patch; !strings.Contains(patch, "+shell: host:yes\n") {
		t.Errorf("the agent saw %s", patch)
	}
}

func TestAnImplementerCannotApproveItsOwnWork(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	h.createTask("task-own", "echo hi > file; report")
	session := get[api.TaskDispatchResult](h, "task_dispatch", args{"taskId": "task-own", "sessionWaitMs": patient}).Session.ID
	inside := serve(h.With("COORDINATE_AGENTS_SESSION=" + string(session)))
	inside.fails(schemas.CodeRoleForbidden, "task_review", args{"taskId": "task-own", "decision": "REVIEW_APPROVED"})
	h.Do("agent", "add", "aide", "--command", "cat")
	opened := get[api.SessionOpenResult](inside, "session_open", args{"agent": "aide"})
	h.With("COORDINATE_AGENTS_SESSION="+string(opened.Session.ID)).Fails(schemas.CodeRoleForbidden, "task", "review", "task-own", "--decision", "REVIEW_APPROVED")
}

func TestAWriteDoesNotAnswerAQuestion(t *testing.T) {
	t.Parallel()
	h := serve(apptest.New(t))
	h.createTask("task-asks", `printf 'Drop the table? (y/n) '; read -r reply; echo "$reply" > reply; report; exit`)
	session := get[api.TaskDispatchResult](h, "task_dispatch", args{"taskId": "task-asks", "sessionWaitMs": 0}).Session.ID
	if !apptest.Eventually(func() bool {
		return get[api.SessionResult](h, "session_status", args{"sessionId": session}).Session.NeedsInput
	}) {
		t.Fatal("the agent does not ask")
	}
	if got := get[api.SessionWriteResult](h, "session_write", args{"sessionId": session, "input": "y"}); got.Delivery.State != schemas.DeliveryQueued {
		t.Errorf("the input is %+v", got.Delivery)
	}
	h.Do("session", "write", string(session), "n", "--answer")
	h.do("task_wait", args{"taskId": "task-asks", "timeout": "90s"})
	if patch := get[api.DiffResult](h, "task_diff", args{"taskId": "task-asks"}).Patch; !strings.HasSuffix(patch, "\n+n\n") {
		t.Errorf("the agent read %s", patch)
	}
}
