//go:build unix

package bus_test

import (
	"slices"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func TestDispatchReportAndReviewAppearOnTheBus(t *testing.T) {
	t.Parallel()
	r := withDesk(t)
	r.Do("task", "create", "Greet", "--id", "task-greet", "--implementer", "fake", "--spec", "RUN: echo $ROUND >> greeting; report")
	for _, decision := range []string{"CHANGES_REQUESTED", "REVIEW_APPROVED"} {
		r.Do("task", "dispatch", "--session-wait-ms", "60000")
		r.Do("task", "review", "--decision", decision, "--feedback", "Said of "+decision)
	}
	var got []string
	messages := apptest.Get[api.BusListResult](r, "bus", "list").Messages
	for _, m := range messages {
		got = append(got, string(m.From+">"+m.To)+" "+m.Subject+" "+m.DedupeKey)
	}
	if want := []string{
		"codex>fake Implement task-greet round 1 task:task-greet:round:1:implement",
		"fake>codex IMPLEMENTATION_DONE task-greet round 1 task:task-greet:round:1:done",
		"codex>fake CHANGES_REQUESTED task-greet round 1 task:task-greet:round:1:review:CHANGES_REQUESTED",
		"codex>fake Implement task-greet round 2 task:task-greet:round:2:implement",
		"fake>codex IMPLEMENTATION_DONE task-greet round 2 task:task-greet:round:2:done",
		"codex>fake REVIEW_APPROVED task-greet round 2 task:task-greet:round:2:review:REVIEW_APPROVED",
	}; !slices.Equal(got, want) {
		t.Fatalf("%q", got)
	}
	wantAll(t, messages[0].Body, "Task ID: task-greet\nRound: 1\n", "is over")
	wantAll(t, messages[2].Body, "Said of CHANGES_REQUESTED")
	wantAll(t, messages[4].Body, "round 2", string(task(r, "task-greet").ImplementationCommit))
	if state := busStatus(r).States["fake"]; state.State != schemas.BusApproved {
		t.Errorf("%+v", state)
	}
}

func TestAReportOnTheBusIsVerified(t *testing.T) {
	t.Parallel()
	r := withDesk(t)
	r.Do("task", "create", "Greet", "--id", "task-greet", "--implementer", "desk", "--worktree", "--spec", "Write a greeting.")
	dispatched := apptest.Get[api.TaskDispatchResult](r, "task", "dispatch", "--session-wait-ms", "0")
	r.KillDaemon()
	order := claim(r, "desk")
	if dispatched.Session != nil || dispatched.Task.Status != schemas.TaskStatusWaiting || order.ID != dispatched.Transport.MessageID {
		t.Fatalf("%+v, %+v", dispatched, order)
	}
	wantAll(t, order.Body, "Write a greeting.", order.Brief.Directory, "bus send --from desk --to codex")

	const done, named = schemas.MessageDone, "Task ID: task-greet\nRound: 1\n"
	tree := r.In(order.Brief.Directory)
	r.Fails(schemas.CodeEvidenceInvalid, mail(done, named)...)
	tree.Write("greeting", "hello\n")
	r.Fails(schemas.CodeDirtyWorktree, mail(done, named)...)
	commit := tree.Commit("greeting", "hello\n")
	for _, body := range []string{"It is done.", named + "commit: deadbeefdeadbeef", "Task ID: task-greet\nRound: 2"} {
		r.Fails(schemas.CodeEvidenceInvalid, mail(done, body, "--dedupe-key", "mine")...)
	}
	r.Fails(schemas.CodeTaskNotFound, mail(done, "Task ID: task-gree")...)
	r.Fails(schemas.CodeRoleForbidden, "bus", "send", "--from", "fake", "--to", "codex", "--type", done, "--subject", "s", "--body", named)
	r.Do("bus", "send", "--from", "codex", "--to", "desk", "--type", "REVIEW_APPROVED", "--subject", "s", "--body", named)
	wantEmpty(r, "codex")

	sent := send(r, done, "**Task ID:** task-greet\r\nTested.", "--dedupe-key", "mine", "--related-commit", commit[:8])
	if got := task(r, "task-greet"); got.Status != schemas.TaskStatusReviewing || string(got.ImplementationCommit) != commit || got.Evidence[0].Details != "Tested." || sent.Report.Commit != got.ImplementationCommit {
		t.Errorf("%+v, %+v", got, sent)
	}
	if !send(r, done, named, "--dedupe-key", "mine").Duplicate || claim(r, "codex").ID != sent.Message.ID {
		t.Error("the report is not in the inbox once")
	}
	wantEmpty(r, "codex")
	r.Do("bus", "complete", string(order.ID))

	r.Do("task", "review", "--decision", "CHANGES_REQUESTED", "--feedback", "More.")
	r.Do("task", "dispatch", "--session-wait-ms", "0")
	tree.Write("greeting", "hello world\n")
	r.Fails(schemas.CodeEvidenceInvalid, mail(done, named, "--commit-all")...)
	r.Fails(schemas.CodeEvidenceInvalid, mail(done, "Task ID: task-greet\nRound: 2", "--commit-all", "--dedupe-key", "mine")...)
	if late := send(r, done, named, "--dedupe-key", "mine"); !late.Duplicate || late.Report != nil {
		t.Errorf("a repeat of the first round's report: %+v", late)
	}
	send(r, done, "", "--commit-all", "--dedupe-key", "task:task-greet:round:2:done")
	if got := task(r, "task-greet"); got.Round != 2 || r.Git("show", string(got.ImplementationCommit)+":greeting") != "hello world" {
		t.Errorf("%+v", got)
	}
}

func TestASessionCanReportOnTheBus(t *testing.T) {
	t.Parallel()
	r := withDesk(t)
	const report = `coordinate-agents bus send --from fake --to codex --type IMPLEMENTATION_DONE --subject done --commit-all --body `
	run := apptest.Get[api.RunResult](r, "run", "--input", r.File(apptest.Graph("task-two",
		apptest.Sub("a", "echo a > a; "+report+"'Task ID: task-two'"), apptest.Sub("b", "echo b > b; "+report+"finished"))))
	if run.Stop.Code != schemas.StopReadyForReview {
		t.Errorf("%+v", run.Stop)
	}
}

func TestWorkOnTheBusEndsLikeAnyOther(t *testing.T) {
	t.Parallel()
	r := withDesk(t)
	r.Do("task", "create", "Greet", "--id", "task-greet", "--implementer", "desk", "--spec", "Write a greeting.")
	again := func() {
		r.Do("task", "resume")
		r.Do("task", "dispatch", "--session-wait-ms", "0")
	}
	r.Do("task", "dispatch", "--session-wait-ms", "0")
	r.Do("bus", "clean", "--confirm", "DELETE_AGENT_BUS")
	claim(r, "desk", "--lease-seconds", "0")
	r.Write("half", "done\n")
	r.Do("task", "stop")
	r.Do("bus", "recover")
	wantEmpty(r, "desk")

	again()
	r.Fails(schemas.CodeEvidenceInvalid, mail(schemas.MessageDone, "Task ID: task-greet", "--commit-all")...) // It may be the stopped round's.
	send(r, schemas.MessageFailed, "Task ID: task-greet\nRound: 2\nNo licence.")
	wantAll(t, r.Fails(schemas.CodeAgentGaveUp, "task", "wait").Message, "No licence.")
	wantEmpty(r, "desk")
	again()
	r.Do("bus", "state", "desk", "ERROR", "--details", "out of memory")
	wantAll(t, r.Fails(schemas.CodeAgentRuntimeError, "task", "wait").Message, "out of memory")
	r.Do("task", "resume", "--time-limit", "1s")
	r.Fails(schemas.CodeAgentTimeout, "task", "dispatch", "--session-wait-ms", "60000")
	r.Do("task", "resume", "--time-limit", "none")
	r.Do("task", "dispatch", "--session-wait-ms", "0")
	// What it left in the checkout in the first round is still its own.
	if sent := send(r, schemas.MessageDone, "Task ID: task-greet\nRound: 5", "--path", "half"); r.Git("show", string(sent.Report.Commit)+":half") != "done" {
		t.Errorf("%+v", sent)
	}
}

func TestADoubledReportEndsNoOtherSubtask(t *testing.T) {
	t.Parallel()
	r := withDesk(t)
	r.Write("plan.json", `{"schemaVersion":1,"parentTask":{"id":"task-two","title":"Two","planner":"codex","reviewer":"codex"},"maxConcurrency":2,
"subtasks":[{"id":"a","implementer":"desk","spec":"s"},{"id":"b","implementer":"desk","spec":"s"}]}`)
	r.Do("graph", "create", "--input", "plan.json")
	for _, id := range []string{"a", "b"} {
		r.Do("graph", "dispatch", "task-two", id, "--session-wait-ms", "0")
	}
	r.Do("bus", "send", "--from", "desk", "--to", "fake", "--type", schemas.MessageDone, "--subject", "s", "--no-changes", "--body", "Task ID: task-two\nSubtask ID: a")
	if told := claim(r, "codex"); told.Type != schemas.MessageDone || told.SubtaskID != "a" {
		t.Errorf("the planner was told %+v", told)
	}
	r.Fails(schemas.CodeEvidenceInvalid, mail(schemas.MessageDone, "Task ID: task-two\nRound: 1", "--no-changes")...)
}

func TestOtherWorkHidesNoFailureFromThePlanner(t *testing.T) {
	t.Parallel()
	r := withDesk(t)
	for _, id := range []string{"task-dies", "task-lives"} {
		r.Do("task", "create", "T", "--id", id, "--implementer", "desk", "--worktree", "--spec", "s")
		r.Do("task", "dispatch", id, "--session-wait-ms", "0")
	}
	r.Do("task", "error", "task-dies", "--reason", "died")
	send(r, schemas.MessageDone, "Task ID: task-lives", "--no-changes")
	told := map[schemas.TaskID]string{}
	for range 2 {
		m := claim(r, "codex")
		told[m.TaskID] = m.Type
	}
	if told["task-dies"] != schemas.MessageFailed || told["task-lives"] != schemas.MessageDone {
		t.Errorf("the planner was told %v", told)
	}
}
