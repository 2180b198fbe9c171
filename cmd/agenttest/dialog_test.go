//go:build agents && unix

package agenttest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"coordinate-agents/cmd/internal/apptest"
	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

// TestDialogs starts an agent in a worktree that it has never seen, and queues a
// message behind each of its dialogs. Typed there, the text would be lost, and its
// Enter would consent.
func TestDialogs(t *testing.T) { forEachCLI(t, dialogsWaitForAPerson) }

func dialogsWaitForAPerson(t *testing.T, c *cli) {
	// The ends of the first two would make an input box take Enter for a new line, or for a pick from a list.
	const early, request, late = `Also, what is C:\`, "Leave a mark for @", "yes, and what day is it?"
	a := c.join(t, apptest.New(t),
		scene{cue: firstRound, steps: []step{{shell: "echo hello > greeting"}}},
		scene{cue: early},
		scene{cue: request, steps: []step{c.guarded("touch mark")}},
		scene{cue: late, steps: []step{report(1)}},
	)
	a.create("Write a greeting.", "--worktree")
	id := a.dispatch().ID

	// Some agents paint their input box just before they ask for trust.
	a.Do("session", "write", string(id), early)
	if c.trust != nil {
		a.wantHeld(id, c.trustDialog, 0)
		if _, begun := a.model.played(firstRound); begun != 0 {
			t.Fatal("the agent began, though nobody answered")
		}
		a.answer(id, c.trustDialog)
	}
	a.results(firstRound, 0)
	a.results(early, 0)

	a.Do("session", "write", string(id), request)
	asking := a.awaitDialog(id, c.permissionDialog)
	a.wantText("the question", asking.Question, "touch mark")
	mark := filepath.Join(asking.Cwd, "mark")
	a.Do("session", "write", string(id), late)
	a.wantHeld(id, c.permissionDialog, 2)
	if a.Exists(mark) {
		t.Fatal("the command ran, though nobody answered")
	}
	a.answer(id, c.permissionDialog)
	commit := string(a.awaitReview().ImplementationCommit)
	a.awaitSession(id, "at rest", atRest)

	if files := a.Git("diff", "--name-only", "HEAD", commit); files != "greeting\nmark" {
		t.Errorf("the commit changes %q", files)
	}
	a.results(late, 1)
	latest, _ := a.model.played(late)
	// Any stray key of ours would have joined a text, or made one more.
	first := slices.IndexFunc(latest.prompts, func(prompt string) bool { return strings.Contains(prompt, firstRound) })
	typed := latest.prompts[first+1:]
	if !slices.EqualFunc(typed, []string{early, request, late}, func(got, want string) bool { return strings.TrimSpace(got) == want }) {
		t.Errorf("after the prompt came %q", typed)
	}
	a.wantDelivered(3)
	a.Do("session", "close", string(id))
	a.wantNoProcess()
}

func (a *agent) awaitDialog(id schemas.SessionID, d dialog) api.Session {
	a.t.Helper()
	return a.awaitSession(id, "asking "+d.text, func(s api.Session) bool { return s.NeedsInput && strings.Contains(s.Question, d.text) })
}

// wantHeld requires that a dialog opens and stays, with no more than the given inputs delivered.
func (a *agent) wantHeld(id schemas.SessionID, d dialog, delivered int) {
	a.t.Helper()
	a.awaitDialog(id, d)
	a.outlastPauses()
	if session := a.session(id); !session.NeedsInput || session.TurnEnded || !strings.Contains(session.Question, d.text) {
		a.t.Fatalf("the dialog did not hold: %+v", session)
	}
	a.wantDelivered(delivered)
}
