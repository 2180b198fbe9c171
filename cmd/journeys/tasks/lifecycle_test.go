//go:build unix

package tasks_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

// reach brings a new task into a status, in a worktree so that many can be open at once.
func reach(r *apptest.Repo, id, status string) {
	r.T.Helper()
	switch status {
	case "PLANNING":
		r.Do("task", "create", "No spec", "--id", id, "--implementer", "fake", "--worktree")
		r.Do("task", "resume", id)
	case "WAITING_IMPLEMENTER":
		create(r, id, "true", "--worktree")
		begin(r, id)
	default:
		create(r, id, works+"; exit", "--worktree")
	}
	switch status {
	case "STOPPED":
		r.Do("task", "stop", id)
	case "ERROR":
		r.Do("task", "error", id, "--reason", "first")
	case "SPEC_READY":
		r.Do("task", "stop", id)
		r.Do("task", "resume", id)
	case "REVIEWING", "CHANGES_REQUESTED", "APPROVED":
		awaitEnd(r, finish(r, id).text("session.id"))
		if status != "REVIEWING" {
			r.Do("task", "review", id, "--decision", strings.Replace(status, "APPROVED", "REVIEW_APPROVED", 1), "--feedback", "Seen.")
		}
	}
	ask(r, "task", "status", id).has("task.status=" + status)
}

func TestEveryTransition(t *testing.T) {
	t.Parallel()
	actions := [][]string{
		{"dispatch", "--spec", "RUN: " + works + "; exit", "--session-wait-ms", "80000"},
		{"review", "--decision", "review_approved"},
		{"review", "--decision", "Changes_Requested", "--feedback", "More."},
		{"resume"}, {"stop"}, {"error"},
	}
	// One outcome for each action: STATUS/ROUND, "=" for no change, or the code of a refusal.
	const no = " TASK_STATE_CONFLICT "
	for from, outcomes := range map[string]string{
		"CREATED":             "REVIEWING/1" + no + no + "SPEC_READY/1 STOPPED/1 ERROR/1",
		"PLANNING":            "REVIEWING/1" + no + no + "= STOPPED/1 ERROR/1",
		"SPEC_READY":          "REVIEWING/2" + no + no + "= STOPPED/2 ERROR/2",
		"WAITING_IMPLEMENTER": "TASK_ALREADY_RUNNING" + no + no + "= STOPPED/1 ERROR/1",
		"REVIEWING":           no + "APPROVED/1 CHANGES_REQUESTED/2 = STOPPED/1 ERROR/1",
		"CHANGES_REQUESTED":   "REVIEWING/2" + no + no + "= STOPPED/2 ERROR/2",
		"APPROVED":            strings.Repeat(no, 6),
		"STOPPED":             no + no + no + "SPEC_READY/2 = ERROR/1",
		"ERROR":               no + no + no + "SPEC_READY/2 STOPPED/1 ERROR/1",
	} {
		t.Run(from, func(t *testing.T) {
			t.Parallel()
			r, id := apptest.New(t), ""
			for i, outcome := range strings.Fields(outcomes) {
				if id == "" {
					id = fmt.Sprintf("task-n%d", i)
					reach(r, id, from)
				}
				args := append([]string{"task", actions[i][0], id}, actions[i][1:]...)
				if status, round, moves := strings.Cut(outcome, "/"); moves {
					ask(r, args...).has("task.status="+status, "task.round="+round)
					id = ""
					continue
				}
				appendsNothing(r, func() {
					if outcome == "=" {
						ask(r, args...).has("task.status=" + from)
					} else {
						refused(r, schemas.Code(outcome), args...)
					}
				})
			}
			ask(r, "journal", "replay").has("matchesLive=true")
		})
	}
}

func TestATaskWithoutASpec(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	ask(r, "task", "create", "Two", "words", "--implementer", "fake").has("task.title=Two words", "task.spec=")
	refused(r, schemas.CodeInvalidArgument, "task", "dispatch")
	r.Do("task", "stop")
	ask(r, "task", "resume").has("task.status=PLANNING", "task.round=2")
	apptest.Same(t, "launches", launches(r), "")
}

func TestDefaultIDs(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	refused(r, schemas.CodeTaskNotFound, "task", "status")
	first := ask(r, "task", "create", "--task", "First").text("task.id")
	if !regexp.MustCompile(`^task-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`).MatchString(first) {
		t.Errorf("the default ID is %s", first)
	}
	create(r, "task-two", works)
	ask(r, "task").has("command=task.status", "task.id=task-two")
	r.Do("task", "resume", "--id", first)
	ask(r, "task", "status").has("task.id=" + first)
	ask(r, "task", "stop").has("task.id=" + first)
	ask(r, "task", "status").has("task.id=task-two")
	r.Do("task", "stop")
	ask(r, "task", "status").has("task.id=task-two", "task.status=STOPPED")
}

func TestBadTasksAreRefused(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", works)
	appendsNothing(r, func() {
		for _, id := range []string{"one", "task-a", "task--a", "task-a/b", "task-a.b", "task-甲乙", "task-ab\n", "task-" + strings.Repeat("a", 129)} {
			refused(r, schemas.CodeInvalidArgument, "task", "create", "T", "--id", id)
		}
		refused(r, schemas.CodeInvalidArgument, "task", "create", "--title", " ")
		refused(r, schemas.CodeInvalidArgument, "task", "create", "T", "--spec", " \n")
		refused(r, schemas.CodeTaskStateConflict, "task", "create", "T", "--id", "task-one")
		for _, role := range []string{"--planner", "--implementer", "--reviewer"} {
			refused(r, schemas.CodeInvalidAgentConfig, "task", "create", "T", role, "nobody")
		}
		refused(r, schemas.CodeInvalidArgument, "task", "review", "--decision", "MAYBE")
		refused(r, schemas.CodeInvalidArgument, "task", "review", "--decision", "CHANGES_REQUESTED")
		refused(r, schemas.CodeInvalidArgument, "task", "error", "--error-code", "no such code")
		refused(r, schemas.CodeInvalidArgument, "task", "dispatch", "--session-wait-ms", "-1")
		for verb := range strings.FieldsSeq("status inspect dispatch wait diff resume stop error cleanup") {
			apptest.Same(t, verb, r.Fails(schemas.CodeTaskNotFound, "task", verb, "task-nope").TaskID, "task-nope")
		}
	})
	apptest.Same(t, "exit code of a bad flag", r.Run("task", "list", "--nope", "--json").Code, 2)
	apptest.Same(t, "exit code of a refusal", r.Run("task", "status", "task-nope", "--json").Code, 1)
}

func TestTheLongestIDWorksInAWorktree(t *testing.T) {
	t.Parallel()
	r, id := apptest.New(t), "task-"+strings.Repeat("a", 128)
	create(r, id, works, "--worktree")
	finish(r, id)
}

func TestTheTasksOwnImplementerIsUsed(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	create(r, "task-one", works)
	script(r, "other", "exit 9")
	r.Do("setup", "configure", "other", "--command", "other")
	finish(r, "task-one").has("task.implementer=fake", "agent.id=fake")
}

func TestWait(t *testing.T) {
	t.Parallel()
	r := apptest.New(t)
	gate := r.Gate("work")
	create(r, "task-one", "gate work; "+works)
	ask(r, "task", "wait").has("task.status=CREATED")
	begin(r, "task-one")
	refused(r, schemas.CodeWaitTimeout, "task", "wait", "--timeout", "10ms")
	refused(r, schemas.CodeInvalidArgument, "task", "wait", "--timeout", "soon")
	waiter := r.Start("task", "wait", "--json")
	gate.Open()
	answer{r, waiter.Wait().Stdout}.has("ok=true", "command=task.wait", "task.status=REVIEWING")
}
