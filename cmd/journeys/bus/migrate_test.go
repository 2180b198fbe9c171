//go:build unix

package bus_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

const then = "2026-01-02T03:04:05.678Z"

func oldTask(r *apptest.Repo, id, status, more string) {
	r.Write(".agent-bus/tasks/"+id+".json", fmt.Sprintf(`{"schemaVersion":1,"id":%q,"title":"Old work","status":%q,"round":2,"planner":"codex",
"implementer":"fake","reviewer":"codex","createdAt":%[3]q,"updatedAt":%[3]q,"spec":"RUN: echo new >> work; report",
"sessionId":"session_0123456789abcdef0123456789abcdef","futureField":[1]%s}`, id, status, then, more))
}

func reported(commit string) string {
	return fmt.Sprintf(`,"implementationCommit":%q,"evidence":[{"type":"IMPLEMENTATION_DONE","id":"e","path":"/gone","relatedCommit":%[1]q,"details":"cut \ud83d","createdAt":%q}]`, commit, then)
}

func oldMessage(r *apptest.Repo, stage, id string) string {
	return r.Write(fmt.Sprintf(".agent-bus/inbox/fake/%s/20260102030405678-QUESTION-%s.md", stage, id[:12]),
		"---\nid: "+id+"\nfrom: codex\nto: fake\ntype: QUESTION\ncreated_at: "+then+"\nrelated_commit: \ndedupe_key: \nsubject: \"Why: \\\"this\\\"?\"\n---\nBecause.\n---\nMore.\n")
}

func migrate(r *apptest.Repo) api.MigrateResult {
	r.T.Helper()
	return apptest.Get[api.MigrateResult](r, "migrate")
}

func TestMigrateImportsOnceAndWorkGoesOn(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	commit := r.Commit("work", "old\n")
	oldTask(r, "task-approved", "APPROVED", reported("0123456789abcdef"))
	oldTask(r, "task-reviewing", "REVIEWING", reported(commit[:9]))
	oldTask(r, "task-claimed", "REVIEWING", reported("deadbeefdeadbeef"))
	oldTask(r, "task-rework", "CHANGES_REQUESTED", `,"reviewHistory":[{"decision":"CHANGES_REQUESTED","feedback":"Say more.","round":1,"evidence":{"messagePath":"/gone"}}]`)
	oldTask(r, "task-waiting", "WAITING_IMPLEMENTER", `,"lastError":null,"implementationCommit":null`)
	oldTask(r, "task-failed", "ERROR", `,"lastError":{"code":"AGENT_EXIT_NONZERO","message":"It broke.","signal":"SIGKILL","exitCode":null}`)
	corrupt := r.Write(".agent-bus/tasks/task-corrupt.json", `{"id": "task-corr`)
	r.Must(os.Symlink(r.Write(r.Scratch+"/elsewhere.json", "{}"), r.Path(".agent-bus/tasks/task-linked.json")))
	r.Write(".agent-bus/events/log.jsonl", "{}\n")
	oldMessage(r, "new", strings.Repeat("a", 32))
	oldMessage(r, "processed", strings.Repeat("b", 32))
	held := oldMessage(r, "processing", strings.Repeat("c", 32))
	r.Write(held+".lease.json", `{"claimed_at":"`+then+`","expires_at":"2999-01-01T00:00:00.000Z","pid":1,"claim_token":"t"}`)
	r.Write(".agent-bus/state/fake/20260101000000000-aaaaaaaa.json", `{"agent":"fake","state":"ERROR"}`)
	r.Write(".agent-bus/state/fake/20260102000000000-aaaaaaaa.json", `{"agent":"fake","state":"WAITING","updated_at":"`+then+`","process_id":7}`)

	wantAll(t, r.Run("task", "list").Stderr, "coordinate-agents migrate")
	wantAll(t, r.Run("task", "status", "task-approved", "--json").Stdout, `"notice":"`, "TASK_NOT_FOUND")
	first := migrate(r)
	var skipped []string
	for _, file := range first.Skipped {
		skipped = append(skipped, strings.TrimPrefix(file.Path, r.Path(".agent-bus")+"/"))
	}
	slices.Sort(skipped)
	if first.Counts != (api.ImportedCounts{Tasks: 6, Messages: 3, States: 1}) || first.Imported != 10 || len(first.Interrupted) != 1 ||
		!slices.Equal(skipped, []string{"events", "tasks/task-corrupt.json", "tasks/task-linked.json"}) {
		t.Fatalf("%+v", first)
	}
	events := len(r.Events())
	if again := migrate(r); again.Imported != 0 || len(again.Skipped) != 3 || len(r.Events()) != events || r.Run("task", "list").Stderr != "" || !r.Exists(corrupt) {
		t.Errorf("a repeat gave %+v", again)
	}

	if got := task(r, "task-approved"); got.Status != schemas.TaskStatusApproved || got.UpdatedAt != then || got.Imported == nil || !got.Evidence[0].Imported {
		t.Errorf("%+v", got)
	}
	if got := task(r, "task-waiting"); got.Status != schemas.TaskStatusError || got.Imported.Status != "WAITING_IMPLEMENTER" {
		t.Errorf("%+v", got)
	}
	if status := busStatus(r); status.Queues["fake"] != (api.Queue{New: 1, Processing: 1, Processed: 1}) || status.States["fake"].State != "WAITING" {
		t.Errorf("%+v", status)
	}
	if m := claim(r, "fake"); m.Subject != `Why: "this"?` || m.Body != "Because.\n---\nMore.\n" || !m.Imported || m.CreatedAt != then {
		t.Errorf("%+v", m)
	}
	r.Do("bus", "complete", "--message-path", held)

	wantAll(t, r.Run("task", "diff", "task-reviewing").Stdout, "+old")
	r.Do("task", "review", "task-reviewing", "--decision", "REVIEW_APPROVED")
	r.Fails(schemas.CodeEvidenceInvalid, "task", "review", "task-claimed", "--decision", "REVIEW_APPROVED")
	for _, id := range []string{"task-failed", "task-waiting", "task-rework"} {
		r.Do("recover", "inspect", id)
		r.Do("task", "resume", id)
		r.Do("task", "dispatch", id, "--session-wait-ms", "60000")
		wantAll(t, r.Run("task", "diff", id).Stdout, "+new")
	}
	wantAll(t, r.Read(".git/agent-bus/sessions/"+string(task(r, "task-rework").SessionID)+"/brief.md"), "Say more.")

	oldTask(r, "task-corrupt", "CREATED", "")
	if mended := migrate(r); mended.Imported != 1 || !apptest.Get[api.JournalReplayResult](r, "journal", "replay").MatchesLive {
		t.Errorf("%+v", mended)
	}
}

func TestMigrateTakesAnUnreadReportAndNamesLaterChanges(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	commit := r.Commit("work", "old\n")
	for i, id := range []string{"task-late", "task-done"} {
		oldTask(r, id, "WAITING_IMPLEMENTER", "")
		r.Write(fmt.Sprintf(".agent-bus/inbox/codex/new/2026010203040567%d-IMPLEMENTATION_DONE-%012[1]d.md", i), fmt.Sprintf("---\nid: %032d\nfrom: fake\nto: codex\n"+
			"type: IMPLEMENTATION_DONE\ncreated_at: %s\nrelated_commit: %s\ndedupe_key: task:%s:round:%d:done\nsubject: Done\n---\nTested.\n", i, then, commit[:8], id, i+1))
	}
	if result := migrate(r); len(result.Interrupted) != 1 || result.Interrupted[0].TaskID != "task-late" {
		t.Fatalf("only the report on the present round counts: %+v", result)
	}
	wantAll(t, r.Run("task", "diff", "task-done").Stdout, "+old")
	r.Do("task", "review", "task-done", "--decision", "REVIEW_APPROVED")
	oldTask(r, "task-late", "STOPPED", "")
	if again := migrate(r); len(again.Skipped) != 1 || !strings.Contains(again.Skipped[0].Reason, "has changed") {
		t.Errorf("%+v", again)
	}
}

func TestAnImportedGraphIsCarriedToReview(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	base := r.Git("rev-parse", "HEAD")
	worktree := func(subtask string) *apptest.Repo {
		dir := ".agent-bus/worktrees/task-old/" + subtask
		r.Git("worktree", "add", "--quiet", "-b", "coordinate-agents/task-old/"+subtask, dir)
		return r.In(dir)
	}
	done := worktree("done").Commit("done.txt", "done\n")
	worktree("running").Write("half.txt", "half\n")
	graph := func(id, state, subtasks, more string) {
		r.Write(".agent-bus/task-graphs/"+id+".json", fmt.Sprintf(`{"schemaVersion":1,"kind":"task-graph","id":%q,"state":%q,"maxConcurrency":2,"baseCommit":%q,
"parentTask":{"id":%[1]q,"title":"Old graph","planner":"codex","reviewer":"codex","status":"X"},"subtasks":%[4]s%s}`, id, state, base, subtasks, more))
	}
	succeeded := fmt.Sprintf(`{"id":"done","implementer":"fake","spec":"s","state":"SUCCEEDED","implementationCommit":%q,"worktreePath":%q}`, done[:8], r.Root)
	graph("task-old", "RUNNING", `[`+succeeded+`,{"id":"running","implementer":"fake","spec":"RUN: report","state":"RUNNING"},
{"id":"later","implementer":"fake","spec":"RUN: echo x > later.txt; report","state":"WAITING","dependsOn":["running"]}]`, "")
	graph("task-final", "APPROVED", `{"done":`+succeeded+`}`, fmt.Sprintf(`,"integration":{"state":"SUCCEEDED","aggregateCommit":%q},"review":{"decision":"REVIEW_APPROVED"}`, done))
	graph("task-bare", "SUCCEEDED", `[`+succeeded+`]`, "")
	graph("task-loop", "CREATED", `[{"id":"a","implementer":"fake","spec":"s","dependsOn":["a"]}]`, "")

	if result := migrate(r); result.Counts.Graphs != 3 || len(result.Skipped) != 1 || !strings.HasSuffix(result.Skipped[0].Path, "task-loop.json") {
		t.Fatalf("%+v", result)
	}
	if final := apptest.Get[api.GraphStatusResult](r, "graph", "status", "task-final").Graph; final.State != schemas.GraphApproved || final.Imported == nil {
		t.Errorf("%+v", final)
	}
	r.Do("graph", "cleanup", "task-final")
	wantAll(t, r.Fails(schemas.CodeStaleIntegration, "graph", "integrate", "task-bare").Hint, "git branch coordinate-agents/task-bare/done "+done)
	r.Git("branch", "coordinate-agents/task-bare/done", done)
	r.Do("graph", "integrate", "task-bare")
	r.Do("graph", "resume", "task-old")
	integrated := apptest.Get[api.RunResult](r, "run", "task-old").Graph.Integration.AggregateCommit
	if files := r.Git("diff", "--name-only", base, string(integrated)); files != "done.txt\nhalf.txt\nlater.txt" {
		t.Errorf("the integration changes:\n%s", files)
	}
	r.Do("graph", "cleanup", "task-old")
	if r.Exists(".agent-bus/worktrees/task-old/done") || !r.Exists("README.md") {
		t.Error("the cleanup removed the wrong folders")
	}
}
