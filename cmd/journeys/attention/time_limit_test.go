//go:build unix

package attention_test

import (
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestATimeLimitEndsTheAgentAndKeepsItsWork(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Fails(schemas.CodeInvalidArgument, "task", "create", "Slow", "--implementer", "fake", "--time-limit", "30")
	gate := r.Gate("slow")
	session := begin(r, "task-slow", `[ $ROUND = 1 ] && echo half > work && gate slow; report`, "--time-limit", "8s")
	gate.Reached()
	r.KillDaemon() // The next one keeps the deadline.
	wantAll(t, r.Fails(schemas.CodeAgentTimeout, "task", "wait").Message, "8s")
	r.Await(func(e schemas.Event) bool { return e.SessionID == session && e.Type == "SESSION_ENDED" })

	r.Do("task", "resume", "--time-limit", "none")
	r.Do("task", "dispatch", "--session-wait-ms", "0")
	task := apptest.Get[api.TaskResult](r, "task", "wait").Task
	if got := r.Git("show", string(task.ImplementationCommit)+":work"); got != "half" || task.Dispatch.TimeLimit != schemas.NoTimeLimit {
		t.Errorf("%q in %+v", got, task)
	}
}

func TestASubtasksOwnLimitReplacesTheProjects(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	r.Do("config", "set", "tasks.timeLimit", "1s")
	patient := apptest.Sub("patient", "gate go; echo x > x; report; exit")
	patient.TimeLimit = "soon"
	wantAll(t, r.Fails(schemas.CodeTaskGraphInvalid, "graph", "validate", "--input", r.File(apptest.Graph("task-limits", patient))).Message, "timeLimit", "45m")
	patient.TimeLimit = "1h"
	gate := r.Gate("go")
	run := r.Start("run", "--json", "--input", r.File(apptest.Graph("task-limits", patient, apptest.Sub("stuck", "sleep 600"))))
	r.Await(func(e schemas.Event) bool { return e.SubtaskID == "stuck" && e.Type == "WORK_FAILED" })
	gate.Open()
	_, result := apptest.Decode[api.RunResult](r, run.Wait())
	if subtasks := result.Graph.Subtasks; subtasks[0].State != schemas.SubtaskSucceeded || subtasks[1].LastError.Code != schemas.CodeAgentTimeout {
		t.Errorf("%+v", subtasks)
	}
}
