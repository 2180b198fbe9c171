//go:build agents && unix

package agenttest

import (
	"fmt"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// TestResume kills an agent twice in the middle of a tool call.
func TestResume(t *testing.T) { forEachCLI(t, resumesItsConversation) }

func resumesItsConversation(t *testing.T, c *cli) {
	a := c.join(t, apptest.New(t), greeting()).trusted()
	base := a.Git("rev-parse", "HEAD")
	a.create("Write a greeting.", "--worktree")

	var said []string
	for life := range 2 {
		name := fmt.Sprintf("life-%d", life)
		gate := a.Gate(name)
		a.model.rewrite(scene{cue: firstRound, steps: []step{{shell: "echo said-in-" + name}, waitAt(a.Repo, name)}})
		session := a.dispatch()
		gate.Reached()
		a.wantHistory(session.ID, said)
		said = append(said, "said-in-"+name)
		// An agent saves its conversation a moment after each step.
		_ = a.Fails(schemas.CodeWaitTimeout, "task", "wait", "--timeout", "1500ms")
		a.Kill(*a.session(session.ID).PID)
		a.awaitFailure()
		a.Do("task", "resume", "task-greet")
	}

	a.model.rewrite(scene{cue: firstRound, steps: []step{{shell: "echo hello > greeting"}, report(3)}})
	session := a.dispatch()
	task := a.awaitReview()
	a.wantHistory(session.ID, said)
	a.Do("session", "close", string(session.ID))
	a.wantOnlyGreeting(base, task, "hello")
	a.wantNoProcess()
}

func (a *agent) awaitFailure() {
	a.t.Helper()
	if !apptest.Eventually(func() bool {
		return apptest.Get[api.TaskResult](a.Repo, "task", "status", "task-greet").Task.Status == schemas.TaskStatusError
	}) {
		a.t.Fatal("the task did not fail with its agent")
	}
}

// wantHistory requires that the model sees what was said in each earlier session,
// and the prompt once more.
func (a *agent) wantHistory(id schemas.SessionID, said []string) {
	a.t.Helper()
	latest, _ := a.model.played(firstRound)
	a.wantText("the conversation", latest.whole, said...)
	session := a.session(id)
	prompts := strings.Count(strings.Join(latest.prompts, "\n"), firstRound)
	if prompts != len(said)+1 || (session.ResumedConversation != "") != (len(said) > 0) {
		a.t.Fatalf("after %d kills the model has the prompt %d times, in %+v", len(said), prompts, session)
	}
	a.wantOwnSettings(session)
}
