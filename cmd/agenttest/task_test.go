//go:build agents

package agenttest

import (
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
)

const firstRound = "Task ID: task-greet\n"

func greeting() scene {
	return scene{cue: firstRound, steps: []step{{shell: "echo hello > greeting"}, report(1)}}
}

// dispatch hands over the task and returns at once.
func (c codex) dispatch() schemas.DispatchSession {
	c.t.Helper()
	return apptest.Get[schemas.TaskDispatchResult](c.Repo, "task", "dispatch", "task-greet", "--session-wait-ms", "0").Session
}

func (c codex) awaitReview() schemas.Task {
	c.t.Helper()
	task := apptest.Get[schemas.TaskResult](c.Repo, "task", "wait", "task-greet", "--timeout", "80s").Task
	if task.Status != schemas.TaskStatusReviewing {
		c.t.Fatalf("the task is %s", task.Status)
	}
	return task
}

func TestCodexTakesReworkInTheSameSession(t *testing.T) {
	t.Parallel()
	const pointer, feedback = "New assignment: task-greet, round 2.", "Greet the $WORLD too."
	c := withCodex(t, apptest.New(t), greeting(),
		scene{cue: pointer, steps: []step{{tool: "brief", arguments: "{}"}, {shell: "echo world >> greeting"}, report(1), report(2)}})
	c.trust()
	c.Do("task", "create", "Greet", "--id", "task-greet", "--implementer", "codex", "--spec", "Write a greeting.")

	first := c.dispatch()
	c.awaitReview()
	c.Do("task", "review", "--decision", "CHANGES_REQUESTED", "--feedback", feedback)
	second := c.dispatch()
	c.awaitReview()
	task := apptest.Get[schemas.TaskReviewResult](c.Repo, "task", "review", "--decision", "REVIEW_APPROVED").Task

	if !second.Reused || second.ID != first.ID || *second.PID != *first.PID {
		t.Errorf("sessions: first %+v, second %+v", first, second)
	}
	if got := c.Git("show", string(task.ImplementationCommit)+":greeting"); task.Status != schemas.TaskStatusApproved || task.Round != 2 || got != "hello\nworld" {
		t.Errorf("the greeting is %q in %+v", got, task)
	}
	results := c.results(pointer, 3)
	c.wantText("the brief", results[0], feedback, `"round":2`)
	c.wantText("the answer to a report on the wrong round", results[2], `"ok":false`, `"hint":"`)
	latest, _ := c.model.played(pointer)
	c.wantText("the conversation", strings.Join(latest.prompts, "\n"), firstRound)
	if settled := c.Events("--type", schemas.SessionInputSettled{}.EventType()); len(settled) != 1 {
		t.Errorf("inputs: %+v", settled)
	}
	c.Do("session", "close", string(first.ID))
	c.wantNoProcess()
}

func TestCodexTrustDialogWaitsForAPerson(t *testing.T) {
	t.Parallel()
	const aside = "Also, what time is it?"
	c := withCodex(t, apptest.New(t), greeting(), scene{cue: aside, steps: []step{{shell: "echo noon"}}})
	c.Do("task", "create", "Greet", "--id", "task-greet", "--implementer", "codex", "--spec", "Write a greeting.", "--worktree")
	id := string(c.dispatch().ID)

	// The text is queued while Codex starts, when it paints an input box before its
	// dialog. Typed there, it would be lost, and its Enter would grant trust.
	written := apptest.Get[schemas.SessionWriteResult](c.Repo, "session", "write", id, aside)
	c.Await(func(e schemas.Event) bool {
		changed, ok := e.Data.(schemas.SessionStateChanged)
		return ok && changed.NeedsInput
	})
	// No event marks that nothing is typed. This outlasts every pause of the typist's.
	_ = c.Fails(schemas.CodeWaitTimeout, "task", "wait", "--timeout", "4s")

	session := apptest.Get[schemas.SessionResult](c.Repo, "session", "status", id).Session
	c.wantText("the question", session.Question, "Trust this folder?")
	settled := c.Events("--type", schemas.SessionInputSettled{}.EventType())
	if _, begun := c.model.played(firstRound); !session.NeedsInput || begun != 0 || len(settled) != 0 || written.Delivery.State != schemas.DeliveryQueued {
		t.Fatalf("the dialog did not hold: %+v, %+v, %+v", session, written.Delivery, settled)
	}
	if strings.Contains(c.Read(c.configPath()), "trust_level") {
		t.Fatal("the folder is trusted, though nobody answered")
	}

	c.Do("session", "write", id, "--answer", "--input", "")
	if got := c.Git("show", string(c.awaitReview().ImplementationCommit)+":greeting"); got != "hello" {
		t.Errorf("the greeting is %q", got)
	}
	c.results(firstRound, 2)
	c.results(aside, 1)
	// Any stray key of ours would have joined the text, or the prompt before it.
	if latest, _ := c.model.played(aside); latest.prompts[len(latest.prompts)-1] != aside {
		t.Errorf("the queued text arrived as %q", latest.prompts[len(latest.prompts)-1])
	}
	c.wantText("Codex's settings", c.Read(c.configPath()), `trust_level = "trusted"`)
	if apptest.Get[schemas.SessionResult](c.Repo, "session", "status", id).Session.NeedsInput {
		t.Error("the session still needs input")
	}
	c.Do("session", "close", id)
	c.wantNoProcess()
}
